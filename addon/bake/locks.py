"""Bake the rest of a scene around the bakes that are locked.

Keys say nothing of mass, so a body that is led along them hits as if nothing could stop it. So a
locked one is simulated with the rest for as long as that gives its bake again, and is led only from
there on. Its keys are left alone either way.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ...solver import PhysicsError, Recording, Simulation
from ...solver.algebra.arrays import Floats
from ...solver.shots.run import Run
from ..blender.errors import SceneError
from ..blender.time_slicing import Steps
from ..capture.locks import find_owners, locked_members, with_members
from ..capture.selected_only import unselected_objects
from ..capture.shot_builder import ShotBuilder
from ..capture.takes import chosen_take
from ..properties.access import character_of, tumble_of
from .artist_state.edits import read_edits
from .artist_state.retimed import is_retimed
from .handover import frames_on_keys, hand_over

Read = Callable[[frozenset[Object]], Steps[ShotBuilder]]
"""Captures the scene, with these objects left to play their bake."""

_TRIALS = 3
"""Leading one of them may change how another moves."""


def read_around_locks(
    scene: Scene, read: Read, without: Container[Object] = ()
) -> Steps[ShotBuilder]:
    members, unselected = locked_members(scene), unselected_objects(scene)
    free = {
        owner
        for owner, own in members.items()
        if owner not in unselected and owner not in without
        if any(tumble_of(obj).stash.motion for obj in own)
    }
    edited = yield from edited_owners(scene, {owner: members[owner] for owner in free})
    counts: dict[Object, int] = {}
    all_led, led = unselected | with_members(scene, members), None
    for _ in range(_TRIALS):
        if not free:
            break
        try:
            builder = yield from read(unselected | with_members(scene, members.keys() - free))
            if led is not None:
                lead_after(scene, builder, led, counts)
            reaches, builder.recording = yield from _simulate(builder)
        except (SceneError, PhysicsError):  # What is wrong may be a locked one's alone.
            break
        builder.locked = with_members(scene, members) - builder.alone
        own = [obj for owner in free for obj in members[owner]]
        strays = {*stray_objects(scene, builder, builder.recording, own)}
        changed = [each for each in free if each in edited or strays & {*members[each]}]
        if not changed and not counts:
            return builder
        led, frames = led or (yield from read(all_led)), len(builder.samples.frames)
        checked = {owner: members[owner] for owner in (*changed, *counts)}
        kept = _frames_kept(scene, builder, led, reaches, checked)
        if all(count == frames for count in kept.values()):
            _note_led(scene, builder, led, kept | counts)
            return builder
        for owner, count in (each for each in kept.items() if each[1] < frames):
            # One that strays even while it is led is moved by more than its keys.
            if 1 < count < counts.get(owner, math.inf) - 1 and character_of(owner) is None:
                counts[owner] = count
            else:
                free.remove(owner)
                counts.pop(owner, None)
    return led or (yield from read(all_led))


def _simulate(builder: ShotBuilder) -> Steps[tuple[Floats, Recording]]:
    """With the reach of each body."""
    run = given if isinstance(given := builder.take_run(), Run) else Run(given)
    simulation = Simulation(run)
    for _ in simulation:
        yield
    return run.world.body_properties().reach, simulation.recording()


def _frames_kept(
    scene: Scene,
    builder: ShotBuilder,
    led: ShotBuilder,
    reaches: Floats,
    members: dict[Object, list[Object]],
) -> dict[Object, int]:
    """By owner: for how many frames the builder's recording has it where its keys do."""
    assert builder.recording is not None
    output, bodies, found = tumble_of(scene).output, _led_bodies(scene, builder), {}
    reduced = output.max_distance * builder.samples.metres, output.max_angle
    error = reduced if output.use_reduction else (0.0, 0.0)
    counts = frames_on_keys(builder, led, builder.recording, reaches, error)
    for owner, own in members.items():
        # Takes are made with it led throughout, and a bake must be the take that was shown.
        is_own_take = all(tumble_of(obj).stash.take == _take_text(scene) for obj in own)
        own_bodies = bodies.get(owner, ()) if is_own_take and not builder.shot.loop else ()
        found[owner] = min((counts[body] for body in own_bodies), default=0)
    return found


def lead_after(
    scene: Scene, builder: ShotBuilder, led: ShotBuilder, counts: dict[Object, int]
) -> None:
    """Each of these owners is simulated for so many frames, and then moves as it does in `led`."""
    bodies, frames = _led_bodies(scene, builder), len(builder.samples.frames)
    by_body = {at: n for owner, n in counts.items() if n < frames for at in bodies.get(owner, ())}
    hand_over(builder, led, by_body)
    _note_led(scene, builder, led, counts)


def _note_led(
    scene: Scene, builder: ShotBuilder, led: ShotBuilder, counts: dict[Object, int]
) -> None:
    owners, builder.played = find_owners(scene), led.samples
    builder.led_after = {
        obj: counts.get(owners.get(obj, obj), 0) for obj in with_members(scene, counts)
    }


def _led_bodies(scene: Scene, builder: ShotBuilder) -> dict[Object, list[int]]:
    """By owner. Wheels are left to their vehicle."""
    wheels = {wheel.body for each in builder.shot.vehicles for wheel in each.wheels}
    owners, found = find_owners(scene), defaultdict(list)
    for body, node in enumerate(builder.nodes):
        if builder.moves(body) and body not in wheels:
            found[owners[node.obj]].append(body)
    return dict(found)


def _take_text(scene: Scene) -> str:
    return "" if (take := chosen_take(scene)).is_unchanged else repr(take)


def edited_owners(scene: Scene, members: dict[Object, list[Object]]) -> Steps[set[Object]]:
    """Those whose keys the artist has changed, so that no simulation gives them."""
    objects = [obj for own in members.values() for obj in own]
    if is_retimed(scene):  # Their keys are set aside. The retime led any that were changed.
        edited = {obj for obj in objects if tumble_of(obj).stash.was_led}
    else:
        edits = yield from read_edits.steps(scene, objects)
        edited = {each.obj for each in edits if not replace(each, shown=[]).are_none}
    return {owner for owner, own in members.items() if not edited.isdisjoint(own)}


def shown_bodies(scene: Scene, builder: ShotBuilder) -> dict[Object, list[int]]:
    """Those that are simulated, by the object that shows them in the bake."""
    pieces = {(note.source, note.name): note.made for note in tumble_of(scene).extras}
    found = defaultdict(list)
    for body, node in enumerate(builder.nodes):
        obj = pieces.get((node.obj, builder.name_of(body))) if body in builder.pieces else node.obj
        if obj is not None and builder.moves(body):
            found[obj].append(body)
    return dict(found)


def _motion_digests(scene: Scene, builder: ShotBuilder, recording: Recording) -> dict[Object, str]:
    def digest(bodies: list[int]) -> str:
        rows = np.s_[:: builder.samples.steps, bodies]
        # A fast spin changes a rotation's sign, or not, by how often it is looked at.
        poses = np.dstack([recording.positions[rows], np.abs(recording.rotations[rows])])
        return hashlib.sha256(poses.astype("<f4").tobytes()).hexdigest()[:16]

    return {obj: digest(bodies) for obj, bodies in shown_bodies(scene, builder).items()}


def stray_objects(
    scene: Scene, builder: ShotBuilder, recording: Recording, baked: Iterable[Object]
) -> list[Object]:
    """Those of them that move otherwise in this recording than in their bake."""
    digests = _motion_digests(scene, builder, recording)
    return [obj for obj in baked if digests.get(obj, "") != tumble_of(obj).stash.motion]


def note_motions(scene: Scene, builder: ShotBuilder, recording: Recording) -> None:
    """Once the recording is baked."""
    digests = _motion_digests(scene, builder, recording)
    led, kept, take = builder.led, builder.kept, _take_text(scene)
    for obj in scene.objects:
        if (stash := tumble_of(obj).stash).is_set:
            stash.was_led, stash.led_after = obj in led, builder.led_after.get(obj, 0)
            if obj in digests and obj not in kept:
                stash.motion, stash.take = digests[obj], take
