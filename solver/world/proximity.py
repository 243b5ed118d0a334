"""What is near what right now, without a tick."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..dynamics.proximity import ProximityQuery, find_near_pairs
from ..dynamics.state import State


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


def near_pairs(state: State, chosen: Flags, gap: float) -> NearPairs:
    """Wherever two of the chosen bodies are within `gap`, unless neither could ever move."""
    query = ProximityQuery()
    query.chosen.fill(len(state.bodies))
    query.chosen.array[: len(chosen)] = chosen
    find_near_pairs(state, query, gap)
    proxies = np.array([query.found.column("proxy_a"), query.found.column("proxy_b")])
    columns = map(query.found.column, ("manifold.normal", "gap", "slop"))
    return NearPairs(query, proxies, state.colliders.proxies.column("body")[proxies], *columns)
