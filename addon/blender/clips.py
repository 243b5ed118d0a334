"""Find the actions that animate a rig's bones."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import bpy

from . import actions
from .evaluation import settings_at
from .fcurves import curves_digest

REPEATS = "tumble_repeats"
"""On a repeating copy of a clip: the action that it repeats."""
_AS_COPIED = "tumble_digest"
_BONE = r'pose\.bones\["((?:[^"\\]|\\.)*)"\]'
_BONE_CHANNEL = re.compile(rf"{_BONE}(?!\.tumble[._])")
_SETTING = re.compile(rf"({_BONE}\.)?tumble[._]")
_TRANSFORM = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


class Clip(NamedTuple):
    action: Any
    slot_handle: int
    start: float
    end: float


def is_setting(path: str) -> bool:
    """Whether a data path leads to one of Tumble's settings."""
    return _SETTING.match(path) is not None


def mark_repeat(copy: Any, source: Any) -> None:
    copy[REPEATS], copy[_AS_COPIED] = source, _motion_digest(copy)


def repeated_clip(action: Any) -> Any:
    """The action that this one only repeats. None once the artist has edited its motion."""
    is_intact = _AS_COPIED in action and action[_AS_COPIED] == _motion_digest(action)
    return action.get(REPEATS) if is_intact else None


def _motion_digest(action: Any) -> str:
    curves = (each for _, bag in actions.channelbags_by_slot(action) for each in bag.fcurves)
    return curves_digest(each for each in curves if not is_setting(each.data_path))


def own_clips(armature: Any, *, needs_bones: bool = True) -> list[Clip]:
    """Its action and its NLA strips. Muted ones count, as that is how clips are stashed.

    One that keys only Tumble's settings is no clip.
    """
    clips = []
    for player in actions.action_users(armature):
        curves = actions.played_fcurves(player)
        moving = [curve for curve in curves if not is_setting(curve.data_path)]
        if animated_bones(moving) if needs_bones else moving:
            is_strip = isinstance(player, bpy.types.NlaStrip)
            span = (
                (player.action_frame_start, player.action_frame_end) if is_strip else _span(curves)
            )
            clips.append(Clip(player.action, actions.slot_handle(player), *span))
    return clips


def compatible_clips(armature: Any) -> Iterator[Clip]:
    """Every action in the file that is mostly for bones that this rig has."""
    for action in bpy.data.actions:
        yield from fitting_clips(action, armature)


def fitting_clips(action: Any, armature: Any) -> list[Clip]:
    """Its slots that are mostly for this rig's bones. The one that keys the most is first."""
    own, counts = set(armature.pose.bones.keys()), {}
    for handle, curves in actions.channelbags_by_slot(action):
        bones = animated_bones(curves.fcurves)
        if (count := len(bones & own)) > len(bones) / 2:
            counts[Clip(action, handle, *_span(curves.fcurves))] = count
    return sorted(counts, key=lambda clip: -counts[clip])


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


def motion_span(action: Any, slot_handle: int | None = None) -> tuple[float, float]:
    """Of one slot or all, without keys on Tumble's settings, such as a fall long after a cycle."""
    bags = (bag for slot, bag in actions.channelbags_by_slot(action) if slot_handle in (None, slot))
    return _span(each for bag in bags for each in bag.fcurves if not is_setting(each.data_path))


def _span(curves: Any) -> tuple[float, float]:
    ends = [end for curve in curves if not curve.is_empty for end in curve.range()]
    return min(ends, default=0.0), max(ends, default=0.0)
