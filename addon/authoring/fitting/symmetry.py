"""A figure's mirror plane, and the bones that are each other's image in it."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ....solver.algebra.arrays import Floats
from ...basics.matrices import unit
from .figure import Figure
from .lines import length

_MATCH = 0.03
_ON_PLANE = 0.008
"""Both of the figure's size."""


@dataclass(frozen=True)
class Symmetry:
    normal: Floats
    offset: float
    twins: dict[int, int]
    """For each bone that is off the plane and has an image."""

    def side(self, points: Floats) -> Floats:
        return points @ self.normal - self.offset

    def mirror(self, points: Floats) -> Floats:
        return points - 2 * self.side(points)[..., None] * self.normal


def find_symmetry(figure: Figure) -> Symmetry | None:
    """Try the plane between each two branches of about one length."""
    best, best_score = None, 0.0
    for bone in figure.members:
        if len(figure.children[bone]) < 2:
            continue
        paths = sorted(map(figure.longest_path, figure.children[bone]), key=lambda way: -way[1])
        for (a, reach_a), (b, reach_b) in combinations(paths[:8], 2):
            if len(a) != len(b) or reach_b < max(0.8 * reach_a, 0.1 * figure.size):
                continue
            one, other = figure.heads[a].mean(0), figure.heads[b].mean(0)
            if length(one - other) > 2 * _ON_PLANE * figure.size:
                normal = unit(one - other)
                found, score = _try(figure, normal, normal @ (one + other) / 2)
                if score > best_score:
                    best, best_score = found, score
    return best if best_score > 0.6 * len(figure.members) else None


def _try(figure: Figure, normal: Floats, offset: float) -> tuple[Symmetry, float]:
    members, found = figure.members, Symmetry(normal, offset, {})
    heads = figure.heads[members]
    central = np.abs(found.side(heads)) < _ON_PLANE * figure.size
    gaps = np.linalg.norm(found.mirror(heads)[:, None] - heads, axis=-1) / figure.size
    # Bones can share a head, so their depths tell them apart.
    depth = np.array([len(figure.lineage(bone)) for bone in members])
    cost = gaps + 1e-3 * np.abs(depth[:, None] - depth) + np.eye(len(members)) + central
    for row, column in enumerate(cost.argmin(1)):
        if not central[row] and cost[row, column] < _MATCH:
            found.twins[members[row]] = members[column]
    return found, len(found.twins) + central.sum() - gaps.min(1).mean()
