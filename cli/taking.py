"""One take, from a shot file's bytes to a recording's. A worker needs no shared disk."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from ..solver import Shot, Take, load_shot, simulate, take_of
from ..solver.files.origin import Origin
from ..solver.files.recording_file import RecordingFile
from ..solver.files.sketch import Sketch, sketch_of

_turn = threading.Lock()
"""Threads would gain nothing, and would undo each other's hold on NumPy's own threads."""


class Source:
    """A shot, with what all its recordings share."""

    def __init__(self, shot: Shot) -> None:
        self.shot, self.origin = shot, Origin.of(shot)
        self._sketch: Sketch | None = None

    def record(self, take: Take, progress: Callable[[int, int], object] | None = None) -> bytes:
        recording = simulate(take_of(self.shot, take), progress)
        self._sketch = self._sketch or sketch_of(self.shot)
        return RecordingFile(recording, replace(self.origin, take=take), self._sketch).to_bytes()


@lru_cache(maxsize=1)
def _source(data: bytes) -> Source:
    return Source(load_shot(data))


def record_take(data: bytes, take: Take) -> bytes:
    with _turn:
        return _source(data).record(take)
