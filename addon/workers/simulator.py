"""Simulate shots without making Blender wait: one at a time, or many on all cores."""

import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from ...solver import BlownUp, PhysicsError, Recording, Shot
from ...solver.compiling import provider
from ...solver.compiling.cores import cores
from . import simulation_job
from .launcher import Worker, run_here
from .simulation_job import Message

Key = TypeVar("Key")

_TIMEOUT = 0.5
"""Seconds. By then a new worker is quicker than waiting for a frame that nobody wants."""
_PACE_WINDOW = 5.0
"""The time left is judged by this many of the last seconds."""


class Simulator:
    """Simulates one shot at a time in a worker. If there can be none, or it is lost, the shot
    begins again in Blender itself, where any fault will show."""

    def __init__(self, sharers: int = 1) -> None:
        self._sharers = sharers
        self.worker: Worker | None = None
        self._fallback: Iterator[Message | None] = iter(())
        self._shot: Shot | None = None
        """While it is under way."""
        self._deadline: float | None = None
        """For a busy worker to take up the last request."""

    def warm_up(self) -> None:
        """Start the worker ahead of need, unless a shot or the compile is under way."""
        if self._shot is None and not provider.is_compiling():
            self._start_worker()

    def begin(self, shot: Shot) -> None:
        """In place of whatever it is doing."""
        self._start_worker()
        self._submit(shot)

    def stop(self) -> None:
        self._submit(None)

    def poll(self) -> list[Message]:
        try:
            messages = run_here(self._fallback) if self.worker is None else self.worker.poll()
        except OSError:
            self._end_worker()
            return []
        if messages:
            self._deadline = None
            self._shot = self._shot if messages[-1][0] in ("begun", "more") else None
        elif self._shot and self._deadline and time.perf_counter() > self._deadline:
            self._end_worker()
            self.begin(self._shot)
        return messages

    def close(self) -> None:
        self._end_worker()
        self.stop()

    def _start_worker(self) -> None:
        if self.worker is not None and not self.worker.is_alive:
            self._end_worker()
        if self.worker is None:
            with suppress(OSError):
                self.worker = Worker(simulation_job, self._sharers)

    def _end_worker(self) -> None:
        if self.worker is not None:
            self.worker.close()
        self.worker = self._deadline = None

    def _submit(self, shot: Shot | None) -> None:
        if self.worker is not None:
            if (self._shot or self._deadline) and self.worker.has_replied:
                self._deadline = time.perf_counter() + _TIMEOUT
            try:
                self.worker.submit(shot)
            except OSError:
                self._end_worker()
        self._shot, self._fallback = shot, simulation_job.run(shot) if shot else iter(())


class BackgroundRun:
    """One shot's simulation, as far as it has come."""

    def __init__(self, shot: Shot, source: Simulator | Recording) -> None:
        """`source` simulates it, or is its whole recording."""
        self.shot, self._source = shot, source
        self.error: PhysicsError | None = None
        self.is_finished = self.is_dropped = False
        self.done = 0
        self._recording: Recording | None = None
        self._batches: list[dict[str, Any]] = []
        """Frames that follow the recording's. They are joined to it only when it is wanted."""
        self._progress: deque[tuple[float, int]] = deque()
        if isinstance(source, Simulator):
            source.begin(shot)
        else:
            self._receive("done", source)

    @property
    def is_running(self) -> bool:
        return not self.is_finished and self.error is None and not self.is_dropped

    @property
    def recording(self) -> Recording | None:
        """Of the finished frames."""
        if self._batches:
            chunks = [vars(self._recording), *self._batches] if self._recording else self._batches
            tables = {name: np.concatenate([each[name] for each in chunks]) for name in chunks[-1]}
            names = [body.name for body in self.shot.bodies]
            self._recording, self._batches = Recording(names, self.shot.frame_rate, **tables), []
        return self._recording

    @property
    def seconds_left(self) -> float | None:
        """None until there is something to judge by."""
        if len(self._progress) < 2:
            return None
        (then, before), (now, done) = self._progress[0], self._progress[-1]
        return (self.shot.frame_count - done) * (now - then) / (done - before)

    def advance(self) -> None:
        """Take in what has arrived."""
        if not self.is_running or not isinstance(self._source, Simulator):
            return
        for kind, content in self._source.poll():
            self._receive(kind, content)
        if self.done > (self._progress[-1][1] if self._progress else 0):
            self._progress.append((now := time.perf_counter(), self.done))
            while len(self._progress) > 2 and self._progress[1][0] < now - _PACE_WINDOW:
                self._progress.popleft()

    def _receive(self, kind: str, content: Any) -> None:
        if kind == "begun":
            self._reset(None)
        elif kind == "more":
            self._batches.append(content)
            self.done += len(content["positions"])
        elif kind == "done":
            self._reset(content)
            self.is_finished = True
        else:
            self.error = content
            if isinstance(content, BlownUp) and content.frame:  # What led up to it can be watched.
                self._reset(content.recording)

    def _reset(self, recording: Recording | None) -> None:
        self._recording, self.done = recording, recording.frame_count if recording else 0
        self._batches.clear()
        self._progress.clear()


def simulate_many(
    shots: Iterator[tuple[Key, Shot]], count: int
) -> Generator[dict[Key, BackgroundRun], None, None]:
    """Simulate up to `count` shots, with a worker on each core. Closing it ends them.

    Each step returns at once, with the runs that are under way or have ended since the last.
    A shot is not asked for until a worker is free.
    """
    simulators = [Simulator(count) for _ in range(min(cores(), count))]
    busy: dict[Simulator, tuple[Key, BackgroundRun]] = {}
    try:
        while simulators:
            runs = dict(busy.values())
            for run in runs.values():
                run.advance()
            busy = {simulator: pair for simulator, pair in busy.items() if pair[1].is_running}
            for simulator in (each for each in simulators if each not in busy):
                for key, shot in islice(shots, 1):
                    busy[simulator] = key, BackgroundRun(shot, simulator)
            yield runs
            if not busy:
                return
    finally:
        for simulator in simulators:
            simulator.close()
