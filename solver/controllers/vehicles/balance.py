"""The rider of a motorcycle: a spring about its length, towards the lean that its turn needs.

Jolt's motorcycle is held up the same way.
"""

from __future__ import annotations

import math

from ...algebra.vec import TINY, clamp, combine, cross, dot, greater, length, lesser
from ...compiling import kernel
from ...dynamics.state import State
from .attitude import ROLL, YAW, aim_attitude, hold_attitude
from .state import VehicleState

_RATE = 14.0
"""In rad/s."""
_STEADYING_RATE = 12.0
"""Per second: how quickly a tail that steps out is caught."""
_TOPPLING = 8.0
"""The spring's least stiffness, over that at which it would just fall."""
_FALLEN = 1.15
"""In radians of lean or pitch. Beyond it the rider has lost it."""
_CORNERING = 0.8
"""Of the tyres' grip."""
_LEANING_RATE = 2.0
"""In rad/s. Any quicker, and picking it up would throw it into the air."""
_SLIDING = 3.0
"""In m/s. A slide sideways that is this fast, and over 30° wide, brings it down."""


@kernel
def keep_balance(state: State, car: VehicleState) -> None:
    """Lean it, and hold its controls to what that lean allows."""
    up = car.up
    gravity = length(state.gravity)
    axes = car.world_axes
    speed = car.velocity.x
    upright = dot(up, axes.z)
    tilt = dot(up, axes.y)
    step = _LEANING_RATE / car.tempo * state.duration
    # The tangent of the lean that a turn needs, over that of its steering angle.
    leaning = speed * speed / (car.wheelbase * gravity + TINY) + 1e-9
    most = _CORNERING * lesser(car.grip, 1.25)
    wanted, steer = math.tan(car.asked_steer) * leaning, math.tan(car.asked_steer)
    is_driven = car.driver.gear != 0.0
    if is_driven:  # A driver sees the bend coming, so it need not wait for the lean to steer.
        wanted = car.driver.cornering_now * car.grip
    car.lean = clamp(math.atan(clamp(wanted, -most, most)), car.lean - step, car.lean + step)
    if car.sliding == 0.0:  # A leaning wheel turns more sharply than its handlebar does.
        steer = steer if is_driven else math.tan(car.lean) / leaning
        handlebar = math.atan(steer * abs(upright))
        car.asked_steer = clamp(handlebar, -car.max_steer, car.max_steer)
    over = abs(tilt) / greater(upright, 0.1)
    car.asked_brake = lesser(car.asked_brake, clamp(1.1 - over / most, 0.1, 1.0))
    sideways = abs(dot(combine(axes, car.velocity), cross(up, axes.x))) * (1.0 - car.sliding)
    is_riding = upright > math.cos(_FALLEN) and sideways < greater(0.58 * abs(speed), _SLIDING)
    effort = car.balance if is_riding else 0.0
    aim_attitude(state, car, axes.x * -(car.lean + math.atan2(tilt, upright)))
    toppling = _TOPPLING * car.mass * gravity * abs(car.height)
    stiffness = effort * (_RATE * _RATE / (car.tempo * car.tempo) * car.lean_inertia + toppling)
    hold_attitude(state, car, ROLL, stiffness, 2.0 * math.sqrt(stiffness * car.lean_inertia), 0.0)
    if car.sliding == 0.0:
        yaw_inertia = car.mass * 0.25 * car.wheelbase * car.wheelbase
        damping = effort * (1.0 - car.handbrake) * _STEADYING_RATE / car.tempo * yaw_inertia
        yaw = speed * math.tan(car.asked_steer) / (car.wheelbase * greater(upright, 0.1))
        hold_attitude(state, car, YAW, 0.0, damping, yaw)
