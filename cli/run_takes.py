"""Make takes. A worker turns a shot file's bytes into a recording's, and needs no shared disk."""

from __future__ import annotations

import argparse
import threading
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from ..solver import (
    BlownUp,
    PhysicsError,
    Shot,
    Take,
    load_shot,
    simulate,
    take_of,
    wait_until_compiled,
)
from ..solver.compiling.cores import cores
from ..solver.shots.files.limits import explained
from ..solver.shots.files.preview_mesh import PreviewMesh, preview_mesh_of
from ..solver.shots.files.provenance import Origin
from ..solver.shots.files.recording_file import RecordingFile
from . import interrupts, pools
from .console import Console

_lock = threading.Lock()
"""A worker's threads share its one shot, and take turns with it."""


class TakeRecorder:
    """A shot, with what all its recordings share."""

    def __init__(self, shot: Shot) -> None:
        self.shot, self.origin = shot, Origin.of(shot)
        self._sketch: PreviewMesh | None = None

    def record(self, take: Take, progress: Callable[[int, int], object] | None = None) -> bytes:
        try:
            recording = simulate(take_of(self.shot, take), progress)
        except BlownUp as error:
            # The command counts frames from 1, and the solver from 0.
            raise BlownUp(error.label, error.body, (error.frame or 0) + 1) from None
        self._sketch = self._sketch or preview_mesh_of(self.shot)
        return RecordingFile(recording, replace(self.origin, take=take), self._sketch).to_bytes()


@lru_cache(maxsize=1)
def _recorder(data: bytes) -> TakeRecorder:
    return TakeRecorder(load_shot(data))


def record_take(data: bytes, take: Take) -> bytes:
    with _lock:
        return _recorder(data).record(take)


def record_takes(
    source: TakeRecorder, takes: list[Take], options: argparse.Namespace, console: Console
) -> Generator[tuple[Take, Any, str | None]]:
    """Each take as it ends, with its file's bytes or why there are none."""
    if options.scheduler is None and len(takes) == 1:
        yield _record_here(source, takes[0], console)
    elif takes:
        with explained("read", options.shot):
            data = options.shot.read_bytes()
        if options.scheduler is None:
            yield from _on_cores(data, takes, options.jobs or cores(), console)
        else:
            with pools.cluster(options.scheduler, console) as crew:
                yield from _on_pool(crew, data, takes, console)


def _record_here(
    source: TakeRecorder, take: Take, console: Console
) -> tuple[Take, Any, str | None]:
    def progress(done: int, total: int) -> None:
        interrupts.check()
        console.progress(done, total)

    try:
        return take, source.record(take, progress), None
    except PhysicsError as error:
        return take, None, str(error)


def _on_cores(
    data: bytes, takes: list[Take], jobs: int, console: Console
) -> Generator[tuple[Take, Any, str | None]]:
    """One death ends a whole pool, so another takes over, for as long as that gets anywhere."""
    wait_until_compiled()  # Here, where the user is told of it, and only once.
    while takes:
        lost = []
        with pools.processes(min(jobs, len(takes))) as crew:
            for take, made, failure in _on_pool(crew, data, takes, console):
                if failure == pools.DIED:
                    lost.append(take)
                else:
                    yield take, made, failure
        if len(lost) == len(takes):
            yield from ((take, None, pools.DIED) for take in lost)
            return
        if takes := sorted(lost, key=lambda take: take.number):
            console.warning(f"{pools.DIED}; starting again on the rest")


def _on_pool(
    crew: pools.Pool, data: bytes, takes: list[Take], console: Console
) -> Generator[tuple[Take, Any, str | None]]:
    shared = crew.share(data)
    tasks = {take: partial(crew.executor.submit, record_take, shared, take) for take in takes}
    yield from pools.outcomes(tasks, console, "takes")
