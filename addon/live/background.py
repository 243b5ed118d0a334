"""Bake with the help of the worker process, and of whatever the preview has simulated."""

import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from bpy.types import Object, Scene

from ...solver import PhysicsError, Recording, Simulation
from ...solver.compiling import provider
from ..bake import job
from ..bake.distant import Boxes, find_distant, stays_clear
from ..bake.failures import failure_in
from ..basics.errors import SceneError
from ..basics.previews import without_preview
from ..basics.steps import Steps, sliced, unstoppable
from ..capture.concave.ahead import cut_steps
from ..capture.draft import Draft
from . import runs
from .mode import is_live
from .status import signature, up_to_date
from .unkeyed import keeping_unkeyed

_WAIT = 0.01
_AT_ONCE, _FEW_BODIES = 0.1, 200
"""Seconds that a shot of so few bodies is given in Blender. A worker takes longer to start."""


class Progress(NamedTuple):
    share: float
    text: str

    @property
    def holds_scene(self) -> bool:
        """The scene may be half read or half keyed, so nothing else must change or save it."""
        return any(self is each for each in (READING, _CHECKING, _WRITING))

    @property
    def can_stop(self) -> bool:
        return self is not _WRITING


READING = Progress(0.0, "Reading the scene")
_CHECKING, _WRITING = Progress(1.0, "Looking for edits"), Progress(1.0, "Writing keys")


def progress_of(done: int, total: int, seconds_left: float | None) -> Progress:
    text = f"{done} / {total}"
    if seconds_left is not None and done < total:
        minutes, seconds = divmod(max(round(seconds_left), 1), 60)
        text += f", {minutes}:{seconds:02} left" if minutes else f", {seconds} s left"
    return Progress(done / total, text)


def bake_in_background(scene: Scene) -> Generator[Progress, None, job.BakeReport]:
    """Each step returns at once. Stopping before the keys are written leaves the scene as it was.

    So does an edit while it simulates, which another window can make. It is reported.
    """
    yield from compiling()
    began = time.perf_counter()
    try:
        runs.simulator.warm_up()
        yield from cutting(scene)
        for distant in ((yield from sliced(find_distant(scene), READING)), {}):
            draft, seen = yield from sliced(_read(scene, distant), READING)
            run, total = runs.run_of(draft.shot, _at_once(draft)), len(draft.samples.frames)
            while run.is_running:
                yield progress_of(-(-run.done // draft.samples.steps), total, run.seconds_left)
                run.advance()
            yield progress_of(total, total, None)
            yield from sliced(_check_unedited(scene, seen), _CHECKING)
            if stays_clear(distant, draft, recording := _result(run, draft)):
                break
        with without_preview():
            steps = job.finish.steps(scene, draft, recording, time.perf_counter() - began)
            return (yield from sliced(unstoppable(steps), _WRITING))
    finally:
        if not is_live():
            runs.shut_down()


def _read(scene: Scene, without: Boxes) -> Steps[tuple[Draft, Any]]:
    draft = yield from job.prepare.steps(scene, without)
    return draft, (yield from signature.steps(scene))


def _at_once(draft: Draft) -> Recording | None:
    source, until = draft.take_run(), time.perf_counter() + _AT_ONCE
    if is_live() or provider.code is None or len(draft.shot.bodies) > _FEW_BODIES:
        return None
    with suppress(PhysicsError):  # The worker will tell.
        simulation = Simulation(source)
        if all(time.perf_counter() < until for _ in simulation):
            return simulation.recording()
    return None


def _check_unedited(scene: Scene, seen: Any) -> Steps[None]:
    if (yield from signature.steps(scene)) != seen:
        raise SceneError(f'The scene "{scene.name}" was edited during the bake. Bake again')


def previewed(scene: Scene, draft: Draft) -> Recording | None:
    """The preview's recording if it is of this very shot, waiting for the rest if need be."""
    if (run := runs.begun(draft.shot)) is None:
        return None
    while run.is_running:
        time.sleep(_WAIT)
        run.advance()
    return _result(run, draft)


def unchanged(scene: Scene, wholes: list[Object]) -> Steps[set[Object]]:
    """None where the whole shot may have been simulated already."""
    return set() if is_live(scene) or runs.shelf else (yield from up_to_date(scene, wholes))


def compiling() -> Iterator[Progress]:
    while provider.is_compiling():
        yield Progress(0.0, "Waiting for the solver")


def cutting(scene: Scene) -> Iterator[Progress]:
    steps = cut_steps(scene)
    try:
        while True:
            with keeping_unkeyed():
                cut = next(steps, None)
            if cut is None:
                return
            yield Progress(0.0, f'Cutting "{cut.name}"')
    finally:
        steps.close()


def _result(run: runs.Run, draft: Draft) -> Recording:
    if run.error is not None:
        raise SceneError(failure_in(draft, run.error))
    if run.recording is None or not run.is_finished:
        raise SceneError("The simulation was stopped. Bake again")
    return run.recording
