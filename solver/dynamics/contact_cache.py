"""Bring one pair's manifolds up to date for a step.

A near miss tries the axis that last parted it first. A pair that has barely moved keeps its
manifolds, as in Jolt's contact cache. That spares a settling pile most of its narrow phase.
"""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import (
    ZERO,
    Quat,
    Vec,
    combine,
    dot,
    greater,
    inverse,
    is_zero,
    length,
    lesser,
    reject,
    squared,
    unit,
)
from ..collision.broad_phase import Colliders, Pair, Proxy, copy_manifold, note_gap
from ..collision.convex_support import Convex, separation_along
from ..collision.manifolds import (
    Approach,
    Manifold,
    ManifoldBuilder,
    add_manifolds,
    closing_distance,
)
from ..collision.meshes import deforms
from ..compiling import Table, inline, kernel
from ..shapes.piece import Kind
from .state import Body, Mode, State, host_of
from .tyres import crown


@inline
def margins(state: State, proxy: Proxy, body: Body, duration: float) -> tuple[float, float]:
    """How far it may stray from its motion in that time at rest, and how much more as it moves."""
    fall = abs(body.gravity_scale) * state.gravity_size * duration * duration
    stir = lesser(proxy.spin_speed * duration, 2.0 * body.reach)
    stir += tol.DEFLECTION * proxy.speed * duration
    slack = state.bodies[body.host].slack if body.awake else 0.0
    return tol.RESTING_MARGIN * proxy.slop + fall, slack + (stir if body.ccd else 0.0)


@inline
def _add_side(state: State, approach: Approach, proxy: Proxy) -> Vec:
    """Adds its margins, and returns its motion."""
    body, time = state.bodies[proxy.body], approach.duration
    if not (body.awake or body.driven):
        return ZERO
    resting, stir = margins(state, proxy, body, time)
    approach.resting_margin += resting
    approach.margin += resting + stir
    host = state.bodies[body.host]
    if body.awake and host.clock > state.clock:  # It is ahead, so the way that counts is behind it.
        time = (state.clock - host.clock) * state.duration / tol.FINEST
    approach.wary |= body.awake and host.slack > 0.0
    return reject(body.velocity.linear, state.depth) * (time if body.ccd else 0.0)


@inline
def _stride_of(state: State, proxy: Proxy) -> int:
    host = host_of(state, proxy.body)
    return host.step_length if host.awake and host.clock == state.clock else 0


@kernel
def update_manifolds(state: State, work: ManifoldBuilder, pair: Pair) -> int:
    """Returns -1, unless their number changes. Then it is how many were added to `work`, for
    `replace_manifolds`, which only one thread may call."""
    colliders, approach = state.colliders, work.approach
    a, b = colliders.proxies[pair.proxies[0]], colliders.proxies[pair.proxies[1]]
    step_length = greater(_stride_of(state, a), _stride_of(state, b))
    approach.duration = state.duration * (step_length / tol.FINEST if step_length else 1.0)
    approach.margin, approach.resting_margin, approach.wary = 0.0, 0.0, False
    approach.motion_a = _add_side(state, approach, a)
    approach.motion_b = _add_side(state, approach, b)
    approach.slop = lesser(a.slop, b.slop)
    if _is_clear(state, approach, pair, a, b):
        return -1
    if _is_cached(state, approach, pair, a, b):
        _move_manifolds(colliders, pair, a.shape, b.shape)
        return -1
    return _collide(state, work, pair, a, b)


@inline
def _is_clear(state: State, approach: Approach, pair: Pair, a: Proxy, b: Proxy) -> bool:
    if pair.first_manifold >= 0 or is_zero(pair.normal) or not is_zero(state.depth):
        return False
    reach = approach.margin + closing_distance(approach.motion_a, approach.motion_b, pair.normal)
    gap = separation_along(a.shape, b.shape, pair.normal)
    note_gap(state.colliders, pair, a, b, gap)
    return gap > reach


@inline
def _is_cached(state: State, approach: Approach, pair: Pair, a: Proxy, b: Proxy) -> bool:
    """If not, but they are calm, it widens the approach so that the new manifolds can be kept."""
    kept = pair.cached_margin
    motion = length(approach.motion_a) + length(approach.motion_b)
    drift = tol.CACHE_DRIFT * approach.slop
    pair.cached_margin = -1.0
    # A curved surface's contact point moves over it as soon as it turns at all.
    if a.shape.kind < Kind.BOX or deforms(b.shape) or motion >= tol.CACHE_MOTION * approach.slop:
        return False
    small, large = (a, b) if a.shape.reach < b.shape.reach else (b, a)
    offset = large.shape.axes @ (small.shape.position - large.shape.position)
    turn = inverse(state.bodies[large.body].rotation) * state.bodies[small.body].rotation
    needed = approach.margin + motion + drift
    moved = length(offset - pair.offset) + 2.0 * small.shape.reach * rotation_difference(
        turn, pair.turn
    )
    if moved < drift and needed <= kept:
        pair.cached_margin = kept
        return True
    pair.offset, pair.turn, pair.cached_margin = offset, turn, needed + 2.0 * drift
    # Two faces may tip by the drift and by their contact's give. A corner left out for being that
    # far off would be fallen onto and pushed back from, again and again.
    approach.resting_margin += motion + (3.0 if b.shape.kind == Kind.MESH else 1.0) * drift
    approach.margin = pair.cached_margin
    return False


@inline
def rotation_difference(a: Quat, b: Quat) -> float:
    """About half the angle between two rotations that are close."""
    return math.sqrt((a.w - b.w) * (a.w - b.w) + squared(Vec(a.x - b.x, a.y - b.y, a.z - b.z)))


@inline
def _move_manifolds(colliders: Colliders, pair: Pair, a: Convex, b: Convex) -> None:
    index = pair.first_manifold
    while index >= 0:
        manifold = colliders.manifolds[index]
        manifold.normal = normal = combine(b.axes, manifold.local_normal)
        for number in range(manifold.count):
            point = manifold.points[number]
            point.on_a = a.position + combine(a.axes, point.local_a)
            point.on_b = b.position + combine(b.axes, point.local_b)
            point.gap = dot(point.on_b - point.on_a, normal)
        index = manifold.following


@kernel
def _collide(state: State, work: ManifoldBuilder, pair: Pair, a: Proxy, b: Proxy) -> int:
    colliders, first = state.colliders, len(work.manifolds)
    work.approach.normal = pair.normal
    rises = int(state.bodies[a.body].mass < math.inf) - int(state.bodies[b.body].mass < math.inf)
    work.approach.lift = unit(state.gravity) * -float(rises)
    work.approach.pressed = is_pressed(colliders, pair)
    add_manifolds(work, a.shape, b.shape)
    pair.normal = work.approach.normal
    _add_core_manifolds(state, work, a, b)
    for index in range(first, len(work.manifolds)):
        manifold = work.manifolds[index]
        if a.tyre.x > 0.0 or b.tyre.x > 0.0:
            crown(state, manifold, a, b)
        manifold.local_normal = b.shape.axes @ manifold.normal
        for number in range(manifold.count):
            point = manifold.points[number]
            point.local_a = a.shape.axes @ (point.on_a - a.shape.position)
            point.local_b = b.shape.axes @ (point.on_b - b.shape.position)
    index, count = pair.first_manifold, 0
    while index >= 0:
        old, count = colliders.manifolds[index], count + 1
        _warm_start(work.manifolds, first, old, a.shape.reach < b.shape.reach)
        index = old.following
    if count != len(work.manifolds) - first:
        return len(work.manifolds) - first
    index = pair.first_manifold
    for place in range(first, first + count):
        copy_manifold(work.manifolds[place], colliders.manifolds[index])
        index = colliders.manifolds[index].following
    work.manifolds.resize(first)
    return -1


@inline
def is_pressed(colliders: Colliders, pair: Pair) -> bool:
    index = pair.first_manifold
    while index >= 0 and pressure_of(colliders.manifolds[index]) == 0.0:
        index = colliders.manifolds[index].following
    return index >= 0


@inline
def pressure_of(manifold: Manifold) -> float:
    total = 0.0
    for number in range(manifold.count):
        total += manifold.points[number].force
    return total


@kernel
def _warm_start(manifolds: Table[Manifold], first: int, old: Manifold, by_a: bool) -> None:
    """To the new manifold that is most like it, and from each point to the nearest one."""
    best, most = -1, 0.5
    for index in range(first, len(manifolds)):
        likeness = dot(manifolds[index].normal, old.normal)
        if likeness > most and manifolds[index].is_core == old.is_core:
            best, most = index, likeness
    if best < 0:
        return
    heir = manifolds[best]
    heir.friction += old.friction
    for number in range(old.count):
        point, nearest, least = old.points[number], 0, math.inf
        for other in range(heir.count):
            new = heir.points[other]
            distance = squared(new.local_a - point.local_a if by_a else new.local_b - point.local_b)
            if distance < least:
                nearest, least = other, distance
        heir.points[nearest].force += point.force


@inline
def _outruns(state: State, proxy: Proxy, travel: float, thickness: float) -> bool:
    is_fast = travel > lesser(tol.OUTRUNNING * proxy.shape.reach, thickness)
    return (
        is_fast and not is_zero(proxy.turn_radius) and state.bodies[proxy.body].mode == Mode.DYNAMIC
    )


@kernel
def _add_core_manifolds(state: State, work: ManifoldBuilder, a: Proxy, b: Proxy) -> None:
    """A contact on a corner can be met by spinning. When a proxy moves its own length in a step,
    that would let its middle through, so a ball inside it is stopped as well."""
    approach = work.approach
    travel = (
        length(approach.motion_a - approach.motion_b) + approach.margin - approach.resting_margin
    )
    by_a = _outruns(state, a, travel, a.thickness + b.thickness)
    by_b = _outruns(state, b, travel, a.thickness + b.thickness)
    if not (by_a or by_b):
        return
    swaps = by_b and not (by_a and a.shape.reach <= b.shape.reach)
    fast, core, first = b if swaps else a, work.core, len(work.manifolds)
    core.kind, core.axes, core.reach = Kind.ROUND, fast.shape.axes, tol.CORE_SHARE * fast.thickness
    core.position = fast.shape.position + combine(fast.shape.axes, fast.centroid)
    core.half, approach.normal = Vec(core.reach, core.reach, core.reach), ZERO
    if swaps:
        approach.motion_a, approach.motion_b = approach.motion_b, approach.motion_a
    add_manifolds(work, core, a.shape if swaps else b.shape)
    for index in range(first, len(work.manifolds)):
        manifold = work.manifolds[index]
        manifold.is_core, manifold.normal = True, -manifold.normal if swaps else manifold.normal
        for number in range(manifold.count if swaps else 0):
            point = manifold.points[number]
            point.on_a, point.on_b = point.on_b, point.on_a
