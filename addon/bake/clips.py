"""The actions in which a rig's clips are kept as baked, one for each.

A result is a copy of its source with the bake's curves in it. It is ordinary animation, and plays
with no bake on the rig.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Depsgraph, Object

from ..blender import actions
from ..blender.clips import Clip, compatible_clips, own_clips, repeated_clip
from ..blender.evaluation import settings_at
from ..blender.fcurves import CurveCopy, copy_keys, curves_digest, fill_curve
from ..blender.key_signatures import SignedKeys
from ..blender.wording import names_text
from ..properties.access import tumble_of
from .artist_state import own_action, ownership

RESULT_MARK = "tumble_result"
"""A custom property of a result, which is then offered as no clip to bake."""
_SAME = 1e-5

_played: dict[int, int] = {}
"""The action that each rig with results was last seen to play, both by `session_uid`."""


@dataclass
class Result:
    """One that is not yet its rig's."""

    source: Any
    action: Any
    handle: int
    own: dict[str, Any] = field(default_factory=dict)
    """By data path that only the result keys: the value that it has without it."""
    warnings: list[str] = field(default_factory=list)
    is_edited: bool = False


def baked_clips(rig: Object) -> dict[Action, Action]:
    """By source action, its baked result. That plays by itself, in its source's place."""
    clips = tumble_of(rig).clips
    return {clip.source: clip.result for clip in clips if clip.source and clip.result}


def is_result(action: Any) -> bool:
    return RESULT_MARK in action


def source_clips(rig: Object, *, needs_bones: bool = True) -> dict[Action, Clip]:
    """The artist's actions that a rig plays or that fit its bones, without what Tumble made."""
    clips = [*own_clips(rig, needs_bones=needs_bones), *compatible_clips(rig)]
    found = {clip.action: clip for clip in reversed(clips)}
    stash = tumble_of(rig).stash
    if stash.action in found:
        found[stash.action] = found[stash.action]._replace(slot_handle=stash.slot_handle)
    return {
        action: clip
        for action, clip in found.items()
        if not (ownership.is_bake(action) or is_result(action) or repeated_clip(action))
    }


def make_result(
    rig: Any, source: Any, handle: int, baked: list[Any], offset: float = 0.0, scale: float = 1.0
) -> Result:
    """From the curves of the bake that the rig holds, with their frames scaled and then offset."""
    action = source.copy()
    action.use_fake_user, action[RESULT_MARK] = False, True
    curves, handle = actions.ensure_slot(action, rig, handle)
    result, keyed = Result(source, action, handle), {each.data_path for each in curves.fcurves}
    start = source.frame_range[0]
    for curve in baked:
        copy_keys(curve, curves, offset, scale)
    fixed = []
    for owner, stash in ownership.pose_stashes(rig):
        result.own |= {owner.path_from_id(each.name): each.value[:] for each in stash.channels}
        is_fixed = bool(stash.drivers) or stash.unscaled or stash.swaps_mode
        for note, constraint in ownership.stashed_constraints(owner, stash):
            # The bake has turned it off by hand, and the result must do so by a key.
            path, is_fixed = constraint.path_from_id("mute"), is_fixed or note.is_driven
            switch = actions.ensure_fcurve(curves, path, 0, getattr(owner, "name", ""))
            switch.keyframe_points.clear()
            fill_curve(switch, np.array([start]), np.ones(1))
            result.own[path] = (float(note.was_off), 0, 0, 0)
        fixed += [owner.name] * is_fixed
    added = {each.data_path for each in curves.fcurves} - keyed
    result.own = {path: value for path, value in result.own.items() if path in added}
    if fixed:
        result.warnings.append(
            f'The baked "{source.name}" cannot switch off the drivers or the inherited scale of '
            f'{names_text(fixed, 3)} in "{rig.name}", so those may play otherwise than simulated'
        )
    return result


def keep_result(rig: Object, result: Result) -> None:
    """In place of the one before, wherever that plays. One that was edited is set aside."""
    clips, new = tumble_of(rig).clips, result.action
    for index in reversed(range(len(clips))):
        if clips[index].source is None:
            clips.remove(index)
    clip = next((each for each in clips if each.source == result.source), None) or clips.add()
    name, old = f"{result.source.name} Baked", clip.result
    twins = (obj for obj in bpy.data.objects if obj != rig and old in baked_clips(obj).values())
    if old is not None and old.library is None and not any(twins):
        name = old.name
        if _digest(old) == clip.digest:
            old.user_remap(new)
            bpy.data.actions.remove(old)
        else:
            old.name, old.use_fake_user = f"{name} Edits", True
            result.warnings.append(f'"{name}" was edited. That is kept in the action "{old.name}"')
    new.name, new.use_fake_user = name, True
    result.source.use_fake_user |= result.source.library is None and not result.source.users
    clip.source, clip.result = result.source, new
    clip.digest = "" if result.is_edited else _digest(new)
    clip.own.clear()
    for path, value in result.own.items():
        note = clip.own.add()
        note.name, note.value = path, value


def _digest(action: Any) -> str:
    bags = actions.channelbags_by_slot(action)
    return curves_digest(curve for _, bag in bags for curve in bag.fcurves)


@contextmanager
def keeping_left_clips(baked: list[Object], warn: Callable[..., None]) -> Iterator[None]:
    """While bakes are replaced. That of a rig which was switched to another clip becomes the result
    of the clip that it was made from."""
    results = {}
    with ExitStack() as undo:
        for rig in filter(ownership.plays_other_clip, baked):
            own_action.follow_renamed_bones(rig)
            stash = tumble_of(rig).stash
            curves = actions.slot_fcurves(stash.bake, stash.bake_handle)
            results[rig] = result = make_result(rig, stash.action, stash.slot_handle, curves)
            undo.callback(bpy.data.actions.remove, result.action)
            result.is_edited = _is_edited(rig, actions.by_address(curves))
        yield
        undo.pop_all()
    for rig, result in results.items():
        keep_result(rig, result)
        warn(rig, *result.warnings)


def _is_edited(rig: Object, curves: actions.CurvesByAddress) -> bool:
    """Of a bake that it no longer plays."""
    for owner, stash in ownership.pose_stashes(rig):
        for channel in stash.channels:
            for index, stored in enumerate(channel.checksums[:]):
                curve = curves.pop((owner.path_from_id(channel.name), index), None)
                is_same = (
                    curve and not curve.modifiers and SignedKeys.of(curve).is_untouched(stored)
                )
                if (stored or curve) and not is_same:
                    return True
    baked = ownership.baked_paths(rig)
    copies = {at: CurveCopy.of(each).digest for at, each in curves.items() if at[0] not in baked}
    return copies != {(note.name, note.index): note.digest for note in tumble_of(rig).stash.copies}


def undo_results(rig: Any) -> None:
    """Blender leaves a property as the last action keyed it. So a result that no longer plays
    leaves constraints off, and bones bent that its source does not key. This puts those back."""
    played = {curve.data_path for curve in actions.active_curves(rig).values()}
    tracks = rig.animation_data.nla_tracks if rig.animation_data else ()
    strips = (strip for track in tracks if not track.mute for strip in track.strips if strip.action)
    played.update(curve.data_path for strip in strips for curve in actions.played_fcurves(strip))
    for clip in tumble_of(rig).clips:
        notes = {note.name: note.value[:] for note in clip.own if note.name not in played}
        if clip.result is not None and notes and _shows(rig, clip.result, notes):
            for path, value in notes.items():
                for owner, name in settings_at(rig, [path]):
                    size = np.size(getattr(owner, name))
                    setattr(owner, name, bool(value[0]) if name == "mute" else value[:size])


def _shows(rig: Any, action: Any, paths: dict[str, Any]) -> bool:
    """Whether these properties are as one of its frames has them."""
    first, last = action.frame_range
    frames = [scene.frame_current_final for scene in rig.users_scene]
    frames += range(math.floor(first), math.ceil(last) + 1)
    for curve in (each for _, bag in actions.channelbags_by_slot(action) for each in bag.fcurves):
        if curve.data_path in paths:
            with suppress(ValueError):
                value = np.ravel(rig.path_resolve(curve.data_path))[curve.array_index]
                frames = [at for at in frames if abs(curve.evaluate(at) - value) < _SAME]
    return bool(frames)


def note_update(depsgraph: Depsgraph) -> None:
    """Undo the results of each rig that has been given another action."""
    updated: list[Any] = [each.id for each in depsgraph.updates]
    objects: list[Any] = [each.original for each in updated if isinstance(each, Object)]
    for rig in (obj for obj in objects if obj.pose and tumble_of(obj).clips):
        action = getattr(getattr(rig.animation_data, "action", None), "session_uid", 0)
        if _played.get(rig.session_uid) != action and not tumble_of(rig).stash.is_set:
            _played[rig.session_uid] = action
            undo_results(rig)
