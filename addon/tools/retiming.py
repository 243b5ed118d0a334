"""Retime: simulate a baked take again, and key it at other moments."""

import time
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Scene

from ...solver import PhysicsError, Recording, Shot, wait_until_compiled
from ...solver.algebra import rotations
from ...solver.algebra.arrays import Floats
from ...solver.algebra.vectors import length
from ...solver.shots.simulate import simulate_moments
from ..bake import pipeline
from ..bake.artist_state.ownership import baked_objects, is_baked
from ..bake.artist_state.retimed import is_retimed
from ..bake.locks import edited_owners, lead_after, stray_objects
from ..bake.report import BakeReport
from ..bake.retiming import Retime
from ..bake.scene_check import checked_scene, read_scene
from ..blender.dependencies import hide_unrelated
from ..blender.errors import SceneError
from ..blender.evaluation import keeping_unkeyed, without_preview
from ..blender.fcurves import interpolate_rows
from ..blender.temporary_changes import restore_frame_later
from ..blender.time_map import TimeMap, read_time_map
from ..blender.time_slicing import Steps, finish_on_close, in_time_slices, run_to_end
from ..capture.locks import baked_members, find_owners, locked_members, locked_objects, with_members
from ..capture.shot_builder import ShotBuilder
from ..capture.takes import chosen_take, with_take
from ..properties.access import tumble_of
from .background_bake import READING, WRITING, Progress, compile_progress
from .bake_status.status import shown_frames
from .live.mode import is_live, stop_live

_SIMULATING = Progress(0.5, "Simulating the take", holds_scene=True)
_SAME = 1e-4
"""In metres and radians."""
_NEAR = 0.1
"""The same: how far the solver's straight way may have been from an animation."""


def retime(scene: Scene) -> BakeReport:
    """Key the scene's baked take at the Speed of `scene.tumble.retime`, with all other animation.

    Bake and Clear bring its own speed back. An error changes nothing.
    """
    wait_until_compiled()
    return run_to_end(retime_steps(scene))


def retime_steps(scene: Scene) -> Generator[Progress, None, BakeReport]:
    if not is_baked(scene):
        raise SceneError(f'The scene "{scene.name}" has no bake to retime. Bake first')
    if tumble_of(scene).use_loop:
        raise SceneError("A loop is known only on its frames. Turn Loop off, and bake again")
    yield from compile_progress()
    if is_live(scene):
        stop_live()
    began, world = time.perf_counter(), tumble_of(scene)
    builder, times = yield from in_time_slices(_read_take(scene), READING)
    _check_range(scene, builder.samples.frames)
    take, recording = yield from in_time_slices(_simulate(builder, times), _SIMULATING)
    baked = baked_objects(scene, builder.led)
    strays = stray_objects(scene, builder, take, baked)
    if strays or not any(tumble_of(obj).stash.motion for obj in baked_objects(scene)):
        name = f'"{strays[0].name}"' if strays else "The scene"
        raise SceneError(
            f"{name} would now move otherwise than in its bake, so that take cannot be retimed. "
            "Take back what has changed, or bake again",
            *strays[:1],
        )
    second = read_scene.steps(scene, builder.alone, times)
    retimed = yield from in_time_slices(second, READING)
    if builder.led_after:
        played = read_scene.steps(scene, builder.led, times)
        builder.played = (yield from in_time_slices(played, READING)).samples
    _follow_animation(builder, retimed, take, recording, times)
    _move_to_frames(builder, retimed, times)
    events = world.retime.stash.events if is_retimed(scene) else world.output.events
    own = Retime(
        times, events, {obj.name: tumble_of(obj).stash.motion for obj in baked_objects(scene)}
    )
    with without_preview():
        steps = pipeline.finish.steps(scene, builder, recording, time.perf_counter() - began, own)
        return (yield from in_time_slices(finish_on_close(steps), WRITING))


def _check_range(scene: Scene, frames: range) -> None:
    """A retimed scene has its own end set aside, so only its start can have changed."""
    baked = shown_frames(scene)
    if baked[0] != frames[0] or (baked != frames and not is_retimed(scene)):
        raise SceneError(
            f"The frame range was {baked[0]} to {baked[-1]} when the scene was baked. "
            "To retime it, set that range again, or bake again"
        )


def _read_take(scene: Scene) -> Steps[tuple[ShotBuilder, TimeMap]]:
    """The shot of the last bake: what that led along its keys, or left out, is led again."""
    members = baked_members(scene)
    simulated = {
        owner
        for owner, own in members.items()
        if not any(tumble_of(obj).stash.was_led for obj in own)
    }
    simulated -= yield from edited_owners(scene, locked_members(scene))
    counts = {
        owner: count
        for owner, own in members.items()
        if (count := max(tumble_of(obj).stash.led_after for obj in own))
    }
    others = {*find_owners(scene).values()} - simulated
    alone = with_members(scene, others - counts.keys())
    builder = with_take((yield from checked_scene.steps(scene, (), alone)), chosen_take(scene))
    if counts:
        led = yield from read_scene.steps(scene, with_members(scene, others))
        lead_after(scene, builder, led, counts)
    builder.locked, builder.run = locked_objects(scene).union(builder.led_after) - alone, None
    with keeping_unkeyed(), hide_unrelated(scene, ()), ExitStack() as stack:
        restore_frame_later(stack, scene)
        times = yield from read_time_map(scene, builder.samples.frames, builder.samples.steps)
    return builder, times


def _simulate(builder: ShotBuilder, times: TimeMap) -> Steps[tuple[Recording, Recording]]:
    """The take on its own frames, and on the retime's."""
    frames, wanted = np.arange(builder.shot.frame_count), _rows(builder, times)
    moments = np.union1d(frames, wanted)
    steps = simulate_moments(builder.shot, moments)
    try:
        while True:
            next(steps)
            yield
    except StopIteration as end:
        whole: Recording = end.value
    except PhysicsError as error:
        raise pipeline.simulation_error(builder, error) from None
    return whole.at(np.searchsorted(moments, frames)), whole.at(np.searchsorted(moments, wanted))


def _rows(builder: ShotBuilder, times: TimeMap) -> Floats:
    """The retime's moments, in the shot's frames."""
    return np.round(builder.samples.index_of(times.moments), 9)


def _follow_animation(
    builder: ShotBuilder,
    retimed: ShotBuilder,
    take: Recording,
    recording: Recording,
    times: TimeMap,
) -> None:
    """The solver leads a body straight from pose to pose, where its animation curves. So what is
    led on the frames at both sides takes the animation's own pose."""
    rows, shown = _rows(builder, times), {each.name: each for each in retimed.shot.bodies}
    before, after = np.floor(rows).astype(int), np.ceil(rows).astype(int)
    for index, body in enumerate(builder.shot.bodies):
        now = shown.get(body.name)
        if body.deformation and not _keeps_shape(body.deformation, now and now.deformation, rows):
            _warn_of_real_time(builder, index)
        if body.motion is None or now is None or now.motion is None:
            continue
        is_led = _distances(take, index, body.motion) < _SAME
        is_led, off = is_led[before] & is_led[after], _distances(recording, index, now.motion)
        if is_led.any() and np.quantile(off[is_led], 0.9) > _NEAR and body.body is None:
            _warn_of_real_time(builder, index)
        is_led &= (off < _NEAR) & (before < after)
        turns = now.motion.rotations[is_led]
        signs = np.sign((turns * recording.rotations[is_led, index]).sum(1, keepdims=True))
        recording.positions[is_led, index] = now.motion.positions[is_led]
        recording.rotations[is_led, index] = turns * signs


def _distances(recording: Recording, body: int, motion: Any) -> Floats:
    turns = rotations.turn_between(recording.rotations[:, body].T, motion.rotations.T)
    return length((recording.positions[:, body] - motion.positions).T) + length(turns)


def _keeps_shape(own: Any, retimed: Any, rows: Floats) -> bool:
    """Whether a deforming mesh is on the retime's frames as it was at their moments."""
    if retimed is None or retimed.vertices.shape[1:] != own.vertices.shape[1:]:
        return False
    frames = np.linspace(0, len(retimed.vertices) - 1, 8).astype(int)
    places = np.clip(rows[frames + retimed.first_frame] - own.first_frame, 0, len(own.vertices) - 1)
    off = np.abs(retimed.vertices[frames] - interpolate_rows(own.vertices, places)).max()
    return bool(off <= 0.1 * np.ptp(own.vertices, axis=0).max() + _SAME)


def _warn_of_real_time(builder: ShotBuilder, body: int) -> None:
    builder.warn(
        builder.nodes[body].obj,
        f"{builder.label_of(body)} does not follow the retime, since no keys of this file move it. "
        "Key its cache's or its modifier's time, or bake it to keys",
    )


def _move_to_frames(builder: ShotBuilder, retimed: ShotBuilder, times: TimeMap) -> None:
    """Keep the builder's bodies as they are numbered, with all that it has by frame retimed."""
    before = np.floor(_rows(builder, times)).astype(int)

    def moved(series: Any) -> Any:
        return series[before] if np.ndim(series) and len(series) > 1 else series

    builder.shot = _on_frames(builder.shot, moved, times)
    builder.pieces = {
        at: each._replace(present=moved(each.present)) for at, each in builder.pieces.items()
    }
    builder.samples, builder.ragdolls, builder.stretches = (
        retimed.samples,
        retimed.ragdolls,
        retimed.stretches,
    )


def _on_frames(shot: Shot, moved: Any, times: TimeMap) -> Shot:
    """As far as keys, events and the report read it. It is not for simulating."""

    def marks(own: Any) -> Floats:
        frames = times.shown_on(times.frames.start + own[:, 0] / times.steps)
        return np.c_[(frames - times.frames.start) * times.steps, own[:, 1]]

    return replace(
        shot,
        frame_count=len(times.moments),
        bodies=[
            replace(each, motion=replace(each.motion, followed=moved(each.motion.followed)))
            if each.motion
            else each
            for each in shot.bodies
        ],
        tracks=[replace(each, values=moved(each.values)) for each in shot.tracks],
        rigs=[
            replace(rig, limbs=[replace(limb, follow=moved(limb.follow)) for limb in rig.limbs])
            for rig in shot.rigs
        ],
        vehicles=[
            each if each.marks is None else replace(each, marks=marks(each.marks))
            for each in shot.vehicles
        ],
    )
