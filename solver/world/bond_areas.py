"""Find where bodies touch, and how wide each bond of glue is."""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..algebra.arrays import Ints
from ..algebra.graphs import components
from ..algebra.grouping import marked
from ..algebra.vec import ZERO, Vec, combine, cross, dot, is_zero, length, tangent
from ..collision.broad_phase import layers_meet
from ..controllers.glue.bonds import Bond
from ..dynamics.proximity import NearPair
from ..dynamics.state import State
from .proximity import near_pairs

_GAP = 0.05
"""The widest gap that glue bridges unless it is told. All three are in widths of a piece."""
_DROP = 0.3
"""The side of the bond at a point or an edge."""
_SLIVER = 0.2
"""The side of a patch that is too small to count as a face."""
_LEVEL = 0.5
"""The cosine of the steepest slope that a piece rests on."""


class _Patch(NamedTuple):
    area: float
    middle: Vec
    normal: Vec
    """From side a."""


def find_bonds(state: State, members: Ints, gap: float | None) -> tuple[list[Bond], list[Bond]]:
    """A bond for each two of these bodies that touch, and a bearing where one rests on another."""
    bodies, chosen = state.bodies, marked(members, len(state.bodies))
    widths = np.where(np.isfinite(bodies.column("mass")), 2 * bodies.column("thickness"), np.inf)
    widest = _GAP * widths[chosen & np.isfinite(widths)].max(initial=0.0)
    near = near_pairs(state, chosen, widest if gap is None else gap, meets_others=True)
    patches, proxies = defaultdict(list), state.colliders.proxies
    for number, (a, b) in enumerate(near.bodies.T.tolist()):
        width, found = float(min(widths[a], widths[b])), near.query.found[number]
        is_bond = chosen[a] and chosen[b]
        if is_bond or layers_meet(proxies[found.proxy_a], proxies[found.proxy_b]):
            bridged = gap if is_bond and gap is not None else _GAP * width
            in_order = a < b if is_bond else bool(chosen[a])
            if patch := _patch(state, found, bridged, width, in_order):
                patches[(a, b, width) if in_order else (b, a, width)].append(patch)
    every = [(_bond(state, *key, each), key[2]) for key, each in sorted(patches.items())]
    bonds = [(bond, width) for bond, width in every if chosen[bond.b]]
    # Blocks that meet at an edge or a corner need no bond there if their faces already join them.
    faces = [(bond.a, bond.b) for bond, width in bonds if math.sqrt(bond.area) > _SLIVER * width]
    joined, wanted = components(np.array(faces, int).reshape(-1, 2).T, len(bodies)), []
    for bond, width in bonds:
        if math.sqrt(bond.area) > _SLIVER * width or joined[bond.a] != joined[bond.b]:
            wanted.append(bond)
    for bond, width in every:
        bond.area = max(bond.area, _DROP * width * _DROP * width)
    return wanted, [bond for bond, _ in every if not chosen[bond.b] and _bears(state, bond)]


def _bears(state: State, bond: Bond) -> bool:
    piece = state.bodies[bond.a]
    downward = dot(combine(piece.axes, bond.normal), state.gravity)
    return math.isfinite(piece.mass) and downward > _LEVEL * state.gravity_size


def _patch(
    state: State, found: NearPair, gap: float, width: float, in_order: bool
) -> _Patch | None:
    manifold = found.manifold
    every = (manifold.points[number] for number in range(manifold.count))
    points = [(each.on_a + each.on_b) * 0.5 for each in every if each.gap <= found.slop + gap]
    if not points:
        return None
    middle = sum(points, ZERO) * (1 / len(points))
    if is_zero(state.depth):
        area = _area([each - middle for each in points], manifold.normal)
    else:  # A 2D seam counts as deep as its pieces are wide.
        area = length(points[-1] - points[0]) * width
    return _Patch(area, middle, manifold.normal if in_order else -manifold.normal)


def _area(spokes: list[Vec], normal: Vec) -> float:
    """Of the polygon whose corners these lead to from within it."""
    across = tangent(normal)
    ring = sorted(
        spokes, key=lambda to: math.atan2(dot(cross(across, to), normal), dot(across, to))
    )
    return abs(math.fsum(dot(cross(a, b), normal) for a, b in pairwise([*ring, ring[0]]))) / 2


def _bond(state: State, a: int, b: int, width: float, patches: list[_Patch]) -> Bond:
    """Two bodies may touch in several places, and get one bond in the middle of them."""
    bond, one, other = Bond(), state.bodies[a], state.bodies[b]
    weights = [each.area + 1e-6 * width * width for each in patches]
    middle = sum(
        (each.middle * weight for each, weight in zip(patches, weights, strict=True)), ZERO
    )
    middle *= 1 / math.fsum(weights)
    bond.a, bond.b, bond.area = a, b, math.fsum(each.area for each in patches)
    bond.anchor_a = one.axes @ (middle - one.position)
    bond.anchor_b = other.axes @ (middle - other.position)
    bond.normal = one.axes @ max(patches, key=lambda each: each.area).normal
    return bond
