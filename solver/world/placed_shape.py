"""A shape on its own, placed once and measured many times."""

from __future__ import annotations

from functools import cached_property, reduce

import numpy as np
from numpy.typing import ArrayLike

from ..algebra import checks, vec
from ..algebra.arrays import IDENTITY, ZERO, Floats, Quaternion, Vector
from ..algebra.errors import naming
from ..algebra.planes import PLANES, Plane
from ..algebra.vectors import apply_transposed, dot
from ..collision.broad_phase import Colliders, mark_moved, place_proxy
from ..collision.queries import Query, find_nearest
from ..shapes.outline import Outline
from ..shapes.piece import Kind, Piece
from ..shapes.planar_pieces import pieces_within
from ..shapes.polytope import Polytope
from ..shapes.shape_to_pieces import pieces_of
from ..shapes.shapes3 import Part3, Shape3
from ..shapes.triangles import TriangleMesh
from .entity_tables import append_proxy, write_proxy

SIDES = np.hstack([np.eye(3), -np.eye(3)])
"""(3, 6): the directions of a box's high sides, and of its low ones."""


def colliders_of(pieces: list[Piece], plane: Plane | None) -> Colliders:
    """Pieces that stand in world space and belong to no body."""
    colliders = Colliders()
    depth = vec.ZERO if plane is None else vec.row(vec.AXES, plane.depth)
    colliders.work.narrow.depth = depth
    for index, piece in enumerate(pieces_within(plane, pieces, IDENTITY)):
        write_proxy(colliders.proxies[append_proxy(colliders)], piece, index, vec.ZERO, False)
        part = colliders.proxies[index]
        part.present, part.collides, part.layer = True, True, 1
        place_proxy(part, vec.ZERO, vec.AXES, depth)
        mark_moved(colliders, index)
    return colliders


class PlacedShape:
    """In space, or with two coordinates in the XY plane."""

    def __init__(self, part: Part3, plane: Plane | None) -> None:
        self._size = 3 if plane is None else 2
        with naming("Placed shape"):
            self._pieces = pieces_of(part)
            self._plane, self._seen = plane, pieces_within(plane, self._pieces, IDENTITY)

    @cached_property
    def _colliders(self) -> Colliders:
        return colliders_of(self._seen, self._plane)

    def bounds(self) -> tuple[Floats, Floats]:
        """The corners of the smallest world-aligned box around it."""
        reaches = reaches_of(self._pieces, SIDES)
        return 0.0 - reaches[3 : 3 + self._size], reaches[: self._size]

    def signed_distance(self, point: Vector) -> tuple[float, Floats]:
        """The distance to the surface, negative inside, and the way out. A mesh has no inside."""
        at = checks.coordinates(point, "point", (self._size,))
        distances, normals = self.signed_distances([at])
        return float(distances[0]), normals[0]

    def signed_distances(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """The same for n points at once."""
        at = np.pad(checks.vectors(points, "points", self._size), ((0, 3 - self._size), (0, 0)))
        query = Query()
        query.mask = 1
        query.origins.extend(at.T)
        find_nearest(self._colliders, query, np.inf)
        return query.finds.column("measure").copy(), query.finds.column("normal")[
            : self._size
        ].T.copy()


class PlacedShape3(PlacedShape):
    def __init__(
        self, shape: Shape3, position: Vector = ZERO, rotation: Quaternion = IDENTITY
    ) -> None:
        super().__init__(Part3(shape, position, rotation), None)


def _corners(geometry: Outline | Polytope | TriangleMesh) -> Floats:
    if isinstance(geometry, Outline):
        return PLANES["XY"].laid(geometry.sides[0])
    if isinstance(geometry, Polytope):
        return geometry.vertices
    return geometry.vertices[:, np.unique(geometry.triangles)]


def reaches_of(pieces: list[Piece], directions: Floats) -> Floats:
    """(n,): how far they extend from the origin along each of (3, n) unit vectors."""
    return reduce(np.maximum, (_reaches(piece, directions) for piece in pieces))


def _reaches(piece: Piece, directions: Floats) -> Floats:
    own, (radius, height, _) = apply_transposed(piece.matrix, directions), piece.half
    if piece.geometry is not None:
        beyond = dot(_corners(piece.geometry)[:, :, None], own).max(0)
    elif piece.kind == Kind.ROUND:
        beyond = np.abs(own[1]) * (height - radius) + radius
    elif piece.kind == Kind.BOX:
        beyond = dot(piece.half, np.abs(own))
    else:
        rim, along = radius * np.sqrt(np.maximum(1 - own[1] * own[1], 0.0)), own[1] * height
        beyond = np.maximum(rim - along, along if piece.kind == Kind.CONE else rim + along)
    return dot(piece.offset, directions) + beyond
