"""All the vehicles of a world, before and after a tick."""

from __future__ import annotations

from ...algebra.vec import (
    TINY,
    ZERO,
    Spatial,
    combine,
    cross,
    dot,
    greater,
    is_zero,
    length,
    one_if,
    reject,
    unit,
)
from ...compiling import entry, inline, kernel
from ...dynamics.bodies import axle_of, velocity_at
from ...dynamics.state import Mode, State
from ...dynamics.tyres import skidding
from ...joints.coordinates import nearest_turn
from ..contacts import strongest_contact
from ..gravity import upward
from .air import feel_air, level_in_air
from .attitude import release_attitude
from .balance import keep_balance
from .drifting import loosen_tail
from .path_following import follow_path
from .path_progress import sample_at
from .state import (
    DriveReading,
    SpeedLimit,
    VehicleState,
    VehicleTable,
    WheelState,
    update_world_frame,
)
from .tracked import drive_tracks, quickest_turn
from .wheels import drive, feel_ground, resist_roll, steer, travel_of


@kernel
def drive_vehicles(state: State, fleet: VehicleTable) -> None:
    cars = fleet.cars
    for index in range(len(cars)):
        car, mode = cars[index], state.bodies[cars[index].chassis].mode
        if not car.started and (mode == Mode.DYNAMIC or mode == Mode.KINEMATIC):
            _start(state, fleet, car)
        update_world_frame(state, car)
        release_attitude(state, car)
        car.asked_throttle, car.asked_brake = car.throttle, car.brake
        car.asked_steer, car.up = car.steering * car.max_steer, upward(state.gravity)
        car.asked_turn = car.steering * quickest_turn(car) * (-1.0 if car.throttle < 0.0 else 1.0)
        follow_path(state, fleet, car)
        cars[car.train].asked_brake = greater(cars[car.train].asked_brake, car.asked_brake)
    for index in range(len(cars) - 1, -1, -1):
        cars[index].asked_brake = cars[cars[index].train].asked_brake  # A trailer brakes too.
        _work(state, fleet, cars[index])


@kernel
def _work(state: State, fleet: VehicleTable, car: VehicleState) -> None:
    if car.leans:
        keep_balance(state, car)
    for number in range(car.first_wheel, car.first_wheel + car.wheel_count):
        if is_zero(state.depth):
            steer(state, car, fleet.hubs[number])
        resist_roll(state, car, fleet.hubs[number], fleet.hubs[fleet.hubs[number].mate])
    speed = feel_ground(state, fleet, car)
    state.bodies[car.chassis].roof = car.world_axes.z * one_if(
        car.airborne == 0.0 and not car.tracked
    )
    if car.tracked:
        drive_tracks(state, fleet, car, speed)
    else:
        loosen_tail(state, fleet, car)
        drive(state, fleet, car, speed)
    feel_air(state, car)
    if car.air_control > 0.0:
        level_in_air(state, car)


@kernel
def _start(state: State, fleet: VehicleTable, car: VehicleState) -> None:
    """Give it its speed, and set its wheels rolling."""
    chassis, car.started = state.bodies[car.chassis], True
    if chassis.awake:
        chassis.velocity += Spatial(combine(chassis.axes, car.axes.x) * car.start_speed, ZERO)
    car.track_speed = dot(chassis.velocity.linear, combine(chassis.axes, car.axes.x))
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
    """Fills the fleet's readings, for a moment that many seconds before the last tick's end."""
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
    fleet.drives.resize(len(fleet.cars))
    for index in range(len(fleet.cars)):
        _read_drive(state, fleet, fleet.cars[index], fleet.drives[index], ago)


@kernel
def _read_drive(
    state: State, fleet: VehicleTable, car: VehicleState, reading: DriveReading, ago: float
) -> None:
    update_world_frame(state, car)
    driver, reading.speed = car.driver, car.velocity.x
    reading.following = driver.gear != 0.0
    # The driver last looked as the tick began.
    reading.along = driver.along + driver.way * abs(car.velocity.x) * (state.duration - ago)
    reading.along *= one_if(reading.following)
    reading.share = reading.along / (driver.steps * driver.spacing + TINY)
    reading.stray, reading.drift = driver.stray, driver.nose_angle
    reading.wanted, reading.allowed, reading.limit = driver.wanted, driver.allowed, SpeedLimit.NONE
    if driver.allowed < driver.wanted:
        sample = sample_at(fleet, driver)
        reading.limit = sample.onward.reason if driver.way > 0.0 else sample.backward.reason
    reading.left_track = reading.right_track = 0.0
    for index in range(car.first_wheel, car.first_wheel + car.wheel_count):
        hub = fleet.hubs[index]
        run = fleet.readings[index].spin * hub.radius
        reading.left_track = run if hub.aside >= 0.0 else reading.left_track
        reading.right_track = run if hub.aside <= 0.0 else reading.right_track
