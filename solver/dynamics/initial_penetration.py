"""Overlaps that a pose brought with it. They may lessen but not deepen, and throw nothing apart."""

from __future__ import annotations

from ..algebra import tolerances as tol
from ..algebra.vec import clamp, dot, greater, lesser
from ..collision.broad_phase import Pair
from ..compiling import inline, kernel
from .state import Body, Mode, State


@inline
def _share_family(a: Body, b: Body) -> bool:
    return a.family == b.family and a.family >= 0


@inline
def _bodies_of(state: State, pair: Pair) -> tuple[Body, Body]:
    proxies = state.colliders.proxies
    return state.bodies[proxies[pair.proxies[0]].body], state.bodies[proxies[pair.proxies[1]].body]


@kernel
def allow_penetration(state: State, pair: Pair) -> None:
    """Widen the gaps of its fresh manifolds by what it is allowed."""
    (a, b), manifolds = _bodies_of(state, pair), state.colliders.manifolds
    leeway = greater(a.own_leeway, b.own_leeway) if _share_family(a, b) else 0.0
    if a.mode != Mode.DYNAMIC or b.mode != Mode.DYNAMIC:
        leeway = greater(leeway, greater(a.scenery_leeway, b.scenery_leeway))
    if a.yield_time > 0.0 and b.yield_time > 0.0 and pair.first_manifold >= 0:
        # Perfectly rigid pieces would jam in their crater, and burst all that is around it.
        normal = manifolds[pair.first_manifold].normal
        along = greater(abs(dot(a.yield_axis, normal)), abs(dot(b.yield_axis, normal)))
        along = clamp((along - 0.6) / 0.35, 0.0, 1.0)
        play = tol.YIELD_ACROSS + along * (tol.YIELD_ALONG - tol.YIELD_ACROSS)
        leeway = greater(leeway, play * lesser(a.thickness, b.thickness))
    is_new = a.newly_posed or b.newly_posed
    if not (is_new or leeway > 0.0 or pair.allowance > 0.0):
        return
    depth, index = 0.0, pair.first_manifold
    while index >= 0:
        for number in range(manifolds[index].count):
            depth = greater(depth, -manifolds[index].points[number].gap)
        index = manifolds[index].following
    allowed = greater(depth if is_new else lesser(depth, pair.allowance), leeway)
    depth, index = lesser(depth, allowed), pair.first_manifold
    pair.allowance = depth if depth > lesser(a.slop, b.slop) else 0.0
    while index >= 0:
        for number in range(manifolds[index].count):
            manifolds[index].points[number].gap += allowed
        index = manifolds[index].following


@kernel
def reduce_allowance(state: State, pair: Pair, duration: float) -> None:
    a, b = _bodies_of(state, pair)
    if not _share_family(a, b):
        least = lesser(pair.allowance, tol.UNSEEN_OVERLAP * lesser(a.thickness, b.thickness))
        pair.allowance = greater(pair.allowance - tol.EASING_SPEED * duration, least)
