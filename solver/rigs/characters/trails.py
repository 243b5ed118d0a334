"""Lead characters along their routes, each behind a mark that keeps a little ahead of it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...algebra import checks
from ...algebra.arrays import Floats
from ...algebra.checks import PhysicsError
from ...algebra.vectors import TINY, clamp, dot, length
from ..vehicles.spec import Route

_LEAST_LEAD, _LEAD_TIME = 1 / 6, 0.08
"""How far the mark is ahead, in radii, and in seconds of walking."""


class Trails:
    """All routes lie end to end on one scale of level distance. `level` takes out heights."""

    def __init__(self, level: Callable[[Floats], Floats]) -> None:
        self._level, self.index = level, np.zeros(0, int)
        self._points, self._along = np.zeros((3, 0)), np.zeros(0)
        self._marks, self._first, self._length = np.zeros((3, 0))
        self._closed = np.zeros(0, bool)

    def give(self, character: int, route: Route, place: Floats) -> None:
        """It joins the route at the nearest point, and where there are several, at the first."""
        points = checks.finite_array(route.points, "the path's points", (-1, 3)).T
        points = np.append(points, points[:, :1], 1) if route.closed else points
        steps, offsets = np.diff(points), place[:, None] - points[:, :-1]
        along = np.append(0.0, length(self._level(steps)).cumsum())
        if along[-1] < 1e-6:
            raise PhysicsError("the path has no length along the ground")
        share = clamp(dot(offsets, steps) / (dot(steps, steps) + TINY), 0.0, 1.0)
        away = length(offsets - steps * share)
        near = (away < away.min() + 1e-3).argmax()
        first = self._along.max(initial=0.0) + 1
        self._points = np.append(self._points, points, 1)
        self._along = np.append(self._along, first + along)
        self._marks = np.append(self._marks, along[near] + share[near] * np.diff(along)[near])
        self._first = np.append(self._first, first)
        self._length = np.append(self._length, along[-1])
        self._closed = np.append(self._closed, route.closed)
        self.index = np.append(self.index, character)

    def lead(
        self, place: Floats, speed: Floats, radius: Floats, duration: float
    ) -> tuple[Floats, Floats]:
        """The way to each mark, and the distance left. A negative speed leads back to the start."""
        lead = np.maximum(_LEAST_LEAD * radius, np.abs(speed) * max(_LEAD_TIME, 2 * duration))
        for _ in range(3):
            marks = self._marks + np.sign(speed) * np.maximum(lead - length(self._way(place)), 0.0)
            self._marks = np.where(
                self._closed, marks % self._length, clamp(marks, 0.0, self._length)
            )
        way, beyond = self._way(place), np.where(speed < 0, self._marks, self._length - self._marks)
        return way, length(way) + np.where(self._closed, 1e9, beyond)

    def _way(self, place: Floats) -> Floats:
        marks = self._first + self._marks
        return self._level(
            np.array([np.interp(marks, self._along, axis) for axis in self._points]) - place
        )
