"""Panels and menus."""

from ..blender.registration import classes_in
from .ragdoll_bones import SECTIONS

# Blender shows panels in the order in which they are registered, and needs parents first.
_MODULES = (
    *("scene", "sidebar", "takes", "bake", "materials", "builtin"),
    *("vehicles", "tiles", "bodies", "colliders", "concave", "glue", "joints", "characters"),
    *("ragdolls", "ragdoll_bones", "force_fields", "problems", "overlay"),
)
CLASSES = [*classes_in(__name__, _MODULES), *SECTIONS]
