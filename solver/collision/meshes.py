"""What is special to triangle meshes: finding the triangles, and not feeling their seams."""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.sorting import Keyed
from ..algebra.vec import (
    TINY,
    ZERO,
    Mat,
    Vec,
    combine,
    component,
    cross,
    dot,
    greater,
    largest,
    length,
    lesser,
    nearest_on_segments,
    row,
    smallest,
    squared,
    unit,
)
from ..compiling import Table, inline, kernel
from ..shapes.aabb_tree import around, grown, search
from ..shapes.geometry import Geometry
from ..shapes.piece import Kind
from .convex_support import (
    Axis,
    Convex,
    extents_of,
    half_axis_of,
    is_ball,
    radius_of,
    support,
    triangle_normal,
)
from .gjk import nearest_in_triangle


@kernel
def find_triangles(
    shape: Convex, mesh: Convex, motion: Vec, margin: float, found: Table[Keyed]
) -> None:
    """Those near the shape's path."""
    axes = Mat(mesh.axes @ shape.axes.x, mesh.axes @ shape.axes.y, mesh.axes @ shape.axes.z)
    box = around(mesh.axes @ (shape.position - mesh.position), extents_of(shape, axes))
    search(mesh.geometry.tree, grown(box, margin), mesh.axes @ motion, found)


@inline
def _vertex(mesh: Geometry, index: int, elapsed: float) -> Vec:
    if len(mesh.velocities):
        return mesh.vertices[index] + mesh.velocities[index] * elapsed
    return mesh.vertices[index]


@inline
def _corners(mesh: Geometry, indices: Table[int], triangle: int, elapsed: float) -> Mat:
    return Mat(
        _vertex(mesh, indices[3 * triangle], elapsed),
        _vertex(mesh, indices[3 * triangle + 1], elapsed),
        _vertex(mesh, indices[3 * triangle + 2], elapsed),
    )


@inline
def corner_velocities(mesh: Convex, triangle: int) -> Mat:
    """What its deforming alone gives them, in world space."""
    velocities, triangles = mesh.geometry.velocities, mesh.geometry.triangles
    return Mat(
        combine(mesh.axes, velocities[triangles[3 * triangle]]),
        combine(mesh.axes, velocities[triangles[3 * triangle + 1]]),
        combine(mesh.axes, velocities[triangles[3 * triangle + 2]]),
    )


@inline
def deforms(shape: Convex) -> bool:
    return shape.kind == Kind.MESH and len(shape.geometry.velocities) > 0


@kernel
def place_triangle(mesh: Convex, index: int, elapsed: float, triangle: Convex) -> None:
    """As it is that many seconds into the tick."""
    corners = _corners(mesh.geometry, mesh.geometry.triangles, index, elapsed)
    middle = (corners.x + corners.y + corners.z) * (1.0 / 3.0)
    a, b, c = corners.x - middle, corners.y - middle, corners.z - middle
    triangle.kind = Kind.MESH
    triangle.position = mesh.position + combine(mesh.axes, middle)
    triangle.axes = Mat(combine(mesh.axes, a), combine(mesh.axes, b), combine(mesh.axes, c))
    triangle.reach = math.sqrt(largest(Vec(squared(a), squared(b), squared(c))))


@kernel
def surface_motion(
    mesh: Convex, index: int, elapsed: float, point: Vec, triangle: Convex
) -> tuple[Vec, Vec]:
    """The velocity that deforming gives a point of a triangle, and its spin about the normal."""
    place_triangle(mesh, index, elapsed, triangle)
    corners = triangle.axes
    velocities = corner_velocities(mesh, index)
    offset = triangle.position - point
    _, shares = nearest_in_triangle(corners.x + offset, corners.y + offset, corners.z + offset)
    # Stokes: the flow around a triangle's rim is twice its spin times its area.
    around_rim = 0.5 * (
        dot(velocities.x, corners.y - corners.z)
        + dot(velocities.y, corners.z - corners.x)
        + dot(velocities.z, corners.x - corners.y)
    )
    normal = cross(corners.y - corners.x, corners.z - corners.x)
    return combine(velocities, shares), normal * (around_rim / (squared(normal) + TINY))


@kernel
def over_triangle(shape: Convex, triangle: Convex, enough: float) -> Axis:
    """The triangle's normal, with a witness if that is the true axis. For a ball, and mostly for
    a capsule, it goes on to find the true one."""
    corners = triangle.axes
    offset = triangle.position - shape.position
    radius = radius_of(shape)
    face = triangle_normal(corners)
    normal = face * math.copysign(1.0, dot(face, offset))
    if is_ball(shape):
        nearest, _ = nearest_in_triangle(corners.x + offset, corners.y + offset, corners.z + offset)
        if length(nearest) > 1e-13 * triangle.reach:
            normal = unit(nearest)
        return Axis(normal, length(nearest) - radius, shape.position + normal * radius, True)
    lowest = support(shape, normal)
    height, room = dot(offset - lowest, normal), 0.01 * smallest(shape.half)
    for side in range(3 if height - radius <= enough else 0):
        start = row(corners, side)
        inward = unit(cross(face, row(corners, side + 1 if side < 2 else 0) - start))
        room = lesser(room, dot(inward, lowest - offset - start))
    is_true = room >= greater(-height, 0.0) or height - radius > enough
    if not is_true and shape.kind == Kind.ROUND and height > 1e-6 * radius:
        return _beside_triangle(shape, triangle)
    return Axis(normal, height - radius, shape.position + lowest + normal * radius, is_true)


@kernel
def _beside_triangle(capsule: Convex, triangle: Convex) -> Axis:
    """Its core is clear of the triangle's plane, and nearest to an edge."""
    corners = triangle.axes
    offset = triangle.position - capsule.position
    stem = half_axis_of(capsule)
    core, between, least = ZERO, ZERO, math.inf
    for side in range(3):
        start = row(corners, side) + offset
        along = row(corners, side + 1 if side < 2 else 0) - row(corners, side)
        on_core, on_edge = nearest_on_segments(-stem - start, stem * 2.0, along)
        point = stem * (2.0 * on_core - 1.0)
        way = start + along * on_edge - point
        if squared(way) < least:
            core, between, least = point, way, squared(way)
    normal, radius = unit(between), capsule.half.x
    return Axis(normal, length(between) - radius, capsule.position + core + normal * radius, True)


@kernel
def hide_seam(a: Convex, mesh: Convex, index: int, elapsed: float, axis: Axis) -> tuple[Axis, bool]:
    """Give the face's normal to a contact on an edge or a corner that a neighbour covers.

    The normal of a real contact has the whole surface around that place behind it. A changed axis
    has no witness and no separation. Also returns whether it lies on a fold.
    """
    corners = _corners(mesh.geometry, mesh.geometry.triangles, index, elapsed)
    wings = _corners(mesh.geometry, mesh.geometry.wings, index, elapsed)
    outward, normal = mesh.axes @ -axis.normal, triangle_normal(corners)
    if abs(dot(normal, outward)) >= 1.0 - 1e-12:
        return axis, False
    heights = corners @ outward
    sides = Vec(
        length(corners.y - corners.x), length(corners.z - corners.y), length(corners.x - corners.z)
    )
    top = largest(heights)
    # A curved shape's normal is less exact than a polytope's.
    least = top - (1e-4 if a.kind == Kind.CYLINDER or a.kind == Kind.CONE else 1e-7) * largest(
        sides
    )
    hidden, in_sheet, touched = False, True, False
    for side in range(3):
        # A side is touched unless the corner across from it leads.
        if component(heights, side - 1 if side else 2) <= least:
            span = row(wings, side) - row(corners, side)
            hidden |= dot(row(wings, side), outward) > top + 1e-5 * component(sides, side)
            in_sheet &= abs(dot(span, normal)) < tol.LEVEL_FOLD * length(span)
            touched = True
    # Around a corner in a flat sheet, the part that rises may be beyond the two neighbours.
    in_sheet &= touched
    if not (hidden or in_sheet):
        return axis, False
    # A long body's centre may lie under the plane of the triangle that its end rests on.
    depth = -dot(normal, outward)
    if abs(depth) < tol.ALONG_SURFACE:
        depth = dot(normal, corners.x - mesh.axes @ (a.position - mesh.position))
    normal *= math.copysign(1.0, depth)
    return Axis(combine(mesh.axes, normal), math.inf, ZERO, False), not in_sheet
