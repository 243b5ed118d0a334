"""What acts on a vehicle in the air, and what the air does to it."""

from __future__ import annotations

import math

from ...algebra.vec import (
    TINY,
    ZERO,
    Spatial,
    Vec,
    aligning,
    clamp,
    dot,
    greater,
    length,
    ramp,
    reject,
    rotate,
    to_turn,
    unit,
)
from ...compiling import kernel
from ...dynamics.state import State
from ..contacts import strongest_contact, surface_ahead
from ..gravity import upward
from .attitude import aim_attitude, hold_attitude
from .state import VehicleState

_FORESIGHT, _GLANCES = 0.3, 12
"""The flight is followed in this many straight pieces, of so many seconds."""
_SLOWEST, _QUICKEST = 3.0, 14.0
"""In rad/s: the rate of the spring that levels it."""


@kernel
def feel_air(state: State, car: VehicleState) -> None:
    chassis = state.bodies[car.chassis]
    if chassis.awake:
        velocity = chassis.velocity.linear
        drag = velocity * (car.air_drag * length(velocity))
        downforce = car.world_axes.z * (car.downforce * car.velocity.x * car.velocity.x)
        chassis.load += Spatial((drag + downforce) * -car.mass, ZERO)


@kernel
def level_in_air(state: State, car: VehicleState) -> None:
    """Turn it, in the time that it has, to meet the ground square and rolling straight."""
    chassis, axes = state.bodies[car.chassis], car.world_axes
    if strongest_contact(state, car.chassis)[2] > 0.0:
        car.airborne = 0.0
    effort = car.air_control * ramp(car.airborne, 0.02 * car.tempo, 0.15 * car.tempo)
    if effort == 0.0:
        return
    time, normal = _landing(state, car)
    tilt = aligning(axes.z, normal)
    nose, way = rotate(tilt, axes.x), reject(chassis.velocity.linear, normal)
    heading = aligning(nose, unit(way * math.copysign(1.0, dot(way, nose)) + nose))
    car.aim = ZERO
    aim_attitude(state, car, to_turn(heading * tilt))
    rate = clamp(4.0 / (time + TINY), _SLOWEST / car.tempo, _QUICKEST / car.tempo)
    inertia = effort * car.turn_inertia
    for axis in range(3):
        hold_attitude(state, car, axis, rate * rate * inertia, 2.0 * rate * inertia, 0.0)


@kernel
def _landing(state: State, car: VehicleState) -> tuple[float, Vec]:
    """How soon it meets the ground, and the normal there. A wall is no place to land."""
    up, chassis = upward(state.gravity), state.bodies[car.chassis]
    place, velocity = (
        chassis.position - up * greater(0.8 * car.height, 0.0),
        chassis.velocity.linear,
    )
    for number in range(_GLANCES):
        way = (velocity + state.gravity * (0.5 * _FORESIGHT)) * _FORESIGHT
        share, normal = surface_ahead(state, car.chassis, place, way)
        if share < 1.0:
            return (number + share) * _FORESIGHT, normal if dot(normal, up) > 0.5 else up
        place, velocity = place + way, velocity + state.gravity * _FORESIGHT
    return math.inf, up
