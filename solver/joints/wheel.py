"""A wheel on its suspension."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..algebra import checks, rotations
from ..algebra.arrays import Floats, Vector, X, Z
from ..algebra.errors import PhysicsError
from . import rows
from .joint import Joint3, Start, frame_along, frames_from_a
from .rows import Coordinate, Row

_LOCKS = rows.locks(Coordinate.OFFSET_Y, Coordinate.OFFSET_Z, *rows.LEANS)


@dataclass(frozen=True, kw_only=True)
class WheelJoint3(Joint3):
    """B, the wheel, spins about an axle and travels along one axis of A, the chassis."""

    TRAVEL: ClassVar[Coordinate] = Coordinate.OFFSET_X

    axis: Vector = Z
    """The suspension's direction in A's frame. Only its part across the axle counts."""
    axle: Vector = X
    """In A's frame."""
    frequency: float = 0.0
    """In Hz, of the chassis bouncing on all its wheels; zero is no spring."""
    damping_ratio: float = 0.7
    """1 just stops it overshooting."""
    min: float | None = None
    max: float | None = None
    motor_speed: float = 0.0
    """In rad/s. With a target it is the top speed, and zero sets none."""
    max_motor_torque: float = 0.0
    """In N m; zero is no motor."""
    motor_target: float | None = None
    """An angle to go to and hold."""

    def frames(self, rest: Floats) -> tuple[Floats, Floats]:
        """Z is the axle and X the suspension."""
        frame = frame_along(self.axle, "axle")
        x, y, _ = rotations.rotate(rotations.inverse(frame), checks.direction(self.axis, "axis"))
        if x * x + y * y < 1e-12:
            raise PhysicsError("the suspension's axis must not lie along the axle")
        half = math.atan2(y, x) / 2
        roll = np.array([math.cos(half), 0.0, 0.0, math.sin(half)])
        return frames_from_a(rotations.multiply(frame, roll), rest)

    def rows(self, start: Start) -> list[Row]:
        travel, spin = self.TRAVEL, Coordinate.TURN_Z
        rate = math.tau * checks.number(self.frequency, "frequency", 0)
        ratio = checks.number(self.damping_ratio, "damping_ratio", 0)
        mass = start.sprung_mass
        return [
            *_LOCKS,
            *rows.limits(travel, self.min, self.max),
            *rows.spring(travel, 0.0, mass * rate**2, 2 * mass * ratio * rate),
            *rows.motor(spin, self.motor_speed, self.max_motor_torque, self.motor_target),
            *rows.friction(self.friction, spin),
        ]
