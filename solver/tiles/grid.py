"""A grid is a function from a cell (x, y) to its tile, which reaches to (x + 1, y + 1)."""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import IntEnum
from typing import TypeAlias

from ..algebra import checks
from ..algebra.arrays import Vector
from ..algebra.errors import PhysicsError


class Tile(IntEnum):
    """A diagonal is solid in the half towards its corner. North is +y, so NW is the upper left."""

    OPEN = 0
    SOLID = 1
    NW = 2
    NE = 3
    SW = 4
    SE = 5


Cell: TypeAlias = tuple[int, int]
Point: TypeAlias = tuple[float, float]
Normal: TypeAlias = tuple[float, float]
"""Of length 1."""
Grid: TypeAlias = Callable[[Cell], Tile]

CORNERS: dict[Tile, tuple[complex, ...]] = {
    Tile.OPEN: (),
    Tile.SOLID: (0, 1, 1 + 1j, 1j),
    Tile.NW: (0, 1 + 1j, 1j),
    Tile.NE: (1, 1 + 1j, 1j),
    Tile.SW: (0, 1, 1j),
    Tile.SE: (0, 1, 1 + 1j),
}
SIDES = {tile: list(zip(run, run[1:] + run[:1], strict=True)) for tile, run in CORNERS.items()}
"""The start and the end of each, anticlockwise, so that what is solid lies to the left."""


def as_complex(point: Vector, what: str) -> complex:
    return complex(*checks.coordinates(point, what, (2,)).tolist())


def tile_at(grid: Grid, cell: Cell) -> Tile:
    found = grid(cell)
    try:
        return Tile(found)
    except ValueError:
        raise PhysicsError(f"the grid gave {found!r} for the cell {cell}, not a Tile") from None


def left_of(start: complex, end: complex, point: complex) -> float:
    """How far to the left of a line a point lies."""
    return ((point - start) / (end - start)).imag * abs(end - start)


def cell_of(point: Vector) -> Cell:
    at = as_complex(point, "the point")
    return math.floor(at.real), math.floor(at.imag)


def inside(grid: Grid, point: Vector) -> bool:
    """Whether a point lies in the solid part of its cell."""
    cell = cell_of(point)
    sides, local = SIDES[tile_at(grid, cell)], as_complex(point, "the point") - complex(*cell)
    return bool(sides) and all(left_of(start, end, local) >= 0 for start, end in sides)


def distance_sq(a: Vector, b: Vector) -> float:
    return float((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)


def circles_overlap(a: Vector, radius_a: float, b: Vector, radius_b: float) -> bool:
    """Two that only touch do not."""
    return bool(distance_sq(a, b) < (radius_a + radius_b) ** 2)
