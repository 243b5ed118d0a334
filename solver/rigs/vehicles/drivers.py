"""Drivers, who work the same controls as an animator would to keep vehicles on their routes.

The steering is Stanley's (Hoffmann et al. 2007) at low speed, and leans more and more on the
route's own curvature as the speed rises.
"""

from __future__ import annotations

import math

import numpy as np

from ...algebra.arrays import Flags, Floats, Ints
from ...algebra.batches import Table, column
from ...algebra.vectors import TINY, apply, clamp, dot, length, tangents
from .routes import BACKWARD_LIMIT, CURVATURE, HEIGHT, ONWARD_LIMIT, PLACE, TANGENT, sampled
from .running_gear import engine_limit
from .spec import Route
from .tables import Cars, Controls, Course, upward

# In seconds.
_HEADING_TIME = 0.22
_PEDAL_TIME = 0.15
_TRIM_TIME = 0.6
_PREVIEW = 0.08
_CLOSING = 3.0
"""How many times more slowly than its heading a vehicle's place is put right."""
_EASY_CORNERING = 0.5
"""Of the grip, for joining a route and turning round."""
_UNDERSTEER = 0.025
"""The front tyres' slip in radians, at all of their grip."""
_WIDEST_SLIDE = 0.45
"""In radians. Beyond it the driver minds the skid more than the route."""
_STOPPED = 0.05
"""In m/s."""
_LEAST_GRAVITY = 0.1


class Drivers(Table):
    """One for each vehicle, in their order."""

    first: Ints = column(fill=0)
    steps: Ints = column(fill=0)
    """Between its samples; none where it has no route."""
    spacing: Floats = column(fill=1.0)
    closed: Flags = column(fill=False)
    progress: Floats = column()
    """In steps."""
    gear: Floats = column()
    """1 for nose first, -1 for tail first, and 0 until it has joined its route."""
    way: Floats = column(fill=1.0)
    """1 for towards the route's end."""
    trim: Floats = column()
    """The acceleration that it has found it must add, for a trailer or a bend."""

    def __init__(self, gravity: Floats) -> None:
        super().__init__()
        up = upward(gravity)[0]
        self.ground = np.array([*tangents(up), up])
        self.samples = np.zeros((8, 2))

    def give(self, car: int, route: Route | None, cars: Cars, gravity: Floats) -> None:
        if route is None:
            self.steps[car] = 0
            return
        grip = min(cars.grip[car] * _weight(gravity), cars.braking[car] / 0.7)
        samples, self.spacing[car] = sampled(route, self.ground, cars.wheelbase[car], grip)
        self.first[car], self.steps[car] = self.samples.shape[1], samples.shape[1] - 1
        self.closed[car], self.gear[car] = route.closed, 0.0
        self.samples = np.append(self.samples, samples, 1)

    def drive(self, cars: Cars, course: Course, keyed: Controls, gravity: Floats, h: float) -> None:
        """Put what the drivers do in place of the keyed controls. A keyed brake still counts."""
        at_wheel = (self.steps[: self.count] > 0) & cars.follow_path[: cars.count]
        self.gear[: self.count] *= at_wheel
        if not at_wheel.any():
            return
        index = at_wheel.nonzero()[0]
        wanted, axes = cars.speed[index], course.axes[..., index]
        gear = np.where(wanted == 0, self.gear[index], np.sign(wanted)) + 0.0
        gear[gear == 0] = 1.0
        lead = np.maximum(cars.middle[index] * gear, 0.0)
        middle = self.ground @ (course.pivot[:, index] + axes[:, 0] * cars.middle[index])
        nose = (self.ground @ axes[:, 0])[:2]
        for each in (gear != self.gear[index]).nonzero()[0]:
            self._join(index[each], gear[each], middle[:, each], nose[:, each])

        speed = course.velocity[0, index] * gear
        place = middle[:2] + nose * (lead * gear - cars.middle[index])
        here = self._advance(index, place, 2 * np.abs(speed) * h + 0.01 * self.spacing[index])
        grip = cars.grip[index] * _weight(gravity)
        travel = (self.ground @ apply(axes, course.velocity[:, index]))[:2]
        curvature, skid, astray = self._curvature(
            index, cars, here, place, nose * gear, travel, lead, grip
        )
        steer = np.arctan(cars.wheelbase[index] * curvature) + skid
        steer += _UNDERSTEER * clamp(curvature * speed**2 / grip, -1.0, 1.0) * gear
        keyed.steer[index] = clamp(steer * gear, -cars.max_steer[index], cars.max_steer[index])

        target = np.minimum(np.abs(wanted), self._limit(index, here, middle[:2], speed))
        tightest = np.tan(cars.max_steer[index]) / cars.wheelbase[index] + TINY
        turning_round = np.sqrt(_EASY_CORNERING * grip / tightest)
        target = np.minimum(target, turning_round / (clamp(2 * astray - 1, 0.0, 1.0) + TINY))
        self._pedals(index, cars, course, keyed, target, gravity, h)

    def _join(self, car: int, gear: float, place: Floats, nose: Floats) -> None:
        """Tail first, it goes whichever way its tail points, if there is any route left there."""
        samples = self.samples[:, self.first[car] : self.first[car] + self.steps[car] + 1]
        if not self.gear[car]:
            away = length(samples[[0, 1, HEIGHT]] - place[:, None])
            # Where a route passes twice, as a lap that is not closed does, take the first time.
            self.progress[car] = (away < away.min() + 4 * self.spacing[car]).argmax()
            step = int(self.progress[car])
            while step < self.steps[car] and away[step + 1] < away[step]:
                step += 1
            self.progress[car], self.trim[car] = step, 0.0
        way = 1.0
        if gear < 0:
            way = -1.0 if samples[TANGENT, int(self.progress[car])] @ nose >= 0 else 1.0
            left = self.steps[car] - self.progress[car] if way > 0 else self.progress[car]
            if left < 1 and not self.closed[car] and not self.gear[car]:
                way = -way
        self.gear[car], self.way[car] = gear, way

    def _within(self, index: Ints, progress: Floats) -> Floats:
        steps = self.steps[index]
        return np.where(self.closed[index], progress % steps, clamp(progress, 0.0, steps))

    def _at(self, index: Ints, ahead: Floats | float = 0.0) -> Floats:
        """The route's samples this many metres on."""
        progress = self.progress[index] + ahead * self.way[index] / self.spacing[index]
        progress = self._within(index, progress)
        step = np.minimum(progress.astype(int), self.steps[index] - 1)
        before, after = (self.samples.take(self.first[index] + step + k, -1) for k in (0, 1))
        return before + (after - before) * (progress - step)

    def _advance(self, index: Ints, place: Floats, most: Floats) -> Floats:
        """Keep to the nearest point without ever jumping to another stretch."""
        here = self._at(index)
        gained = clamp(dot(place - here[PLACE], here[TANGENT]), -most, most) / self.spacing[index]
        self.progress[index] = self._within(index, self.progress[index] + gained)
        return self._at(index)

    def _curvature(
        self,
        index: Ints,
        cars: Cars,
        here: Floats,
        place: Floats,
        heading: Floats,
        travel: Floats,
        lead: Floats,
        grip: Floats,
    ) -> tuple[Floats, Floats, Floats]:
        """The turn to make, the angle at which it is skidding, and how far its heading is out."""
        speed, wheelbase, way = length(travel), cars.wheelbase[index], self.way[index]
        tangent = here[TANGENT] * way
        aside = _across(tangent, place - here[PLACE])
        reach = np.maximum(_HEADING_TIME * speed, 0.5 * wheelbase)
        radius = np.maximum(
            speed**2 / (_EASY_CORNERING * grip), wheelbase / np.tan(cars.max_steer[index] + 1e-3)
        )
        # From far off, come in on a circle that it can drive.
        closing = np.sqrt((_CLOSING * reach) ** 2 + 0.7 * np.abs(aside) * radius)
        skid = np.arctan2(_across(heading, travel), np.abs(dot(heading, travel)) + 1.0)
        skid *= self.gear[index] > 0
        off = np.arctan2(_across(heading, tangent), dot(heading, tangent))
        off -= np.arctan(aside / closing) + clamp(skid, -_WIDEST_SLIDE, _WIDEST_SLIDE)
        off = (off + math.pi) % math.tau - math.pi
        bend = self._at(index, _PREVIEW * speed)[CURVATURE] * way
        curvature = bend * (1 - lead / np.maximum(reach, lead)) + off / reach
        most = 1.3 * grip / (speed**2 + TINY)
        return clamp(curvature, -most, most), skid, np.abs(off - bend * lead)

    def _limit(self, index: Ints, here: Floats, middle: Floats, speed: Floats) -> Floats:
        way = self.way[index]
        beyond = dot(middle - here[PLACE], here[TANGENT]) * way
        ahead = self._at(index, beyond + _PEDAL_TIME * np.maximum(speed, 0.0))
        return np.sqrt(np.maximum(np.where(way > 0, ahead[ONWARD_LIMIT], ahead[BACKWARD_LIMIT]), 0))

    def _pedals(
        self,
        index: Ints,
        cars: Cars,
        course: Course,
        keyed: Controls,
        target: Floats,
        gravity: Floats,
        h: float,
    ) -> None:
        gear = self.gear[index]
        speed, engine = course.velocity[0, index] * gear, engine_limit(cars, course.velocity[0])
        short = (target - speed) / _PEDAL_TIME
        push = short + self.trim[index] - gear * (gravity @ course.axes[:, 0, index])
        coping = (np.abs(target - speed) < 0.1 * target) & (push < engine[index])
        self.trim[index] += h / _TRIM_TIME * np.where(coping, short, -self.trim[index])
        holding = (target < _STOPPED) & (speed < 10 * _STOPPED) | (speed < -10 * _STOPPED)
        brake = np.where(holding, 1.0, clamp(-push / cars.braking[index], 0.0, 1.0))
        throttle = clamp(push / (engine[index] + TINY), 0.0, 1.0) * ~holding
        keyed.throttle[index] = throttle * gear * (1 - keyed.brake[index])
        keyed.brake[index] = np.maximum(keyed.brake[index], brake)


def _across(a: Floats, b: Floats) -> Floats:
    return a[0] * b[1] - a[1] * b[0]


def _weight(gravity: Floats) -> float:
    return max(upward(gravity)[1], _LEAST_GRAVITY)
