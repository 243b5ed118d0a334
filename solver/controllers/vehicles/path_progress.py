"""Where a driver is on its route. Places are in the ground's frame."""

from __future__ import annotations

import math

from ...algebra.vec import Vec, blend, clamp, dot, length, lerp, lesser
from ...compiling import inline, kernel
from .state import Driver, Sample, VehicleTable


@kernel
def shift_gear(fleet: VehicleTable, driver: Driver, gear: float, place: Vec, nose: Vec) -> None:
    """Tail first, it goes whichever way its tail points, if there is any route left there."""
    joining, way = driver.gear == 0.0, 1.0
    if joining:
        least, step = math.inf, 0
        for index in range(driver.steps + 1):
            least = lesser(least, _away(fleet, driver, index, place))
        # Where a route passes twice, as a lap that is not closed does, take the first time.
        while _away(fleet, driver, step, place) >= least + 4.0 * driver.spacing:
            step += 1
        while step < driver.steps and _away(fleet, driver, step + 1, place) < _away(
            fleet, driver, step, place
        ):
            step += 1
        driver.progress = step
    if gear < 0.0:
        way = (
            -1.0
            if dot(fleet.samples[driver.first + int(driver.progress)].tangent, nose) >= 0.0
            else 1.0
        )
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


@kernel
def sample_ahead(fleet: VehicleTable, driver: Driver, metres: float) -> Sample:
    """With its tangent and its first limit for the way that the driver goes."""
    progress = _moved(driver, metres * driver.way / driver.spacing)
    step = int(lesser(progress, driver.steps - 1))
    a = fleet.samples[driver.first + step]
    b = fleet.samples[driver.first + step + 1]
    share = progress - step
    onward = blend(a.onward_limit, b.onward_limit, share)
    backward = blend(a.backward_limit, b.backward_limit, share)
    tangent = lerp(a.tangent, b.tangent, share) * driver.way
    return Sample(
        lerp(a.place, b.place, share), tangent, onward if driver.way > 0.0 else backward, 0.0
    )


@kernel
def advance(fleet: VehicleTable, driver: Driver, place: Vec, travelled: float) -> None:
    """Keep to the nearest point without ever jumping to another stretch."""
    here = sample_ahead(fleet, driver, 0.0)
    most = 2.0 * travelled / driver.spacing + 0.01
    gained = dot(place - here.place, here.tangent) * driver.way / driver.spacing
    driver.progress = _moved(driver, clamp(gained, -most, most))
