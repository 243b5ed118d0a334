"""Bake the rest of a scene around the bakes that are locked.

Keys say nothing of mass, so a body that is led along them hits as if nothing could stop it. So a
locked one is simulated with the rest, if that gives its very bake again. Only if it does not is it
led. Its keys are left alone either way.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ...solver import PhysicsError, Recording, Simulation
from ..blender.errors import SceneError
from ..blender.time_slicing import Steps
from ..capture.locks import find_owners, is_locked, locked_members, with_members
from ..capture.selected_only import unselected_objects
from ..capture.shot_builder import ShotBuilder
from ..properties.access import tumble_of
from .artist_state.edits import read_edits
from .artist_state.retimed import is_retimed

Read = Callable[[frozenset[Object]], Steps[ShotBuilder]]
"""Captures the scene, with these objects left to play their bake."""

_TRIALS = 2
"""The second finds out whether what one of them hit was the only one to stray."""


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
    free -= yield from edited_owners(scene, {owner: members[owner] for owner in free})
    for _ in range(_TRIALS):
        if not free:
            break
        try:
            builder = yield from read(unselected | with_members(scene, members.keys() - free))
            simulation = Simulation(builder.take_run())
            for _ in simulation:
                yield
        except (SceneError, PhysicsError):  # What is wrong may be a locked one's alone.
            break
        builder.recording = simulation.recording()
        own = [obj for owner in free for obj in members[owner]]
        if not (strays := stray_objects(scene, builder, builder.recording, own)):
            builder.locked = with_members(scene, members) - builder.alone
            return builder
        owners = find_owners(scene)
        free -= {owners[obj] for obj in strays}
    return (yield from read(unselected | with_members(scene, members)))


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
    for obj in scene.objects:
        if (stash := tumble_of(obj).stash).is_set:
            stash.was_led = obj in builder.alone
            if obj in digests and not is_locked(obj):
                stash.motion = digests[obj]
