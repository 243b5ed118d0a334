"""Any two polytopes, by separating axes.

Edge pairs are pruned on the Gauss map (Dirk Gregorius, "The Separating Axis Test between Convex
Polyhedra", GDC 2013).
"""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.grouping import Runs, pick
from ..algebra.vectors import apply, apply_transposed, cross, dot, length, transposed_product, unit
from ..shapes.pieces import Kind
from .clipping import face_points
from .kernel import Axis, Kernel
from .library import Library
from .parts import Placed
from .solids import solid_of

PARALLEL = 1e-3
"""The sine below which two edges give no axis of their own."""
FACE_PREFERENCE = 2e-5
"""An edge must beat the faces by this share of the size, or resting normals would flicker."""
_MANY_VERTEX_PAIRS = 600
_CHUNK = 150_000
"""Edge pairs tested at once: few enough to stay in the processor's cache."""


def _axis(library: Library, a: Placed, b: Placed, enough: Floats) -> Axis:
    """Works in B's frame."""
    turn = transposed_product(b.matrix, a.matrix)
    offset = apply_transposed(b.matrix, a.position - b.position)
    vertices_a, normals_a, levels_a = solid_of(a).surface(library, a)
    vertices_b, normals_b, levels_b = solid_of(b).surface(library, b)
    a_in_b = apply(turn[:, :, None], vertices_a) + offset[:, None]
    b_in_a = apply_transposed(turn[:, :, None], vertices_b - offset[:, None])
    normal_a, gap_a = _best_face(normals_a, levels_a, b_in_a)
    normal_b, gap_b = _best_face(normals_b, levels_b, a_in_b)
    normal = np.where(gap_a > gap_b, apply(turn, normal_a), -normal_b)
    gap = np.maximum(gap_a, gap_b)

    near = (gap < enough).nonzero()[0]
    preference = FACE_PREFERENCE * a.half.min(0)
    size = vertices_a.shape[1] * vertices_b.shape[1]
    chunk = max(_CHUNK // size, 8)
    for first in range(0, len(near), chunk):
        index = near[first : first + chunk]
        edges_a = solid_of(a).edges(library, a.select(index))
        edges_b = solid_of(b).edges(library, b.select(index))
        if size > _MANY_VERTEX_PAIRS:
            toward, floor = normal[:, index], np.minimum(gap[index], 0.0) - preference[index]
            if a.kind[0] == Kind.HULL:
                nearest = dot(vertices_b[..., index], toward[:, None]).argmin(0)
                edges_a = _facing(edges_a, pick(b_in_a[..., index], nearest), floor)
            if b.kind[0] == Kind.HULL:
                corners = a_in_b[..., index]
                edges_b = _facing(
                    edges_b, pick(corners, dot(corners, toward[:, None]).argmax(0)), floor
                )
        edges_a = apply(turn.take(index, -1)[:, :, None, None], edges_a)
        edges_a[:, 0] += offset.take(index, -1)[:, None]
        pair, across, edge_gap = _best_edges(edges_a, edges_b)
        pair = index[pair]
        better = edge_gap > gap[pair] + preference[pair]
        normal[:, pair[better]], gap[pair[better]] = across[:, better], edge_gap[better]
    return Axis(apply(b.matrix, normal), gap, a.position.copy())


def _facing(edges: Floats, point: Floats, floor: Floats) -> Floats:
    """Only the edges that could beat the best face, given one `point` of the other solid.

    No axis between an edge's two normals parts the solids by more than it parts edge and point.
    """
    heights = dot(edges[:, 2:], (point[:, None] - edges[:, 0])[:, None]).max(0)
    kept = np.argsort(heights < floor, axis=0, kind="stable")[
        : max((heights >= floor).sum(0).max(), 1)
    ]
    return np.take_along_axis(edges, kept[None, None], 2)


def _best_face(normals: Floats, levels: Floats, vertices: Floats) -> tuple[Floats, Floats]:
    planes, points = (
        np.ascontiguousarray(each) for each in (normals.transpose(2, 0, 1), vertices.T)
    )
    chunk = max(_CHUNK // (planes.shape[2] * points.shape[1]), 1)
    slabs = [slice(first, first + chunk) for first in range(0, len(points), chunk)]
    lowest = np.concatenate([(points[slab] @ planes[slab]).min(1) for slab in slabs]).T - levels
    face = lowest.argmax(0)
    return pick(normals, face), pick(lowest, face)


def _best_edges(edges_a: Floats, edges_b: Floats) -> tuple[Ints, Floats, Floats]:
    """The pairs that have any edge axis, the best such axis of each, and its separation.

    Two edges make a face of the Minkowski difference when each one's direction passes between the
    other's two face normals, both with the same handedness.
    """
    _, along_a, left_a, right_a = np.ascontiguousarray(edges_a.transpose(1, 3, 2, 0), np.float32)
    _, along_b, left_b, right_b = np.ascontiguousarray(edges_b.transpose(1, 3, 0, 2), np.float32)
    hand = left_a @ along_b > 0
    valid = hand != (right_a @ along_b > 0)
    valid &= hand == (along_a @ left_b > 0)
    valid &= hand != (along_a @ right_b > 0)
    flat = valid.ravel().nonzero()[0]
    pair, edge_a, edge_b = np.unravel_index(flat, valid.shape)
    if not len(pair):
        return pair, np.zeros((3, 0)), np.zeros(0)
    count = len(valid)
    own = edges_a[:, :2].reshape(3, 2, -1).take(edge_a * count + pair, -1)
    other = edges_b[:, :2].reshape(3, 2, -1).take(edge_b * count + pair, -1)
    across = cross(unit(own[:, 1]), unit(other[:, 1]))
    sine = length(across)
    across *= np.where(hand.ravel()[flat], 1.0, -1.0) / np.maximum(sine, PARALLEL)
    gap = np.where(sine > PARALLEL, dot(across, other[:, 0] - own[:, 0]), -np.inf)
    best = Runs(pair).argmax(gap)
    return pair[best], across[:, best], gap[best]


SOLID_SOLID = Kernel(_axis, face_points)
