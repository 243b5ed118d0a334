"""Panels and menus."""

from collections.abc import Iterator
from typing import Any

from ..blender.registration import classes_in
from .base import BakeSection, InSceneTab
from .ragdoll_bones import SECTIONS

# Blender shows panels in the order in which they are registered, and needs parents first.
_MODULES = (
    *("scene", "sidebar", "problems", "aiming", "takes", "bake", "materials", "builtin"),
    *("vehicles", "tiles", "bodies", "colliders", "concave", "glue", "joints", "ropes"),
    *("ragdolls", "ragdoll_bones", "characters", "force_fields", "overlay"),
)


def _panels() -> Iterator[Any]:
    for panel in classes_in(__name__, _MODULES):
        yield panel
        if issubclass(panel, BakeSection):  # Blender takes a class for each place that it shows in.
            name = panel.__name__.replace("_PT_", "_PT_world_")
            yield type(name, (InSceneTab,), {"bl_options": panel.bl_options, **vars(panel)})


CLASSES = [*_panels(), *SECTIONS]
