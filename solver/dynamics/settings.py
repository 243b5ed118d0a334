"""The settings of a whole world."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass

from ..algebra import checks
from ..algebra.arrays import Vector

EARTH_GRAVITY = (0.0, 0.0, -9.81)
_MOST_EARTHS = 10.0


@dataclass(frozen=True)
class Settings3:
    """The solver picks its rate and effort from the scene; these can only add to them."""

    gravity: Vector = EARTH_GRAVITY
    """In m/s²."""
    _: KW_ONLY
    substeps: int = 1
    """Divides every tick that the solver chooses into this many."""
    iterations: int = 1
    """Multiplies the work that the solver may spend on the contacts of one tick."""
    sleep_time: float = 0.5
    """Seconds that an island must rest before it sleeps. Zero turns sleeping off."""
    sleep_threshold: float | None = None
    """The speed in m/s below which a body rests. None suits it to each body's size."""

    @property
    def metre(self) -> float:
        """Gravity far beyond any planet's means a smaller unit, such as a pixel."""
        earths = math.hypot(*self.gravity) / math.hypot(*EARTH_GRAVITY)
        return earths if earths > _MOST_EARTHS else 1.0

    def check(self) -> None:
        checks.vector(self.gravity, "gravity")
        checks.number(self.substeps, "substeps", 1, 1000)
        checks.number(self.iterations, "iterations", 1, 1000)
        checks.number(self.sleep_time, "sleep_time", 0)
        if self.sleep_threshold is not None:
            checks.number(self.sleep_threshold, "sleep_threshold", 0)
