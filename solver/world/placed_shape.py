"""A shape on its own, placed once and measured many times."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..algebra import checks
from ..algebra.arrays import IDENTITY, ZERO, Floats, Quaternion, Vector
from ..algebra.checks import naming
from ..collision.library import Library
from ..collision.parts import Parts
from ..collision.probes import Prober, points_as_probes
from ..shapes.piece import Kind, Piece
from ..shapes.pieces import pieces_of
from ..shapes.polytope import Polytope
from ..shapes.shapes3 import Part3, Shape3


def parts_of(library: Library, pieces: list[Piece]) -> Parts:
    """Pieces that stand in world space and belong to no body."""
    parts = Parts()
    parts.plane = library.plane
    for piece in pieces:
        parts.add(piece, 0, library.number(piece.geometry), np.zeros(3))
    parts.follow(np.arange(parts.count), np.zeros((3, 1)), np.eye(3)[..., None])
    return parts


class PlacedShape3:
    def __init__(
        self, shape: Shape3, position: Vector = ZERO, rotation: Quaternion = IDENTITY
    ) -> None:
        with naming("Placed shape"):
            self._pieces = pieces_of(Part3(shape, position, rotation))
        library = Library()
        self._prober = Prober(library, parts_of(library, self._pieces))

    def bounds(self) -> tuple[Floats, Floats]:
        """The corners of the smallest world-aligned box around it."""
        low, high = zip(*map(_bounds, self._pieces), strict=True)
        return np.min(low, 0), np.max(high, 0)

    def signed_distance(self, point: Vector) -> tuple[float, Floats]:
        """The distance to the surface, negative inside, and the way out. A mesh has no inside."""
        distances, normals = self.signed_distances([checks.vector(point, "point")])
        return float(distances[0]), normals[0]

    def signed_distances(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """The same for (n, 3) points at once."""
        probes = points_as_probes(checks.vectors(points, "points"))
        found = self._prober.nearest(probes, np.inf, self._prober.parts.present)
        found = found.select(np.argsort(found.probe))
        return found.measure, found.normal.T


def _bounds(piece: Piece) -> tuple[Floats, Floats]:
    axis, (radius, height, _) = piece.matrix[:, 1], piece.half
    if piece.geometry is not None:
        vertices = piece.geometry.vertices
        if not isinstance(piece.geometry, Polytope):
            vertices = vertices[:, np.unique(piece.geometry.triangles)]
        corners = piece.matrix @ vertices
        return piece.offset + corners.min(1), piece.offset + corners.max(1)
    rim = radius * np.sqrt(np.maximum(1 - axis * axis, 0.0))
    if piece.kind == Kind.CONE:
        base, tip = piece.offset - axis * height, piece.offset + axis * height
        return np.minimum(base - rim, tip), np.maximum(base + rim, tip)
    extents = {
        Kind.ROUND: np.abs(axis) * (height - radius) + radius,
        Kind.CYLINDER: np.abs(axis) * height + rim,
        Kind.BOX: np.abs(piece.matrix) @ piece.half,
    }[piece.kind]
    return piece.offset - extents, piece.offset + extents
