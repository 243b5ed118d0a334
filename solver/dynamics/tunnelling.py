"""Put back a body whose middle a step has carried into something static, or through it.

Contacts nearly always prevent that. But a thin body can be spun or squeezed in, and its
contacts may then push it out on the far side. Box2D ends its step with a like check.
"""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.union_find import find, join, separate_all
from ..algebra.vec import (
    AXES,
    STILL,
    ZERO,
    Mat,
    Spatial,
    Vec,
    combine,
    cross,
    dot,
    is_zero,
    largest,
    length,
    reject,
    scale,
    smallest,
    unit,
)
from ..collision.broad_phase import Proxy, layers_meet
from ..collision.convex_support import Convex
from ..collision.manifolds import ManifoldBuilder
from ..collision.meshes import place_triangle
from ..collision.narrow_phase import find_axis
from ..compiling import inline, kernel
from ..shapes.aabb_tree import around, search
from ..shapes.piece import Kind
from .bodies import retrace
from .contact_detection import are_kept_apart
from .state import Body, Mode, State, host_of, slot_of
from .step_context import Island, SolverBody

_SKIN = 1e-6
"""In metres. Without it, a middle could creep right up to a surface, and so lose its side."""


@kernel
def find_led_bodies(state: State, island: Island) -> None:
    """Those that a joint may draw through anything: it leads to an animation, or would tear if they
    were put back again."""
    separate_all(island.groups, len(island.bodies))
    for number in range(len(island.joints)):
        joint = state.joints[island.joints[number]]
        a, b = host_of(state, joint.a), host_of(state, joint.b)
        if (a.awake or a.mode == Mode.KINEMATIC) and (b.awake or b.mode == Mode.KINEMATIC):
            join(island.groups, slot_of(a), slot_of(b))
        for side in range(2):
            host = b if side else a
            island.bodies[slot_of(host)].is_led |= host.was_put_back and joint.gap > host.thickness
    for slot in range(1, len(island.bodies)):
        island.bodies[slot].is_led |= find(island.groups, slot) == find(island.groups, 0)


@kernel
def undo_tunnelling(state: State, work: ManifoldBuilder, host: int, own: SolverBody) -> None:
    """Call once it has moved, while its proxies are still where the step began."""
    body, index = state.bodies[host], host
    way = body.step.displacement
    moved = length(way.linear) + length(way.angular) * body.turn_radius
    body.clear_revision = body.clear_revision if own.is_sunk else body.revision
    may_cross = own.is_sunk or body.was_put_back or moved > tol.TUNNELLING * body.thickness
    # One that was put into scenery may have to come out by way of its middle.
    if own.is_led or not may_cross or body.clear_revision != body.revision:
        return
    while index >= 0:
        rider = state.bodies[index]
        is_checked = rider.ccd and rider.scenery_leeway == 0.0
        for number in range(rider.proxy_count if is_checked else 0):
            normal = _wall_crossed(state, work, rider, rider.first_proxy + number)
            if not is_zero(normal):
                body.step.displacement, body.step.fall, body.step.bounce = STILL, ZERO, STILL
                body.was_put_back = True
                retrace(state, body.step, 0.0)
                sliding = scale(reject(own.velocity.linear, normal), body.free.linear)
                own.velocity, own.wobble = Spatial(sliding, ZERO), ZERO
                return
        index = rider.next_rider


@kernel
def _wall_crossed(state: State, work: ManifoldBuilder, body: Body, index: int) -> Vec:
    """Its normal, or zero."""
    colliders, proxy = state.colliders, state.colliders.proxies[index]
    start = proxy.shape.position + combine(proxy.shape.axes, proxy.centroid)
    arm = proxy.offset + combine(proxy.local_axes, proxy.centroid)
    end = body.position + combine(body.axes, arm)
    start, way = reject(start, state.depth), reject(end - start, state.depth)
    search(colliders.tree, around(start, ZERO), way, work.walls)
    for place in range(0 if proxy.trigger else len(work.walls)):
        wall = colliders.proxies[work.walls[place].item]
        is_static = state.bodies[wall.body].mode == Mode.STATIC
        if is_static and wall.present and not wall.trigger and layers_meet(proxy, wall):
            normal = _crossing(work, wall, start, way, state.depth)
            if not (is_zero(normal) or are_kept_apart(state, proxy.body, wall.body)):
                return normal
    return ZERO


@kernel
def _crossing(work: ManifoldBuilder, wall: Proxy, start: Vec, way: Vec, depth: Vec) -> Vec:
    shape, triangle = wall.shape, work.narrow.triangle
    if shape.kind == Kind.EDGE:  # The triangle whose section it is.
        half, deep = reject(shape.axes.x, depth) * shape.half.x, depth * shape.half.x
        corners = Mat(half * 2.0 - deep, half * -2.0 - deep, deep)
        return _through(corners, start - shape.position, way)
    if shape.kind != Kind.MESH:
        return _into(work, shape, start, start + way)
    local = shape.axes @ (start - shape.position)
    search(shape.geometry.tree, around(local, ZERO), shape.axes @ way, work.triangles)
    for place in range(len(work.triangles)):
        place_triangle(shape, work.triangles[place].item, 0.0, triangle)
        normal = _through(triangle.axes, start - triangle.position, way)
        if not is_zero(normal):
            return normal
    return ZERO


@kernel
def _into(work: ManifoldBuilder, solid: Convex, start: Vec, end: Vec) -> Vec:
    """Its normal, if the end is inside it and the start is not."""
    point = work.core
    point.kind, point.axes, point.half = Kind.ROUND, AXES, ZERO
    point.reach, point.position = 0.0, end
    if find_axis(work.narrow, point, solid, 0.0, ZERO).separation >= 0.0:
        return ZERO
    point.position = start
    axis = find_axis(work.narrow, point, solid, math.inf, ZERO)
    return axis.normal if axis.separation >= 0.0 else ZERO


@inline
def _through(corners: Mat, start: Vec, way: Vec) -> Vec:
    """A triangle's normal, if the way passes through it from off its plane."""
    a, b, c = corners.x - start, corners.y - start, corners.z - start
    normal = unit(cross(b - a, c - a))
    ahead, closing = dot(a, normal), dot(way, normal)
    sides = Vec(dot(cross(a, b), way), dot(cross(b, c), way), dot(cross(c, a), way))
    is_inside = smallest(sides) >= 0.0 or largest(sides) <= 0.0
    is_reached = ahead * closing > 0.0 and 1e-9 * length(a) < abs(ahead) <= abs(closing) + _SKIN
    return normal if is_inside and is_reached else ZERO
