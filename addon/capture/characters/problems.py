"""Warnings of what a character will not do as the artist may expect."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object

from ....solver import ShotCharacter
from ...blender import actions
from ...properties import access
from ...properties.characters import GAIT_PATHS
from ..nodes import Node
from ..shot_builder import ShotBuilder

_TRAVEL = 0.65
"""Of a rig's size. It is further than the hips go in lying down."""


def warn_of_character(builder: ShotBuilder, obj: Object, entry: ShotCharacter) -> None:
    worn = access.character_objects(obj)
    builder.warnings += [*_skins(obj, worn), *_mixed_cycle(obj), *_release(builder, obj, entry)]
    for rig in filter(access.pose_bones, worn):
        builder.warnings += _root_motion(rig)


def _skins(obj: Object, worn: list[Object]) -> Iterator[str]:
    for rig in access.armatures_of(obj):
        if Node(obj) not in Node(rig).lineage():
            yield (
                f'The character "{obj.name}" walks away from its armature "{rig.name}". '
                "Make the armature the character instead"
            )
    for skin in worn:
        if Node(obj) not in Node(skin).lineage():
            yield f'"{skin.name}" stays behind when "{obj.name}" walks. Parent it to that'


def _mixed_cycle(obj: Object) -> Iterator[str]:
    animation = obj.animation_data
    if animation is None or actions.plays_plainly(animation):
        return
    if any(curve.data_path.startswith("pose.") for curve in actions.played_fcurves(animation)):
        yield (
            f'The action of "{obj.name}" has its own Blending, Influence or Extrapolation, which '
            "the bake cannot keep. Push the action down to a strip"
        )


def _root_motion(rig: Any) -> Iterator[str]:
    size = np.ptp([bone.head for bone in rig.pose.bones], axis=0).max()
    roots = {bone.path_from_id("location") for bone in rig.pose.bones if bone.children}
    for player in actions.action_users(rig):
        for curve in actions.played_fcurves(player):
            keys = curve.keyframe_points
            moves = curve.data_path in roots and len(keys) > 1 and not curve.mute
            if moves and abs(keys[-1].co[1] - keys[0].co[1]) > _TRAVEL * size:
                yield (
                    f'The animation of "{rig.name}" travels, which takes it out of its capsule. '
                    "Use a cycle that walks on the spot"
                )
                return


def _release(builder: ShotBuilder, obj: Object, entry: ShotCharacter) -> Iterator[str]:
    settings, armature = access.tumble_of(obj).character, access.ragdoll_of(obj)
    if entry.rig is None or armature is None:
        if armature is None and (settings.use_release_frame or settings.use_release_speed):
            yield f'"{obj.name}" has no ragdoll to be released into. Use Fit Ragdoll'
        return
    limbs = {limb.body for limb in builder.shot.rigs[entry.rig].limbs}
    for placement in builder.joint_placements.values():
        if len(limbs.intersection(placement.sides)) == 1:
            yield (
                f'The joint "{placement.empty.name}" holds a limb of "{armature.name}", and does '
                "nothing until that is released. Parent the prop to the bone, or turn off the "
                "release"
            )
    plane = builder.plane
    if plane is not None and abs(np.array(entry.forward)[plane.depth]) > 0.1:
        yield (
            f'"{obj.name}" does not start in profile, so its ragdoll bends wrongly once it has '
            "turned. Turn it to face left or right"
        )
    drivers: Any = armature.animation_data.drivers if armature.animation_data else ()
    if any(
        target.id == obj and target.data_path in GAIT_PATHS.values()
        for curve in drivers
        for variable in curve.driver.variables
        for target in variable.targets
    ):
        yield (
            f'The pose of "{armature.name}" is driven by its baked walk, which its ragdoll cannot '
            "know of beforehand. Use keys for the cycle, or turn off its release"
        )
