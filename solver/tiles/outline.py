"""The loops that part what is solid in a grid from what is open."""

from __future__ import annotations

import cmath

import numpy as np

from ..algebra.arrays import Floats, Ints
from .grid import SIDES

Side = tuple[complex, complex]


def trace_outline(cells: Ints) -> list[Floats]:
    """The corners (n, 2) of each loop around `cells` [y, x]. A straight run is one side."""
    exposed = _exposed(cells)
    onward: dict[complex, list[complex]] = {}
    for start, end in exposed:
        onward.setdefault(start, []).append(end)
    loops, done = [], set[Side]()
    for start, end in exposed:
        corners = []
        while (start, end) not in done:
            done.add((start, end))
            # Where tiles meet at a point, the turn to the right keeps to the same open space.
            turns = {cmath.phase((after - end) / (end - start)): after for after in onward[end]}
            if min(turns):
                corners.append((end.real, end.imag))
            start, end = end, turns[min(turns)]  # noqa: PLW2901
        if corners:
            loops.append(np.array(corners))
    return loops


def _exposed(cells: Ints) -> list[Side]:
    """The sides that no neighbour has the other way round."""
    sides: list[Side] = []
    for tile, own in SIDES.items():
        y, x = (cells == tile).nonzero()
        corner = x + 1j * y
        for start, end in own:
            sides += zip((corner + start).tolist(), (corner + end).tolist(), strict=True)
    every = set(sides)
    return [side for side in sides if side[::-1] not in every]
