"""What touches or is near what right now, without a tick."""

from __future__ import annotations

import math

from ..algebra.vec import ZERO, lesser
from ..collision.broad_phase import Proxy, in_order, update_tree
from ..collision.manifolds import Approach, Manifold, add_manifolds
from ..compiling import Table, entry, inline, kernel, record
from ..shapes.aabb_tree import grown, overlap, search
from ..shapes.piece import Kind
from .contact_rows import contact_point, proxies_of
from .state import State, Touch


@kernel
def add_present_touches(state: State, touches: Table[Touch]) -> None:
    """Each manifold of an awake body. `began` says whether it touches; `depth` is at the end."""
    colliders = state.colliders
    for number in range(len(colliders.pairs)):
        pair = colliders.pairs[number]
        index = -1 if colliders.clearances[number].until else pair.first_manifold
        while index >= 0:
            manifold, (a, b) = colliders.manifolds[index], proxies_of(state, pair)
            index = manifold.following
            if state.bodies[a.body].awake or state.bodies[b.body].awake:
                touch = touches.append()
                touch.a, touch.b, touch.normal = a.body, b.body, manifold.normal
                touch.depth, touch.began = -manifold.end_gap, manifold.touching
                if manifold.touching:
                    touch.point = contact_point(state, pair, manifold)


@record
class NearPair:
    proxy_a: int
    proxy_b: int
    slop: float
    gap: float
    manifold: Manifold


@record
class ProximityQuery:
    chosen: Table[bool]
    """By body."""
    meets_others: bool
    """A chosen body is paired with those that are not, too."""
    found: Table[NearPair]
    touches: Table[Touch]
    still: Approach


@entry
def list_touches(state: State, query: ProximityQuery) -> None:
    add_present_touches(state, query.touches)


@entry
def find_near_pairs(state: State, query: ProximityQuery, gap: float) -> None:
    """Wherever two of the chosen bodies are within `gap`, unless neither could ever move."""
    colliders, work, proxies = state.colliders, state.colliders.work, state.colliders.proxies
    update_tree(colliders)
    for number in range(len(proxies)):
        if not (_is_solid(proxies[number]) and query.chosen[proxies[number].body]):
            continue
        box = grown(proxies[number].box, gap + proxies[number].slop)
        search(colliders.tree, box, ZERO, colliders.found)
        for hit in range(len(colliders.found)):
            index = colliders.found[hit].item
            is_wanted = index > number if query.chosen[proxies[index].body] else query.meets_others
            if not (is_wanted and _is_solid(proxies[index]) and overlap(box, proxies[index].box)):
                continue
            a, b = in_order(proxies, number, index)
            lighter = lesser(state.bodies[proxies[a].body].mass, state.bodies[proxies[b].body].mass)
            if (
                proxies[a].body == proxies[b].body
                or proxies[a].shape.kind == Kind.MESH
                or lighter == math.inf
            ):
                continue
            # With no resting margin, all points in the gap count alike, and the patch is widest.
            work.approach = query.still
            work.approach.slop = slop = lesser(proxies[a].slop, proxies[b].slop)
            work.approach.margin = gap + slop
            work.manifolds.clear()
            add_manifolds(work, proxies[a].shape, proxies[b].shape)
            for each in range(len(work.manifolds)):
                found = query.found.append()
                found.proxy_a = a
                found.proxy_b = b
                found.slop = slop
                found.manifold = work.manifolds[each]
                found.gap = found.manifold.points[0].gap  # The first is the deepest.


@inline
def _is_solid(proxy: Proxy) -> bool:
    return proxy.present and not proxy.trigger
