"""A row for the direct solver: a very stiff damper around its last impulse, cut off at its bounds.

That is an augmented Lagrangian. The little that a damper yields in one tick it takes back in the
next, and redundant rows and closed loops need no special care.
"""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats
from ..algebra.vectors import TINY, clamp
from .constraints import ROWS, Constraints
from .space import SOLID, Space

RADIANS_PER_METRE = 10.0
"""Turns a tolerance on a length into one on an angle."""

_STIFFEST = 1e9
"""In units of the lightest thing that it touches: what 64-bit numbers can still factor."""
_MOST_MASS = 100.0
"""In units of the row's damper."""
_MEMORY = 0.995
"""Below 1, so that rows which contradict each other do not build up force for ever."""
_RECOIL = 0.01
"""In m/s: the fastest that such a force may spring back when what opposed it lets go."""
# Friction and motors are softer, which lets Newton's method find what sticks in far fewer steps.
_GRIP_STIFFNESS = 100.0
"""The least, in units of the mass at that place."""
_GRIP_SHARE = 0.03
"""The most, as a share of a rigid row's damper."""
_CREEP = 0.01
"""In m/s: between those two, the change of speed that takes such a row to its bound."""
_DISCS = slice(SOLID.slide.start, ROWS)
_DISC_ENTRIES = np.array([[r * ROWS + c for r in (k, k + 1) for c in (k, k + 1)] for k in (5, 7)])


class RowLaw:
    """impulse = bounded(trial), where trial = centre - weight speed.

    Arrays are (n, row) here, for `matmul`. In 3D a contact's slide and roll are discs, (n, 2, 2).
    Its other friction rows are bounded one by one.
    """

    def __init__(
        self, rows: Constraints, space: Space, jacobian: Floats, stiffness: Floats, duration: float
    ) -> None:
        self.contacts = contacts = int(rows.is_contact.sum())
        self.space, self._has_discs = space, contacts > 0 and space.plane is None
        self._lines = space.twist if space.plane is None else space.friction
        friction, compliance = np.s_[:contacts, space.friction], rows.compliance.T
        self._grip = rows.grip[..., :contacts].transpose(2, 0, 1)
        self._lower = np.multiply(rows.lower.T, duration, order="C")
        self._upper = np.multiply(rows.upper.T, duration, order="C")
        self.give = give = np.einsum("nrk,nrk->nr", jacobian, jacobian)
        """The speed that a unit impulse causes, were the row alone."""
        if self._has_discs:
            self._discs(give)[:] = self._discs(give).max(2, keepdims=True)
        live = self._upper > self._lower
        live[friction] = self._grip[:, space.limit_of_row, 0] > 0
        live &= give > 1e-24
        # A row along a locked axis has a trace of a Jacobian, and would claim a boundless force.
        self.local_mass = np.minimum(live / (give + compliance + TINY), _MOST_MASS * stiffness.T)
        rigid = np.minimum(stiffness.T, _STIFFEST / (give + TINY)) * live
        softening = 1 / (1 + rigid * compliance)
        creep = np.where(rows.is_angular.T, RADIANS_PER_METRE * _CREEP, _CREEP)
        self._softness = creep, _GRIP_SHARE * rigid, _GRIP_STIFFNESS * self.local_mass
        is_bounded = self._upper < np.inf
        self.weight = np.where(
            is_bounded, self._gripping(self._upper, np.s_[:, :]), rigid * softening
        )
        self.warm = rows.force.T * (duration * live)
        most = rigid * creep * (_RECOIL / _CREEP)
        remembered = clamp(_MEMORY * self.warm, -most, most) * softening
        self.centre = np.where(is_bounded, self.warm, remembered)
        self._lower[friction], self._upper[friction] = -np.inf, np.inf
        self.limit = np.zeros((contacts, 3))
        self._slip = compliance[friction] if compliance[friction].any() else None

    def _gripping(self, bound: Floats, where: tuple[slice, slice]) -> Floats:
        creep, most, least = (array[where] for array in self._softness)
        return np.maximum(np.minimum(bound / creep, most), least)

    def _discs(self, rows: Floats) -> Floats:
        return rows[..., : self.contacts, _DISCS].reshape(*rows.shape[:-2], self.contacts, 2, 2)

    def bounded(self, trial: Floats) -> Floats:
        allowed = clamp(trial, self._lower, self._upper)
        if self._has_discs:
            discs = self._discs(allowed)
            size = np.sqrt(discs[..., 0] ** 2 + discs[..., 1] ** 2) + TINY
            discs *= np.minimum(self.limit[:, 1:] / size, 1.0)[..., None]
        return allowed

    def friction_limits(self, impulse: Floats) -> Floats:
        """(contacts, 3): what these normal impulses would allow."""
        pressure = np.maximum(impulse[: self.contacts, self.space.normals, None], 0.0)
        return (self._grip @ pressure)[..., 0]

    def limit_friction(self, limit: Floats) -> None:
        self.limit, contacts = limit, self.contacts
        friction, lines = np.s_[:contacts, self.space.friction], self._lines
        bound = limit.take(self.space.limit_of_row, 1)
        self.weight[friction] = self._gripping(bound, friction)
        if self._slip is not None:
            softening = 1 / (1 + self.weight[friction] * self._slip)
            self.weight[friction] *= softening
            self.centre[friction] = self.warm[friction] * softening
        bound = bound[:, : lines.stop - lines.start]
        self._lower[:contacts, lines], self._upper[:contacts, lines] = -bound, bound

    def slopes(self, trial: Floats, allowed: Floats, impulse: Floats) -> Floats:
        """(n, row, row): how fast the impulses fall as the speeds rise.

        Beyond a bound the true slope is zero, and a step would shoot past the place where sliding
        stops. So such a row resists to the extent that the present `impulse` disagrees with it
        (Chan, Golub and Mulet 1999).
        """
        agreement = clamp(impulse * allowed / (allowed * allowed + TINY), -1.0, 1.0)
        beyond = (1 - agreement) * np.abs(allowed) / (np.abs(trial) + TINY)
        count, rows = trial.shape
        slopes = np.zeros((count, rows * rows))
        slopes[:, :: rows + 1] = self.weight * np.where(trial == allowed, 1.0, beyond)
        if self._has_discs:
            discs, limit = self._discs(trial), self.limit[:, 1:]
            size = np.sqrt(discs[..., 0] ** 2 + discs[..., 1] ** 2) + TINY
            heading = discs / size[..., None]
            agreement = np.einsum("ndk,ndk->nd", heading, self._discs(impulse)) / (limit + TINY)
            agreement = clamp(agreement, -1.0, 1.0) * (size > limit)
            slope = np.eye(2) - (heading * agreement[..., None])[..., None] * heading[:, :, None]
            weight = self._discs(self.weight)[..., 0] * np.minimum(limit / size, 1.0)
            slopes[: self.contacts, _DISC_ENTRIES] = slope.reshape(-1, 2, 4) * weight[..., None]
        return slopes.reshape(count, rows, rows)
