"""Make takes. A worker turns a shot file's bytes into a recording's, and needs no shared disk."""

import argparse
import threading
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import cached_property, lru_cache, partial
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
from ..solver.shots.files.provenance import Provenance
from ..solver.shots.files.recording_file import RecordingFile
from . import pools
from .console import Console

Outcomes = Generator[tuple[Take, Any, str | None], None, None]
"""Each take as it ends, with its file's bytes or why there are none."""

_lock = threading.Lock()
"""A worker's threads share its one shot, and take turns with it."""


class TakeRecorder:
    """A shot, with what all its recordings share."""

    def __init__(self, shot: Shot) -> None:
        self.shot, self.origin = shot, Provenance.of(shot)

    @cached_property
    def _sketch(self) -> PreviewMesh:
        return preview_mesh_of(self.shot)

    def record(self, take: Take, progress: Callable[[int, int], object] | None = None) -> bytes:
        try:
            recording = simulate(take_of(self.shot, take), progress)
        except BlownUp as error:
            # The command counts frames from 1, and the solver from 0.
            raise BlownUp(error.label, error.body, (error.frame or 0) + 1) from None
        return RecordingFile(recording, replace(self.origin, take=take), self._sketch).to_bytes()


@lru_cache(maxsize=1)
def _recorder(data: bytes) -> TakeRecorder:
    return TakeRecorder(load_shot(data))


def record_take(data: bytes, take: Take) -> bytes:
    with _lock:
        return _recorder(data).record(take)


def record_takes(
    recorder: TakeRecorder, takes: list[Take], options: argparse.Namespace, console: Console
) -> Outcomes:
    if options.scheduler is None and len(takes) == 1:
        try:
            yield takes[0], recorder.record(takes[0], console.progress), None
        except PhysicsError as error:
            yield takes[0], None, str(error)
    elif takes:
        with explained("read", options.shot):
            data = options.shot.read_bytes()
        if options.scheduler is None:
            yield from _on_cores(data, takes, options.jobs or cores(), console)
        else:
            with pools.cluster(options.scheduler, console) as pool:
                yield from _on_pool(pool, data, takes, console)


def _on_cores(data: bytes, takes: list[Take], jobs: int, console: Console) -> Outcomes:
    """One death ends a whole pool, so another takes over, for as long as that gets anywhere."""
    wait_until_compiled()  # Here, where the user is told of it, and only once.
    while takes:
        lost = []
        with pools.processes(min(jobs, len(takes))) as pool:
            for take, made, failure in _on_pool(pool, data, takes, console):
                if failure == pools.DIED:
                    lost.append(take)
                else:
                    yield take, made, failure
        if len(lost) == len(takes):
            yield from ((take, None, pools.DIED) for take in lost)
            return
        if takes := sorted(lost, key=lambda take: take.number):
            console.warning(f"{pools.DIED}; starting again on the rest")


def _on_pool(pool: pools.Pool, data: bytes, takes: list[Take], console: Console) -> Outcomes:
    shared = pool.share(data)
    tasks = {take: partial(pool.executor.submit, record_take, shared, take) for take in takes}
    yield from pools.outcomes(tasks, console, "takes")
