"""Work out an island's velocities and displacements for a step, without changing anything yet."""

from __future__ import annotations

import math

from ..algebra.vec import ZERO, Spatial, Vec, greater, largest, lesser, reject, squared
from ..compiling import inline, kernel
from .bounces import bounce
from .contact_rows import add_contact_rows
from .crushing import limit_presses, weigh_squeeze
from .joint_rows import add_joint_rows, locate, stiffen
from .joints import planned_load
from .problem import begin_problem, unscaled
from .solver_bodies import prepare_bodies
from .solver_selection import solve, suits_newton
from .state import Island, State

_STIFFENING_TRIES = 3


@kernel
def plan(state: State) -> None:
    island = state.island
    _loosen(island)
    for number in range(len(island.joints)):
        joint = state.joints[island.joints[number]]
        locate(state, joint)
        stiffen(state, joint, Vec(joint.force, joint.torque, joint.tension))
    for slot in range(1, len(island.members)):
        island.bodies[slot].braced_mass = state.bodies[island.members[slot]].braced_mass
    for left in range(_STIFFENING_TRIES - 1, -1, -1):
        prepare_bodies(state)
        is_bouncy = _add_rows(state)
        island.uses_newton = suits_newton(state)
        if is_bouncy:
            bounce(state)
        solve(state, island.problem, 1.0, state.iterations)
        _take_solution(state)
        for index in range(len(island.problem.rows) if is_bouncy else 0):
            island.problem.rows[index].impulse += island.impacts[index].impulse
        island.is_crushed &= not island.uses_newton
        is_short = weigh_squeeze(state)
        if not (left and (is_short or (len(island.joints) > 0 and _snaps_taut(state)))):
            break


@inline
def _loosen(island: Island) -> None:
    for slot in range(len(island.bodies)):
        island.bodies[slot].least_mass = island.bodies[slot].least_moment = 0.0


@kernel
def _add_rows(state: State) -> bool:
    """Returns whether any contact has restitution."""
    island, first, inertia = state.island, state.bodies[state.island.members[1]].position, 0.0
    island.mass, island.lightest, island.heaviest = 0.0, math.inf, 0.0
    for slot in range(1, len(island.members)):
        body, mass = state.bodies[island.members[slot]], island.bodies[slot].mass
        island.lightest = lesser(island.lightest, mass)
        island.heaviest = greater(island.heaviest, mass)
        island.mass += mass
        inertia += mass * (squared(body.position - first) + body.reach * body.reach)
    begin_problem(island.problem, len(island.members), inertia / island.mass)
    is_bouncy = island.is_driven = False
    for number in range(len(island.pairs)):
        index = state.colliders.pairs[island.pairs[number]].first_manifold
        while index >= 0:
            add_contact_rows(state, island.pairs[number], index)
            block = island.problem.blocks[len(island.problem.blocks) - 1]
            is_bouncy |= block.restitution > 0.0
            island.is_driven |= block.is_driven
            index = state.colliders.manifolds[index].following
    if island.is_driven:
        limit_presses(state)
    for number in range(len(island.joints)):
        add_joint_rows(state, island.joints[number])
    return is_bouncy


@kernel
def _take_solution(state: State) -> None:
    """Rows assume that a body moves at its new velocity throughout a substep, which runs half of
    one ahead of its parabola. Whatever nothing holds up is spared that error, so things fall
    exactly, alone or joined together."""
    island, problem, bodies = state.island, state.island.problem, state.island.bodies
    for slot in range(len(bodies)):
        bodies[slot].is_pushed = False
    is_tied = False
    for number in range(len(problem.blocks)):
        block = problem.blocks[number]
        is_tied |= block.pair < 0 and not (block.a and block.b)
        for index in range(block.first, block.end):
            if problem.rows[index].impulse != 0.0:
                bodies[block.a].is_pushed = bodies[block.b].is_pushed = True
                break
    island.is_held = is_tied or bodies[0].is_pushed
    shared, is_free = ZERO, not bodies[0].is_pushed
    for slot in range(1, len(bodies)):
        shared += bodies[slot].acceleration.linear * (bodies[slot].mass / island.mass)
        locked = Vec(1.0, 1.0, 1.0) - state.bodies[island.members[slot]].free.linear
        is_free &= largest(reject(locked, state.depth)) == 0.0
    for slot in range(1, len(bodies)):
        own = bodies[slot]
        own.velocity += unscaled(own.mobility, problem.change[slot])
        own.displacement += unscaled(own.mobility, problem.travel[slot])
        if own.is_pushed:
            lead = own.acceleration - Spatial(shared if is_free else ZERO, ZERO)
            own.displacement += lead * (0.5 * island.duration * problem.substep)
        else:
            own.displacement += Spatial(ZERO, own.wobble * (0.5 * island.duration))


@kernel
def _snaps_taut(state: State) -> bool:
    """A chain that does needs its stiffening in this very step, and is left with that."""
    island, blocks = state.island, state.island.problem.blocks
    _loosen(island)
    for number in range(len(blocks) - len(island.joints), len(blocks)):
        stiffen(
            state, state.joints[blocks[number].source], planned_load(state, blocks[number], True)
        )
    for slot in range(1, len(island.bodies)):
        own = island.bodies[slot]
        if own.least_mass > 10.0 * own.mass or own.least_moment > 10.0 * largest(own.moments):
            return True
    return False
