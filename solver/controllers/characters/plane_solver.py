"""The nearest way to the one wanted that keeps out of walls."""

from __future__ import annotations

import math

from ...algebra.vec import (
    ZERO,
    Vec,
    dot,
    greater,
    length,
    lesser,
    limit,
    reject,
    squared,
    unit,
)
from ...compiling import Table, inline, kernel
from ...dynamics.state import State
from .queries import CollisionPlane, QueryContext, Wall, level
from .state import UPRIGHT

_CEILING = -0.7
_LEAST_SLOPE = 0.1
"""A sine. No way sideways would get it off a level top, such as another's head."""
_ROUNDS = 5
_CLEAR = 1e-9
_PARALLEL = 1e-6


@kernel
def add_wall(walls: Table[Wall], outward: Vec, need: float) -> None:
    """From the level part of a plane's normal, and the way that is needed along the whole."""
    wall = walls.append()
    wall.normal, wall.need = unit(outward), need / greater(length(outward), _LEAST_SLOPE)


@kernel
def slide(wanted: Vec, walls: Table[Wall]) -> Vec:
    """Each round lays the way along the wall that it enters most, or into a corner."""
    way, last = wanted, -1
    for _ in range(_ROUNDS):
        worst, most = -1, _CLEAR
        for index in range(len(walls)):
            if walls[index].need - dot(walls[index].normal, way) > most:
                worst, most = index, walls[index].need - dot(walls[index].normal, way)
        if worst < 0:
            break
        wall, other, last = walls[worst], walls[last], worst
        way = wanted + wall.normal * (wall.need - dot(wall.normal, wanted))
        aside = reject(other.normal, wall.normal)
        if squared(aside) > _PARALLEL:
            way += aside * (greater(other.need - dot(other.normal, way), 0.0) / squared(aside))
    # Between walls that leave no room, it goes no farther than it was asked or pushed to.
    pushed, share = 0.0, 1.0
    for index in range(len(walls)):
        pushed = greater(pushed, walls[index].need)
    way = limit(way, length(wanted) + 2.0 * pushed)
    for index in range(len(walls)):
        gained, floor = dot(walls[index].normal, way), lesser(walls[index].need, 0.0)
        if gained < floor - _CLEAR:
            share = lesser(share, floor / gained)
    return way * share


@inline
def _is_wall(plane: CollisionPlane) -> bool:
    return not plane.is_floor and plane.rise > _CEILING


@kernel
def allowed_way(
    state: State, context: QueryContext, wanted: Vec, climb: float, touch: float
) -> Vec:
    """As much of the level way and the climb as `senses.bounds` let it have."""
    planes, share, room_below = context.planes, 1.0, math.inf
    for index in range(len(planes)):
        plane = planes[index]
        if plane.is_floor:
            room_below = lesser(room_below, greater(plane.measure, 0.0) / plane.rise)
        elif plane.rise > UPRIGHT and plane.measure < touch and climb < 0.0:
            # What is too steep to stand on is slid down, by the share of the fall along it.
            share = lesser(share, squared(level(state, context, plane.normal)))
    climb *= share
    context.walls.clear()
    for index in range(len(planes)):
        plane = planes[index]
        if _is_wall(plane):
            outward = level(state, context, plane.normal)
            need = -plane.measure - plane.rise * greater(climb, -room_below)
            add_wall(context.walls, outward, need)
    way = slide(wanted, context.walls)
    low, high = _headroom(planes, way)
    if low > high + touch:
        way, (low, high) = ZERO, _headroom(planes, ZERO)
    return way + context.up * greater(lesser(climb, high), low)


@kernel
def _headroom(planes: Table[CollisionPlane], way: Vec) -> tuple[float, float]:
    """The least and the most climb that can go with a level way."""
    low, high = -math.inf, math.inf
    for index in range(len(planes)):
        plane = planes[index]
        if abs(plane.rise) > UPRIGHT:
            closing = -(plane.measure + dot(plane.normal, way)) / plane.rise
            if plane.rise > 0.0:
                low = greater(low, closing if plane.is_floor else lesser(closing, 0.0))
            else:
                high = lesser(high, greater(closing, 0.0) if _is_wall(plane) else closing)
    return low, high
