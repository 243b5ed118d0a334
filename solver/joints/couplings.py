"""Joints that tie one motion to another. Each body needs a joint of its own to hold it in place."""

from __future__ import annotations

from dataclasses import dataclass

from ..algebra import checks
from ..algebra.arrays import ZERO, Floats, Vector, X, Y
from .joint import Joint3, Start, frame_along
from .rows import Coordinate, Role, Row


@dataclass(frozen=True, kw_only=True)
class Coupling3(Joint3):
    CAN_GRAB = False


@dataclass(frozen=True, kw_only=True)
class GearJoint3(Coupling3):
    """B turns `ratio` times as fast as A, the other way. The anchors are on the two axles."""

    axis_a: Vector = Y
    axis_b: Vector = Y
    ratio: float = 1.0
    """Below zero they turn the same way, as under a belt."""

    def frames(self, rest: Floats) -> tuple[Floats, Floats]:
        return frame_along(self.axis_a, "axis_a"), frame_along(self.axis_b, "axis_b")

    def rows(self, start: Start) -> list[Row]:
        return [Row(Coordinate.GEAR, Role.LOCK, ratio=checks.signed(self.ratio, "ratio"))]


@dataclass(frozen=True, kw_only=True)
class RackJoint3(Coupling3):
    """B slides along its `axis` as A turns about its `axle`: a rack and pinion, or a screw."""

    axle: Vector = Y
    axis: Vector = X
    ratio: float = 1.0
    """The metres for each radian, which is the pinion's radius. It may be below zero."""

    def frames(self, rest: Floats) -> tuple[Floats, Floats]:
        return frame_along(self.axle, "axle"), frame_along(self.axis, "axis")

    def rows(self, start: Start) -> list[Row]:
        return [Row(Coordinate.RACK, Role.LOCK, ratio=-checks.signed(self.ratio, "ratio"))]


@dataclass(frozen=True, kw_only=True)
class PulleyJoint3(Coupling3):
    """A rope runs from A's anchor over two fixed points to B's. It only pulls."""

    over_a: Vector = ZERO
    """In world space, as is the next."""
    over_b: Vector = ZERO
    ratio: float = 1.0
    """B is drawn in this many times as far as A draws out, as by a block and tackle."""
    slack: float = 0.0
    """The metres of rope that B has to spare when the joint begins to act."""

    def rows(self, start: Start) -> list[Row]:
        slack, ratio = checks.number(self.slack, "slack", 0), checks.positive(self.ratio, "ratio")
        return [Row(Coordinate.PULLEY, Role.UPPER, slack, ratio=ratio)]
