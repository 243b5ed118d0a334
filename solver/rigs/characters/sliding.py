"""The nearest way to the one wanted that keeps out of walls."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Flags, Floats, Ints
from ...algebra.grouping import best_by, max_by, min_by
from ...algebra.vectors import TINY, dot, length
from .senses import Senses
from .striders import UPRIGHT, Bounds

_CEILING = -0.7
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


def allowed(senses: Senses, bounds: Bounds, wanted: Floats, climb: Floats, touch: Floats) -> Floats:
    """As much of the level way and the climb as the bounds let each have."""
    count, who, rise = len(climb), bounds.who, bounds.rise
    outward = senses.level(bounds.normal)
    sine, is_wall = length(outward), ~bounds.is_floor & (rise > _CEILING)
    # What is too steep to stand on is slid down, at the share of the fall that runs along it.
    slipping = is_wall & (rise > UPRIGHT) & (bounds.measure < touch[who]) & (climb < 0)[who]
    climb = climb * min_by(who[slipping], sine[slipping] ** 2, count, 1.0)
    floors = bounds.where(bounds.is_floor)
    room_below = min_by(floors.who, np.maximum(floors.measure, 0.0) / floors.rise, count)
    need = -bounds.measure - rise * np.maximum(climb, -room_below)[who]
    sine = sine[is_wall] + TINY
    level = slide(wanted, who[is_wall], outward[:, is_wall] / sine, need[is_wall] / sine)
    low, high = _headroom(bounds, is_wall, level)
    if (squeezed := low > high + touch).any():
        level *= ~squeezed
        low, high = _headroom(bounds, is_wall, level)
    return level + senses.up * np.maximum(np.minimum(climb, high), low)


def _headroom(bounds: Bounds, is_wall: Flags, level: Floats) -> tuple[Floats, Floats]:
    """The least and the most climb that can go with each level way."""
    who, rise, count = bounds.who, bounds.rise, level.shape[1]
    gap = bounds.measure + dot(bounds.normal, level.take(who, -1))
    closing_climb = -gap / np.where(rise == 0, 1.0, rise)
    lowest = np.where(bounds.is_floor, closing_climb, np.minimum(closing_climb, 0.0))
    highest = np.where(is_wall, np.maximum(closing_climb, 0.0), closing_climb)
    under, over = rise > UPRIGHT, rise < -UPRIGHT
    return max_by(who[under], lowest[under], count, -np.inf), min_by(
        who[over], highest[over], count
    )
