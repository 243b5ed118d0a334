"""The slider: a drawer, a piston, a lift."""

from __future__ import annotations

from dataclasses import dataclass

from ..algebra.arrays import Floats, Vector, X
from . import rows
from .joint import Joint3, Start, frame_along, frames_from_a
from .rows import Coordinate, Row

_LOCKS = rows.locks(Coordinate.OFFSET_X, Coordinate.OFFSET_Y, *rows.TILTS)


@dataclass(frozen=True, kw_only=True)
class PrismaticJoint3(Joint3):
    """B slides along one axis of A without turning. Travel is zero where the anchors meet."""

    axis: Vector = X
    """In A's frame."""
    min: float | None = None
    max: float | None = None
    motor_speed: float = 0.0
    """In m/s. With a target it is the top speed, and zero sets none."""
    max_motor_force: float = 0.0
    """In N; zero is no motor."""
    motor_target: float | None = None
    """A travel to go to and hold."""
    stiffness: float = 0.0
    """Of a spring towards zero travel, in N/m."""
    damping: float = 0.0
    """In N s/m."""

    def frames(self, rest: Floats) -> tuple[Floats, Floats]:
        return frames_from_a(frame_along(self.axis, "axis"), rest)

    def rows(self, start: Start) -> list[Row]:
        travel = Coordinate.OFFSET_Z
        return [
            *_LOCKS,
            *rows.limits(travel, self.min, self.max),
            *rows.motor(travel, self.motor_speed, self.max_motor_force, self.motor_target),
            *rows.spring(travel, 0.0, self.stiffness, self.damping),
            *rows.friction(self.friction, travel),
        ]
