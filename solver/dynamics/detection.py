"""Find the contacts of the bodies that are due, and draw in all that those reach.

A sleeper is woken. A body that is already ahead in the tick is taken back, with its island.
"""

from __future__ import annotations

from ..algebra.sorting import add_keyed, sort
from ..algebra.vec import is_still
from ..collision.parts import (
    Pair,
    drop_manifolds,
    has_parted,
    layers_meet,
    note_gap,
    pair_key,
    remove_pair,
    stays_clear,
    update_pairs,
)
from ..compiling import entry, inline, kernel
from ..shapes.tree import gap_between, overlap
from .bodies import list_as_due, place_parts, retrace, share_velocity, wake
from .contact_rows import is_stirred, parts_of
from .contacts import update_manifolds
from .joints import parts_bodies
from .state import (
    Body,
    State,
    elapsed,
    host_of,
    is_asleep,
    is_movable,
    is_working,
    next_joint,
    other_side,
)
from .time_step import choose_stride, foresee


@kernel
def detect(state: State, with_driven: bool) -> None:
    """It goes in waves, so that no result depends on the order in which pairs were found."""
    schedule, done = state.schedule, 0
    schedule.due.clear()
    schedule.touching.clear()
    state.visit += 1
    while _add_due(state) > done or with_driven:
        update_pairs(state.colliders)
        schedule.reached.clear()
        # In the order of memory they are far quicker to go through, if most are wanted anyway.
        scans = done == 0 and 2 * len(schedule.due) > len(state.bodies)
        if scans:
            _scan_pairs(state)
        for place in range(done, len(schedule.due)):
            if not scans:
                _follow_pairs(state, schedule.due[place].item)
            _follow_joints(state, schedule.due[place].item)
        for place in range(len(schedule.driven) if with_driven else 0):
            _follow_pairs(state, schedule.driven[place])
            _follow_joints(state, schedule.driven[place])
        done, with_driven = len(schedule.due), False
        for place in range(len(schedule.reached)):
            _draw_in(state, schedule.reached[place])
        if not len(schedule.reached):
            break
    sort(schedule.due)
    sort(schedule.touching)


@kernel
def _add_due(state: State) -> int:
    schedule = state.schedule
    for place in range(len(schedule.unfinished)):
        index = schedule.unfinished[place]
        body = state.bodies[index]
        if _is_due(state, body) and body.host == index and body.visit != state.visit:
            body.visit = state.visit
            add_keyed(schedule.due, index, index)
            if body.stride == 0:
                choose_stride(state, index)
            foresee(state, index)
    return len(schedule.due)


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
        for number in range(body.first_part, body.first_part + body.part_count):
            edge = colliders.parts[number].first_edge
            while edge >= 0:
                place, side, pair = edge >> 1, edge & 1, colliders.pairs[edge >> 1]
                edge = pair.following[side]
                if pair.visit != state.visit and not stays_clear(colliders, pair):
                    _examine(state, place, side)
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
def _scan_pairs(state: State) -> None:
    """The same as following those of all that are due."""
    parts, pairs = state.colliders.parts, state.colliders.pairs
    for index in range(len(pairs)):
        if pairs[index].parts[0] < 0 or stays_clear(state.colliders, pairs[index]):
            continue
        for side in range(2):
            if _is_due(state, host_of(state, parts[pairs[index].parts[side]].body)):
                _examine(state, index, side)
                break


@kernel
def _examine(state: State, index: int, side: int) -> None:
    colliders, pair = state.colliders, state.colliders.pairs[index]
    own, other = colliders.parts[pair.parts[side]], colliders.parts[pair.parts[1 - side]]
    body, partner = state.bodies[own.body], state.bodies[other.body]
    if not (body.awake or is_asleep(partner)):
        return
    joins = _must_join(state, state.bodies[partner.host])
    # One that may yet be drawn in will look at this pair again.
    pair.visit = -1 if joins else state.visit
    path = other.path if partner.awake or partner.driven else other.box
    is_near = overlap(own.path, path) and not (own.trigger or other.trigger)
    note_gap(pair, own, other, gap_between(own.box, other.box))
    if is_near and other.present and body.host != partner.host and may_collide(state, pair):
        update_manifolds(state, pair)
    elif pair.first_manifold >= 0:
        drop_manifolds(colliders, pair)
        pair.cached_margin = -1.0
    if pair.first_manifold < 0:
        pair.touching &= own.trigger or other.trigger
        pair.allowance = 0.0
        if not (is_near or pair.touching) and has_parted(colliders, pair):
            remove_pair(colliders, index)
        return
    pair.clear_until = 0.0
    if not joins:
        add_keyed(state.schedule.touching, pair_key(pair.parts[0], pair.parts[1]), index)
    elif body.awake or not is_still(body.velocity) or is_stirred(state, pair):
        state.schedule.reached.push(partner.host)


@inline
def may_collide(state: State, pair: Pair) -> bool:
    a, b = parts_of(state, pair)
    if pair.filtered_at != state.filters:
        pair.filtered_at = state.filters
        pair.is_filtered = are_kept_apart(state, a.body, b.body)
    return layers_meet(a, b) and not pair.is_filtered


@entry
def are_kept_apart(state: State, a: int, b: int) -> bool:
    """Whether two bodies are joined, or were told not to collide."""
    edge = state.bodies[a].first_joint if state.bodies[b].first_joint >= 0 else -1
    while edge >= 0:
        if other_side(state, edge) == b and parts_bodies(state.joints[edge >> 1]):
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
def _draw_in(state: State, index: int) -> None:
    if is_asleep(state.bodies[index]):
        wake(state, index)
    while is_movable(state.bodies[index]) and _must_join(state, state.bodies[index]):
        body, step = state.bodies[index], state.bodies[index].step
        time = elapsed(state) - step.start
        retrace(state, step, time)
        body.velocity = step.velocity + (body.velocity - step.velocity) * (time / step.duration)
        body.coasting = body.velocity
        share_velocity(state, index)
        place_parts(state, index, True)
        list_as_due(state, index)
        index = body.ring
