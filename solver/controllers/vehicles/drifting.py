"""Hold a slide along a route.

The rear tyres are loosened until, sliding, they give just their share of the bend, as a driver does
with throttle and handbrake. The front ones roll along the route, which is counter-steering. No
tyre then holds the angle, so a spring on the chassis does.
"""

from __future__ import annotations

import math

from ...algebra.vec import TINY, Vec, approach, blend, clamp, greater, ramp
from ...compiling import kernel
from ...dynamics.state import State
from .attitude import YAW, aim_attitude, hold_attitude
from .state import VehicleState, VehicleTable

_SWING_RATE = 1.3
"""In rad/s: how quickly the tail comes out, and back."""
_RATE = 12.0
"""In rad/s, of the spring."""
_LOOSEST = 0.1
"""The least share of their grip that the rear tyres keep."""


@kernel
def choose_drift(state: State, car: VehicleState, speed: float) -> float:
    """Returns how far it is sliding, from 0 to 1.

    It needs some speed, and a slide cannot take it round a bend that goes the other way.
    """
    driver, step = car.driver, _SWING_RATE / car.tempo * state.duration
    able = ramp(speed / math.sqrt(state.gravity_size * car.wheelbase + TINY), 0.2, 0.7)
    able *= ramp(driver.cornering_now * math.copysign(1.0, car.drift_angle), -0.3, -0.1)
    before = driver.drift
    driver.drift = approach(before, car.drift_angle * able * greater(driver.gear, 0.0), step, step)
    driver.drift_rate = (driver.drift - before) / state.duration
    return ramp(abs(driver.drift), 0.0, 0.12)


@kernel
def hold_drift(state: State, car: VehicleState, up: Vec, off: float, yaw: float) -> None:
    """The nose is `off` short of its angle, and the route turns at `yaw`."""
    inertia, rate = car.sliding * car.turn_inertia, _RATE / car.tempo
    aim_attitude(state, car, up * clamp(off, -0.3, 0.3))
    speed = yaw + car.driver.drift_rate
    hold_attitude(state, car, YAW, rate * rate * inertia, 2.0 * rate * inertia, speed)


@kernel
def loosen_tail(state: State, fleet: VehicleTable, car: VehicleState) -> None:
    inward = car.driver.cornering_now * math.copysign(1.0, car.driver.drift)
    for index in range(car.first_wheel, car.first_wheel + car.wheel_count):
        hub = fleet.hubs[index]
        proxy = state.colliders.proxies[state.bodies[hub.body].first_proxy]
        share = 1.0 if hub.steered else clamp(inward / (proxy.tyre.y + TINY), _LOOSEST, 1.0)
        proxy.tyre = Vec(hub.grip * blend(1.0, share, car.sliding), proxy.tyre.y, proxy.tyre.z)
