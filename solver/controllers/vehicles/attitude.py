"""A torque from outside that turns a chassis, for what a rider or a stunt driver would manage.

It is a joint to the world whose rows are springs about the vehicle's own axes.
"""

from __future__ import annotations

from ...algebra.vec import ZERO, Vec, turned
from ...compiling import kernel
from ...dynamics.state import State
from .state import VehicleState, row_of

ROLL, YAW = 0, 2


@kernel
def release_attitude(state: State, car: VehicleState) -> None:
    settings = state.joints[car.attitude].settings
    settings.enabled, car.aim = False, ZERO
    for axis in range(3):
        row = row_of(state, car.attitude, axis)
        row.stiffness = row.damping = row.speed = 0.0


@kernel
def hold_attitude(
    state: State, car: VehicleState, axis: int, stiffness: float, damping: float, speed: float
) -> None:
    row = row_of(state, car.attitude, axis)
    row.stiffness, row.damping, row.speed = stiffness, damping, speed
    state.joints[car.attitude].settings.enabled |= damping > 0.0


@kernel
def aim_attitude(state: State, car: VehicleState, turn: Vec) -> None:
    """Add a turn, in world space, to where the springs lead."""
    settings, car.aim = state.joints[car.attitude].settings, car.aim + turn
    settings.frame_a = turned(state.bodies[car.chassis].rotation * settings.frame_b, car.aim)
