"""Work out an island's velocities and displacements for a step, without changing anything yet."""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import ZERO, Spatial, Vec, greater, inner, largest, lesser, reject
from ..compiling import Chunk, inline, kernel, parallel, prefetch
from .constraints import begin_constraints, unscaled
from .contact_rows import add_contact_rows, contact_at
from .joint_rows import add_geometric_stiffness, add_joint_rows, locate, planned_pace
from .joints import planned_load
from .mass_scaling import limit_driven_forces, measure_squeeze
from .restitution import apply_restitution
from .solver_bodies import prepare_bodies
from .solver_selection import solve, suits_newton
from .state import State, slot_of
from .step_context import Island
from .threads import BODIES, CONTACTS, JOINTS

_STIFFENING_TRIES = 3


@kernel
def solve_island(state: State, island: Island) -> None:
    team, slots, joints = state.team, len(island.members), len(island.joints)
    _begin_bodies(team, 1, slots, BODIES, state, island)
    _locate_joints(team, 0, joints, JOINTS, state, island)
    for number in range(joints):
        joint = state.joints[island.joints[number]]
        add_geometric_stiffness(state, island, joint, Vec(joint.force, joint.torque, joint.tension))
    for left in range(_STIFFENING_TRIES - 1, -1, -1):
        prepare_bodies(team, 1, slots, BODIES, state, island)
        _add_rows(state, island)
        island.uses_newton = suits_newton(state, island)
        if island.is_bouncy:
            apply_restitution(state, island)
        solve(state, island, island.constraints, 1.0, state.iterations)
        _take_solution(state, island)
        for index in range(len(island.constraints.rows) if island.is_bouncy else 0):
            island.constraints.rows[index].impulse += island.impacts[index].impulse
        _weigh_joints(team, 0, joints, JOINTS, state, island)
        island.is_crushed |= island.soft.batches.colours > tol.HUB_CONTACTS
        island.is_crushed &= not island.uses_newton
        is_short = island.is_crushed and measure_squeeze(state, island)
        if not (left and (is_short or (joints > 0 and _snaps_taut(state, island)))):
            break


@parallel
def _begin_bodies(chunk: Chunk, state: State, island: Island) -> None:
    for slot in range(chunk.first, chunk.end):
        body, own = state.bodies[island.members[slot]], island.bodies[slot]
        own.least_mass = own.least_moment = body.pace = 0.0
        own.braced_mass = body.braced_mass


@parallel
def _locate_joints(chunk: Chunk, state: State, island: Island) -> None:
    for number in range(chunk.first, chunk.end):
        locate(state, island, state.joints[island.joints[number]])


@parallel
def _weigh_joints(chunk: Chunk, state: State, island: Island) -> None:
    for number in range(chunk.first, chunk.end):
        joint, block = (
            state.joints[island.joints[number]],
            island.constraints.blocks[island.contact_blocks + number],
        )
        joint.load = planned_load(state, island, block, True)
        joint.pace = planned_pace(state, island, joint)


@kernel
def _add_rows(state: State, island: Island) -> None:
    constraints, joints, mass, inertia = island.constraints, len(island.joints), 0.0, 0.0
    lightest, heaviest = math.inf, 0.0
    for slot in range(1, len(island.members)):
        own = island.bodies[slot]
        lightest, heaviest = lesser(lightest, own.mass), greater(heaviest, own.mass)
        mass, inertia = mass + own.mass, inertia + own.inertia
    island.mass, island.lightest, island.heaviest = mass, lightest, heaviest
    begin_constraints(constraints, len(island.members), inertia / mass)
    constraints.blocks.resize(island.contact_blocks + joints)
    constraints.rows.resize(island.joint_rows[joints])
    island.is_bouncy = island.is_driven = island.has_flow = island.bodies[0].is_pushed = False
    _add_contacts(state.team, 0, len(island.contacts), CONTACTS, state, island)
    _add_joints(state.team, 0, joints, JOINTS, state, island)
    if island.is_driven:
        limit_driven_forces(state, island)


@parallel
def _add_contacts(chunk: Chunk, state: State, island: Island) -> None:
    manifolds, is_bouncy, is_driven = state.colliders.manifolds, False, False
    for number in range(chunk.first, chunk.end):
        ahead, contact = contact_at(state, island, number + 2), contact_at(state, island, number)
        prefetch(contact_at(state, island, number + 4), 3)
        prefetch(manifolds[ahead.first_manifold], 9)
        for side in range(2):
            prefetch(state.bodies[ahead.host_b if side else ahead.host_a], 4)
            near = contact_at(state, island, number + 1)
            prefetch(island.bodies[slot_of(state.bodies[near.host_b if side else near.host_a])], 3)
        source, index = island.contacts[number], contact.first_manifold
        row = source.row
        for place in range(source.block, source.block + contact.blocks):
            block = island.constraints.blocks[place]
            block.source, block.first = index, row
            add_contact_rows(state, island, contact, block)
            row, index, is_driven = (
                block.end,
                manifolds[index].following,
                is_driven or block.is_driven,
            )
        is_bouncy |= contact.restitution > 0.0
        if contact.flows:
            island.has_flow = True
    if is_bouncy:
        island.is_bouncy = True
    if is_driven:
        island.is_driven = True


@parallel
def _add_joints(chunk: Chunk, state: State, island: Island) -> None:
    for number in range(chunk.first, chunk.end):
        add_joint_rows(state, island, number)


@kernel
def _take_solution(state: State, island: Island) -> None:
    """Rows assume that a body moves at its new velocity throughout a substep, which runs half of
    one ahead of its parabola. Whatever nothing holds up is spared that error, so things fall
    exactly, alone or joined together."""
    bodies, island.is_held, island.is_wild = island.bodies, False, False
    _find_pushed(state.team, 0, len(island.constraints.blocks), 4 * CONTACTS, island)
    island.is_held |= bodies[0].is_pushed
    shared, is_free = ZERO, not bodies[0].is_pushed
    for slot in range(1, len(bodies) if is_free else 0):
        shared += bodies[slot].acceleration.linear * (bodies[slot].mass / island.mass)
        locked = Vec(1.0, 1.0, 1.0) - state.bodies[island.members[slot]].free.linear
        is_free &= largest(reject(locked, state.depth)) == 0.0
    _take_changes(state.team, 1, len(bodies), BODIES, island, shared if is_free else ZERO)


@parallel
def _find_pushed(chunk: Chunk, island: Island) -> None:
    constraints = island.constraints
    for number in range(chunk.first, chunk.end):
        block = constraints.blocks[number]
        a, b = island.bodies[block.a], island.bodies[block.b]
        if block.pair < 0 and not (block.a and block.b):
            island.is_held = True
        if block.pair < 0 and block.is_anchored and constraints.rows[block.first].impulse != 0.0:
            island.bodies[0].is_pushed = True
        for index in range(block.first, 0 if a.is_pushed and b.is_pushed else block.end):
            if constraints.rows[index].impulse != 0.0:
                a.is_pushed = b.is_pushed = True
                break


@parallel
def _take_changes(chunk: Chunk, island: Island, shared: Vec) -> None:
    constraints = island.constraints
    for slot in range(chunk.first, chunk.end):
        own = island.bodies[slot]
        own.velocity += unscaled(own.mobility, constraints.change[slot])
        own.displacement += unscaled(own.mobility, constraints.travel[slot])
        if own.is_pushed:
            lead = own.acceleration - Spatial(shared, ZERO)
            own.displacement += lead * (0.5 * island.duration * constraints.substep)
        else:
            own.displacement += Spatial(ZERO, own.wobble * (0.5 * island.duration))
        if not is_in_range(own.displacement):
            island.is_wild = True


@inline
def is_in_range(way: Spatial) -> bool:
    return inner(way, way) < tol.FARTHEST * tol.FARTHEST


@kernel
def _snaps_taut(state: State, island: Island) -> bool:
    """A chain that does needs its stiffening in this very step, and is left with that."""
    for slot in range(len(island.bodies)):
        island.bodies[slot].least_mass = island.bodies[slot].least_moment = 0.0
    for number in range(len(island.joints)):
        joint = state.joints[island.joints[number]]
        add_geometric_stiffness(state, island, joint, joint.load)
    for slot in range(1, len(island.bodies)):
        own = island.bodies[slot]
        if own.least_mass > 10.0 * own.mass or own.least_moment > 10.0 * largest(own.moments):
            return True
    return False
