"""Box against box: the fifteen separating axes in closed form."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats
from ..algebra.grouping import pick
from ..algebra.vectors import apply, apply_transposed, cross, dot, transposed_product, unit
from .clipping import face_points
from .kernel import Axis, Kernel
from .library import Library
from .parts import Placed
from .polytopes import FACE_PREFERENCE, PARALLEL

_NEXT = np.array([1, 2, 0])
_LAST = np.array([2, 0, 1])


def _axis(library: Library, a: Placed, b: Placed, enough: Floats) -> Axis:
    turn = transposed_product(a.matrix, b.matrix)
    size = np.abs(turn)
    offset = b.position - a.position
    seen = apply_transposed(a.matrix, offset)
    faces = np.concatenate(
        [
            np.abs(seen) - a.half - apply(size, b.half),
            np.abs(apply_transposed(turn, seen)) - b.half - apply_transposed(size, a.half),
        ]
    )
    # Entry (i, j) is for A's axis i crossed with B's axis j.
    gap = np.abs(seen[_LAST, None] * turn[_NEXT] - seen[_NEXT, None] * turn[_LAST])
    gap -= a.half[_NEXT, None] * size[_LAST] + a.half[_LAST, None] * size[_NEXT]
    gap -= b.half[_NEXT] * size.take(_LAST, 1) + b.half[_LAST] * size.take(_NEXT, 1)
    sine = np.sqrt(np.maximum(1 - turn * turn, PARALLEL**2))
    edges = np.where(sine > PARALLEL, gap / sine, -np.inf).reshape(9, -1)

    face, edge = faces.argmax(0), edges.argmax(0)
    face_gap, edge_gap = pick(faces, face), pick(edges, edge)
    by_edge = edge_gap > face_gap + FACE_PREFERENCE * np.minimum(a.half, b.half).min(0)
    across = unit(cross(pick(a.matrix, edge // 3), pick(b.matrix, edge % 3)))
    normal = np.where(by_edge, across, pick(np.concatenate([a.matrix, b.matrix], 1), face))
    normal *= np.copysign(1.0, dot(normal, offset))
    return Axis(normal, np.where(by_edge, edge_gap, face_gap), a.position.copy())


BOX_BOX = Kernel(_axis, face_points)
