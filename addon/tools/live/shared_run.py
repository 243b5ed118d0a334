"""A shot's run in the background, and the one that the preview and the Bake button share."""

import time
from collections import deque
from typing import Any

import numpy as np

from ....solver import BlownUp, PhysicsError, Recording, Shot
from ....solver.shots.files.digests import shot_digest
from ...workers.simulator import Simulator

_PACE_WINDOW = 5.0
"""The time left is judged by this many of the last seconds."""


class Run:
    def __init__(self, shot: Shot, source: Simulator | Recording) -> None:
        """`source` simulates it, or is its whole recording."""
        self.shot, self._source = shot, source
        self.error: PhysicsError | None = None
        self.is_finished = self.is_dropped = False
        self.done = 0
        self._recording: Recording | None = None
        self._batches: list[dict[str, Any]] = []
        """Frames that follow the recording's. They are joined to it only when it is wanted."""
        self._marks: deque[tuple[float, int]] = deque()
        if isinstance(source, Simulator):
            source.begin(shot)
        else:
            self._hear("done", source)

    @property
    def is_running(self) -> bool:
        return not self.is_finished and self.error is None and not self.is_dropped

    @property
    def recording(self) -> Recording | None:
        """Of the finished frames."""
        if self._batches:
            parts = [vars(self._recording), *self._batches] if self._recording else self._batches
            tables = {name: np.concatenate([each[name] for each in parts]) for name in parts[-1]}
            names = [body.name for body in self.shot.bodies]
            self._recording, self._batches = Recording(names, self.shot.frame_rate, **tables), []
        return self._recording

    @property
    def seconds_left(self) -> float | None:
        """None until there is something to judge by."""
        if len(self._marks) < 2:
            return None
        (then, before), (now, done) = self._marks[0], self._marks[-1]
        return (self.shot.frame_count - done) * (now - then) / (done - before)

    def advance(self) -> None:
        """Take in what has arrived."""
        if not self.is_running or not isinstance(self._source, Simulator):
            return
        for kind, content in self._source.news():
            self._hear(kind, content)
        if self.done > (self._marks[-1][1] if self._marks else 0):
            self._marks.append((now := time.perf_counter(), self.done))
            while len(self._marks) > 2 and self._marks[1][0] < now - _PACE_WINDOW:
                self._marks.popleft()

    def _restart(self, recording: Recording | None = None) -> None:
        self._recording, self.done = recording, recording.frame_count if recording else 0
        self._batches.clear()
        self._marks.clear()

    def _hear(self, kind: str, content: Any) -> None:
        if kind == "begun":
            self._restart()
        elif kind == "more":
            self._batches.append(content)
            self.done += len(content["positions"])
        elif kind == "done":
            self._restart(content)
            self.is_finished = True
        else:
            self.error = content
            if isinstance(content, BlownUp) and content.frame:  # What led up to it can be watched.
                self._restart(content.recording)


recording_cache: dict[str, Recording] = {}
"""Whole recordings that need not be simulated again, by the digests of their shots."""
simulator = Simulator()
_shared: dict[str, Run] = {}
"""One at most, by the digest of its shot."""


def run_of(shot: Shot, recording: Recording | None = None) -> Run:
    """The last run if it is of an equal shot. Otherwise that is stopped, and a new one begun."""
    digest = shot_digest(shot)
    if digest not in _shared:
        drop_run()
        _shared[digest] = Run(shot, recording or recording_cache.get(digest, simulator))
    return _shared[digest]


def existing_run(shot: Shot) -> Run | None:
    if not _shared and not recording_cache:
        return None
    digest = shot_digest(shot)
    return _shared.get(digest) or (
        Run(shot, recording_cache[digest]) if digest in recording_cache else None
    )


def drop_run() -> None:
    """The process stays, ready for the next."""
    for run in _shared.values():
        if run.is_running:
            simulator.stop()
        run.is_dropped = True
    _shared.clear()


def shut_down() -> None:
    simulator.close()
    drop_run()
