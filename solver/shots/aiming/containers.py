"""Find the cup, the basket or the hole that a mark is in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...algebra.arrays import Floats
from ...algebra.vectors import dot, length, tangents, unit
from ...world.world3 import World3

_WIDEST, _TALLEST = 8, 32
"""Its radius and its height, in reaches of the body. What is larger is a room."""
_RAYS = 12


class Container(NamedTuple):
    floor: Floats
    """The middle of it."""
    radius: float
    height: float
    up: Floats

    @property
    def mouth(self) -> Floats:
        return self.floor + self.height * self.up

    def holds(self, place: Floats) -> bool:
        rise = float(dot(place - self.floor, self.up))
        aside = length(place - self.floor - rise * self.up)
        return bool(aside < self.radius and 0 < rise < self.height)


def container_at(
    world: World3, mark: Floats, up: Floats, free: Floats, reach: float, ignored: Sequence[int]
) -> Container | None:
    """One with a floor, walls all round and an open top. `free` is 0 for a 2D shot's depth."""
    ignore = [world.entities[each] for each in ignored]
    angles = [math.tau * each / _RAYS for each in range(_RAYS)]
    across, along = tangents(up)
    ways = np.array([across * math.cos(each) + along * math.sin(each) for each in angles]) * free
    ways = unit(ways[length(ways.T) > 0.5].T).T

    def walls(place: Floats) -> Floats | None:
        hits = world.raycast_many(place, ways * _WIDEST * reach, ignore=ignore)
        return hits.point if hits.hit.all() else None

    # The mark may be a cup's origin, which is under its floor or halfway up.
    start = next((at for at in (mark + reach * up, mark) if walls(at) is not None), None)
    down = -_TALLEST * reach * up
    if start is None or (below := world.raycast(start, down, ignore=ignore)) is None:
        return None
    if (points := walls(start := below.point + reach * up)) is None:
        return None
    # A chord's middle is, on average, halfway to a circle's centre.
    start = start + (points.mean(0) - start) * (2 if free.all() else 1)
    for rise in np.arange(0.5, _TALLEST, 0.5) * reach:
        if walls(start + rise * up) is None:
            radius = float(length((points - start).T).min())
            return Container(start - reach * up, radius, float(rise + reach), up)
    return None
