"""The convex hull of a point cloud, by Quickhull (Barber, Dobkin and Huhdanpaa 1996).

Points are snapped to a grid on which every side-of-plane test is exact in 64-bit integers, so
coplanar and repeated points cannot tear the surface.
"""

from __future__ import annotations

from functools import cache
from itertools import combinations

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.checks import PhysicsError
from ..algebra.vectors import cross, dot, length, unit

MOST_VERTICES = 256
_FEW_POINTS = 24
_GRID = 2**19
_NEGLIGIBLE = 2e-4 * _GRID
"""A point that sticks out by less than this is left out."""
_COPLANAR = 2e-5 * _GRID
_THINNEST = 1e-7
"""Of the longest side."""


def convex_hull(points: Floats) -> tuple[Floats, Ints, list[list[int]]]:
    """From (3, n) points: the hull's vertices, its triangles (3, t) and its merged faces."""
    grid = _snapped(points)
    triangles = _by_trial(grid)
    triangles = _grow(grid) if triangles is None else triangles
    used, renumbered = np.unique(triangles, return_inverse=True)
    triangles = renumbered.reshape(triangles.shape)
    return points[:, used], triangles, _merged_faces(grid[:, used], triangles)


def _snapped(points: Floats) -> Ints:
    """Stretched along its principal axes to fill the grid, so that thin hulls lose no detail."""
    if points.shape[1] < 4:
        raise PhysicsError(f"a hull needs at least 4 points, and this one has {points.shape[1]}")
    centred = points - points.mean(1, keepdims=True)
    axes = np.linalg.svd(centred, full_matrices=False)[0]
    axes[:, 2] *= np.sign(np.linalg.det(axes))
    turned = axes.T @ centred
    extent = np.abs(turned).max(1, keepdims=True)
    if extent.min() <= _THINNEST * extent.max():
        raise PhysicsError("the hull is flat; give it some thickness")
    return np.rint(turned * (_GRID / extent)).astype(np.int64)


def _normals(grid: Ints, triangles: Ints) -> Ints:
    a, b, c = grid[:, triangles].swapaxes(0, 1)
    return cross(b - a, c - a)


@cache
def _triples(count: int) -> Ints:
    return np.array(list(combinations(range(count), 3))).T


def _by_trial(grid: Ints) -> Ints | None:
    """Try every triangle of a few points at once. None if there are more, or four nearly level."""
    if grid.shape[1] > _FEW_POINTS:
        return None
    triples = _triples(grid.shape[1])
    normals = unit(_normals(grid, triples).astype(float))
    heights: Floats = grid.T @ normals - dot(normals, grid[:, triples[0]])
    outward, inward = heights.max(0) < _NEGLIGIBLE, heights.min(0) > -_NEGLIGIBLE
    if ((np.abs(heights[:, outward | inward]) < _NEGLIGIBLE).sum(0) > 3).any():
        return None
    return np.concatenate([triples[:, outward], triples[::-1, inward]], 1)


def _outermost(grid: Ints, score: Floats) -> int:
    """Among near ties the point farthest from the middle, which is a true corner."""
    tied = (score >= score.max() - _COPLANAR).nonzero()[0]
    return int(tied[dot(grid[:, tied], grid[:, tied]).argmax()])


def _first_tetrahedron(grid: Ints) -> Ints:
    a = _outermost(grid, grid[0])
    offsets = (grid - grid[:, [a]]).astype(float)
    b = _outermost(grid, length(offsets))
    c = _outermost(grid, length(cross(offsets, offsets[:, [b]])) / length(offsets[:, b]))
    normal = cross(offsets[:, b], offsets[:, c])
    height = normal @ offsets / length(normal)
    d = _outermost(grid, np.abs(height))
    if height[d] > 0:
        b, c = c, b
    return np.array([(a, b, c), (b, a, d), (c, b, d), (a, c, d)]).T


def _highest_above(grid: Ints, triangles: Ints, normals: Ints, index: Ints) -> tuple[Floats, Ints]:
    """For each point, its greatest height above any of the triangles, and that triangle."""
    unit_normals = normals / length(normals.astype(float))
    heights = unit_normals.T @ grid[:, index] - dot(unit_normals, grid[:, triangles[0]])[:, None]
    return heights.max(0), heights.argmax(0)


def _grow(grid: Ints) -> Ints:
    triangles = _first_tetrahedron(grid)
    normals = _normals(grid, triangles)
    outside = np.arange(grid.shape[1])
    height, above = _highest_above(grid, triangles, normals, outside)
    while triangles.shape[1] < 2 * MOST_VERTICES - 4:
        keep = height > _NEGLIGIBLE
        outside, height, above = outside[keep], height[keep], above[keep]
        if not len(outside):
            break
        apex = outside[_outermost(grid[:, outside], height)]
        seen = dot(normals, grid[:, [apex]] - grid[:, triangles[0]]) > 0
        rim = {
            edge for a, b, c in triangles[:, seen].T.tolist() for edge in ((a, b), (b, c), (c, a))
        }
        cap = np.array([(a, b, apex) for a, b in sorted(rim) if (b, a) not in rim]).T
        triangles = np.concatenate([triangles[:, ~seen], cap], 1)
        normals = np.concatenate([normals[:, ~seen], _normals(grid, cap)], 1)
        orphans = seen[above]
        above = (~seen).cumsum()[above] - 1
        height[orphans], above[orphans] = _highest_above(grid, triangles, normals, outside[orphans])
    return triangles


def _merged_faces(grid: Ints, triangles: Ints) -> list[list[int]]:
    """Join the triangles that lie in one plane, largest first, so that a flat side is one face."""
    normals = _normals(grid, triangles).astype(float)
    area = length(normals)
    normals /= area
    heights = normals.T @ grid - dot(normals, grid[:, triangles[0]])[:, None]
    coplanar = (heights > -_COPLANAR)[:, triangles].all(1) & (normals.T @ normals > 0.999)
    order = np.argsort(-area, kind="stable")
    if coplanar.sum() == len(area):
        return list(triangles.T[order].tolist())
    free = np.ones(len(area), bool)
    faces = []
    for seed in order:
        if free[seed]:
            members = coplanar[seed] & free
            free &= ~members
            faces += _outline(triangles[:, members].T.tolist())
    return faces


def _outline(triangles: list[list[int]]) -> list[list[int]]:
    """The one loop around `triangles`, or the triangles themselves if there is no such loop."""
    edges = {edge for a, b, c in triangles for edge in ((a, b), (b, c), (c, a))}
    rim = [(a, b) for a, b in edges if (b, a) not in edges]
    following = dict(rim)
    loop = [min(following)]
    while following[loop[-1]] != loop[0] and len(loop) <= len(rim):
        loop.append(following[loop[-1]])
    return [loop] if len(loop) == len(rim) else triangles
