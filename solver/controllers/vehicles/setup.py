"""Fix a vehicle's controlled joints to its bodies."""

from __future__ import annotations

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats, Z
from ...algebra.conversion import quat, vec
from ...algebra.vec import Quat, Vec, largest, squared
from ...dynamics.state import State
from .state import VehicleState, VehicleTable, WheelState


def attach_wheel(
    state: State, hub: WheelState, anchor: Vec, in_chassis: Floats, in_wheel: Floats, tyre: Vec
) -> None:
    """The two rotations are those of its joint's frame."""
    settings, body = state.joints[hub.joint].settings, state.bodies[hub.body]
    settings.frame_a, settings.frame_b = quat(in_chassis), quat(in_wheel)
    settings.anchor_a, settings.enabled, settings.collide = anchor, True, False
    body.axle = vec(rotations.rotate(in_wheel, np.array(Z)))
    body.is_wheel = body.newly_posed = True
    state.colliders.proxies[body.first_proxy].tyre, hub.grip = tyre, tyre.x
    state.filters += 1


def attach_attitude(state: State, fleet: VehicleTable, car: VehicleState, frame: Quat) -> None:
    body = state.bodies[car.chassis]
    state.joints[car.attitude].settings.frame_b = frame
    car.turn_inertia = largest(body.moments)
    car.lean_inertia = car.turn_inertia + body.mass * car.height * car.height
    for index in range(car.first_wheel, car.first_wheel + car.wheel_count):
        wheel = state.bodies[fleet.hubs[index].body]
        car.turn_inertia += wheel.mass * squared(wheel.position - body.position)
