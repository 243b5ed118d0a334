"""The threads that a tick's loops are shared among, and the merging of what they find.

No result depends on which thread took what: each writes only to its own bodies, pairs and lists,
and the lists are sorted before they are used.
"""

from __future__ import annotations

from functools import cache

from ..algebra.sorting import add_keyed, sort_many
from ..collision.broad_phase import update_fat_box
from ..collision.manifolds import ManifoldBuilder
from ..compiling import Chunk, inline, kernel
from ..compiling.cores import threads
from ..compiling.memory import keep_for_ever
from ..compiling.parallel_for import MOST_THREADS, replace
from ..shapes.aabb_tree import Box, contains
from .state import Helper, State, ThreadPool, ThreadScratch
from .step_context import Island

BODIES, CONTACTS, JOINTS, LINKAGES = 48, 32, 16, 2
"""The fewest that are worth handing to another core."""


@cache
def pool_of(size: int) -> ThreadPool:
    pool = ThreadPool()
    pool.team.size = size
    for thread in range(1, size):
        pool.seats.append().helper = helper = Helper()
        helper.worker.island.thread = thread
    keep_for_ever(pool)
    return pool


@cache
def usual_pool() -> ThreadPool:
    return pool_of(min(threads(), MOST_THREADS))


@kernel
def take_team(state: State) -> None:
    state.team = state.pool.team if replace(state.pool.is_taken, 0, 1) else state.pool.alone


@kernel
def return_team(state: State) -> None:
    if state.team.size == state.pool.team.size:
        replace(state.pool.is_taken, 1, 0)
    state.team = state.pool.alone


@inline
def worker_of(state: State, thread: int) -> ThreadScratch:
    return state.pool.seats[thread - 1].helper.worker if thread else state.worker


@inline
def worker_for(state: State, island: Island, chunk: Chunk) -> ThreadScratch:
    """Within a loop over a part of the island."""
    return worker_of(state, chunk.thread if chunk.thread else island.thread)


@inline
def collider_of(state: State, thread: int) -> ManifoldBuilder:
    return state.pool.seats[thread - 1].helper.collider if thread else state.colliders.work


@kernel
def note_escape(state: State, worker: ThreadScratch, proxy: int, box: Box) -> None:
    if not contains(state.colliders.fat_boxes[proxy], box):
        worker.escaped.push(proxy)


@kernel
def cover_escaped(state: State, by_swept_box: bool) -> None:
    merged = state.schedule.merged
    merged.clear()
    for thread in range(state.team.size):
        escaped = worker_of(state, thread).escaped
        for place in range(len(escaped)):
            add_keyed(merged, escaped[place], escaped[place])
        escaped.clear()
    sort_many(merged, state.schedule.sorter)
    for place in range(len(merged)):
        proxy = state.colliders.proxies[merged[place].item]
        update_fat_box(
            state.colliders, merged[place].item, proxy.swept_box if by_swept_box else proxy.box
        )


@kernel
def merge_keys(state: State) -> None:
    """Fills `schedule.merged`."""
    merged = state.schedule.merged
    merged.clear()
    for thread in range(state.team.size):
        keys = worker_of(state, thread).keys
        for place in range(len(keys)):
            add_keyed(merged, keys[place], thread << 32 | place)
        keys.clear()
    sort_many(merged, state.schedule.sorter)


@kernel
def gather_steps(state: State) -> None:
    """Once the islands of a round have moved."""
    cover_escaped(state, False)
    merge_keys(state)
    for place in range(len(state.schedule.merged)):
        item = state.schedule.merged[place].item
        state.events.touches.push(worker_of(state, item >> 32).touches[item & 0xFFFFFFFF])
    for thread in range(state.team.size):
        worker = worker_of(state, thread)
        for place in range(len(worker.trace)):
            state.trace.push(worker.trace[place])
        worker.trace.clear()
        worker.touches.clear()
