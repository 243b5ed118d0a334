"""Axes in closed form where one shape is a box."""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import (
    ZERO,
    Mat,
    Vec,
    absolute,
    combine,
    component,
    cross,
    dot,
    greater,
    highest,
    largest,
    lesser,
    longest_axis,
    lowest,
    nearest_on_segments,
    row,
    smallest,
    squared,
    unit,
)
from ..compiling import inline, kernel
from .convex_support import Axis, Convex, radius_of, support


@kernel
def box_box(a: Convex, b: Convex, enough: float) -> Axis:
    """The best of the fifteen separating axes. Only a pair of edges gives a witness."""
    offset = b.position - a.position
    turn = Mat(b.axes @ a.axes.x, b.axes @ a.axes.y, b.axes @ a.axes.z)
    size = Mat(absolute(turn.x), absolute(turn.y), absolute(turn.z))
    seen = b.axes @ offset
    over_a = absolute(a.axes @ offset) - a.half - size @ b.half
    over_b = absolute(seen) - b.half - combine(size, a.half)
    gap = greater(largest(over_a), largest(over_b))
    normal = row(a.axes, longest_axis(over_a))
    if largest(over_b) > largest(over_a):
        normal = row(b.axes, longest_axis(over_b))
    best = gap + tol.FACE_PREFERENCE * smallest(lowest(a.half, b.half))
    own = -1
    other = -1
    for i in range(3 if gap <= enough else 0):
        # In B's frame, each entry is for this axis of A crossed with one of B's.
        j, k = i + 1 if i < 2 else 0, i - 1 if i > 0 else 2
        along, h = row(turn, i), b.half
        s = absolute(along)
        gaps = absolute(cross(seen, along))
        gaps -= row(size, k) * component(a.half, j) + row(size, j) * component(a.half, k)
        gaps -= Vec(h.y * s.z + h.z * s.y, h.z * s.x + h.x * s.z, h.x * s.y + h.y * s.x)
        gaps = Vec(_per_sine(gaps.x, s.x), _per_sine(gaps.y, s.y), _per_sine(gaps.z, s.z))
        if largest(gaps) > best:
            best, own, other = largest(gaps), i, longest_axis(gaps)
    if own < 0:
        return Axis(normal * math.copysign(1.0, dot(normal, offset)), gap, ZERO, False)
    normal = unit(cross(row(a.axes, own), row(b.axes, other)))
    normal *= math.copysign(1.0, dot(normal, offset))
    start_a, along_a = _edge(a, own, normal)
    start_b, along_b = _edge(b, other, -normal)
    share, _ = nearest_on_segments(start_a - start_b - offset, along_a, along_b)
    return Axis(normal, best, a.position + start_a + along_a * share, best < 0.0)


@inline
def _per_sine(gap: float, cosine: float) -> float:
    square = 1.0 - cosine * cosine
    return gap / math.sqrt(square) if square > tol.PARALLEL * tol.PARALLEL else -math.inf


@inline
def _edge(box: Convex, axis: int, toward: Vec) -> tuple[Vec, Vec]:
    """The start of the leading edge along that axis, and the way to its end."""
    corner, along = support(box, toward), row(box.axes, axis)
    return corner, along * (-2.0 * dot(corner, along))


@kernel
def ball_box(ball: Convex, box: Convex) -> Axis:
    centre, radius = box.axes @ (ball.position - box.position), ball.half.x
    away = centre - lowest(highest(centre, -box.half), box.half)
    beyond = absolute(centre) - box.half
    if squared(away) > 1e-40:
        normal, height = -combine(box.axes, unit(away)), math.sqrt(squared(away))
    else:
        face, height = longest_axis(beyond), largest(beyond)
        normal = row(box.axes, face) * -math.copysign(1.0, component(centre, face))
    return Axis(normal, height - radius, ball.position + normal * radius, True)


@kernel
def over_face(shape: Convex, box: Convex, enough: float) -> Axis:
    """The normal of the box's nearest face, with a witness if that is the true axis.

    It is, when the shape's lowest point lies well within that face, as it does on a floor.
    """
    centre = box.axes @ (shape.position - box.position)
    face = longest_axis(absolute(centre) - box.half)
    side = math.copysign(1.0, component(centre, face))
    normal = row(box.axes, face) * -side
    lowest_point = support(shape, normal)
    point = centre + box.axes @ lowest_point
    height = side * component(point, face) - component(box.half, face)
    room = box.half - absolute(point)
    room_aside = lesser(component(room, (face + 1) % 3), component(room, (face + 2) % 3))
    is_true = lesser(room_aside, component(box.half, face)) >= greater(-height, 0.0)
    radius = radius_of(shape)
    witness = shape.position + lowest_point + normal * radius
    return Axis(normal, height - radius, witness, is_true or height - radius > enough)
