"""Make bodies and joints from the selection."""

from typing import Any

from bpy.props import EnumProperty
from bpy.types import Object

from ..authoring.bodies import can_be_body, set_body_type
from ..authoring.joints import add_joint
from ..authoring.placing import select_only
from ..properties.access import has_collider
from ..properties.body import BODY_TYPES
from ..properties.joint import JOINT_TYPES
from .base import TumbleOperator

_ACTIONS = {
    "ACTIVE": "Make the selected objects fall and collide",
    "PASSIVE": "Make the selected objects obstacles, which stay put or follow their own animation",
    "PART": "Make the selected objects pieces of the bodies that they are parented to",
    "NONE": "Take the selected objects out of the simulation",
}


def _candidates(context: Any) -> list[Object]:
    return [obj for obj in context.selected_objects if has_collider(obj) or can_be_body(obj)]


class TUMBLE_OT_set_body_type(TumbleOperator):
    bl_idname = "tumble.set_body_type"
    bl_label = "Set Body Type"
    bl_description = "Set the part that the selected objects play in the simulation"

    type: EnumProperty(name="Type", items=BODY_TYPES, default="ACTIVE")

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return _ACTIONS[properties.type]

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if _candidates(context) else "Select a mesh, curve or text object"

    def run(self, context: Any) -> None:
        set_body_type(_candidates(context), self.type)
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()


class TUMBLE_OT_add_joint(TumbleOperator):
    bl_idname = "tumble.add_joint"
    bl_label = "Join Bodies"
    bl_description = (
        "Add a joint where the two selected objects meet. The active one is Body A, "
        "and one that is not yet a body becomes active"
    )

    type: EnumProperty(name="Type", items=JOINT_TYPES[1:], default="BALL")

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if context.mode != "OBJECT":
            return "Switch to Object Mode"
        return None if len(_candidates(context)) == 2 else "Select exactly two objects to join"

    def run(self, context: Any) -> None:
        a, b = sorted(_candidates(context), key=lambda obj: obj != context.active_object)
        select_only(add_joint(context.scene, a, b, self.type))
