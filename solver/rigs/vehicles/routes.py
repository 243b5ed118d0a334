"""Lay a route out as evenly spaced samples on the ground plane."""

from __future__ import annotations

import math

import numpy as np

from ...algebra import checks
from ...algebra.arrays import Floats
from ...algebra.errors import PhysicsError
from ...algebra.trigonometry import arctan2
from ...algebra.vectors import TINY, apply, dot, length
from .spec import Route

_PER_WHEELBASE = 16
_MOST_SAMPLES = 200_000
_SMOOTHING = 0.3
"""In wheelbases: no vehicle can follow a corner that is sharper."""
_BRAKING_SHARE = 0.7
_UNLIMITED = 1e8


def sample_route(
    route: Route, ground: Floats, wheelbase: float, grip: float, braking: float
) -> tuple[Floats, float]:
    """The samples (8, n), as the fields of a `Sample`, and their spacing.

    The last of a closed route repeats the first.

    The rows of `ground` are two level directions and up. `grip` and `braking` are in m/s².
    """
    points = apply(ground, checks.coordinates(route.points, "the path's points", (-1, 3)).T)
    effort = checks.number(route.cornering, "cornering", 0.01, 2) * grip
    if route.closed:
        points = np.append(points, points[:, :1], 1)
    along = np.append(0.0, length(np.diff(points[:2])).cumsum())
    if along[-1] < 1e-3 * wheelbase:
        raise PhysicsError("the path has no length along the ground")
    count = int(np.clip(_PER_WHEELBASE * along[-1] / wheelbase, 8, _MOST_SAMPLES))
    spacing = float(along[-1] / count)
    points = _resampled(points, along, spacing * np.arange(count))

    steps = _smoothed(np.diff(points[:2]), _SMOOTHING * wheelbase / spacing, route.closed)
    before, after = steps[:, :-1], steps[:, 1:]
    tangent = (before + after) / (length(before + after) + TINY)
    turn = arctan2(before[0] * after[1] - before[1] * after[0], dot(before, after))
    limit = np.full(count + 1, _UNLIMITED)
    if route.slow_for_bends:
        bend = _smoothed(turn[None], wheelbase / 2 / spacing, route.closed)[0, 1:-1] / spacing
        limit = np.minimum(limit, effort / (np.abs(bend) + TINY))
    slowing = 2 * _BRAKING_SHARE * min(effort, braking) * spacing
    onward = _braking_for(limit, slowing, route.closed)
    backward = _braking_for(limit[::-1], slowing, route.closed)[::-1]
    return np.array([*points, *tangent, 0 * onward, onward, backward]), spacing


def _resampled(points: Floats, along: Floats, marks: Floats) -> Floats:
    """At each of `marks`, and then at the end."""
    leg = np.searchsorted(along, marks, "right") - 1
    share = (marks - along[leg]) / np.diff(along)[leg]
    return np.append(points[:, leg] + share * np.diff(points)[:, leg], points[:, -1:], 1)


def _smoothed(values: Floats, width: float, closed: bool) -> Floats:
    """(k, n + 2): with one more entry at each end."""
    reach = int(2.5 * width) + 1
    kernel = [math.exp(-0.5 * (step / width) ** 2) for step in range(-reach, reach + 1)]
    padded = np.pad(values, ((0, 0), (reach + 1, reach + 1)), "wrap" if closed else "edge")
    result = np.zeros((len(values), values.shape[1] + 2))
    for first, weight in enumerate(kernel):
        result += weight * padded[:, first : first + result.shape[1]]
    return result / math.fsum(kernel)


def _braking_for(limit: Floats, slowing: float, closed: bool) -> Floats:
    """Lower each limit so that all later ones can be met. An open route ends in a stop."""
    ahead = np.append(limit, limit[1:]) if closed else np.append(limit[:-1], 0.0)
    gained = slowing * np.arange(len(ahead))
    return (np.minimum.accumulate((ahead + gained)[::-1])[::-1] - gained)[: len(limit)]
