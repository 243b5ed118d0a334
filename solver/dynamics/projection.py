"""After the bodies have moved, take out the error that straight-line rows left behind.

Only poses change, so no energy of motion is added, and bodies that overlap part without flying.
An error that is new in this step goes at once; one that was there before is eased out.
"""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import TINY, ZERO, Spatial, Vec, clamp, cross, greater, length, lesser, squared
from ..compiling import Chunk, inline, kernel, parallel
from ..joints.coordinates import is_angular
from ..joints.rows import Role
from .bodies import displace
from .constraints import Block, Row, begin_constraints, scaled, unscaled
from .contact_rows import advance_of, gap_after, proxies_of
from .joint_rows import error_of, is_distance_joint, is_limit, jacobian_of, row_direction
from .joints import measure
from .machine_joints import gradient_of, is_machine
from .newton_solver import solve_newton
from .solver_bodies import inverse_mass_factor
from .solver_selection import stiffness_for
from .state import (
    WORLD,
    Body,
    Joint,
    State,
    anchors_of,
    host_of,
    is_working,
    next_joint,
    other_side,
)
from .step_context import Island
from .threads import LINKAGES, worker_for


@kernel
def project_island(state: State, island: Island) -> None:
    """The ragdolls in a heap are one island, but are corrected one by one, without contacts."""
    if island.uses_newton:
        island.movers.clear()
        island.linkage.clear()
        for slot in range(len(island.members)):
            island.movers.push(island.members[slot])
        for number in range(len(island.joints)):
            island.linkage.push(island.joints[number])
        _project(state, island, island.contact_blocks, False)
        return
    linkages = len(island.soft.locks.first_links) if len(island.joints) else 0
    _project_linkages(state.team, 0, linkages, LINKAGES, state, island)


@parallel
def _project_linkages(chunk: Chunk, state: State, island: Island) -> None:
    room, locks = worker_for(state, island, chunk).island, island.soft.locks
    if room.thread != island.thread:
        room.duration = island.duration
    for linkage in range(chunk.first, chunk.end):
        block = island.constraints.blocks[locks.first_block + locks.first_links[linkage]]
        project_linkage(state, room, island.members[block.a if block.a else block.b], True)


@kernel
def project_linkage(state: State, island: Island, first: int, is_soft: bool) -> None:
    """All that is joined to this host, unless that was done since `state.visit` last went up."""
    movers, linkage = island.movers, island.linkage
    if state.bodies[first].visit == state.visit:
        return
    movers.clear()
    linkage.clear()
    movers.push(WORLD)
    movers.push(first)
    state.bodies[first].visit, place = state.visit, 1
    while place < len(movers):
        index, place = movers[place], place + 1
        while index >= 0:
            edge = state.bodies[index].first_joint
            while edge >= 0:
                joint = state.joints[edge >> 1]
                other = state.bodies[other_side(state, edge)].host
                if joint.visit != state.visit and is_working(state, joint):
                    joint.visit = state.visit
                    linkage.push(edge >> 1)
                    if state.bodies[other].awake and state.bodies[other].visit != state.visit:
                        state.bodies[other].visit = state.visit
                        movers.push(other)
                edge = next_joint(state, edge)
            index = state.bodies[index].next_rider
    _project(state, island, 0, is_soft)


@kernel
def _project(state: State, island: Island, contacts: int, is_soft: bool) -> None:
    """The movers, for the linkage and that many of the island's contacts."""
    constraints, last_worst = island.side_constraints, math.inf
    for slot in range(1, len(island.movers)):
        state.bodies[island.movers[slot]].mover = slot
    leeway, left, pull = 0.0, 1.0, tol.JOINT_PULL * island.duration
    for done in range(tol.PROJECTION_PASSES):
        begin_constraints(constraints, len(island.movers), 1.0)
        worst, total, widest = _add_errors(state, island, contacts, is_soft)
        if worst <= 1.0 or worst > 0.9 * last_worst or left < 1e-3:
            return
        last_worst = worst if done else math.inf
        if not done:
            leeway = 2.0 * widest
            _find_mobilities(state, island)
        _scale_rows(state, island)
        # The velocity solver, over one second and without friction, finds displacements as well.
        solve_newton(island.newton, island.system, constraints, 1.0, 1)
        used, excess = 0.0, 1.0  # A wedged body would shoot out for a tiny gain.
        for slot in range(1, len(island.movers)):
            constraints.change[slot] = move = unscaled(
                island.mobilities[slot], constraints.change[slot]
            )
            body = state.bodies[island.movers[slot]]
            if body.first_joint < 0:  # No contacts were looked for beyond its margin.
                used = greater(used, length(move.linear) / (leeway + tol.ASTRAY * body.thickness))
            farthest = body.reach + length(body.step.displacement.linear) + pull
            excess = greater(excess, length(move.linear) / (lesser(4.0 * total, farthest) + TINY))
            excess = greater(excess, length(move.angular) / tol.LARGEST_TURN)
        excess = greater(excess, used / left)
        left -= used / excess
        for slot in range(1, len(island.movers)):
            move = constraints.change[slot] * (1.0 / excess)
            displace(state, island.movers[slot], move)
            state.bodies[island.movers[slot]].step.displacement += move


@inline
def _mover_of(host: Body) -> int:
    return host.mover if host.awake else 0


@kernel
def _begin_block(state: State, island: Island, a: Body, b: Body, slop: float) -> Block:
    constraints = island.side_constraints
    block = constraints.blocks.append()
    block.a = _mover_of(a)
    block.b = _mover_of(b)
    block.slop = slop
    block.first = len(constraints.rows)
    block.end = block.normals_end = block.first
    return block


@kernel
def _add_row(
    state: State, island: Island, block: Block, linear: Vec, turn_a: Vec, turn_b: Vec, error: float
) -> Row:
    """Its Jacobian is not scaled yet."""
    row = island.side_constraints.rows.append()
    row.a, row.b = Spatial(-linear, -turn_a), Spatial(linear, turn_b)
    row.rate, row.upper = error, math.inf
    block.end = block.normals_end = block.end + 1
    return row


@kernel
def _add_errors(
    state: State, island: Island, contacts: int, is_soft: bool
) -> tuple[float, float, float]:
    """Returns the worst in tolerances. Then in metres or radians, the sum of each block's worst,
    and the greatest."""
    worst, total, widest = 0.0, 0.0, 0.0
    for number in range(contacts):
        source = island.constraints.blocks[number]
        manifold = state.colliders.manifolds[source.source]
        proxy_a, proxy_b = proxies_of(state, state.colliders.pairs[source.pair])
        a = host_of(state, proxy_a.body)
        b = host_of(state, proxy_b.body)
        normal = manifold.normal
        block, wrong = _begin_block(state, island, a, b, source.slop), 0.0
        block.pair, block.is_driven = source.pair, source.is_driven
        of_a, of_b = advance_of(state, island, a, normal), advance_of(state, island, b, normal)
        for each in range(manifold.count):
            point, start = manifold.points[each], island.constraints.rows[source.first + each].gap
            excuse = lesser(start + tol.PUSH_SPEED * state.metre * island.duration, 0.0)
            excuse = 0.0 if a.has_stepped or b.has_stepped else excuse
            error = gap_after(island, of_a, of_b, point) - excuse
            block.is_eased |= excuse < 0.0
            turn_a = cross(point.on_a - of_a.centre, normal)
            _add_row(
                state,
                island,
                block,
                normal,
                turn_a,
                cross(point.on_b - of_b.centre, normal),
                error,
            )
            wrong = greater(wrong, -error)
        worst = greater(worst, wrong / (tol.CONTACT_TOLERANCE * block.slop))
        total, widest = total + wrong, greater(widest, wrong)
    for number in range(len(island.linkage)):
        own_worst, wrong = _add_joint_errors(
            state, island, state.joints[island.linkage[number]], is_soft
        )
        worst, total, widest = greater(worst, own_worst), total + wrong, greater(widest, wrong)
    return worst, total, widest


@kernel
def _add_joint_errors(
    state: State, island: Island, joint: Joint, is_soft: bool
) -> tuple[float, float]:
    a, b, pose = host_of(state, joint.a), host_of(state, joint.b), measure(state, joint)
    block = _begin_block(state, island, a, b, lesser(a.slop, b.slop))
    anchor = anchors_of(state, joint)[1]
    pull, worst, most = tol.JOINT_PULL * island.duration, 0.0, 0.0
    for index in range(joint.first_row, joint.first_row + joint.row_count):
        own = state.joint_rows[index]
        is_lock = own.role == Role.LOCK
        turns = is_angular(own.coordinate)
        start = own.start_error
        if not (is_lock or is_limit(own)):
            continue
        give = (tol.SOFT_ANGULAR_GIVE if turns else tol.SOFT_GIVE) if is_soft else 0.0
        excuse = start - clamp(start, -pull, pull) if is_lock else lesser(start + pull, -give)
        error = error_of(joint, own, pose) + own.excess - excuse
        linear, turn_a, turn_b = jacobian_of(
            own, row_direction(own, pose), anchor - a.position, anchor - b.position
        )
        row = _add_row(state, island, block, linear, turn_a, turn_b, error)
        if is_machine(state, joint):
            gradient = gradient_of(state, joint, own, island.duration, True)
            error = gradient.error - excuse
            row.a, row.b, row.rate = gradient.on_a, gradient.on_b, error
        row.is_angular, row.lower = turns, -math.inf if is_lock else 0.0
        wrong = abs(error) if is_lock else -error
        tolerance = (tol.LOCK_TOLERANCE if is_lock else tol.LIMIT_TOLERANCE) * block.slop
        worst = greater(worst, wrong / (tolerance * (tol.RADIANS_PER_METRE if turns else 1.0)))
        most = greater(most, wrong)
    return worst, most


@kernel
def _find_mobilities(state: State, island: Island) -> None:
    """A nearly taut chain could take up a tiny error by swinging its light links wildly, which no
    straight-line row describes. So here, links are as hard to turn as all are to move."""
    leverage = island.leverage
    first = state.bodies[island.movers[1]]
    leverage.resize(len(island.movers))
    island.mobilities.resize(len(island.movers))
    island.mobilities[0], mass, inertia = island.mobilities[-1], 0.0, 0.0
    for slot in range(1, len(island.movers)):
        body, leverage[slot] = state.bodies[island.movers[slot]], ZERO
        own = greater(body.mass, body.least_mass)
        mass += own
        inertia += own * (squared(body.position - first.position) + body.reach * body.reach)
    leverage[0] = ZERO
    for number in range(len(island.linkage)):
        joint = state.joints[island.linkage[number]]
        strings = 1.0 if is_distance_joint(state, joint) else 0.0
        leverage[_mover_of(host_of(state, joint.a))] += Vec(strings, squared(joint.lever_a), 0.0)
        leverage[_mover_of(host_of(state, joint.b))] += Vec(strings, squared(joint.lever_b), 0.0)
    for slot in range(1, len(island.movers)):
        least = leverage[slot] * mass
        island.mobilities[slot] = inverse_mass_factor(
            state.bodies[island.movers[slot]], least.x, least.y
        )
    island.moved_mass, island.moved_inertia = mass, inertia


@kernel
def _scale_rows(state: State, island: Island) -> None:
    constraints = island.side_constraints
    constraints.spread = island.moved_inertia / island.moved_mass
    for number in range(len(constraints.blocks)):
        block = constraints.blocks[number]
        block.stiffness = tol.STIFFNESS * island.moved_mass
        if block.pair >= 0:
            block.stiffness = tol.CONTACT_STIFFNESS * stiffness_for(island, block)
        for index in range(block.first, block.end):
            row = constraints.rows[index]
            row.a = scaled(island.mobilities[block.a], row.a.linear, row.a.angular)
            row.b = scaled(island.mobilities[block.b], row.b.linear, row.b.angular)
