"""What a body stands on, as any controller asks it."""

from __future__ import annotations

from ..algebra.vec import ZERO, Vec
from ..collision.queries import cast, probe_with_point
from ..compiling import kernel
from ..dynamics.contact_cache import pressure_of
from ..dynamics.state import State


@kernel
def strongest_contact(state: State, index: int) -> tuple[int, Vec, float]:
    """The body outside its family that it presses on most, the normal out of that, and its load."""
    colliders, body = state.colliders, state.bodies[index]
    ground, normal, most, load = -1, ZERO, 0.0, 0.0
    for number in range(body.proxy_count if body.present else 0):
        edge = colliders.proxies[body.first_proxy + number].first_edge
        while edge >= 0:
            pair, side = colliders.pairs[edge >> 1], edge & 1
            edge, place = pair.following[side], pair.first_manifold
            other = colliders.proxies[pair.proxies[1 - side]].body
            while place >= 0 and (body.family < 0 or state.bodies[other].family != body.family):
                manifold = colliders.manifolds[place]
                force, place = pressure_of(manifold), manifold.following
                load += force
                if force > most:
                    ground, most = other, force
                    normal = manifold.normal if side else -manifold.normal
    return ground, normal, load


@kernel
def cast_at_solids(state: State, start: Vec, way: Vec, mask: int) -> None:
    """Leaves all that the ray meets in the query's `finds`."""
    query = state.query
    query.mask, query.meets_triggers = mask, False
    query.finds.clear()
    query.ignored.clear()
    probe_with_point(query, start)
    cast(state.colliders, query, way)


@kernel
def surface_ahead(state: State, index: int, start: Vec, way: Vec) -> tuple[float, Vec]:
    """The share of the way to the first surface that the body would meet, and its normal.

    The share is 1 if there is none. Its own family is no surface, nor is anything lighter than it.
    """
    query, body, share, normal = state.query, state.bodies[index], 1.0, ZERO
    cast_at_solids(state, start, way, state.colliders.proxies[body.first_proxy].mask)
    for number in range(len(query.finds)):
        hit = query.finds[number]
        other = state.bodies[hit.body]
        is_own = body.family >= 0 and other.family == body.family
        if hit.measure < share and not is_own and other.mass > body.mass:
            share, normal = hit.measure, hit.normal
    return share, normal
