"""What is kept of contacts from tick to tick."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.batches import Batch
from ..algebra.grouping import lookup
from ..collision.manifolds import PATCH_BITS, POINTS


@dataclass
class Contacts(Batch):
    """The manifolds of a finished tick, in the order of their keys."""

    key: Ints
    bodies: Ints
    """(2, n)"""
    normal: Floats
    point: Floats
    """The centre of pressure."""
    gap: Floats
    """The least during the tick."""
    end_gap: Floats
    impulse: Floats
    touching: Flags
    began: Flags
    arms: Floats
    """(3, point, n), from the smaller body: what tells the points apart next time."""
    pressure: Floats
    """(point, n): the normal forces."""
    friction: Floats
    """(3, 2, n): the force and the torque, as world vectors."""

    @classmethod
    def none(cls) -> Contacts:
        return cls(
            key=np.zeros(0, np.int64),
            bodies=np.zeros((2, 0), int),
            normal=np.zeros((3, 0)),
            point=np.zeros((3, 0)),
            gap=np.zeros(0),
            end_gap=np.zeros(0),
            impulse=np.zeros(0),
            touching=np.zeros(0, bool),
            began=np.zeros(0, bool),
            arms=np.zeros((3, POINTS, 0)),
            pressure=np.zeros((POINTS, 0)),
            friction=np.zeros((3, 2, 0)),
        )

    def among(self, chosen: Flags, pair_keys: Ints) -> Flags:
        """Whether each pair of parts has any of the chosen contacts."""
        return lookup(self.key[chosen] >> PATCH_BITS, pair_keys)[1]

    def normals_of(self, pair_keys: Ints) -> Floats:
        """Zero for a pair of parts that has no contact, or has them on a mesh."""
        index, known = lookup(self.key, pair_keys << PATCH_BITS)
        return self.normal.take(index, -1) * known if len(self) else np.zeros((3, len(index)))
