"""The ball joint: a shoulder, a hip, a link of a chain."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..algebra import checks
from ..algebra.arrays import Floats, Vector, Y
from . import rows
from .bearing import bearing
from .joint import Joint3, Start, frames_from_axes
from .rows import Coordinate, Row

_LOCKS = rows.locks(*rows.OFFSETS)


@dataclass(frozen=True, kw_only=True)
class BallJoint3(Joint3):
    """The anchors meet, and B turns freely within a cone and a twist."""

    axis_a: Vector | None = None
    """The centre of the cone; None is where `axis_b` points at rest."""
    axis_b: Vector | None = None
    """The limb's own axis; None follows `axis_a`, or is local Y."""
    cone_angle: float | None = None
    """How far `axis_b` may swing from `axis_a`."""
    twist_angle: float | None = None
    """How far B may turn about its axis either way."""
    min_twist: float | None = None
    """With `max_twist`, takes the place of `twist_angle` for an uneven range."""
    max_twist: float | None = None
    bearing_friction: float | None = None
    """A coefficient: resists turning in proportion to the load, as a bearing as thick as the
    thinner body would. None chooses by the kind of joint, and 0 is none at all."""

    def frames(self, rest: Floats) -> tuple[Floats, Floats]:
        return frames_from_axes(self.axis_a, self.axis_b, rest, Y)

    def rows(self, start: Start) -> list[Row]:
        lower, upper = self.min_twist, self.max_twist
        if self.twist_angle is not None:
            twist = checks.number(self.twist_angle, "twist_angle", 0)
            lower = -twist if lower is None else lower
            upper = twist if upper is None else upper
        limits = self._cone() + rows.limits(Coordinate.TURN_Z, lower, upper)
        return [
            *_LOCKS,
            *limits,
            *bearing(self.bearing_friction, start, *rows.SPINS, limited=bool(limits), driven=False),
            *rows.friction(self.friction, *rows.SPINS),
        ]

    def _cone(self) -> list[Row]:
        if self.cone_angle is None:
            return []
        angle = checks.number(self.cone_angle, "cone_angle", 0)
        if angle == 0:  # A swing of zero has no direction to push in.
            return rows.locks(*rows.LEANS)
        return rows.limits(Coordinate.SWING, None, angle) if angle < math.pi else []
