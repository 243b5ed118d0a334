"""Find the middle of the closed road that a vehicle stands on, on a grid laid over the ground."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Vector

from ....solver.algebra.arrays import Floats
from ...blender.ray_casts import DOWN, Hit, cast_ray

Cell: TypeAlias = tuple[int, int]
"""Steps ahead of the vehicle and to its left."""
_Links: TypeAlias = dict[Cell, list[Cell]]

_STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1))
_STEP = 0.3
"""In lengths of the vehicle."""
_WIDEST, _SHORTEST, _MOST_CELLS = 24, 40, 60_000
"""In cells: of a road to each side, of a lap, and of all the road."""
_STEEPEST = 0.4
_LIKE_SIZE = 4.0
_SMOOTHING = 3
"""Cells to each side."""


class _Grid:
    def __init__(
        self, depsgraph: Depsgraph, ignored: set[Object], start: Floats, axes: Floats, step: float
    ) -> None:
        self._depsgraph, self._ignored, self._step = depsgraph, ignored, step
        self._start, self._axes = start, axes[:2] * (1, 1, 0) * step
        self.hits = {(0, 0): self._probe((0, 0), start[2])}
        self._is_open: dict[tuple[Cell, Cell], bool] = {}

    def _probe(self, cell: Cell, height: float) -> Hit | None:
        x, y, _ = self._start + cell @ self._axes
        rise = _STEEPEST * self._step
        return cast_ray(self._depsgraph, (x, y, height + rise), DOWN, self._ignored, 2 * rise)

    def leads(self, cell: Cell, to: Cell) -> bool:
        """Whether there is ground in the next cell, and no step or barrier on the way."""
        if (edge := (min(cell, to), max(cell, to))) not in self._is_open:
            here: Any = self.hits[cell]
            there = self.hits[to] = self.hits.get(to) or self._probe(to, here.point.z)
            self._is_open[edge] = there is not None and self._is_clear(here.point, there.point)
        return self._is_open[edge]

    def _is_clear(self, start: Vector, end: Vector) -> bool:
        way, rise = end - start, _STEEPEST * self._step
        return abs(way.z) < rise and not cast_ray(
            self._depsgraph, start - DOWN * rise / 2, way.normalized(), self._ignored, way.length
        )

    def material(self, hit: Hit) -> Any:
        evaluated: Any = hit.obj.evaluated_get(self._depsgraph)
        faces = getattr(evaluated.data, "polygons", ())
        index = faces[hit.face].material_index if 0 <= hit.face < len(faces) else 0
        return next((slot.name for slot in evaluated.material_slots[index : index + 1]), "")


def find_circuit(
    depsgraph: Depsgraph, ignored: set[Object], start: Floats, axes: Floats, length: float
) -> Floats | None:
    """(n, 3): points round the road from `start` on, or None if it does not lead back there.

    The road is first taken to be the surface under the vehicle, and then ever more of the ground.
    """
    grid = _Grid(depsgraph, ignored, start, axes, _STEP * length)
    if (home := grid.hits[0, 0]) is None:
        return None
    material, size = grid.material(home), home.obj.dimensions.length

    def is_alike(hit: Hit) -> bool:
        return size / _LIKE_SIZE <= hit.obj.dimensions.length <= size * _LIKE_SIZE

    surfaces: list[Callable[[Any], bool]] = [
        lambda hit: hit.obj == home.obj and grid.material(hit) == material,
        lambda hit: is_alike(hit) and grid.material(hit) == material,
        is_alike,
        lambda _: True,
    ]
    for is_road in surfaces:
        if cells := _lap(_road(grid, is_road)):
            hits: Any = grid.hits
            points = np.array([hits[cell].point for cell in cells])
            shifts = range(-_SMOOTHING, _SMOOTHING + 1)
            points = np.mean([np.roll(points, shift, axis=0) for shift in shifts], axis=0)
            return points[np.linspace(0, len(points), len(points) // 5, endpoint=False).astype(int)]
    return None


def _road(grid: _Grid, is_road: Callable[[Any], bool]) -> _Links:
    """The cells that can be driven to, each with its neighbours. Open ground gives none."""

    def neighbours(cell: Cell) -> Iterator[Cell]:
        for to in ((cell[0] + ahead, cell[1] + left) for ahead, left in _STEPS):
            # One cell of something else, such as a painted line, is no end of the road.
            if grid.leads(cell, to) and (is_road(grid.hits[to]) or is_road(grid.hits[cell])):
                yield to

    def is_bounded(side: int) -> bool:
        cells = ((0, side * far) for far in range(_WIDEST))
        return any((0, cell[1] + side) not in neighbours(cell) for cell in cells)

    links: _Links = {}
    waiting = deque([(0, 0)] if is_bounded(1) and is_bounded(-1) else [])
    while waiting and len(links) < _MOST_CELLS:
        if (cell := waiting.popleft()) not in links:
            links[cell] = list(neighbours(cell))
            waiting += links[cell]
    return {} if waiting else links


def _lap(links: _Links) -> list[Cell]:
    """From the front of the starting line to its back, as far from the edges as it can."""
    clearance = {cell: 1 for cell, others in links.items() if len(others) < len(_STEPS)}
    for cell in (found := list(clearance)):  # It grows.
        for other in links[cell]:
            if other not in clearance:
                clearance[other] = clearance[cell] + 1
                found.append(other)
    line = _across(links, (0, 0)) if links else []
    middle = max(line, key=clearance.__getitem__, default=(0, 0))
    while line and (cells := _cheapest(links, clearance, set(line), middle)):
        crossings = [cell for cell in cells[1:] if cell[0] == 0]
        if len(cells) > _SHORTEST or not crossings:
            return cells
        line += _across(links, crossings[0])  # It only went round something beside the vehicle.
    return []


def _across(links: _Links, start: Cell) -> list[Cell]:
    line = [start]
    for cell in line:  # It grows.
        line += [other for other in links[cell] if other[0] == cell[0] and other not in line]
    return line


def _cheapest(links: _Links, clearance: dict[Cell, int], line: set[Cell], home: Cell) -> list[Cell]:
    """Dijkstra's search, from the cell ahead of `home` to the one behind it."""
    first, last = (1, home[1]), (-1, home[1])
    before: dict[Cell, Cell] = {}
    waiting = [(0.0, first, home)] if first in links[home] else []
    while waiting and last not in before:
        cost, cell, previous = heapq.heappop(waiting)
        if cell not in before and cell not in line:
            before[cell] = previous
            for other in links[cell]:
                heapq.heappush(waiting, (cost + math.pow(clearance[other], -2), other, cell))
    cells = [last] if last in before else []
    while cells and cells[-1] != home:
        cells.append(before[cells[-1]])
    return cells[::-1]
