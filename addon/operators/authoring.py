"""Make bodies and joints from the selection."""

from typing import Any

from bpy.props import EnumProperty
from bpy.types import Object

from ..authoring.bodies import can_be_body, is_ragdoll_skin, set_body_type
from ..authoring.joints import add_joint
from ..authoring.placing import select_only
from ..properties.access import has_collider, is_ragdoll
from ..properties.body import BODY_TYPES
from ..properties.joint import JOINT_TYPES
from .base import TumbleOperator

_ACTIONS = {
    "ACTIVE": "Make the selected objects fall and collide",
    "PASSIVE": "Make the selected objects obstacles, which stay put or follow their own animation",
    "PART": "Make the selected objects pieces of the bodies that they are parented to",
    "NONE": "Take the selected objects out of the simulation",
}


def selected_bodies(context: Any) -> list[Object]:
    """The selected objects that are bodies or parts, or could be."""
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
        return None if selected_bodies(context) else "Select a mesh, curve or text object"

    def run(self, context: Any) -> None:
        set_body_type(selected_bodies(context), self.type)
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()


class TUMBLE_OT_add_joint(TumbleOperator):
    bl_idname = "tumble.add_joint"
    bl_label = "Join Bodies"
    bl_description = (
        "Add a joint where the two selected objects meet. The active one is Body A, "
        "and one that is not yet a body becomes active. A single object is pinned to the world "
        "at its origin"
    )

    type: EnumProperty(name="Type", items=JOINT_TYPES[1:], default="BALL")

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if context.mode != "OBJECT":
            return "Switch to Object Mode"
        if any(is_ragdoll(obj) or is_ragdoll_skin(obj) for obj in context.selected_objects):
            return "A ragdoll cannot be joined. Deselect it"
        if len(selected_bodies(context)) not in (1, 2):
            return "Select two objects to join, or one to pin to the world"
        return None

    def run(self, context: Any) -> None:
        chosen = sorted(selected_bodies(context), key=lambda obj: obj != context.active_object)
        a = chosen[0] if len(chosen) == 2 else None
        select_only(add_joint(context.scene, a, chosen[-1], self.type))
