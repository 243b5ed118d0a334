"""Group contact points into manifolds of at most four."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.batches import Batch
from ..algebra.grouping import Runs
from ..algebra.vectors import cross, dot

POINTS = 4
PATCH_BITS = 19
"""A manifold's key is its pair's key, followed by this many bits that tell its patches apart."""
CORE_PATCH = 1 << 18


@dataclass
class Touches(Batch):
    """Single contact points."""

    key: Ints
    parts: Ints
    """(2, n)"""
    normal: Floats
    position: Floats
    """(3, 2, n): on A and on B, at the poses with which the tick starts."""
    gap: Floats
    slop: Floats
    stir: Floats
    """How far the pair's points may move against each other in this tick."""
    triangle: Ints
    """Which of the library's, where B is a mesh."""


@dataclass
class Manifolds(Batch):
    """In the order of their keys."""

    key: Ints
    parts: Ints
    """(2, n)"""
    normal: Floats
    """From A to B."""
    position: Floats
    """(3, 2, point, n)"""
    gap: Floats
    """(point, n)"""
    used: Flags
    """(point, n); the others repeat the first."""
    slop: Floats
    triangle: Ints
    """(point, n)"""

    @classmethod
    def none(cls) -> Manifolds:
        return cls(
            np.zeros(0, np.int64),
            np.zeros((2, 0), int),
            np.zeros((3, 0)),
            np.zeros((3, 2, POINTS, 0)),
            np.zeros((POINTS, 0)),
            np.zeros((POINTS, 0), bool),
            np.zeros(0),
            np.zeros((POINTS, 0), int),
        )


def patch_of(normal: Floats) -> Ints:
    """Triangles that push the same way, to within about two degrees, share a manifold."""
    return np.array([1 << 12, 1 << 6, 1]) @ np.rint(normal * 31 + 31).astype(np.int64)


def manifolds_from(touches: Touches, points: int = POINTS) -> Manifolds:
    """In 2D no key has more than its two `points`."""
    if not len(touches):
        return Manifolds.none()
    order = np.argsort(touches.key, kind="stable")
    runs = Runs(touches.key[order])
    slots = np.arange(points)[:, None]
    used = slots < runs.counts
    chosen = order[runs.starts + slots * used]
    crowded = runs.counts > POINTS
    if crowded.any():
        index = order[crowded[runs.group]]
        kept, used[:, crowded] = _widest_four(touches.select(index))
        chosen[:, crowded] = index[kept]
    first = chosen[0]
    return Manifolds(
        touches.key[first],
        touches.parts.take(first, -1),
        touches.normal.take(first, -1),
        touches.position.take(chosen, -1),
        touches.gap[chosen],
        used,
        touches.slop[first],
        touches.triangle[chosen],
    )


def _widest_four(touches: Touches) -> tuple[Ints, Flags]:
    """The deepest point, then those that add most to the patch, favouring the ones that touch."""
    runs = Runs(touches.key)
    position, group = touches.position[:, 0], runs.group
    above = touches.gap - np.minimum.reduceat(touches.gap, runs.starts)[group]
    clear = np.minimum(above, np.maximum(touches.gap, 0.0))
    weight = 1 / (1 + clear / (0.3 * touches.slop + touches.stir)) ** 2
    # Among equally deep points take an outer one, and the same one every tick.
    outward = np.array([0.81, 0.53, 0.25]) @ (position - position.take(runs.starts[group], -1))
    chosen = [runs.argmax(1e-5 * outward - above)]
    used = [np.ones(len(runs.starts), bool)]
    offsets: list[Floats] = []
    nearest = np.full(len(group), np.inf)

    def area(first: Floats, second: Floats) -> Floats:
        return dot(cross(first, second), touches.normal)

    for _ in range(POINTS - 1):
        offsets.append(position - position.take(chosen[-1][group], -1))
        nearest = np.minimum(nearest, dot(offsets[-1], offsets[-1]))
        score = 1e-3 * nearest
        if len(offsets) == 2:
            score += np.abs(area(*offsets))
        elif len(offsets) == 3:
            sides = np.array([area(offsets[i], offsets[i - 1]) for i in range(3)])
            score += np.maximum(-(sides * np.sign(sides.sum(0))).min(0), 0.0)
        distinct = nearest > touches.slop**2
        best = runs.argmax(score * weight * distinct)
        used.append(distinct[best])
        chosen.append(np.where(used[-1], best, chosen[0]))
    return np.array(chosen), np.array(used)
