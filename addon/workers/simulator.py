"""Simulate one shot at a time, without making Blender wait for it."""

import time
from collections.abc import Iterator
from contextlib import suppress

from ... import solver
from ...solver.compiling import provider
from .launcher import Worker
from .worker_main import Report, reports

_PATIENCE = 0.5
"""Seconds. By then a new process is quicker than waiting for a frame that nobody wants."""
_SLICE = 0.05
"""Seconds of simulating in Blender itself."""


class Simulator:
    """In a worker process. If there can be none, or it is lost, the shot begins again in Blender
    itself, where any fault will show."""

    def __init__(self, runs: int = 1) -> None:
        self._runs = runs
        self.process: Worker | None = None
        self._here: Iterator[Report | None] = iter(())
        self._shot: solver.Shot | None = None
        """While it is under way."""
        self._deadline: float | None = None
        """For a busy process to take up the last order."""

    def warm_up(self) -> None:
        """Start the process ahead of need, unless a shot or the compile is under way."""
        if self._shot is None and not provider.is_compiling():
            self._start_process()

    def begin(self, shot: solver.Shot) -> None:
        """In place of whatever it is doing."""
        self._start_process()
        self._order(shot)

    def stop(self) -> None:
        self._order(None)

    def news(self) -> list[Report]:
        try:
            found = self._work() if self.process is None else self.process.news()
        except OSError:
            self._end_process()
            return []
        if found:
            self._deadline = None
            self._shot = self._shot if found[-1][0] in ("begun", "more") else None
        elif self._shot and self._deadline and time.perf_counter() > self._deadline:
            self._end_process()
            self.begin(self._shot)
        return found

    def close(self) -> None:
        self._end_process()
        self.stop()

    def _start_process(self) -> None:
        if self.process is not None and not self.process.is_alive:
            self._end_process()
        if self.process is None:
            with suppress(OSError):
                self.process = Worker(self._runs)

    def _order(self, shot: solver.Shot | None) -> None:
        if self.process is not None:
            if (self._shot or self._deadline) and self.process.has_spoken:
                self._deadline = time.perf_counter() + _PATIENCE
            try:
                self.process.order(shot)
            except OSError:
                self._end_process()
        self._shot, self._here = shot, reports(solver, shot)

    def _end_process(self) -> None:
        if self.process is not None:
            self.process.close()
        self.process = self._deadline = None

    def _work(self) -> list[Report]:
        until, found = time.perf_counter() + _SLICE, []
        for report in self._here:
            found += [report] if report else []
            if time.perf_counter() > until:
                break
        return found
