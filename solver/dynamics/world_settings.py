"""The settings of a whole world."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from ..algebra import checks
from ..algebra.arrays import Vector
from ..algebra.conversion import vec
from ..algebra.tolerances import metre_for

EARTH_GRAVITY = (0.0, 0.0, -9.81)


@dataclass(frozen=True)
class Settings3:
    """The solver picks its rate and effort from the scene; these can only add to them."""

    gravity: Vector = EARTH_GRAVITY
    """In m/s²."""
    _: KW_ONLY
    substeps: int = 1
    """Divides every tick, and every step that the solver chooses, into this many."""
    iterations: int = 1
    """Multiplies the work that the solver may spend on the contacts of one tick."""
    sleep_time: float = 0.5
    """Seconds that an island must rest before it sleeps. Zero turns sleeping off."""
    sleep_threshold: float | None = None
    """The speed in m/s below which a body rests. None suits it to each body's size."""

    @property
    def metre(self) -> float:
        """The length of one in the world's unit, going by its gravity."""
        return metre_for(vec(self.gravity))

    def check(self) -> None:
        checks.vector(self.gravity, "gravity")
        checks.number(self.substeps, "substeps", 1, 1000)
        checks.number(self.iterations, "iterations", 1, 1000)
        checks.number(self.sleep_time, "sleep_time", 0)
        if self.sleep_threshold is not None:
            checks.number(self.sleep_threshold, "sleep_threshold", 0)
