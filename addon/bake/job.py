"""A whole bake: check, capture, simulate, write."""

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack
from dataclasses import replace

from bpy.types import Object, Scene

from ...solver import Recording, Simulation, wait_until_compiled
from ..basics.steps import Steps, finished, stepwise
from ..basics.views import refresh
from ..capture.draft import Draft
from ..capture.stage import staged
from ..properties import versions
from . import extras, readings, results, stash
from .allowances import allowances
from .channels import Poser
from .checking import checked_scene, read_scene
from .chosen_take import chosen_take, with_take
from .distant import find_distant, note_boxes, stays_clear
from .edits import insert_keys
from .failures import simulating
from .gaits import write_gaits
from .keys import name_keys, vacated, write_keys
from .moves import keeping_moves
from .origins import known
from .report import BakeReport, report_of
from .rollback import supersede
from .thinning import thin
from .vehicles.blur import fresh_motion_steps
from .vehicles.output import VehicleOutput

__all__ = ["BakeReport", "bake", "bake_frames", "finish", "prepare", "read_scene", "write_bake"]


suppliers: list[Callable[[Scene, Draft], Recording | None]] = []
"""Asked before each bake for a whole recording of the draft's shot, to spare simulating it."""
listeners: list[Callable[[Scene, Draft, Recording], Steps[None] | None]] = []
"""Told of each bake once it is written."""
finalizers: list[Callable[[Scene], object]] = []
"""Told of each scene whose bake has become ordinary animation."""


@stepwise
def prepare(scene: Scene, without: Iterable[Object] = ()) -> Steps[Draft]:
    """Check and capture the scene as its bake settings ask. It is left as it is."""
    return with_take((yield from checked_scene.steps(scene, without)), chosen_take(scene))


@stepwise
def write_bake(scene: Scene, draft: Draft, recording: Recording) -> Steps[int]:
    """Replace the scene's bake with this recording, whole or not at all. Returns how many keys."""
    baked = stash.baked_objects(scene)
    replaced = [obj for obj in baked if obj not in draft.alone]
    staying = [obj for obj in baked if obj in draft.alone]
    extras.adopt_strays(scene, baked)
    with keeping_moves(scene, baked, set(replaced)):
        count = yield from _write(scene, draft, recording, replaced, staying)
        versions.upgrade(scene)
        note_boxes(draft, recording)
        yield
        refresh(scene)
        yield
        known.note_scene(scene)
    return count


def _write(
    scene: Scene, draft: Draft, recording: Recording, replaced: list[Object], staying: list[Object]
) -> Steps[int]:
    vehicles = VehicleOutput(scene, draft, recording)
    with (
        extras.replaced(scene, draft.alone),
        vacated(replaced, staying) as shared,
        fresh_motion_steps(scene, draft.alone),
        ExitStack() as stack,
    ):
        restorer = yield from supersede(stack, scene, draft.alone)
        yield
        with staged(scene, ()):
            poser = Poser(scene, draft, recording, vehicles.seats, vehicles.shown)
            channels = yield from poser.channels()
            vehicles.key_wheels(channels)
            allowed = allowances(scene, channels, poser)
        channels += vehicles.add_extras(channels)
        yield from thin(channels, allowed, draft.samples.metres)
        count = yield from write_keys(channels, draft.samples, shared)
        insert_keys(restorer.outside)
        count += write_gaits(draft, recording)
        yield from readings.write(scene, draft, recording)
    name_keys(channels, shared)
    return count


@stepwise
def finish(
    scene: Scene, draft: Draft, recording: Recording, seconds: float = 0.0
) -> Steps[BakeReport]:
    """Key a whole recording of the draft's shot. `seconds` have been spent on it so far."""
    began, draft.run = time.perf_counter() - seconds, None
    # Whatever may fail comes before the old bake is gone.
    events = results.packed_events(scene, draft, recording)
    yield
    report = report_of(draft, recording)
    yield
    keys = yield from write_bake.steps(scene, draft, recording)
    results.keep_events(scene, events)
    report = replace(report, seconds=time.perf_counter() - began, keys=keys)
    results.keep_report(scene, report)
    for listener in listeners:
        yield from listener(scene, draft, recording) or ()
    return report


def bake_frames(scene: Scene) -> Generator[tuple[int, int], None, BakeReport]:
    """Yield (done, total) after each frame. Stopping early leaves the scene as it was.

    The scene must not be edited between steps.
    """
    wait_until_compiled()
    began = time.perf_counter()
    for distant in (finished(find_distant(scene)), {}):
        draft = prepare(scene, distant)
        recording = yield from _simulated(scene, draft)
        if stays_clear(distant, draft, recording):
            break
    return finish(scene, draft, recording, time.perf_counter() - began)


def _simulated(scene: Scene, draft: Draft) -> Generator[tuple[int, int], None, Recording]:
    total = len(draft.samples.frames)
    if recording := next(filter(None, (supply(scene, draft) for supply in suppliers)), None):
        yield total, total
        return recording
    with simulating(draft):
        simulation = Simulation(draft.take_run())
        for done in simulation:
            if done == 0 or (done - 1) % draft.samples.steps == 0:
                yield -(-done // draft.samples.steps), total
        return simulation.recording()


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
