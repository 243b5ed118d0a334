"""A whole bake: check, capture, simulate, write."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from bpy.types import Object, Scene

from ...solver import BlownUp, PhysicsError, Recording, Simulation, wait_until_compiled
from ..blender.errors import SceneError
from ..blender.evaluation import refresh_frame
from ..blender.time_slicing import Steps, run_to_end, stepwise
from ..capture.evaluation import evaluate_scene
from ..capture.shot_builder import ShotBuilder
from ..capture.takes import chosen_take, with_take
from ..properties import migrations
from ..properties.access import tumble_of
from .artist_state import generated_objects, hidden_sources, retimed
from .artist_state.authored import replace_bake
from .artist_state.edits import insert_keys
from .artist_state.moves import keeping_moves
from .artist_state.nla_layer import set_weight
from .artist_state.ownership import baked_objects
from .artist_state.snapshots import snapshot_scene
from .baked_values import write_baked_values
from .clips import keeping_left_clips
from .events import pack_events, recorded_events
from .joint_readings import write_readings
from .key_tolerances import reduce_keys, set_tolerances
from .keyframes import KeysByNode, name_actions, replacing_slots, write_keys
from .local_transforms import LocalTransforms, add_skew_parents
from .locks import note_motions, read_around_locks
from .markers import place_markers
from .pieces import add_pieces, piece_sources
from .ragdolls.controls.keys import Fallback
from .report import BakeReport, make_report, store_report, with_fallbacks
from .retiming import Retime
from .scene_check import checked_scene
from .selected_only import find_distant, note_boxes, stays_clear
from .spins import key_spins
from .vehicles.motion_blur import raise_motion_steps
from .vehicles.output import VehicleOutput

OnProgress = Callable[[int, int], object]

recording_sources: list[Callable[[Scene, ShotBuilder], Recording | None]] = []
"""Asked before each bake for a whole recording of the shot, to spare simulating it."""
after_bake: list[Callable[[Scene, ShotBuilder, Recording], Steps[None] | None]] = []
"""Told of each bake once it is written."""


def bake(scene: Scene, *, progress: OnProgress | None = None) -> BakeReport:
    """Simulate the scene's frame range and key the result, in place of any earlier bake.

    `progress(done, total)` is called after each frame. If it raises, nothing is changed.
    """
    wait_until_compiled()
    began = time.perf_counter()
    for distant in (run_to_end(find_distant(scene)), {}):
        builder = prepare_bake(scene, distant)
        recording = _simulate(scene, builder, progress or (lambda done, total: None))
        if stays_clear(distant, builder, recording):
            break
    return finish(scene, builder, recording, time.perf_counter() - began)


@stepwise
def prepare(
    scene: Scene, without: Iterable[Object] = (), alone: frozenset[Object] | None = None
) -> Steps[ShotBuilder]:
    """Check and capture the scene as its bake settings ask. It is left as it is."""
    return with_take((yield from checked_scene.steps(scene, without, alone)), chosen_take(scene))


@stepwise
def prepare_bake(scene: Scene, without: Collection[Object] = ()) -> Steps[ShotBuilder]:
    """The same, for a shot that is simulated just as it is."""
    if tumble_of(scene).output.use_selected:
        retimed.check_not_retimed(scene, "baked in part, with Selected Only")
    return (yield from read_around_locks(scene, partial(prepare.steps, scene, without), without))


def _simulate(scene: Scene, builder: ShotBuilder, progress: OnProgress) -> Recording:
    total, steps = len(builder.samples.frames), builder.samples.steps
    for source in (lambda *_: builder.recording, *recording_sources):
        if recording := source(scene, builder):
            progress(total, total)
            return recording
    try:
        simulation = Simulation(builder.take_run())
        for done in simulation:
            if done == 0 or (done - 1) % steps == 0:
                progress(-(-done // steps), total)
        return simulation.recording()
    except PhysicsError as error:
        raise simulation_error(builder, error) from None


@stepwise
def finish(
    scene: Scene,
    builder: ShotBuilder,
    recording: Recording,
    seconds: float = 0.0,
    retime: Retime | None = None,
) -> Steps[BakeReport]:
    """Key a whole recording of the builder's shot. `seconds` have been spent on it so far."""
    began, builder.run = time.perf_counter() - seconds, None
    # Whatever may fail comes before the old bake is gone.
    events = recorded_events(builder, recording)
    packed_events = pack_events(scene, builder, events, retime.times if retime else None)
    yield
    report = make_report(builder, recording, events)
    yield
    keys, fallbacks = yield from write_bake.steps(scene, builder, recording, retime)
    tumble_of(scene).output.events = packed_events
    place_markers(scene)
    warnings = list(dict.fromkeys([*report.warnings, *builder.warnings]))
    report = replace(report, seconds=time.perf_counter() - began, keys=keys, warnings=warnings)
    report = with_fallbacks(report, fallbacks)
    store_report(scene, report)
    for listener in after_bake:
        yield from listener(scene, builder, recording) or ()
    return report


@stepwise
def write_bake(
    scene: Scene, builder: ShotBuilder, recording: Recording, retime: Retime | None = None
) -> Steps[tuple[int, list[Fallback]]]:
    """Replace the scene's bake with this recording, whole or not at all. Returns how many keys,
    and where they could not go on a rig's controls."""
    baked, keep = baked_objects(scene), builder.kept
    vehicles = VehicleOutput(scene, builder, recording)
    generated_objects.adopt_strays(scene, baked)
    with keeping_moves(scene, baked, set(baked) - keep):
        # Each of these brings its share of the old bake back after an error.
        with (
            generated_objects.replacing(scene, keep, partial(builder.warn, None)),
            hidden_sources.hiding(scene, piece_sources(builder), keep),
            replacing_slots(baked, keep) as shared,
            keeping_left_clips([obj for obj in baked if obj not in keep], builder.warn),
            ExitStack() as stack,
        ):
            restorer = yield from replace_bake(stack, scene, keep)
            yield from retime.begin(stack, scene) if retime else [None]
            keyed, fallbacks = yield from _find_keys(scene, builder, recording, vehicles, retime)
            count = yield from write_keys(keyed, builder.samples, shared)
            insert_keys(restorer.outside)
            for obj, weight in restorer.weights.items():
                set_weight(obj, weight)
            count += write_baked_values(builder, recording)
            yield from write_readings(scene, builder, recording)
            raise_motion_steps(scene, vehicles.motion_steps, keep)  # Last: nothing takes it back.
        note_motions(scene, builder, recording)
        if retime:
            retime.end(scene)
        retimed.remove_unused(scene)
        name_actions(keyed, shared)
        migrations.upgrade(scene)
        note_boxes(builder, recording)
        yield
        refresh_frame(scene)
        yield
        snapshot_scene(scene)
    return count, fallbacks


@contextmanager
def trial_bake(scene: Scene, builder: ShotBuilder) -> Iterator[Recording]:
    """Meanwhile the builder's ragdolls play their bake. It must simulate nothing else."""
    recording = _simulate(scene, builder, lambda done, total: None)
    keep = set(baked_objects(scene, builder.ragdolls))
    with ExitStack() as stack:
        run_to_end(replace_bake(stack, scene, keep, for_good=False))
        vehicles = VehicleOutput(scene, builder, recording)
        keyed, fallbacks = run_to_end(_find_keys(scene, builder, recording, vehicles))
        builder.warn(None, *(each.text for each in fallbacks))
        run_to_end(write_keys(keyed, builder.samples, None))
        yield recording


def _find_keys(
    scene: Scene,
    builder: ShotBuilder,
    recording: Recording,
    vehicles: VehicleOutput,
    retime: Retime | None = None,
) -> Steps[tuple[KeysByNode, list[Fallback]]]:
    """From world poses to local transforms, and from those to the keys that are worth writing."""
    with evaluate_scene(scene, (), reads_meshes=False):
        transforms = LocalTransforms(scene, builder, recording, vehicles.steered)
        keyed = yield from transforms.find_keys(
            vehicles.bone_spaces, builder.led_after if retime else builder.locked
        )
        vehicles.key_wheels(keyed)
        vehicles.motion_steps += key_spins(scene, builder, recording, keyed)
        locked = {node: keyed.pop(node) for node in [*keyed] if node.obj in builder.locked}
        if retime:
            retime.key_locked(scene, builder, recording, locked)
        keyed |= yield from add_pieces(scene, builder, recording)
        set_tolerances(scene, keyed, transforms)
    vehicles.generate_objects(keyed)
    add_skew_parents(scene, keyed)
    yield from reduce_keys(keyed, builder.samples.metres)
    return keyed, transforms.fallbacks


def simulation_error(builder: ShotBuilder, error: PhysicsError) -> SceneError:
    """The solver's error, with Blender's own names and frame numbers."""
    nodes, samples = builder.nodes, builder.samples
    names = [(builder.name_of(index), node.bone) for index, node in enumerate(nodes)]
    text = failure_text(error, names, samples.frames.start, samples.steps)
    if isinstance(error, BlownUp) and error.body < len(nodes):
        return SceneError(text, nodes[error.body].obj)
    return SceneError(text)


def failure_text(error: PhysicsError, names: list[tuple[str, str]], first: int, steps: int) -> str:
    """`names` are each body's object and bone. The shot starts on the scene's frame `first`, and
    has `steps` frames to each of the scene's."""
    if not isinstance(error, BlownUp) or error.frame is None or error.body >= len(names):
        return str(error)
    name, bone = names[error.body]
    label = f'The bone "{bone}" of "{name}"' if bone else f'"{name}"'
    frame = first - (-error.frame // steps)
    return f"{label} blew up on frame {frame}. Look for a huge force, speed or stiffness on it"
