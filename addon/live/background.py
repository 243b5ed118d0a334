"""Bake with the help of the worker process, and of whatever the preview has simulated."""

import time
from collections.abc import Generator, Iterator
from typing import NamedTuple

from bpy.types import Scene

from ...solver import Recording
from ...solver.compiling import provider
from ..bake import job
from ..bake.failures import failure_in
from ..basics.errors import SceneError
from ..basics.previews import without_preview
from ..capture.concave.ahead import cut_steps
from ..capture.draft import Draft
from . import runs
from .mode import is_live
from .status import signature
from .unkeyed import keeping_unkeyed

_WAIT = 0.01


class Progress(NamedTuple):
    share: float
    text: str


def progress_of(done: int, total: int, seconds_left: float | None) -> Progress:
    text = f"{done} / {total}"
    if seconds_left is not None and done < total:
        minutes, seconds = divmod(max(round(seconds_left), 1), 60)
        text += f", {minutes}:{seconds:02} left" if minutes else f", {seconds} s left"
    return Progress(done / total, text)


def bake_in_background(scene: Scene) -> Generator[Progress, None, job.BakeReport]:
    """Each step returns at once. Stopping early leaves the scene as it was.

    So does an edit between steps, which another window can make. It is reported.
    """
    yield from compiling()
    began = time.perf_counter()
    try:
        runs.simulator.warm_up()
        yield from cutting(scene)
        draft = job.prepare(scene)
        run, total = runs.run_of(draft.shot), len(draft.samples.frames)
        seen = signature(scene)
        while run.is_running:
            yield progress_of(-(-run.done // draft.samples.steps), total, run.seconds_left)
            run.advance()
        yield Progress(1.0, "Writing keys")
        if signature(scene) != seen:
            raise SceneError(f'The scene "{scene.name}" was edited during the bake. Bake again')
        recording = _result(run, draft)
        with without_preview():
            return job.finish(scene, draft, recording, time.perf_counter() - began)
    finally:
        if not is_live():
            runs.shut_down()


def previewed(scene: Scene, draft: Draft) -> Recording | None:
    """The preview's recording if it is of this very shot, waiting for the rest if need be."""
    if (run := runs.begun(draft.shot)) is None:
        return None
    while run.is_running:
        time.sleep(_WAIT)
        run.advance()
    return _result(run, draft)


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
