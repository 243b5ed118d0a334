"""What faces, strokes and wires cover of the plane."""

import numpy as np

from ....solver.algebra.arrays import Floats
from ....solver.algebra.graphs import components
from ....solver.algebra.planes import wedge
from ....solver.shapes.outline import signed_area
from ...blender.geometry import Geometry
from ...blender.polygons import (
    RESOLUTION,
    boundary_of,
    douglas_peucker,
    extent_of,
    merge_segments,
    polylines_of,
    sides_of,
    union_outlines,
    winding_numbers,
)

_NIB = np.exp(np.linspace(0, 2j * np.pi, 16, endpoint=False))
_STRAIGHT = 1e-3
_SHAKE = 0.1
"""Of a stroke's radius: the detail that is left out of it."""


class Silhouette:
    """`loops` go round its areas, and `paths` along whatever has no width and lies outside them."""

    def __init__(self, seen: Geometry, points: Floats, *, fill_wires: bool) -> None:
        size, faces = extent_of(points), points[seen.triangles]
        sides, wires, rings = [boundary_of(faces)], [], []
        self.has_flat_loop = False
        for indices in polylines_of(seen.lines):
            path = points[indices]
            if seen.radii is not None and seen.radii[indices].max() > RESOLUTION * size:
                sides.append(_stroke(path, seen.radii[indices]))
                continue
            is_closed = abs(path[0] - path[-1]) <= RESOLUTION * size and len(path) > 2
            self.has_flat_loop |= (
                is_closed and abs(signed_area(path)) <= RESOLUTION * extent_of(path) ** 2
            )
            if is_closed and fill_wires:
                rings.append(_anticlockwise(path))
            else:
                wires.append(path)
        walls = _edge_on(seen, points, size)
        self.is_ribbon = len(walls) == len(faces) > 0 and not _is_straight(walls.ravel(), size)
        """Whether it is a bent line drawn out in depth, as an extruded curve is."""
        if self.is_ribbon and fill_wires:
            closed = [path for path in merge_segments(walls) if path[0] == path[-1]]
            rings += map(_anticlockwise, closed)
        self.loops = union_outlines(np.concatenate([*sides, sides_of(_nested(rings))]))
        rim = sides_of(self.loops)
        self.paths = [
            path
            for path in wires
            if _outside(rim, np.column_stack([path[:-1], path[1:]]), size).size
        ]
        self.paths += merge_segments(_outside(rim, walls, size))


def _anticlockwise(path: Floats) -> Floats:
    return path[:-1] if signed_area(path) > 0 else path[:0:-1]


def _is_straight(points: Floats, size: float) -> bool:
    offsets = points - points[0]
    widths = wedge(offsets, offsets[np.abs(offsets).argmax()])
    return bool(np.abs(widths).max() < _STRAIGHT * size**2)


def _nested(rings: list[Floats]) -> list[Floats]:
    """Anticlockwise rings, of which those that are holes in others are turned round."""
    sides = [sides_of([ring]) for ring in rings]
    depths = [
        sum(bool(winding_numbers(other, ring).all()) for other in sides if other is not own)
        for ring, own in zip(rings, sides, strict=True)
    ]
    return [ring[::-1] if depth % 2 else ring for ring, depth in zip(rings, depths, strict=True)]


def _stroke(path: Floats, radii: Floats) -> Floats:
    """The sides of a disc on each point, and of a band between each two."""
    run = np.append(0, np.abs(np.diff(path)).cumsum())
    detail = _SHAKE * radii.max()
    kept = douglas_peucker(path, detail) | douglas_peucker(run + 1j * radii, detail)
    path, radii = path[kept], radii[kept, None]
    across = 1j * np.exp(1j * np.angle(np.diff(path)))[:, None]
    starts = path[:-1, None] + across * radii[:-1] * np.array([1, -1])
    ends = path[1:, None] + across * radii[1:] * np.array([-1, 1])
    return sides_of([*np.hstack([starts, ends]), *(path[:, None] + radii * _NIB)])


def _edge_on(seen: Geometry, points: Floats, size: float) -> Floats:
    """(segments, 2): the longest side of each triangle that is seen as a line."""
    # The two ends of an edge that runs in depth are one point, or the line would fray.
    end_on = np.abs(np.subtract(*points[seen.edges])) < RESOLUTION * size
    faces = points[components(seen.edges[:, end_on], len(points))[seen.triangles]]
    ways = np.roll(faces, -1, 1) - faces
    lengths = np.abs(ways)
    thin = np.abs(wedge(ways[:, 0], ways[:, 1])) <= 2 * RESOLUTION * size * lengths.max(
        1, initial=0
    )
    longest = lengths[thin].argmax(1)[:, None]
    return np.take_along_axis(faces[thin], (longest + np.arange(2)) % 3, 1)


def _outside(rim: Floats, segments: Floats, size: float) -> Floats:
    """Those with no area on either side."""
    step = 1j * np.exp(1j * np.angle(segments[:, 1] - segments[:, 0])) * (20 * RESOLUTION * size)
    middles = segments.mean(1)
    around = [winding_numbers(rim, middles + step * way) for way in (1, 1j, -1, -1j)]
    return segments[~np.any(around, axis=0)]
