"""Make a scene's takes on every core, or load those that were made elsewhere."""

import time
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace

from bpy.types import Scene

from ....solver import PhysicsError, read_recording, take_of
from ....solver.compiling.cores import cores
from ...bake.pipeline import simulation_error
from ...bake.problems import checked_scene
from ...bake.takes import choose_take, chosen_take
from ...blender.errors import SceneError, scene_errors
from ...blender.evaluation import without_preview
from ...blender.steps import in_time_slices
from ...properties.access import tumble_of
from ...workers.simulator import Simulator
from ..live import ui_state
from ..live.background_bake import READING, Progress, compile_progress, count_progress, cut_progress
from ..live.shared_run import Run
from .shot_files import FilePath, check_recording, path_with_ending
from .take_store import TakeStore, ensure_take_store

_WAIT = 0.01


@dataclass(frozen=True)
class TakesReport:
    takes: list[int]
    """The numbers of all that there are now."""
    made: int
    """How many of them are new."""
    seconds: float
    warnings: list[str]


def _hand_in(board: TakeStore, number: int, run: Run) -> bool:
    """If it is finished by now, which is returned."""
    run.advance()
    if run.error is not None:
        raise run.error
    if run.is_finished and run.recording is not None:
        board.add(number, run.shot, run.recording)
        ui_state.redraw(views=True)
    return run.is_finished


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
    board, shot = ensure_take_store(scene, builder, chosen_take(scene)), builder.shot
    waiting = deque(number for number in range(1, count + 1) if number not in board.recordings)
    wanted, failures, started = len(waiting), [], time.perf_counter()
    crew = [Simulator(wanted) for _ in range(min(cores(), wanted))]
    at_work: dict[Simulator, tuple[int, Run]] = {}
    try:
        while waiting or at_work:
            for simulator in crew:
                try:
                    if simulator in at_work:
                        number, run = at_work.pop(simulator)
                        if not _hand_in(board, number, run):
                            at_work[simulator] = number, run
                    if waiting and simulator not in at_work:
                        number = waiting.popleft()
                        varied = take_of(shot, board.take(number))
                        at_work[simulator] = number, Run(varied, simulator)
                except PhysicsError as error:
                    failures.append(f"Take {number} failed: {simulation_error(builder, error)}")
            busy = [run.done / shot.frame_count for _, run in at_work.values()]
            done = wanted - len(waiting) - len(busy)
            share, spent = (done + sum(busy)) / wanted, time.perf_counter() - started
            left = spent / share - spent if share * wanted > 0.2 else None
            yield Progress(share, count_progress(done, wanted, left).text)
    finally:
        for simulator in crew:
            simulator.close()
    if not board.recordings:
        raise SceneError(failures[0])
    seconds, made = time.perf_counter() - began, wanted - len(failures)
    return TakesReport(list(board.recordings), made, seconds, builder.warnings + failures)


def make_takes(
    scene: Scene, count: int | None = None, *, progress: Callable[[float], object] | None = None
) -> TakesReport:
    """Simulate takes 1 to `count`, or as many as the scene asks for. Nothing is keyed.

    Those that were made before, of the same scene, are kept. `progress` is told the share done.
    """
    steps = take_steps(scene, count)
    try:
        while True:
            share = next(steps).share
            if progress is not None:
                progress(share)
            time.sleep(_WAIT)
    except StopIteration as end:
        return end.value
    finally:
        steps.close()


def load_takes(scene: Scene, folder: FilePath) -> TakesReport:
    """Those of this scene that `tumble run --takes` wrote. Their seed becomes the scene's."""
    began, place = time.perf_counter(), path_with_ending(folder)
    if not (paths := sorted(place.glob("take_*.npz"))):
        raise SceneError(f'There are no takes in "{place}". Choose what tumble run --takes wrote')
    with without_preview():
        builder = checked_scene(scene)
    board, refusals = None, []
    # Take 1 comes last, since it is kept through any change of seed and so cannot tell it.
    for path in sorted(paths, key=lambda path: path.stem == "take_0001"):
        try:
            with scene_errors():
                saved = read_recording(path)
                check_recording(scene, builder.shot, saved, path)
                assert saved.origin is not None
                take = saved.origin.take
                if board is None:
                    choose_take(scene, replace(take, number=chosen_take(scene).number))
                    board = ensure_take_store(scene, builder, take)
                if not take.plays_like(board.take(take.number)):
                    raise SceneError(f'"{path.name}" has another seed or variation than the rest')
                board.add(take.number, take_of(builder.shot, take), saved.recording)
        except SceneError as error:
            refusals.append(str(error))
    if board is None:
        raise SceneError(refusals[0])
    ui_state.redraw(views=True)
    seconds = time.perf_counter() - began
    return TakesReport(list(board.recordings), len(paths) - len(refusals), seconds, refusals)
