"""A triangle mesh, prepared for collisions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..algebra.arrays import Floats, Ints
from ..algebra.errors import PhysicsError
from ..algebra.vectors import cross, dot, length

MOST_TRIANGLES = 50_000_000


@dataclass(frozen=True, eq=False)
class TriangleMesh:
    vertices: Floats
    """(3, v)"""
    triangles: Ints
    """(3, t)"""
    wings: Ints
    """(3, t): the far vertex of the neighbour across each edge, or the edge's own start."""

    @classmethod
    def build(cls, vertices: Floats, triangles: Ints) -> TriangleMesh:
        """Triangles without area are dropped, and vertices in one place are welded."""
        triangles = _welded(vertices)[triangles]
        a, b, c = vertices[:, triangles].swapaxes(0, 1)
        solid = length(cross(b - a, c - a)) > 1e-9 * (dot(b - a, b - a) + dot(c - a, c - a))
        if not solid.any():
            raise PhysicsError("the mesh has no triangle with any area")
        triangles = np.ascontiguousarray(triangles[:, solid])
        return cls(vertices, triangles, _wings(triangles, vertices.shape[1]))


def checked_triangles(indices: ArrayLike, vertex_count: int) -> Ints:
    try:
        array = np.asarray(indices)
    except ValueError:
        raise PhysicsError("the mesh's indices must come in threes") from None
    if array.size > 3 * MOST_TRIANGLES:
        count = array.size // 3
        raise PhysicsError(f"the mesh has {count:,} triangles, and the limit is {MOST_TRIANGLES:,}")
    if not array.size:
        raise PhysicsError("the mesh has no triangles")
    if array.dtype.kind not in "iu" or array.size % 3 or array.shape[1:] not in ((), (3,)):
        raise PhysicsError("the mesh's indices must be whole numbers that come in threes")
    wrong = array[(array < 0) | (array >= vertex_count)]
    if len(wrong):
        raise PhysicsError(f"the mesh has {vertex_count} vertices, but uses index {wrong[0]}")
    return array.astype(np.int64).reshape(-1, 3).T


def _welded(vertices: Floats) -> Ints:
    """Imported meshes split their vertices along seams, which would hide the neighbours."""
    cells = np.rint(vertices * (1e7 / (np.abs(vertices).max() + 1e-30)))
    order = np.lexsort(cells)
    fresh = np.append(True, (np.diff(cells[:, order]) != 0).any(0))
    result = np.empty_like(order)
    result[order] = order[fresh][fresh.cumsum() - 1]
    return result


def _wings(triangles: Ints, vertex_count: int) -> Ints:
    start, end, far = (np.roll(triangles, -shift, 0).ravel() for shift in range(3))
    key = np.minimum(start, end) * vertex_count + np.maximum(start, end)
    order = np.argsort(key, kind="stable")
    shared = key[order[1:]] == key[order[:-1]]
    first, second = order[:-1][shared], order[1:][shared]
    wings = start.copy()
    wings[first], wings[second] = far[second], far[first]
    return wings.reshape(triangles.shape)
