"""Edges that characters must not feel, since their surface goes straight on."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Flags
from ...algebra.grouping import marked, spans
from ...algebra.vectors import dot
from .senses import Capsules, Surfaces

_SAME_SIDE = 0.5
"""The least cosine between the normal that an edge has and that of its surface."""


def seams(found: Surfaces, capsules: Capsules, edges: Flags, faces: Flags) -> Flags:
    """Those of the `edges` that lie in the plane of a nearer one of the `faces`.

    Such an edge's normal leans towards the character, and would slow it.
    """
    edge, face = edges.nonzero()[0], faces.nonzero()[0]
    if not len(edge) or not len(face):
        return np.zeros_like(edges)
    face = face[np.argsort(found.who[face], kind="stable")]
    first, end = (np.searchsorted(found.who[face], found.who[edge] + after) for after in (0, 1))
    place, owner = spans(first, end - first)
    edge, face = edge[owner], face[place]
    normal = found.normal.take(face, -1)
    proud = dot(found.point.take(edge, -1) - found.point.take(face, -1), normal)
    hidden = np.abs(proud) < 0.1 * capsules.touch[found.who[edge]]
    hidden &= found.measure[edge] > found.measure[face] + 1e-9
    hidden &= dot(found.normal.take(edge, -1), normal) > _SAME_SIDE
    return marked(edge[hidden], len(found))
