"""A whole bake: capture, simulate, write."""

import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field

from bpy.types import Scene

from ...solver import Recording, simulate_frames
from ..basics.errors import SceneError, scene_errors
from ..basics.views import refresh
from ..capture.draft import Draft
from ..capture.fields import field_objects
from ..capture.problems import check_keyable
from ..capture.scene import capture, markers, players
from ..capture.stage import staged
from ..properties import versions
from ..properties.access import is_simulated
from . import events, readings, stash
from .channels import Poser
from .keys import write_keys
from .vehicles.output import VehicleOutput


@dataclass(frozen=True)
class BakeReport:
    bodies: int
    """How many were simulated and keyed. Each part of a ragdoll counts."""
    frames: int
    seconds: float
    warnings: list[str]
    impacts: list[events.Impact] = field(default_factory=list)
    entries: list[events.TriggerEntry] = field(default_factory=list)
    breaks: list[events.Break] = field(default_factory=list)


def read_scene(scene: Scene) -> Draft:
    """Capture the scene as the artist made it, and leave it as it is, baked or not."""
    cast = players(scene)
    simulated = [obj for obj in cast if is_simulated(obj)]
    if not simulated:
        raise SceneError(
            f'Nothing in the scene "{scene.name}" can move. Make an object active or add a ragdoll'
        )
    for obj in simulated:
        check_keyable(obj)
    with (
        scene_errors(),
        stash.authored(scene) as lost_moves,
        staged(scene, cast + markers(cast) + field_objects(scene)) as depsgraph,
    ):
        draft = capture(scene, depsgraph)
    draft.warnings += lost_moves
    return draft


def write_bake(scene: Scene, draft: Draft, recording: Recording) -> None:
    """Replace the scene's bake with this recording."""
    vehicles = VehicleOutput(scene, draft, recording)
    with stash.authored(scene):
        with staged(scene, ()):
            channels = Poser(scene, draft, recording, vehicles.seats, vehicles.shown).channels()
            vehicles.key_wheels(channels)
        stash.discard(stash.baked_objects(scene))
    channels += vehicles.add_extras(channels)
    write_keys(channels, draft.samples.frames)
    readings.write(scene, draft, recording)
    versions.upgrade(scene)
    refresh(scene)


def bake_frames(scene: Scene) -> Generator[tuple[int, int], None, BakeReport]:
    """Yield (done, total) after each frame. Stopping early leaves the scene as it was.

    The scene must not be edited between steps.
    """
    began = time.perf_counter()
    draft = read_scene(scene)
    total = draft.shot.frame_count
    with scene_errors():
        run = simulate_frames(draft.shot)
        while True:
            try:
                done = next(run)
            except StopIteration as end:
                recording = end.value
                break
            yield done, total
    write_bake(scene, draft, recording)
    return BakeReport(
        len(draft.simulated),
        total,
        time.perf_counter() - began,
        draft.warnings,
        events.impacts(draft, recording),
        events.entries(draft, recording),
        events.breaks(draft, recording),
    )


def bake(scene: Scene, *, progress: Callable[[int, int], object] | None = None) -> BakeReport:
    """Simulate the scene's frame range and key the result, in place of any earlier bake.

    `progress(done, total)` is called after each frame. If it raises, nothing is changed.
    """
    steps = bake_frames(scene)
    while True:
        try:
            done, total = next(steps)
        except StopIteration as end:
            return end.value
        if progress is not None:
            progress(done, total)
