"""Bake with the help of the worker process, and of whatever the preview has simulated."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from typing import Any, NamedTuple

from bpy.types import Object, Scene

from ...solver import PhysicsError, Recording, Simulation
from ...solver.compiling import provider
from ..bake import pipeline
from ..bake.pipeline import simulation_error
from ..bake.report import BakeReport
from ..bake.selected_only import Boxes, find_distant, stays_clear
from ..blender.errors import SceneError
from ..blender.evaluation import keeping_unkeyed, without_preview
from ..blender.time_slicing import Result, Steps, finish_on_close, in_time_slices
from ..capture.concave.pieces import cut_steps
from ..capture.shot_builder import ShotBuilder
from ..workers.simulator import BackgroundRun
from .bake_status.fingerprints import scene_signature, up_to_date_objects
from .live import shared_run
from .live.mode import is_live

_POLL_INTERVAL = 0.01
_IN_BLENDER, _FEW_BODIES = 0.1, 200
"""Seconds that a shot of so few bodies is given in Blender. A worker takes longer to start."""


class Progress(NamedTuple):
    share: float
    text: str
    holds_scene: bool = False
    """The scene may be half read or half keyed, so nothing else must change or save it."""

    @property
    def can_stop(self) -> bool:
        return self is not WRITING


READING = Progress(0.0, "Reading the scene", holds_scene=True)
_CHECKING = Progress(1.0, "Looking for edits", holds_scene=True)
WRITING = Progress(1.0, "Writing keys", holds_scene=True)


def count_progress(done: int, total: int, seconds_left: float | None) -> Progress:
    text = f"{done} / {total}"
    if seconds_left is not None and done < total:
        minutes, seconds = divmod(max(round(seconds_left), 1), 60)
        text += f", {minutes}:{seconds:02} left" if minutes else f", {seconds} s left"
    return Progress(done / total, text)


def wait_for(
    steps: Generator[Progress, None, Result], progress: Callable[[float], object] | None
) -> Result:
    """For a script, while workers do the work. `progress` is told each step's share."""
    with closing(steps):
        try:
            while True:
                share = next(steps).share
                if progress is not None:
                    progress(share)
                time.sleep(_POLL_INTERVAL)
        except StopIteration as end:
            return end.value


def bake_in_background(scene: Scene) -> Generator[Progress, None, BakeReport]:
    """Each step returns at once. Stopping before the keys are written leaves the scene as it was.

    So does an edit while it simulates, which another window can make. It is reported.
    """
    yield from compile_progress()
    began = time.perf_counter()
    try:
        shared_run.simulator.warm_up()
        yield from cut_progress(scene)
        for distant in ((yield from in_time_slices(find_distant(scene), READING)), {}):
            builder, seen = yield from in_time_slices(_read(scene, distant), READING)
            run = shared_run.run_of(
                builder.shot, builder.recording or _simulate_in_blender(builder)
            )
            total = len(builder.samples.frames)
            while run.is_running:
                yield count_progress(-(-run.done // builder.samples.steps), total, run.seconds_left)
                run.advance()
            yield count_progress(total, total, None)
            yield from in_time_slices(check_unedited(scene, seen), _CHECKING)
            if stays_clear(distant, builder, recording := _whole_recording(run, builder)):
                break
        with without_preview():
            steps = pipeline.finish.steps(scene, builder, recording, time.perf_counter() - began)
            return (yield from in_time_slices(finish_on_close(steps), WRITING))
    finally:
        if not is_live():
            shared_run.shut_down()


def _read(scene: Scene, without: Boxes) -> Steps[tuple[ShotBuilder, Any]]:
    builder = yield from pipeline.prepare_bake.steps(scene, without)
    return builder, (yield from scene_signature.steps(scene))


def _simulate_in_blender(builder: ShotBuilder) -> Recording | None:
    source, until = builder.take_run(), time.perf_counter() + _IN_BLENDER
    if is_live() or provider.code is None or len(builder.shot.bodies) > _FEW_BODIES:
        return None
    with suppress(PhysicsError):  # The worker will tell.
        simulation = Simulation(source)
        if all(time.perf_counter() < until for _ in simulation):
            return simulation.recording()
    return None


def check_unedited(scene: Scene, seen: Any, work: str = "bake") -> Steps[None]:
    """`seen` is its signature from before the work."""
    if (yield from scene_signature.steps(scene)) != seen:
        raise SceneError(
            f'The scene "{scene.name}" was edited during the {work}. {work.title()} again'
        )


def preview_recording(scene: Scene, builder: ShotBuilder) -> Recording | None:
    """The preview's recording if it is of this very shot, waiting for the rest if need be."""
    if (run := shared_run.existing_run(builder.shot)) is None:
        return None
    while run.is_running:
        time.sleep(_POLL_INTERVAL)
        run.advance()
    return _whole_recording(run, builder)


def unchanged_objects(scene: Scene, owners: list[Object]) -> Steps[set[Object]]:
    """None where the whole shot may have been simulated already."""
    if is_live(scene) or shared_run.recording_cache:
        return set()
    return (yield from up_to_date_objects(scene, owners))


def compile_progress() -> Iterator[Progress]:
    while provider.is_compiling():
        yield Progress(0.0, "Waiting for the solver")


def cut_progress(scene: Scene) -> Iterator[Progress]:
    with closing(cut_steps(scene)) as steps:
        while True:
            with keeping_unkeyed():
                cut = next(steps, None)
            if cut is None:
                return
            yield Progress(0.0, f'Cutting "{cut.name}"')


def _whole_recording(run: BackgroundRun, builder: ShotBuilder) -> Recording:
    if run.error is not None:
        raise simulation_error(builder, run.error)
    if run.recording is None or not run.is_finished:
        raise SceneError("The simulation was stopped. Bake again")
    return run.recording
