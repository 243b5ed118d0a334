"""Measure and sweep a probe (a point, a ray or a shape) against the proxies of a world."""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.sorting import Keyed
from ..algebra.vec import AXES, ZERO, Vec, dot, greater, length, lesser, reject
from ..compiling import Table, entry, inline, kernel, record
from ..shapes.aabb_tree import around, grown, search
from ..shapes.piece import Kind
from .broad_phase import Colliders, Proxy, update_tree
from .convex_support import Axis, Convex, extents_of
from .meshes import find_triangles, place_triangle
from .narrow_phase import conservative_advance, find_axis, is_ray, middle_of_patch


@record
class QueryHit:
    body: int = -1
    proxy: int = -1
    triangle: int = -1
    point: Vec
    """On the proxy's surface."""
    normal: Vec
    """Out of the proxy."""
    measure: float = math.inf
    """The fraction of a cast, or a separation."""


@record
class Query:
    probe: Convex
    mask: int
    meets_triggers: bool
    ignored: Table[int]
    """Bodies."""
    finds: Table[QueryHit]
    """One for each convex proxy or triangle. Queries add to it."""
    near: Table[Keyed]
    triangles: Table[Keyed]
    origins: Table[Vec]
    """For many at once."""
    motions: Table[Vec]


@inline
def probe_with_point(query: Query, point: Vec) -> None:
    probe = query.probe
    probe.kind, probe.position, probe.axes = Kind.ROUND, point, AXES
    probe.half, probe.reach = ZERO, 0.0


@inline
def _is_eligible(query: Query, proxy: Proxy) -> bool:
    for index in range(len(query.ignored)):
        if query.ignored[index] == proxy.body:
            return False
    is_solid = query.meets_triggers or not proxy.trigger
    return proxy.present and proxy.collides and is_solid and proxy.layer & query.mask != 0


@entry
def find_near(colliders: Colliders, query: Query, within: float) -> None:
    """All whose separation from the probe is at most `within`."""
    _visit(colliders, query, ZERO, within, False)


@entry
def cast(colliders: Colliders, query: Query, motion: Vec) -> None:
    """Where the probe first meets each. A point ignores a proxy that it starts inside."""
    _visit(colliders, query, reject(motion, colliders.work.narrow.depth), 0.0, True)


@kernel
def _visit(colliders: Colliders, query: Query, motion: Vec, margin: float, casts: bool) -> None:
    narrow, probe = colliders.work.narrow, query.probe
    probe.position = reject(probe.position, narrow.depth)
    update_tree(colliders)
    box = around(probe.position, extents_of(probe, probe.axes))
    search(colliders.tree, grown(box, margin + 1e-9), motion, query.near)
    for place in range(len(query.near)):
        index = query.near[place].item
        proxy = colliders.proxies[index]
        flipped = probe.kind > proxy.shape.kind
        a, b = (proxy.shape, probe) if flipped else (probe, proxy.shape)
        if a.kind == Kind.MESH or not _is_eligible(query, proxy):
            continue
        way = -motion if flipped else motion
        if b.kind == Kind.MESH:
            find_triangles(a, b, way, margin + 1e-9, query.triangles)
        for each in range(len(query.triangles) if b.kind == Kind.MESH else 1):
            triangle = query.triangles[each].item if b.kind == Kind.MESH else -1
            if triangle >= 0:
                place_triangle(b, triangle, narrow.elapsed, narrow.triangle)
            other = narrow.triangle if triangle >= 0 else b
            if casts:
                axis, measure = _time_of_impact(colliders, a, other, way, proxy.slop)
            else:
                axis = find_axis(narrow, a, other, margin, ZERO)
                measure = axis.separation if axis.separation <= margin else math.inf
            if measure == math.inf:
                continue
            point = middle_of_patch(narrow, narrow.moved if casts else a, other, axis, proxy.slop)
            found = query.finds.append()
            found.body, found.proxy, found.triangle = proxy.body, index, triangle
            found.point = (
                point - way * measure if flipped else point + axis.normal * axis.separation
            )
            found.normal, found.measure = axis.normal if flipped else -axis.normal, measure


@kernel
def _time_of_impact(
    colliders: Colliders, a: Convex, b: Convex, motion: Vec, slop: float
) -> tuple[Axis, float]:
    """The fraction is infinite for a miss."""
    narrow = colliders.work.narrow
    precision = slop * (tol.RAY_PRECISION if is_ray(a) else tol.CAST_PRECISION)
    precision = greater(precision, 1e-13 * length(a.position))
    start = find_axis(narrow, a, b, math.inf, ZERO)
    # Stopping just short keeps the side of a triangle, and so its normal, beyond doubt.
    axis, time = conservative_advance(
        narrow, a, b, start, motion, -precision, 1.0, math.inf, tol.CAST_ROUNDS
    )
    if start.separation < (-precision if is_ray(a) else -slop):
        return axis, math.inf if is_ray(a) else time
    is_closing = dot(axis.normal, motion) > 1e-9 * length(motion)
    return axis, time if axis.separation <= 2.0 * precision and is_closing else math.inf


@kernel
def keep_least(finds: Table[QueryHit], first: int) -> None:
    """Of those from `first` on, leave only the one with the least measure, or else a miss."""
    finds.append()
    best = len(finds) - 1
    for index in range(first, len(finds)):
        if finds[index].measure < finds[best].measure:
            best = index
    finds[first] = finds[best]
    finds.resize(first + 1)


@entry
def cast_rays(colliders: Colliders, query: Query) -> None:
    """The first find of each."""
    for index in range(len(query.origins)):
        probe_with_point(query, query.origins[index])
        cast(colliders, query, query.motions[index])
        keep_least(query.finds, index)


@entry
def find_nearest(colliders: Colliders, query: Query, radius: float) -> None:
    """For each point. The search widens by steps, so that it meets few of a mesh's triangles."""
    least = math.inf
    for index in range(len(colliders.proxies)):
        if _is_eligible(query, colliders.proxies[index]):
            least = lesser(least, colliders.proxies[index].shape.reach / 256.0)
    for index in range(len(query.origins)):
        within = least
        while within < math.inf and len(query.finds) == index:
            within = lesser(4.0 * within, radius)
            probe_with_point(query, query.origins[index])
            find_near(colliders, query, within)
            if within == radius:
                break
        keep_least(query.finds, index)
