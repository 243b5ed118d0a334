"""What the declarations of saved properties share."""

from typing import Any

from bpy.props import BoolProperty
from bpy.types import Object

KEYABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}
UNKEYABLE: dict[str, Any] = {**KEYABLE, "options": set()}
"""Read once, on the first frame, so Blender must not offer to key it."""
LIST: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}, "options": set()}


def switch(name: str, description: str, *, default: bool = False) -> Any:
    return BoolProperty(name=name, description=description, default=default, **UNKEYABLE)


def is_curve(_group: object, obj: Object) -> bool:
    """The poll of a path."""
    return obj.type == "CURVE"
