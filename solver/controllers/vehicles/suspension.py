"""Set each wheel's spring by the weight that it will carry, so that a vehicle rests as built."""

from __future__ import annotations

import math

import numpy as np

from ...algebra.arrays import Floats, Ints
from ...algebra.conversion import array_of
from ...algebra.dense import least_squares
from ...algebra.graphs import components
from ...algebra.grouping import split_by
from ...algebra.vec import is_zero, length
from ...dynamics.state import State
from ..gravity import upward
from .state import SPRING, VehicleState, VehicleTable, WheelState, row_of, update_world_frame

_LEAST_SHARE = 0.1
"""Of an even share, for a wheel that the centre of mass is beyond."""
_STEEPEST_PARKING = math.radians(35)
_HITCH_EASE = 100.0
"""How much more readily a hitch takes load than a spring does."""


def set_springs(state: State, fleet: VehicleTable) -> None:
    """Of new vehicles, before their first tick, by when any trailer has been hitched."""
    if fleet.sprung < len(fleet.cars):
        for train, hitches in _trains(state, fleet):
            if train[-1] >= fleet.sprung:
                _set_train(state, fleet, train, hitches)
        fleet.sprung = len(fleet.cars)


def _set_train(state: State, fleet: VehicleTable, train: Ints, hitches: Ints) -> None:
    cars = [fleet.cars[index] for index in train]
    hubs = [fleet.hubs[car.first_wheel + each] for car in cars for each in range(car.wheel_count)]
    start_speed = max((car.own_start_speed for car in cars), key=abs)
    for car in cars:
        car.train, car.start_speed, car.mass = train[0], start_speed, 0.0
    for hub, loads in zip(hubs, _sprung_masses(state, cars, hubs, hitches).tolist(), strict=True):
        car = fleet.cars[hub.car]
        least = _LEAST_SHARE * state.bodies[car.chassis].mass / car.wheel_count
        least *= 1e-3 if hub.is_raised else 1.0
        mass, parked = (max(each, least) for each in loads)
        rate = math.tau * car.frequency
        hub.load, hub.stiffness = mass + state.bodies[hub.body].mass, mass * rate * rate
        hub.rest = -length(state.gravity) * parked / hub.stiffness
        spring = row_of(state, hub.joint, SPRING)
        spring.stiffness, spring.damping = hub.stiffness, 2 * car.damping_ratio * mass * rate
        car.mass += hub.load


def _trains(state: State, fleet: VehicleTable) -> list[tuple[Ints, Ints]]:
    """Each set of vehicles that are hitched together, and the joints between them."""
    joints, cars = state.joints, fleet.cars
    car_of = np.full(len(state.bodies) + 1, -1)
    car_of[cars.column("chassis")] = np.arange(len(cars))
    sides = car_of[np.array([joints.column("a"), joints.column("b")])]
    hitches = ((sides >= 0).all(0) & joints.column("settings.enabled")).nonzero()[0]
    train = components(sides[:, hitches], len(cars))
    return [(members, hitches[np.isin(sides[0, hitches], members)]) for members in split_by(train)]


def _sprung_masses(
    state: State, cars: list[VehicleState], hubs: list[WheelState], hitches: Ints
) -> Floats:
    """(wheel, 2): the most even loads that hold every chassis level, on the flat and as parked."""
    joints = [state.joints[index] for index in (*(hub.joint for hub in hubs), *hitches)]
    balance = np.zeros((len(cars), 3, len(joints)))
    weights = np.zeros((len(cars), 3, 2))
    is_braked = any(car.brake or car.handbrake for car in cars)
    for row, car in enumerate(cars):
        sides = np.array([(each.a == car.chassis) - (each.b == car.chassis) for each in joints])
        anchors = (
            each.settings.anchor_a if each.a == car.chassis else each.settings.anchor_b
            for each in joints
        )
        arms = np.array([array_of(car.axes @ anchor)[:2] for anchor in anchors]).T
        # Wheels in a row cannot hold a roll or a pitch, and must not try to.
        arms *= np.ptp(arms[:, sides != 0], axis=1, keepdims=True) > 0.2 * min(
            hub.radius for hub in hubs
        )
        arms[1] *= is_zero(state.depth)
        balance[row] = np.vstack([np.ones(len(joints)), arms]) * sides
        weights[row] = (
            state.bodies[car.chassis].mass * np.array([(1, 0, 0), _slope(state, car, is_braked)]).T
        )
    ease = np.array([*(not hub.is_raised for hub in hubs), *[_HITCH_EASE] * len(hitches)], float)
    return least_squares(balance.reshape(-1, len(joints)) * ease, weights.reshape(-1, 2))[
        : len(hubs)
    ]


def _slope(state: State, car: VehicleState, is_braked: bool) -> tuple[float, float, float]:
    """The share of its weight on the wheels, and that weight's moments about them.

    Only one that starts braked is taken to be parked on a slope. Any other is soon elsewhere.
    """
    update_world_frame(state, car)
    up = car.world_axes @ upward(state.gravity)
    if is_braked and up.z > math.cos(_STEEPEST_PARKING):
        return up.z, -up.x * car.height, -up.y * car.height
    return 1.0, 0.0, 0.0
