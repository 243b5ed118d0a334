"""Areas of the plane, given by directed sides that have the inside on their left."""

import cmath
import math
from collections import defaultdict
from typing import Any

import numpy as np
from mathutils.geometry import delaunay_2d_cdt

from ...solver.algebra.arrays import Floats, Ints
from ...solver.algebra.planes import wedge
from ...solver.shapes.outline import signed_area
from .lines import as_pairs, closed, length_of, paths_of, simplified, size_of

FINEST = 1e-5
"""Of a drawing's size. Anything thinner is the noise of Blender's single precision."""
_GRID = 2.0**22
_MERGED = 1e-6


def _welded(sides: Floats) -> tuple[Floats, Ints, float]:
    """The distinct points, in a unit that makes them exact in single precision, and that unit."""
    unit = 2.0 ** math.ceil(math.log2(np.abs(sides).max() or 1.0))
    points, which = np.unique(np.round(sides.ravel() * (_GRID / unit)), return_inverse=True)
    return points / _GRID, which.reshape(sides.shape), unit


def _delaunay(points: Floats, edges: Ints, *, tracing: bool = False) -> tuple[Floats, Any]:
    triangulate: Any = delaunay_2d_cdt
    found = triangulate(as_pairs(points).tolist(), edges.tolist(), [], 0, _MERGED, tracing)
    return np.array([complex(*point) for point in found[0]]), found


def _uncancelled(edges: Ints) -> Ints:
    """Without the pairs that run against each other."""
    low, high = np.sort(edges).astype(np.int64).T
    _, first, which = np.unique(low << 32 | high, return_index=True, return_inverse=True)
    net = np.bincount(which, np.sign(edges[:, 1] - edges[:, 0])).astype(int)
    pairs = np.column_stack([low, high])[first]
    return np.where(net[:, None] > 0, pairs, pairs[:, ::-1]).repeat(np.abs(net), axis=0)


def _edges(triangles: Ints) -> Ints:
    return np.stack([triangles, np.roll(triangles, -1, 1)], -1).reshape(-1, 2)


def rim_of(triangles: Floats) -> Floats:
    """(sides, 2) that wind once round each of (triangles, 3), whichever way it faces."""
    if not len(triangles):
        return np.zeros((0, 2), complex)
    points, corners, unit = _welded(triangles)
    a, b, c = points[corners].T
    facing = wedge(b - a, c - a)[:, None]
    corners = np.where(facing < 0, corners[:, ::-1], corners)[facing[:, 0] != 0]
    return points[_uncancelled(_edges(corners))] * unit


def windings(sides: Floats, points: Floats) -> Ints:
    """How often the sides go round each point: those that pass to its right, by direction."""
    order = np.argsort(points.imag)
    first, last = np.searchsorted(points.imag[order], np.sort(sides.imag).T)
    counts = last - first
    side = np.arange(len(sides)).repeat(counts)
    point = order[np.arange(len(side)) + (last - counts.cumsum()).repeat(counts)]
    start, way = sides[side, 0], sides[side, 1] - sides[side, 0]
    rising = np.sign(way.imag)
    passes = wedge(way, points[point] - start) * rising > 0
    return np.bincount(point, rising * passes, len(points)).astype(int)


def filled(sides: Floats, least: int = 1) -> tuple[Floats, Ints]:
    """Points and anticlockwise triangles that cover what is gone round at `least` so often."""
    if not len(sides):
        return np.zeros(0, complex), np.zeros((0, 3), int)
    given, edges, unit = _welded(sides)
    points, found = _delaunay(given, edges[edges[:, 0] != edges[:, 1]])
    triangles = np.array(found[2], int).reshape(-1, 3)
    inside = windings(given[edges], points[triangles].mean(1)) >= least
    return points * unit, triangles[inside]


def traced(points: Floats, edges: Ints) -> list[Floats]:
    """Join directed edges into loops. Areas that touch at a corner stay apart."""
    onward: dict[int, list[int]] = defaultdict(list)
    for a, b in edges.tolist():
        onward[a].append(b)
    places, loops = points.tolist(), []
    for start in list(onward):
        while onward[start]:
            loop = [start, onward[start].pop()]
            while (here := loop[-1]) != start:
                way, ends = places[here] - places[loop[-2]], onward[here]
                turns = [
                    cmath.phase((places[end] - places[here]) * way.conjugate()) for end in ends
                ]
                loop.append(ends.pop(turns.index(max(turns))))
            loops.append(points[loop[:-1]])
    return loops


def outlines(sides: Floats) -> list[Floats]:
    """The loops round all that the sides cover: anticlockwise, and clockwise round a hole."""
    points, triangles = filled(sides)
    if not len(triangles):
        return []
    noise = FINEST * size_of(points)
    loops = (simplified(loop, noise) for loop in traced(points, _uncancelled(_edges(triangles))))
    return [loop for loop in loops if abs(signed_area(loop)) > noise * length_of(closed(loop))]


def untangled(segments: Floats) -> list[Floats]:
    """Paths along (segments, 2), with whatever lies twice taken once."""
    if not len(segments):
        return []
    given, edges, unit = _welded(segments)
    edges = np.unique(np.sort(edges[edges[:, 0] != edges[:, 1]]), axis=0)
    points, found = _delaunay(given, edges, tracing=True)
    kept = [edge for edge, sources in zip(found[1], found[4], strict=True) if sources]
    return [points[path] * unit for path in paths_of(np.array(kept, int).reshape(-1, 2))]
