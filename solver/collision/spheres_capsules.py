"""Axes and points in closed form for balls and capsules."""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import (
    TINY,
    Vec,
    clamp,
    cross,
    dot,
    greater,
    length,
    nearest_on_segments,
    reject,
    squared,
    tangent,
    unit,
)
from ..compiling import Table, kernel, record
from ..shapes.piece import Kind
from .convex_support import Axis, Convex, half_axis_of, is_ball


@record
class ClipPoint:
    """A contact point, before it is part of a manifold."""

    on_a: Vec
    separation: float


@kernel
def add_clip_point(clip_points: Table[ClipPoint], on_a: Vec, separation: float) -> None:
    clip_point = clip_points.append()
    clip_point.on_a, clip_point.separation = on_a, separation


@kernel
def round_round(a: Convex, b: Convex) -> Axis:
    stem_a, stem_b, offset = half_axis_of(a), half_axis_of(b), b.position - a.position
    on_a, on_b = nearest_on_segments(stem_b - stem_a - offset, stem_a * 2.0, stem_b * 2.0)
    core = stem_a * (2.0 * on_a - 1.0)
    between, radii = offset + stem_b * (2.0 * on_b - 1.0) - core, a.half.x + b.half.x
    normal = unit(between)
    if length(between) <= 1e-9 * radii:  # The cores meet, so only a way across both parts them.
        across = cross(stem_a, stem_b)
        normal = tangent(b.axes.y if is_ball(a) else a.axes.y)
        if length(across) > 1e-9 * a.half.y * b.half.y:
            normal = unit(across)
    return Axis(normal, length(between) - radii, a.position + core + normal * a.half.x, True)


@kernel
def side_by_side(a: Convex, b: Convex, axis: Axis, clip_points: Table[ClipPoint]) -> None:
    """The ends of the stretch over which two capsules or cylinders lie along each other."""
    stem_a, stem_b, offset = half_axis_of(a), half_axis_of(b), b.position - a.position
    square_a, square_b, shared = squared(stem_a), squared(stem_b), dot(stem_a, stem_b)
    if shared * shared <= tol.SIDE_BY_SIDE * square_a * square_b:
        return
    for end in range(2):
        tip = offset + stem_b * (2.0 * end - 1.0)
        on_a = stem_a * clamp(dot(tip, stem_a) / square_a, -1.0, 1.0)
        on_b = offset + stem_b * clamp(dot(on_a - offset, stem_b) / square_b, -1.0, 1.0)
        outward = on_b - on_a + axis.normal * (1e-6 * a.half.x)  # The cores may meet.
        point = a.position + on_a + unit(outward) * a.half.x
        if length(point - axis.witness) > tol.SAME_POINT * a.half.x:
            gap = length(on_b - on_a) - a.half.x - b.half.x
            add_clip_point(clip_points, point, greater(gap, axis.separation))


@kernel
def ball_revolved(ball: Convex, shape: Convex) -> Axis:
    """In the plane through the axis, the way out is by a cap, the side, or a rim or the tip."""
    offset, radius, height = ball.position - shape.position, shape.half.x, shape.half.y
    across = reject(offset, shape.axes.y)
    radial = unit(across) if length(across) > 1e-9 * radius else shape.axes.x
    centre = Vec(length(across), dot(offset, shape.axes.y), 0.0)
    foot = Vec(radius, -height, 0.0)
    top = Vec(radius if shape.kind == Kind.CYLINDER else 0.0, height, 0.0)
    side = top - foot
    away = centre - foot - side * clamp(dot(centre - foot, side) / (squared(side) + TINY), 0.0, 1.0)
    best, most = side, -math.inf
    for index in range(4):
        way = Vec(0.0, 2.0 * index - 1.0, 0.0) if index < 2 else Vec(side.y, -side.x, 0.0)
        way = unit(away if index == 3 else way)
        gap = dot(way, centre) - greater(dot(way, foot), dot(way, top))
        if gap > most and way.x >= 0.0 and squared(way) > 0.5:
            best, most = way, gap
    normal = -(radial * best.x + shape.axes.y * best.y)
    return Axis(normal, most - ball.half.x, ball.position + normal * ball.half.x, True)
