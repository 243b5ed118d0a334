"""The convex hull of a point cloud, by Quickhull (Barber, Dobkin and Huhdanpaa 1996).

Points are snapped to a grid on which every side-of-plane test is exact in 64-bit integers, so
coplanar and repeated points cannot tear the surface.
"""

from __future__ import annotations

import math
from functools import cache
from itertools import combinations

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.checks import PhysicsError
from ..algebra.dense import principal_axes
from ..algebra.vectors import TINY, apply_transposed, cross, dot, length, total

MOST_VERTICES = 256
_FEW_POINTS = 24
_GRID = 2**19
_NEGLIGIBLE = 2e-4 * _GRID
"""A point that sticks out by less than this is left out."""
_COPLANAR = 2e-5 * _GRID
_THINNEST = 1e-7
"""Of the longest side."""

_Triangle = tuple[int, int, int]


def convex_hull(points: Floats) -> tuple[Floats, Ints, list[list[int]]]:
    """From (3, n) points: the hull's vertices, its triangles (3, t) and its merged faces."""
    grid = _snapped(points)
    tried = _by_trial(grid)
    triangles = _grow(grid) if tried is None else tried
    is_used = np.bincount(triangles.ravel()) > 0
    used, triangles = is_used.nonzero()[0], (is_used.cumsum() - 1)[triangles]
    faces = _merged_faces(grid[:, used], triangles) if tried is None else triangles.T.tolist()
    return points.take(used, 1), triangles, faces


def _snapped(points: Floats) -> Ints:
    """Stretched along its principal axes to fill the grid, so that thin hulls lose no detail."""
    if points.shape[1] < 4:
        raise PhysicsError(f"a hull needs at least 4 points, and this one has {points.shape[1]}")
    points = np.ascontiguousarray(points, float)
    centred = points - total(points)[:, None] / points.shape[1]
    # Negated, so that the longest axis comes first.
    axes = principal_axes(-total(centred[:, None] * centred))[1]
    turned = apply_transposed(axes, centred)
    extent = np.abs(turned).max(1)
    if not min(sizes := extent.tolist()) > _THINNEST * max(sizes):
        raise PhysicsError("the hull is flat; give it some thickness")
    return np.rint(turned * (_GRID / extent)[:, None]).astype(np.int64)


def _planes(grid: Ints, triangles: Ints) -> Ints:
    """(4, t): each one's normal, as long as twice its area, and its level along that."""
    a, b, c = grid.take(triangles.ravel(), 1).reshape(3, 3, -1).swapaxes(0, 1)
    normals = cross(b - a, c - a)
    return np.concatenate([normals, dot(normals, a)[None]])


def _heights(planes: Floats, points: Floats) -> Floats:
    """(points, planes)"""
    heights = dot(points[:, :, None], planes)
    heights -= planes[3]
    return heights


@cache
def _triples(count: int) -> Ints:
    return np.array(list(combinations(range(count), 3))).T.copy()


def _by_trial(grid: Ints) -> Ints | None:
    """Try every triangle of a few points at once. None if there are more, or four nearly level."""
    if grid.shape[1] > _FEW_POINTS:
        return None
    triples, points = _triples(grid.shape[1]), grid.astype(float)
    planes = _planes(points, triples)
    heights, area = _heights(planes, points), length(planes[:3])
    slack = _NEGLIGIBLE * area + TINY
    outward = heights.max(0) < slack
    outer = (outward | (heights.min(0) > -slack)).nonzero()[0]
    if np.count_nonzero(np.abs(heights.take(outer, 1)) < slack[outer]) > 3 * len(outer):
        return None
    outer = outer[(-area[outer]).argsort(kind="stable")]
    triangles = triples.take(outer, 1)
    return np.where(outward[outer], triangles, triangles[::-1])


def _outermost(grid: Ints, score: Floats, among: Ints | None = None) -> int:
    """Among near ties the point farthest from the middle, which is a true corner."""
    tied = (score >= score.max() - _COPLANAR).nonzero()[0]
    tied = tied if among is None else among[tied]
    return int(tied[0 if len(tied) == 1 else dot(grid[:, tied], grid[:, tied]).argmax()])


def _first_tetrahedron(grid: Ints) -> list[_Triangle]:
    a = _outermost(grid, grid[0])
    offsets = (grid - grid[:, [a]]).astype(float)
    b = _outermost(grid, length(offsets))
    c = _outermost(grid, length(cross(offsets, offsets[:, [b]])) / length(offsets[:, b]))
    normal = cross(offsets[:, b], offsets[:, c])
    height = dot(normal, offsets) / length(normal)
    d = _outermost(grid, np.abs(height))
    if height[d] > 0:
        b, c = c, b
    return [(a, b, c), (b, a, d), (c, b, d), (a, c, d)]


class _Surface:
    """A growing hull's triangles. Each keeps its slot until it is removed."""

    def __init__(self, grid: Ints) -> None:
        self.grid = grid
        self.triangles: dict[int, _Triangle] = {}
        self.spare: list[int] = []
        self.exact = np.zeros((4, 2 * MOST_VERTICES), np.int64)
        self.planes = np.zeros(self.exact.shape)
        """The same with unit normals. Nothing is above the plane of a spare slot."""

    def add(self, triangles: list[_Triangle]) -> None:
        slots, exact, planes = [], [], []
        for triangle, corners in zip(
            triangles, self.grid.T[np.array(triangles)].tolist(), strict=True
        ):
            (ax, ay, az), (bx, by, bz), (cx, cy, cz) = corners
            bx = bx - ax
            by = by - ay
            bz = bz - az
            cx = cx - ax
            cy = cy - ay
            cz = cz - az
            x, y, z = by * cz - bz * cy, bz * cx - bx * cz, bx * cy - by * cx
            level, area = x * ax + y * ay + z * az, math.sqrt(x * x + y * y + z * z)
            slots.append(self.spare.pop() if self.spare else len(self.triangles))
            self.triangles[slots[-1]] = triangle
            exact.append((x, y, z, level))
            planes.append((x / area, y / area, z / area, level / area))
        index = np.array(slots)
        self.exact.T[index], self.planes.T[index] = exact, planes

    def extend_to(self, apex: int) -> Flags:
        """Returns the slots whose triangles it has replaced."""
        seen = dot(self.grid[:, apex], self.exact) > self.exact[3]
        lost = seen.nonzero()[0].tolist()
        rim = {
            edge for a, b, c in map(self.triangles.pop, lost) for edge in ((a, b), (b, c), (c, a))
        }
        self.spare += lost
        self.add([(a, b, apex) for a, b in sorted(rim) if (b, a) not in rim])
        if self.spare:
            self.exact[:, self.spare], self.planes[3, self.spare] = 0, np.inf
        return seen

    def highest_above(self, points: Floats) -> tuple[Floats, Ints]:
        """For each point, its greatest height above any triangle, and that triangle's slot."""
        planes = self.planes[:, : len(self.triangles) + len(self.spare)]
        # NumPy is quick only along the last axis, so the longer one goes there.
        if points.shape[1] > planes.shape[1]:
            heights = (dot(points, planes[:, :, None]) - planes[3, :, None]).T
        else:
            heights = _heights(planes, points)
        above = heights.argmax(1)
        return heights[np.arange(len(above)), above], above


def _grow(grid: Ints) -> Ints:
    surface, points = _Surface(grid), grid.astype(float)
    surface.add(_first_tetrahedron(grid))
    outside = np.arange(grid.shape[1])
    height, above = surface.highest_above(points)
    while len(surface.triangles) < 2 * MOST_VERTICES - 4:
        keep = (height > _NEGLIGIBLE).nonzero()[0]
        if not len(keep):
            break
        outside, height, above = outside[keep], height[keep], above[keep]
        orphans = surface.extend_to(_outermost(grid, height, outside))[above].nonzero()[0]
        height[orphans], above[orphans] = surface.highest_above(points.take(outside[orphans], 1))
    return np.array(list(surface.triangles.values())).T


def _merged_faces(grid: Ints, triangles: Ints) -> list[list[int]]:
    """Join the triangles that lie in one plane, largest first, so that a flat side is one face."""
    planes = _planes(grid, triangles).astype(float)
    area = length(planes[:3])
    planes /= area
    coplanar = (_heights(planes, grid.astype(float)) > -_COPLANAR)[triangles].all(0).T
    first, second = coplanar.nonzero()
    coplanar[first, second] = dot(planes[:3, first], planes[:3, second]) > 0.999
    order = np.argsort(-area, kind="stable")
    if np.count_nonzero(coplanar) == len(area):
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
