"""The convex hull of a point cloud, by Quickhull (Barber, Dobkin and Huhdanpaa 1996).

Points are snapped to a grid on which every side-of-plane test is exact in 64-bit integers, so
coplanar and repeated points cannot tear the surface.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager

from ..algebra.arrays import Floats, Ints
from ..algebra.eigen import principal_axes
from ..algebra.errors import PhysicsError
from ..algebra.vec import (
    ZERO,
    Mat,
    Vec,
    absolute,
    cross,
    divide,
    dot,
    greater,
    highest,
    largest,
    length,
    smallest,
    squared,
)
from ..compiling import Table, entry, inline, kernel, record

MOST_VERTICES = 256
_GRID = 2.0**19
_NEGLIGIBLE = 2e-4 * _GRID
"""A point that sticks out by less than this is left out."""
_COPLANAR = 2e-5 * _GRID
_THINNEST = 1e-7
"""Of the longest side."""


@record
class Facet:
    a: int
    b: int
    c: int
    normal: Vec
    """Exact, and as long as twice the area."""
    size: float
    is_taken: bool
    """By a new vertex, and in the end by a face."""


@record
class OutsidePoint:
    point: int
    facet: int
    """The one that it is highest above."""
    height: float


@record
class Hull:
    vertices: Table[Vec]
    """At first all the points that were given."""
    triangles: Table[int]
    points: Table[Vec]
    """On the grid."""
    facets: Table[Facet]
    outsiders: Table[OutsidePoint]
    living: Table[int]
    """The facets that make up the surface."""
    chosen: Table[int]
    rim: Table[int]
    """The start and the end of each edge round the chosen facets."""
    corners: Table[int]
    """Of each face in turn."""
    counts: Table[int]


_spare: list[Hull] = []


def convex_hull(points: Floats) -> tuple[Floats, Ints, Ints, Ints]:
    """From (3, n) points: the hull's vertices and its triangles (3, t). Then the vertices of each
    merged face in turn, and how many each has."""
    with build_hull(points) as hull:
        return arrays_of(hull)


def arrays_of(hull: Hull) -> tuple[Floats, Ints, Ints, Ints]:
    vertices, triangles = hull.vertices.array.T.copy(), hull.triangles.array.reshape(-1, 3).T.copy()
    return vertices, triangles, hull.corners.array.copy(), hull.counts.array.copy()


@contextmanager
def build_hull(points: Floats) -> Iterator[Hull]:
    """Its tables serve again afterwards, since making them takes longer than filling them."""
    if points.shape[1] < 4:
        raise PhysicsError(f"a hull needs at least 4 points, and this one has {points.shape[1]}")
    try:
        hull = _spare.pop()
    except IndexError:
        hull = Hull()
    hull.vertices.clear()
    hull.vertices.extend(points.T)
    if not _wrap(hull):
        raise PhysicsError("the hull is flat; give it some thickness")
    yield hull
    if points.shape[1] <= MOST_VERTICES:
        _spare.append(hull)


@entry
def _wrap(hull: Hull) -> bool:
    """Returns whether it has a volume."""
    hull.points.clear()
    hull.facets.clear()
    hull.living.clear()
    hull.triangles.clear()
    hull.corners.clear()
    hull.counts.clear()
    for index in range(len(hull.vertices)):
        hull.points.push(hull.vertices[index])
    if not _snap(hull.points):
        return False
    _add_tetrahedron(hull)
    _measure(hull)
    while len(hull.outsiders) > 0 and len(hull.living) < 2 * MOST_VERTICES - 4:
        _extend_to(hull, _outermost(hull))
        _measure(hull)
    _merge_faces(hull)
    _drop_inner_points(hull)
    return True


@kernel
def _drop_inner_points(hull: Hull) -> None:
    places, triangles, count = hull.chosen, hull.triangles, 0
    for index in range(len(hull.living)):
        facet = hull.facets[hull.living[index]]
        triangles.push(facet.a)
        triangles.push(facet.b)
        triangles.push(facet.c)
    places.resize(len(hull.vertices))
    for index in range(len(places)):
        places[index] = -1
    for index in range(len(triangles)):
        places[triangles[index]] = 0
    for index in range(len(places)):
        if places[index] == 0:
            # The sum leaves no -0.0 to tie with 0.0.
            places[index], hull.vertices[count] = count, hull.vertices[index] + ZERO
            count += 1
    hull.vertices.resize(count)
    for index in range(len(triangles)):
        triangles[index] = places[triangles[index]]
    for index in range(len(hull.corners)):
        hull.corners[index] = places[hull.corners[index]]


@kernel
def _snap(points: Table[Vec]) -> bool:
    """Stretched along its principal axes to fill the grid, so that thin hulls lose no detail."""
    middle, x, y, z, extent = ZERO, ZERO, ZERO, ZERO, ZERO
    for index in range(len(points)):
        middle += points[index] * (1.0 / len(points))
    for index in range(len(points)):
        arm = points[index] - middle
        # Negated, so that the longest axis comes first.
        x, y, z = x - arm * arm.x, y - arm * arm.y, z - arm * arm.z
    axes = principal_axes(Mat(x, y, z))[1]
    for index in range(len(points)):
        arm = points[index] - middle
        points[index] = Vec(dot(axes.x, arm), dot(axes.y, arm), dot(axes.z, arm))
        extent = highest(extent, absolute(points[index]))
    if not smallest(extent) > _THINNEST * largest(extent):
        return False
    for index in range(len(points)):
        at = divide(points[index], extent) * _GRID
        points[index] = Vec(_rounded(at.x), _rounded(at.y), _rounded(at.z))
    return True


@inline
def _rounded(number: float) -> float:
    return float(math.floor(number + 0.5))


@inline
def _height(hull: Hull, facet: Facet, point: int) -> float:
    return dot(facet.normal, hull.points[point] - hull.points[facet.a]) / facet.size


@inline
def _sees(hull: Hull, facet: Facet, point: int) -> bool:
    normal, arm = facet.normal, hull.points[point] - hull.points[facet.a]
    return int(normal.x) * int(arm.x) + int(normal.y) * int(arm.y) + int(normal.z) * int(arm.z) > 0


@kernel
def _outermost(hull: Hull) -> int:
    """Among near ties in height the point farthest from the middle, which is a true corner."""
    top, farthest, found = -math.inf, -1.0, 0
    for index in range(len(hull.outsiders)):
        top = greater(top, hull.outsiders[index].height)
    for index in range(len(hull.outsiders)):
        each = hull.outsiders[index]
        if each.height >= top - _COPLANAR and squared(hull.points[each.point]) > farthest:
            farthest, found = squared(hull.points[each.point]), each.point
    return found


@kernel
def _add_tetrahedron(hull: Hull) -> None:
    """Of an end point, and of those farthest from that point, from their line and their plane."""
    points, a, b, c, d = hull.points, 0, 0, 0, 0
    hull.outsiders.resize(len(points))
    for corner in range(4):
        along = points[b] - points[a]
        normal = cross(along, points[c] - points[a])
        for index in range(len(points)):
            each, arm = hull.outsiders[index], points[index] - points[a]
            each.point, each.facet = index, -1
            if corner < 2:
                each.height = points[index].x if corner == 0 else length(arm)
            elif corner == 2:
                each.height = length(cross(arm, along)) / length(along)
            else:
                each.height = abs(dot(normal, arm)) / length(normal)
        d = _outermost(hull)
        a, b, c = d if corner == 0 else a, d if corner == 1 else b, d if corner == 2 else c
    if dot(cross(points[b] - points[a], points[c] - points[a]), points[d] - points[a]) > 0.0:
        b, c = c, b
    _add_facet(hull, a, b, c)
    _add_facet(hull, b, a, d)
    _add_facet(hull, c, b, d)
    _add_facet(hull, a, c, d)


@kernel
def _add_facet(hull: Hull, a: int, b: int, c: int) -> None:
    hull.living.push(len(hull.facets))
    facet = hull.facets.append()
    facet.a, facet.b, facet.c = a, b, c
    facet.normal = cross(hull.points[b] - hull.points[a], hull.points[c] - hull.points[a])
    facet.size = length(facet.normal)


@kernel
def _measure(hull: Hull) -> None:
    """Find a facet for each outsider that has lost its own, and drop those that are now inside."""
    count = 0
    for index in range(len(hull.outsiders)):
        each = hull.outsiders[index]
        if each.facet < 0 or hull.facets[each.facet].is_taken:
            each.height = -math.inf
            for place in range(len(hull.living)):
                height = _height(hull, hull.facets[hull.living[place]], each.point)
                if height > each.height:
                    each.height, each.facet = height, hull.living[place]
        if each.height > _NEGLIGIBLE:
            hull.outsiders[count] = each
            count += 1
    hull.outsiders.resize(count)


@kernel
def _extend_to(hull: Hull, apex: int) -> None:
    hull.chosen.clear()
    for place in range(len(hull.living)):
        index = hull.living[place]
        if _sees(hull, hull.facets[index], apex):
            hull.facets[index].is_taken = True
            hull.chosen.push(index)
        else:
            hull.living[place - len(hull.chosen)] = index
    hull.living.resize(len(hull.living) - len(hull.chosen))
    _find_rim(hull)
    for place in range(0, len(hull.rim), 2):
        _add_facet(hull, hull.rim[place], hull.rim[place + 1], apex)


@kernel
def _find_rim(hull: Hull) -> None:
    rim = hull.rim
    rim.clear()
    for place in range(len(hull.chosen)):
        facet = hull.facets[hull.chosen[place]]
        start, end, other = facet.a, facet.b, facet.c
        for _ in range(3):
            back = 0
            while back < len(rim) and not (rim[back] == end and rim[back + 1] == start):
                back += 2
            if back < len(rim):  # An edge that runs both ways is inside.
                rim[back], rim[back + 1] = rim[len(rim) - 2], rim[len(rim) - 1]
                rim.resize(len(rim) - 2)
            else:
                rim.push(start)
                rim.push(end)
            start, end, other = end, other, start


@kernel
def _merge_faces(hull: Hull) -> None:
    """Join the triangles that lie in one plane, largest first, so that a flat side is one face."""
    while True:
        seed = hull.facets[-1]
        for place in range(len(hull.living)):
            facet = hull.facets[hull.living[place]]
            if not facet.is_taken and facet.size > seed.size:
                seed = facet
        if seed.size == 0.0:
            return
        hull.chosen.clear()
        for place in range(len(hull.living)):
            facet = hull.facets[hull.living[place]]
            if not facet.is_taken and _lies_in(hull, facet, seed):
                facet.is_taken = True
                hull.chosen.push(hull.living[place])
        _add_face(hull)


@inline
def _lies_in(hull: Hull, facet: Facet, seed: Facet) -> bool:
    return (
        dot(facet.normal, seed.normal) > 0.999 * facet.size * seed.size
        and _height(hull, seed, facet.a) > -_COPLANAR
        and _height(hull, seed, facet.b) > -_COPLANAR
        and _height(hull, seed, facet.c) > -_COPLANAR
    )


@kernel
def _add_face(hull: Hull) -> None:
    """The one loop round the chosen facets, or each of them if there is no such loop."""
    _find_rim(hull)
    rim, first, count = hull.rim, len(hull.corners), 0
    corner = rim[0]
    while (count == 0 or corner != rim[0]) and 2 * count <= len(rim):
        hull.corners.push(corner)
        place, count = 0, count + 1
        while rim[place] != corner:
            place += 2
        corner = rim[place + 1]
    if 2 * count == len(rim):
        hull.counts.push(count)
        return
    hull.corners.resize(first)
    for place in range(len(hull.chosen)):
        facet = hull.facets[hull.chosen[place]]
        hull.corners.push(facet.a)
        hull.corners.push(facet.b)
        hull.corners.push(facet.c)
        hull.counts.push(3)
