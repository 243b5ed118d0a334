"""Find the ground under a route, which may be drawn above it, below it or on it."""

from __future__ import annotations

from ...algebra.vec import ZERO, Vec, cross, dot, lerp, lesser, ramp, reject, unit
from ...compiling import entry, kernel, value
from ...dynamics.state import Mode, State
from ..contacts import cast_at_solids
from ..gravity import upward
from .path_progress import nearest_step
from .state import Sample, VehicleState, VehicleTable, middle_of, update_world_frame

_HEADROOM, _DEPTH = 0.5, 40.0
"""In wheelbases: how far the ground is looked for, above and below where it last was."""
_SLOPE, _WALL = 0.9, 0.6
"""Cosines of the ground's tilt, over which "under the route" turns from straight down into it."""


@value
class Ground:
    depth: float
    normal: Vec
    friction: float


@entry
def survey_route(state: State, fleet: VehicleTable, car: VehicleState) -> None:
    """Put each sample on the ground. It is followed from the vehicle, so a bridge hides none."""
    update_world_frame(state, car)
    driver, middle = car.driver, middle_of(car)
    start = nearest_step(fleet, driver, middle) % (driver.steps + int(not driver.closed))
    own, driver.start = fleet.samples[driver.first + start], start
    height = dot(middle - own.place, upward(state.gravity))
    height = _lower(state, fleet, car, own, car.world_axes.z, height)
    onward = driver.steps - 1 if driver.closed else driver.steps - start
    for side in range(2):
        normal, last = own.normal, height
        for count in range((0 if driver.closed else start) if side else onward):
            step = start - 1 - count if side else start + 1 + count
            sample = fleet.samples[driver.first + (step % driver.steps if driver.closed else step)]
            last = _lower(state, fleet, car, sample, normal, last)
            normal = sample.normal
    if driver.closed:
        fleet.samples[driver.first + driver.steps] = fleet.samples[driver.first]


@kernel
def _lower(
    state: State, fleet: VehicleTable, car: VehicleState, sample: Sample, normal: Vec, height: float
) -> float:
    """Takes the ground's last normal and height over the route, and returns its height here."""
    up, size = upward(state.gravity), car.wheelbase
    steep = ramp(dot(normal, up), _SLOPE, _WALL) * ramp(abs(height), size, 0.5 * size)
    sample.up = up = unit(lerp(up, unit(reject(normal, sample.tangent)), steep))
    left = reject(unit(cross(up, sample.tangent)), state.depth)
    start, across = sample.place + up * (height + _HEADROOM * size), left * car.half_track
    a = _ground_below(state, fleet, car, start + across, up)
    b = _ground_below(state, fleet, car, start - across, up) if car.half_track else a
    # Where one side is far lower, the route runs along an edge, and it is the other that counts.
    a, b = a if a.depth < b.depth + size else b, b if b.depth < a.depth + size else a
    sample.friction, sample.normal = lesser(a.friction, b.friction), up
    if sample.friction >= 0.0:
        height += _HEADROOM * size - 0.5 * (a.depth + b.depth)
        axle = unit(across * 2.0 + up * (b.depth - a.depth)) if a.depth != b.depth else ZERO
        sample.normal = unit(reject(a.normal + b.normal, axle))
    sample.place += up * height
    return height


@kernel
def _ground_below(
    state: State, fleet: VehicleTable, car: VehicleState, start: Vec, up: Vec
) -> Ground:
    """What may be pushed aside, or walk off, is none."""
    query, farthest = state.query, _DEPTH * car.wheelbase
    wheel, ground = state.bodies[fleet.hubs[car.first_wheel].body], Ground(farthest, up, -1.0)
    cast_at_solids(state, start, up * -farthest, state.colliders.proxies[wheel.first_proxy].mask)
    for number in range(len(query.finds)):
        hit = query.finds[number]
        body, depth = state.bodies[hit.body], hit.measure * farthest
        is_loose = body.mode == Mode.DYNAMIC or body.walks or body.is_wheel or body.family >= 0
        if depth < ground.depth and not is_loose and hit.body != car.chassis:
            ground = Ground(depth, hit.normal, state.colliders.proxies[hit.proxy].friction)
    return ground
