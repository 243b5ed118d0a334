"""Drivers, who work the same controls as an animator would to keep vehicles on their routes.

The steering is Stanley's (Hoffmann et al. 2007) at low speed, and leans more and more on the
route's own curvature as the speed rises.
"""

from __future__ import annotations

import math

from ...algebra.vec import (
    TINY,
    Vec,
    clamp,
    combine,
    cross,
    dot,
    greater,
    is_zero,
    length,
    lesser,
    root,
)
from ...compiling import inline, kernel, value
from ...dynamics.state import State
from ...joints.coordinates import nearest_turn
from .path_progress import advance, sample_ahead, shift_gear
from .state import VehicleState, VehicleTable
from .wheels import engine_limit

# In seconds.
_HEADING_TIME, _PEDAL_TIME = 0.2, 0.15
_LOCK_TRIM_TIME, _PEDAL_TRIM_TIME = 0.3, 0.6
_PREVIEW, _GLANCE = 0.06, 0.15
"""A bend is read this far ahead, and this far to each side of that."""
_CLOSING = 3.0
"""How many times more slowly than its heading a vehicle's place is put right."""
_EASY_CORNERING = 0.5
"""Of the grip, for joining a route and turning round."""
_INSISTENCE = 0.7
"""The share of a missing turn that is asked for again at once."""
# In radians.
_UNDERSTEER = 0.035
"""The front tyres' slip at all of their grip."""
_MOST_LOCK_TRIM = 0.15
_WIDEST_SLIDE = 0.45
"""Beyond this the driver minds the skid more than the route."""
# In m/s.
_STOPPED, _CREEPING, _WALKING = 0.05, 0.5, 2.0
_LEAST_GRAVITY = 0.1


@value
class View:
    """What a driver sees, on the ground plane. Forward is the way that its gear goes."""

    heading: Vec
    lead: float
    """How far ahead of the pivot the point is that keeps to the route."""
    place: Vec
    """Of that point."""
    travel: Vec
    """The pivot's velocity."""
    grip: float
    """In m/s²."""
    radius: float
    """Of the tightest turn."""


@inline
def grip_of(car: VehicleState, gravity: Vec) -> float:
    return car.grip * greater(length(gravity), _LEAST_GRAVITY)


@inline
def _level(fleet: VehicleTable, vector: Vec) -> Vec:
    return Vec(dot(fleet.ground.x, vector), dot(fleet.ground.y, vector), 0.0)


@inline
def _angle(a: Vec, b: Vec) -> float:
    return math.atan2(cross(a, b).z, dot(a, b))


@kernel
def follow_path(state: State, fleet: VehicleTable, car: VehicleState) -> None:
    """Put what its driver does in place of the keyed controls. A keyed brake still counts."""
    driver = car.driver
    if not (driver.steps and car.follow_path):
        driver.gear = 0.0
        return
    middle = fleet.ground @ (car.world_pivot + car.world_axes.x * car.middle)
    nose = _level(fleet, car.world_axes.x)
    if not is_zero(state.depth):
        _drive_in_plane(state, fleet, car, middle, nose)
        return
    gear = -1.0 if car.speed < 0.0 or (car.speed == 0.0 and driver.gear < 0.0) else 1.0
    if gear != driver.gear:
        shift_gear(fleet, driver, gear, middle, nose)
    lead, speed = greater(car.middle * gear, 0.0), car.velocity.x * gear
    view = View(
        nose * gear,
        lead,
        middle + nose * (lead * gear - car.middle),
        _level(fleet, combine(car.world_axes, car.velocity)),
        grip_of(car, state.gravity),
        car.wheelbase / math.tan(car.max_steer + 1e-3),
    )
    advance(fleet, driver, view.place, abs(speed) * state.duration)
    curvature, skid, astray = _plan_turn(fleet, car, view)
    _steer(fleet, car, view.grip, curvature, skid, state.duration)
    turning_round = math.sqrt(_EASY_CORNERING * view.grip * view.radius)
    turning_round /= clamp(2.0 * astray - 1.0, 0.0, 1.0) + TINY
    _work_pedals(state, car, gear, lesser(_allowed_speed(fleet, car, middle, speed), turning_round))


@kernel
def _drive_in_plane(
    state: State, fleet: VehicleTable, car: VehicleState, middle: Vec, nose: Vec
) -> None:
    """It cannot steer, so it goes nose or tail first as its route leads."""
    driver = car.driver
    if driver.gear == 0.0:
        shift_gear(fleet, driver, 1.0, middle, nose)
    driver.way, before = -1.0 if car.speed < 0.0 else 1.0, driver.progress
    advance(fleet, driver, middle, abs(car.velocity.x) * state.duration)
    # Never back, or one that overshoots a turning point would be held there.
    if -0.5 * driver.steps < (driver.progress - before) * driver.way < 0.0:
        driver.progress = before
    gear = -1.0 if dot(nose, sample_ahead(fleet, driver, 0.0).tangent) < 0.0 else 1.0
    _work_pedals(state, car, gear, _allowed_speed(fleet, car, middle, car.velocity.x * gear))


@kernel
def _allowed_speed(fleet: VehicleTable, car: VehicleState, middle: Vec, speed: float) -> float:
    here = sample_ahead(fleet, car.driver, 0.0)
    ahead = dot(middle - here.place, here.tangent) + _PEDAL_TIME * greater(speed, 0.0)
    most = root(sample_ahead(fleet, car.driver, ahead).onward_limit)
    return lesser(abs(car.speed), most if most > 0.5 * _CREEPING else 0.0)


@kernel
def _work_pedals(state: State, car: VehicleState, gear: float, target: float) -> None:
    speed = gear * car.velocity.x
    engine = engine_limit(car, car.velocity.x)
    trim = car.driver.pedal_trim
    short = (target - speed) / _PEDAL_TIME
    push = short + trim - gear * dot(state.gravity, car.world_axes.x)
    is_coping = abs(target - speed) < 0.1 * target and push < engine
    car.driver.pedal_trim += (short if is_coping else -trim) * state.duration / _PEDAL_TRIM_TIME
    is_holding = (target < _STOPPED and speed < _CREEPING) or speed < -_CREEPING
    throttle = 0.0 if is_holding else clamp(push / (engine + TINY), 0.0, 1.0)
    car.asked_throttle = throttle * gear * (1.0 - car.brake)
    car.asked_brake = greater(
        car.brake, 1.0 if is_holding else clamp(-push / car.braking, 0.0, 1.0)
    )


@kernel
def _plan_turn(fleet: VehicleTable, car: VehicleState, view: View) -> tuple[float, float, float]:
    """The curvature to drive, the angle of any skid, and how far the heading is out."""
    driver = car.driver
    speed = length(view.travel)
    here = sample_ahead(fleet, car.driver, 0.0)
    aside = cross(here.tangent, view.place - here.place).z
    reach = greater(_HEADING_TIME * speed, 0.5 * car.wheelbase)
    # From far off, come in on a circle that can be driven.
    radius = greater(speed * speed / (_EASY_CORNERING * view.grip), view.radius)
    closing = math.sqrt(_CLOSING * reach * _CLOSING * reach + 0.7 * abs(aside) * radius)
    onward = abs(dot(view.heading, view.travel)) + _CREEPING
    skid = math.atan2(cross(view.heading, view.travel).z, onward) if driver.gear > 0.0 else 0.0
    off = _angle(view.heading, here.tangent) - math.atan(aside / closing)
    off = nearest_turn(off - clamp(skid, -_WIDEST_SLIDE, _WIDEST_SLIDE), 0.0)
    half = greater(_GLANCE * speed, driver.spacing)
    near = sample_ahead(fleet, driver, _PREVIEW * speed - half)
    far = sample_ahead(fleet, driver, _PREVIEW * speed + half)
    bend = _angle(near.tangent, far.tangent) / (2.0 * half)
    curvature = bend * (1.0 - view.lead / greater(reach, view.lead)) + off / reach
    most = 1.3 * view.grip / (speed * speed + TINY)
    return clamp(curvature, -most, most), skid, abs(off - bend * view.lead)


@kernel
def _steer(
    fleet: VehicleTable,
    car: VehicleState,
    grip: float,
    curvature: float,
    skid: float,
    duration: float,
) -> None:
    gear, trim, most = car.driver.gear, car.driver.lock_trim, car.max_steer
    speed, yaw = car.velocity.x * gear, dot(fleet.ground.z, car.spin)
    missing = (
        car.wheelbase * (curvature * speed - yaw) * speed / (speed * speed + _WALKING * _WALKING)
    )
    steer = math.atan(car.wheelbase * curvature) + skid + _INSISTENCE * missing + trim
    steer += _UNDERSTEER * clamp(curvature * speed * speed / grip, -1.0, 1.0) * gear
    trim += (missing if abs(steer) < most else -trim) * duration / _LOCK_TRIM_TIME
    car.driver.lock_trim = clamp(trim, -_MOST_LOCK_TRIM, _MOST_LOCK_TRIM)
    car.asked_steer = clamp(steer * gear, -most, most)
