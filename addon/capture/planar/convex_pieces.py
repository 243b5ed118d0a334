"""Split outlines into few convex pieces."""

import numpy as np

from ....solver.algebra.arrays import Floats
from ....solver.shapes.outline import signed_area
from ...blender.polygons import (
    RESOLUTION,
    close_loop,
    count_hollows,
    extent_of,
    length_of,
    sides_of,
    simplify_inwards,
    triangulate_region,
)

_DETAIL = 0.005
"""Of the size: how far sides may be moved to save corners."""
_OF_WIDTH = 0.08
"""The same, of the mean width of the area, so that what is thin keeps its form."""
_BEND = 0.012
"""The same, of the length of a tooth's side, so that small teeth keep theirs."""
_HOLLOWS = 4.0
"""Each corner of a hollow costs a piece."""
_PLAY, _FEWEST_TEETH = 0.005, 6
"""Of the length round one tooth. Contacts foresee straight paths, so teeth that turn need room."""
_SLIVER = 0.02
"""Of that width. A thinner piece would cost the solver steps, and add nothing."""


def convex_pieces(loops: list[Floats], detail: float | None = None) -> list[Floats]:
    """The corners of each, anticlockwise. They stay within the loops, or gears would jam.

    `detail` is how far in they may lie, where that is not to go by the loops' size.
    """
    width = 2 * sum(map(signed_area, loops)) / sum(length_of(close_loop(loop)) for loop in loops)
    whole, plain = extent_of(np.concatenate(loops)), []
    for loop in loops:
        own = 2 * abs(signed_area(loop)) / length_of(close_loop(loop))
        most = min(
            detail or _DETAIL * whole, 3 * _DETAIL * extent_of(loop), _OF_WIDTH * min(own, width)
        )
        if (teeth := count_hollows(loop)) < _FEWEST_TEETH:
            plain.append(simplify_inwards(loop, most / 2, _HOLLOWS))
        else:
            play = min(_PLAY * length_of(close_loop(loop)) / teeth, most / 2)
            plain.append(simplify_inwards(loop, most / 2, _HOLLOWS, _BEND, play))
    points, triangles = triangulate_region(sides_of(plain))
    pieces = [points[corners] for corners in _merged(points.tolist(), triangles.tolist())]
    widths = np.array([2 * signed_area(piece) / extent_of(piece) for piece in pieces])
    least = _SLIVER * min(width, widths.max(initial=0.0))
    return [piece for piece, own in zip(pieces, widths, strict=True) if own > least]


def _merged(points: list[complex], triangles: list[list[int]]) -> list[list[int]]:
    """Drop every inner side that can go without a dent, after Hertel and Mehlhorn."""
    after, before = {}, {}
    for a, b, c in triangles:
        for first, second, third in ((a, b, c), (b, c, a), (c, a, b)):
            after[first, second], before[second, third] = third, first

    def is_convex(a: int, b: int, c: int) -> bool:
        into, out = points[b] - points[a], points[c] - points[b]
        return (out * into.conjugate()).imag >= -RESOLUTION * abs(into * out) and a != c

    inner = [(a, b) for a, b in after if a < b and (b, a) in after]
    for a, b in sorted(inner, key=lambda side: -abs(points[side[0]] - points[side[1]])):
        corners = (before[a, b], a, after[b, a]), (before[b, a], b, after[a, b])
        if all(is_convex(*corner) for corner in corners):
            for first, second, third in corners:
                after[first, second], before[second, third] = third, first
            del after[a, b], after[b, a]
    pieces = []
    while after:
        side, piece = next(iter(after)), []
        while side in after:
            piece.append(side[0])
            side = side[1], after.pop(side)
        pieces.append(piece)
    return pieces
