"""The nearest way to the one wanted that keeps out of walls."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Floats, Ints
from ...algebra.grouping import best_by, max_by, min_by
from ...algebra.vectors import TINY, dot, length

_ROUNDS = 5
_CLEAR = 1e-9
_PARALLEL = 1e-6


def slide(wanted: Floats, who: Ints, normal: Floats, need: Floats) -> Floats:
    """Level ways (3, n) such that `normal · way >= need` for each wall, whose normal is level too.

    Each round lays the way along the wall that it enters most, or into the corner with the last.
    """
    count = wanted.shape[1]
    way, last_normal, last_need = wanted.copy(), np.zeros_like(wanted), np.zeros(count)
    for _ in range(_ROUNDS):
        entering = need - dot(normal, way.take(who, -1))
        wall = (entering > _CLEAR).nonzero()[0]
        if not len(wall):
            break
        wall = wall[best_by(who[wall], entering[wall])]
        own, facing = who[wall], normal.take(wall, -1)
        aim, other = wanted.take(own, -1), last_normal.take(own, -1)
        along = aim + facing * (need[wall] - dot(facing, aim))
        aside = other - facing * dot(facing, other)
        square, short = dot(aside, aside), np.maximum(last_need[own] - dot(other, along), 0.0)
        way[:, own] = along + aside * (short * (square > _PARALLEL) / (square + TINY))
        last_normal[:, own], last_need[own] = facing, need[wall]
    # Between walls that leave no room, it goes no farther than it was asked or pushed to.
    most = length(wanted) + 2 * max_by(who, np.maximum(need, 0.0), count)
    way *= np.minimum(most / (length(way) + TINY), 1.0)
    gained, floor = dot(normal, way.take(who, -1)), np.minimum(need, 0.0)
    wall = (gained < floor - _CLEAR).nonzero()[0]
    return way * min_by(who[wall], floor[wall] / gained[wall], count, 1.0)
