"""Hand each island to the solver that suits it."""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import (
    STILL,
    TINY,
    clamp,
    cross,
    dot,
    greater,
    inner,
    is_zero,
    length,
    lesser,
    unit,
)
from ..compiling import inline, kernel
from .constraints import Block, Constraints
from .newton_solver import keep_forces, solve_newton
from .soft_step import solve_soft_step
from .state import State
from .step_context import Island
from .time_step import fall_rate


@kernel
def suits_newton(state: State, island: Island) -> bool:
    """It is exact, but its cost follows the closed loops that contacts make."""
    blocks = island.constraints.blocks
    links, contacts, is_crushed = 0, 0, False
    for number in range(len(blocks)):
        block = blocks[number]
        if block.a and block.b:
            links, contacts = links + 1, contacts + int(block.pair >= 0)
            is_crushed |= island.heaviest > tol.CRUSHING * island.lightest and _is_crushing(
                state, island, block
            )
    is_loaded = len(island.joints) > 0 or island.heaviest > tol.UNEVEN * island.lightest
    affordable, island.is_crushed = tol.LOADED_LOOPS if is_loaded else tol.LOOPS, is_crushed
    if len(island.joints) and island.heaviest > tol.HOISTING * island.lightest:
        affordable = tol.HOISTING_LOOPS
    return lesser(links - len(island.members) + 2, contacts) <= affordable * state.newton_loops


@kernel
def _is_crushing(state: State, island: Island, block: Block) -> bool:
    """A far heavier body bears down on the contact, and is not just ploughing through sideways."""
    a, b = island.bodies[block.a], island.bodies[block.b]
    if block.pair < 0 or greater(a.mass, b.mass) <= tol.CRUSHING * lesser(a.mass, b.mass):
        return False
    heavy, normal = a if a.mass > b.mass else b, state.colliders.manifolds[block.source].normal
    down = unit(heavy.acceleration.linear)
    bears = dot(down, normal if a.mass > b.mass else -normal) > 0.5
    return bears and length(cross(heavy.velocity.linear, down)) < tol.PLOUGHING_SPEED


@inline
def stiffness_for(island: Island, block: Block) -> float:
    """From the most that a row could be asked to move. An old overlap gives way to other contacts,
    or easing it could press a second body into the ground."""
    is_crowded = block.pair >= 0 and len(island.constraints.blocks) > tol.CROWDED_BLOCKS
    is_soft = is_crowded or block.is_eased
    stiffness = island.mass * (tol.SOFT_STIFFNESS if is_soft else tol.STIFFNESS)
    if island.is_driven and block.pair >= 0 and not (block.a and block.b):
        return stiffness * (1.0 if block.is_driven else tol.SCENERY_FIRMNESS)
    return stiffness


@kernel
def solve(
    state: State, island: Island, constraints: Constraints, firmness: float, effort: int
) -> None:
    """What Newton's method cannot settle is left to the soft step."""
    duration, least_rate = island.duration, tol.SUBSTEP_RATE
    constraints.substep, island.soft.batches.colours = duration, 0
    if _is_idle(constraints, duration):
        return
    for number in range(len(constraints.blocks) - 1, -1, -1):
        block = constraints.blocks[number]
        if block.pair >= 0 and not island.uses_newton:
            break
        block.stiffness = firmness * stiffness_for(island, block)
    is_uneven = island.heaviest >= tol.CRUSHING * island.lightest
    if island.uses_newton:
        settled = solve_newton(island.newton, island.system, constraints, duration, effort)
        # Under a crushing weight, an unfinished descent is far better, unless it makes energy.
        if settled or (is_uneven and island.newton.work <= 0.0):
            keep_forces(constraints, duration)
            return
        least_rate = tol.FALLBACK_RATE
    rate = greater(_steady_rate(state, island, constraints), least_rate)
    if is_uneven:
        _adapt_substeps(constraints, duration)
    island.soft.batches.unit_mass = math.sqrt(island.lightest) * math.sqrt(island.heaviest)
    island.soft.discs = int(is_zero(state.depth))
    island.soft.push_speed = tol.PUSH_SPEED * state.metre
    substeps = effort * math.ceil(greater(duration * rate - 1e-6, 1.0))
    solve_soft_step(state.team, island.soft, island.system, constraints, duration, substeps)


@kernel
def _is_idle(constraints: Constraints, duration: float) -> bool:
    """Bodies that fall side by side have contacts, of which none will close."""
    for number in range(len(constraints.blocks)):
        block = constraints.blocks[number]
        if block.pair < 0:
            return False
        for index in range(block.first, block.end):
            row = constraints.rows[index]
            room = row.gap + duration * lesser(row.rate + duration * lesser(row.drift, 0.0), 0.0)
            if row.force != 0.0 or (row.upper > 0.0 and room <= 0.0):
                return False
    return True


@kernel
def _adapt_substeps(constraints: Constraints, duration: float) -> None:
    """Scale down starting forces that would give energy.

    What stopped a heavy body in the last step would hurl a light one, and a few passes cannot take
    that back in time. A steady load gives half of the energy that it takes.
    """
    change, taken, given = constraints.change, 0.0, 0.0
    for slot in range(len(change)):
        change[slot] = STILL
    for number in range(len(constraints.blocks)):
        block = constraints.blocks[number]
        for index in range(block.first, block.end):
            row = constraints.rows[index]
            change[block.a] += row.a * (row.force * duration)
            change[block.b] += row.b * (row.force * duration)
            taken -= row.force * duration * (row.rate + duration * row.drift)
    for slot in range(len(change)):
        given += 0.5 * inner(change[slot], change[slot])
    for index in range(len(constraints.rows) if given > 4.0 * abs(taken) else 0):
        constraints.rows[index].force *= abs(taken) / (2.0 * given)


@kernel
def _steady_rate(state: State, island: Island, constraints: Constraints) -> float:
    """A stiffness that followed the load's every swing would pump that swing up.

    So the rate comes down slowly, and stops short of the need. Else a need close to a whole number
    of substeps would switch between two, and each switch jolts the pile.
    """
    need, rate, reach = _needed_rate(state, island, constraints), 0.0, math.inf
    for slot in range(1, len(island.members)):
        body = state.bodies[island.members[slot]]
        rate, reach = greater(rate, body.substep_rate), lesser(reach, body.reach)
    fastest = greater(tol.FASTEST_RATE, tol.MOST_SUBSTEPS * fall_rate(state, reach))
    last = rate / (1.0 - island.duration / tol.RATE_MEMORY)
    rate = greater(need, clamp(tol.RATE_HOLD * need, rate, last))
    rate = lesser(rate, tol.FASTEST_JOINTED_RATE if len(island.joints) else fastest)
    for slot in range(1, len(island.members)):
        state.bodies[island.members[slot]].substep_rate = rate
    return rate


@kernel
def _needed_rate(state: State, island: Island, constraints: Constraints) -> float:
    """Soft contacts are springs whose stiffness grows with the square of the substep rate.

    Take enough substeps that neither any one contact nor a whole stack sinks by much.
    """
    bodies, deepest, stored, borne, most = island.bodies, 0.0, 0.0, 0.0, 0.0
    for number in range(len(constraints.blocks)):
        block, force = constraints.blocks[number], constraints.blocks[number].pressure
        sag = tol.SAG * force * (1.0 / bodies[block.a].mass + 1.0 / bodies[block.b].mass)
        deepest = greater(
            deepest, sag / lesser(tol.DEEPEST_SAG, tol.DEEPEST_SAG_SLOPS * block.slop)
        )
        # The energy stored in whole faces is their stack's weight times how far it has sunk. A
        # jumble on its corners has no height to keep.
        if block.normals_end - block.first >= (4 if is_zero(state.depth) else 2):
            stored += force * sag / block.slop
        borne = borne + (0.0 if block.a and block.b else force)
        most = greater(most, force)
    return math.sqrt(greater(deepest, stored / (borne + most + TINY) / tol.MEAN_SAG_SLOPS))
