"""Make bodies from the selection, and copy settings across it."""

from typing import Any

from bpy.types import Object

from ..authoring.bodies import can_be_body, set_body_type
from ..authoring.copy_settings import can_copy_from, copy_settings, copy_targets
from ..blender.wording import counted
from ..properties.access import has_collider
from ..properties.bodies import BODY_TYPES
from ..properties.declarations import choice
from .base import TumbleOperator

_TOOLTIPS = {
    "ACTIVE": "Make the selected objects fall and collide",
    "PASSIVE": "Make the selected objects obstacles, which stay put or follow their own animation",
    "PART": "Make the selected objects pieces of the bodies that they are parented to",
    "NONE": "Take the selected objects out of the simulation",
}


def selected_bodies(context: Any) -> list[Object]:
    """The selected objects that are bodies or children of compounds, or could be."""
    return [obj for obj in context.selected_objects if has_collider(obj) or can_be_body(obj)]


class TUMBLE_OT_set_body_type(TumbleOperator):
    bl_idname = "tumble.set_body_type"
    bl_label = "Set Body Type"
    bl_description = "Set the part that the selected objects play in the simulation"

    type: choice("Type", "What the objects become", items=BODY_TYPES, default="ACTIVE")

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return _TOOLTIPS[properties.type]

    @classmethod
    def why_disabled(cls, context: Any) -> str | None:
        return None if selected_bodies(context) else "Select a mesh, curve or text object"

    def run(self, context: Any) -> None:
        set_body_type(selected_bodies(context), self.type)


class TUMBLE_OT_copy_to_selected(TumbleOperator):
    bl_idname = "tumble.copy_to_selected"
    bl_label = "Copy to Selected"
    bl_description = (
        "Give the active object's body or joint settings to the other selected objects. "
        "Joints keep their own bodies, and keys are not copied"
    )

    @classmethod
    def why_disabled(cls, context: Any) -> str | None:
        if not can_copy_from(context.object):
            return "Make a body or a joint the active object"
        if not copy_targets(context.object, context.selected_objects):
            return "Also select the objects to copy to: Empties for a joint, or else meshes"
        return None

    def run(self, context: Any) -> None:
        count = len(copy_settings(context.object, context.selected_objects))
        self.report({"INFO"}, f"Copied to {counted(count, 'object')}")
