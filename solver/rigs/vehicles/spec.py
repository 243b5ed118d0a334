"""What a vehicle is, as plain records."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass

from numpy.typing import ArrayLike

from ...algebra import checks
from ...algebra.arrays import Vector, Z
from ...joints.joint import Side
from ...shapes.collider import Collider3
from ...shapes.shapes3 import Cylinder


@dataclass(frozen=True)
class Wheel:
    """A dynamic body whose collider is a `Cylinder`. It rests where it is when it is mounted."""

    body: Side
    _: KW_ONLY
    driven: bool = True
    steered: bool = False
    braked: bool = True
    handbrake: bool = False
    grip: float = 1.0
    """Multiplies the vehicle's."""


def wheel_collider(radius: float, width: float) -> Collider3:
    """With its axle along X, for a vehicle that faces -Y."""
    return Collider3(Cylinder(radius, width / 2), rotation=(math.sqrt(0.5), 0, 0, math.sqrt(0.5)))


@dataclass(frozen=True, kw_only=True)
class VehicleSpec:
    """Everything is per kilogram, so that mass does not change the feel."""

    forward: Vector = (0.0, -1.0, 0.0)
    """In the chassis's frame."""
    up: Vector = Z
    frequency: float = 1.5
    """In Hz, of the chassis bouncing on its wheels."""
    damping_ratio: float = 0.35
    """1 just stops it overshooting."""
    travel: float | None = None
    """How far a wheel can rise, and drop, from rest. None is 0.45 of its radius."""
    anti_roll: float = 0.6
    """The stiffness between the two wheels of an axle, over that of a spring."""
    max_steer: float = math.radians(35)
    """At full lock, of a wheel in the middle of the steered axle."""
    ackermann: float = 1.0
    """At 1 all wheels roll about one centre, and at 0 left and right turn alike."""
    power: float = 90.0
    """In W for each kg, which is kW for each tonne."""
    acceleration: float = 4.5
    """In m/s²: the most that the engine gives, as in first gear."""
    top_speed: float = 55.0
    braking: float = 10.0
    """In m/s²: the most that the brakes give, if the tyres hold."""
    anti_lock: bool = True
    """Keeps braked wheels turning. The handbrake locks them all the same."""
    grip: float = 1.1
    """The tyres' friction at its peak, on a surface whose own is 0.5."""
    sliding_grip: float = 0.8
    """The share of that which is left in a full skid."""
    rolling_drag: float = 0.015
    """The slope on which it just stays put with no brake."""
    air_drag: float = 0.0
    """This and the next are shares of its weight at 100 km/h. A car's drag is about 0.025."""
    downforce: float = 0.0
    tracked: bool = False
    """A belt runs round the wheels of each side, and it steers by driving one faster."""
    start_speed: float = 0.0
    """In m/s along `forward`, added to the chassis's own velocity."""

    def check(self) -> None:
        for name in ("frequency", "top_speed", "grip", "acceleration", "braking"):
            checks.positive(getattr(self, name), name)
        for name in ("air_drag", "downforce"):
            checks.number(getattr(self, name), name, 0, 100)
        for name in ("damping_ratio", "anti_roll", "power", "rolling_drag"):
            checks.number(getattr(self, name), name, 0)
        for name, most in (("max_steer", 1.5), ("ackermann", 1), ("sliding_grip", 1)):
            checks.number(getattr(self, name), name, 0, most)
        checks.signed(self.start_speed, "start_speed")
        if self.travel is not None:
            checks.number(self.travel, "travel", 0)


VEHICLE_PRESETS = {
    "car": VehicleSpec(),
    "sports_car": VehicleSpec(
        frequency=2.2,
        damping_ratio=0.4,
        anti_roll=1.0,
        power=260.0,
        acceleration=7.0,
        top_speed=85.0,
        braking=13.0,
        grip=1.4,
    ),
    "truck": VehicleSpec(
        frequency=1.3,
        anti_roll=1.2,
        max_steer=math.radians(40),
        power=25.0,
        acceleration=2.5,
        top_speed=32.0,
        braking=7.0,
        grip=0.85,
    ),
    "buggy": VehicleSpec(
        frequency=1.2,
        damping_ratio=0.4,
        anti_roll=0.5,
        max_steer=math.radians(40),
        power=140.0,
        acceleration=6.5,
        top_speed=42.0,
        grip=1.0,
        sliding_grip=0.92,
    ),
    "motorcycle": VehicleSpec(
        frequency=2.0, damping_ratio=0.4, power=220.0, acceleration=5.5, top_speed=65.0, braking=8.0
    ),
    "tracked": VehicleSpec(
        tracked=True,
        frequency=1.6,
        damping_ratio=0.45,
        anti_roll=0.0,
        power=25.0,
        acceleration=7.5,
        top_speed=18.0,
        braking=7.0,
        grip=1.0,
        sliding_grip=0.95,
        rolling_drag=0.06,
    ),
}


@dataclass(frozen=True, eq=False)
class Route:
    """A line to drive along. It may float over the ground, but must lie on a wall or a loop."""

    points: ArrayLike
    """(n, 3), in world space."""
    closed: bool = False
    _: KW_ONLY
    slow_for_bends: bool = True
    """And for crests and slippery ground, so that it stays on the line."""
    limits_start: bool = False
    """The vehicle starts no faster than its plan allows, and with marks at the speed they take."""
    cornering: float = 0.6
    """The share of the tyres' grip that the driver uses when slowing for a bend or the end."""
