"""Where each driven vehicle is on its route."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Flags, Floats, Ints
from ...algebra.batches import Table, column
from ...algebra.vectors import clamp, dot, length
from .routes import BACKWARD_LIMIT, HEIGHT, ONWARD_LIMIT, PLACE, TANGENT


class Whereabouts(Table):
    """One entry for each vehicle. Places are in the ground's frame."""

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

    def __init__(self) -> None:
        super().__init__()
        self.samples = np.zeros((HEIGHT + 1, 0))

    def give(self, car: int, samples: Floats, spacing: float, *, closed: bool) -> None:
        self.first[car], self.steps[car] = self.samples.shape[1], samples.shape[1] - 1
        self.spacing[car], self.closed[car], self.gear[car] = spacing, closed, 0.0
        self.samples = np.append(self.samples, samples, 1)

    def shift(self, car: int, gear: float, place: Floats, nose: Floats) -> None:
        """Tail first, it goes whichever way its tail points, if there is any route left there."""
        samples = self.samples[:, self.first[car] : self.first[car] + self.steps[car] + 1]
        joining = not self.gear[car]
        if joining:
            away = length(samples[[0, 1, HEIGHT]] - place[:, None])
            # Where a route passes twice, as a lap that is not closed does, take the first time.
            near = (away < away.min() + 4 * self.spacing[car]).argmax()
            self.progress[car] = near + (np.diff(away[near:], append=np.inf) >= 0).argmax()
        way = 1.0
        if gear < 0:
            way = -1.0 if samples[TANGENT, int(self.progress[car])] @ nose >= 0 else 1.0
            left = self.steps[car] - self.progress[car] if way > 0 else self.progress[car]
            if joining and left < 1 and not self.closed[car]:
                way = -way
        self.gear[car], self.way[car] = gear, way

    def advance(self, index: Ints, place: Floats, travelled: Floats) -> None:
        """Keep to the nearest point without ever jumping to another stretch."""
        here, most = self._at(index), 2 * travelled / self.spacing[index] + 0.01
        gained = dot(place - here[PLACE], here[TANGENT]) / self.spacing[index]
        self.progress[index] = self._moved(index, clamp(gained, -most, most))

    def line(self, index: Ints, ahead: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """The route's place and direction, this many metres on."""
        found = self._at(index, ahead)
        return found[PLACE], found[TANGENT] * self.way[index]

    def speed_limit(self, index: Ints, ahead: Floats) -> Floats:
        found = self._at(index, ahead)
        squared = np.where(self.way[index] > 0, found[ONWARD_LIMIT], found[BACKWARD_LIMIT])
        return np.sqrt(np.maximum(squared, 0.0))

    def _moved(self, index: Ints, steps: Floats) -> Floats:
        progress, last = self.progress[index] + steps, self.steps[index]
        return np.where(self.closed[index], progress % last, clamp(progress, 0.0, last))

    def _at(self, index: Ints, ahead: Floats | float = 0.0) -> Floats:
        progress = self._moved(index, ahead * self.way[index] / self.spacing[index])
        step = np.minimum(progress.astype(int), self.steps[index] - 1)
        before, after = (self.samples.take(self.first[index] + step + k, -1) for k in (0, 1))
        return before + (after - before) * (progress - step)
