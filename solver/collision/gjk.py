"""The axis between any two convex shapes: GJK where they are apart, and EPA where they overlap.

Both search the set of differences A - B for its nearest point to the origin (Gilbert, Johnson and
Keerthi 1988; van den Bergen 2001). Every step also measures the true separation along its
direction, and the best such one is returned, so an early end costs only precision.
"""

from __future__ import annotations

import math
from typing import Annotated

from ..algebra import tolerances as tol
from ..algebra.vec import (
    TINY,
    ZERO,
    Mat,
    Vec,
    X,
    Y,
    Z,
    clamp,
    combine,
    cross,
    dot,
    length,
    lesser,
    squared,
    tangent,
    unit,
)
from ..compiling import Array, Table, inline, kernel, record
from .convex_support import Axis, Convex, is_revolved, radius_of, support

_MOST_STEPS = 60


@record
class Facet:
    corners: Annotated[Array[int], 3]
    normal: Vec
    level: float
    is_seen: bool


@record
class Simplex:
    """Four points for GJK, which EPA grows into a polytope."""

    points: Annotated[Array[Vec], _MOST_STEPS + 6]
    on_a: Annotated[Array[Vec], _MOST_STEPS + 6]
    count: int
    witness: Vec
    facets: Table[Facet]
    rim: Table[int]
    """Edges, as start times 256 plus end."""


@kernel
def nearest_in_triangle(a: Vec, b: Vec, c: Vec) -> tuple[Vec, Vec]:
    """Its nearest point to the origin, and each corner's share in that."""
    normal = cross(b - a, c - a)
    shares = Vec(dot(cross(b, c - b), normal), dot(cross(c, a - c), normal), 0.0)
    shares = Vec(shares.x, shares.y, dot(cross(a, b - a), normal))
    if shares.x > 0.0 and shares.y > 0.0 and shares.z > 0.0:
        point = normal * (dot(normal, a) / squared(normal))
        return point, shares * (1.0 / (shares.x + shares.y + shares.z))
    point, along = _nearest_in_segment(a, b)
    best = Vec(1.0 - along, along, 0.0)
    other, along = _nearest_in_segment(b, c)
    if squared(other) < squared(point):
        point, best = other, Vec(0.0, 1.0 - along, along)
    other, along = _nearest_in_segment(a, c)
    if squared(other) < squared(point):
        point, best = other, Vec(1.0 - along, 0.0, along)
    return point, best


@inline
def _nearest_in_segment(a: Vec, b: Vec) -> tuple[Vec, float]:
    along = b - a
    share = clamp(-dot(a, along) / (squared(along) + TINY), 0.0, 1.0)
    point = a + along * share
    if 0.0 < share < 1.0:  # Rounding along a long edge would turn the direction of a short gap.
        point -= along * (dot(point, along) / squared(along))
    return point, share


@inline
def _add(simplex: Simplex, a: Convex, b: Convex, toward: Vec) -> Vec:
    """Puts the farthest point that way after the others, and does not count it yet."""
    simplex.on_a[simplex.count] = on_a = support(a, toward)
    simplex.points[simplex.count] = point = a.position - b.position + on_a - support(b, -toward)
    return point


@kernel
def _keep(simplex: Simplex, i: int, j: int, k: int, shares: Vec) -> None:
    """Of these three, which must be in ascending order, those that have a share."""
    points, on_a, count = simplex.points, simplex.on_a, 0
    simplex.witness = combine(Mat(on_a[i], on_a[j], on_a[k]), shares)
    for place in range(3):
        index = i if place == 0 else j if place == 1 else k
        if (shares.x if place == 0 else shares.y if place == 1 else shares.z) > 0.0:
            points[count], on_a[count] = points[index], on_a[index]
            count += 1
    simplex.count = count


@kernel
def _reduce(simplex: Simplex) -> Vec:
    """Its nearest point to the origin. It keeps all four points only if they enclose that."""
    points = simplex.points
    if simplex.count == 2:
        nearest, along = _nearest_in_segment(points[0], points[1])
        _keep(simplex, 0, 1, 1, Vec(1.0 - along, along, 0.0))
        return nearest
    if simplex.count == 3:
        nearest, shares = nearest_in_triangle(points[0], points[1], points[2])
        _keep(simplex, 0, 1, 2, shares)
        return nearest
    nearest, shares, least, best = ZERO, ZERO, math.inf, -1
    for without in range(3):  # The side without the newest point was the last answer.
        i, j = int(without == 0), 2 - int(without == 2)
        normal = cross(points[i] - points[3], points[j] - points[3])
        if dot(normal, points[3]) * dot(normal, points[without] - points[3]) >= 0.0:
            point, own = nearest_in_triangle(points[i], points[j], points[3])
            if squared(point) < least:
                nearest, shares, least, best = point, own, squared(point), without
    if best >= 0:
        _keep(simplex, int(best == 0), 2 - int(best == 2), 3, shares)
    return nearest


@kernel
def search_axis(simplex: Simplex, a: Convex, b: Convex, enough: float, hint: Vec) -> Axis:
    """Beyond the distance `enough`, any separating axis will do. `hint` is a guess at it."""
    is_curved, radii = is_revolved(a) or is_revolved(b), radius_of(a) + radius_of(b)
    size = lesser(a.reach, b.reach) if a.reach > 0.0 else b.reach
    precision = size * (tol.CURVED_PRECISION if is_curved else tol.FLAT_PRECISION)
    simplex.count = 0
    nearest = _add(simplex, a, b, hint)
    simplex.count, simplex.witness = 1, simplex.on_a[0]
    normal, separation, distance = hint, -math.inf, length(nearest)
    for _ in range(_MOST_STEPS):
        if distance <= 1e-12 * (a.reach + b.reach):
            break
        toward = nearest * (-1.0 / distance)
        gap = -dot(_add(simplex, a, b, toward), toward)
        if gap > separation:
            normal, separation = toward, gap
        if separation - radii > enough or distance - separation <= precision:
            break
        simplex.count += 1
        nearest = _reduce(simplex)
        if length(nearest) >= distance:  # Rounding has the last word.
            break
        distance = length(nearest)
    if separation <= 0.0:
        normal, separation = _expand(simplex, a, b, precision, normal, separation)
    return Axis(
        normal, separation - radii, a.position + simplex.witness + normal * radius_of(a), True
    )


@kernel
def _complete(simplex: Simplex, a: Convex, b: Convex) -> Vec:
    """Make it a tetrahedron. If the set is flat, that fails, and this returns its normal."""
    points, least = simplex.points, 1e-10 * (a.reach + b.reach)
    while simplex.count < 4:
        first, second = X, Y
        if simplex.count == 2:
            first = tangent(unit(points[1] - points[0]))
            second = cross(unit(points[1] - points[0]), first)
        elif simplex.count == 3:
            first = second = unit(cross(points[1] - points[0], points[2] - points[0]))
        best, most = first, 0.0
        for way in range(6 if simplex.count == 1 else 4 if simplex.count == 2 else 2):
            toward = (first if way < 2 else second if way < 4 else Z) * (1.0 - 2.0 * (way & 1))
            gain = dot(_add(simplex, a, b, toward) - points[0], toward)
            if gain > most:
                best, most = toward, gain
        if most <= least:
            return first if squared(first) > 0.5 else Z
        _add(simplex, a, b, best)
        simplex.count += 1
    return ZERO


@kernel
def _add_facet(simplex: Simplex, i: int, j: int, k: int) -> None:
    facet, points = simplex.facets.append(), simplex.points
    facet.corners[0], facet.corners[1], facet.corners[2] = i, j, k
    facet.normal = unit(cross(points[j] - points[i], points[k] - points[i]))
    facet.level = dot(facet.normal, points[i]) if squared(facet.normal) > 0.5 else math.inf


@kernel
def _expand(
    simplex: Simplex, a: Convex, b: Convex, precision: float, normal: Vec, separation: float
) -> tuple[Vec, float]:
    flat = _complete(simplex, a, b)
    if squared(flat) > 0.0:
        return flat, 0.0
    points, facets = simplex.points, simplex.facets
    is_right = dot(cross(points[1] - points[0], points[2] - points[0]), points[3] - points[0]) < 0.0
    j, k = 1 if is_right else 2, 2 if is_right else 1
    facets.clear()
    _add_facet(simplex, 0, j, k)
    _add_facet(simplex, j, 0, 3)
    _add_facet(simplex, k, j, 3)
    _add_facet(simplex, 0, k, 3)
    level = 0.0
    for _ in range(_MOST_STEPS):
        nearest, level = 0, math.inf
        for index in range(len(facets)):
            if facets[index].level < level:
                nearest, level = index, facets[index].level
        toward = facets[nearest].normal if level < math.inf else normal
        point = _add(simplex, a, b, toward)
        if -dot(point, toward) > separation:
            normal, separation = toward, -dot(point, toward)
        if -separation - level <= precision or not _grow(simplex, nearest, 0.01 * precision):
            break
    least = math.inf
    for index in range(len(facets)):  # A flat side may be several facets.
        if facets[index].level <= level + 1e3 * precision:
            i, j, k = facets[index].corners[0], facets[index].corners[1], facets[index].corners[2]
            point, shares = nearest_in_triangle(points[i], points[j], points[k])
            if squared(point) < least:
                on_a = Mat(simplex.on_a[i], simplex.on_a[j], simplex.on_a[k])
                least, simplex.witness = squared(point), combine(on_a, shares)
    return normal, separation


@kernel
def _grow(simplex: Simplex, first: int, flat: float) -> bool:
    """Replace the facets that the newest point sees, spreading from the first. False if rounding
    has torn the polytope. Those that it lies level with go too, or it would make slivers."""
    facets, rim, point = simplex.facets, simplex.rim, simplex.points[simplex.count]
    rim.clear()
    _see(rim, facets[first])
    seen, before = 1, 0
    while seen > before:
        before = seen
        for index in range(len(facets)):
            facet = facets[index]
            if (
                not facet.is_seen
                and dot(facet.normal, point) > facet.level - flat
                and _borders(rim, facet)
            ):
                _see(rim, facet)
                seen += 1
    if not 3 <= len(rim) <= seen + 2:
        return False
    for index in range(len(facets) - 1, -1, -1):
        if facets[index].is_seen:
            facets[index] = facets[len(facets) - 1]
            facets.resize(len(facets) - 1)
    for index in range(len(rim)):
        _add_facet(simplex, rim[index] >> 8, rim[index] & 255, simplex.count)
    simplex.count += 1
    return True


@inline
def _place_on(rim: Table[int], facet: Facet, side: int) -> int:
    """Of the edge that runs against this side, or -1."""
    edge = facet.corners[side + 1 if side < 2 else 0] * 256 + facet.corners[side]
    index = len(rim) - 1
    while index >= 0 and rim[index] != edge:
        index -= 1
    return index


@kernel
def _borders(rim: Table[int], facet: Facet) -> bool:
    return (
        _place_on(rim, facet, 0) >= 0
        or _place_on(rim, facet, 1) >= 0
        or _place_on(rim, facet, 2) >= 0
    )


@kernel
def _see(rim: Table[int], facet: Facet) -> None:
    """An edge between two seen facets is not on the rim."""
    facet.is_seen = True
    for side in range(3):
        place = _place_on(rim, facet, side)
        if place < 0:
            rim.push(facet.corners[side] * 256 + facet.corners[side + 1 if side < 2 else 0])
        else:
            rim[place] = rim[len(rim) - 1]
            rim.resize(len(rim) - 1)
