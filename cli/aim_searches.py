"""Search for a throw on many processes. Each keeps a search of its own, and a task runs that for
a moment. So all stop soon after one has ended, and a worker may join or die at any time."""

import argparse
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent import futures
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from typing import Any

from ..solver import Aim, AimSearch, Attempt, load_shot, wait_until_compiled
from ..solver.compiling.cores import cores
from . import interrupts, pools
from .console import Console
from .errors import CommandError

_TURN = 0.5
"""Seconds."""

_lock = threading.Lock()
"""A worker's threads take turns with its search."""


@dataclass(frozen=True)
class Request:
    aims: tuple[Aim, ...]
    metres: float
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    """A cluster's workers outlive a command, and may serve several."""


@lru_cache(maxsize=4)
def _searches(request: Request) -> list[tuple[AimSearch, Iterator[Attempt]]]:
    return []


def advance(data: bytes, request: Request, seed: int) -> tuple[Attempt, int, bool]:
    """The best so far, the trials of this turn, and whether the search has ended. The seed counts
    only if this process has none yet."""
    with _lock:
        if not (own := _searches(request)):
            new = AimSearch(load_shot(data), request.aims, seed, metres=request.metres)
            own.append((new, iter(new)))
        (found, steps), until = own[0], time.monotonic() + _TURN
        before, has_ended = found.trials, all(time.monotonic() < until for _ in steps)
        return found.best, found.trials - before, has_ended


def search(
    data: bytes, request: Request, options: argparse.Namespace, console: Console
) -> tuple[Attempt, int]:
    """The best attempt, and of how many."""
    if options.scheduler is not None:
        with pools.cluster(options.scheduler, console) as pool:
            return _on_pool(pool, data, request, options, console)
    wait_until_compiled()  # Here, where the user is told of it, and only once.
    with pools.processes(options.jobs or cores()) as pool:
        return _on_pool(pool, data, request, options, console)


def _on_pool(
    pool: pools.Pool, data: bytes, request: Request, options: argparse.Namespace, console: Console
) -> tuple[Attempt, int]:
    """The time counts from the first answer, since a worker may have to compile first."""
    shared, seeds = pool.share(data), count(options.seed << 16)
    waiting: dict[futures.Future[Any], Any] = {}
    best: Attempt | None = None
    trials, began, has_ended = 0, 0.0, False
    while best is None or not (has_ended or time.monotonic() - began > options.seconds):
        spent = 0 if best is None else int(time.monotonic() - began)
        console.progress(spent, round(options.seconds), "seconds")
        with interrupts.deferred():
            try:
                for worker, executor in (pool.workers() or {None: pool.executor}).items():
                    if worker not in waiting.values():
                        waiting[executor.submit(advance, shared, request, next(seeds))] = worker
            except futures.BrokenExecutor:
                raise CommandError(pools.DIED) from None
            done, _ = futures.wait(waiting, _TURN, futures.FIRST_COMPLETED)
        for future in done:
            del waiting[future]
            if (failure := pools.failure_of(future)) is not None:
                raise CommandError(f"{options.shot}: {failure}")
            attempt, tried, is_over = future.result()
            began = time.monotonic() - _TURN if best is None else began
            best = attempt if best is None or attempt.rank < best.rank else best
            trials, has_ended = trials + tried, has_ended or is_over
    return best, trials
