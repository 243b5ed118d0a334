"""The hinge: a door, a knee, a driven shaft."""

from __future__ import annotations

from dataclasses import dataclass

from ..algebra.arrays import Floats, Vector, Y
from . import rows
from .bearing import bearing
from .joint import Joint3, Start, frames_from_axes
from .rows import Coordinate, Row

_LOCKS = rows.locks(*rows.OFFSETS, *rows.LEANS)


@dataclass(frozen=True, kw_only=True)
class HingeJoint3(Joint3):
    """The anchors meet, and B turns about one axis. Angles are right-handed, B against A."""

    axis_a: Vector | None = None
    """None follows the other axis; with neither, it is B's local Y."""
    axis_b: Vector | None = None
    min_angle: float | None = None
    max_angle: float | None = None
    motor_speed: float = 0.0
    """In rad/s. With a target it is the top speed, and zero sets none."""
    max_motor_torque: float = 0.0
    """In N m; zero is no motor."""
    motor_target: float | None = None
    """An angle to go to and hold."""
    bearing_friction: float | None = None
    """A coefficient: resists turning in proportion to the load, as a bearing as thick as the
    thinner body would. None chooses by the kind of joint, and 0 is none at all."""

    def frames(self, rest: Floats) -> tuple[Floats, Floats]:
        return frames_from_axes(self.axis_a, self.axis_b, rest, Y)

    def rows(self, start: Start) -> list[Row]:
        angle = Coordinate.TURN_Z
        limits = rows.limits(angle, self.min_angle, self.max_angle)
        driven = bool(self.max_motor_torque)
        return [
            *_LOCKS,
            *limits,
            *bearing(self.bearing_friction, start, angle, limited=bool(limits), driven=driven),
            *rows.motor(angle, self.motor_speed, self.max_motor_torque, self.motor_target),
            *rows.friction(self.friction, angle),
        ]
