"""Drivers, who work the same controls as an animator would to keep vehicles on their routes.

The steering is Stanley's (Hoffmann et al. 2007) at low speed, and leans more and more on the
route's own curvature as the speed rises.
"""

from __future__ import annotations

import math

from ...algebra.vec import (
    TINY,
    Vec,
    blend,
    clamp,
    combine,
    cross,
    dot,
    greater,
    is_zero,
    length,
    lesser,
    one_if,
    ramp,
    reject,
    unit,
)
from ...compiling import inline, kernel, value
from ...dynamics.state import State
from ...joints.coordinates import nearest_turn
from .drifting import choose_drift, hold_drift
from .marks import speed_for_marks
from .path_progress import Waypoint, advance, sample_ahead, shift_gear
from .state import LEAST_GRAVITY, VehicleState, VehicleTable, middle_of
from .tracked import quickest_turn
from .wheels import engine_limit

# In seconds. These and the speeds are for a vehicle of the usual size.
_HEADING_TIME, _PEDAL_TIME = 0.2, 0.15
_LOCK_TRIM_TIME, _PEDAL_TRIM_TIME = 0.3, 0.6
_PREVIEW, GLANCE = 0.06, 0.15
"""A bend is read this far ahead, and this far to each side of that."""
_LEAN_PREVIEW, _TRACKED_PREVIEW = 0.14, 0.12
_GUIDED_HEIGHT = 0.55
"""Of a leaning vehicle's centre of mass: the point that keeps to the route."""
_MOST_SLIP = 0.16
"""In radians. Front tyres that are turned farther across their way only lose grip."""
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


@value
class View:
    """What a driver sees, from above its route. Forward is the way that its gear goes."""

    up: Vec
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
def _angle(a: Vec, b: Vec, up: Vec) -> float:
    return math.atan2(dot(cross(a, b), up), dot(reject(a, up), b))


@kernel
def follow_path(state: State, fleet: VehicleTable, car: VehicleState) -> None:
    """Put what its driver does in place of the keyed controls. A keyed brake still counts."""
    driver, nose, middle = car.driver, car.world_axes.x, middle_of(car)
    if not (driver.steps and car.follow_path):
        driver.gear = driver.drift = car.sliding = 0.0
        driver.stray = driver.wanted = driver.allowed = driver.nose_angle = 0.0
        return
    if not is_zero(state.depth):
        _drive_in_plane(state, fleet, car, middle, nose)
        return
    gear = -1.0 if car.speed < 0.0 or (car.speed == 0.0 and driver.gear < 0.0) else 1.0
    if gear != driver.gear:
        shift_gear(fleet, driver, gear, middle, nose)
    middle += car.world_axes.z * (_GUIDED_HEIGHT * car.height * one_if(car.leans))
    lead, speed = greater(car.middle * gear, 0.0), length(car.velocity)
    place = middle + nose * (lead * gear - car.middle)
    advance(fleet, driver, place, speed * state.duration)
    here = sample_ahead(fleet, driver, 0.0)
    view = View(
        here.up,
        unit(reject(nose, here.up)) * gear,
        lead,
        place,
        reject(combine(car.world_axes, car.velocity), here.up),
        car.grip * greater(state.gravity_size, LEAST_GRAVITY),
        0.25 * car.wheelbase if car.tracked else car.wheelbase / math.tan(car.max_steer + 1e-3),
    )
    car.up, driver.nose_angle = here.up, _angle(here.tangent, view.heading, here.up)
    astray = _steer_along(state, fleet, car, view, here)
    turning_round = math.sqrt(_EASY_CORNERING * view.grip * view.radius)
    turning_round /= clamp(2.0 * astray - 1.0, 0.0, 1.0) + TINY
    target = lesser(_allowed_speed(state, fleet, car, middle, speed), turning_round)
    if car.tracked:  # It can turn round on the spot.
        target *= ramp(astray, 0.7, 0.3)
    _work_pedals(state, car, gear, target * math.cos(driver.drift))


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
    _work_pedals(state, car, gear, _allowed_speed(state, fleet, car, middle, car.velocity.x * gear))


@kernel
def _allowed_speed(
    state: State, fleet: VehicleTable, car: VehicleState, middle: Vec, speed: float
) -> float:
    driver, here = car.driver, sample_ahead(fleet, car.driver, 0.0)
    ahead = dot(middle - here.place, here.tangent)
    driver.along = (driver.laps * driver.steps + driver.progress) * driver.spacing
    driver.along += ahead * driver.way
    driver.wanted = speed_for_marks(state, fleet, car, _PEDAL_TIME * car.tempo)
    most = sample_ahead(
        fleet, driver, ahead + _PEDAL_TIME * car.tempo * greater(speed, 0.0)
    ).most_speed
    driver.allowed = lesser(driver.wanted, most if most > 0.5 * _CREEPING * car.tempo else 0.0)
    return driver.allowed


@kernel
def _work_pedals(state: State, car: VehicleState, gear: float, target: float) -> None:
    speed = gear * car.velocity.x
    engine = engine_limit(car, car.velocity.x)
    trim = car.driver.pedal_trim
    short = (target - speed) / (_PEDAL_TIME * car.tempo)
    push = short + trim - gear * dot(state.gravity, car.world_axes.x)
    is_coping = abs(target - speed) < 0.1 * target and push < engine
    car.driver.pedal_trim += (
        (short if is_coping else -trim) * state.duration / (_PEDAL_TRIM_TIME * car.tempo)
    )
    is_holding = (
        target < _STOPPED * car.tempo and speed < _CREEPING * car.tempo
    ) or speed < -_CREEPING * car.tempo
    throttle = 0.0 if is_holding else clamp(push / (engine + TINY), 0.0, 1.0)
    car.asked_throttle = throttle * gear * (1.0 - car.brake)
    car.asked_brake = greater(
        car.brake, 1.0 if is_holding else clamp(-push / car.braking, 0.0, 1.0)
    )


@kernel
def _steer_along(
    state: State, fleet: VehicleTable, car: VehicleState, view: View, here: Waypoint
) -> float:
    """Returns how far its heading is out."""
    driver, up, speed = car.driver, view.up, length(view.travel)
    aside = dot(cross(unit(reject(here.tangent, up)), view.place - here.place), up)
    reach = greater(_HEADING_TIME * car.tempo * speed, 0.5 * car.wheelbase)
    # From far off, come in on a circle that can be driven.
    radius = greater(speed * speed / (_EASY_CORNERING * view.grip), view.radius)
    closing = math.sqrt(_CLOSING * reach * _CLOSING * reach + 0.7 * abs(aside) * radius)
    course = -driver.nose_angle - math.atan(aside / closing)
    onward = abs(dot(view.heading, view.travel)) + _CREEPING * car.tempo
    sideways = dot(cross(view.heading, view.travel), up)
    skid = math.atan2(sideways, onward) if driver.gear > 0.0 else 0.0
    preview = _TRACKED_PREVIEW if car.tracked else _PREVIEW
    bend = _bend_ahead(fleet, car, preview * car.tempo * speed, GLANCE * car.tempo * speed)
    if car.leans:  # Its tyres run outside the line by `swing` times the curvature.
        swing = _GUIDED_HEIGHT * car.height * speed * speed * car.grip / view.grip
        span = greater(GLANCE * car.tempo * speed, driver.spacing)
        before = _bend_ahead(fleet, car, _PREVIEW * car.tempo * speed - span, span)
        after = _bend_ahead(fleet, car, _PREVIEW * car.tempo * speed + span, span)
        course -= swing * (after - before) / (2.0 * span)
        bend -= swing * (after - 2.0 * bend + before) / (span * span)
    slide = clamp(skid, -_WIDEST_SLIDE, _WIDEST_SLIDE) * (0.5 if car.tracked else 1.0)
    off = nearest_turn(course - slide, 0.0)
    driver.stray, driver.cornering_now = abs(aside), _cornering(state, fleet, car, view, speed)
    most = 1.3 * greater(view.grip / (speed * speed + TINY), abs(bend))
    curvature = bend * (1.0 - view.lead / greater(reach, view.lead)) + off / reach
    curvature = clamp(curvature, -most, most)
    if car.tracked:
        turn = curvature * greater(speed, lesser(driver.allowed, _WALKING * car.tempo))
        car.asked_turn = clamp(turn, -1.5 * quickest_turn(car), 1.5 * quickest_turn(car))
        return abs(off)
    _steer(car, view, curvature, skid, state.duration)
    car.sliding = choose_drift(state, car, speed * ramp(abs(course + driver.drift), 1.0, 0.5))
    if car.sliding > 0.0:
        hold_drift(state, car, up, driver.drift - driver.nose_angle, bend * speed)
        # The front wheels roll the way that they must go for its middle to keep its course.
        swing = dot(car.spin, up) * (car.wheelbase - view.lead) / onward
        along = math.atan(math.tan(clamp(course, -1.3, 1.3)) + swing)
        along += _UNDERSTEER * clamp(driver.cornering_now, -1.0, 1.0)
        car.asked_steer = blend(car.asked_steer, along, car.sliding)
        driver.lock_trim *= 1.0 - car.sliding
    return abs(blend(off - bend * view.lead, course + driver.drift, car.sliding))


@kernel
def _bend_ahead(fleet: VehicleTable, car: VehicleState, metres: float, glance: float) -> float:
    """The route's curvature to the left, within the ground. A bank does the rest of a turn."""
    driver = car.driver
    half = greater(glance, driver.spacing)
    near = sample_ahead(fleet, driver, metres - half)
    far = sample_ahead(fleet, driver, metres + half)
    up = unit(near.up + far.up) if car.leans else car.world_axes.z
    return _angle(near.tangent, far.tangent, up) / (2.0 * half)


@kernel
def _cornering(
    state: State, fleet: VehicleTable, car: VehicleState, view: View, speed: float
) -> float:
    """The share of its grip that the route is about to take, to the left."""
    half = greater(GLANCE * car.tempo * speed, car.driver.spacing)
    ahead = (_LEAN_PREVIEW if car.leans else _PREVIEW) * car.tempo * speed
    near = sample_ahead(fleet, car.driver, ahead - half)
    far = sample_ahead(fleet, car.driver, ahead + half)
    felt = (far.tangent - near.tangent) * (speed * speed / (2.0 * half)) - state.gravity
    up = unit(near.up + far.up) if car.leans else car.world_axes.z
    load = greater(dot(felt, up) * car.grip, 0.5 * view.grip)
    return dot(felt, unit(cross(up, near.tangent + far.tangent))) / load


@kernel
def _steer(car: VehicleState, view: View, curvature: float, skid: float, duration: float) -> None:
    gear, trim, most = car.driver.gear, car.driver.lock_trim, car.max_steer
    speed, yaw = car.velocity.x * gear, dot(view.up if car.leans else car.world_axes.z, car.spin)
    walking = _WALKING * car.tempo
    missing = (
        car.wheelbase * (curvature * speed - yaw) * speed / (speed * speed + walking * walking)
    )
    steer = math.atan(car.wheelbase * curvature) + skid + _INSISTENCE * missing + trim
    steer += _UNDERSTEER * clamp(car.driver.cornering_now, -1.0, 1.0) * gear
    rolling = math.atan2(gear * car.velocity.y + yaw * car.wheelbase, abs(speed))
    slip = _MOST_SLIP * (1.0 + view.grip * car.wheelbase / (4.0 * speed * speed + TINY))
    useful = clamp(steer, rolling - slip, rolling + slip) if gear > 0.0 else steer
    trim += (
        (missing if abs(steer) < most and useful == steer else -trim)
        * duration
        / (_LOCK_TRIM_TIME * car.tempo)
    )
    car.driver.lock_trim = clamp(trim, -_MOST_LOCK_TRIM, _MOST_LOCK_TRIM)
    car.asked_steer = clamp(useful * gear, -most, most)
