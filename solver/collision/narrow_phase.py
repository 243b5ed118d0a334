"""Two convex shapes: the axis that best separates them, and their contact points along it.

The two are apart, as in Jolt, since sweeps and queries need only the first. A is of the lower kind.
"""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import ZERO, Vec, cross, dot, greater, is_zero, lerp, lesser, squared, unit
from ..compiling import Table, inline, kernel, record
from ..shapes.piece import Kind
from .boxes import ball_box, box_box, over_face
from .convex_support import (
    Axis,
    Convex,
    is_ball,
    is_revolved,
    leading_face,
    radius_of,
    separation_along,
)
from .gjk import Simplex, search_axis
from .meshes import over_triangle
from .planar import planar_axis, planar_clip_points
from .spheres_capsules import ClipPoint, add_clip_point, ball_revolved, round_round, side_by_side


@record
class NarrowPhase:
    depth: Vec
    """The normal of a 2D world's plane. Zero in 3D."""
    elapsed: float
    """Seconds into the tick, for meshes that deform."""
    clip_points: Table[ClipPoint]
    moved: Convex
    """A, where `conservative_advance` left it."""
    triangle: Convex
    simplex: Simplex
    face_a: Table[Vec]
    face_b: Table[Vec]
    clipped: Table[Vec]


@kernel
def find_axis(work: NarrowPhase, a: Convex, b: Convex, enough: float, hint: Vec) -> Axis:
    """Beyond the distance `enough`, any separating axis will do. `hint` is a guess, or zero."""
    are_discs = is_ball(a) and is_ball(b) and squared(b.position - a.position) > 1e-30
    if not (is_zero(work.depth) or are_discs):
        return planar_axis(a, b, work.depth, work.face_a, work.face_b)
    if b.kind == Kind.ROUND:
        return round_round(a, b)
    if a.kind == Kind.BOX and b.kind == Kind.BOX:
        return box_box(a, b, enough)
    if is_ball(a) and b.kind == Kind.BOX:
        return ball_box(a, b)
    if is_ball(a) and is_revolved(b):
        return ball_revolved(a, b)
    axis = Axis(b.position - a.position + Vec(0.0, 0.0, 1e-20), 0.0, ZERO, False)
    if b.kind == Kind.MESH:
        axis = over_triangle(a, b, enough)
    elif b.kind == Kind.BOX:
        axis = over_face(a, b, enough)
    elif a.kind == Kind.BOX:
        back = over_face(b, a, enough)
        witness = back.witness + back.normal * back.separation
        axis = Axis(-back.normal, back.separation, witness, back.has_witness)
    if axis.has_witness:
        return axis
    axis = search_axis(work.simplex, a, b, enough, axis.normal if is_zero(hint) else hint)
    if (is_revolved(a) or is_revolved(b)) and axis.separation <= enough:
        return _snapped(work, a, b, axis)
    return axis


@kernel
def _snapped(work: NarrowPhase, a: Convex, b: Convex, axis: Axis) -> Axis:
    """A search only nears a curved shape's normal. A face's own is exact, where it does as well."""
    for side in range(2):
        if side:
            normal = leading_face(a, axis.normal, ZERO, work.face_a)
        else:
            normal = -leading_face(b, -axis.normal, ZERO, work.face_b)
        if dot(normal, axis.normal) > 0.9999:
            gap = separation_along(a, b, normal)
            if gap > axis.separation - 10.0 * tol.CURVED_PRECISION * lesser(a.reach, b.reach):
                return Axis(normal, gap, axis.witness, True)
    return axis


@kernel
def conservative_advance(
    work: NarrowPhase,
    a: Convex,
    b: Convex,
    axis: Axis,
    motion: Vec,
    depth: float,
    horizon: float,
    enough: float,
    rounds: int,
) -> tuple[Axis, float]:
    """Slide A along the motion until they overlap by about `depth`, or it passes, or the fraction
    `horizon` is reached. Returns the axis there, and the fraction.

    A separating plane cannot be crossed sooner than its gap closes, so each round jumps that far
    (conservative advancement: Mirtich 1996).
    """
    work.moved, time = a, 0.0
    for _ in range(rounds):
        room, closing = axis.separation + depth, dot(axis.normal, motion)
        if room <= 0.5 * abs(depth) or closing <= 1e-12 * room or time >= horizon:
            break
        time = lesser(time + room / closing, horizon)
        work.moved.position = a.position + motion * time
        axis = find_axis(work, work.moved, b, enough, axis.normal)
    return axis, time


@kernel
def find_clip_points(work: NarrowPhase, a: Convex, b: Convex, axis: Axis, slop: float) -> None:
    """Fills `work.spots`. There may be none, if the axis has no witness."""
    clip_points = work.clip_points
    clip_points.clear()
    if not is_zero(work.depth):
        planar_clip_points(a, b, axis, slop, work.depth, work.face_a, work.face_b, clip_points)
        return
    if b.kind == Kind.ROUND and not is_ball(a) and not is_ball(b):
        side_by_side(a, b, axis, clip_points)
    elif not is_ball(a) and b.kind != Kind.ROUND:
        _face_clip_points(work, a, b, axis, slop)
    if not axis.has_witness:
        return
    # Clipping can lose the deepest point: both faces may be edge-on, like crossed blades, and a
    # round rim bulges past the polygon that stands in for it.
    for index in range(len(clip_points)):
        if clip_points[index].separation < axis.separation + 0.2 * slop:
            return
    add_clip_point(clip_points, axis.witness, axis.separation)


@kernel
def _face_clip_points(work: NarrowPhase, a: Convex, b: Convex, axis: Axis, slop: float) -> None:
    """The better aligned of the two leading faces is the reference; the other is clipped to it."""
    normal_a = leading_face(a, axis.normal, ZERO, work.face_a)
    normal_b = leading_face(b, -axis.normal, b.position - a.position, work.face_b)
    facing_a = dot(normal_a, axis.normal) if len(work.face_a) > 2 else 0.0
    facing_b = -dot(normal_b, axis.normal) if len(work.face_b) > 2 else 0.0
    if greater(facing_a, facing_b) <= tol.EDGE_ON:
        if b.kind == Kind.CYLINDER and abs(dot(axis.normal, b.axes.y)) < tol.EDGE_ON:
            side_by_side(a, b, axis, work.clip_points)
        return
    a_leads = facing_a > facing_b + tol.SAME_FACING
    reference, incident = (work.face_a, work.face_b) if a_leads else (work.face_b, work.face_a)
    up = axis.normal if a_leads else -axis.normal
    margin = slop if a.kind == Kind.ROUND else 0.01 * slop
    points = _clipped(reference, incident, work.clipped, up, margin)
    slope = (normal_a if a_leads else normal_b) * (1.0 / greater(facing_a, facing_b))
    radius = radius_of(a)
    for index in range(len(points)):
        height = dot(points[index] - reference[0], slope)
        on_a = points[index] + axis.normal * (-height if a_leads else radius)
        # Past its rim, a steep face would seem to go on rising.
        gap = greater(height - radius, axis.separation if axis.has_witness else -math.inf)
        add_clip_point(work.clip_points, a.position + on_a, gap)


@kernel
def _clipped(
    reference: Table[Vec], points: Table[Vec], spare: Table[Vec], up: Vec, margin: float
) -> Table[Vec]:
    """What lies over the reference, seen along `up` (Sutherland and Hodgman 1974)."""
    start = reference[len(reference) - 1]
    for side in range(len(reference)):
        outward = unit(cross(reference[side] - start, up))
        start = reference[side]
        if _clip(points, spare, outward, dot(outward, start) + margin):
            points, spare = spare, points
    return points


@kernel
def _clip(points: Table[Vec], kept: Table[Vec], outward: Vec, level: float) -> bool:
    """Returns whether the plane cuts anything off. Two points are a segment, not a loop."""
    cuts, count = False, len(points)
    for index in range(count):
        cuts |= dot(points[index], outward) > level
    if not cuts:
        return False
    kept.clear()
    for index in range(count):
        here, following = points[index], points[index + 1 if index + 1 < count else 0]
        beyond, then = dot(here, outward) - level, dot(following, outward) - level
        if beyond <= 0.0:
            kept.push(here)
        if (beyond > 0.0) != (then > 0.0) and (count > 2 or index == 0):
            kept.push(lerp(here, following, beyond / (beyond - then)))
    return True


@inline
def is_ray(shape: Convex) -> bool:
    return shape.reach == 0.0


@kernel
def middle_of_patch(work: NarrowPhase, a: Convex, b: Convex, axis: Axis, slop: float) -> Vec:
    """Of A's nearest points."""
    if a.kind == Kind.ROUND and axis.has_witness:
        return axis.witness
    # A cast stops just short, and in 2D only a pair that overlaps is sure to be given a point.
    sunk = (
        axis
        if axis.has_witness
        else Axis(axis.normal, lesser(axis.separation, -1e-30), ZERO, False)
    )
    find_clip_points(work, a, b, sunk, slop)
    clip_points, deepest, total, count = work.clip_points, math.inf, ZERO, 0
    if not len(clip_points):
        return search_axis(work.simplex, a, b, math.inf, axis.normal).witness
    for index in range(len(clip_points)):
        deepest = lesser(deepest, clip_points[index].separation)
    for index in range(len(clip_points)):
        if clip_points[index].separation <= deepest + 0.01 * slop:
            total, count = total + (clip_points[index].on_a - a.position), count + 1
    return a.position + total * (1.0 / greater(count, 1.0))
