"""The direct solver: exact at any mass ratio, for islands that are not too densely knit.

Under the `RowLaw` the velocities minimise a convex cost, which Newton's method with a line search
finds in a few steps, as in MuJoCo. Its matrix is over bodies: I + Jᵀ D J. Friction's limits follow
the normal impulses one step behind.
"""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.elimination import Factors, compact_pattern
from ..algebra.grouping import marked, sum_by
from ..algebra.vectors import TINY
from .constraints import Constraints, Solution
from .mobility import Mobility
from .row_law import RADIANS_PER_METRE, RowLaw

_STEPS = 40
_MOST_LENIENCE = 12
"""The step from which the two allowances below stop growing, and friction's limits stay as they
are. The cost no longer changes then, so the descent must end."""
_TOLERANCE = 0.02
"""Of the slop per tick, for each step taken: easy cases come out exact, and hard ones end."""
_FRICTION_LEEWAY = 0.03
"""The share by which friction may be off, for each step taken."""
_COARSE_SHARES = np.array([0.0, 0.01, 0.03, 0.08, 0.17, 0.3, 0.5, 0.75, 1.0])
_FINE_SHARES = np.linspace(0, 1, 9)[1:, None]


def solve_direct(
    rows: Constraints,
    mobility: Mobility,
    island: Ints,
    stiffness: Floats,
    duration: float,
    effort: int = 1,
) -> tuple[Solution, Flags, Floats]:
    """`island` labels the blocks, and `stiffness` (row, n) is each row's damper.

    Also marks the blocks that did not settle, and gives the work that each did.
    Arrays are (n, row) here.
    """
    jacobian = np.ascontiguousarray(mobility.scaled(rows.jacobian, rows.slots).T)
    transposed = jacobian.transpose(0, 2, 1)
    width = mobility.space.width
    pattern, slots = compact_pattern(rows.slots, mobility.count, width)
    law = RowLaw(rows, mobility.space, jacobian, stiffness, duration)
    tolerance = np.where(rows.is_angular, RADIANS_PER_METRE, 1.0) * rows.slop
    tolerance = tolerance.T * (_TOLERANCE / duration)
    speed = (rows.rate + np.maximum(rows.gap, 0.0) / duration).T
    bias = speed + duration * rows.drift.T
    # With no forces to go by, rows that just touch start out holding, or a stack would find its
    # weight one level a step.
    is_new = ~marked(rows.slots[:, rows.force.any(0)], mobility.count + 1)
    is_new[-1] = False
    eager = tolerance * is_new[rows.slots].any(0)[:, None]
    trial = _first_trial(law, speed, rows.one_sided.T, eager)
    speed = (law.centre - trial) / (law.weight + TINY)
    impulse = allowed = law.bounded(trial)
    node_island = np.zeros(mobility.count + 1, int)
    node_island[rows.slots] = island
    velocity = np.zeros((len(slots), width))
    for step in range(_STEPS * effort):
        slopes = law.slopes(trial, allowed, impulse)
        pushes = allowed[..., None] + slopes @ (speed - bias)[..., None]
        scaled = Factors(pattern, transposed @ (slopes @ jacobian)).solve(transposed @ pushes)
        change = jacobian @ scaled.take(pattern.unknowns)[..., None]
        new_impulse, new_speed = (pushes - slopes @ change)[..., 0], change[..., 0] + bias
        lenience = min(step / effort, _MOST_LENIENCE) + 0.03
        result, lag, error = _judged(law, new_impulse, new_speed, lenience)
        settled = error <= tolerance * lenience
        if settled.all():
            velocity = scaled[:-1]
            break
        more_impulse, more_speed = new_impulse - impulse, new_speed - speed
        shares = np.ones(island.max() + 1)
        if step:  # The first step starts from a guess, not from a point that it could fall back on.
            shares = _best_share(law, trial, impulse, more_impulse, more_speed, island)
        share = shares[island, None]
        velocity += shares[node_island[slots], None] * (scaled[:-1] - velocity)
        impulse, speed = impulse + share * more_impulse, speed + share * more_speed
        law.limit_friction(law.limit + lag * share[: law.contacts])
        trial = law.centre - law.weight * speed
        allowed = law.bounded(trial)
    change = np.zeros((width, mobility.count + 1))
    change[:, slots] = velocity.T
    change = mobility.unscaled(change)
    substep = np.full(mobility.count + 1, duration)
    solution = Solution(change, change * duration, substep, result.T / duration, result.T)
    mean_speed = 0.5 * (speed + bias) - np.maximum(rows.gap.T, 0.0) / duration
    return solution, ~settled.all(1), np.einsum("nr,nr->n", impulse, mean_speed)


def _first_trial(law: RowLaw, speed: Floats, one_sided: Flags, eager: Floats) -> Floats:
    """Guess that all goes on as it is."""
    estimate = law.warm - law.local_mass * speed
    law.limit_friction(law.friction_limits(estimate))
    holding = estimate + law.local_mass * eager
    sliding = law.bounded(estimate) != estimate
    other = np.where(sliding, law.centre - law.weight * speed, estimate)
    return np.where(one_sided, holding, other)


def _judged(law: RowLaw, impulse: Floats, speed: Floats, lenience: float) -> tuple[Floats, ...]:
    """The nearest lawful impulses, how far friction's limits lag, and each row's error in speed."""
    slip = speed + (impulse - law.centre) / (law.weight + TINY)
    estimate = impulse - law.local_mass * slip
    lawful = law.bounded(estimate)
    error, contacts = np.abs(lawful - impulse), law.contacts
    if not contacts:
        return lawful, law.limit, error * law.give
    lag = (law.friction_limits(estimate) - law.limit) * (lenience < _MOST_LENIENCE)
    leeway = _FRICTION_LEEWAY * lenience * law.limit
    slide = law.space.slide
    error[:contacts, law.space.friction] -= leeway[:, law.space.limit_of_row]
    # The lag matters only where either limit lets the contact slide.
    rubbing = np.hypot.reduce(estimate[:contacts, slide], 1, initial=0.0)
    sliding = rubbing > law.limit[:, 1] + np.minimum(lag[:, 1], 0.0)
    stale = (np.abs(lag) - leeway)[:, 1] * sliding
    error[:contacts, slide.start] = np.maximum(error[:contacts, slide.start], stale)
    return lawful, lag, error * law.give


def _best_share(
    law: RowLaw,
    trial: Floats,
    impulse: Floats,
    more_impulse: Floats,
    more_speed: Floats,
    island: Ints,
) -> Floats:
    """How much of a step each island should take: just past the cost's minimum along it."""
    fall, size = law.weight * more_speed, island.max() + 1
    start = np.einsum("nr,nr->n", impulse, more_speed)
    growth = np.einsum("nr,nr->n", more_impulse, more_speed)

    def first_rise(shares: Floats) -> Ints:
        own = shares[:, island]
        resisted = np.einsum("knr,nr->kn", law.bounded(trial - own[..., None] * fall), more_speed)
        rising = sum_by(island, start + own * growth - resisted, size) > 0
        rising[-1] = True
        return rising.argmax(0)

    bracket = first_rise(_COARSE_SHARES[1:, None].repeat(size, 1))
    low, width = _COARSE_SHARES[bracket], np.diff(_COARSE_SHARES)[bracket]
    return low + width * _FINE_SHARES[first_rise(low + width * _FINE_SHARES), 0]
