"""Join the selected objects."""

from typing import Any

import bpy
from bpy.types import Object

from ..authoring.bodies import can_collide
from ..authoring.chains import chain_bodies
from ..authoring.joints import add_joint
from ..authoring.linking import select_only
from ..properties.access import armatures_of, is_ragdoll
from ..properties.declarations import choice
from ..properties.joint_types import JOINT_ITEMS
from .base import OBJECT_OR_POSE_MODE, TumbleOperator


def selected_sides(context: Any) -> list[tuple[Object, str]]:
    """What a joint would hold, with its bone if one is chosen. The active one comes first."""
    chosen = sorted(context.selected_objects, key=lambda obj: obj != context.active_object)
    posing = context.active_pose_bone if context.mode == "POSE" else None
    if posing is not None:
        chosen.insert(0, posing.id_data)
    objects = dict.fromkeys(map(_ragdoll_or_self, chosen))
    sides = [(obj, "") for obj in objects if obj.pose or can_collide(obj)]
    if posing is not None:
        sides[0] = (posing.id_data, posing.name)
        others = [bone for bone in context.selected_pose_bones or () if bone != posing]
        if len(others) == 1 and all(obj == others[0].id_data for obj, _ in sides[1:]):
            sides[1:] = [(others[0].id_data, others[0].name)]
    return sides


def _ragdoll_or_self(obj: Any) -> Object:
    """A click on a character selects its skin, which stands for its ragdoll."""
    return next(filter(is_ragdoll, armatures_of(obj)), obj)


class TUMBLE_OT_add_joint(TumbleOperator):
    bl_label = "Join Bodies"
    bl_description = (
        "Add a joint where the two selected objects meet. The active one is Body A, "
        "and one that is not yet a body becomes active. A single object is pinned to the world "
        "at its origin, and three or more are chained. In Pose Mode, the joint holds the active "
        "bone"
    )
    modes = OBJECT_OR_POSE_MODE
    needs = {"Select objects to join, or one to pin to the world": selected_sides}

    type: choice(
        "Type", "How the bodies may move against each other", items=JOINT_ITEMS[1:], default="BALL"
    )

    def run(self, context: Any) -> None:
        sides = selected_sides(context)
        curve = next((obj for obj, _ in sides if obj.type == "CURVE"), None)
        if self.type == "PATH" and len(sides) > 2 and curve:
            runners = [side for side in sides if side[0] != curve]
            empties = [add_joint(context.scene, curve, b, "PATH", bone_b=at) for b, at in runners]
        elif len(sides) > 2:
            empties = chain_bodies(context.scene, sides, self.type)
        else:
            (a, bone_a), (b, bone_b) = [(None, ""), *sides][-2:]
            empties = [add_joint(context.scene, a, b, self.type, bone_a=bone_a, bone_b=bone_b)]
        if context.mode == "POSE":
            bpy.ops.object.mode_set(mode="OBJECT")
        select_only(empties[0])
        for empty in empties:
            empty.select_set(True)
