"""Note what touches and what enters a trigger, and wake what a trigger reaches."""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import ZERO, Vec, dot, greater, is_zero, lesser, reject
from ..collision.broad_phase import Pair, Proxy, has_parted, remove_pair, update_pairs
from ..collision.manifolds import ever_overlap
from ..compiling import Chunk, inline, kernel, parallel, prefetch
from .bodies import velocity_at, wake
from .constraints import Block
from .contact_detection import may_collide
from .contact_rows import contact_at, contact_point, proxies_of, store_contact_forces
from .initial_penetration import reduce_allowance
from .state import Mode, State, Touch, host_of, is_asleep, step_end
from .step_context import Island
from .threads import CONTACTS, worker_for


@kernel
def _were_touching(state: State, pair: Pair) -> bool:
    """Whether any proxy of the one body touched any of the other."""
    (a, b), colliders = proxies_of(state, pair), state.colliders
    if pair.touching or state.bodies[a.body].proxy_count + state.bodies[b.body].proxy_count == 2:
        return pair.touching
    if (
        a.pair_count * state.bodies[a.body].proxy_count
        > b.pair_count * state.bodies[b.body].proxy_count
    ):
        a, b = b, a
    body = state.bodies[a.body]
    for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
        edge = colliders.proxies[number].first_edge
        while edge >= 0:
            other = colliders.pairs[edge >> 1]
            if other.touching and colliders.proxies[other.proxies[1 - (edge & 1)]].body == b.body:
                return True
            edge = other.following[edge & 1]
    return False


@kernel
def finish_contacts(state: State, island: Island) -> None:
    """Call once the island has moved."""
    _remember_contacts(state.team, 0, len(island.contacts), CONTACTS, state, island)
    _finish_pairs(state.team, 0, len(island.contacts), 4 * CONTACTS, state, island)


@parallel
def _remember_contacts(chunk: Chunk, state: State, island: Island) -> None:
    colliders, reports_all = state.colliders, state.events.reports_all and state.clock == 0
    for place in range(chunk.first, chunk.end):
        ahead, contact = contact_at(state, island, place + 2), contact_at(state, island, place)
        prefetch(contact_at(state, island, place + 4), 3)
        prefetch(colliders.manifolds[ahead.first_manifold], 9)
        for side in range(2):
            prefetch(state.bodies[ahead.host_b if side else ahead.host_a], 1)
            prefetch(state.bodies[ahead.host_b if side else ahead.host_a].step, 4)
        first = island.contacts[place].block
        for number in range(first, first + contact.blocks):
            block = island.constraints.blocks[number]
            impulse = store_contact_forces(state, island, contact, block)
            if block.is_touching and (reports_all or not contact.was_touching):
                began = not _were_touching(state, colliders.pairs[contact.pair])
                if began or reports_all:
                    worker = worker_for(state, island, chunk)
                    worker.keys.push(island.first << 32 | number)
                    _note_touch(state, island, worker.touches.append(), block, impulse, began)


@parallel
def _finish_pairs(chunk: Chunk, state: State, island: Island) -> None:
    for place in range(chunk.first, chunk.end):
        contact, first = contact_at(state, island, place), island.contacts[place].block
        pair, is_touching = state.colliders.pairs[contact.pair], False
        for number in range(first, first + contact.blocks):
            is_touching |= island.constraints.blocks[number].is_touching
        if is_touching != contact.was_touching:
            pair.touching = is_touching
        if contact.has_allowance:
            reduce_allowance(state, pair, island.duration)


@kernel
def _note_touch(
    state: State, island: Island, touch: Touch, block: Block, impulse: float, began: bool
) -> None:
    pair, manifold = state.colliders.pairs[block.pair], state.colliders.manifolds[block.source]
    a, b = proxies_of(state, pair)
    gap, closing = manifold.end_gap, math.inf
    for number in range(manifold.count):
        point = manifold.points[number]
        opening = velocity_at(host_of(state, b.body), point.on_b) - velocity_at(
            host_of(state, a.body), point.on_a
        )
        gap = lesser(gap, point.gap)
        closing = lesser(closing, -dot(opening, manifold.normal) - point.flow)
    if began:  # A speculative contact only closes its gap. The rest of the blow is yet to come.
        bodies = island.bodies
        impulse += greater(closing, 0.0) / (1.0 / bodies[block.a].mass + 1.0 / bodies[block.b].mass)
    touch.time = step_end(state, island)
    touch.depth = greater(-gap, 0.0)
    touch.impulse = impulse
    touch.began = began
    touch.a, touch.b = (a.body, b.body) if a.body < b.body else (b.body, a.body)
    touch.point = contact_point(state, pair, manifold)
    touch.normal = manifold.normal if a.body < b.body else -manifold.normal


@kernel
def sense_triggers(state: State) -> None:
    """Call at the end of a tick. A trigger goes on reporting what has fallen asleep inside it."""
    colliders, inside = state.colliders, state.schedule.reached
    update_pairs(colliders)
    inside.clear()
    for number in range(len(colliders.proxies)):
        edge = colliders.proxies[number].first_edge if colliders.proxies[number].trigger else -1
        while edge >= 0:
            index, side = edge >> 1, edge & 1
            pair = colliders.pairs[index]
            edge = pair.following[side]
            if _overlaps(state, pair):
                inside.push(2 * index + side)
            elif has_parted(colliders, pair):
                remove_pair(colliders, index)
            else:
                inside.push(-1 - index)
    for place in range(len(inside)):
        if inside[place] >= 0:
            _note_overlap(state, colliders.pairs[inside[place] >> 1], inside[place] & 1)
    for place in range(len(inside)):
        edge = inside[place]
        colliders.pairs[edge >> 1 if edge >= 0 else -1 - edge].touching = edge >= 0


@inline
def _way_back(state: State, proxy: Proxy) -> Vec:
    body = state.bodies[proxy.body]
    return reject(body.tick_position - body.position, state.depth) if body.ccd else ZERO


@kernel
def _overlaps(state: State, pair: Pair) -> bool:
    """At any time in the tick."""
    (a, b), work = proxies_of(state, pair), state.colliders.work
    one, other = state.bodies[a.body], state.bodies[b.body]
    if (a.is_fixed and b.is_fixed) or not (
        a.present and b.present and one.host != other.host and may_collide(state, pair)
    ):
        return False
    approach = work.approach
    approach.motion_a, approach.motion_b = _way_back(state, a), _way_back(state, b)
    is_busy = one.awake or one.driven or other.awake or other.driven or state.stale
    if not is_busy and is_zero(approach.motion_a) and is_zero(approach.motion_b):
        return pair.touching
    approach.slop = lesser(a.slop, b.slop)
    approach.pressed = False
    approach.wary = False
    approach.margin = tol.RESTING_MARGIN * approach.slop
    return ever_overlap(work, a.shape, b.shape)


@kernel
def _note_overlap(state: State, pair: Pair, side: int) -> None:
    index = state.colliders.proxies[pair.proxies[1 - side]].body
    body, began = state.bodies[index], not _were_touching(state, pair)
    if began or state.events.reports_all or state.events.reports_overlaps:
        event = state.events.overlaps.append()
        event.time, event.other = state.time + state.duration, index
        event.trigger = state.colliders.proxies[pair.proxies[side]].body
    if body.waiting and state.bodies[state.colliders.proxies[pair.proxies[side]].body].releases:
        body.waiting, body.ring, body.revision = False, index, body.revision + 1
        if body.mode == Mode.DYNAMIC:
            body.velocity = body.launch
            wake(state, index)
    elif began and state.time > 0.0 and is_asleep(body):
        wake(state, index)
