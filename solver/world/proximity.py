"""What is near what right now, without a tick."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.grouping import best_by, marked
from ..collision.broad_phase import layers_meet
from ..compiling import clone
from ..dynamics.contact_detection import are_kept_apart
from ..dynamics.proximity import ProximityQuery, find_near_pairs
from ..dynamics.state import Mode, State

OVERLAP = np.dtype([("a", "i4"), ("b", "i4"), ("depth", "f8"), ("share", "f8")])
"""Two bodies overlap by `depth` metres, which is this `share` of the thinner one's least width."""


@dataclass(frozen=True)
class NearPairs:
    """One entry for each manifold."""

    query: ProximityQuery
    proxies: Ints
    """(2, n), as is the next."""
    bodies: Ints
    normal: Floats
    gap: Floats
    slop: Floats


def near_pairs(state: State, chosen: Flags, gap: float, *, meets_others: bool = False) -> NearPairs:
    """Wherever two of the chosen bodies are within `gap`, unless neither could ever move."""
    query = ProximityQuery()
    query.meets_others = meets_others
    query.chosen.fill(len(state.bodies))
    query.chosen.array[: len(chosen)] = chosen
    find_near_pairs(state, query, gap)
    proxies = np.array([query.found.column("proxy_a"), query.found.column("proxy_b")])
    columns = map(query.found.column, ("manifold.normal", "gap", "slop"))
    return NearPairs(query, proxies, state.colliders.proxies.column("body")[proxies], *columns)


def find_overlaps(state: State, bonds: Ints) -> Floats:
    """It looks at a copy, so that the world goes on as if it had not been asked."""
    state = clone(state)
    near = near_pairs(state, ~state.bodies.column("newly_posed"), 0.0)
    proxies = state.colliders.proxies
    is_dynamic = state.bodies.column("mode") == Mode.DYNAMIC
    glued = marked(bonds.ravel(), len(state.bodies))
    deep = is_dynamic[near.bodies].any(0) & ~glued[near.bodies].all(0) & (near.gap < -near.slop)
    for index in deep.nonzero()[0]:
        a, b = near.proxies[:, index]
        deep[index] = layers_meet(proxies[a], proxies[b]) and not are_kept_apart(
            state, *near.bodies[:, index]
        )
    if not deep.any():
        return np.zeros(0, OVERLAP)
    pairs, depth = np.sort(near.bodies[:, deep], 0), -near.gap[deep]
    deepest = best_by(pairs[0] * len(state.bodies) + pairs[1], depth)
    pairs, result = pairs[:, deepest], np.zeros(len(deepest), OVERLAP)
    widths = np.where(is_dynamic, 2 * state.bodies.column("thickness"), np.inf)[pairs]
    result["a"], result["b"], result["depth"] = *pairs, depth[deepest]
    result["share"] = result["depth"] / widths.min(0)
    return result[np.argsort(-result["share"], kind="stable")]
