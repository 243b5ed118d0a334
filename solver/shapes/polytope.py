"""A convex solid as vertices, faces and edges."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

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
    links: Ints
    """(2, c): each face's vertices in turn, anticlockwise from outside, each with the next."""
    corner_counts: Ints
    """(f,)"""
    thickness: float
    """Half its least width from a face."""

    @classmethod
    def from_faces(cls, vertices: Floats, starts: Ints, counts: Ints) -> Polytope:
        """The faces must close up: each edge runs one way in one face, and back in another."""
        face, stop = np.arange(len(counts)).repeat(counts), counts.cumsum()
        first, following = stop - counts, np.arange(1, len(starts) + 1)
        following[stop - 1] = first
        corners = vertices.take(starts, 1)
        spokes = corners - corners.take(first[face], 1)
        normals = unit(sum_by(face, cross(spokes, spokes.take(following, 1)), len(counts)))
        heights = dot(vertices[:, :, None], normals)
        levels = heights.max(0) + 0.0  # Either zero may win a tie.
        planes, links = (
            np.concatenate([normals, levels[None]]),
            np.array([starts, starts[following]]),
        )
        return cls(vertices, planes, links, counts, float((levels - heights.min(0)).min()) / 2)

    @property
    def corners(self) -> Floats:
        """(3, c)"""
        return self.vertices.take(self.links[0], 1)

    @cached_property
    def edges(self) -> Floats:
        """(3, 2, e): the two ends of each."""
        return self.vertices[:, self.links[:, self.links[0] < self.links[1]]]
