"""From two shapes on their way to the manifolds that could matter within a step.

Contacts are speculative: they exist before the shapes touch, and let them close only the gap. A
pair that is about to meet is first swept, so that its normal is the one at the moment of impact and
a near miss stays a miss.
"""

from __future__ import annotations

import math
from typing import Annotated

from ..algebra import tolerances as tol
from ..algebra.sorting import Keyed
from ..algebra.vec import (
    STILL,
    TINY,
    ZERO,
    Spatial,
    Vec,
    cross,
    dot,
    greater,
    is_zero,
    largest,
    length,
    lesser,
    squared,
)
from ..compiling import Array, Table, entry, inline, kernel, record
from ..shapes.piece import Kind
from .convex_support import Axis, Convex, radius_of, separation_along, support
from .meshes import corner_velocities, deforms, find_triangles, hide_seam, place_triangle
from .narrow_phase import NarrowPhase, conservative_advance, find_axis, find_clip_points
from .planar import hide_corner, planar_separation
from .spheres_capsules import add_clip_point


@record
class Approach:
    """How two shapes may move in a step."""

    duration: float
    motion_a: Vec
    motion_b: Vec
    margin: float
    """How much nearer they might come by other means: spin, gravity and pushes."""
    resting_margin: float
    """The part of that which even a pair at rest has."""
    slop: float
    pressed: bool
    """They pushed on each other in the last step."""
    wary: bool
    """A blow may turn either far from its motion."""
    lift: Vec
    """The way in which A goes against B if the one of them that can move rises, or zero."""
    normal: Vec
    """The axis that was last found between them, or zero."""


@record
class Point:
    on_a: Vec
    """In world space, at the poses with which the step starts."""
    on_b: Vec
    gap: float
    triangle: int
    force: float
    """Along the normal, in the last step."""
    flow: float
    """How fast a deforming mesh opens the gap."""
    local_a: Vec
    """In each proxy's frame."""
    local_b: Vec


@record
class Manifold:
    normal: Vec
    """From A to B."""
    count: int
    following: int = -1
    """The next of its pair."""
    is_core: bool
    local_normal: Vec
    """In B's frame."""
    friction: Spatial
    """The force and torque on B in the last step."""
    touching: bool
    end_gap: float
    arm: Vec
    """To the centre of friction, from the smaller body's centre of mass as the step began."""
    points: Annotated[Array[Point], tol.MOST_POINTS]
    flow: Spatial
    """What belts and a deforming mesh add to the sliding and twisting."""


@record
class Candidate:
    """A contact point that may be chosen for a manifold."""

    on_a: Vec
    on_b: Vec
    gap: float
    triangle: int
    patch: int
    weight: float
    nearest: float


@record
class Patch:
    normal: Vec
    stir: float
    """How far its points may move against each other in this step."""


@record
class ManifoldBuilder:
    """Makes manifolds. What it finds stands in `manifolds` until the next time."""

    narrow: NarrowPhase
    approach: Approach
    manifolds: Table[Manifold]
    candidates: Table[Candidate]
    patches: Table[Patch]
    triangles: Table[Keyed]
    walls: Table[Keyed]
    core: Convex


@inline
def closing_distance(motion_a: Vec, motion_b: Vec, normal: Vec) -> float:
    """The widest gap that motion could close, even if the side that is getting away stopped."""
    return greater(dot(motion_a, normal), 0.0) - lesser(dot(motion_b, normal), 0.0)


@entry
def add_manifolds(work: ManifoldBuilder, a: Convex, b: Convex) -> None:
    """For `work.approach`. B may be a whole mesh."""
    narrow, approach = work.narrow, work.approach
    work.candidates.clear()
    work.patches.clear()
    if b.kind != Kind.MESH:
        _add_candidates(work, a, b, b, -1, approach.motion_b, approach.margin)
    else:
        find_triangles(a, b, approach.motion_a - approach.motion_b, approach.margin, work.triangles)
        for place in range(len(work.triangles)):
            index, motion, margin = work.triangles[place].item, approach.motion_b, approach.margin
            place_triangle(b, index, narrow.elapsed, narrow.triangle)
            if deforms(b):
                each = corner_velocities(b, index)
                mean = (each.x + each.y + each.z) * (1.0 / 3.0)
                spread = Vec(length(each.x - mean), length(each.y - mean), length(each.z - mean))
                motion += mean * approach.duration
                margin += largest(spread) * approach.duration
            _add_candidates(work, a, narrow.triangle, b, index, motion, margin)
    for patch in range(len(work.patches)):
        _choose_points(
            work, patch, tol.MOST_MESH_POINTS if b.kind == Kind.MESH else tol.MOST_POINTS
        )


@kernel
def sweep(
    narrow: NarrowPhase,
    approach: Approach,
    a: Convex,
    b: Convex,
    axis: Axis,
    motion: Vec,
    enough: float,
) -> tuple[Axis, float]:
    """The axis where they first meet, and the fraction of the motion that takes A there."""
    closing, slop = dot(axis.normal, motion), approach.slop
    if closing <= greater(axis.separation, 0.02 * slop) or (approach.pressed and closing < slop):
        return axis, 0.0
    # Going on until they overlap a little tells a real face from the rim of a level neighbour.
    horizon = 1.0 + 2.0 * slop / (length(motion) + TINY)
    later, time = conservative_advance(
        narrow, a, b, axis, motion, slop, horizon, enough, tol.SWEEP_ROUNDS
    )
    # A miss counts only for a body that keeps its course.
    return (axis, 0.0) if approach.wary and later.separation > 0.0 else (later, time)


@kernel
def _add_candidates(
    work: ManifoldBuilder,
    a: Convex,
    b: Convex,
    whole: Convex,
    triangle: int,
    motion_b: Vec,
    margin: float,
) -> None:
    narrow, approach = work.narrow, work.approach
    motion, slop = approach.motion_a - motion_b, approach.slop
    enough = margin + length(approach.motion_a) + length(motion_b)
    first = find_axis(narrow, a, b, enough, approach.normal if triangle < 0 else ZERO)
    axis, time = sweep(narrow, approach, a, b, first, motion, enough)
    shift = motion * time
    if triangle < 0:
        approach.normal = axis.normal
    gap = axis.separation + dot(axis.normal, shift)
    # A pair that has passed by has a plane between it that did not part it at the start.
    floor = lesser(first.separation, 0.0) - 2.0 * slop
    if gap >= margin + closing_distance(approach.motion_a, motion_b, axis.normal) or gap <= floor:
        return
    moved, on_fold = narrow.moved if time > 0.0 else a, False
    if triangle >= 0:
        axis, on_fold = hide_seam(moved, whole, triangle, narrow.elapsed, axis)
    elif b.kind == Kind.EDGE:
        axis, on_fold = hide_corner(moved, b, axis, narrow.depth)
    if first.separation < 0.0 and dot(axis.normal, approach.lift) > 0.5:
        axis = _over_the_top(narrow, moved, b, axis, slop)
    find_clip_points(narrow, moved, b, axis, slop)
    normal, clip_points = axis.normal, narrow.clip_points
    reach = margin + closing_distance(approach.motion_a, motion_b, normal)
    ahead = dot(normal, shift)
    for index in range(len(clip_points) if on_fold else 0):
        if clip_points[index].separation + ahead < floor:
            clip_points.clear()  # Beyond a sharp edge, a face's normal means nothing.
            break
    if not len(clip_points) and first.has_witness and first.separation < -tol.WEDGED * slop:
        # It cuts through the triangle, far from its own leading face.
        add_clip_point(clip_points, first.witness + shift, first.separation - ahead)
    for index in range(len(clip_points)):
        clip_point = clip_points[index]
        if clip_point.separation + ahead < reach:
            patch = _patch_of(work.patches, normal, reach - approach.resting_margin)
            found = work.candidates.append()
            found.on_a, found.on_b = (
                clip_point.on_a - shift,
                clip_point.on_a + normal * clip_point.separation,
            )
            found.gap, found.triangle, found.patch = clip_point.separation + ahead, triangle, patch


@kernel
def _over_the_top(narrow: NarrowPhase, a: Convex, b: Convex, under: Axis, slop: float) -> Axis:
    """What is halfway through a floor, as a new cube is in a new plane, comes out on top."""
    normal, deepest = -under.normal, a.position
    if is_zero(narrow.depth):
        down, up = separation_along(a, b, under.normal), separation_along(a, b, normal)
        deepest += support(a, normal) + normal * radius_of(a)
    else:
        down = planar_separation(a, b, under.normal, narrow.depth, narrow.face_a)
        up = planar_separation(a, b, normal, narrow.depth, narrow.face_a)
    is_halfway = down < -tol.WEDGED * slop and up > tol.HALFWAY * down
    return Axis(normal, up, deepest, is_zero(narrow.depth)) if is_halfway else under


@kernel
def _patch_of(patches: Table[Patch], normal: Vec, stir: float) -> int:
    """Triangles that push the same way share a manifold."""
    for index in range(len(patches)):
        if dot(patches[index].normal, normal) > tol.SAME_PATCH:
            return index
    patch = patches.append()
    patch.normal, patch.stir = normal, greater(stir, 0.0)
    return len(patches) - 1


@kernel
def _choose_points(work: ManifoldBuilder, patch: int, most: int) -> None:
    """The deepest point, then those that add most to the patch, favouring the ones that touch.

    A corner that is left out sinks in, and is pushed back once it is chosen: stacks would rock.
    """
    candidates = work.candidates
    slop = work.approach.slop
    work.manifolds.resize(len(work.manifolds) + 1)  # Blanking all its points would take long.
    manifold = work.manifolds[len(work.manifolds) - 1]
    manifold.count, manifold.is_core, manifold.friction = 0, False, STILL
    manifold.normal = normal = work.patches[patch].normal
    best, top, deepest = -1, -math.inf, math.inf
    for index in range(len(candidates)):
        each = candidates[index]
        if each.patch == patch:
            # Among equally deep points take an outer one, and the same one every step.
            score = 1e-5 * dot(each.on_a - candidates[0].on_a, Vec(0.81, 0.53, 0.25)) - each.gap
            deepest = lesser(deepest, each.gap)
            if best < 0 or score > top:
                best, top = index, score
    for index in range(len(candidates)):
        each = candidates[index]
        clear = lesser(each.gap - deepest, greater(each.gap, 0.0))
        clear = 1.0 + clear / (0.3 * slop + work.patches[patch].stir)
        each.weight, each.nearest = 1.0 / (clear * clear), math.inf if each.patch == patch else 0.0
    while best >= 0:
        point, chosen = manifold.points[manifold.count], candidates[best]
        point.on_a, point.gap, point.triangle = chosen.on_a, chosen.gap, chosen.triangle
        # So that the gap can be measured again along the manifold's one normal.
        point.on_b = chosen.on_b + normal * (chosen.gap - dot(chosen.on_b - chosen.on_a, normal))
        point.force, point.flow, manifold.count = 0.0, 0.0, manifold.count + 1
        best, top = -1, 0.0
        for index in range(len(candidates) if manifold.count < most else 0):
            each = candidates[index]
            each.nearest = lesser(each.nearest, squared(each.on_a - chosen.on_a))
            if each.nearest > slop * slop:
                score = (1e-3 * each.nearest + _added_area(manifold, each.on_a)) * each.weight
                if score > top * (1.0 + tol.SAME_SCORE):
                    best, top = index, score


@inline
def _added_area(manifold: Manifold, place: Vec) -> float:
    if not 1 < manifold.count < 4:
        return 0.0
    a, b = manifold.points[0].on_a - place, manifold.points[1].on_a - place
    first = dot(cross(a, b), manifold.normal)
    if manifold.count == 2:
        return abs(first)
    c = manifold.points[2].on_a - place
    sides = Vec(first, dot(cross(b, c), manifold.normal), dot(cross(c, a), manifold.normal))
    return greater(largest(sides * -math.copysign(1.0, sides.x + sides.y + sides.z)), 0.0)


@entry
def ever_overlap(work: ManifoldBuilder, a: Convex, b: Convex) -> bool:
    """Whether A overlaps B anywhere along `work.approach`."""
    narrow, approach = work.narrow, work.approach
    motion, is_mesh = approach.motion_a - approach.motion_b, b.kind == Kind.MESH
    enough = approach.margin + length(motion)
    if is_mesh:
        find_triangles(a, b, motion, approach.margin, work.triangles)
    for place in range(len(work.triangles) if is_mesh else 1):
        if is_mesh:
            place_triangle(b, work.triangles[place].item, narrow.elapsed, narrow.triangle)
        other = narrow.triangle if is_mesh else b
        axis, _ = sweep(
            narrow, approach, a, other, find_axis(narrow, a, other, enough, ZERO), motion, enough
        )
        if axis.separation < 0.0:
            return True
    return False
