"""Fix a vehicle's controlled joints to its bodies."""

from __future__ import annotations

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats, Z
from ...algebra.conversion import quat, vec
from ...algebra.vec import Quat, Vec, largest
from ...dynamics.state import State
from .state import VehicleState, WheelState


def attach_wheel(
    state: State, hub: WheelState, anchor: Vec, in_chassis: Floats, in_wheel: Floats, tyre: Vec
) -> None:
    """The two rotations are those of its joint's frame."""
    settings, body = state.joints[hub.joint].settings, state.bodies[hub.body]
    settings.frame_a, settings.frame_b = quat(in_chassis), quat(in_wheel)
    settings.anchor_a, settings.enabled, settings.collide = anchor, True, False
    body.axle = vec(rotations.rotate(in_wheel, np.array(Z)))
    body.is_wheel = body.newly_posed = True
    state.colliders.proxies[body.first_proxy].tyre = tyre
    state.filters += 1


def attach_balance(state: State, car: VehicleState, frame: Quat) -> None:
    body = state.bodies[car.chassis]
    state.joints[car.lean_joint].settings.frame_b = frame
    car.lean_inertia = largest(body.moments) + body.mass * car.height * car.height
