"""Kinematic characters in the course of one move, and the surfaces as they feel them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...algebra.arrays import Flags, Floats, Ints
from ...algebra.vectors import TINY
from ...dynamics.bodies import WORLD
from .senses import Capsules, Senses, Surfaces

UPRIGHT = 0.02
"""A wall that leans back by less than this bears nothing."""
_STEEPEST_FOLLOWED = 3.0
"""The tangent of the steepest slope that it keeps to on the way down."""


@dataclass
class Striders(Capsules):
    skin: Floats
    step_height: Floats
    least_rise: Floats
    """Of the ground that it stands on; see `least_rise`."""
    push_force: Floats
    mass: Floats
    carry: Floats
    """(3, n): how far the ground will take it after this move."""
    grounded: Flags
    ground: Ints
    ground_point: Floats
    ground_normal: Floats

    def feet(self, senses: Senses) -> Floats:
        """The height of the level ground that it would stand on."""
        return senses.height(self.centre) - (self.stem + self.radius + self.skin)

    def gradient(self) -> Floats:
        """Of the steepest ground that it follows."""
        rise = np.maximum(self.least_rise, 0.0)
        return np.minimum(np.sqrt(1 - rise**2) / (rise + TINY), _STEEPEST_FOLLOWED)

    def lose_footing(self, index: Ints) -> None:
        self.grounded[index], self.ground[index], self.ground_normal[:, index] = False, WORLD, 0.0

    def adopt(self, index: Ints, others: Striders) -> None:
        for name in ("centre", "grounded", "ground", "ground_point", "ground_normal"):
            getattr(self, name)[..., index] = getattr(others, name)


@dataclass
class Bounds(Surfaces):
    """No convex thing is entered by a way for which `normal · way >= -measure`."""

    rise: Floats
    """The normal's upward part."""
    is_floor: Flags
    loose: Flags
