"""A convex shape where it stands, and what the narrow phase asks of one."""

from __future__ import annotations

import math
from typing import Annotated

from ..algebra import tolerances as tol
from ..algebra.vec import (
    TINY,
    Mat,
    Vec,
    absolute,
    combine,
    component,
    cross,
    dot,
    length,
    longest_axis,
    row,
    unit,
)
from ..compiling import SHARED, Table, inline, kernel, record, value
from ..shapes.geometry import Geometry, facing_at, leading_vertex
from ..shapes.piece import Kind

_CAP_CORNERS = 16


@record
class Convex:
    """Of the kind MESH it is one triangle, whose corners, from `position`, stand in `axes`."""

    kind: int
    position: Vec
    axes: Mat
    half: Vec
    reach: float
    geometry: Annotated[Geometry, SHARED]


@value
class Axis:
    """The direction that best separates A from B."""

    normal: Vec
    """From A to B."""
    separation: float
    """Along the normal, negative in overlap. Never more than the true distance."""
    witness: Vec
    """A's nearest or deepest point."""
    has_witness: bool


@inline
def radius_of(shape: Convex) -> float:
    """A round shape is a segment, its core, grown by this."""
    return shape.half.x if shape.kind == Kind.ROUND else 0.0


@inline
def half_axis_of(shape: Convex) -> Vec:
    """From the middle to one end of its core, or of a cylinder's axis."""
    return shape.axes.y * (shape.half.y - radius_of(shape))


@inline
def is_ball(shape: Convex) -> bool:
    return shape.kind == Kind.ROUND and shape.half.y == shape.half.x


@inline
def is_revolved(shape: Convex) -> bool:
    return shape.kind == Kind.CYLINDER or shape.kind == Kind.CONE


@inline
def extents_of(shape: Convex, axes: Mat) -> Vec:
    """Half the size of a box around it, if its axes are these."""
    if shape.kind == Kind.ROUND:
        radius = shape.half.x
        return absolute(axes.y) * (shape.half.y - radius) + Vec(radius, radius, radius)
    return combine(Mat(absolute(axes.x), absolute(axes.y), absolute(axes.z)), shape.half)


@inline
def triangle_normal(corners: Mat) -> Vec:
    return unit(cross(corners.y - corners.x, corners.z - corners.x))


@kernel
def support(shape: Convex, toward: Vec) -> Vec:
    """The point of its core that lies farthest that way, from its position."""
    local, half = shape.axes @ toward, shape.half
    if shape.kind == Kind.MESH:
        return row(shape.axes, longest_axis(local))
    if shape.kind == Kind.ROUND:
        return shape.axes.y * math.copysign(half.y - half.x, local.y)
    if shape.kind == Kind.HULL:
        point = leading_vertex(shape.geometry, local)
    elif shape.kind == Kind.BOX:
        point = Vec(
            math.copysign(half.x, local.x),
            math.copysign(half.y, local.y),
            math.copysign(half.z, local.z),
        )
    else:
        across = math.sqrt(local.x * local.x + local.z * local.z)
        rim = half.x / (across + TINY)
        point = Vec(local.x * rim, math.copysign(half.y, local.y), local.z * rim)
        if shape.kind == Kind.CONE:
            is_tip = 2.0 * half.y * local.y > half.x * across
            point = Vec(0.0, half.y, 0.0) if is_tip else Vec(point.x, -half.y, point.z)
    return combine(shape.axes, point)


@inline
def separation_along(a: Convex, b: Convex, normal: Vec) -> float:
    between = b.position - a.position + support(b, -normal) - support(a, normal)
    return dot(between, normal) - radius_of(a) - radius_of(b)


@kernel
def leading_face(shape: Convex, toward: Vec, offset: Vec, corners: Table[Vec]) -> Vec:
    """Fills in the face that leads that way, as if it stood at `offset`, and returns its normal.

    Corners run anticlockwise from outside. A core or a curved side is a segment.
    """
    axes, half = shape.axes, shape.half
    local = axes @ toward
    corners.clear()
    if shape.kind == Kind.ROUND:
        corners.push(offset - half_axis_of(shape))
        corners.push(offset + half_axis_of(shape))
        return toward
    if shape.kind == Kind.MESH:
        normal = triangle_normal(axes)
        is_front = dot(normal, toward) >= 0.0
        corners.push(offset + axes.x)
        corners.push(offset + (axes.y if is_front else axes.z))
        corners.push(offset + (axes.z if is_front else axes.y))
        return normal if is_front else -normal
    if shape.kind == Kind.HULL:
        return _hull_face(shape, local, offset, corners)
    if shape.kind != Kind.BOX:
        return _revolved_face(shape, local, offset, corners)
    face = longest_axis(absolute(local))
    side = math.copysign(1.0, component(local, face))
    second = face + 1 if face < 2 else 0
    normal = row(axes, face) * side
    middle = offset + normal * component(half, face)
    first = row(axes, second) * (side * component(half, second))
    other = row(axes, 3 - face - second) * component(half, 3 - face - second)
    corners.resize(4)
    corners[0], corners[1] = middle + first + other, middle - first + other
    corners[2], corners[3] = middle - first - other, middle + first - other
    return normal


@kernel
def _hull_face(shape: Convex, toward: Vec, offset: Vec, corners: Table[Vec]) -> Vec:
    hull = shape.geometry
    best = facing_at(hull, leading_vertex(hull, toward), toward, 1e-4 * shape.reach)
    for index in range(hull.face_starts[best], hull.face_starts[best + 1]):
        corners.push(offset + combine(shape.axes, hull.corners[index]))
    return combine(shape.axes, hull.faces[best].normal)


@kernel
def _revolved_face(shape: Convex, toward: Vec, offset: Vec, corners: Table[Vec]) -> Vec:
    """It is turned about its axis to face the contact, so that spinning meets no bumps."""
    axis, radius, height = shape.axes.y, shape.half.x, shape.half.y
    across = length(Vec(toward.x, 0.0, toward.z))
    radial = shape.axes.x
    if across > 1e-5:
        radial = (radial * toward.x + shape.axes.z * toward.z) * (1.0 / across)
    top = radius if shape.kind == Kind.CYLINDER else 0.0
    slant = unit(Vec(2.0 * height, radius - top, 0.0))
    on_cap = abs(toward.y) if top > 0.0 else -toward.y
    if on_cap <= slant.x * across + slant.y * toward.y:
        corners.push(offset + radial * radius - axis * height)
        corners.push(offset + radial * top + axis * height)
        return radial * slant.x + axis * slant.y
    normal = axis * math.copysign(1.0, toward.y)
    aside = cross(normal, radial)
    # Spin would seem to bring down the neighbours of a tilted cap's lowest point.
    count = _CAP_CORNERS if on_cap > tol.FLAT_CAP else 4
    cosine, sine = math.cos(math.tau / count), math.sin(math.tau / count)
    spoke = Vec(radius, 0.0, 0.0)
    for _ in range(count):
        corners.push(offset + normal * height + radial * spoke.x + aside * spoke.y)
        spoke = Vec(spoke.x * cosine - spoke.y * sine, spoke.x * sine + spoke.y * cosine, 0.0)
    return normal
