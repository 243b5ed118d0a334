"""Islands: the groups of awake bodies that act on each other."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.graphs import components
from ..algebra.grouping import marked, max_by, min_by, sum_by
from ..algebra.vectors import dot
from .bodies import Bodies
from .constraints import Constraints
from .mobility import Mobility

_STIFFNESS, _CROWDED_STIFFNESS = 1e3, 20.0
"""In units of the island's mass."""
_CROWDED = 50


class Islands:
    """An island is named after its lowest slot, and arrays over islands run over all slots."""

    def __init__(self, slots: Ints, mobility: Mobility, bodies: Bodies) -> None:
        self.count = count = mobility.count
        self.inner = slots.max(0) < count
        """The blocks between two awake bodies."""
        self.of_slot = components(slots.compress(self.inner, 1), count)
        self.of_block = self.of_slot[slots.min(0)]
        self._blocks = np.bincount(self.of_block, minlength=count)
        self.masses = mobility.mass[:-1]
        position = bodies.position.take(mobility.index, -1)
        spread = position - position.take(self.of_slot, -1)
        spread = dot(spread, spread) + bodies.reach[mobility.index] ** 2
        self.mass, self.inertia = self.total(np.array([self.masses, self.masses * spread]))

    @cached_property
    def lightest(self) -> Floats:
        return min_by(self.of_slot, self.masses, self.count)

    @property
    def unevenness(self) -> Floats:
        """The heaviest body's mass over the lightest's."""
        return max_by(self.of_slot, self.masses, self.count) / self.lightest

    def total(self, values: Floats) -> Floats:
        """Sum (k, slots) over each island."""
        return sum_by(self.of_slot, values, self.count)

    def having(self, blocks: Flags) -> Flags:
        """The islands with any of these blocks."""
        return marked(self.of_block[blocks], self.count)

    def stiffness(self, rows: Constraints) -> Floats:
        """Each row's damper for the direct solver, from the most that it could be asked to move.

        Among very many contacts, Newton's method would spend a step on each one that is too stiff.
        """
        island = self.of_slot[rows.slots.min(0)]
        heft = np.where(rows.is_angular, self.inertia[island], self.mass[island])
        crowded = rows.is_contact & (self._blocks[island] > _CROWDED)
        return heft * np.where(crowded, _CROWDED_STIFFNESS, _STIFFNESS)
