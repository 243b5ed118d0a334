"""Warnings of what a character will not do as the artist may expect."""

from typing import Any

import numpy as np
from bpy.types import Object

from ....solver import ShotCharacter
from ...blender import actions
from ...properties import access
from ...properties.baked_values import BAKED_VALUE_PATHS
from ..nodes import Node, driver_targets, has_mixed_keys
from ..shot_builder import ShotBuilder

_TRAVEL = 0.65
"""Of a rig's size. It is further than the hips go in lying down."""


def warn_of_character(builder: ShotBuilder, obj: Object, entry: ShotCharacter) -> None:
    for rig in access.armatures_of(obj):
        if Node(obj) not in Node(rig).lineage():
            builder.warn(
                obj,
                f'The character "{obj.name}" walks away from its armature "{rig.name}". '
                "Make the armature the character instead",
            )
    for member in access.character_objects(obj):
        if Node(obj) not in Node(member).lineage():
            message = f'"{member.name}" stays behind when "{obj.name}" walks. Parent it to that'
            builder.warn(member, message)
        if access.pose_bones(member) and _has_root_motion(member):
            builder.warn(
                member,
                f'The animation of "{member.name}" travels, which takes it out of its capsule. '
                "Use a cycle that walks on the spot",
            )
    if has_mixed_keys(obj, ("pose.",)):
        builder.warn(
            obj,
            f'The action of "{obj.name}" has its own Blending, Influence or Extrapolation, which '
            "the bake cannot keep. Push the action down to a strip",
        )
    settings, armature = access.tumble_of(obj).character, access.ragdoll_of(obj)
    if armature is None and (settings.use_release_frame or settings.use_release_speed):
        builder.warn(obj, f'"{obj.name}" has no ragdoll to be released into. Use Make Ragdoll')
    if armature is not None and entry.rig is not None:
        _warn_of_release(builder, obj, armature, entry)


def _has_root_motion(rig: Any) -> bool:
    size = np.ptp([bone.head for bone in rig.pose.bones], axis=0).max()
    roots = {bone.path_from_id("location") for bone in rig.pose.bones if bone.children}
    return any(
        abs(keys[-1].co[1] - keys[0].co[1]) > _TRAVEL * size
        for curve in actions.all_played_fcurves(rig)
        if curve.data_path in roots and not curve.mute and (keys := curve.keyframe_points)
    )


def _warn_of_release(
    builder: ShotBuilder, obj: Object, armature: Object, entry: ShotCharacter
) -> None:
    limbs = {limb.body for limb in builder.shot.rigs[builder.rigs[armature]].limbs}
    for joint in builder.joint_placements.values():
        if len(limbs.intersection(joint.sides)) == 1:
            builder.warn(
                joint.empty,
                f'The joint "{joint.empty.name}" holds a limb of "{armature.name}", and does '
                "nothing until that is released. Parent the prop to the bone, or turn off the "
                "release",
            )
    if builder.plane is not None and abs(np.array(entry.forward)[builder.plane.depth]) > 0.1:
        builder.warn(
            obj,
            f'"{obj.name}" does not start in profile, so its ragdoll bends wrongly once it has '
            "turned. Turn it to face left or right",
        )
    if any(
        target.id == obj and target.data_path in BAKED_VALUE_PATHS
        for target in driver_targets(armature)
    ):
        builder.warn(
            armature,
            f'The pose of "{armature.name}" is driven by its baked walk, which its ragdoll cannot '
            "know of beforehand. Use keys for the cycle, or turn off its release",
        )
