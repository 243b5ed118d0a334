"""The 2D kernel. As in Box2D, every shape is a convex polygon grown by a radius.

A circle has one corner, and a capsule or a line two. `depth` is the plane's normal.
"""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import (
    ZERO,
    Vec,
    clamp,
    cross,
    dot,
    greater,
    length,
    lesser,
    reject,
    squared,
    tangent,
    unit,
)
from ..compiling import Table, inline, kernel
from ..shapes.piece import Kind
from .convex_support import Axis, Convex, is_ball, radius_of
from .spheres_capsules import ClipPoint, add_clip_point


@inline
def _frame(shape: Convex, depth: Vec) -> tuple[Vec, Vec]:
    """Where its own X and Y lie. Animation can turn it edge-on, or face down."""
    right = shape.axes.x
    if abs(dot(right, depth)) > 1e-12:
        right = unit(reject(right, depth) + tangent(depth) * 1e-15)
    up = cross(depth, right)
    return right, -up if dot(up, shape.axes.y) < 0.0 else up


@kernel
def outline_of(shape: Convex, depth: Vec, offset: Vec, corners: Table[Vec]) -> None:
    """Anticlockwise about the depth, as if it stood at `offset`."""
    (right, up), half = _frame(shape, depth), shape.half
    corners.clear()
    if shape.kind == Kind.ROUND:
        corners.push(offset - up * (half.y - half.x))
        if not is_ball(shape):
            corners.push(offset + up * (half.y - half.x))
    elif shape.kind == Kind.BOX:
        right, up = right * half.x, cross(depth, right) * half.y
        corners.resize(4)
        corners[0], corners[1] = offset - right - up, offset + right - up
        corners[2], corners[3] = offset + right + up, offset - right + up
    else:
        vertices = shape.geometry.vertices
        is_face_up = dot(cross(right, up), depth) > 0.0
        for index in range(len(vertices)):
            vertex = vertices[index if is_face_up else len(vertices) - 1 - index]
            corners.push(offset + right * vertex.x + up * vertex.y)


@inline
def _side(corners: Table[Vec], index: int) -> Vec:
    return corners[index + 1 if index + 1 < len(corners) else 0] - corners[index]


@inline
def _lowest(corners: Table[Vec], normal: Vec) -> float:
    least = math.inf
    for index in range(len(corners)):
        least = lesser(least, dot(corners[index], normal))
    return least


@kernel
def _best_side(own: Table[Vec], other: Table[Vec], depth: Vec) -> tuple[Vec, float]:
    best, most = ZERO, -math.inf
    for index in range(len(own) if len(own) > 1 else 0):
        normal = unit(cross(_side(own, index), depth))
        gap = _lowest(other, normal) - dot(own[index], normal)
        if gap > most:
            best, most = normal, gap
    return best, most


@kernel
def planar_separation(a: Convex, b: Convex, normal: Vec, depth: Vec, corners: Table[Vec]) -> float:
    outline_of(a, depth, ZERO, corners)
    gap = _lowest(corners, -normal) - radius_of(a) - radius_of(b)
    outline_of(b, depth, reject(b.position - a.position, depth), corners)
    return gap + _lowest(corners, normal)


@kernel
def planar_axis(a: Convex, b: Convex, depth: Vec, own: Table[Vec], other: Table[Vec]) -> Axis:
    """The best of both shapes' normals, and for a round one the way between the nearest corners."""
    outline_of(a, depth, ZERO, own)
    outline_of(b, depth, reject(b.position - a.position, depth), other)
    normal, gap = _best_side(own, other, depth)
    back, back_gap = _best_side(other, own, depth)
    if back_gap > gap:
        normal, gap = -back, back_gap
    if a.kind == Kind.ROUND:
        nearest = other[0] - own[0]
        for i in range(len(own)):
            for j in range(len(other)):
                if squared(other[j] - own[i]) < squared(nearest):
                    nearest = other[j] - own[i]
        way = unit(nearest) if length(nearest) > 1e-20 else tangent(depth)
        between = _lowest(other, way) + _lowest(own, -way)
        if between > gap:
            normal, gap = way, between
    return Axis(normal, gap - radius_of(a) - radius_of(b), ZERO, False)


@kernel
def _leading(corners: Table[Vec], toward: Vec, across: Vec, depth: Vec) -> tuple[Vec, Vec]:
    """The ends of the side that faces that way, the leading one first: x along, y across."""
    best, most = 0, -math.inf
    for index in range(len(corners)):
        facing = dot(unit(cross(_side(corners, index), depth)), toward)
        if facing > most:
            best, most = index, facing
    start, end = corners[best], corners[best] + _side(corners, best)
    start = Vec(dot(start, toward), dot(start, across), 0.0)
    end = Vec(dot(end, toward), dot(end, across), 0.0)
    return (start, end) if start.x >= end.x else (end, start)


@inline
def _height(start: Vec, end: Vec, across: float, slop: float) -> float:
    """A side that is seen end-on has the height of its start."""
    along = end - start
    share = (across - start.y) * along.y / (along.y * along.y + 1e-12 * slop * slop)
    return start.x + clamp(share, 0.0, 1.0) * along.x


@kernel
def planar_clip_points(
    a: Convex,
    b: Convex,
    axis: Axis,
    slop: float,
    depth: Vec,
    own: Table[Vec],
    other: Table[Vec],
    clip_points: Table[ClipPoint],
) -> None:
    """The two ends of the stretch over which the leading sides face each other."""
    normal, across = axis.normal, cross(depth, axis.normal)
    if is_ball(a) and b.kind != Kind.EDGE:
        add_clip_point(clip_points, a.position + normal * a.half.x, axis.separation)
        return
    outline_of(a, depth, ZERO, own)
    outline_of(b, depth, reject(b.position - a.position, depth), other)
    start_a, end_a = _leading(own, normal, across, depth)
    start_b, end_b = _leading(other, -normal, across, depth)
    low = greater(lesser(start_a.y, end_a.y), lesser(start_b.y, end_b.y))
    high = lesser(greater(start_a.y, end_a.y), greater(start_b.y, end_b.y))
    if low > high + 0.01 * slop and axis.separation >= 0.0:
        return
    for end in range(2):
        place = high if end else low
        height = _height(start_a, end_a, place, slop) + radius_of(a)
        gap = -_height(start_b, end_b, place, slop) - radius_of(b) - height
        if end and high - low <= slop:  # They are one point, at the deeper of the two.
            if gap >= clip_points[len(clip_points) - 1].separation:
                return
            clip_points.resize(len(clip_points) - 1)
        add_clip_point(clip_points, a.position + normal * height + across * place, gap)


@kernel
def hide_corner(a: Convex, link: Convex, axis: Axis, depth: Vec) -> tuple[Axis, bool]:
    """`hide_seam` for a link of a chain."""
    (right, up), outward = _frame(link, depth), -axis.normal
    lead = -2.0 * dot(right, outward)
    end, offset = 0 if lead > 0.0 else 1, reject(link.position - a.position, depth)
    corner = offset + right * link.geometry.vertices[end].x
    inward = right * (-2.0 * link.geometry.vertices[end].x)
    before = link.geometry.corners[end]
    wing = offset + right * before.x + up * before.y - corner
    if length(wing) < 1e-9 * link.reach:
        return axis, False
    if abs(lead) <= 2e-7 or dot(wing, outward) <= 1e-5 * length(wing):
        return axis, False
    fold = dot(cross(wing, inward), depth)
    is_level = abs(fold) <= tol.LEVEL_FOLD * length(wing) * length(inward)
    # Seen from inside a cliff's edge, it is the neighbour that A lies against. A is at the origin.
    shielded = not is_level and dot(cross(corner, wing), depth) * fold < 0.0
    shielded = shielded and dot(cross(corner, inward), depth) * fold < 0.0
    normal = unit(cross(depth, wing if shielded else inward))
    return Axis(
        normal * math.copysign(1.0, dot(normal, corner)), math.inf, ZERO, False
    ), not is_level
