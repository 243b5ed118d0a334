"""Make a scene's takes on every core, or load those that were made elsewhere."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from bpy.types import Scene

from ....solver import PhysicsError, Shot, read_recording, take_of
from ...bake.pipeline import simulation_error
from ...bake.scene_check import checked_scene
from ...blender.errors import SceneError, scene_errors
from ...blender.evaluation import without_preview
from ...blender.time_slicing import in_time_slices
from ...capture.shot_builder import ShotBuilder
from ...capture.takes import choose_take, chosen_take
from ...properties.access import tumble_of
from ...workers.simulator import simulate_many
from .. import ui_state
from ..background_bake import (
    READING,
    Progress,
    compile_progress,
    count_progress,
    cut_progress,
    wait_for,
)
from .shot_files import FilePath, check_recording, required_path
from .take_store import TakeStore, ensure_take_store


@dataclass(frozen=True)
class TakesReport:
    takes: list[int]
    """The numbers of all that there are now."""
    made: int
    """How many of them are new."""
    seconds: float
    warnings: list[str]


def take_steps(scene: Scene, count: int | None = None) -> Generator[Progress, None, TakesReport]:
    """`make_takes`, whose every step returns at once. Stopping early keeps those that are done."""
    settings = tumble_of(scene).takes
    count = settings.count if count is None else count
    most = settings.bl_rna.properties["count"].hard_max
    if not 1 <= count <= most:
        raise SceneError(f"Cannot make {count} takes. Ask for 1 to {most}")
    yield from compile_progress()
    began = time.perf_counter()
    yield from cut_progress(scene)
    with without_preview():
        builder = yield from in_time_slices(checked_scene.steps(scene), READING)
    store = ensure_take_store(scene, builder, chosen_take(scene))
    missing = [number for number in range(1, count + 1) if number not in store.recordings]
    failures = yield from _simulate_takes(builder, store, missing)
    if not store.recordings:
        raise SceneError(failures[0])
    seconds, made = time.perf_counter() - began, len(missing) - len(failures)
    return TakesReport(list(store.recordings), made, seconds, builder.warnings + failures)


def _simulate_takes(
    builder: ShotBuilder, store: TakeStore, numbers: list[int]
) -> Generator[Progress, None, list[str]]:
    """Add each to the store as it ends. Returns a message for each that failed."""
    began, made, failures = time.perf_counter(), 0, []

    def fail(number: int, error: PhysicsError) -> None:
        failures.append(f"Take {number} failed: {simulation_error(builder, error)}")

    def shots() -> Iterator[tuple[int, Shot]]:
        for number in numbers:
            try:
                yield number, take_of(builder.shot, store.take(number))
            except PhysicsError as error:
                fail(number, error)

    with closing(simulate_many(shots(), len(numbers))) as steps:
        for runs in steps:
            for number, run in runs.items():
                if run.error is not None:
                    fail(number, run.error)
                elif run.is_finished and run.recording is not None:
                    store.add(number, run.shot, run.recording)
                    made += 1
                    ui_state.redraw(views=True)
            ended, frames = made + len(failures), sum(r.done for r in runs.values() if r.is_running)
            done, spent = ended + frames / builder.shot.frame_count, time.perf_counter() - began
            left = spent * (len(numbers) / done - 1) if done > 0.2 else None
            yield Progress(done / len(numbers), count_progress(ended, len(numbers), left).text)
    return failures


def make_takes(
    scene: Scene, count: int | None = None, *, progress: Callable[[float], object] | None = None
) -> TakesReport:
    """Simulate takes 1 to `count`, or as many as the scene asks for. Nothing is keyed.

    Those that were made before, of the same scene, are kept. `progress` is told the share done.
    """
    return wait_for(take_steps(scene, count), progress)


def load_takes(scene: Scene, folder: FilePath) -> TakesReport:
    """Those of this scene that `tumble run --takes` wrote. Their seed becomes the scene's."""
    began, place = time.perf_counter(), required_path(folder)
    if not (paths := sorted(place.glob("take_*.npz"))):
        raise SceneError(f'There are no takes in "{place}". Choose what tumble run --takes wrote')
    with without_preview():
        builder = checked_scene(scene)
    store, refusals = None, []
    # Take 1 comes last, since it is kept through any change of seed and so cannot tell it.
    for path in sorted(paths, key=lambda path: path.stem == "take_0001"):
        try:
            with scene_errors():
                saved = read_recording(path)
                check_recording(scene, builder.shot, saved, path)
                assert saved.origin is not None
                take = saved.origin.take
                if store is None:
                    choose_take(scene, replace(take, number=chosen_take(scene).number))
                    store = ensure_take_store(scene, builder, take)
                if not take.plays_like(store.take(take.number)):
                    raise SceneError(f'"{path.name}" has another seed or variation than the rest')
                store.add(take.number, take_of(builder.shot, take), saved.recording)
        except SceneError as error:
            refusals.append(str(error))
    if store is None:
        raise SceneError(refusals[0])
    ui_state.redraw(views=True)
    seconds = time.perf_counter() - began
    return TakesReport(list(store.recordings), len(paths) - len(refusals), seconds, refusals)
