"""Check 2D shapes and break them into pieces, and see a 3D piece as its outline in a plane."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..algebra import checks, rotations
from ..algebra.arrays import Floats, Quaternion
from ..algebra.errors import PhysicsError
from ..algebra.planes import Plane, inner, magnitude, paired, wedge
from ..algebra.vectors import apply, product, transposed_product
from ..tiles.maps import TileMap
from . import mass
from .mass import MassProperties
from .outline import Outline, convex_corners, signed_area
from .piece import ORIGIN, REMEMBERED, UNTURNED, Kind, Piece
from .polytope import CUBE, Polytope
from .shapes2 import Box2, Capsule2, Chain2, Circle, Edge2, Polygon2

_DENT = 1e-4
"""Of its perimeter: how far a polygon's own may differ from that of its hull."""
_END_ON = 0.05
"""The sine within which a cylinder's axis is along the depth, so that it shows as a circle."""
_RIM = np.array([(math.cos(n * math.pi / 8), -1.0, math.sin(n * math.pi / 8)) for n in range(16)]).T


def planar_pieces(
    shape: Circle | Capsule2 | Box2 | Polygon2 | Edge2 | Chain2 | TileMap,
) -> list[Piece]:
    if isinstance(shape, Circle):
        return [_round(checks.size(shape.radius, "radius"), 0.0)]
    if isinstance(shape, Capsule2):
        stem = checks.length(shape.half_height, "half_height") + 0.0  # Never -0.0.
        return [_round(checks.size(shape.radius, "radius"), stem)]
    if isinstance(shape, Box2):
        return [_rectangle(*checks.floats(shape.half, "the box's half size", 2, checks.SIZES[1]))]
    if isinstance(shape, Polygon2):
        return [_checked_polygon(_points(shape.points, "the polygon's points", 3))]
    if isinstance(shape, Edge2):
        return _links(_points([shape.a, shape.b], "the edge's ends", 2), loop=False)
    if isinstance(shape, TileMap):
        if not (loops := shape.outlines()):
            raise PhysicsError("the tile map has no solid tile")
        return [link for loop in loops for link in _links(paired(*loop.T + 0.0), loop=True)]
    return _links(_points(shape.points, "the chain's points", 2), loop=bool(shape.loop))


def _points(value: object, what: str, least: int) -> Floats:
    if hasattr(value, "__len__") and len(value) < least:
        raise PhysicsError(f"{what} must be at least {least}, not {len(value)}")
    return paired(*checks.outline(value, what, 2).T + 0.0)


def _piece(
    kind: Kind,
    half: tuple[float, float, float],
    reach: float,
    thickness: float,
    solid: MassProperties | None,
) -> Piece:
    turn_radius = np.array([0.0, 0.0, reach - thickness * (kind == Kind.ROUND)])
    return Piece(
        kind, np.array(half), reach, thickness, turn_radius, solid, ORIGIN, UNTURNED, flat=True
    )


@lru_cache(REMEMBERED)
def _rectangle(width: float, height: float) -> Piece:
    thickness = checks.size(min(width, height), "the box's half size")
    solid = mass.of_rectangle(width, height)
    reach = math.sqrt(width * width + height * height)
    return _piece(Kind.BOX, (width, height, 0.0), reach, thickness, solid)


@lru_cache(REMEMBERED)
def _round(radius: float, stem: float) -> Piece:
    half = radius, radius + stem, radius
    return _piece(Kind.ROUND, half, radius + stem, radius, mass.of_stadium(radius, stem))


def _perimeter(corners: Floats) -> float:
    return math.fsum(magnitude(np.append(corners[1:], corners[0]) - corners).tolist())


def _checked_polygon(points: Floats) -> Piece:
    corners = convex_corners(points)
    piece = _polygon(corners)
    # Only a convex polygon, gone round once, is no longer than its hull.
    if _perimeter(points) > (1 + _DENT) * _perimeter(corners) or (
        abs(signed_area(points)) < 0.99 * signed_area(corners)
    ):
        raise PhysicsError(
            "the polygon is concave or crosses itself; use a Compound2 of convex ones, or a Chain2"
        )
    return piece


def _polygon(corners: Floats) -> Piece:
    if len(corners) < 3:
        raise PhysicsError("the polygon has no area")
    low = complex(corners.real.min(), corners.imag.min())
    half = (complex(corners.real.max(), corners.imag.max()) - low) / 2
    middle = low + half
    outline = Outline.around(corners - middle)
    start, _, normal, _ = outline.sides
    thickness = float(np.ptp(inner(start, normal[:, None]), axis=1).min() / 2)
    reach, solid = float(magnitude(start).max()), mass.of_polygon(start)
    piece = _piece(Kind.POLYGON, (half.real, half.imag, 0.0), reach, thickness, solid)
    return replace(piece, offset=np.array([middle.real, middle.imag, 0.0]), geometry=outline)


def _links(points: Floats, *, loop: bool) -> list[Piece]:
    """Each lies along its own X. Tolerances come from what meets it, so it counts as thick."""
    size = float(magnitude(points - points[0]).max())
    points = np.append(points, points[0]) if loop else points
    points = points[np.append(True, magnitude(np.diff(points)) > 1e-9 * size)]
    if len(points) < 2:
        raise PhysicsError("the line has no length")
    closed = len(points) > 3 and magnitude(points[-1] - points[0]) <= 1e-9 * size
    path = [points[-2 if closed else 0], *points, points[1 if closed else -1]]
    pieces = []
    for before, start, end, after in zip(path, path[1:], path[2:], path[3:], strict=False):
        middle, half = (start + end) / 2, float(magnitude(end - start)) / 2
        along = _direction(end - start)
        arms = np.array([before, after]) - middle
        neighbours = paired(inner(along, arms), wedge(along, arms))
        pieces.append(
            replace(
                _piece(Kind.EDGE, (half, 0.0, 0.0), half, size, None),
                offset=np.array([middle.real, middle.imag, 0.0]),
                matrix=_turned(along),
                geometry=Outline.around(np.array([-half, half], complex), neighbours),
            )
        )
    return pieces


def _direction(way: complex) -> complex:
    size = float(magnitude(way))
    return complex(way.real / size, way.imag / size)


def _turned(along: complex) -> Floats:
    return np.array([[along.real, -along.imag, 0], [along.imag, along.real, 0], [0, 0, 1.0]])


def pieces_within(plane: Plane | None, pieces: list[Piece], rotation: Quaternion) -> list[Piece]:
    """As they collide in a 3D world or in a plane, on a body that is turned so."""
    if plane is None:
        if any(piece.flat for piece in pieces):
            raise PhysicsError("a 2D shape needs a 2D world")
        return pieces
    if all(piece.flat for piece in pieces):
        return pieces
    matrix = rotations.to_matrix(np.asarray(rotation))
    return [each if each.flat else silhouette(each, matrix, plane) for each in pieces]


def silhouette(piece: Piece, body_matrix: Floats, plane: Plane) -> Piece:
    """What a 3D piece of a body that is turned so covers of the plane."""
    if piece.kind == Kind.MESH:
        raise PhysicsError("a triangle mesh has no outline in a 2D world; use a Chain2")
    turn, (radius, height, _) = product(body_matrix, piece.matrix), piece.half.tolist()
    into_body = transposed_product(body_matrix, rotations.to_matrix(np.array(plane.rotation)))
    stem = complex(plane.seen(turn[:, 1]))
    shown = float(magnitude(stem))
    end_on = shown < _END_ON
    if piece.kind == Kind.ROUND and not end_on and height > radius:
        flat = _round(radius, (height - radius) * shown)
        matrix = product(into_body, _turned(_direction(complex(stem.imag, -stem.real))))
    elif piece.kind == Kind.ROUND or (end_on and piece.kind in (Kind.CYLINDER, Kind.CONE)):
        flat, matrix = _round(radius, 0.0), piece.matrix  # A wheel keeps its axle.
    else:
        corners = convex_corners(plane.seen(apply(turn, _vertices(piece))))
        flat, matrix = _polygon(corners), into_body
    return replace(
        flat,
        offset=piece.offset + apply(into_body, flat.offset),
        matrix=matrix,
        friction=piece.friction,
        restitution=piece.restitution,
    )


def _vertices(piece: Piece) -> Floats:
    if isinstance(piece.geometry, Polytope):
        return piece.geometry.vertices
    if piece.kind == Kind.BOX:
        return CUBE * piece.half[:, None]
    top = -_RIM if piece.kind == Kind.CYLINDER else np.array([[0.0], [1.0], [0.0]])
    return np.concatenate([_RIM, top], 1) * piece.half[:, None]
