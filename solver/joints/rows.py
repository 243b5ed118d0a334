"""The few kinds of row from which every joint is assembled.

A row acts on one coordinate x of the joint, with a force (or torque) f.
"""

from __future__ import annotations

import math
from enum import IntEnum
from typing import NamedTuple

from ..algebra import checks
from ..algebra.errors import PhysicsError


class Coordinate(IntEnum):
    """What can be measured of joint frame B from joint frame A. Z is the joint's own axis."""

    OFFSET_X = 0  # B's anchor along A's axes
    OFFSET_Y = 1
    OFFSET_Z = 2
    DISTANCE = 3  # between the anchors
    LEAN_X = 4  # B's Z along A's X and Y: unchanged by spin about Z
    LEAN_Y = 5
    SWING = 6  # the angle between the two Z axes
    TILT_X = 7  # twice the relative quaternion's parts: smooth around zero, for locks
    TILT_Y = 8
    TILT_Z = 9
    TURN_X = 10  # the twist about each axis, counted through whole turns
    TURN_Y = 11
    TURN_Z = 12
    SPIN_X = 13  # the rotation vector, whose rate is taken to be the spin about A's axes
    SPIN_Y = 14
    SPIN_Z = 15
    GEAR = 16  # these three are couplings; see `dynamics/machine_joints.py`
    RACK = 17
    PULLEY = 18


OFFSETS = (Coordinate.OFFSET_X, Coordinate.OFFSET_Y, Coordinate.OFFSET_Z)
LEANS = (Coordinate.LEAN_X, Coordinate.LEAN_Y)
TILTS = (Coordinate.TILT_X, Coordinate.TILT_Y, Coordinate.TILT_Z)
TURNS = (Coordinate.TURN_X, Coordinate.TURN_Y, Coordinate.TURN_Z)
SPINS = (Coordinate.SPIN_X, Coordinate.SPIN_Y, Coordinate.SPIN_Z)


class Role(IntEnum):
    LOCK = 1  # x = target
    LOWER = 2  # x >= target
    UPPER = 3  # x <= target
    MOTOR = 4  # dx/dt = speed, |f| <= strength
    SERVO = 5  # x goes to target no faster than speed, |f| <= strength
    SPRING = 6  # f = -stiffness (x - target) - damping dx/dt
    BEARING = 7  # dx/dt = 0, |f| <= (strength + damping |dx/dt|) times the joint's load
    DRIVE = 8  # f = -stiffness (x - target) - damping (dx/dt - speed), which never rings


class Row(NamedTuple):
    coordinate: Coordinate
    role: Role
    target: float = 0.0
    speed: float = 0.0
    strength: float = math.inf
    stiffness: float = 0.0
    damping: float = 0.0
    least_load: float = 0.0
    """A bearing counts only the part of the load between this and `most_load`."""
    most_load: float = math.inf
    squeeze: float = 0.0
    """Makes a swing's limit elliptical: (its reach along Y / its reach along X)² - 1."""
    ratio: float = 0.0
    """Of a coupling."""


def locks(*coordinates: Coordinate) -> list[Row]:
    return [Row(coordinate, Role.LOCK) for coordinate in coordinates]


def limits(coordinate: Coordinate, lower: float | None, upper: float | None) -> list[Row]:
    """None leaves that end open, and equal ends lock."""
    low = -math.inf if lower is None else checks.number(lower, "the lower limit", endless=True)
    high = math.inf if upper is None else checks.number(upper, "the upper limit", endless=True)
    if low > high or low == math.inf or high == -math.inf:
        raise PhysicsError(f"the lower limit {low:g} is above the upper limit {high:g}")
    if low == high:
        return [Row(coordinate, Role.LOCK, low)]
    ends = ((Role.LOWER, low), (Role.UPPER, high))
    return [Row(coordinate, role, end) for role, end in ends if math.isfinite(end)]


def motor(coordinate: Coordinate, speed: float, strength: float, target: float | None) -> list[Row]:
    speed = checks.number(speed, "motor_speed")
    strength = checks.number(strength, "the motor's strength", 0, endless=True)
    if strength == 0:
        return []
    if target is None:
        return [Row(coordinate, Role.MOTOR, speed=speed, strength=strength)]
    target = checks.number(target, "motor_target")
    return [Row(coordinate, Role.SERVO, target, abs(speed) or math.inf, strength)]


def friction(strength: float, *coordinates: Coordinate) -> list[Row]:
    """Dry friction is a motor that wants to stand still."""
    strength = checks.number(strength, "friction", 0)
    return [row for coordinate in coordinates for row in motor(coordinate, 0.0, strength, None)]


def spring(coordinate: Coordinate, rest: float, stiffness: float, damping: float) -> list[Row]:
    stiffness = checks.number(stiffness, "stiffness", 0)
    damping = checks.number(damping, "damping", 0)
    if stiffness == 0 and damping == 0:
        return []
    return [Row(coordinate, Role.SPRING, rest, stiffness=stiffness, damping=damping)]
