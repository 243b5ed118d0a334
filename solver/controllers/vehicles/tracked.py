"""Drive a vehicle by its two tracks. All of a side's wheels, and its belt, run at one speed."""

from __future__ import annotations

import math

from ...algebra.tolerances import EARTH
from ...algebra.vec import TINY, approach, clamp, dot, greater, lesser, one_if
from ...compiling import inline, kernel
from ...dynamics.bodies import wake
from ...dynamics.state import State
from .state import ENGINE, VehicleState, VehicleTable, row_of
from .wheels import fastest_tread, pull_of

_SPOT_TURN = 0.6
"""How fast it turns on the spot, over the square root of gravity by its length."""
_TURNING_TIME, _TRIM_TIME = 0.15, 0.5
_CORNERING = 0.4
"""Of the grip, at full steering."""
_STRENGTH = 4.0
"""How many times its even share of the whole weight a wheel can pull."""


@inline
def quickest_turn(car: VehicleState) -> float:
    """In rad/s."""
    held = _CORNERING * car.grip * EARTH / (abs(car.velocity.x) + TINY)
    return lesser(_SPOT_TURN * math.sqrt(EARTH / car.wheelbase), held)


@kernel
def drive_tracks(state: State, fleet: VehicleTable, car: VehicleState, ground: float) -> None:
    """`ground` is its speed over what it stands on."""
    duration, is_down = state.duration, car.airborne == 0.0
    slope = dot(state.gravity, car.world_axes.x) * one_if(is_down)
    speed = car.track_speed + (pull_of(car, car.track_speed) + slope) * duration
    slowing = greater(car.asked_brake, car.handbrake) * car.braking + car.rolling_drag * EARTH
    speed = approach(speed, 0.0, slowing * duration, slowing * duration)
    speed = clamp(speed, -fastest_tread(-ground), fastest_tread(ground))
    car.track_speed = speed if state.bodies[car.chassis].awake else car.velocity.x
    step = quickest_turn(car) * duration / (_TURNING_TIME * car.tempo)
    car.turn = approach(car.turn, car.asked_turn, step, step)
    missing = car.turn - dot(car.spin, car.world_axes.z) if is_down else 0.0
    missing *= one_if(speed != 0.0 or car.turn != 0.0)
    trim = car.turn_trim + missing * duration / (_TRIM_TIME * car.tempo)
    car.turn_trim = clamp(trim, -abs(car.turn), abs(car.turn))
    difference = (car.turn + car.turn_trim + missing) * car.scrub * car.half_track
    for index in range(car.first_wheel, car.first_wheel + car.wheel_count):
        hub = fleet.hubs[index]
        engine = row_of(state, hub.joint, ENGINE)
        engine.speed = (speed - math.copysign(1.0, hub.aside) * difference) / hub.radius
        engine.strength = _STRENGTH * car.mass * EARTH / car.wheel_count * hub.radius
        if hub.belt >= 0:
            belt = state.colliders.proxies[hub.belt]
            belt.surface_velocity = car.axes.x * (-engine.speed * hub.radius)
    if speed != 0.0 or difference != 0.0:
        wake(state, car.chassis)
