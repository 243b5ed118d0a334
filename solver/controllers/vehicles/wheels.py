"""Turn a vehicle's controls into steering angles, spring targets and torques."""

from __future__ import annotations

import math

from ...algebra.tolerances import EARTH
from ...algebra.vec import (
    TINY,
    Spatial,
    clamp,
    combine,
    dot,
    from_turn,
    greater,
    lesser,
    rotate,
    sign,
    turned,
)
from ...compiling import inline, kernel
from ...dynamics.bodies import place_proxies, turn_to, velocity_at, wake
from ...dynamics.state import State
from ..contacts import strongest_contact
from .state import BRAKE, ENGINE, SPRING, VehicleState, VehicleTable, WheelState, row_of

_STEERING_RATE, _FIDGET = 4.0, 0.01
"""In rad/s: the fastest that wheels are steered, and what is too slow to keep them awake."""
_WHEELSPIN, _FLARE = 1.3, 3.0
"""A driven tyre runs at most this many times as fast as the ground, plus this many m/s."""
_DRIVEN_SLIP, _DRIVEN_FLARE = 0.02, 0.25
"""The same under a driver, who keeps grip for steering."""
_LEADING_SLIP, _TRAILING_SLIP = 0.11, 0.012
"""What anti-lock allows. The tail must keep most of its grip for staying behind."""
_LOCKING_SPEED = 2.0
_BRAKE_BIAS = 1.4
_HANDBRAKE = 2.5
"""Times the weight on the wheel: enough to lock it."""
_REVERSE_SHARE = 0.3
"""Of the top speed."""


@kernel
def steer(state: State, car: VehicleState, hub: WheelState) -> None:
    """A wheel is turned in place, since a steering rack is far stronger than it is."""
    slide = car.sliding * car.velocity.y / (abs(car.velocity.x) + _FIDGET)
    curvature = (math.tan(car.asked_steer) - slide) / car.wheelbase
    most = _STEERING_RATE / car.tempo * state.duration
    inward = greater(1.0 - curvature * hub.aside * car.ackermann, 0.1)
    wanted = math.atan2(curvature * hub.ahead + slide, inward) if hub.steered else 0.0
    change, wheel = clamp(wanted - hub.steer, -most, most), state.bodies[hub.body]
    if abs(change) <= 1e-9:
        return
    hub.steer += change
    state.joints[hub.joint].settings.frame_a = turned(hub.frame, car.axes.z * hub.steer)
    turn = from_turn(car.world_axes.z * change)
    turn_to(wheel, turn * wheel.rotation)
    spin = car.spin + rotate(turn, wheel.velocity.angular - car.spin)
    wheel.velocity = Spatial(wheel.velocity.linear, spin)
    wheel.coasting = Spatial(wheel.coasting.linear, spin)
    place_proxies(state, hub.body, True)
    if abs(change) > _FIDGET * state.duration:
        wake(state, hub.body)


@kernel
def travel_of(state: State, car: VehicleState, hub: WheelState) -> float:
    """How far the wheel has risen."""
    chassis = state.bodies[car.chassis]
    rest = chassis.position + combine(chassis.axes, state.joints[hub.joint].settings.anchor_a)
    return dot(state.bodies[hub.body].position - rest, combine(chassis.axes, car.axes.z))


@kernel
def resist_roll(state: State, car: VehicleState, hub: WheelState, mate: WheelState) -> None:
    """An anti-roll bar is a second spring, towards where the wheel across is."""
    bar = car.anti_roll * lesser(hub.stiffness, mate.stiffness) if mate.body != hub.body else 0.0
    spring = row_of(state, hub.joint, SPRING)
    spring.stiffness = hub.stiffness + bar
    spring.target = (
        hub.stiffness * hub.rest + bar * travel_of(state, car, mate)
    ) / spring.stiffness


@inline
def engine_limit(car: VehicleState, speed: float) -> float:
    """The acceleration that full throttle gives at this speed."""
    return lesser(car.acceleration, car.power / (abs(speed) + TINY))


@inline
def pull_of(car: VehicleState, speed: float) -> float:
    """The acceleration that its throttle gives. Part of it levels off at a lower speed."""
    throttle = car.asked_throttle
    top = car.top_speed * (_REVERSE_SHARE if throttle < 0.0 else 1.0)
    nearness = clamp(speed * sign(throttle) / (top * math.sqrt(abs(throttle)) + TINY), 0.0, 1.0)
    return throttle * engine_limit(car, speed) * (1.0 - math.pow(nearness, 16.0))


@inline
def fastest_tread(ground_speed: float) -> float:
    return _WHEELSPIN * greater(ground_speed, 0.0) + _FLARE


@kernel
def feel_ground(state: State, fleet: VehicleTable, car: VehicleState) -> float:
    """Returns its speed over that, which may be a ferry's deck, but not debris."""
    speed, car.airborne = 0.0, car.airborne + state.duration
    for index in range(car.first_wheel, car.first_wheel + car.wheel_count):
        hub = fleet.hubs[index]
        (ground, _, _), wheel = strongest_contact(state, hub.body), state.bodies[hub.body]
        under = state.bodies[ground]
        if ground >= 0 and not (under.awake and under.mass < hub.load):
            hub.ground, car.airborne = ground, 0.0
        passing = car.world_axes @ (
            wheel.velocity.linear - velocity_at(state.bodies[hub.ground], wheel.position)
        )
        hub.ground_speed = passing.x * math.cos(hub.steer) + passing.y * math.sin(hub.steer)
        speed += hub.ground_speed / car.wheel_count
    return speed


@kernel
def drive(state: State, fleet: VehicleTable, car: VehicleState, speed: float) -> None:
    """Engine and brakes are motors in the hubs, so both stop short of what they aim at."""
    driven_load, way = TINY, sign(car.asked_throttle)
    for index in range(car.first_wheel, car.first_wheel + car.wheel_count):
        driven_load += _driven_load(car, fleet.hubs[index])
    pull = abs(pull_of(car, speed)) * car.mass
    slowing = car.asked_brake * car.braking
    possible = lesser(slowing, car.grip * EARTH)
    shares = _share_braking(fleet, car, math.copysign(possible, speed))
    for index in range(car.first_wheel, car.first_wheel + car.wheel_count):
        hub = fleet.hubs[index]
        engine, rolling = row_of(state, hub.joint, ENGINE), hub.ground_speed * way
        tread = fastest_tread(rolling)
        if car.driver.gear != 0.0 and (hub.steered or car.sliding == 0.0):
            tread = greater(rolling, 0.0) * (1.0 + _DRIVEN_SLIP) + _DRIVEN_FLARE * car.tempo
        engine.strength = pull * _driven_load(car, hub) / driven_load * hub.radius
        spin = way * tread / hub.radius - dot(car.spin, car.world_axes.y)  # As in a loop.
        engine.speed = spin if engine.strength > 0.0 else 0.0
        _brake(state, car, hub, slowing * car.mass * hub.brake_share / shares, possible)
    if car.asked_throttle != 0.0:
        wake(state, car.chassis)


@inline
def _driven_load(car: VehicleState, hub: WheelState) -> float:
    """Tyres that are loosened for a drift cannot keep its speed alone."""
    return hub.load * (1.0 if hub.driven else car.sliding)


@kernel
def _share_braking(fleet: VehicleTable, car: VehicleState, slowing: float) -> float:
    """As the weight shifts at this deceleration and a bit more, so that the tail keeps its grip."""
    centre, spread, total = 0.0, 0.0, TINY
    for index in range(car.first_wheel, car.first_wheel + car.wheel_count):
        centre += fleet.hubs[index].load * fleet.hubs[index].ahead / car.mass
    for index in range(car.first_wheel, car.first_wheel + car.wheel_count):
        hub = fleet.hubs[index]
        ahead = hub.ahead - centre
        spread += hub.load * (ahead * ahead + 0.1 * hub.radius * hub.radius) / car.mass
    shift = _BRAKE_BIAS * slowing / EARTH * car.height / spread
    for index in range(car.first_wheel, car.first_wheel + car.wheel_count):
        hub = fleet.hubs[index]
        hub.brake_share = (
            hub.load * clamp(1.0 + shift * (hub.ahead - centre), 0.1, 1.9) if hub.braked else 0.0
        )
        total += hub.brake_share
    return total


@kernel
def _brake(state: State, car: VehicleState, hub: WheelState, force: float, slowing: float) -> None:
    ground, row = hub.ground_speed, row_of(state, hub.joint, BRAKE)
    hand = car.handbrake * _HANDBRAKE * EARTH * hub.load if hub.handbraked else 0.0
    slip = _LEADING_SLIP if (hub.ahead - car.middle) * ground > 0.0 else _TRAILING_SLIP
    slowest = (
        abs(ground) * (1.0 - slip) - slowing * state.duration
    )  # As it will be by the tick's end.
    slowest = greater(slowest, 0.0) * clamp(abs(ground) / _LOCKING_SPEED, 0.0, 1.0)
    keeps_turning = car.anti_lock and force > 0.0 and hand == 0.0
    row.speed = math.copysign(slowest, ground) / hub.radius if keeps_turning else 0.0
    row.strength = (force + hand + car.rolling_drag * EARTH * hub.load) * hub.radius
