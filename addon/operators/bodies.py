"""Make bodies and joints from the selection."""

from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Object

from ..authoring.bodies import can_be_body, set_body_type
from ..authoring.joints import add_joint
from ..authoring.linking import select_only
from ..properties.access import armatures_of, has_collider, is_ragdoll
from ..properties.bodies import BODY_TYPES
from ..properties.joints import JOINT_TYPES
from .base import TumbleOperator, mode_obstacle

_ACTIONS = {
    "ACTIVE": "Make the selected objects fall and collide",
    "PASSIVE": "Make the selected objects obstacles, which stay put or follow their own animation",
    "PART": "Make the selected objects pieces of the bodies that they are parented to",
    "NONE": "Take the selected objects out of the simulation",
}


def selected_bodies(context: Any) -> list[Object]:
    """The selected objects that are bodies or parts, or could be."""
    return [obj for obj in context.selected_objects if has_collider(obj) or can_be_body(obj)]


def _selected_sides(context: Any) -> list[tuple[Object, str]]:
    """What a joint would hold, with its bone if one is chosen. The active one comes first."""
    chosen = sorted(context.selected_objects, key=lambda obj: obj != context.active_object)
    posing = context.active_pose_bone if context.mode == "POSE" else None
    if posing is not None:
        chosen.insert(0, posing.id_data)
    objects = dict.fromkeys(map(_figure_of, chosen))
    sides = [(obj, "") for obj in objects if obj.pose or has_collider(obj) or can_be_body(obj)]
    if posing is not None:
        sides[0] = (posing.id_data, posing.name)
        others = [bone for bone in context.selected_pose_bones or () if bone != posing]
        if len(others) == 1 and all(obj == others[0].id_data for obj, _ in sides[1:]):
            sides[1:] = [(others[0].id_data, others[0].name)]
    return sides


def _figure_of(obj: Any) -> Object:
    """A click on a character selects its skin, which stands for its ragdoll."""
    return next(filter(is_ragdoll, armatures_of(obj)), obj)


class TUMBLE_OT_set_body_type(TumbleOperator):
    bl_idname = "tumble.set_body_type"
    bl_label = "Set Body Type"
    bl_description = "Set the part that the selected objects play in the simulation"

    type: EnumProperty(
        name="Type", description="What the objects become", items=BODY_TYPES, default="ACTIVE"
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return _ACTIONS[properties.type]

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if selected_bodies(context) else "Select a mesh, curve or text object"

    def run(self, context: Any) -> None:
        set_body_type(selected_bodies(context), self.type)


class TUMBLE_OT_add_joint(TumbleOperator):
    bl_idname = "tumble.add_joint"
    bl_label = "Join Bodies"
    bl_description = (
        "Add a joint where the two selected objects meet. The active one is Body A, "
        "and one that is not yet a body becomes active. A single object is pinned to the world "
        "at its origin. In Pose Mode, the joint holds the active bone"
    )

    type: EnumProperty(
        name="Type",
        description="How the bodies may move against each other",
        items=JOINT_TYPES[1:],
        default="BALL",
    )

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := mode_obstacle(context, posing=True):
            return reason
        if len(_selected_sides(context)) not in (1, 2):
            return "Select two objects to join, or one to pin to the world"
        return None

    def run(self, context: Any) -> None:
        *others, (b, bone_b) = _selected_sides(context)
        a, bone_a = others[0] if others else (None, "")
        empty = add_joint(context.scene, a, b, self.type, bone_a=bone_a, bone_b=bone_b)
        if context.mode == "POSE":
            bpy.ops.object.mode_set(mode="OBJECT")
        select_only(empty)
