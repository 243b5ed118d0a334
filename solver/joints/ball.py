"""The ball joint: a shoulder, a hip, a link of a chain."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..algebra import checks, rotations
from ..algebra.arrays import Floats, Vector, X, Y
from ..algebra.errors import PhysicsError
from . import rows
from .bearing import bearing
from .joint import Joint3, Start, frames_from_axes
from .rows import Coordinate, Role, Row

_LOCKS = rows.locks(*rows.OFFSETS)
_FLATTEST = 10.0
"""An ellipse's length over its width. Sharper tips would turn a limb round within a step."""


@dataclass(frozen=True, kw_only=True)
class BallJoint3(Joint3):
    """The anchors meet, and B turns freely within a cone and a twist."""

    axis_a: Vector | None = None
    """The centre of the cone; None is where `axis_b` points at rest."""
    axis_b: Vector | None = None
    """The limb's own axis; None follows `axis_a`, or is local Y."""
    cone_angle: float | None = None
    """How far `axis_b` may swing from `axis_a`."""
    side_angle: float | None = None
    """Makes the cone elliptical: how far it may swing towards `side_axis`, or away from it."""
    side_axis: Vector = X
    """In A's frame. Only its part across the cone counts."""
    twist_angle: float | None = None
    """How far B may turn about its axis either way."""
    min_twist: float | None = None
    """With `max_twist`, takes the place of `twist_angle` for an uneven range."""
    max_twist: float | None = None
    bearing_friction: float | None = None
    """A coefficient: resists turning in proportion to the load, as a bearing as thick as the
    thinner body would. None chooses by the kind of joint, and 0 is none at all."""

    def frames(self, rest: Floats) -> tuple[Floats, Floats]:
        frame_a, frame_b = frames_from_axes(self.axis_a, self.axis_b, rest, Y)
        if self.side_angle is None:
            return frame_a, frame_b
        side = checks.direction(self.side_axis, "side_axis")
        x, y, _ = rotations.rotate(rotations.inverse(frame_a), side)
        if math.hypot(x, y) < 1e-6:
            raise PhysicsError("side_axis must not lie along the centre of the cone")
        half = math.atan2(y, x) / 2
        roll = np.array([math.cos(half), 0.0, 0.0, math.sin(half)])
        return rotations.multiply(frame_a, roll), rotations.multiply(frame_b, roll)

    def cone_reach(self) -> tuple[float, float]:
        """How far it may swing along the X and the Y of its frame."""
        angle = math.pi if self.cone_angle is None else self.cone_angle
        angle = min(checks.number(angle, "cone_angle", 0), math.pi)
        if self.side_angle is None or self.cone_angle is None:
            return angle, angle
        side = min(checks.number(self.side_angle, "side_angle", 0), math.pi)
        return max(side, angle / _FLATTEST), max(angle, side / _FLATTEST)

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
        side, angle = self.cone_reach()
        if angle == 0:  # A swing of zero has no direction to push in.
            return rows.locks(*rows.LEANS)
        limit = Row(Coordinate.SWING, Role.UPPER, angle, squeeze=(angle / side) ** 2 - 1)
        return [limit] if min(side, angle) < math.pi else []
