"""What is aimed at, and what a search finds."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from ...algebra.arrays import Floats, Vector


@dataclass(frozen=True)
class Aim:
    """Where a body's origin should end. A rig's limb or a chassis stands for the whole."""

    body: int
    position: Vector
    """It may lie on the ground: height counts only beyond the body's own size."""
    _: KW_ONLY
    up: Vector | None = None
    """The direction in the body's own frame that should end pointing up. None is any."""
    tolerance: float | None = None
    """In metres. None is 0.02 for a body, 0.18 for a ragdoll and 0.5 for a vehicle. A ball may
    then also end anywhere in a cup that its mark is in."""
    moment: Literal["auto", "rest", "landing"] = "auto"
    """Where it comes to rest, or where it lands, which is a vehicle's own."""


@dataclass(frozen=True)
class Throw:
    """A value for one of the shot's ordinary settings."""

    body: int
    """That of its `Aim`. A rig's velocity is every limb's, and its impulse is shared by mass."""
    setting: str
    """`velocity`, `angular_velocity`, `impulse` or `angular_impulse`; or a vehicle's `start_speed`,
    `speed` or `steering`."""
    frame: int
    """Of an impulse."""
    value: tuple[float, ...]


@dataclass(frozen=True)
class Ending:
    """How one aim's body did."""

    distance: float
    """From its mark, in metres."""
    angle: float
    """From the way up that was asked for, in radians."""
    speed: float
    """What it still has when it should be at rest."""
    hit: bool
    path: Floats
    """(frames, 3): its origin, until it rests or lands."""


@dataclass(frozen=True, eq=False)
class Attempt:
    throws: list[Throw]
    endings: list[Ending]
    """One for each aim."""
    change: float
    """From the shot's own throws, in m/s. A spin counts by the speed of the body's rim."""
    miss: float
    """What it is ranked by, and if it hits, beside its change."""

    @property
    def hit(self) -> bool:
        return all(each.hit for each in self.endings)

    @property
    def rank(self) -> tuple[bool, float]:
        """The lower the better."""
        return not self.hit, self.miss + self.change * self.hit
