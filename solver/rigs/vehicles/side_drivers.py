"""Drivers in a 2D world. They cannot steer, so they go nose or tail first as their route leads."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Floats, Ints
from ...algebra.planes import Plane
from ...algebra.vectors import dot
from .drivers import Drivers
from .tables import Cars, Controls, Course


class SideDrivers(Drivers):
    """A route lies in the plane itself, so its bends are crests, dips and turning points."""

    def __init__(self, gravity: Floats, plane: Plane) -> None:
        super().__init__(gravity)
        self._ground = np.eye(3)[[plane.right, plane.up, plane.depth]]
        self._ground[2] = 0.0

    def _guide(
        self, index: Ints, cars: Cars, course: Course, keyed: Controls, gravity: Floats, h: float
    ) -> None:
        where, forward = self._where, course.axes[:, 0, index]
        middle = self._ground @ (course.pivot[:, index] + forward * cars.middle[index])
        nose, speed = (self._ground @ forward)[:2], course.velocity[0, index]
        for each in (where.gear[index] == 0).nonzero()[0]:
            where.shift(index[each], 1.0, middle[:, each], nose[:, each])
        way = where.way[index] = np.where(cars.speed[index] < 0, -1.0, 1.0)
        before = where.progress[index]
        where.advance(index, middle[:2], np.abs(speed) * h)
        # Never back, or one that overshoots a turning point would be held there.
        gained = (where.progress[index] - before) * way
        lost = (gained < 0) & (gained > -where.steps[index] / 2)
        where.progress[index[lost]] = before[lost]
        gear = np.where(dot(nose, where.line(index)[1]) < 0, -1.0, 1.0)
        target = self._allowed_speed(index, cars, middle[:2], speed * gear)
        self._work_pedals(index, gear, target, cars, course, keyed, gravity, h)
