"""A script's handle on the bonds that one call of `World3.glue` made."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.checks import PhysicsError
from ..dynamics.glue.bonds import Bonds

if TYPE_CHECKING:
    from .world3 import World3

MORTAR = 1e5
"""In Pa."""


def checked_strengths(strength: ArrayLike, shape: tuple[int, ...]) -> Floats:
    try:
        values = np.broadcast_to(np.asarray(strength, float), shape)
    except (TypeError, ValueError):
        raise PhysicsError(f"Glue: its strength must be a number, or fit {shape}") from None
    if not (values >= 0).all():
        raise PhysicsError("Glue: its strength must be zero or more")
    return values


class Bonding:
    def __init__(self, world: World3, members: Ints, bonds: slice) -> None:
        self.world, self._members, self._own = world, members, bonds

    @property
    def _bonds(self) -> Bonds:
        return self.world._registry.stage.glue.bonds

    def __len__(self) -> int:
        return len(self.areas)

    @property
    def pairs(self) -> Ints:
        """(bonds, 2): the indices of the entities that each joins."""
        return self._bonds.bodies[:, self._own].T.copy()

    @property
    def areas(self) -> Floats:
        return self._bonds.area[self._own].copy()

    @property
    def broken(self) -> Flags:
        return self._bonds.broken[self._own].copy()

    def set_strength(self, strength: ArrayLike) -> None:
        """In Pa: one number, or one for each entity, of which a bond takes the lesser."""
        stage = self.world._registry.stage
        by_body = np.zeros(stage.bodies.capacity)
        by_body[self._members] = checked_strengths(strength, self._members.shape)
        pairs = self._bonds.bodies[:, self._own]
        weakened = by_body[pairs].min(0) < self._bonds.strength[self._own]
        self._bonds.spared[self._own] *= ~weakened
        self._bonds.strength[self._own], stage.glue.straining = by_body[pairs].min(0), True
        stage.bodies.wake(pairs[:, weakened & ~self.broken].ravel())
