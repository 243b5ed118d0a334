"""Polylines, loops and regions in 2D, with points as complex numbers.

A closed polyline ends on its first point, and a loop does not. A region is given by directed sides
that have its inside on their left.
"""

import cmath
import math
from collections import defaultdict
from typing import Any

import numpy as np
from mathutils.geometry import delaunay_2d_cdt

from ...solver.algebra.arrays import Flags, Floats, Ints
from ...solver.algebra.grouping import spans
from ...solver.algebra.planes import wedge
from ...solver.shapes.outline import signed_area

RESOLUTION = 1e-5
"""Of a drawing's size. Anything thinner is the noise of Blender's single precision."""
_GRID = 2.0**22
_MERGED = 1e-6
_TOUCHING = 1e-5
"""Of a loop's size: how far a side must reach over another to cross it."""
_MOST_PAIRS = 1_000_000


def extent_of(points: Floats) -> float:
    return float(max(np.ptp(points.real), np.ptp(points.imag)))


def as_pairs(points: Floats) -> Floats:
    return np.column_stack([points.real, points.imag])


def close_loop(loop: Floats) -> Floats:
    return np.append(loop, loop[0])


def length_of(line: Floats) -> float:
    return float(np.abs(np.diff(line)).sum())


def sides_of(loops: list[Floats]) -> Floats:
    """(sides, 2)"""
    sides = [np.column_stack([loop, np.roll(loop, -1)]) for loop in loops]
    return np.concatenate([np.zeros((0, 2), complex), *sides])


def _corner_turns(loop: Floats) -> Floats:
    """The angle by which it turns left at each point."""
    return np.angle((np.roll(loop, -1) - loop) * (loop - np.roll(loop, 1)).conjugate())


def count_hollows(loop: Floats) -> int:
    """The stretches along which it turns right, of which a gear has one for each tooth."""
    turns = _corner_turns(loop)
    is_hollow = turns[np.abs(turns) > 1e-3] < 0
    return int((is_hollow & ~np.roll(is_hollow, 1)).sum() or is_hollow.any())


def nearest_on(sides: Floats, points: Floats) -> Floats:
    """For each point, the nearest place on any of the sides."""
    starts, ways, found = sides[:, 0], sides[:, 1] - sides[:, 0], []
    for some in np.array_split(points, len(points) * len(sides) // _MOST_PAIRS + 1):
        places = starts + ways * ((some[:, None] - starts) / ways).real.clip(0, 1)
        found.append(places[np.arange(len(some)), np.abs(places - some[:, None]).argmin(axis=1)])
    return np.concatenate(found)


def douglas_peucker(
    line: Floats, tolerance: float, hollows: float = 1.0, bend: float = math.inf
) -> Flags:
    """The points that keep a polyline within `tolerance`, after Douglas and Peucker.

    It may be `hollows` times that where it lies to the left of what is kept. With a `bend`, short
    sides keep within that share of their length, down to a tenth of the tolerance.
    """
    kept = np.zeros(len(line), bool)
    kept[[0, -1]] = True
    pending = [(0, len(line) - 1)]
    while pending:
        first, last = pending.pop()
        if last - first < 2:
            continue
        offsets, chord = line[first + 1 : last] - line[first], line[last] - line[first]
        allowed = tolerance
        if chord:
            offsets = offsets - chord * (offsets / chord).real.clip(0, 1)
            allowed = min(max(bend * abs(chord), tolerance / 10), tolerance)
        errors = np.abs(offsets) / np.where(wedge(chord, offsets) > 0, hollows, 1.0)
        # Of a side that runs along the chord only an end is a corner.
        if errors[worst := int((errors >= errors.max() * (1 - 1e-9)).argmax())] > allowed:
            kept[middle := first + 1 + worst] = True
            pending += [(first, middle), (middle, last)]
    return kept


def _from_a_corner(loop: Floats) -> Floats:
    """Closed, from the point farthest out, which is sure to be a corner."""
    return close_loop(np.roll(loop, -int(np.abs(loop - loop.mean()).argmax())))


def simplify_loop(loop: Floats, tolerance: float) -> Floats:
    line = _from_a_corner(loop)
    return line[douglas_peucker(line, tolerance)][:-1]


def simplify_inwards(
    loop: Floats, tolerance: float, hollows: float, bend: float = math.inf, play: float = 0.0
) -> Floats:
    """Each side is moved in by `play`, or by the depth of any hollow that it would cut across."""
    line = _from_a_corner(loop)
    kept = douglas_peucker(line, tolerance, hollows, bend)
    corners, side = line[kept][:-1], kept.cumsum()[:-1] - 1
    if len(corners) < 3:
        return corners
    ways = np.diff(line[kept])
    ways = ways / np.abs(ways)
    depths = np.full(len(corners), play)
    np.maximum.at(depths, side, wedge(ways[side], line[:-1] - corners[side]))
    half = _corner_turns(corners) / 2
    inwards = 1j * ways * np.exp(-1j * half) / np.maximum(np.cos(half), 0.3)
    return corners + inwards * np.maximum(depths, np.roll(depths, 1))


def polylines_of(edges: Ints) -> list[list[int]]:
    """Join edges end to end. A polyline stops wherever more or fewer than two meet."""
    links: dict[int, list[int]] = defaultdict(list)
    for a, b in np.unique(np.sort(edges[edges[:, 0] != edges[:, 1]]), axis=0).tolist():
        links[a].append(b)
        links[b].append(a)
    ends = {point for point, others in links.items() if len(others) != 2}
    lines = []
    for start in (*sorted(ends), *links):
        while links[start]:
            line = [start]
            while links[here := line[-1]] and (len(line) == 1 or here not in ends):
                line.append(links[here].pop())
                links[line[-1]].remove(here)
            lines.append(line)
    return lines


def any_self_intersects(loops: Floats) -> bool:
    """Whether any of (loops, corners) crosses itself. Sides that only touch do not count."""
    ways = np.roll(loops, -1, 1) - loops
    units = ways / (np.abs(ways) + 1e-300)
    slack = _TOUCHING * np.abs(loops - loops[:, :1]).max(1)[:, None, None]

    def astride(lines: slice, sides: slice) -> Flags:
        unit = units[:, lines, None]
        near = wedge(unit, loops[:, None, sides] - loops[:, lines, None])
        far = near + wedge(unit, ways[:, None, sides])
        return (np.minimum(near, far) < -slack) & (np.maximum(near, far) > slack)

    step, every = max(_MOST_PAIRS // loops.size, 1), slice(None)
    blocks = (slice(first, first + step) for first in range(0, loops.shape[1], step))
    return any(
        (astride(some, every) & astride(every, some).swapaxes(1, 2)).any() for some in blocks
    )


def _weld(sides: Floats) -> tuple[Floats, Ints, float]:
    """The distinct points, in a unit that makes them exact in single precision, and that unit."""
    unit = 2.0 ** math.ceil(math.log2(np.abs(sides).max() or 1.0))
    points, which = np.unique(np.round(sides.ravel() * (_GRID / unit)), return_inverse=True)
    return points / _GRID, which.reshape(sides.shape), unit


def _delaunay(points: Floats, edges: Ints, *, tracing: bool = False) -> tuple[Floats, Any]:
    triangulate: Any = delaunay_2d_cdt
    found = triangulate(as_pairs(points).tolist(), edges.tolist(), [], 0, _MERGED, tracing)
    return np.array([complex(*point) for point in found[0]]), found


def _without_opposite_pairs(edges: Ints) -> Ints:
    """Without the pairs that run against each other."""
    low, high = np.sort(edges).astype(np.int64).T
    _, first, which = np.unique(low << 32 | high, return_index=True, return_inverse=True)
    net = np.bincount(which, np.sign(edges[:, 1] - edges[:, 0])).astype(int)
    pairs = np.column_stack([low, high])[first]
    return np.where(net[:, None] > 0, pairs, pairs[:, ::-1]).repeat(np.abs(net), axis=0)


def _edges(triangles: Ints) -> Ints:
    return np.stack([triangles, np.roll(triangles, -1, 1)], -1).reshape(-1, 2)


def boundary_of(triangles: Floats) -> Floats:
    """(sides, 2) that wind once round each of (triangles, 3), whichever way it faces."""
    if not len(triangles):
        return np.zeros((0, 2), complex)
    points, corners, unit = _weld(triangles)
    a, b, c = points[corners].T
    facing = wedge(b - a, c - a)[:, None]
    corners = np.where(facing < 0, corners[:, ::-1], corners)[facing[:, 0] != 0]
    return points[_without_opposite_pairs(_edges(corners))] * unit


def winding_numbers(sides: Floats, points: Floats) -> Ints:
    """How often the sides go round each point: those that pass to its right, by direction."""
    order = np.argsort(points.imag)
    first, last = np.searchsorted(points.imag[order], np.sort(sides.imag).T)
    places, side = spans(first, last - first)
    point = order[places]
    start, way = sides[side, 0], sides[side, 1] - sides[side, 0]
    rising = np.sign(way.imag)
    passes = wedge(way, points[point] - start) * rising > 0
    return np.bincount(point, rising * passes, len(points)).astype(int)


def triangulate_region(sides: Floats, least: int = 1) -> tuple[Floats, Ints]:
    """Points and anticlockwise triangles that cover what is gone round at `least` so often."""
    if not len(sides):
        return np.zeros(0, complex), np.zeros((0, 3), int)
    given, edges, unit = _weld(sides)
    points, found = _delaunay(given, edges[edges[:, 0] != edges[:, 1]])
    triangles = np.array(found[2], int).reshape(-1, 3)
    inside = winding_numbers(given[edges], points[triangles].mean(1)) >= least
    return points * unit, triangles[inside]


def trace_loops(points: Floats, edges: Ints) -> list[Floats]:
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


def union_outlines(sides: Floats) -> list[Floats]:
    """The loops round all that the sides cover: anticlockwise, and clockwise round a hole."""
    points, triangles = triangulate_region(sides)
    if not len(triangles):
        return []
    noise = RESOLUTION * extent_of(points)
    loops = (
        simplify_loop(loop, noise)
        for loop in trace_loops(points, _without_opposite_pairs(_edges(triangles)))
    )
    return [loop for loop in loops if abs(signed_area(loop)) > noise * length_of(close_loop(loop))]


def merge_segments(segments: Floats) -> list[Floats]:
    """Polylines along (segments, 2), with whatever lies twice taken once."""
    if not len(segments):
        return []
    given, edges, unit = _weld(segments)
    edges = np.unique(np.sort(edges[edges[:, 0] != edges[:, 1]]), axis=0)
    points, found = _delaunay(given, edges, tracing=True)
    kept = [edge for edge, sources in zip(found[1], found[4], strict=True) if sources]
    return [points[line] * unit for line in polylines_of(np.array(kept, int).reshape(-1, 2))]
