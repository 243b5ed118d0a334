"""Share a loop among the cores.

The helpers are the system's own threads. They run only machine code, never Python, and end by
themselves a few milliseconds after the last loop. A caller never waits for one to start.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Annotated, Any, Concatenate, ParamSpec

from .functions import KERNELS, Kernel, kernel
from .layout import value
from .records import Array, record

Arguments = ParamSpec("Arguments")

MOST_THREADS = 32
_SPINS = 200
"""Looks for work, between two offers of the core to other threads."""
_PATIENCE = 5000
"""Such offers, after which an idle helper ends."""


@record
class Atomic:
    number: int
    padding: Annotated[Array[int], 15]
    """Keeps other writes off its cache line."""


@record
class Team:
    size: int = 1
    """Threads, with the caller's."""
    task: int
    arguments: int
    first: int
    count: int
    chunks: int
    has_failed: bool
    is_busy: Atomic
    left: Atomic
    """The chunks that nobody has taken: the end of them times 2³², plus the first."""
    done: Atomic
    helpers: Atomic
    numbers: Atomic
    """A bit for each number that a helper has."""


@value
class Chunk:
    first: int
    end: int
    thread: int
    """0 for the caller's own."""


def parallel(
    body: Callable[Concatenate[Chunk, Arguments], None],
) -> Callable[Concatenate[Team, int, int, int, Arguments], None]:
    """Called with a team, a range and the least that is worth a chunk, it runs on each chunk.

    Chunks must not depend on each other. Within another such loop, it runs as one chunk.
    """

    @functools.wraps(body)
    def loop(team: Team, first: int, end: int, grain: int, /, *rest: Any, **named: Any) -> None:
        body(Chunk(first, end, 0), *rest, **named)

    KERNELS.append(Kernel(body, loop, is_parallel=True))
    return loop


def read(atomic: Atomic) -> int:
    return atomic.number


def add(atomic: Atomic, amount: int) -> None:
    atomic.number += amount


def replace(atomic: Atomic, old: int, new: int) -> bool:
    was_old = atomic.number == old
    atomic.number = new if was_old else atomic.number
    return was_old


def start_helper(team: Team) -> bool:
    raise NotImplementedError("This and the next two exist only in machine code")


def offer_core() -> None:
    raise NotImplementedError


def run_task(task: int, arguments: int, first: int, end: int, thread: int) -> bool:
    raise NotImplementedError


@kernel
def share_out(team: Team, first: int, end: int, grain: int, task: int, arguments: int) -> None:
    if team.size < 2 or read(team.is_busy) or not replace(team.is_busy, 0, 1):
        if not run_task(task, arguments, first, end, 0):
            raise MemoryError
        return
    team.task, team.arguments, team.first, team.count = task, arguments, first, end - first
    team.chunks = chunks = min(team.count // grain, 8 * team.size)
    team.has_failed = False
    replace(team.left, read(team.left), chunks << 32)
    for _ in range(read(team.helpers) + 1, min(team.size, chunks)):
        add(team.helpers, 1)
        if not start_helper(team):
            add(team.helpers, -1)
    _take_chunks(team, 0)
    looks = 0
    while not (read(team.done) == chunks and replace(team.done, chunks, 0)):
        looks += 1
        if looks % _SPINS == 0:
            offer_core()
    has_failed = team.has_failed
    add(team.is_busy, -1)
    if has_failed:
        raise MemoryError


@kernel
def _take_chunks(team: Team, thread: int) -> bool:
    """The caller works up from the first, so it tends to get the rows that its cache holds."""
    taken = 0
    while True:
        left = read(team.left)
        low, high = left & 0xFFFFFFFF, left >> 32
        if low >= high:
            break
        if replace(team.left, left, left - (1 << 32) if thread else left + 1):
            chunk, taken = high - 1 if thread else low, taken + 1
            first = team.first + team.count * chunk // team.chunks
            end = team.first + team.count * (chunk + 1) // team.chunks
            if not run_task(team.task, team.arguments, first, end, thread):
                team.has_failed = True
    if taken:
        add(team.done, taken)
    return taken > 0


@kernel
def serve(team: Team) -> None:
    """A helper's whole life."""
    thread = 1
    while True:
        numbers = read(team.numbers)
        if numbers >> thread & 1:
            thread = thread % (MOST_THREADS - 1) + 1
        elif replace(team.numbers, numbers, numbers | 1 << thread):
            break
    looks = 0
    while looks < _PATIENCE * _SPINS and thread < team.size:
        looks = 1 if _take_chunks(team, thread) else looks + 1
        if looks % _SPINS == 0:
            offer_core()
    add(team.numbers, -(1 << thread))
    add(team.helpers, -1)
