"""Hand a route to a driver, as evenly spaced samples."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ...algebra import checks
from ...algebra.arrays import Floats
from ...algebra.conversion import array_of
from ...algebra.errors import PhysicsError
from ...algebra.vectors import dot, length, unit
from ...controllers.gravity import upward
from ...controllers.tick import Core
from ...controllers.vehicles.path_progress import BEHIND
from ...controllers.vehicles.speed_plan import smoothed
from ...controllers.vehicles.state import Driver, VehicleState
from .spec import Route

_PER_WHEELBASE = 10
_MOST_SAMPLES = 200_000
_SMOOTHING = 0.3
"""In wheelbases: no vehicle can follow a corner that is sharper."""


def give_route(core: Core, car: VehicleState, route: Route, marks: ArrayLike) -> None:
    state, fleet = core.state, core.fleet
    points = checks.coordinates(route.points, "the path's points", (-1, 3)).T
    cornering, marks = checks.number(route.cornering, "cornering", 0.01, 2), _checked(marks, route)
    if route.closed:
        points = np.append(points, points[:, :1], 1)
    depth, up = array_of(state.depth)[:, None], array_of(upward(state.gravity))[:, None]
    points = points - depth * dot(points, depth)
    moves = np.diff(points)
    if length(moves - up * dot(moves, up)).sum() < 1e-3 * car.wheelbase:
        raise PhysicsError("the path has no length along the ground")
    along = np.append(0.0, length(moves).cumsum())
    count = int(np.clip(_PER_WHEELBASE * along[-1] / car.wheelbase, 8, _MOST_SAMPLES))
    spacing = float(along[-1] / count)
    points = _resampled(points, along, spacing * np.arange(count))
    steps = smoothed(np.diff(points), _SMOOTHING * car.wheelbase / spacing, closed=route.closed)

    car.driver = Driver()
    driver = car.driver
    driver.first, driver.steps, driver.spacing = len(fleet.samples), count, spacing
    driver.closed, driver.slows = bool(route.closed), bool(route.slow_for_bends)
    driver.limits_start = bool(route.limits_start)
    driver.cornering, fleet.has_new_routes = cornering, True
    driver.next_mark = fleet.marks.extend(marks * (1.0, along[-1]))
    driver.end_mark = len(fleet.marks)
    fleet.samples.resize(driver.first + count + 1)
    fleet.samples.column("place")[:, driver.first :] = points
    fleet.samples.column("tangent")[:, driver.first :] = unit(steps[:, :-1] + steps[:, 1:])


def _checked(marks: ArrayLike, route: Route) -> Floats:
    marks = checks.finite_array(marks if np.size(marks) else np.zeros((0, 2)), "marks", (-1, 2))
    if (np.diff(marks[:, 0]) < 0).any() or (np.diff(marks[:, 1]) < 0).any():
        raise PhysicsError("each mark must come after the one before, and lie no nearer the start")
    for share in marks[:, 1]:
        checks.number(
            share, "a mark's share of the path", *((BEHIND - 1, np.inf) if route.closed else (0, 1))
        )
    return marks


def _resampled(points: Floats, along: Floats, marks: Floats) -> Floats:
    """At each of `marks`, and then at the end."""
    leg = np.searchsorted(along, marks, "right") - 1
    share = (marks - along[leg]) / np.diff(along)[leg]
    return np.append(points[:, leg] + share * np.diff(points)[:, leg], points[:, -1:], 1)
