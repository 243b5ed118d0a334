"""Box against box: the fifteen separating axes in closed form."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats
from ..algebra.grouping import pick
from ..algebra.vectors import (
    NEXT,
    PREVIOUS,
    apply,
    apply_transposed,
    cross,
    dot,
    transposed_product,
    unit,
)
from .clipping import face_points
from .kernel import Axis, Kernel
from .library import Library
from .parts import Placed
from .polytopes import FACE_PREFERENCE, PARALLEL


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
    gap = np.abs(seen[PREVIOUS, None] * turn[NEXT] - seen[NEXT, None] * turn[PREVIOUS])
    gap -= a.half[NEXT, None] * size[PREVIOUS] + a.half[PREVIOUS, None] * size[NEXT]
    gap -= b.half[NEXT] * size.take(PREVIOUS, 1) + b.half[PREVIOUS] * size.take(NEXT, 1)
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
