"""Find the contacts of the bodies that are due, and draw in all that those reach.

A sleeper is woken. A body that is already ahead in the tick is taken back, with its island.
"""

from __future__ import annotations

from ..algebra import tolerances as tol
from ..algebra.sorting import add_keyed, sort_many
from ..algebra.vec import is_still
from ..collision.broad_phase import (
    Pair,
    has_parted,
    layers_meet,
    note_gap,
    pair_key,
    remove_pair,
    replace_manifolds,
    stays_clear,
    update_pairs,
)
from ..collision.manifolds import ManifoldBuilder
from ..compiling import Chunk, entry, inline, kernel, parallel, prefetch
from ..shapes.aabb_tree import gap_between, overlap
from .bodies import list_as_due, place_proxies, retrace, share_velocity, wake
from .contact_cache import update_manifolds
from .contact_rows import describe_contact, has_surface_velocity, proxies_of
from .initial_penetration import allow_penetration
from .joints import prevents_collision
from .state import (
    Body,
    State,
    ThreadScratch,
    elapsed,
    host_of,
    is_asleep,
    is_movable,
    is_working,
    next_joint,
    other_side,
)
from .step_context import Contact
from .threads import BODIES, CONTACTS, collider_of, cover_escaped, merge_keys, worker_of
from .time_step import choose_step_length, predict_motion


@kernel
def detect_contacts(state: State, with_driven: bool) -> None:
    """It goes in waves, so that no result depends on the order in which pairs were found."""
    schedule, done = state.schedule, 0
    schedule.due.clear()
    schedule.touching.clear()
    schedule.contacts.clear()
    state.visit += 1
    while _add_due(state) > done or with_driven:
        update_pairs(state.colliders)
        schedule.reached.clear()
        schedule.listed.clear()
        # In the order of memory they are far quicker to go through, if most are wanted anyway.
        scans = done == 0 and 2 * len(schedule.due) > len(state.bodies)
        if scans:
            _update_all(state, len(state.colliders.pairs), True)
        for place in range(done, len(schedule.due)):
            if not scans:
                _follow_pairs(state, schedule.due[place].item)
            _follow_joints(state, schedule.due[place].item)
        for place in range(len(schedule.driven) if with_driven else 0):
            _follow_pairs(state, schedule.driven[place])
            _follow_joints(state, schedule.driven[place])
        _update_all(state, len(schedule.listed), False)
        done, with_driven = len(schedule.due), False
        for place in range(len(schedule.reached)):
            _activate(state, schedule.reached[place])
        if not len(schedule.reached):
            break
    sort_many(schedule.due, schedule.sorter)
    sort_many(schedule.touching, schedule.sorter)


@kernel
def _add_due(state: State) -> int:
    schedule, first = state.schedule, len(state.schedule.due)
    for place in range(len(schedule.unfinished)):
        index = schedule.unfinished[place]
        body = state.bodies[index]
        if _is_due(state, body) and body.host == index and body.visit != state.visit:
            body.visit = state.visit
            add_keyed(schedule.due, index, index)
    _look_ahead(state.team, first, len(schedule.due), BODIES, state)
    cover_escaped(state, True)
    return len(schedule.due)


@parallel
def _look_ahead(chunk: Chunk, state: State) -> None:
    for place in range(chunk.first, chunk.end):
        index = state.schedule.due[place].item
        if state.bodies[index].step_length == 0:
            choose_step_length(state, index)
        predict_motion(state, worker_of(state, chunk.thread), index)


@inline
def _is_due(state: State, host: Body) -> bool:
    return host.awake and host.clock == state.clock


@inline
def _must_join(state: State, host: Body) -> bool:
    return is_asleep(host) or (host.awake and host.clock > state.clock)


@kernel
def _follow_pairs(state: State, index: int) -> None:
    """From a host and its riders."""
    colliders = state.colliders
    while index >= 0:
        body = state.bodies[index]
        for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
            edge = colliders.proxies[number].first_edge
            while edge >= 0:
                pair = colliders.pairs[edge >> 1]
                if pair.visit != state.visit and not stays_clear(colliders, edge >> 1):
                    other = state.bodies[colliders.proxies[pair.proxies[1 - (edge & 1)]].body]
                    if body.awake or is_asleep(other):
                        pair.visit = state.visit
                        state.schedule.listed.push(edge)
                edge = pair.following[edge & 1]
        index = body.next_rider


@kernel
def _follow_joints(state: State, index: int) -> None:
    while index >= 0:
        body = state.bodies[index]
        edge = body.first_joint
        while edge >= 0:
            other = state.bodies[other_side(state, edge)].host
            if _must_join(state, state.bodies[other]) and is_working(
                state, state.joints[edge >> 1]
            ):
                state.schedule.reached.push(other)
            edge = next_joint(state, edge)
        index = body.next_rider


@kernel
def _update_all(state: State, count: int, scans: bool) -> None:
    """The listed pairs, or all those of the due bodies."""
    if not count:
        return
    for thread in range(state.team.size):
        work, own = collider_of(state, thread), state.colliders.work.narrow
        work.narrow.depth, work.narrow.elapsed = own.depth, own.elapsed
        work.manifolds.clear()
        worker_of(state, thread).contacts.clear()
    _update_some(state.team, 0, count, (3 if scans else 1) * CONTACTS, state, scans)
    merge_keys(state)
    for place in range(len(state.schedule.merged)):
        found = state.schedule.merged[place]
        contact = worker_of(state, found.item >> 32).contacts[found.item & 0xFFFFFFFF]
        _add_to_round(state, collider_of(state, found.item >> 32), contact, found.key)


@parallel
def _update_some(chunk: Chunk, state: State, scans: bool) -> None:
    worker, work = worker_of(state, chunk.thread), collider_of(state, chunk.thread)
    colliders, listed, count = state.colliders, worker.listed, 0
    listed.resize(chunk.end - chunk.first)
    for place in range(chunk.first, chunk.end):
        listed[count] = 2 * place if scans else state.schedule.listed[place]
        count += int(not (scans and stays_clear(colliders, place)))
    for place in range(count):
        prefetch(colliders.pairs[listed[min(place + 3, count - 1)] >> 1], 3)
        _prefetch_pair(state, colliders.pairs[listed[min(place + 1, count - 1)] >> 1])
        index, side = listed[place] >> 1, listed[place] & 1
        if scans:
            a, b = proxies_of(state, colliders.pairs[index])
            side = int(not _is_due(state, host_of(state, a.body)))
            if side and not _is_due(state, host_of(state, b.body)):
                continue
        _update_pair(state, worker, work, index, side)


@inline
def _prefetch_pair(state: State, pair: Pair) -> None:
    prefetch(state.colliders.manifolds[pair.first_manifold], 9)
    for side in range(2):
        prefetch(state.colliders.proxies[pair.proxies[side]], 7)


@kernel
def _update_pair(
    state: State, worker: ThreadScratch, work: ManifoldBuilder, index: int, side: int
) -> None:
    """It changes nothing but this pair. The rest is left to `_add_to_round`."""
    colliders, pair = state.colliders, state.colliders.pairs[index]
    own, other = colliders.proxies[pair.proxies[side]], colliders.proxies[pair.proxies[1 - side]]
    body, partner = state.bodies[own.body], state.bodies[other.body]
    joins, first, count = _must_join(state, state.bodies[partner.host]), len(work.manifolds), -1
    # One that may yet be drawn in will look at this pair again.
    pair.visit = -1 if joins else state.visit
    swept_box = other.swept_box if partner.awake or partner.driven else other.box
    is_near = overlap(own.swept_box, swept_box) and not (own.trigger or other.trigger)
    note_gap(colliders, pair, own, other, gap_between(own.box, other.box))
    if is_near and other.present and body.host != partner.host and may_collide(state, pair):
        count = update_manifolds(state, work, pair)
    elif pair.first_manifold >= 0:
        count, pair.cached_margin = 0, -1.0
    if count < 0 and pair.first_manifold < 0 and (is_near or not has_parted(colliders, pair)):
        pair.touching &= own.trigger or other.trigger
        return
    contact = worker.contacts.append()
    worker.keys.push(pair_key(pair.proxies[0], pair.proxies[1]))
    contact.pair, contact.own, contact.other = index, own.body, other.body
    contact.is_near, contact.joins, contact.first_new, contact.new_count = (
        is_near,
        joins,
        first,
        count,
    )
    if count < 0:
        _finish(state, work, pair, contact)


@kernel
def _finish(state: State, work: ManifoldBuilder, pair: Pair, contact: Contact) -> None:
    if pair.first_manifold >= 0:
        state.colliders.clearances[pair.index].until = 0.0
        allow_penetration(state, pair)
        describe_contact(state, work.narrow, pair, contact)
    else:
        a, b = proxies_of(state, pair)
        pair.touching, pair.allowance = pair.touching and (a.trigger or b.trigger), 0.0


@kernel
def _add_to_round(state: State, work: ManifoldBuilder, contact: Contact, key: int) -> None:
    colliders, schedule, pair = state.colliders, state.schedule, state.colliders.pairs[contact.pair]
    if contact.new_count >= 0:
        replace_manifolds(colliders, pair, work.manifolds, contact.first_new, contact.new_count)
        _finish(state, work, pair, contact)
    body = state.bodies[contact.own]
    if not contact.blocks:
        if not (contact.is_near or pair.touching) and has_parted(colliders, pair):
            remove_pair(colliders, contact.pair)
    elif not contact.joins:
        add_keyed(schedule.touching, key, len(schedule.contacts))
        schedule.contacts.push(contact)
    elif body.awake or not is_still(body.velocity) or has_surface_velocity(state, pair):
        schedule.reached.push(state.bodies[contact.other].host)


@inline
def may_collide(state: State, pair: Pair) -> bool:
    a, b = proxies_of(state, pair)
    if pair.filtered_at != state.filters:
        pair.filtered_at = state.filters
        pair.is_filtered = are_kept_apart(state, a.body, b.body)
    return layers_meet(a, b) and not pair.is_filtered


@entry
def are_kept_apart(state: State, a: int, b: int) -> bool:
    """Whether two bodies are joined, or one rides the other, or they were told not to collide."""
    one, other = state.bodies[a], state.bodies[b]
    if 0 <= one.rides == other.assembly or 0 <= other.rides == one.assembly:
        return True
    edge = state.bodies[a].first_joint if state.bodies[b].first_joint >= 0 else -1
    while edge >= 0:
        if other_side(state, edge) == b and prevents_collision(state.joints[edge >> 1]):
            return True
        edge = next_joint(state, edge)
    key, low, high = pair_key(a, b), 0, len(state.ignored)
    while low < high:
        middle = (low + high) // 2
        if state.ignored[middle] == key:
            return True
        low, high = (middle + 1, high) if state.ignored[middle] < key else (low, middle)
    return False


@kernel
def _activate(state: State, index: int) -> None:
    if is_asleep(state.bodies[index]):
        wake(state, index)
    while is_movable(state.bodies[index]) and _must_join(state, state.bodies[index]):
        body, step = state.bodies[index], state.bodies[index].step
        time = elapsed(state) - step.start
        retrace(state, step, time)
        body.velocity = step.velocity + (body.velocity - step.velocity) * (time / step.duration)
        body.coasting = body.velocity
        share_velocity(state, index)
        place_proxies(state, index, True)
        list_as_due(state, index)
        if (
            time == 0.0
        ):  # With its tries forgotten, two islands could take each other back for ever.
            body.step_length = int(tol.FINEST * step.duration / state.duration + 0.5)
        index = body.ring
