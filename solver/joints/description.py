"""One record that can describe any joint, with angles given as sines and cosines."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum
from typing import Any

from ..algebra import checks
from ..algebra.arrays import ZERO, Vector, X, Y, Z
from ..algebra.errors import PhysicsError
from .ball import BallJoint3
from .distance import DistanceJoint3
from .fixed import FixedJoint3
from .hinge import HingeJoint3
from .joint import Joint3, Side
from .prismatic import PrismaticJoint3
from .six_dof import DofMode, SixDofJoint3
from .spring import SpringJoint3
from .wheel import WheelJoint3


class JointType(IntEnum):
    BALL = 1
    HINGE = 2
    SLIDER = 3
    WHEEL = 4
    DISTANCE = 5
    SPRING = 6
    FIXED = 7
    SIX_DOF = 8
    CONE_TWIST = 9


@dataclass(frozen=True)
class JointDesc:
    """Fields that a type has no use for are ignored."""

    type: JointType
    body_a: Side = None
    body_b: Side = None
    _: KW_ONLY
    anchor_a: Vector = ZERO
    anchor_b: Vector = ZERO
    axis: Vector | None = None
    """The free axis in A's frame: of a hinge, a slider, a cone or a wheel's suspension."""
    length: float | None = None
    """That a distance joint holds, or at which a spring rests."""
    lower: float | None = None
    """Metres of travel or length, or the sine of half a hinge's angle. On a cone, the cosine of
    its half-angle."""
    upper: float | None = None
    swing_cos: float | None = None
    """The cosine of a cone's half-angle."""
    twist_sin: float | None = None
    """The sine of half the twist allowed either way."""
    motor_speed: float = 0.0
    motor_max_force: float = 0.0
    """A torque on a hinge or a wheel."""
    break_impulse: float = math.inf
    dof: Sequence[DofMode] = ()
    """Along X, Y, Z, then about X, Y, Z, of A's own frame. Missing ones are locked."""
    dof_lower: Sequence[float] = ()
    """Metres, then sines of half angles."""
    dof_upper: Sequence[float] = ()
    stiffness: float | None = None
    """Of a spring or a slider, in N/m."""
    damping: float = 0.0
    axle: Vector = X
    """A wheel's, as are the next two."""
    frequency: float = 0.0
    damping_ratio: float = 0.7
    name: str = ""

    def to_joint(self) -> Joint3:
        kind, settings = self._kind_and_settings()
        if kind in (BallJoint3, HingeJoint3):
            settings["bearing_friction"] = 0.0
        sides = self.body_a, self.body_b, self.anchor_a, self.anchor_b
        return kind(*sides, break_impulse=self.break_impulse, name=self.name, **settings)

    def _kind_and_settings(self) -> tuple[Any, dict[str, Any]]:
        travel = {"min": self.lower, "max": self.upper}
        torque = {"motor_speed": self.motor_speed, "max_motor_torque": self.motor_max_force}
        match self.type:
            case JointType.BALL | JointType.CONE_TWIST:
                cosine = self.lower if self.swing_cos is None else self.swing_cos
                cone = (
                    None if cosine is None else math.acos(checks.number(cosine, "swing_cos", -1, 1))
                )
                twist = _angle(self.twist_sin, "twist_sin")
                return BallJoint3, {
                    "axis_a": self._axis(Y),
                    "cone_angle": cone,
                    "twist_angle": twist,
                }
            case JointType.HINGE:
                ends = {
                    "min_angle": _angle(self.lower, "lower"),
                    "max_angle": _angle(self.upper, "upper"),
                }
                return HingeJoint3, {"axis_a": self._axis(Y)} | ends | torque
            case JointType.SLIDER:
                motor = {"motor_speed": self.motor_speed, "max_motor_force": self.motor_max_force}
                spring = {"stiffness": self.stiffness or 0.0, "damping": self.damping}
                return PrismaticJoint3, {"axis": self._axis(X)} | travel | motor | spring
            case JointType.WHEEL:
                spring = {"frequency": self.frequency, "damping_ratio": self.damping_ratio}
                return WheelJoint3, {
                    "axis": self._axis(Z),
                    "axle": self.axle,
                } | travel | torque | spring
            case JointType.DISTANCE:
                return DistanceJoint3, {"length": self.length} | travel
            case JointType.SPRING:
                stiffness = SpringJoint3.stiffness if self.stiffness is None else self.stiffness
                return SpringJoint3, {
                    "rest_length": self.length,
                    "stiffness": stiffness,
                    "damping": self.damping,
                }
            case JointType.FIXED:
                return FixedJoint3, {}
            case JointType.SIX_DOF:
                lower, upper = self._bounds(self.dof_lower), self._bounds(self.dof_upper)
                return SixDofJoint3, {"dof": self.dof, "lower": lower, "upper": upper}
        raise PhysicsError(f"{self.type!r} is not a JointType")

    def _axis(self, default: Vector) -> Vector:
        return default if self.axis is None else self.axis

    def _bounds(self, bounds: Sequence[float]) -> list[float | None]:
        sines = [axis for axis, mode in enumerate(self.dof) if axis > 2 and mode == DofMode.LIMITED]
        return [
            _angle(bound, "an angular bound") if axis in sines else bound
            for axis, bound in enumerate(bounds)
        ]


def _angle(half_sine: float | None, what: str) -> float | None:
    return None if half_sine is None else 2 * math.asin(checks.number(half_sine, what, -1, 1))
