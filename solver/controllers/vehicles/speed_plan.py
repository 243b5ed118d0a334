"""How fast a route can be driven: the limit of grip at each point, and then braking for those.

Speeds are squared throughout, as then braking lowers them evenly with distance.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...algebra.arrays import Flags, Floats, Ints
from ...algebra.conversion import array_of
from ...algebra.trigonometry import arctan2
from ...algebra.vec import length as size_of
from ...algebra.vectors import TINY, cross, dot, length, unit
from ...dynamics.state import State
from ...dynamics.tyres import ROAD
from ..gravity import upward
from .path_following import GLANCE
from .path_progress import BEHIND
from .route_survey import survey_route
from .state import LEAST_GRAVITY, SpeedLimit, VehicleState, VehicleTable

UNLIMITED = 1e8
_BRAKING_SHARE, _BUSY_BRAKING = 0.7, 0.5
_TIPPING_SHARE = 0.6
"""Of the cornering that would tip it over if it did not lean on its springs."""
_LEANING_RATE = 1.6
"""In rad/s: how quickly a rider is willing to swap sides."""
_TRACKED_SHARE = 0.3
"""Of the grip. Tracks spend the rest on scrubbing round."""
_CREST_MARGIN = 1.5
_ROLLING_RATE = 0.45
"""How fast uneven ground may roll it, over the square root of gravity by its wheelbase."""
_WALL_SHARE = 0.6
"""Of the grip: the most that holding on to a wall may take."""
_RUN_UP = 0.05
"""In gravities: the least that it can gain speed by."""
_LIP = math.radians(10)
"""Ground that falls away more sharply than this is a jump, and not a crest to stay down on."""
_FLIGHT_STRAY, _SETTLING = 0.06, 2.0
"""In wheelbases: how far a route may bend under a jump, and for how long after it."""


class _Road(NamedTuple):
    """At each sample, in the order in which they are driven."""

    places: Floats
    tangents: Floats
    """Along the ground."""
    normals: Floats
    ups: Floats
    grips: Floats
    """Over that on an ordinary surface."""
    has_ground: Flags


class _Shape(NamedTuple):
    """Of a road, smoothed over about a wheelbase."""

    steps: Floats
    """The metres along the ground to the next sample."""
    bend: Floats
    """Its curvature to the left, and next along its normal."""
    dip: Floats
    normals: Floats
    is_wall: Flags
    """There it is speed that holds a vehicle up."""
    lips: Ints
    """Where it may leave the ground."""


def plan_routes(state: State, fleet: VehicleTable) -> None:
    """Those that are new, before their first tick, by when the ground has been added."""
    for index in range(len(fleet.cars)) if fleet.has_new_routes else ():
        car = fleet.cars[index]
        if car.driver.steps and not car.driver.is_planned:
            survey_route(state, fleet, car)
            _plan(state, fleet, car)
            car.driver.is_planned = True
            if car.driver.limits_start and car.start_speed >= 0:
                train = fleet.cars.column("train") == car.train
                fleet.cars.column("start_speed")[train] = _start_speed(state, fleet, car)
    fleet.has_new_routes = False


def _start_speed(state: State, fleet: VehicleTable, car: VehicleState) -> float:
    """That which it is asked for, or which its next mark takes, as far as its plan allows."""
    driver, speed = car.driver, car.start_speed
    marks = (fleet.marks[index] for index in range(driver.next_mark, driver.end_mark))
    if mark := next((each for each in marks if each.time > state.time), None):
        is_behind = driver.closed and driver.start > BEHIND * driver.steps
        along = (driver.start - is_behind * driver.steps) * driver.spacing
        speed = float(np.clip((mark.along - along) / (mark.time - state.time), 0, car.top_speed))
    return min(speed, math.sqrt(max(fleet.samples[driver.first + driver.start].onward.square, 0.0)))


def _plan(state: State, fleet: VehicleTable, car: VehicleState) -> None:
    driver = car.driver

    def column(name: str) -> Floats:
        return fleet.samples.column(name)[..., driver.first : driver.first + driver.steps + 1]

    places, tangents, normals, ups, frictions = map(
        column, ("place", "tangent", "normal", "up", "friction")
    )
    level: Floats = tangents - ups * dot(tangents, ups)
    along = unit(level - ups * (dot(level, normals) / np.maximum(dot(ups, normals), 0.1)))
    grips = np.sqrt(np.where(frictions < 0, ROAD, frictions) / ROAD)
    road = _Road(places, along, normals, ups, grips, frictions >= 0)
    # Two laps, so that the first one's end sees what is to come. Some of a third comes before.
    order, lead = np.arange(driver.steps + 1), 0
    if driver.closed:
        lead = driver.steps // 2
        order = np.arange(-lead, 2 * driver.steps + 1) % driver.steps
    kept = slice(lead, lead + driver.steps + 1)
    gravity = -array_of(upward(state.gravity)) * max(size_of(state.gravity), LEAST_GRAVITY)
    for way, name in ((1, "onward"), (-1, "backward")):
        taken = order if way > 0 else driver.steps - order
        driven = _Road(*(each[..., taken] for each in road))
        driven = driven._replace(tangents=way * driven.tangents)
        limits, reasons = _limits(car, driven, gravity[:, None])
        column(f"{name}.square")[::way] = limits[kept]
        column(f"{name}.reason")[::way] = reasons[kept]


def _limits(car: VehicleState, road: _Road, gravity: Floats) -> tuple[Floats, Ints]:
    driver, strength = car.driver, length(gravity)[0]
    grips = driver.cornering * car.grip * road.grips
    shape = _shape_of(car, road, gravity, grips)
    limits, reasons = _held_by_tyres(car, road, shape, gravity, grips)
    lips = shape.lips
    if not driver.slows:
        limits, lips = np.full(len(limits), UNLIMITED), lips[:0]
    if not driver.closed:
        limits[-1], reasons[-1] = 0.0, SpeedLimit.END

    def gained_with(share: Floats | float) -> Floats:
        slowing = _BRAKING_SHARE * share * np.minimum(grips * strength, car.braking)
        slowing = np.maximum(slowing - dot(gravity, road.tangents), 0.2 * slowing)
        return np.append(0.0, (2 * slowing * shape.steps)[:-1].cumsum())

    # Tyres that are busy with a bend have less left for braking.
    busy = _braking_for(limits, reasons, gained_with(1.0))[0] / (limits + TINY)
    gained = gained_with(np.sqrt(np.maximum(1 - busy * busy, _BUSY_BRAKING**2)))
    limits, reasons = _braking_for(limits, reasons, gained)
    for lip in lips[::-1]:
        if (most := _longest_jump(car, road, gravity, limits, lip)) < limits[lip]:
            limits[lip], reasons[lip] = most, SpeedLimit.CREST
    limits, reasons = _braking_for(limits, reasons, gained)
    return np.maximum(limits, _run_up(car, road, shape, gravity)), reasons


def _shape_of(car: VehicleState, road: _Road, gravity: Floats, grips: Floats) -> _Shape:
    spacing, strength = car.driver.spacing, length(gravity)[0]
    moves, normals = np.diff(road.places), road.normals[:, :-1]
    level = length(moves - road.ups[:, 1:] * dot(moves, road.ups[:, 1:]))
    steps = level / np.maximum(dot(road.ups, road.normals)[1:], 0.5)
    steps = np.append(np.maximum(steps, 0.1 * spacing), spacing)
    before, after = road.tangents[:, :-1], road.tangents[:, 1:]
    turns = arctan2(dot(cross(before, after), normals), dot(before, after))
    rises = dot(after, normals)
    is_wall = dot(road.ups, gravity) > -0.6 * strength
    width = 0.5 * car.wheelbase / spacing
    bend, dip = smoothed(np.array([turns, rises]) / steps[:-1], width, closed=False)[:, 1:]
    # The facets of a twisted road kink both ways, and add up to nothing.
    is_lip = (rises < -_LIP) & (dip[:-1] * 1.5 * car.wheelbase < -_LIP)
    is_lip |= (dot(moves, normals) < -spacing) | ~road.has_ground[1:]
    is_lip &= road.has_ground[:-1]
    is_near_lip = smoothed(is_lip[None] * 1.0, width, closed=False)[0, 1:] > 0
    dip = np.where(is_near_lip, np.maximum(dip, 0.0), dip)
    # The faster it goes, the less it minds the corners of a coarse line.
    peak = smoothed(abs(bend)[None], 2 * width, closed=False)[0, 1:-1]
    speeds = np.minimum(np.sqrt(grips * strength / (peak + TINY)), car.top_speed)
    own, total = np.arange(len(bend)), np.append(0.0, bend.cumsum())
    reach = (GLANCE * car.tempo * speeds / spacing).astype(int)
    low, high = np.maximum(own - reach, 0), np.minimum(own + reach + 1, len(bend))
    bend = smoothed(((total[high] - total[low]) / (high - low))[None], 2.0, closed=False)[0, 1:-1]
    normals = unit(smoothed(road.normals, width, closed=False)[:, 1:-1])
    return _Shape(steps, bend, dip, normals, is_wall, (is_lip & ~is_wall[:-1]).nonzero()[0])


def _held_by_tyres(
    car: VehicleState, road: _Road, shape: _Shape, gravity: Floats, grips: Floats
) -> tuple[Floats, Ints]:
    """The limits, and their reasons.

    The force to the side, v² bend - g_left, may be `grips` times the load on the tyres,
    v² (dip + downforce) - g_normal.
    """
    bend, dip, strength = shape.bend, shape.dip, length(gravity)[0]
    lefts = cross(shape.normals, road.tangents)
    if not car.leans and car.half_track and car.height > 0:
        grips = np.minimum(grips, _TIPPING_SHARE * car.half_track / car.height)
    grips = grips * (_TRACKED_SHARE if car.tracked else 1.0)
    # The front tyres must also start each turn, and stop it.
    change = abs(np.diff(bend, append=bend[-1])) / shape.steps
    demand = length(np.array([bend, car.wheelbase * change]))
    demand -= grips * (np.minimum(dip, _CREST_MARGIN * dip) + car.downforce)
    spare = np.copysign(1.0, bend) * dot(gravity, lefts) - grips * dot(gravity, shape.normals)
    limits = np.maximum(spare, 0.1 * grips * strength) / np.maximum(demand, TINY)
    is_uneven = -grips * dip > 0.5 * abs(bend)
    if car.leans:  # Its lean changes at v³ times the bend's change, over g.
        rate = _LEANING_RATE / car.tempo * strength
        rolling = [math.pow(rate / (each + TINY), 2 / 3) for each in change]
    else:
        twist = np.append(dot(np.diff(shape.normals), lefts[:, 1:]), 0.0) / shape.steps
        twist *= dot(road.ups, gravity) < -0.999 * strength  # A wall is meant to roll it.
        rolling = _ROLLING_RATE**2 * strength / (car.wheelbase * twist * twist + TINY)
        is_uneven |= rolling < limits
    limits = np.minimum(np.minimum(limits, rolling), UNLIMITED)
    reasons = np.where(road.grips < 0.9, SpeedLimit.GRIP, SpeedLimit.BEND)
    return np.where(shape.is_wall, UNLIMITED, limits), np.where(
        is_uneven, SpeedLimit.CREST, reasons
    )


def _run_up(car: VehicleState, road: _Road, shape: _Shape, gravity: Floats) -> Floats:
    """The least from which it gets round each loop and wall ahead, pressed on firmly enough."""
    strength, weight = length(gravity)[0], -dot(gravity, shape.normals)
    aside = abs(dot(gravity, cross(shape.normals, road.tangents)))
    load = np.where(weight < 0, strength, aside / (_WALL_SHARE * car.grip * road.grips + TINY))
    least = np.minimum((load - weight) / np.maximum(shape.dip, TINY), car.top_speed**2)
    spent = -2 * (dot(road.places, gravity) + _RUN_UP * strength * shape.steps.cumsum())
    needed = np.where(shape.is_wall & (least > 0) & (shape.dip > 0), least + spent, -np.inf)
    return np.maximum.accumulate(needed[::-1])[::-1] - spent


def _longest_jump(
    car: VehicleState, road: _Road, gravity: Floats, limits: Floats, lip: int
) -> float:
    """The speed that lands it before the route bends, and slowly enough for what follows."""
    strength, settling = length(gravity)[0], int(_SETTLING * car.wheelbase / car.driver.spacing)
    up, tangent = -gravity[:, 0] / strength, road.tangents[:, lip]
    ahead = slice(lip + 1, lip + 1 + 60 * settling)
    ways, left = road.places[:, ahead] - road.places[:, lip, None], unit(cross(up, tangent))
    runs = dot(ways, cross(left, up)[:, None]) / (length(cross(up, tangent)) + TINY)
    falls = runs * dot(tangent, up) - dot(ways, up[:, None])
    reaching = 0.5 * strength * runs * runs / np.maximum(falls, TINY)
    # It lands at the first place that it is too slow to clear.
    clearing = np.maximum.accumulate(np.where(road.has_ground[ahead], reaching, 0.0))
    has_bent = abs(dot(ways, left[:, None])) > _FLIGHT_STRAY * car.wheelbase
    last = max(int(has_bent.argmax()) - settling, settling // 2) if has_bent.any() else len(runs)
    usable = np.minimum(clearing, limits[ahead])[:last]
    if not (usable.size and usable.any()) or (not has_bent.any() and usable[-1] == clearing[-1]):
        return UNLIMITED
    return float(usable.max())


def _braking_for(limits: Floats, reasons: Ints, gained: Floats) -> tuple[Floats, Ints]:
    """Lower each limit so that all later ones can be met, and give it the reason of that one."""
    totals = limits + gained
    least = np.minimum.accumulate(totals[::-1])[::-1]
    binding = np.where(totals == least, np.arange(len(totals)), len(totals))
    return least - gained, reasons[np.minimum.accumulate(binding[::-1])[::-1]]


def smoothed(values: Floats, width: float, *, closed: bool) -> Floats:
    """(k, n + 2): with one more entry at each end."""
    reach = int(2.5 * width) + 1
    kernel = [math.exp(-0.5 * (step / width) ** 2) for step in range(-reach, reach + 1)]
    padded = np.pad(values, ((0, 0), (reach + 1, reach + 1)), "wrap" if closed else "edge")
    result = np.zeros((len(values), values.shape[1] + 2))
    for first, weight in enumerate(kernel):
        result += weight * padded[:, first : first + result.shape[1]]
    return result / math.fsum(kernel)
