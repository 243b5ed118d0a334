"""The 2D joints. A field without a note is as in the 3D joint that each one becomes."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ...algebra.arrays import Vector, Z
from ...joints.couplings import GearJoint3, PulleyJoint3, RackJoint3
from ...joints.distance import DistanceJoint3
from ...joints.fixed import FixedJoint3
from ...joints.hinge import HingeJoint3
from ...joints.joint import Joint3, JointRecord
from ...joints.path import PathJoint3
from ...joints.prismatic import PrismaticJoint3
from ...joints.spring import SpringJoint3
from ...joints.wheel import WheelJoint3
from .conversion import ORIGIN, lift, lift_angle, lift_many, lower, lower_angle, recast

_VECTORS = ("anchor_a", "anchor_b", "axis", "over_a", "over_b")


@dataclass(frozen=True)
class Joint2(JointRecord):
    """Angles are anticlockwise, of B against A."""

    _BECOMES: ClassVar[type[Joint3]]
    _AXLES: ClassVar[tuple[str, ...]] = ()
    """The 3D joint's axes that point out of the plane."""

    anchor_a: Vector = ORIGIN
    anchor_b: Vector = ORIGIN
    _: KW_ONLY
    rest_rotation: float | None = None
    """B's rotation against A at which the angle is zero. None is the pose when it is added."""

    def lifted(self) -> Joint3:
        changes: dict[str, Any] = dict.fromkeys(self._AXLES, Z)
        changes |= {name: lift(vars(self)[name], name) for name in _VECTORS if name in vars(self)}
        if "points" in vars(self):
            changes["points"] = lift_many(vars(self)["points"], "the path's points")
        if self.rest_rotation is not None:
            changes["rest_rotation"] = lift_angle(self.rest_rotation, "rest_rotation")
        return recast(self, self._BECOMES, **changes)

    @staticmethod
    def of(joint: Joint3) -> Joint2:
        changes: dict[str, Any] = {
            name: lower(vars(joint)[name]) for name in _VECTORS if name in vars(joint)
        }
        if isinstance(joint, PathJoint3):
            changes["points"] = np.asarray(joint.points)[:, :2]
        if joint.rest_rotation is not None:
            changes["rest_rotation"] = lower_angle(joint.rest_rotation)
        return recast(joint, _KINDS[type(joint)], **changes)


@dataclass(frozen=True, kw_only=True)
class DistanceJoint2(Joint2):
    """Holds the anchors `length` apart or, given `min` or `max`, within that range."""

    _BECOMES = DistanceJoint3

    length: float | None = None
    min: float | None = None
    max: float | None = None


@dataclass(frozen=True, kw_only=True)
class SpringJoint2(Joint2):
    """Pulls or pushes the anchors towards a rest length."""

    _BECOMES = SpringJoint3

    rest_length: float | None = None
    stiffness: float = SpringJoint3.stiffness
    damping: float = 0.0


@dataclass(frozen=True, kw_only=True)
class FixedJoint2(Joint2):
    """The anchors meet, and the bodies keep their angle."""

    _BECOMES = FixedJoint3


@dataclass(frozen=True, kw_only=True)
class RevoluteJoint2(Joint2):
    """The anchors meet, and B turns about them."""

    _BECOMES = HingeJoint3
    _AXLES = ("axis_a", "axis_b")

    min_angle: float | None = None
    max_angle: float | None = None
    motor_speed: float = 0.0
    max_motor_torque: float = 0.0
    motor_target: float | None = None
    bearing_friction: float | None = None


@dataclass(frozen=True, kw_only=True)
class PrismaticJoint2(Joint2):
    """B slides along one axis of A without turning."""

    _BECOMES = PrismaticJoint3

    axis: Vector = (1.0, 0.0)
    min: float | None = None
    max: float | None = None
    motor_speed: float = 0.0
    max_motor_force: float = 0.0
    motor_target: float | None = None
    stiffness: float = 0.0
    damping: float = 0.0


@dataclass(frozen=True, kw_only=True)
class WheelJoint2(Joint2):
    """B, the wheel, spins, and travels along one axis of A, the chassis."""

    _BECOMES = WheelJoint3
    _AXLES = ("axle",)

    axis: Vector = (0.0, 1.0)
    frequency: float = 0.0
    damping_ratio: float = WheelJoint3.damping_ratio
    min: float | None = None
    max: float | None = None
    motor_speed: float = 0.0
    """Anticlockwise, so a wheel on a floor rolls to the right at a speed below zero."""
    max_motor_torque: float = 0.0
    motor_target: float | None = None


@dataclass(frozen=True, kw_only=True)
class GearJoint2(Joint2):
    """B turns `ratio` times as fast as A, the other way."""

    _BECOMES = GearJoint3
    _AXLES = ("axis_a", "axis_b")

    ratio: float = 1.0


@dataclass(frozen=True, kw_only=True)
class RackJoint2(Joint2):
    """B slides along its `axis` by `ratio` metres for each radian that A turns."""

    _BECOMES = RackJoint3
    _AXLES = ("axle",)

    axis: Vector = (1.0, 0.0)
    ratio: float = 1.0


@dataclass(frozen=True, kw_only=True)
class PulleyJoint2(Joint2):
    """A rope runs from A's anchor over two fixed points to B's."""

    _BECOMES = PulleyJoint3

    over_a: Vector = ORIGIN
    over_b: Vector = ORIGIN
    ratio: float = 1.0
    slack: float = 0.0


@dataclass(frozen=True, kw_only=True, eq=False)
class PathJoint2(Joint2):
    """B's anchor slides along a curve that is fixed in A."""

    _BECOMES = PathJoint3

    points: ArrayLike = ()
    closed: bool = False
    align: bool = True
    motor_speed: float = 0.0
    max_motor_force: float = 0.0
    motor_target: float | None = None


_KINDS = {kind._BECOMES: kind for kind in Joint2.__subclasses__()}
