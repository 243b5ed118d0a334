"""Islands: the groups of due bodies that act on each other.

Bodies and pairs stand in the order of their indices, which no other body can change.
"""

from __future__ import annotations

from ..algebra import tolerances as tol
from ..algebra.union_find import find, join, separate_all
from ..compiling import inline, kernel
from .joints import is_breakable
from .state import WORLD, Body, State, host_of, is_working, next_joint, other_side
from .step_context import Island


@kernel
def find_islands(state: State) -> None:
    schedule, count = state.schedule, len(state.schedule.due)
    separate_all(schedule.islands, count)
    schedule.next_body.resize(count)
    schedule.first_pair.resize(count)
    schedule.sizes.resize(count)
    schedule.firsts.clear()
    schedule.next_pair.resize(len(schedule.touching))
    state.visit += 1
    for place in range(count):
        state.bodies[schedule.due[place].item].slot = place
        schedule.next_body[place] = schedule.first_pair[place] = -1
        schedule.sizes[place] = 1
    for place in range(len(schedule.touching)):
        contact = schedule.contacts[schedule.touching[place].item]
        _link(state, state.bodies[contact.own], state.bodies[contact.other])
    for place in range(count):
        index = schedule.due[place].item
        while index >= 0:
            edge = state.bodies[index].first_joint
            while edge >= 0:
                if is_working(state, state.joints[edge >> 1]):
                    _link(state, state.bodies[index], state.bodies[other_side(state, edge)])
                    schedule.sizes[place] += 3
                edge = next_joint(state, edge)
            index = state.bodies[index].next_rider
    for place in range(count - 1, -1, -1):
        first = find(schedule.islands, place)
        if first != place:
            schedule.next_body[place], schedule.next_body[first] = schedule.next_body[first], place
            schedule.sizes[first] += schedule.sizes[place]
    for place in range(len(schedule.touching) - 1, -1, -1):
        contact = schedule.contacts[schedule.touching[place].item]
        first = find(schedule.islands, host_of(state, contact.own).slot)
        schedule.next_pair[place], schedule.first_pair[first] = schedule.first_pair[first], place
        schedule.sizes[first] += 2 * contact.blocks
    for place in range(count):
        if schedule.islands[place] == place:
            schedule.firsts.push(place)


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
def load_island(state: State, island: Island, first: int) -> None:
    """The one that begins at this place among the due."""
    schedule, place, blocks, rows = state.schedule, first, 0, 0
    island.members.clear()
    island.contacts.clear()
    island.joints.clear()
    island.joint_rows.clear()
    island.members.push(WORLD)
    island.first, island.step_length, island.true_mass, island.is_apart = (
        first,
        tol.FINEST,
        0.0,
        True,
    )
    while place >= 0:
        index = schedule.due[place].item
        state.bodies[index].slot = len(island.members)
        island.members.push(index)
        island.true_mass += state.bodies[index].mass
        _add_joints(state, island, index)
        place = schedule.next_body[place]
    place = schedule.first_pair[first]
    while place >= 0:
        contact, source = schedule.contacts[schedule.touching[place].item], island.contacts.append()
        source.contact, source.block, source.row = schedule.touching[place].item, blocks, rows
        blocks, rows = blocks + contact.blocks, rows + contact.rows
        _keep_pace_with(island, host_of(state, contact.other))
        place = schedule.next_pair[place]
    island.contact_blocks = blocks
    island.joint_rows.push(rows)
    for number in range(len(island.joints)):
        rows += state.joints[island.joints[number]].row_count
        island.joint_rows.push(rows)
    island.bodies.resize(len(island.members))
    island.bodies[0] = island.bodies[-1]
    island.duration = state.duration * island.step_length / tol.FINEST


@inline
def _keep_pace_with(island: Island, host: Body) -> None:
    if (host.awake or host.driven) and host.step_length < island.step_length:
        island.step_length = host.step_length


@kernel
def _add_joints(state: State, island: Island, index: int) -> None:
    """Those of a host and its riders. One between two members is taken from its side B."""
    _keep_pace_with(island, state.bodies[index])
    while index >= 0:
        edge = state.bodies[index].first_joint
        while edge >= 0:
            joint, other = state.joints[edge >> 1], host_of(state, other_side(state, edge))
            if (edge & 1 or not other.awake) and is_working(state, joint):
                island.joints.push(edge >> 1)
                island.is_apart &= not (other.driven or is_breakable(joint))
                _keep_pace_with(island, other)
            edge = next_joint(state, edge)
        index = state.bodies[index].next_rider
