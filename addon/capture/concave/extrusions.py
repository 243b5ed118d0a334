"""Cut an extruded outline, such as a gear or a letter, along its own sides.

It is cut into layers at its steps, and halved again where it twists or tapers. Each layer's outline
is split as in 2D. No piece sticks out of the outline, so teeth that clear each other still do.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....solver.algebra.arrays import Floats
from ....solver.shapes.outline import signed_area
from ...authoring.vector_math import frame_along
from ...blender.matrices import unit
from ...blender.polygons import (
    as_pairs,
    count_hollows,
    nearest_on,
    sides_of,
    union_outlines,
    winding_numbers,
)
from ...blender.tri_mesh import TriMesh
from ..planar.convex_pieces import convex_pieces

_FLAT = math.cos(math.radians(2))
_CAPS = 0.4
"""The share of what is seen along its axis that must be flat."""
_DETAIL = 1 / 6
"""Of the tolerance: how far inside the mesh a side may lie."""
_BEVEL = 3.0
"""Of the tolerance: the most by which a layer's end may be drawn in."""
_NEAR = 1 / 60
"""Of the tolerance. Heights that are closer are one."""
_MOST_LAYERS = 24
_LEAST_TEETH = 12
"""What has fewer may still have as many pieces as these would."""
MOST_PIECES = 2048
_MOST_PROBES = 500


class _Layer(NamedTuple):
    loops: list[Floats]
    """Its outline."""
    rings: dict[float, Floats]
    """By height, the sides of the sections to which that is drawn in."""


def cut_extrusion(mesh: TriMesh, tolerance: float, most: int) -> list[Floats] | None:
    """Each piece's points, or None if it is no extrusion, or needs over `most` for each tooth."""
    if not mesh.is_closed:
        return None
    for axis in _axes(mesh)[:2]:
        frame = np.roll(frame_along(axis, np.eye(3)[np.abs(axis).argmin()]), 1, axis=1)
        upright = TriMesh(mesh.points @ frame, mesh.triangles)
        if (clouds := _cut_upright(upright, tolerance, most)) is not None:
            return [cloud @ frame.T for cloud in clouds]
    return None


def _axes(mesh: TriMesh) -> list[Floats]:
    """The ways that it may have been extruded, the likeliest first."""
    normals = unit(mesh.normals)
    found: list[tuple[tuple[float, int], Floats]] = []
    _, first, which = np.unique(
        np.rint(normals * 50), axis=0, return_index=True, return_inverse=True
    )
    for group in np.argsort(-np.bincount(which.ravel(), mesh.areas), kind="stable")[:8]:
        is_cap = np.abs(facing := normals @ normals[first[group]]) > _FLAT
        axis = unit((np.sign(facing) * is_cap) @ mesh.normals)
        is_new = all(abs(axis @ other) < _FLAT for _, other in found)
        if is_new and mesh.areas[is_cap].sum() > _CAPS * mesh.area_facing(axis) > 0:
            aligned = mesh.areas[is_cap | (np.abs(normals @ axis) < 0.01)].sum() / mesh.areas.sum()
            steps = len(np.unique(np.round(mesh.middles[is_cap] @ axis, 3)))
            found.append(((-round(aligned, 2), steps), axis))
    return [axis for _, axis in sorted(found, key=lambda each: each[0])]


def _cut_upright(mesh: TriMesh, tolerance: float, most: int) -> list[Floats] | None:
    near, heights = _NEAR * tolerance, np.unique(mesh.points[:, 2])
    pending, clouds = list(pairwise(_steps(mesh, near))), []
    layers, teeth = len(pending), _LEAST_TEETH
    while pending and layers <= _MOST_LAYERS:
        low, high = pending.pop()
        middle, within = (low + high) / 2, heights[(low + near < heights) & (heights < high - near)]
        layer = _prism(mesh, low, high, within, tolerance)
        if layer is None and not len(within):
            layer = _cone(mesh, low, high, near)
        if layer is None:
            split = float(within[np.abs(within - middle).argmin()]) if len(within) else middle
            pending, layers = [*pending, (low, split), (split, high)], layers + 1
            continue
        teeth = max(teeth, sum(map(count_hollows, layer.loops)))
        clouds += _clouds(layer, tolerance)
        if len(clouds) > min(most * teeth, MOST_PIECES):
            return None
    return None if pending or not clouds else clouds


def _steps(mesh: TriMesh, near: float) -> list[float]:
    """The heights of its two ends, and of the flat faces between them."""
    heights = mesh.middles[np.abs(unit(mesh.normals)[:, 2]) > _FLAT, 2]
    heights = np.unique([*heights, *mesh.span(np.eye(3)[2])])
    groups = np.split(heights, np.flatnonzero(np.diff(heights) > 4 * near) + 1)
    return [heights[0], *(float(np.median(each)) for each in groups[1:-1]), heights[-1]]


def _section(mesh: TriMesh, height: float) -> list[Floats]:
    """The loops round what is solid at a height."""
    is_above = mesh.corners[..., 2] > height
    crossing = is_above.any(axis=1) & ~is_above.all(axis=1)
    corners, is_above = mesh.corners[crossing], is_above[crossing]
    following, goes_above = np.roll(corners, -1, 1), np.roll(is_above, -1, 1)
    falls, rises = is_above & ~goes_above, goes_above & ~is_above
    ends = []
    for lower, upper in ((following[falls], corners[falls]), (corners[rises], following[rises])):
        share = (height - lower[:, 2:]) / (upper[:, 2:] - lower[:, 2:])
        ends.append((lower + share * (upper - lower))[:, :2] @ (1, 1j))
    return union_outlines(np.column_stack(ends))


def _prism(
    mesh: TriMesh, low: float, high: float, within: Floats, tolerance: float
) -> _Layer | None:
    """If it has one outline, but for bevels. `within` are the heights of vertices between."""
    near, middle = _NEAR * tolerance, (low + high) / 2
    loops, rings = _section(mesh, middle), {}
    own, is_thin = sides_of(loops), high - low < _DETAIL * tolerance
    for end, way in ((low, 1), (high, -1)):
        quarter = (end + middle) / 2
        rings[end] = sides_of(_section(mesh, end + way * min(near, abs(end - quarter))))
        change, bevel = _apart(own, sides_of(_section(mesh, quarter))), _apart(own, rings[end])
        if not is_thin and (change > _DETAIL * tolerance or bevel > _BEVEL * tolerance):
            return None
        if bevel > near:
            start = min(
                within[way * (middle - within) > 0], key=lambda at: abs(at - middle), default=middle
            )
            rings[start] = sides_of(_section(mesh, start))
    return _Layer(loops, rings)


def _cone(mesh: TriMesh, low: float, high: float, near: float) -> _Layer | None:
    """If it is round and only narrows, as each side of a pulley's groove does."""
    ends = [_section(mesh, low + near / 8), _section(mesh, high - near / 8)]
    narrow, wide = sorted(ends, key=lambda loops: sum(map(signed_area, loops)))
    if not narrow or any(count_hollows(loop) > (signed_area(loop) < 0) for loop in narrow + wide):
        return None
    corners = np.concatenate(narrow)
    if np.abs(_drawn_into(sides_of(wide), corners) - corners).max() > near:
        return None
    return _Layer(wide, dict(zip((low, high), map(sides_of, ends), strict=True)))


def _apart(a: Floats, b: Floats) -> float:
    """The farthest that either's corners are from the other's sides."""
    if not (len(a) and len(b)):
        return math.inf
    pairs = ((one[:: len(one) // _MOST_PROBES + 1, 0], other) for one, other in ((a, b), (b, a)))
    return max(float(np.abs(nearest_on(sides, points) - points).max()) for points, sides in pairs)


def _drawn_into(sides: Floats, points: Floats) -> Floats:
    drawn = points.copy()
    if len(sides) and (is_out := winding_numbers(sides, points) < 1).any():
        drawn[is_out] = nearest_on(sides, points[is_out])
    return drawn


def _clouds(layer: _Layer, tolerance: float) -> list[Floats]:
    if not layer.loops or not (pieces := convex_pieces(layer.loops, _DETAIL * tolerance)):
        return []
    corners = np.concatenate(pieces)
    levels = [
        np.column_stack([as_pairs(_drawn_into(sides, corners)), np.full(len(corners), height)])
        for height, sides in layer.rings.items()
    ]
    clouds = np.split(np.stack(levels, axis=1), np.cumsum([*map(len, pieces)])[:-1])
    return [cloud.reshape(-1, 3) for cloud in clouds]
