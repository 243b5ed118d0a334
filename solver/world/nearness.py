"""What is near what right now, without a tick."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..dynamics.sampling import Survey, find_near_pairs
from ..dynamics.state import State


@dataclass(frozen=True)
class NearPairs:
    """One entry for each manifold."""

    survey: Survey
    parts: Ints
    """(2, n), as is the next."""
    bodies: Ints
    normal: Floats
    gap: Floats
    slop: Floats


def near_pairs(state: State, chosen: Flags, gap: float) -> NearPairs:
    """Wherever two of the chosen bodies are within `gap`, unless neither could ever move."""
    survey = Survey()
    survey.chosen.fill(len(state.bodies))
    survey.chosen.array[: len(chosen)] = chosen
    find_near_pairs(state, survey, gap)
    parts = np.array([survey.found.column("part_a"), survey.found.column("part_b")])
    columns = map(survey.found.column, ("manifold.normal", "gap", "slop"))
    return NearPairs(survey, parts, state.colliders.parts.column("body")[parts], *columns)
