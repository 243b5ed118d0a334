"""Search for a throw on all cores, without making Blender wait."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ...solver import Aim, Attempt, Shot, Take
from ...solver.compiling.cores import cores
from . import aim_job
from .aim_job import Message
from .launcher import Worker, run_here


class Searchers:
    """A worker for each core, with a search of its own. If there can be none, or all are lost,
    Blender searches by itself."""

    def __init__(self) -> None:
        """They start at once, so as to be ready when the scene has been read."""
        self._workers, count = list[Worker](), cores()
        with suppress(OSError):
            self._workers += (Worker(aim_job, count) for _ in range(count))
        self._fallback: Iterator[Message | None] = iter(())
        self._trials: dict[Worker | None, int] = {}
        self.best: Attempt | None = None
        self.has_ended = False

    @property
    def trials(self) -> int:
        return sum(self._trials.values())

    def begin(self, shot: Shot, aims: Sequence[Aim], seed: int, metres: float, take: Take) -> None:
        """In place of whatever they are doing."""
        self.best, self.has_ended, self._trials = None, False, {}
        self._fallback = aim_job.run((shot, aims, seed << 16, metres, take))
        for number, worker in enumerate(self._workers[:]):
            try:
                worker.submit((shot, aims, (seed << 16) + number, metres, take))
            except OSError:
                self._lose(worker)

    def advance(self) -> None:
        """Take in what has arrived. Raises the solver's refusal."""
        if not self._workers:
            self._receive(None, run_here(self._fallback))
        for worker in self._workers[:]:
            try:
                self._receive(worker, worker.poll())
            except OSError:
                self._lose(worker)

    def close(self) -> None:
        while self._workers:
            self._workers.pop().close()

    def _receive(self, worker: Worker | None, messages: list[Message]) -> None:
        for kind, content, trials in messages:
            if kind == "refused":
                raise content
            self._trials[worker] = trials
            self.has_ended |= kind == "done"
            if self.best is None or content.rank < self.best.rank:
                self.best = content

    def _lose(self, worker: Worker) -> None:
        self._workers.remove(worker)
        worker.close()
