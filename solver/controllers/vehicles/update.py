"""All the vehicles of a world, before and after a tick."""

from __future__ import annotations

from ...algebra.vec import (
    ZERO,
    Spatial,
    combine,
    cross,
    dot,
    greater,
    is_zero,
    length,
    reject,
    unit,
)
from ...compiling import entry, inline, kernel
from ...dynamics.bodies import axle_of, velocity_at
from ...dynamics.state import Mode, State
from ...dynamics.tyres import skidding
from ...joints.coordinates import nearest_turn
from ..contacts import strongest_contact
from .balance import keep_balance
from .path_following import follow_path
from .state import VehicleState, VehicleTable, WheelState, update_world_frame
from .wheels import drive, resist_roll, steer, travel_of


@kernel
def drive_vehicles(state: State, fleet: VehicleTable) -> None:
    cars = fleet.cars
    for index in range(len(cars)):
        car, mode = cars[index], state.bodies[cars[index].chassis].mode
        if not car.started and (mode == Mode.DYNAMIC or mode == Mode.KINEMATIC):
            _start(state, fleet, car)
        update_world_frame(state, car)
        car.asked_throttle = car.throttle
        car.asked_brake = car.brake
        car.asked_steer = car.steering * car.max_steer
        follow_path(state, fleet, car)
        cars[car.train].asked_brake = greater(cars[car.train].asked_brake, car.asked_brake)
    for index in range(len(cars) - 1, -1, -1):
        car = cars[index]
        car.asked_brake = cars[car.train].asked_brake  # A trailer brakes too.
        if car.lean_joint >= 0:
            keep_balance(state, car)
        for number in range(car.first_wheel, car.first_wheel + car.wheel_count):
            if is_zero(state.depth):
                steer(state, car, fleet.hubs[number])
            resist_roll(state, car, fleet.hubs[number], fleet.hubs[fleet.hubs[number].mate])
        drive(state, fleet, car)


@kernel
def _start(state: State, fleet: VehicleTable, car: VehicleState) -> None:
    """Give it its speed, and set its wheels rolling."""
    chassis, car.started = state.bodies[car.chassis], True
    if chassis.awake:
        chassis.velocity += Spatial(combine(chassis.axes, car.axes.x) * car.start_speed, ZERO)
    for index in range(car.first_wheel, car.first_wheel + car.wheel_count):
        wheel = state.bodies[fleet.hubs[index].body]
        if wheel.awake:
            velocity = velocity_at(chassis, wheel.position)
            spin = chassis.velocity.angular
            axle = axle_of(wheel)
            rolling = (
                dot(velocity, cross(axle, combine(chassis.axes, car.axes.z)))
                / fleet.hubs[index].radius
            )
            wheel.velocity = Spatial(velocity, spin + axle * (rolling - dot(spin, axle)))


@inline
def _spin_rate(state: State, fleet: VehicleTable, hub: WheelState) -> float:
    wheel, chassis = state.bodies[hub.body], state.bodies[fleet.cars[hub.car].chassis]
    return dot(wheel.velocity.angular - chassis.velocity.angular, axle_of(wheel))


@kernel
def count_turns(state: State, fleet: VehicleTable) -> None:
    """A wheel may make over half a turn in a tick, so whole turns are told from its speed."""
    for index in range(len(fleet.hubs)):
        hub = fleet.hubs[index]
        expected = hub.spin + _spin_rate(state, fleet, hub) * state.duration
        hub.spin = nearest_turn(state.joints[hub.joint].turns.z, expected)


@entry
def read_wheels(state: State, fleet: VehicleTable, ago: float) -> None:
    """Fills `fleet.readings`, for a moment that many seconds before the last tick's end."""
    fleet.readings.resize(len(fleet.hubs))
    for index in range(len(fleet.hubs)):
        hub, reading = fleet.hubs[index], fleet.readings[index]
        wheel, (ground, normal, load) = state.bodies[hub.body], strongest_contact(state, hub.body)
        reading.body = hub.body
        reading.steer = hub.steer
        reading.travel = travel_of(state, fleet.cars[hub.car], hub)
        reading.spin = hub.spin - _spin_rate(state, fleet, hub) * ago
        reading.ground, reading.normal, reading.load = ground, normal, load
        arm = unit(reject(normal, axle_of(wheel))) * -hub.radius
        passing = wheel.velocity.linear - velocity_at(state.bodies[ground], wheel.position + arm)
        slip = reject(passing + cross(wheel.velocity.angular, arm), normal)
        reading.skid = skidding(length(slip), length(passing)) if ground >= 0 else 0.0
        reading.point = wheel.position + arm - wheel.velocity.linear * ago
