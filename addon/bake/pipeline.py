"""A whole bake: check, capture, simulate, write."""

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack
from dataclasses import replace

from bpy.types import Object, Scene

from ...solver import BlownUp, PhysicsError, Recording, Simulation, wait_until_compiled
from ..blender.errors import SceneError
from ..blender.evaluation import refresh_frame
from ..blender.steps import Steps, run_to_end, stepwise
from ..capture.evaluation import evaluate_scene
from ..capture.shot_builder import ShotBuilder
from ..properties import migrations
from . import joints
from . import report as results
from .artist_state import generated_objects, ownership, snapshots
from .artist_state.authored import supersede
from .artist_state.edits import insert_keys
from .artist_state.moves import keeping_moves
from .characters import write_gaits
from .key_reduction import key_tolerances, reduce_keys
from .keyframes import name_actions, replacing_slots, write_keys
from .local_transforms import LocalTransforms
from .problems import checked_scene
from .report import BakeReport, report_of
from .selected_only import find_distant, note_boxes, stays_clear
from .takes import chosen_take, with_take
from .vehicles.motion_blur import fresh_motion_steps
from .vehicles.output import VehicleOutput


def failure_text(error: PhysicsError, names: list[tuple[str, str]], first: int, steps: int) -> str:
    """`names` are each body's object and bone. The shot starts on the scene's frame `first`, and
    has `steps` frames to each of the scene's."""
    if not isinstance(error, BlownUp) or error.frame is None or error.body >= len(names):
        return str(error)
    name, bone = names[error.body]
    culprit = f'The bone "{bone}" of "{name}"' if bone else f'"{name}"'
    frame = first - (-error.frame // steps)
    return f"{culprit} blew up on frame {frame}. Look for a huge force, speed or stiffness on it"


def simulation_error(builder: ShotBuilder, error: PhysicsError) -> SceneError:
    """The solver's error, with Blender's own names and frame numbers."""
    nodes, samples = builder.nodes, builder.samples
    names = [(node.obj.name, node.bone) for node in nodes]
    text = failure_text(error, names, samples.frames.start, samples.steps)
    if isinstance(error, BlownUp) and error.body < len(nodes):
        return SceneError(text, nodes[error.body].obj)
    return SceneError(text)


recording_sources: list[Callable[[Scene, ShotBuilder], Recording | None]] = []
"""Asked before each bake for a whole recording of the draft's shot, to spare simulating it."""
after_bake: list[Callable[[Scene, ShotBuilder, Recording], Steps[None] | None]] = []
"""Told of each bake once it is written."""
after_finalize: list[Callable[[Scene], object]] = []
"""Told of each scene whose bake has become ordinary animation."""


@stepwise
def prepare(scene: Scene, without: Iterable[Object] = ()) -> Steps[ShotBuilder]:
    """Check and capture the scene as its bake settings ask. It is left as it is."""
    return with_take((yield from checked_scene.steps(scene, without)), chosen_take(scene))


@stepwise
def write_bake(scene: Scene, builder: ShotBuilder, recording: Recording) -> Steps[int]:
    """Replace the scene's bake with this recording, whole or not at all. Returns how many keys."""
    baked = ownership.baked_objects(scene)
    replaced = [obj for obj in baked if obj not in builder.alone]
    staying = [obj for obj in baked if obj in builder.alone]
    generated_objects.adopt_strays(scene, baked)
    with keeping_moves(scene, baked, set(replaced)):
        count = yield from _write(scene, builder, recording, replaced, staying)
        migrations.upgrade(scene)
        note_boxes(builder, recording)
        yield
        refresh_frame(scene)
        yield
        snapshots.snapshot_scene(scene)
    return count


def _write(
    scene: Scene,
    builder: ShotBuilder,
    recording: Recording,
    replaced: list[Object],
    staying: list[Object],
) -> Steps[int]:
    vehicles = VehicleOutput(scene, builder, recording)
    with (
        generated_objects.replaced(scene, builder.alone),
        replacing_slots(replaced, staying) as shared,
        fresh_motion_steps(scene, builder.alone),
        ExitStack() as stack,
    ):
        restorer = yield from supersede(stack, scene, builder.alone)
        yield
        with evaluate_scene(scene, ()):
            poser = LocalTransforms(scene, builder, recording, vehicles.seats, vehicles.shown)
            channels = yield from poser.channels()
            vehicles.key_wheels(channels)
            allowed = key_tolerances(scene, channels, poser)
        channels += vehicles.add_extras(channels)
        yield from reduce_keys(channels, allowed, builder.samples.metres)
        count = yield from write_keys(channels, builder.samples, shared)
        insert_keys(restorer.outside)
        count += write_gaits(builder, recording)
        yield from joints.write_readings(scene, builder, recording)
    name_actions(channels, shared)
    return count


@stepwise
def finish(
    scene: Scene, builder: ShotBuilder, recording: Recording, seconds: float = 0.0
) -> Steps[BakeReport]:
    """Key a whole recording of the draft's shot. `seconds` have been spent on it so far."""
    began, builder.run = time.perf_counter() - seconds, None
    # Whatever may fail comes before the old bake is gone.
    events = results.packed_events(scene, builder, recording)
    yield
    report = report_of(builder, recording)
    yield
    keys = yield from write_bake.steps(scene, builder, recording)
    results.keep_events(scene, events)
    report = replace(report, seconds=time.perf_counter() - began, keys=keys)
    results.keep_report(scene, report)
    for listener in after_bake:
        yield from listener(scene, builder, recording) or ()
    return report


def bake_frames(scene: Scene) -> Generator[tuple[int, int], None, BakeReport]:
    """Yield (done, total) after each frame. Stopping early leaves the scene as it was.

    The scene must not be edited between steps.
    """
    wait_until_compiled()
    began = time.perf_counter()
    for distant in (run_to_end(find_distant(scene)), {}):
        builder = prepare(scene, distant)
        recording = yield from _simulate(scene, builder)
        if stays_clear(distant, builder, recording):
            break
    return finish(scene, builder, recording, time.perf_counter() - began)


def _simulate(scene: Scene, builder: ShotBuilder) -> Generator[tuple[int, int], None, Recording]:
    total = len(builder.samples.frames)
    if recording := next(
        filter(None, (supply(scene, builder) for supply in recording_sources)), None
    ):
        yield total, total
        return recording
    try:
        simulation = Simulation(builder.take_run())
        for done in simulation:
            if done == 0 or (done - 1) % builder.samples.steps == 0:
                yield -(-done // builder.samples.steps), total
        return simulation.recording()
    except PhysicsError as error:
        raise simulation_error(builder, error) from None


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
