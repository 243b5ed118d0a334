"""Find where bodies touch, and how wide each bond is."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...algebra.arrays import Flags, Floats, Ints
from ...algebra.graphs import components
from ...algebra.grouping import Runs, sum_by
from ...algebra.vectors import apply_transposed, cross, dot, length
from ...collision.broad_phase import pair_keys
from ...collision.manifolds import Manifolds
from ..bodies import Bodies
from ..stage import Stage
from ..touching import touching
from .bonds import Bonds

_GAP = 0.05
"""The widest gap that glue bridges unless it is told. All three are in widths of a piece."""
_DROP = 0.3
"""The side of the bond at a point or an edge."""
_SLIVER = 0.2
"""The side of a patch that is too small to count as a face."""


def find_bonds(stage: Stage, chosen: Flags, gap: float | None) -> Bonds:
    """One for each two of the chosen bodies that touch."""
    bodies = stage.bodies
    widths = np.where(np.isfinite(bodies.mass), 2 * bodies.thickness, np.inf)
    widest = _GAP * widths[chosen & np.isfinite(widths)].max(initial=0.0)
    found = touching(stage, chosen, widest if gap is None else gap)
    width = widths[stage.parts.body[found.parts]].min(0)
    near = found.used & (found.gap <= found.slop + (_GAP * width if gap is None else gap))
    found = replace(found, used=near).where(near.any(0))
    if not len(found):
        return Bonds.none()
    found = found.select(np.argsort(pair_keys(stage.parts.body[found.parts]), kind="stable"))
    return _by_pair(found, stage.parts.body[found.parts], bodies, widths)


def _by_pair(found: Manifolds, pairs: Ints, bodies: Bodies, widths: Floats) -> Bonds:
    """Two bodies may touch in several places, and get one bond in the middle of them."""
    runs, width, points = Runs(pair_keys(pairs)), widths[pairs].min(0), found.position.mean(1)
    middle = (points * found.used).sum(1) / found.used.sum(0)
    points = np.where(found.used, points, middle[:, None])
    if bodies.space.plane is None:
        area = _areas(points, found.normal)
    else:  # A 2D seam counts as deep as its pieces are wide.
        area = length(points[:, 1] - points[:, 0]) * width
    weight = area + (1e-3 * width) ** 2
    totals = sum_by(runs.group, np.array([*middle * weight, weight, area]), len(runs.starts))
    main = runs.argmax(weight)
    pairs, width, middle, area = pairs[:, main], width[main], totals[:3] / totals[3], totals[4]
    # Blocks that meet at an edge or a corner need no bond there if their faces already join them.
    is_face = area > (_SLIVER * width) ** 2
    wanted = is_face | np.not_equal(*components(pairs[:, is_face], bodies.capacity)[pairs])
    matrices = bodies.matrix.take(pairs, -1)
    return Bonds.fresh(
        pairs,
        apply_transposed(matrices, middle[:, None] - bodies.position.take(pairs, -1)),
        apply_transposed(matrices[:, :, 0], found.normal[:, main]),
        np.maximum(area, (_DROP * width) ** 2),
    ).where(wanted)


def _areas(points: Floats, normal: Floats) -> Floats:
    """Of four points (3, 4, n) in any order: their four triangles cover their hull twice."""
    triangles = ([0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3])
    a, b, c = points[:, triangles].transpose(2, 0, 1, 3)
    return np.abs(dot(cross(b - a, c - a), normal[:, None])).sum(0) / 4
