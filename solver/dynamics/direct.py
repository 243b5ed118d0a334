"""The direct solver: exact at any mass ratio, for islands that are not too densely knit.

Each row is a very stiff damper around its last impulse, cut off at its bounds (an augmented
Lagrangian). The velocities then minimise a convex cost, which Newton's method with a line search
finds in a few steps, as in MuJoCo. The matrix is over bodies, I + Jᵀ D J, so redundant rows and
closed loops need no special care. Friction's limits follow the normal impulses a step behind.
"""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.elimination import Factors, compact_pattern
from ..algebra.grouping import sum_by
from ..algebra.vectors import TINY, clamp
from .constraints import NORMALS, ROWS, SLIDE, TWIST, Constraints, Solution
from .mobility import Mobility

import os
E_=lambda k,v: float(os.environ.get(k,v))
STIFFNESS = E_("K",1e3)
"""A row's damper, in units of the mass that it may have to move."""
STIFFEST = 1e9
"""In units of the lightest thing that it touches: what 64-bit numbers can still factor."""
_FRICTION_STIFFNESS = E_("FS",100)
FH=E_("FH",.03); FT=E_("FT",.03); GROW=E_("GROW",1); ACCEPT=E_("ACCEPT",20); CGM=E_("CGM",1); LEVELS=int(E_("LEVELS",2)); RELAX=E_("RELAX",1)
_MEMORY = 0.95
"""Below 1, so that rows which contradict each other do not build up force for ever."""
_TOLERANCE = 0.02
"""Of the slop, per tick."""
_ANGULAR_TOLERANCE = 10.0
"""Radians allowed per metre allowed."""
_STEPS = int(E_("G",24))
_COARSE_SHARES = np.array([0.0, 0.01, 0.03, 0.08, 0.17, 0.3, 0.5, 0.75, 1.0])
_FINE_SHARES = np.linspace(0, 1, 9)[1:, None]
_DISCS = slice(SLIDE.start, ROWS)
_LIMIT_OF_ROW = np.array([0, 1, 1, 2, 2])
_DIAGONAL = np.arange(ROWS) * (ROWS + 1)
_DISC_ENTRIES = np.array([[(r * ROWS + c) for r in (k, k + 1) for c in (k, k + 1)] for k in (5, 7)])
STATS = []
_CREEP = np.array([10, 1, 1, 10, 10]) * E_("CREEP",.01)


class _Law:
    """Each row's impulse as a function of its speed: the trial `centre - weight speed`, bounded.

    Arrays are (n, row) here, for `matmul`. A contact's slide and roll are discs, (n, 2, 2).
    """

    def __init__(self, rows: Constraints, jacobian: Floats, stiffness: Floats, duration: float) -> None:
        self.contacts = contacts = int(rows.is_contact.sum())
        friction = np.s_[:contacts, TWIST:]
        self.grip = rows.grip[..., :contacts].transpose(2, 0, 1)
        self.lower, self.upper = (np.array(bound.T * duration, order="C") for bound in (rows.lower, rows.upper))
        self.give = give = np.einsum("nrk,nrk->nr", jacobian, jacobian)
        self.discs(give)[:] = self.discs(give).max(2, keepdims=True)
        live = self.upper > self.lower
        live[friction] = self.grip[:, _LIMIT_OF_ROW, 0] > 0
        live &= give > 1e-24
        self.lower[:contacts, _DISCS], self.upper[:contacts, _DISCS] = -np.inf, np.inf
        self.local_mass = live / (give + rows.compliance.T + TINY)
        damper = np.minimum(stiffness.T, STIFFEST / (give + TINY)) * live
        self._friction_range = _FRICTION_STIFFNESS * self.local_mass[friction], damper[friction] * FH
        softening = 1 / (1 + damper * rows.compliance.T)
        self.weight = damper * softening
        self.warm = rows.force.T * (duration * live)
        self.centre = _MEMORY * softening * self.warm
        self.centre[friction] = self.warm[friction]
        self.limit = np.zeros((contacts, 3))

    def discs(self, rows: Floats) -> Floats:
        return rows[..., : self.contacts, _DISCS].reshape(*rows.shape[:-2], -1, 2, 2)

    def bounded(self, trial: Floats) -> Floats:
        allowed = clamp(trial, self.lower, self.upper)
        if self.contacts:
            discs = self.discs(allowed)
            size = np.sqrt(discs[..., 0] ** 2 + discs[..., 1] ** 2) + TINY
            discs *= np.minimum(self.limit[:, 1:] / size, 1.0)[..., None]
        return allowed

    def friction_limits(self, impulse: Floats) -> Floats:
        return (self.grip @ np.maximum(impulse[: self.contacts, NORMALS, None], 0.0))[..., 0]

    def limit_friction(self, limit: Floats) -> None:
        self.limit = limit
        least, most = self._friction_range
        wanted = np.minimum(limit[:, _LIMIT_OF_ROW] / _CREEP, most)
        self.weight[: self.contacts, TWIST:] = np.maximum(wanted, least)
        self.lower[: self.contacts, TWIST], self.upper[: self.contacts, TWIST] = -limit[:, 0], limit[:, 0]

    def slopes(self, trial: Floats, allowed: Floats, impulse: Floats) -> Floats:
        """(n, row, row): how fast the impulses fall as the speeds rise.

        Beyond a bound the true slope is zero, and a step would shoot past the place where sliding
        stops. So such a row resists to the extent that the present `impulse` disagrees with it
        (Chan, Golub and Mulet 1999).
        """
        agreement = clamp(impulse * allowed / (allowed * allowed + TINY), -1.0, 1.0) * CGM + (1-CGM)
        share = np.where(trial == allowed, 1.0, (1 - agreement) * np.abs(allowed) / (np.abs(trial) + TINY))
        slopes = np.zeros((len(trial), ROWS * ROWS))
        slopes[:, _DIAGONAL] = self.weight * share
        if self.contacts:
            discs, limit = self.discs(trial), self.limit[:, 1:]
            size = np.sqrt(discs[..., 0] ** 2 + discs[..., 1] ** 2) + TINY
            heading = discs / size[..., None]
            along = np.einsum("ndk,ndk->nd", heading, self.discs(impulse)) / (limit + TINY)
            along = (clamp(along, -1.0, 1.0)*CGM+1-CGM) * (size > limit)
            slope = np.eye(2) - (heading * along[..., None])[..., None] * heading[:, :, None]
            weight = self.discs(self.weight)[..., 0] * np.minimum(limit / size, 1.0)
            slopes[: self.contacts, _DISC_ENTRIES] = slope.reshape(-1, 2, 4) * weight[..., None]
        return slopes.reshape(-1, ROWS, ROWS)

    def best_share(self, trial: Floats, impulse: Floats, step: tuple[Floats, Floats], island: Ints) -> Floats:
        """How much of a step in (impulse, speed) each island should take: just past the cost's minimum."""
        more_impulse, more_speed = step
        fall, size = self.weight * more_speed, island.max() + 1
        start, growth = (np.einsum("nr,nr->n", each, more_speed) for each in (impulse, more_impulse))

        def first_rise(shares: Floats) -> Ints:
            own = shares[:, island]
            resisted = np.einsum("knr,nr->kn", self.bounded(trial - own[..., None] * fall), more_speed)
            rising = sum_by(island, start + own * growth - resisted, size) > 0
            rising[-1] = True
            return rising.argmax(0)

        bracket = first_rise(_COARSE_SHARES[1:, None].repeat(size, 1))
        low, high = _COARSE_SHARES[bracket], _COARSE_SHARES[bracket + 1]
        if LEVELS == 1: return high
        return low + (high - low) * _FINE_SHARES[first_rise(low + (high - low) * _FINE_SHARES), 0]


def solve_direct(
    rows: Constraints, mobility: Mobility, island: Ints, stiffness: Floats, duration: float, effort: int = 1
) -> tuple[Solution, Flags]:
    """`island` labels the blocks and `stiffness` (row, n) is each row's damper.

    Also marks the blocks that did not settle.
    """
    jacobian = np.ascontiguousarray(mobility.scaled(rows.jacobian, rows.slots).T)
    transposed = jacobian.transpose(0, 2, 1)
    pattern, slots = compact_pattern(rows.slots, mobility.count, 6)
    law = _Law(rows, jacobian, stiffness, duration)
    contacts, one_sided = law.contacts, rows.one_sided.T
    tolerance = (np.where(rows.is_angular, _ANGULAR_TOLERANCE, 1.0) * rows.slop).T * (_TOLERANCE / duration)
    speed = (rows.rate + np.maximum(rows.gap, 0.0) / duration).T
    bias = speed + duration * rows.drift.T
    gentle = law.warm - law.local_mass * speed
    law.limit_friction(law.friction_limits(gentle))
    # Rows that just touch start out holding, or a stack would find its weight one level a step.
    trial = np.where(one_sided, gentle + law.local_mass * tolerance, law.centre - law.weight * speed)
    speed = (law.centre - trial) / (law.weight + TINY)
    impulse = allowed = law.bounded(trial)
    for step in range(_STEPS * effort):
        slopes = law.slopes(trial, allowed, impulse)
        pushes = allowed[..., None] + slopes @ (speed - bias)[..., None]
        scaled = Factors(pattern, transposed @ (slopes @ jacobian)).solve(transposed @ pushes)
        change = jacobian @ scaled.take(pattern.unknowns)[..., None]
        new_impulse, new_speed = (pushes - slopes @ change)[..., 0], change[..., 0] + bias
        slip = new_speed + (new_impulse - law.centre) / (law.weight + TINY)
        gentle = new_impulse - law.local_mass * slip
        result = law.bounded(gentle)
        error = np.abs(result - new_impulse)
        lag = law.friction_limits(gentle) - law.limit
        leeway = FT * (step + 0.05) * law.limit
        error[:contacts, TWIST:] -= leeway[:, _LIMIT_OF_ROW]
        slipping = np.hypot(*gentle[:contacts, SLIDE].T) > np.minimum(law.limit, law.limit + lag)[:, 1]
        error[:contacts, SLIDE.start] = np.maximum(error[:contacts, SLIDE.start], (np.abs(lag) - leeway)[:, 1] * slipping)
        error *= law.give / tolerance
        if error.max() <= 1 + GROW * step:
            break
        share = np.ones((len(rows), 1))
        if step:
            more = new_impulse - impulse, new_speed - speed
            share = law.best_share(trial, impulse, more, island)[island, None]
        old = law.limit
        impulse, speed = impulse + share * (new_impulse - impulse), speed + share * (new_speed - speed)
        law.limit_friction(law.limit + lag * share[:contacts] * (RELAX if step > 1 else 1))
        trial = law.centre - law.weight * speed
        allowed = law.bounded(trial)
        hint = None
    STATS.append((step + 1, duration, float(error.max())/ACCEPT/(1+(error.max() <= 1 + GROW * step)*100)))
    change = np.zeros((6, mobility.count + 1))
    change[:, slots] = scaled[:-1].T
    change = mobility.unscaled(change)
    substep = np.full(mobility.count + 1, duration)
    solution = Solution(change, change * duration, substep, result.T / duration, result.T)
    return solution, ~(error.max(1) <= max(ACCEPT, 1 + GROW * step))
