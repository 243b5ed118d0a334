"""Islands: the groups of due bodies that act on each other.

Bodies and pairs stand in the order of their indices, which no other body can change.
"""

from __future__ import annotations

from ..algebra import tolerances as tol
from ..algebra.sorting import find, join, separate_all
from ..compiling import inline, kernel
from .contact_rows import parts_of
from .state import WORLD, Body, State, host_of, is_working, next_joint, other_side


@kernel
def find_islands(state: State) -> None:
    schedule, count = state.schedule, len(state.schedule.due)
    separate_all(schedule.islands, count)
    schedule.next_body.resize(count)
    schedule.first_pair.resize(count)
    schedule.next_pair.resize(len(schedule.touching))
    state.visit += 1
    for place in range(count):
        state.bodies[schedule.due[place].item].slot = place
        schedule.next_body[place] = schedule.first_pair[place] = -1
    for place in range(len(schedule.touching)):
        a, b = parts_of(state, state.colliders.pairs[schedule.touching[place].item])
        _link(state, state.bodies[a.body], state.bodies[b.body])
    for place in range(count):
        index = schedule.due[place].item
        while index >= 0:
            edge = state.bodies[index].first_joint
            while edge >= 0:
                if is_working(state, state.joints[edge >> 1]):
                    _link(state, state.bodies[index], state.bodies[other_side(state, edge)])
                edge = next_joint(state, edge)
            index = state.bodies[index].next_rider
    for place in range(count - 1, -1, -1):
        first = find(schedule.islands, place)
        if first != place:
            schedule.next_body[place], schedule.next_body[first] = schedule.next_body[first], place
    for place in range(len(schedule.touching) - 1, -1, -1):
        a, b = parts_of(state, state.colliders.pairs[schedule.touching[place].item])
        host = host_of(state, a.body if state.bodies[a.body].awake else b.body)
        first = find(schedule.islands, host.slot)
        schedule.next_pair[place], schedule.first_pair[first] = schedule.first_pair[first], place


@inline
def _link(state: State, a: Body, b: Body) -> None:
    if not a.awake:
        a, b = b, a
    own = state.bodies[a.host].slot
    if b.awake:
        join(state.schedule.islands, own, state.bodies[b.host].slot)
    elif b.pinned:
        bridge = state.bodies[b.bridge]
        if bridge.visit != state.visit:
            bridge.visit, bridge.visitor = state.visit, own
        join(state.schedule.islands, own, bridge.visitor)


@kernel
def load_island(state: State, first: int) -> bool:
    """Make the one that begins at this place among the due `state.island`, if one does."""
    schedule, island, place = state.schedule, state.island, first
    if schedule.islands[first] != first:
        return False
    island.members.clear()
    island.pairs.clear()
    island.joints.clear()
    island.members.push(WORLD)
    island.stride, island.true_mass = tol.FINEST, 0.0
    state.visit += 1
    while place >= 0:
        index = schedule.due[place].item
        state.bodies[index].slot = len(island.members)
        island.members.push(index)
        island.true_mass += state.bodies[index].mass
        _add_joints(state, index)
        place = schedule.next_body[place]
    place = schedule.first_pair[first]
    while place >= 0:
        island.pairs.push(schedule.touching[place].item)
        a, b = parts_of(state, state.colliders.pairs[schedule.touching[place].item])
        _keep_pace_with(state, host_of(state, a.body))
        _keep_pace_with(state, host_of(state, b.body))
        place = schedule.next_pair[place]
    island.bodies.resize(len(island.members))
    island.bodies[0] = island.bodies[-1]
    island.duration = state.duration * island.stride / tol.FINEST
    return True


@inline
def _keep_pace_with(state: State, host: Body) -> None:
    if (host.awake or host.driven) and host.stride < state.island.stride:
        state.island.stride = host.stride


@kernel
def _add_joints(state: State, index: int) -> None:
    """Those of a host and its riders."""
    _keep_pace_with(state, state.bodies[index])
    while index >= 0:
        edge = state.bodies[index].first_joint
        while edge >= 0:
            joint = state.joints[edge >> 1]
            if joint.visit != state.visit and is_working(state, joint):
                joint.visit = state.visit
                state.island.joints.push(edge >> 1)
                _keep_pace_with(state, host_of(state, other_side(state, edge)))
            edge = next_joint(state, edge)
        index = state.bodies[index].next_rider
