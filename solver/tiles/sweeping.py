"""Move a circle through a grid. Each tile is met exactly, as a polygon grown by the radius."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ..algebra import checks
from ..algebra.arrays import Vector
from ..algebra.errors import PhysicsError
from .grid import SIDES, Cell, Grid, Normal, Point, as_complex, left_of, tile_at

_SKIN = 1e-9
"""A circle counts as this much smaller, so that it slides along what it touches. A point counts
as this large, so that it cannot slip between two tiles."""
_WIDEST, _MOST_LOOKS = 100, 1_000_000
"""A radius in tiles, and how many one sweep may look at. A grid has no end to stop it."""
_NUDGES = [cmath.rect(4.0, math.tau * step / 16) for step in range(16)]
"""In skins."""


class Sweep(NamedTuple):
    blocked: bool
    at: Point
    """The end, or the last clear place on the way."""
    normal: Normal | None
    """Out of what was struck."""
    cell: Cell | None


def sweep(grid: Grid, start: Vector, end: Vector, radius: float = 0.0) -> Sweep:
    """One that starts in a wall is blocked where it is, with a normal against its motion."""
    origin, goal = as_complex(start, "start"), as_complex(end, "end")
    skin = _SKIN * max(1.0, 1e-5 * abs(origin))
    radius = max(checks.number(radius, "radius", 0, _WIDEST) - skin, skin)
    length = abs(goal - origin)
    heading = (goal - origin) / length if length else -1j
    launch = origin
    gap, cell = _clearance(grid, origin, radius)
    if -3 * skin < gap <= 0:  # It lies on a surface, and sets out from just beside that.
        beside = [origin + skin * nudge for nudge in _NUDGES]
        launch = max(beside, key=lambda point: _clearance(grid, point, radius + 8 * skin)[0])
        gap = _clearance(grid, launch, radius)[0]
    if gap <= 0:
        return Sweep(True, _pair(origin), _pair(-heading), cell)
    travel, normal, cell = _first_hit(grid, launch, heading, length, radius)
    if travel > length:
        return Sweep(False, _pair(goal), None, None)
    travel -= 2 * skin / max(-(normal / heading).real, 1e-3)
    at = launch + heading * travel if travel > 0 else origin
    return Sweep(True, _pair(at), _pair(normal), cell)


def bounce(velocity: Vector, normal: Vector, restitution: float) -> Point:
    """Reverse and scale the part that goes into the surface. One that leaves it is unchanged."""
    moving = as_complex(velocity, "velocity")
    outward = complex(*checks.direction(normal, "normal", 2).tolist())
    closing = min((moving * outward.conjugate()).real, 0.0)
    return _pair(moving - (1 + checks.number(restitution, "restitution", 0)) * closing * outward)


def _pair(point: complex) -> Point:
    return point.real + 0.0, point.imag + 0.0


def _cells(a: complex, b: complex, radius: float) -> Iterator[Cell]:
    """All that a circle can touch between two places."""
    columns, rows = (
        range(math.floor(min(ends) - radius), math.floor(max(ends) + radius) + 1)
        for ends in ((a.real, b.real), (a.imag, b.imag))
    )
    return product(columns, rows)


def _clearance(grid: Grid, centre: complex, radius: float) -> tuple[float, Cell | None]:
    """The gap to the nearest tile that the circle may touch, below zero in an overlap."""
    least, nearest = math.inf, None
    for cell in _cells(centre, centre, radius):
        if sides := SIDES[tile_at(grid, cell)]:
            local = centre - complex(*cell)
            distance = -min(left_of(start, end, local) for start, end in sides)
            if distance > 0:
                distance = min(_distance(start, end, local) for start, end in sides)
            if distance < least:
                least, nearest = distance, cell
    return least - radius, nearest


def _distance(start: complex, end: complex, point: complex) -> float:
    share = min(max(((point - start) / (end - start)).real, 0.0), 1.0)
    return abs(point - start - share * (end - start))


def _first_hit(
    grid: Grid, origin: complex, heading: complex, length: float, radius: float
) -> tuple[float, complex, Cell | None]:
    """The travel, the normal and the cell. It looks one tile further at a time."""
    first: tuple[float, complex, Cell | None] = math.inf, 0j, None
    reached, seen, looks = 0.0, set[Cell](), 0
    while reached < min(length, first[0]):
        last, reached = reached, min(reached + 1, length)
        near = set(_cells(origin + heading * last, origin + heading * reached, radius))
        if (looks := looks + len(near)) > _MOST_LOOKS:
            raise PhysicsError(f"the sweep's end is too far: it met nothing in {last:,.0f} tiles")
        for cell in sorted(near - seen):
            for start, end in SIDES[tile_at(grid, cell)]:
                for travel, normal in _hits(start, end, origin - complex(*cell), heading, radius):
                    if 0 <= travel < first[0]:
                        first = travel, normal, cell
        seen = near
    return first


def _hits(
    start: complex, end: complex, centre: complex, heading: complex, radius: float
) -> Iterator[tuple[float, complex]]:
    """The travel to the outer face of a side, and to its first corner, each with the normal."""
    normal = -1j * (end - start) / abs(end - start)
    closing = -(heading / normal).real
    if closing > 0:
        travel = (-left_of(start, end, centre) - radius) / closing
        if 0 <= ((centre + heading * travel - start) / (end - start)).real <= 1:
            yield travel, normal
    corner = (start - centre) / heading
    if abs(corner.imag) < radius:
        short = math.sqrt(radius**2 - corner.imag**2)
        late = 1e-3 * _SKIN  # At a seam, the face wins the tie.
        yield corner.real - short + late, -complex(short, corner.imag) / radius * heading
