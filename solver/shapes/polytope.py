"""A convex solid as vertices, faces and edges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.grouping import sum_by
from ..algebra.vectors import cross, dot, unit

CUBE = np.array([[(corner >> axis & 1) * 2.0 - 1 for corner in range(8)] for axis in range(3)])
"""(3, 8): the corners of a box whose half size is 1."""


@dataclass(frozen=True, eq=False)
class Polytope:
    vertices: Floats
    """(3, v)"""
    planes: Floats
    """(4, f): the outward normal and its level."""
    edges: Floats
    """(3, 4, e): the start, the way to the end, and the normals of the left and right faces."""
    edge_faces: Ints
    """(2, e)"""
    corners: Floats
    """(3, c): each face's vertices in turn, anticlockwise from outside."""
    corner_counts: Ints
    """(f,)"""

    @classmethod
    def from_faces(cls, vertices: Floats, faces: Sequence[Sequence[int]]) -> Polytope:
        """`faces` must close up: each edge runs one way in one face, and back in another."""
        counts = np.fromiter(map(len, faces), int)
        start = np.fromiter(chain.from_iterable(faces), int)
        face, stop = np.arange(len(faces)).repeat(counts), counts.cumsum()
        first, following = stop - counts, np.arange(1, len(start) + 1)
        following[stop - 1] = first
        end, corners = start[following], vertices.take(start, 1)
        spokes = corners - corners.take(first[face], 1)
        normals = unit(sum_by(face, cross(spokes, spokes.take(following, 1)), len(faces)))
        levels = dot(vertices[:, :, None], normals).max(0) + 0.0  # Either zero may win a tie.
        left_face = np.zeros((vertices.shape[1],) * 2, int)
        left_face[start, end] = face
        own = (start < end).nonzero()[0]
        sides = np.array([face[own], left_face[end[own], start[own]]])
        edges = np.empty((3, 4, len(own)))
        edges[:, 0] = tails = corners.take(own, 1)
        edges[:, 1] = vertices.take(end[own], 1) - tails
        edges[:, 2:] = normals.take(sides, 1)
        return cls(vertices, np.concatenate([normals, levels[None]]), edges, sides, corners, counts)
