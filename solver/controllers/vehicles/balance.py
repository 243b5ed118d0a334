"""The rider of a motorcycle: a spring about its length, towards the lean that its turn needs.

Jolt's motorcycle is held up the same way.
"""

from __future__ import annotations

import math

from ...algebra.vec import TINY, clamp, combine, cross, dot, greater, length, lesser, turned
from ...compiling import kernel
from ...dynamics.state import State
from ..gravity import upward
from .state import VehicleState, row_of

_ROLL, _YAW = 0, 1
"""The rows of the rider's joint."""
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
    up = upward(state.gravity)
    gravity = length(state.gravity)
    axes = car.world_axes
    speed = car.velocity.x
    upright = dot(up, axes.z)
    tilt = dot(up, axes.y)
    step = _LEANING_RATE * state.duration
    # The tangent of the lean that a turn needs, over that of its steering angle.
    leaning = speed * speed / (car.wheelbase * gravity + TINY) + 1e-9
    most = _CORNERING * lesser(car.grip, 1.25)
    wanted = math.atan(clamp(math.tan(car.asked_steer) * leaning, -most, most))
    car.lean = clamp(wanted, car.lean - step, car.lean + step)
    # A leaning wheel turns more sharply than its handlebar does.
    handlebar = math.atan(math.tan(car.lean) / leaning * abs(upright))
    car.asked_steer = clamp(handlebar, -car.max_steer, car.max_steer)
    over = abs(tilt) / greater(upright, 0.1)
    car.asked_brake = lesser(car.asked_brake, clamp(1.1 - over / most, 0.1, 1.0))
    settings = state.joints[car.lean_joint].settings
    frame = state.bodies[car.chassis].rotation * settings.frame_b
    settings.frame_a = turned(frame, axes.x * -(car.lean + math.atan2(tilt, upright)))
    sideways = abs(dot(combine(axes, car.velocity), cross(up, axes.x)))
    is_riding = upright > math.cos(_FALLEN) and sideways < greater(0.58 * abs(speed), _SLIDING)
    effort = car.balance if is_riding else 0.0
    roll = row_of(state, car.lean_joint, _ROLL)
    yaw = row_of(state, car.lean_joint, _YAW)
    settings.enabled = effort > 0.0
    toppling = _TOPPLING * car.mass * gravity * abs(car.height)
    roll.stiffness = effort * (_RATE * _RATE * car.lean_inertia + toppling)
    roll.damping = 2.0 * math.sqrt(roll.stiffness * car.lean_inertia)
    yaw_inertia = car.mass * 0.25 * car.wheelbase * car.wheelbase
    yaw.damping = effort * (1.0 - car.handbrake) * _STEADYING_RATE * yaw_inertia
    yaw.speed = speed * math.tan(car.asked_steer) / car.wheelbase
