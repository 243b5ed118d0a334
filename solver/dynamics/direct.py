"""The direct solver: exact at any mass ratio, for islands that are not too densely knit.

A primal-dual active-set method (Hintermüller, Ito and Kunisch 2002). Guess which rows hold and
which are at a bound, solve that linear system, and correct the guess. A holding row is a very stiff
damper around its last impulse (an augmented Lagrangian), so redundant rows and closed loops need no
special care, and the matrix is over bodies: I + Jᵀ D J.
"""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Flags, Floats
from ..algebra.elimination import Factors, compact_pattern
from ..algebra.vectors import TINY, clamp
from .constraints import NORMALS, ROWS, SLIDE, TWIST, Constraints, Solution
from .mobility import Mobility

STIFFNESS = 1e4
"""A row's damper, in units of the mass that it may have to move."""
STIFFEST = 1e9
"""In units of the lightest thing that it touches: what 64-bit numbers can still factor."""
_MEMORY = 0.9
"""Below 1, so that rows which contradict each other do not build up force for ever."""
_TOLERANCE = 0.02
"""Of the slop, per tick."""
_ANGULAR_TOLERANCE = 10.0
"""Radians allowed per metre allowed."""
_FRICTION_TOLERANCE = 0.02
_PATIENCE = 8
"""Guesses after which rows are no longer let go, which ends any cycle."""
_GUESSES = 16
_DISCS = slice(SLIDE.start, ROWS)
_DIAGONAL = np.arange(ROWS) * (ROWS + 1)
_DISC_ENTRIES = np.array([[(r * ROWS + c) for r in (k, k + 1) for c in (k, k + 1)] for k in (5, 7)])
STATS = []


class _ActiveSet:
    """The present guess, as the linear law  impulse = offset - weights (J u + bias).

    Arrays are (n, row) here, for `matmul`. A contact's slide and roll are discs, (n, 2, 2).
    """

    def __init__(self, rows: Constraints, jacobian: Floats, stiffness: Floats, duration: float) -> None:
        self.contacts = contacts = int(rows.is_contact.sum())
        self.grip = rows.grip[..., :contacts].transpose(2, 0, 1)
        self.lower, self.upper = (np.array(bound.T * duration, order="C") for bound in (rows.lower, rows.upper))
        self.give = give = np.einsum("nrk,nrk->nr", jacobian, jacobian)
        self._discs(give)[:] = self._discs(give).max(2, keepdims=True)
        live = self.upper > self.lower
        live[:contacts, TWIST:] = self.grip[:, [0, 1, 1, 2, 2], 0] > 0
        live &= give > 1e-24
        self.lower[:contacts, _DISCS], self.upper[:contacts, _DISCS] = -np.inf, np.inf
        damper = np.minimum(stiffness.T, STIFFEST / (give + TINY)) * live
        softening = 1 / (1 + damper * rows.compliance.T)
        self.weight = damper * softening
        self.warm = rows.force.T * (duration * live)
        self.centre = _MEMORY * softening * self.warm
        self.local_mass = live / (give + rows.compliance.T + TINY)
        self.side = np.zeros(give.shape)
        self.heading = np.zeros((contacts, 2, 2))
        """The direction of each sliding disc's force; zero while it sticks."""
        self.limit = np.zeros((contacts, 3))

    def _discs(self, rows: Floats) -> Floats:
        return rows[: self.contacts, _DISCS].reshape(-1, 2, 2)

    def project(self, trial: Floats) -> Floats:
        """The nearest impulses that the bounds and the friction allow."""
        contacts = self.contacts
        self.limit = (self.grip @ np.maximum(trial[:contacts, NORMALS, None], 0.0))[..., 0]
        self.lower[:contacts, TWIST], self.upper[:contacts, TWIST] = -self.limit[:, 0], self.limit[:, 0]
        allowed = clamp(trial, self.lower, self.upper)
        discs = self._discs(allowed)
        self.size = np.hypot(discs[..., 0], discs[..., 1]) + TINY
        discs *= np.minimum(self.limit[:, 1:] / self.size, 1.0)[..., None]
        return allowed

    def law(self, trial: Floats, allowed: Floats, keep: Flags | None) -> tuple[Floats, Floats]:
        """A row that swings from one bound to the other has passed a place where it holds."""
        side = np.sign(trial - clamp(trial, self.lower, self.upper))
        side[(side * self.side < 0) & (self.upper > self.lower)] = 0.0
        if keep is not None:
            side[keep & (self.side == 0)] = 0.0
        self.side, holds = side, side == 0
        offset = np.where(holds, self.centre, allowed)
        weights = np.zeros((len(trial), ROWS * ROWS))
        weights[:, _DIAGONAL] = self.weight * holds
        if self.contacts:
            self._slide(trial, allowed, offset, weights)
        return offset, weights.reshape(-1, ROWS, ROWS)

    def _slide(self, trial: Floats, allowed: Floats, offset: Floats, weights: Floats) -> None:
        """A sliding disc pushes with its limit, and steers that push against sideways slip."""
        limit, heading = self.limit[:, 1:], self._discs(trial) / self.size[..., None]
        reversed_ = np.einsum("ndk,ndk->nd", heading, self.heading) < 0
        sliding = ((self.size > limit) & ~(reversed_ & (limit > 0)))[..., None]
        self.heading = heading * sliding
        holding = self._discs(self.weight)[..., 0]
        steering = self._discs(self.local_mass)[..., 0] * limit / np.maximum(self.size - limit, TINY)
        weight = np.where(sliding[..., 0], np.minimum(steering, holding), holding)
        across = np.eye(2) - self.heading[..., None] * self.heading[:, :, None]
        weights[: self.contacts, _DISC_ENTRIES] = across.reshape(-1, 2, 4) * weight[..., None]
        self._discs(offset)[:] = np.where(sliding, self._discs(allowed), self._discs(self.centre))


def solve_direct(
    rows: Constraints, mobility: Mobility, stiffness: Floats, duration: float, effort: int = 1
) -> Solution:
    """`stiffness` (row, n) is each row's damper."""
    jacobian = np.ascontiguousarray(mobility.scaled(rows.jacobian, rows.slots).T)
    transposed = jacobian.transpose(0, 2, 1)
    pattern, slots = compact_pattern(rows.slots, mobility.count, 6)
    state = _ActiveSet(rows, jacobian, stiffness, duration)
    tolerance = (np.where(rows.is_angular, _ANGULAR_TOLERANCE, 1.0) * rows.slop).T * (_TOLERANCE / duration)
    one_sided = rows.one_sided.T
    approach = (rows.rate + np.maximum(rows.gap, 0.0) / duration).T
    bias = approach + duration * rows.drift.T
    # Rows that just touch start out holding, or a stack would find its weight one level a guess.
    trial = state.warm - state.local_mass * (approach - tolerance * one_sided)
    allowed = state.project(trial)
    for guess in range(_GUESSES * effort):
        offset, weights = state.law(trial, allowed, one_sided if guess >= _PATIENCE * effort else None)
        pushes = offset[..., None] - weights @ bias[..., None]
        scaled = Factors(pattern, transposed @ (weights @ jacobian)).solve(transposed @ pushes)
        speed = jacobian @ scaled.take(pattern.unknowns)[..., None]
        impulse = (pushes - weights @ speed)[..., 0]
        slip = speed[..., 0] + bias + (impulse - state.centre) / (state.weight + TINY)
        trial = impulse - state.local_mass * slip
        allowed = state.project(trial)
        error = np.abs(allowed - impulse)
        error[: state.contacts, TWIST:] -= _FRICTION_TOLERANCE * state.limit[:, [0, 1, 1, 2, 2]]
        if guess >= _PATIENCE * effort:
            error[one_sided & (state.side == 0)] = 0.0
        if (error * state.give <= tolerance).all():
            break
    STATS.append((guess + 1, duration, float((error * state.give / tolerance).max())))
    change = np.zeros((6, mobility.count + 1))
    change[:, slots] = scaled[:-1].T
    change = mobility.unscaled(change)
    substep = np.full(mobility.count + 1, duration)
    return Solution(change, change * duration, substep, allowed.T / duration, allowed.T)
