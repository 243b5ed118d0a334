"""A convex polygon or a line as its sides. Points are complex numbers."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..algebra.arrays import Floats
from ..algebra.planes import inner, magnitude, paired, wedge

_STRAIGHT = 1e-9
"""Of the size squared: the least turn that makes a corner."""


@dataclass(frozen=True, eq=False)
class Outline:
    sides: Floats
    """(4, k): the start, the end, the outward normal, and the corner that comes before the start.

    For a link of a chain that corner is its neighbour's, or at an open end the start itself.
    """

    @classmethod
    def around(cls, corners: Floats, before: Floats | None = None) -> Outline:
        """`corners` run anticlockwise. Two make a line, with a side each way."""
        ends = np.append(corners[1:], corners[0])
        along = ends - corners
        lengths = magnitude(along)
        normals = paired(along.imag / lengths, -along.real / lengths)
        return cls(np.array([corners, ends, normals, corners if before is None else before]))


def convex_corners(points: Floats) -> Floats:
    """Of the hull of any points, anticlockwise, by Andrew's monotone chain."""
    ordered = np.unique(points + 0j).tolist()  # Adding zero leaves no -0.0 to tie with 0.0.
    spokes = points - points[0]
    least = _STRAIGHT * float(inner(spokes, spokes).max())
    corners: list[complex] = []
    for run in (ordered, ordered[::-1]):
        half: list[complex] = []
        for point in run:
            while len(half) > 1 and _turn(half[-2], half[-1], point) <= least:
                half.pop()
            half.append(point)
        corners += half[:-1]
    return np.array(corners, complex)


def _turn(a: complex, b: complex, c: complex) -> float:
    first, second = b - a, c - a
    return first.real * second.imag - first.imag * second.real


def signed_area(corners: Floats) -> float:
    """Above zero for corners that run anticlockwise."""
    spokes = corners - corners[0]
    return math.fsum(wedge(spokes[:-1], spokes[1:]).tolist()) / 2
