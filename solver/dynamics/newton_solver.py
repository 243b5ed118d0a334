"""Newton's method: exact at any mass ratio, for islands that are not too densely knit.

Each row is a very stiff damper around its last impulse, cut off at its bounds. That is an augmented
Lagrangian: the little that a damper yields in one step it takes back in the next, and redundant
rows and closed loops need no special care. The velocities then minimise a convex cost, which a line
search finds in a few steps, as in MuJoCo. Friction's limits follow the normals one step behind.
"""

from __future__ import annotations

import math

from ..algebra import cholesky
from ..algebra import tolerances as tol
from ..algebra.vec import STILL, TINY, Vec, clamp, component, greater, inner, lesser
from ..compiling import Table, inline, kernel, record
from .constraints import (
    Block,
    Constraints,
    Friction,
    Row,
    System,
    add_to_matrix,
    add_to_vector,
    arrange,
    is_one_sided,
    speed_of,
    stiffness_of,
)


@record
class Damper:
    """impulse = bounded(trial), where trial = centre - weight speed."""

    weight: float
    centre: float
    low: float
    high: float
    give: float
    """The speed that a unit impulse causes, were the row alone."""
    local_mass: float
    rigid: float
    """The weight that it would have with no bound."""
    tolerance: float
    bias: float
    """Its speed with no impulses at all."""
    speed: float
    impulse: float
    trial: float
    slope: float
    """How fast its impulse falls as its speed rises, and as its partner's does."""
    cross_slope: float
    next_speed: float
    next_impulse: float


@record
class Newton:
    dampers: Table[Damper]
    is_loaded: Table[bool]
    """By slot: whether any row on it had a force."""
    steps: int = tol.NEWTON_STEPS
    work: float
    """What the last solution's impulses did. Above zero, they made energy."""


@kernel
def solve_newton(
    newton: Newton, system: System, constraints: Constraints, duration: float, effort: int
) -> bool:
    """Returns whether it settled."""
    matrix, dampers, settled = system.matrix, newton.dampers, False
    arrange(system, constraints, 0)
    _prepare(newton, constraints, duration)
    for step in range(newton.steps * effort):
        cholesky.reset(matrix, 0, cholesky.component_count(matrix))
        _linearise(dampers, matrix, constraints)
        cholesky.factor(matrix, 0, cholesky.component_count(matrix))
        cholesky.substitute(matrix, 0, cholesky.component_count(matrix))
        settled = _evaluate(dampers, matrix, constraints, step / effort)
        # The first step starts from a guess, not from a point that it could fall back on.
        share = 1.0 if settled or step == 0 else _line_search(dampers, constraints)
        for place in range(len(system.slot_at)):
            slot = system.slot_at[place]
            constraints.change[slot] += (matrix.vector[place] - constraints.change[slot]) * share
        if settled:
            break
        _take_step(dampers, constraints, share, duration)
    for place in range(len(system.slot_at)):
        constraints.travel[system.slot_at[place]] = (
            constraints.change[system.slot_at[place]] * duration
        )
    constraints.substep, newton.work = duration, 0.0
    for index in range(len(constraints.rows)):
        row, damper = constraints.rows[index], dampers[index]
        mean_speed = 0.5 * (damper.speed + damper.bias) - greater(row.gap, 0.0) / duration
        newton.work += damper.impulse * mean_speed
    return settled


@kernel
def keep_forces(constraints: Constraints, duration: float) -> None:
    """Of Newton's solution, if it is taken."""
    for index in range(len(constraints.rows)):
        constraints.rows[index].force = constraints.rows[index].impulse / duration


@inline
def _creep(row: Row) -> float:
    return tol.CREEP * (tol.RADIANS_PER_METRE if row.is_angular else 1.0)


@inline
def _gripping(damper: Damper, row: Row, bound: float) -> float:
    """Friction and motors are softer, which finds what sticks in far fewer steps."""
    most = lesser(bound * (1.0 / _creep(row)), tol.GRIP_SHARE * damper.rigid)
    return greater(most, tol.GRIP_MASSES * damper.local_mass)


@inline
def _bounded(damper: Damper, row: Row, trial: float, partner: float) -> float:
    if row.partner == 0:
        return clamp(trial, damper.low, damper.high)
    square = trial * trial + partner * partner
    return trial if square <= damper.high * damper.high else trial * damper.high / math.sqrt(square)


@kernel
def _prepare(newton: Newton, constraints: Constraints, duration: float) -> None:
    blocks = constraints.blocks
    rows = constraints.rows
    dampers = newton.dampers
    is_loaded = newton.is_loaded
    dampers.resize(len(rows))
    is_loaded.resize(len(constraints.change))
    for slot in range(len(is_loaded)):
        is_loaded[slot] = slot == 0
    for number in range(len(blocks)):
        block = blocks[number]
        for index in range(block.first, block.end):
            row = rows[index]
            dampers[index].give = inner(row.a, row.a) + inner(row.b, row.b)
            if row.force != 0.0:
                is_loaded[block.a] = is_loaded[block.b] = True
    for number in range(len(blocks)):
        block = blocks[number]
        for index in range(block.first, block.end):
            _make_damper(dampers, constraints, block, index, duration)
        _limit_friction(dampers, rows, block, _friction_limits(dampers, rows, block), duration)
        _guess(dampers, rows, block, not (is_loaded[block.a] and is_loaded[block.b]))


@inline
def _make_damper(
    dampers: Table[Damper], constraints: Constraints, block: Block, index: int, duration: float
) -> None:
    row, damper = constraints.rows[index], dampers[index]
    damper.give = give = greater(damper.give, dampers[index + row.partner].give)
    grip = block.roll_grip if row.friction == Friction.ROLL else block.slide_grip
    if row.friction == Friction.TWIST:
        grip = constraints.rows[block.first].twist_grip
    is_live = give > 1e-24 and (row.upper > row.lower if row.friction < 0 else grip > 0.0)
    stiffness = stiffness_of(constraints, block, row)
    warm = row.force * duration if is_live else 0.0
    # A row along a locked axis has a trace of a Jacobian, and would claim a boundless force.
    damper.local_mass = lesser(1.0 / (give + row.compliance), 100.0 * stiffness) if is_live else 0.0
    damper.rigid = rigid = lesser(stiffness, tol.STIFFEST / give) if is_live else 0.0
    damper.low, damper.high = row.lower * duration, row.upper * duration
    if row.upper < math.inf:
        damper.weight, damper.centre = _gripping(damper, row, damper.high), warm
    else:
        softening = 1.0 / (1.0 + rigid * row.compliance)
        most = rigid * _creep(row) * (tol.RECOIL / tol.CREEP)
        damper.weight = rigid * softening
        damper.centre = clamp(tol.MEMORY * warm, -most, most) * softening
    damper.tolerance = block.slop * _creep(row) * (tol.NEWTON_TOLERANCE / tol.CREEP / duration)
    damper.speed = row.rate + greater(row.gap, 0.0) / duration
    damper.bias = damper.speed + duration * row.drift
    damper.trial = warm - damper.local_mass * damper.speed


@kernel
def _guess(dampers: Table[Damper], rows: Table[Row], block: Block, is_new: bool) -> None:
    """That all goes on as it is."""
    for index in range(block.first, block.end):
        row, damper = rows[index], dampers[index]
        damper.next_impulse = estimate = damper.trial
        if is_one_sided(row):
            # With no forces to go by, rows that just touch start out holding, or a stack would
            # find its weight one level a step.
            damper.next_impulse += damper.local_mass * damper.tolerance if is_new else 0.0
        elif _bounded(damper, row, estimate, dampers[index + row.partner].trial) != estimate:
            damper.next_impulse = damper.centre - damper.weight * damper.speed
    for index in range(block.first, block.end):
        row, damper = rows[index], dampers[index]
        damper.trial = trial = damper.next_impulse
        damper.speed = (damper.centre - trial) / (damper.weight + TINY)
        damper.impulse = _bounded(damper, row, trial, dampers[index + row.partner].next_impulse)


@inline
def _friction_limits(dampers: Table[Damper], rows: Table[Row], block: Block) -> Vec:
    """What the normals' trial impulses would allow."""
    pressure, twist = 0.0, 0.0
    for index in range(block.first, block.normals_end if block.normals_end < block.end else 0):
        pressure += greater(dampers[index].trial, 0.0)
        twist += greater(dampers[index].trial, 0.0) * rows[index].twist_grip
    return Vec(pressure * block.slide_grip, twist, pressure * block.roll_grip)


@kernel
def _limit_friction(
    dampers: Table[Damper], rows: Table[Row], block: Block, limits: Vec, duration: float
) -> None:
    block.limits = limits
    for index in range(block.normals_end, block.end):
        row, damper = rows[index], dampers[index]
        damper.high = component(limits, row.friction)
        damper.low, damper.weight = -damper.high, _gripping(damper, row, damper.high)
        if row.compliance > 0.0 and damper.rigid > 0.0:
            softening = 1.0 / (1.0 + damper.weight * row.compliance)
            damper.weight *= softening
            damper.centre = row.force * duration * softening


@inline
def _find_slopes(damper: Damper, row: Row, partner: Damper) -> float:
    """Returns the bounded trial.

    Beyond a bound the true slope is zero, and a step would shoot past the place where sliding
    stops. So such a row resists to the extent that the present impulse disagrees with it (Chan,
    Golub and Mulet 1999).
    """
    trial, allowed = damper.trial, _bounded(damper, row, damper.trial, partner.trial)
    damper.slope, damper.cross_slope = damper.weight, 0.0
    if row.partner == 0:
        if allowed != trial:
            agreement = clamp(damper.impulse * allowed / (allowed * allowed + TINY), -1.0, 1.0)
            damper.slope *= (1.0 - agreement) * abs(allowed) / (abs(trial) + TINY)
    elif trial * trial + partner.trial * partner.trial >= damper.high * damper.high:
        size = math.sqrt(trial * trial + partner.trial * partner.trial) + TINY
        own, other = trial / size, partner.trial / size
        agreement = (own * damper.impulse + other * partner.impulse) / (damper.high + TINY)
        agreement = clamp(agreement, -1.0, 1.0)
        weight = damper.weight * damper.high / size
        damper.slope = weight * (1.0 - agreement * own * own)
        damper.cross_slope = -weight * agreement * own * other
    return allowed


@kernel
def _linearise(dampers: Table[Damper], matrix: cholesky.Cholesky, constraints: Constraints) -> None:
    for number in range(len(constraints.blocks)):
        block, on_a, on_b = constraints.blocks[number], STILL, STILL
        for index in range(block.first, block.end):
            row, damper = constraints.rows[index], dampers[index]
            partner, beside = dampers[index + row.partner], constraints.rows[index + row.partner]
            push = _find_slopes(damper, row, partner)
            slope, cross_slope = damper.slope, damper.cross_slope
            push += slope * (damper.speed - damper.bias) + cross_slope * (
                partner.speed - partner.bias
            )
            damper.next_impulse, on_a, on_b = push, on_a + row.a * push, on_b + row.b * push
            if slope != 0.0 or cross_slope != 0.0:
                a = row.a * slope + beside.a * cross_slope
                b = row.b * slope + beside.b * cross_slope
                add_to_matrix(matrix, block, row, a, b)
        add_to_vector(matrix, block, on_a, on_b)


@kernel
def _evaluate(
    dampers: Table[Damper], matrix: cholesky.Cholesky, constraints: Constraints, steps: float
) -> bool:
    """Find each row's next speed and impulse. The nearest lawful impulse is its result."""
    rows, settled, lenience = constraints.rows, True, lesser(steps, tol.MOST_LENIENCE) + 0.03
    # Among many contacts one is always letting go, and it would never settle.
    may_release = steps < tol.LAST_RELEASE and len(constraints.blocks) <= tol.CROWDED_BLOCKS
    for number in range(len(constraints.blocks)):
        block = constraints.blocks[number]
        a, b = matrix.vector[block.place_a], matrix.vector[block.place_b]
        for index in range(block.first, block.end):
            dampers[index].next_speed = speed_of(rows[index], a, b)
        for index in range(block.first, block.end):
            damper, partner = dampers[index], dampers[index + rows[index].partner]
            damper.next_impulse -= (
                damper.slope * damper.next_speed + damper.cross_slope * partner.next_speed
            )
        for index in range(block.first, block.end):
            damper = dampers[index]
            damper.next_speed += damper.bias
            slip = damper.next_speed + (damper.next_impulse - damper.centre) / (
                damper.weight + TINY
            )
            damper.trial = damper.next_impulse - damper.local_mass * slip
        block.lag = _friction_limits(dampers, rows, block) - block.limits
        # In the end limits stay as they are, so that it settles. But friction that relieves its
        # own normal swings between all and nothing, and left at all it would jam a gear.
        has_let_go = may_release and block.lag.x < -0.5 * block.limits.x
        block.lag *= 1.0 if steps < tol.MOST_LENIENCE or has_let_go else 0.0
        leeway = block.limits * (tol.FRICTION_LEEWAY * lenience)
        for index in range(block.first, block.end):
            row, damper = rows[index], dampers[index]
            beside = dampers[index + row.partner].trial
            row.impulse = _bounded(damper, row, damper.trial, beside)
            error = abs(row.impulse - damper.next_impulse)
            if row.friction >= 0:
                error -= component(leeway, row.friction)
            if index == block.normals_end:  # The lag matters only where either limit lets it slide.
                least = block.limits.x + lesser(block.lag.x, 0.0)
                if (
                    damper.trial * damper.trial + (beside * beside if row.partner else 0.0)
                    > least * least
                ):
                    error = greater(error, abs(block.lag.x) - leeway.x)
            settled &= error * damper.give <= damper.tolerance * lenience
    return settled


@inline
def _trial_at(damper: Damper, share: float) -> float:
    return damper.centre - damper.weight * (
        damper.speed + share * (damper.next_speed - damper.speed)
    )


@kernel
def _is_rising(dampers: Table[Damper], constraints: Constraints, share: float) -> bool:
    """Whether the cost rises there along the step."""
    slope = 0.0
    for index in range(len(dampers)):
        row, damper = constraints.rows[index], dampers[index]
        partner = _trial_at(dampers[index + row.partner], share)
        impulse = damper.impulse + share * (damper.next_impulse - damper.impulse)
        resisted = _bounded(damper, row, _trial_at(damper, share), partner)
        slope += (impulse - resisted) * (damper.next_speed - damper.speed)
    return slope > 0.0


@kernel
def _line_search(dampers: Table[Damper], constraints: Constraints) -> float:
    """Just past the cost's minimum along the step. Halving its root is finest near zero."""
    low, high = 0.0, 1.0
    for _ in range(6 if _is_rising(dampers, constraints, 0.97) else 0):
        middle = 0.5 * (low + high)
        if _is_rising(dampers, constraints, middle * middle):
            high = middle
        else:
            low = middle
    return high * high


@kernel
def _take_step(
    dampers: Table[Damper], constraints: Constraints, share: float, duration: float
) -> None:
    for number in range(len(constraints.blocks)):
        block = constraints.blocks[number]
        _limit_friction(
            dampers, constraints.rows, block, block.limits + block.lag * share, duration
        )
    for index in range(len(dampers)):
        damper = dampers[index]
        damper.impulse += share * (damper.next_impulse - damper.impulse)
        damper.speed += share * (damper.next_speed - damper.speed)
        damper.trial = damper.centre - damper.weight * damper.speed
