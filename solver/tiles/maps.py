"""A bounded grid, which is also a 2D shape."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..algebra import checks
from ..algebra.arrays import Floats, Ints
from ..algebra.errors import PhysicsError
from .grid import Cell, Grid, Tile, tile_at
from .outline import trace_outline

LEGEND: Mapping[str, Tile] = {
    character: tile
    for characters, tile in (
        (". 0", Tile.OPEN),
        ("#X1", Tile.SOLID),
        ("F◤", Tile.NW),
        ("7◥", Tile.NE),
        ("\\L◣", Tile.SW),
        ("/J◢", Tile.SE),
    )
    for character in characters
}
"""The slashes are floors, and the corner of F, 7, L or J is the solid one."""
_MOST_CELLS = 10**8


@dataclass(frozen=True, eq=False)
class TileMap:
    """For static and kinematic bodies. It collides as chains around whatever is solid.

    Called with a cell it gives that tile, so it serves as a grid. All beyond its rows is open.
    """

    rows: str | Sequence[str] | ArrayLike
    """The top one first: lines of text, or rows of `Tile`."""
    size: float = 1.0
    """The side of a tile."""
    _: KW_ONLY
    origin: Cell = (0, 0)
    """The cell at the lower left."""
    legend: Mapping[str, Tile] | None = None
    """Characters to add to `LEGEND`, or to change."""

    @classmethod
    def from_grid(cls, grid: Grid, low: Cell, high: Cell, size: float = 1.0) -> TileMap:
        """The cells from `low` to `high`, both included."""
        (left, bottom), (right, top) = _cell(low, "low"), _cell(high, "high")
        count = max(right + 1 - left, 1) * max(top + 1 - bottom, 1)
        checks.number(count, "the number of cells from low to high", high=_MOST_CELLS)
        columns, rows = range(left, right + 1), range(top, bottom - 1, -1)
        return cls([[tile_at(grid, (x, y)) for x in columns] for y in rows], size, origin=low)

    @cached_property
    def cells(self) -> Ints:
        """(rows, columns) of `Tile` values, the top row first. Reading it checks the rows."""
        rows = _rows(self.rows)
        legend = {**LEGEND, **(self.legend or {})}
        if legend[" "] == Tile.OPEN and all(isinstance(row, str) for row in rows):
            # Spaces beyond the last tile that can be seen are an editor's, and not the map's.
            width = max(len(row.rstrip(" \t")) for row in rows)
            rows = [row[: width or None] for row in rows]
        for number, row in enumerate(rows, 1):
            if len(row) != len(rows[0]):
                raise PhysicsError(
                    f"the tile map is ragged: row {number} has {len(row)} tiles, "
                    f"but row 1 has {len(rows[0])}"
                )
        return np.array([_tiles(row, number, legend) for number, row in enumerate(rows, 1)], int)

    @cached_property
    def _corner(self) -> Cell:
        return _cell(self.origin, "origin")

    def __call__(self, cell: Cell) -> Tile:
        (height, width), (left, bottom) = self.cells.shape, self._corner
        row, column = height - 1 - (cell[1] - bottom), cell[0] - left
        within = 0 <= row < height and 0 <= column < width
        return Tile(self.cells[row, column]) if within else Tile.OPEN

    def outlines(self) -> list[Floats]:
        """The corners (n, 2) of each loop: anticlockwise around solid, clockwise around a hole."""
        size = checks.size(self.size, "the tile size")
        return [(loop + self._corner) * size for loop in trace_outline(self.cells[::-1])]


def _cell(value: Cell, what: str) -> Cell:
    x, y = checks.coordinates(value, what, (2,)).tolist()
    if x % 1 or y % 1:
        raise PhysicsError(f"{what} must be a cell, two whole numbers, not {value!r}")
    return int(x), int(y)


def _rows(given: Any) -> list[Any]:
    if callable(given):
        raise PhysicsError("a grid function has no bounds; use TileMap.from_grid(grid, low, high)")
    if isinstance(given, str):
        given = _lines(given)
    try:
        rows = [row.rstrip("\r\n") if isinstance(row, str) else list(row) for row in given]
    except TypeError:
        raise PhysicsError("the tile map must be made of rows") from None
    if not any(len(row) for row in rows):
        raise PhysicsError("the tile map is empty")
    return rows


def _lines(text: str) -> list[str]:
    lines = text.lstrip("\ufeff").strip("\r\n").splitlines()
    if len(lines) > 1 and lines[-1].isspace() and len(lines[-1]) != len(lines[0]):
        # It is indented within a script, and this is what stands before the closing quotes.
        return textwrap.dedent("\n".join(lines[:-1])).splitlines()
    return lines


def _tiles(row: Sequence[Any], number: int, legend: Mapping[str, Tile]) -> list[Tile]:
    tiles = []
    for column, entry in enumerate(row, 1):
        try:
            tiles.append(Tile(legend[entry] if isinstance(entry, str) else entry))
        except (KeyError, ValueError):
            found, known = entry, "the values of Tile, 0 to 5"
            if isinstance(entry, str):
                found, known = repr(str(entry)), " ".join(key for key in legend if key != " ")
            raise PhysicsError(
                f"the tile map has an unknown tile {found} in row {number}, column {column}; "
                f"it knows {known}"
            ) from None
    return tiles
