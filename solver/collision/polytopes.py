"""Any two polytopes, by separating axes.

Edge pairs are pruned on the Gauss map (Dirk Gregorius, "The Separating Axis Test between Convex
Polyhedra", GDC 2013).
"""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.grouping import Runs, pick
from ..algebra.vectors import apply, apply_transposed, cross, dot, length, transposed_product, unit
from ..shapes.piece import Kind
from .clipping import face_points
from .kernel import Axis, Kernel
from .library import Library
from .parts import Placed
from .solids import solid_of

PARALLEL = 1e-3
"""The sine below which two edges give no axis of their own."""
FACE_PREFERENCE = 2e-5
"""An edge must beat the faces by this share of the size, or resting normals would flicker."""
_CHUNK = 100_000
"""Pairs of vertices tested at once: few enough to stay in the processor's cache."""
_WORTH_PRUNING = 3000
"""The same, from which it pays to sort out a hull's edges first."""
_WORD = 52
"""Flags that a float can hold as bits."""


def _axis(library: Library, a: Placed, b: Placed, enough: Floats) -> Axis:
    size = _corner_count(library, a) * _corner_count(library, b)
    chunk = max(_CHUNK // size, 8)
    if len(a) <= chunk:
        return _some_axes(library, a, b, enough, size)
    parts = np.array_split(np.arange(len(a)), -(-len(a) // chunk))
    return Axis.joined(
        [_some_axes(library, a.select(i), b.select(i), enough[i], size) for i in parts]
    )


def _corner_count(library: Library, placed: Placed) -> int:
    if placed.kind[0] == Kind.HULL:
        return int(library.hulls.vertices.counts[placed.geometry].max())
    return 32 if placed.kind[0] in (Kind.CYLINDER, Kind.CONE) else 8


def _some_axes(library: Library, a: Placed, b: Placed, enough: Floats, size: int) -> Axis:
    """Works in B's frame."""
    turn = transposed_product(b.matrix, a.matrix)
    offset = apply_transposed(b.matrix, a.position - b.position)
    vertices_a, normals_a, levels_a = solid_of(a).surface(library, a)
    vertices_b, normals_b, levels_b = solid_of(b).surface(library, b)
    over_b = _heights(normals_b, apply(turn[:, :, None], vertices_a) + offset[:, None])
    over_a = _heights(normals_a, apply_transposed(turn[:, :, None], vertices_b - offset[:, None]))
    normal_a, gap_a = _best_face(normals_a, levels_a, over_a)
    normal_b, gap_b = _best_face(normals_b, levels_b, over_b)
    normal = np.where(gap_a > gap_b, apply(turn, normal_a), -normal_b)
    gap = np.maximum(gap_a, gap_b)

    index = (gap < enough).nonzero()[0]
    if len(index):
        preference = FACE_PREFERENCE * a.half.min(0)
        floor = np.minimum(gap, 0.0) - preference
        edges_a, edges_b = (
            _facing(library, each, heights < (levels + floor).T, index)
            if each.kind[0] == Kind.HULL and size * len(index) > _WORTH_PRUNING
            else solid_of(each).edges(library, each.select(index))
            for each, heights, levels in ((a, over_a, levels_a), (b, over_b, levels_b))
        )
        edges_a = apply(turn.take(index, -1)[:, :, None, None], edges_a)
        edges_a[:, 0] += offset.take(index, -1)[:, None]
        pair, across, edge_gap = _best_edges(edges_a, edges_b)
        pair = index[pair]
        better = edge_gap > gap[pair] + preference[pair]
        normal[:, pair[better]], gap[pair[better]] = across[:, better], edge_gap[better]
    return Axis(apply(b.matrix, normal), gap, a.position.copy())


def _heights(normals: Floats, vertices: Floats) -> Floats:
    """(vertex, n, face): how far each of the other solid's vertices is along each normal."""
    planes, points = normals.transpose(2, 0, 1).copy(), vertices.T.copy()
    heights = np.empty((points.shape[1], len(points), planes.shape[2]))
    np.matmul(points, planes, out=heights.swapaxes(0, 1))
    return heights


def _best_face(normals: Floats, levels: Floats, heights: Floats) -> tuple[Floats, Floats]:
    lowest = heights.min(0).T - levels
    face = lowest.argmax(0)
    return pick(normals, face), pick(lowest, face)


def _facing(library: Library, hull: Placed, behind: Flags, index: Ints) -> Floats:
    """The edges that could beat the best face, given which vertices are `behind` which faces.

    A vertex that is behind both of an edge's faces is further behind on every axis between them.
    """
    hulls, geometry, (vertices, _, faces) = library.hulls, hull.geometry[index], behind.shape
    word, bit = np.divmod(np.arange(vertices), _WORD)
    weights = np.equal.outer(np.arange(word[-1] + 1), word) * 2.0**bit
    masks = (weights @ behind.reshape(vertices, -1).astype(float)).astype(np.int64)
    sides = masks.take(hulls.edge_faces.padded(geometry) + index * faces, -1)
    counts = hulls.edges.counts[geometry]
    beaten = (sides[:, 0] & sides[:, 1]).any(0) | (np.arange(sides.shape[2])[:, None] >= counts)
    kept = beaten.T.argsort(1, kind="stable").T[: max(len(beaten) - beaten.sum(0).min(), 1)]
    return hulls.edges.values.take(hulls.edges.starts[geometry] + np.minimum(kept, counts - 1), -1)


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
