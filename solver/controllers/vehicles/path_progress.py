"""Where a driver is on its route."""

from __future__ import annotations

import math

from ...algebra.vec import Vec, blend, clamp, dot, length, lerp, lesser, root, unit
from ...compiling import inline, kernel, value
from .state import Driver, Sample, VehicleTable

BEHIND = 0.8
"""A driver that joins a lap in its last fifth is taken to be behind the start."""


@value
class Waypoint:
    """Between two samples, for the way that the driver goes."""

    place: Vec
    tangent: Vec
    up: Vec
    most_speed: float


@kernel
def nearest_step(fleet: VehicleTable, driver: Driver, place: Vec) -> int:
    """Where a route passes twice, as a lap that is not closed does, it is the first time."""
    least, step = math.inf, 0
    for index in range(driver.steps + 1):
        least = lesser(least, _away(fleet, driver, index, place))
    while _away(fleet, driver, step, place) >= least + 2.5 * driver.spacing:
        step += 1
    while step < driver.steps and _away(fleet, driver, step + 1, place) < _away(
        fleet, driver, step, place
    ):
        step += 1
    return step


@kernel
def shift_gear(fleet: VehicleTable, driver: Driver, gear: float, place: Vec, nose: Vec) -> None:
    """Tail first, it goes whichever way its tail points, if there is any route left there."""
    joining, way = driver.gear == 0.0, 1.0
    if joining:
        step = nearest_step(fleet, driver, place)
        if driver.closed:  # On the lap that it left. Just before the start is not a lap done.
            driver.laps += math.floor((driver.progress - step) / driver.steps + BEHIND)
        driver.progress, driver.review = step, 0.0
    if gear < 0.0:
        way = -1.0 if dot(sample_at(fleet, driver).tangent, nose) >= 0.0 else 1.0
        left = driver.steps - driver.progress if way > 0.0 else driver.progress
        if joining and left < 1.0 and not driver.closed:
            way = -way
    driver.gear, driver.way, driver.lock_trim, driver.pedal_trim = gear, way, 0.0, 0.0


@inline
def _away(fleet: VehicleTable, driver: Driver, step: int, place: Vec) -> float:
    return length(fleet.samples[driver.first + step].place - place)


@inline
def _moved(driver: Driver, steps: float) -> float:
    progress = driver.progress + steps
    if driver.closed:
        progress -= driver.steps * math.floor(progress / driver.steps)
    return clamp(progress, 0.0, driver.steps)


@inline
def sample_at(fleet: VehicleTable, driver: Driver) -> Sample:
    return fleet.samples[driver.first + int(driver.progress)]


@kernel
def sample_ahead(fleet: VehicleTable, driver: Driver, metres: float) -> Waypoint:
    progress = _moved(driver, metres * driver.way / driver.spacing)
    step = int(lesser(progress, driver.steps - 1))
    a = fleet.samples[driver.first + step]
    b = fleet.samples[driver.first + step + 1]
    share = progress - step
    onward = blend(a.onward.square, b.onward.square, share)
    backward = blend(a.backward.square, b.backward.square, share)
    return Waypoint(
        lerp(a.place, b.place, share),
        lerp(a.tangent, b.tangent, share) * driver.way,
        unit(lerp(a.up, b.up, share)),
        root(onward if driver.way > 0.0 else backward),
    )


@kernel
def advance(fleet: VehicleTable, driver: Driver, place: Vec, travelled: float) -> None:
    """Keep to the nearest point without ever jumping to another stretch."""
    here, before = sample_ahead(fleet, driver, 0.0), driver.progress
    most = 2.0 * travelled / driver.spacing + 0.01
    gained = dot(place - here.place, here.tangent) * driver.way / driver.spacing
    driver.progress = _moved(driver, clamp(gained, -most, most))
    driver.laps += math.floor((before - driver.progress) / driver.steps + 0.5) * driver.closed
