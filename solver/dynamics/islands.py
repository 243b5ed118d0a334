"""Islands: the groups of awake bodies that act on each other."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.graphs import components
from ..algebra.grouping import marked, sum_by
from ..algebra.vectors import dot
from .bodies import Bodies
from .constraints import Constraints
from .mobility import Mobility


class Islands:
    """An island is named after its lowest slot, and arrays over islands run over all slots."""

    def __init__(self, slots: Ints, mobility: Mobility, bodies: Bodies) -> None:
        self.count = count = mobility.count
        self.inner = slots.max(0) < count
        """The blocks between two awake bodies."""
        self.of_slot = components(slots.compress(self.inner, 1), count)
        self.of_block = self.of_slot[slots.min(0)]
        self.masses = mobility.mass[:-1]
        position = bodies.position.take(mobility.index, -1)
        spread = position - position.take(self.of_slot, -1)
        spread = dot(spread, spread) + bodies.reach[mobility.index] ** 2
        self.mass, self.inertia = self.total(np.array([self.masses, self.masses * spread]))

    def total(self, values: Floats) -> Floats:
        """Sum (k, slots) over each island."""
        return sum_by(self.of_slot, values, self.count)

    def having(self, blocks: Flags) -> Flags:
        """The islands with any of these blocks."""
        return marked(self.of_block[blocks], self.count)

    def heft(self, rows: Constraints) -> Floats:
        """For each row, the most mass or inertia that it could be asked to move."""
        island = self.of_slot[rows.slots.min(0)]
        return np.where(rows.is_angular, self.inertia[island], self.mass[island])
