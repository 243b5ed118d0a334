"""Find the clips that belong to a rig."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy

from ..basics import actions

_BONE_CHANNEL = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\](?!\.tumble[._])')


class Clip(NamedTuple):
    action: Any
    slot_handle: int
    start: float
    end: float


def animated_bones(curves: Any) -> set[str]:
    """The bones that curves move. Tumble's own settings do not count."""
    found = (_BONE_CHANNEL.match(curve.data_path) for curve in curves)
    return {bpy.utils.unescape_identifier(match[1]) for match in found if match}


def own_clips(armature: Any) -> list[Clip]:
    """Its action and its NLA strips. Muted ones count, as that is how clips are stashed."""
    animation = armature.animation_data
    if animation is None:
        return []
    clips = []
    if animated_bones(curves := actions.played_curves(animation)):
        clips.append(Clip(animation.action, actions.slot_handle(animation), *_span(curves)))
    for strip in (strip for track in animation.nla_tracks for strip in _strips(track)):
        if animated_bones(actions.played_curves(strip)):
            span = strip.action_frame_start, strip.action_frame_end
            clips.append(Clip(strip.action, actions.slot_handle(strip), *span))
    return clips


def fitting_clips(armature: Any) -> Iterator[Clip]:
    """Every action in the file that is mostly for bones that this rig has."""
    own = set(armature.pose.bones.keys())
    for action in bpy.data.actions:
        for handle, curves in _curves_by_slot(action):
            bones = animated_bones(curves)
            if len(bones & own) > len(bones) / 2:
                yield Clip(action, handle, *_span(curves))


def _curves_by_slot(action: Any) -> Iterator[tuple[int, Any]]:
    if not actions.HAS_SLOTS:
        yield actions.ANY_SLOT, action.fcurves
        return
    for strip in (strip for layer in action.layers for strip in layer.strips):
        yield from ((bag.slot_handle, bag.fcurves) for bag in strip.channelbags)


def _span(curves: Any) -> tuple[float, float]:
    ends = [end for curve in curves if not curve.is_empty for end in curve.range()]
    return min(ends, default=0.0), max(ends, default=0.0)


def _strips(holder: Any) -> Iterator[Any]:
    for strip in holder.strips:
        yield strip
        yield from _strips(strip)
