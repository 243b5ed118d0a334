"""Find the actions that animate a rig's bones."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import bpy

from . import actions
from .evaluation import settings_at

_BONE_CHANNEL = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\](?!\.tumble[._])')
_TRANSFORM = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


class Clip(NamedTuple):
    action: Any
    slot_handle: int
    start: float
    end: float


def own_clips(armature: Any) -> list[Clip]:
    """Its action and its NLA strips. Muted ones count, as that is how clips are stashed."""
    clips = []
    for player in actions.action_users(armature):
        if animated_bones(curves := actions.played_fcurves(player)):
            is_strip = isinstance(player, bpy.types.NlaStrip)
            span = (
                (player.action_frame_start, player.action_frame_end) if is_strip else _span(curves)
            )
            clips.append(Clip(player.action, actions.slot_handle(player), *span))
    return clips


def compatible_clips(armature: Any) -> Iterator[Clip]:
    """Every action in the file that is mostly for bones that this rig has."""
    own = set(armature.pose.bones.keys())
    for action in bpy.data.actions:
        for handle, curves in actions.channelbags_by_slot(action):
            bones = animated_bones(curves.fcurves)
            if len(bones & own) > len(bones) / 2:
                yield Clip(action, handle, *_span(curves.fcurves))


def animated_bones(curves: Any) -> set[str]:
    """The bones that curves move. Tumble's own settings do not count."""
    found = (_BONE_CHANNEL.match(curve.data_path) for curve in curves)
    return {bpy.utils.unescape_identifier(match[1]) for match in found if match}


def rest_bones(armature: Any, paths: Iterable[str]) -> None:
    """Clear the bones' transforms at these data paths. What one clip keys and another does not must
    not depend on which was shown last."""
    for owner, name in settings_at(armature, paths):
        if name in _TRANSFORM and owner != armature:
            setattr(owner, name, owner.bl_rna.properties[name].default_array)


def _span(curves: Any) -> tuple[float, float]:
    ends = [end for curve in curves if not curve.is_empty for end in curve.range()]
    return min(ends, default=0.0), max(ends, default=0.0)
