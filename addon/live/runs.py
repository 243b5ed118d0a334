"""The one simulation that runs in the background, for the preview and the Bake button alike."""

import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ...solver import BlownUp, PhysicsError, Recording, Shot, Simulation
from ...solver.files.digests import shot_digest
from .process import LOST, Process

_PATIENCE = 0.5
"""Seconds. By then a new process is quicker than waiting for a frame that nobody wants."""
_SLICE = 0.05
"""Seconds of simulating in Blender itself, where there can be no other process."""
_PACE_WINDOW = 5.0
"""The time left is judged by this many of the last seconds."""


class Run:
    def __init__(self, shot: Shot, digest: str) -> None:
        self.shot, self.digest = shot, digest
        self.recording: Recording | None = shelf.get(digest)
        """Of the finished frames."""
        self.error: PhysicsError | None = None
        self.is_finished = self.recording is not None
        self._marks: deque[tuple[float, int]] = deque()
        self._here: Simulation | None = None
        if not self.is_finished:
            self._order()

    @property
    def done(self) -> int:
        return self.recording.frame_count if self.recording else 0

    @property
    def is_running(self) -> bool:
        return not self.is_finished and self.error is None and not self.is_dropped

    @property
    def is_dropped(self) -> bool:
        return self is not _run

    @property
    def seconds_left(self) -> float | None:
        """None until there is something to judge by."""
        if len(self._marks) < 2:
            return None
        (then, before), (now, done) = self._marks[0], self._marks[-1]
        return (self.shot.frame_count - done) * (now - then) / (done - before)

    def advance(self, wait: float = 0.0) -> bool:
        """Take in what has arrived, or does within `wait` seconds. Returns whether anything did."""
        if not self.is_running:
            return False
        before = self.done
        if self._here is None and _process is not None:
            self._listen(_process, wait)
        else:
            self._work()
        if self.done > before:
            self._marks.append((now := time.perf_counter(), self.done))
            while len(self._marks) > 2 and self._marks[1][0] < now - _PACE_WINDOW:
                self._marks.popleft()
        return self.done > before or not self.is_running

    def _order(self) -> None:
        warm_up()
        if _process is not None:
            _process.order(self.shot)

    def _listen(self, process: Process, wait: float) -> None:
        batches = []
        for kind, content in process.news(wait):
            if kind == "more":
                batches.append(content)
            elif kind == "done":
                self.recording, self.is_finished = content, True
                return
            elif kind == "refused":
                self._fail(content)
                return
            elif kind == LOST:  # It goes on here, where any fault will show itself.
                _end_process()
        if batches:
            self._extend(batches)
        if process is _process and process.seconds_deaf > _PATIENCE:
            _end_process()
            self._order()

    def _fail(self, error: PhysicsError) -> None:
        self.error = error
        if isinstance(error, BlownUp) and error.frame:  # What led up to it can be watched.
            self.recording = error.recording

    def _extend(self, batches: list[dict[str, Any]]) -> None:
        if self.recording is None:
            names = [body.name for body in self.shot.bodies]
            self.recording = Recording(names, self.shot.frame_rate, **batches.pop(0))
        if batches:
            old = vars(self.recording)
            grown = {
                name: np.concatenate([old[name], *(batch[name] for batch in batches)])
                for name in batches[0]
            }
            self.recording = replace(self.recording, **grown)

    def _work(self) -> None:
        until = time.perf_counter() + _SLICE
        try:
            self._here = self._here or Simulation(self.shot)
            while not self.is_finished and time.perf_counter() < until:
                self.is_finished = next(self._here, None) is None
        except PhysicsError as error:
            self._fail(error)
            return
        if self._here.done >= max(self.done, 1):
            self.recording = self._here.recording()


shelf: dict[str, Recording] = {}
"""Whole recordings that need not be simulated again, by the digests of their shots."""
_process: Process | None = None
_run: Run | None = None


def warm_up() -> None:
    global _process  # noqa: PLW0603
    if _process is not None and not _process.is_alive:
        _end_process()
    if _process is None:
        with suppress(OSError):
            _process = Process()


def run_of(shot: Shot) -> Run:
    """The last run if it is of an equal shot. Otherwise that is stopped, and a new one begun."""
    global _run  # noqa: PLW0603
    digest = shot_digest(shot)
    if _run is None or _run.digest != digest:
        if digest in shelf:
            drop_run()
        _run = Run(shot, digest)
    return _run


def begun(shot: Shot) -> Run | None:
    if _run is None and not shelf:
        return None
    digest = shot_digest(shot)
    if _run is not None and _run.digest == digest:
        return _run
    return Run(shot, digest) if digest in shelf else None


def drop_run() -> None:
    """The process stays, ready for the next."""
    global _run  # noqa: PLW0603
    if _process is not None and _run is not None and _run.is_running:
        _process.order(None)
    _run = None


def shut_down() -> None:
    global _run  # noqa: PLW0603
    _run = None
    _end_process()


def _end_process() -> None:
    global _process  # noqa: PLW0603
    if _process is not None:
        _process.close()
    _process = None
