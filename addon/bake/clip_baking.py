"""Bake each of a rig's clips to an action of its own, and leave the scene as it is."""

import math
import time
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...solver import Looping, wait_until_compiled
from ...solver.algebra import rotations
from ...solver.algebra.vectors import length
from ...solver.shots.loops.obstacles import is_cycle
from ..blender import actions, matrices
from ..blender.clips import Clip, rest_bones
from ..blender.errors import SceneError
from ..blender.evaluation import (
    keeping_unkeyed,
    keeping_values,
    refresh_frame,
    settings_at,
    without_preview,
)
from ..blender.key_signatures import SignedKeys
from ..blender.modes import check_not_tweaking
from ..blender.temporary_changes import restore_later, set_temporarily
from ..blender.time_slicing import run_to_end
from ..capture.inputs import scene_inputs
from ..capture.nodes import Node
from ..capture.selected_only import group_by_owner
from ..capture.shot_builder import ShotBuilder
from ..properties.access import character_of, is_ragdoll, pose_bones, tumble_of
from .artist_state import ownership, snapshots
from .artist_state.authored import replace_bake
from .artist_state.moves import keeping_moves
from .clips import Result, keep_result, make_result, source_clips, undo_results
from .pipeline import OnProgress, prepare, trial_bake
from .report import loop_warnings

_WHOLE = 1e-3
"""In frames. An imported clip's ends are rarely exact."""


class BakedClip(NamedTuple):
    source: str
    result: str
    looped: bool


@dataclass(frozen=True)
class ClipsReport:
    clips: list[BakedClip]
    seconds: float
    warnings: list[str]


def clips_of(rig: Object) -> list[Action]:
    """The actions that can be baked for it, by name: those it plays, and others for its bones."""
    return sorted(source_clips(rig), key=lambda action: action.name)


def bake_clips(
    rig: Object,
    clips: Iterable[Action | str] | None = None,
    *,
    progress: OnProgress | None = None,
) -> ClipsReport:
    """Bake these actions of a ragdoll, or else all that `clips_of` gives, each over its own frames.

    `progress(done, total)` is called after each clip. If it raises, nothing is changed.
    """
    scene, found = _scene_of(rig), source_clips(rig)
    chosen = _chosen(rig, found, clips_of(rig) if clips is None else clips)
    wait_until_compiled()
    began, results = time.perf_counter(), []
    with ExitStack() as undo:
        with ExitStack() as stack:
            _set_scene_aside(stack, scene, rig)
            keyed = {curve.data_path for clip in found.values() for curve in _curves(clip)}
            for clip in chosen:
                results.append(_bake_clip(scene, rig, clip, keyed))
                undo.callback(bpy.data.actions.remove, results[-1][0].action)
                if progress is not None:
                    progress(len(results), len(chosen))
        undo.pop_all()
    for result, _ in results:
        keep_result(rig, result)
    return ClipsReport(
        [BakedClip(each.source.name, each.action.name, looped) for each, looped in results],
        time.perf_counter() - began,
        list(dict.fromkeys(warning for each, _ in results for warning in each.warnings)),
    )


def _scene_of(rig: Any) -> Scene:
    if not is_ragdoll(rig) or rig.library is not None:
        fix = "Make a library override of it" if rig.library else "Fit one first"
        raise SceneError(f'"{rig.name}" has no ragdoll of its own to bake. {fix}', rig)
    if character_of(rig) is not None:
        raise SceneError(f'"{rig.name}" belongs to a character, so its clips play as they are', rig)
    if not rig.users_scene:
        raise SceneError(f'"{rig.name}" is in no scene. Link it to one', rig)
    check_not_tweaking(rig)
    return max(rig.users_scene, key=lambda scene: scene == bpy.context.scene)


def _chosen(rig: Object, found: dict[Any, Clip], wanted: Iterable[Action | str]) -> list[Clip]:
    known = found | {action.name: clip for action, clip in found.items()}
    chosen = []
    for each in [wanted] if isinstance(wanted, str | Action) else wanted:
        if each not in known:
            name = getattr(each, "name", each)
            raise SceneError(f'"{name}" is no clip for the bones of "{rig.name}"', rig)
        chosen.append(known[each])
    if not chosen:
        raise SceneError(f'"{rig.name}" has no clip to bake. Animate it, or choose one', rig)
    return list(dict.fromkeys(chosen))


def _curves(clip: Clip) -> list[Any]:
    return actions.slot_fcurves(clip.action, clip.slot_handle)


def _set_scene_aside(stack: ExitStack, scene: Scene, rig: Any) -> None:
    """Until the stack closes the rig holds no bake, and plays nothing."""
    baked = ownership.baked_objects(scene)
    stack.callback(ownership.remove_unused_bakes)
    stack.enter_context(without_preview())
    stack.enter_context(keeping_moves(scene, baked))
    stack.enter_context(snapshots.ignoring_edits())
    stack.enter_context(keeping_unkeyed())
    stack.callback(refresh_frame, scene)
    run_to_end(replace_bake(stack, scene, set(baked) - {rig}, for_good=False))
    if rig.animation_data is None:
        stack.callback(rig.animation_data_clear)
    animation = rig.animation_data_create()
    stack.callback(actions.assign, animation, animation.action, actions.slot_handle(animation))
    animation.action = None
    restore_later(stack, animation.nla_tracks, "active")
    set_temporarily(stack, animation, "use_nla", True)
    for track in animation.nla_tracks:
        set_temporarily(stack, track, "is_solo", False)
        set_temporarily(stack, track, "mute", True)
    left = {note.name for clip in tumble_of(rig).clips for note in clip.own}
    stack.enter_context(keeping_values(settings_at(rig, left)))
    undo_results(rig)
    world = tumble_of(scene)
    set_temporarily(stack, tumble_of(rig).ragdoll, "use_layer", False)
    set_temporarily(stack, world.output, "use_selected", False)
    set_temporarily(stack, world, "use_frame_range", True)
    restore_later(stack, world, "frame_start")
    restore_later(stack, world, "frame_end")


def _bake_clip(scene: Scene, rig: Any, clip: Clip, keyed: set[str]) -> tuple[Result, bool]:
    """And whether it loops. `keyed` are the data paths of all the rig's clips."""
    start, end = clip.action.frame_range
    # A bake keys whole frames, so the clip is stretched to those and its keys are taken back.
    first, count = round(start), math.ceil(end - start - _WHOLE)
    step = (end - start) / count if count else 1.0
    tumble_of(scene).frame_start, tumble_of(scene).frame_end = first, first + count
    groups = group_by_owner(scene, scene_inputs(scene))
    others = [
        obj for owner, members in groups.items() if owner not in (None, rig) for obj in members
    ]
    with ExitStack() as stack:
        stack.enter_context(keeping_values(settings_at(rig, keyed)))
        rest_bones(rig, keyed)
        _play(stack, rig, clip, first, step)
        builder = prepare(scene, others)
        loops = builder.shot.loop and (clip.action.use_cyclic or _is_cycle(builder, rig))
        builder.shot = replace(builder.shot, loop=loops, frame_rate=builder.shot.frame_rate / step)
        builder.ragdolls[rig].keys_only = True
        with trial_bake(scene, builder) as recording:
            baked = actions.played_fcurves(rig.animation_data)
            result = make_result(
                rig, clip.action, clip.slot_handle, baked, start - first * step, step
            )
    result.warnings += builder.warnings
    result.warnings += (
        f'"{clip.action.name}": {text}' for text in loop_warnings(builder, recording)
    )
    loops &= bool((recording.loops["outcome"] == Looping.LOOPS).all())
    if loops and any(each.type == "CYCLES" for c in _curves(clip) for each in c.modifiers):
        _repeat_curves(result)
    return result, loops


def _play(stack: ExitStack, rig: Any, clip: Clip, first: int, step: float) -> None:
    """From frame `first`, with `step` of its own frames to each of the scene's."""
    tracks = rig.animation_data.nla_tracks
    track = tracks.new()
    stack.callback(tracks.remove, track)
    strip = track.strips.new(clip.action.name, first, clip.action)
    actions.assign(strip, clip.action, clip.slot_handle)
    strip.scale = 1 / step


def _is_cycle(builder: ShotBuilder, rig: Object) -> bool:
    """Whether the figure ends in the pose that it began in, wherever that is."""
    poses = (builder.samples.world[Node(rig, b.name)] for b in pose_bones(rig) if b.bone.use_deform)
    turns = [
        matrices.to_quaternions(matrices.rotation_of(each)).T for each in poses if len(each) > 1
    ]
    # A root that stays behind says nothing of how the figure has turned.
    turns = [each for each in turns if np.ptp(np.abs(each), axis=1).max() > matrices.TOLERANCE]
    if not turns:
        return True
    own = rotations.relative(turns[0][:, None], np.stack(turns, 1))
    return is_cycle(length(rotations.turn_between(own[..., 0], own[..., -1])), own)


def _repeat_curves(result: Result) -> None:
    """As those of its source do. A bone that travels goes on from where it arrives."""
    for curve in actions.slot_fcurves(result.action, result.handle):
        if (
            not curve.modifiers
            and len(curve.keyframe_points) > 1
            and SignedKeys.of(curve).intact.all()
        ):
            cycles: Any = curve.modifiers.new("CYCLES")
            if not curve.data_path.endswith("quaternion"):
                cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
