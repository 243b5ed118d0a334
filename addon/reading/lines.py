"""Paths and loops of points. A closed path ends on its first point."""

from collections import defaultdict

import numpy as np

from ...solver.algebra.arrays import Flags, Floats, Ints
from ...solver.algebra.planes import wedge

_TOUCHING = 1e-5
"""Of a loop's size: how far a side must reach over another to cross it."""
_MOST_PAIRS = 1_000_000


def size_of(points: Floats) -> float:
    return float(max(np.ptp(points.real), np.ptp(points.imag)))


def as_pairs(points: Floats) -> Floats:
    return np.column_stack([points.real, points.imag])


def closed(loop: Floats) -> Floats:
    return np.append(loop, loop[0])


def length_of(path: Floats) -> float:
    return float(np.abs(np.diff(path)).sum())


def sides_of(loops: list[Floats]) -> Floats:
    """(sides, 2)"""
    sides = [np.column_stack([loop, np.roll(loop, -1)]) for loop in loops]
    return np.concatenate([np.zeros((0, 2), complex), *sides])


def essentials(path: Floats, tolerance: float, hollows: float = 1.0) -> Flags:
    """The points that keep a path within `tolerance`, after Douglas and Peucker.

    It may be `hollows` times that where it lies to the left of what is kept.
    """
    kept = np.zeros(len(path), bool)
    kept[[0, -1]] = True
    spans = [(0, len(path) - 1)]
    while spans:
        first, last = spans.pop()
        if last - first < 2:
            continue
        offsets, chord = path[first + 1 : last] - path[first], path[last] - path[first]
        if chord:
            offsets = offsets - chord * (offsets / chord).real.clip(0, 1)
        errors = np.abs(offsets) / np.where(wedge(chord, offsets) > 0, hollows, 1.0)
        # Of a side that runs along the chord only an end is a corner.
        if errors[worst := int((errors >= errors.max() * (1 - 1e-9)).argmax())] > tolerance:
            kept[middle := first + 1 + worst] = True
            spans += [(first, middle), (middle, last)]
    return kept


def simplified(loop: Floats, tolerance: float, hollows: float = 1.0) -> Floats:
    """It starts from the point farthest out, which is sure to be a corner."""
    path = closed(np.roll(loop, -int(np.abs(loop - loop.mean()).argmax())))
    return path[essentials(path, tolerance, hollows)][:-1]


def paths_of(edges: Ints) -> list[list[int]]:
    """Join edges end to end. A path stops wherever more or fewer than two meet."""
    links: dict[int, list[int]] = defaultdict(list)
    for a, b in np.unique(np.sort(edges[edges[:, 0] != edges[:, 1]]), axis=0).tolist():
        links[a].append(b)
        links[b].append(a)
    ends = {point for point, others in links.items() if len(others) != 2}
    paths = []
    for start in (*sorted(ends), *links):
        while links[start]:
            path = [start]
            while links[here := path[-1]] and (len(path) == 1 or here not in ends):
                path.append(links[here].pop())
                links[path[-1]].remove(here)
            paths.append(path)
    return paths


def any_crosses(loops: Floats) -> bool:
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
