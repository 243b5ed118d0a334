"""A script's handle on one vehicle."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...algebra import checks
from ...algebra.arrays import Floats
from ...algebra.errors import PhysicsError, naming
from ...controllers.vehicles.state import VehicleState, forward_speed
from ...controllers.vehicles.update import read_wheels
from ...world.entity import Entity
from ...world.events import as_array
from ...world.world3 import World3
from ..members import entity_in, label_of, remove_all
from .assembly import assemble, checked_axes, checked_mount
from .routes import give_route
from .spec import Route, VehicleSpec, Wheel

CONTROLS = (
    *("throttle", "brake", "handbrake", "steering", "speed", "follow_path"),
    *("balance", "drift_angle", "air_control"),
)
DRIVE = np.dtype(
    [
        ("following", bool),  # whether a driver has it; if not, only its speed and tracks count
        ("share", float),  # of its route that it has behind it, with all laps
        ("along", float),  # the same in metres
        ("stray", float),  # how far its middle is to the side of the route
        ("speed", float),  # forward
        ("wanted", float),  # the speed that is keyed, or that its marks take
        ("allowed", float),  # what the driver's plan leaves of that
        ("limit", int),  # why, as a `SpeedLimit`
        ("drift", float),  # the angle of its nose to the left of the route
        ("left_track", float),  # the metres that each has run, forward
        ("right_track", float),
    ]
)
PLAN = np.dtype([("point", float, 3), ("along", float), ("speed", float), ("limit", int)])
"""A place on the ground under a route, and the highest speed that its driver would go there."""
WHEEL = np.dtype(
    [
        ("body", int),
        ("spin", float),  # its whole turn so far, forward, in radians
        ("steer", float),  # to the left
        ("travel", float),  # up, from rest
        ("load", float),  # in N; zero in the air
        ("skid", float),  # from 0 up to the peak of its grip, to 1 in a full slide
        ("ground", int),  # the body that it presses on most; -1 in the air
        ("point", float, 3),  # on its tread, towards that
        ("normal", float, 3),  # out of the ground; zero in the air
    ]
)


class _Control:
    def __init__(self, low: float = -math.inf, high: float = math.inf) -> None:
        self.range = low, high

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, vehicle: Vehicle3 | None, owner: type) -> Any:
        if vehicle is None:
            return self
        return getattr(vehicle.row, self.name)

    def __set__(self, vehicle: Vehicle3, value: float) -> None:
        with naming(vehicle.label, vehicle.chassis.name):
            value = checks.number(value, self.name, *self.range)
        if value != getattr(vehicle, self.name):
            setattr(vehicle.row, self.name, bool(value) if self.name == "follow_path" else value)
            vehicle.chassis.wake()


class Vehicle3:
    """Mounts wheels on a chassis. It rests as it is built, on whatever its wheels touch.

    In a 2D world it must be seen from the side, and it neither steers nor leans.
    """

    __slots__ = ("chassis", "index", "wheels", "world")

    throttle = _Control(-1, 1)
    brake = _Control(0, 1)
    handbrake = _Control(0, 1)
    steering = _Control(-1, 1)
    """Left is positive."""
    speed = _Control()
    """What the driver wants on a route, in m/s. A negative one reverses."""
    follow_path = _Control(0, 1)
    """While false, a vehicle with a route obeys `throttle` and `steering` again."""
    balance = _Control(0, 1)
    """How firmly a vehicle with its wheels in one line is held up."""
    drift_angle = _Control(-1.2, 1.2)
    """On a route it slides with its nose this far to the left."""
    air_control = _Control(0, 1)
    """How firmly it is turned in the air to land on its wheels."""

    def __init__(
        self,
        world: World3,
        chassis: Entity | int,
        wheels: Sequence[Wheel],
        spec: VehicleSpec | None = None,
    ) -> None:
        self.world, spec = world, spec or VehicleSpec()
        self.chassis = entity_in(world, chassis)
        with naming(self.label, self.chassis.name):
            checks.expect(spec, VehicleSpec, "its spec").check()
            axes = checked_axes(spec)
            mounts = [checked_mount(world, self.chassis, wheel, axes) for wheel in wheels]
            self.wheels = [each.entity for each in mounts]
            self._check()
        self.index = assemble(world, self.chassis, mounts, spec)

    def _check(self) -> None:
        if not self.wheels:
            raise PhysicsError("it has no wheels")
        if len(set(self.wheels)) < len(self.wheels):
            raise PhysicsError("a body is among its wheels twice")
        if self.chassis.mass == 0:
            raise PhysicsError("its chassis needs a mass")
        if self.chassis.index in self.world.core.fleet.cars.column("chassis"):
            raise PhysicsError("its chassis already has wheels")

    def __repr__(self) -> str:
        return f"<{self.label}>"

    @property
    def label(self) -> str:
        """How errors name it."""
        return label_of("Vehicle", self.chassis)

    @property
    def row(self) -> VehicleState:
        cars = self.world.core.fleet.cars
        if (
            self.index >= len(cars)
            or cars[self.index].chassis != self.chassis.index
            or self.chassis.removed
        ):
            raise PhysicsError(f"{self.label} has been removed from its world")
        return cars[self.index]

    def follow(
        self, route: Route | None, speed: float | None = None, *, marks: ArrayLike = ()
    ) -> None:
        """Hand it to a driver, who joins the route at its nearest point. None takes it back.

        Each mark is a time of the world's, and the share of the route to have behind it by then.
        """
        car, core = self.row, self.world.core
        with naming(self.label, self.chassis.name):
            speed = self.speed if speed is None else checks.number(speed, "speed")
            if route is None:
                car.driver.steps = 0
            else:
                route = checks.expect(route, Route, "its route")
                give_route(core, car, route, marks)
        self.speed = speed

    @property
    def plan(self) -> Floats:
        """A `PLAN` for each of many points along its route, over the ground that is there now."""
        self.world.prepare()
        driver, samples = self.row.driver, self.world.core.fleet.samples
        plan = np.zeros(driver.steps and driver.steps + 1, PLAN)
        own = slice(driver.first, driver.first + len(plan))
        plan["point"] = samples.column("place")[:, own].T
        plan["along"] = driver.spacing * np.arange(len(plan))
        plan["speed"] = np.sqrt(np.maximum(samples.column("onward.square")[own], 0.0))
        plan["limit"] = samples.column("onward.reason")[own]
        return plan

    @property
    def drive_state(self) -> np.void:
        """See `DRIVE`."""
        core, _ = self.world.core, self.row
        read_wheels(core.state, core.fleet, 0.0)
        return as_array(core.fleet.drives, DRIVE)[self.index]

    @property
    def forward_speed(self) -> float:
        return forward_speed(self.world.core.state, self.row)

    @property
    def wheel_states(self) -> Floats:
        """A structured array with a row for each wheel; see `WHEEL`."""
        car, core = self.row, self.world.core
        read_wheels(core.state, core.fleet, 0.0)
        return as_array(core.fleet.readings, WHEEL)[
            car.first_wheel : car.first_wheel + car.wheel_count
        ]

    def despawn(self) -> None:
        """Take the chassis and the wheels out of the world."""
        remove_all(self.world, [self.chassis, *self.wheels])
