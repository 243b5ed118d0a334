"""Check shapes and break them into the convex pieces and meshes that collide."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from ..algebra import checks, rotations
from ..algebra.arrays import IDENTITY, ZERO, Floats
from ..algebra.conversion import array_of
from ..algebra.errors import PhysicsError, naming
from ..algebra.vectors import apply, dot, product
from ..tiles.maps import TileMap
from . import mass
from .geometry import Geometry
from .hull import build_hull
from .piece import ORIGIN, REMEMBERED, UNTURNED, Kind, Piece
from .planar_pieces import planar_pieces
from .polytope import Polytope, fill_geometry
from .shapes2 import Box2, Capsule2, Chain2, Circle, Compound2, Edge2, Part2, Polygon2, Shape2
from .shapes3 import (
    Box3,
    Capsule,
    Compound3,
    Cone,
    ConvexHull,
    Cylinder,
    MeshShape,
    Part3,
    Shape3,
    Sphere,
)
from .triangles import TriangleMesh, checked_triangles

_Costly: TypeAlias = ConvexHull | MeshShape | Polygon2 | Chain2 | TileMap
_prepared: WeakKeyDictionary[_Costly, list[Piece]] = WeakKeyDictionary()
_Material: TypeAlias = tuple[float | None, float | None, float | None, float]
"""Friction, restitution, density and fill."""
_AS_IT_IS = ZERO, IDENTITY, (None, None, None, 1.0)


def pieces_of(part: Part3) -> list[Piece]:
    """Placed in the frame that holds `part`. Equal parts may share them, so never change one."""
    offset = checks.floats(part.offset, "offset")
    rotation = checks.floats(part.rotation, "rotation", 4, checks.ANY)
    friction, restitution, density = part.friction, part.restitution, part.density
    if friction is not None:
        friction = checks.number(friction, "friction", 0) + 0.0
    if restitution is not None:
        restitution = checks.number(restitution, "restitution", 0, 1) + 0.0
    if density is not None:
        density = checks.number(density, "density", 0) + 0.0
    placing = offset, rotation, (friction, restitution, density, checks.positive(part.fill, "fill"))
    pieces = tuple(_contents(part.shape))
    if placing == _AS_IT_IS:
        return list(pieces)
    return list((_placed_primitive if is_primitive(pieces) else _placed)(pieces, *placing))


def is_primitive(pieces: Sequence[Piece]) -> bool:
    """Whether it is one piece that a few numbers describe, which costs a cache nothing to keep."""
    return len(pieces) == 1 and pieces[0].geometry is None


def _placed(
    pieces: tuple[Piece, ...],
    offset: tuple[float, ...],
    rotation: tuple[float, ...],
    material: _Material,
) -> list[Piece]:
    friction, restitution, density, fill = material
    # A cache takes -0.0 for 0.0, so they must give the same bits.
    shift = np.array(offset) + 0.0
    is_turned = rotation != IDENTITY
    matrix = (
        rotations.to_matrix(checks.quaternion(rotation, "rotation") + 0.0)
        if is_turned
        else UNTURNED
    )
    return [
        replace(
            piece,
            solid=piece.solid if fill == 1 or piece.solid is None else piece.solid.scaled(fill),
            offset=shift + (apply(matrix, piece.offset) if is_turned else piece.offset),
            matrix=product(matrix, piece.matrix) if is_turned else piece.matrix,
            friction=friction if piece.friction is None else piece.friction,
            restitution=restitution if piece.restitution is None else piece.restitution,
            density=density if piece.density is None else piece.density,
        )
        for piece in pieces
    ]


_placed_primitive = lru_cache(REMEMBERED)(_placed)


def lifted(part: Part2) -> Part3:
    """The same part in the X and Y of a 3D frame."""
    x, y = checks.coordinates(part.offset, "offset", (2,)).tolist()
    half = checks.number(part.rotation, "rotation") / 2
    turn = math.cos(half), 0.0, 0.0, math.sin(half)
    return Part3(part.shape, (x, y, 0.0), turn, part.friction, part.restitution, part.density)


def _of_compound(shape: Compound3 | Compound2) -> list[Piece]:
    if not len(shape.parts):
        raise PhysicsError("the compound has no parts")
    pieces, wanted = [], Part3 if isinstance(shape, Compound3) else Part2
    for number, part in enumerate(shape.parts):
        with naming(f"part {number}"):
            if not isinstance(part, wanted):
                found = type(part).__name__
                raise PhysicsError(f"a compound is made of {wanted.__name__}, not {found}")
            pieces += pieces_of(part if isinstance(part, Part3) else lifted(part))
    return pieces


def _contents(shape: Shape3 | Shape2) -> list[Piece]:
    if isinstance(shape, Box3):
        return [_box(*checks.floats(shape.half, "the box's half size", 3, checks.SIZES[1]))]
    if isinstance(shape, Sphere):
        return [_round(checks.size(shape.radius, "radius"), 0.0)]
    if isinstance(shape, Capsule):
        radius = checks.size(shape.radius, "radius")
        return [_round(radius, checks.length(shape.half_height, "half_height") + 0.0)]
    if isinstance(shape, Cylinder | Cone):
        radius = checks.size(shape.radius, "radius")
        height = checks.size(shape.half_height, "half_height")
        return [_revolved(Kind.CONE if isinstance(shape, Cone) else Kind.CYLINDER, radius, height)]
    if isinstance(shape, Compound3 | Compound2):
        return _of_compound(shape)
    if isinstance(shape, _Costly):
        if shape not in _prepared:
            _prepared[shape] = _prepare(shape)
        return _prepared[shape]
    if isinstance(shape, Circle | Capsule2 | Box2 | Edge2):
        return planar_pieces(shape)
    raise PhysicsError(f"{type(shape).__name__} is not a 3D shape, nor a 2D one")


def _prepare(shape: _Costly) -> list[Piece]:
    if isinstance(shape, ConvexHull):
        return [_hull(shape)]
    return [_mesh(shape)] if isinstance(shape, MeshShape) else planar_pieces(shape)


def _box_turn_radius(x: float, y: float, z: float) -> Floats:
    return np.sqrt([y * y + z * z, z * z + x * x, x * x + y * y])


@lru_cache(REMEMBERED)
def _box(x: float, y: float, z: float) -> Piece:
    thickness = checks.size(min(x, y, z), "the box's half size")
    half, turn_radius = np.array([x, y, z]), _box_turn_radius(x, y, z)
    reach, solid = math.sqrt(x * x + y * y + z * z), mass.of_box((x, y, z))
    return Piece(Kind.BOX, half, reach, thickness, turn_radius, solid, ORIGIN, UNTURNED)


@lru_cache(REMEMBERED)
def _round(radius: float, stem: float) -> Piece:
    half, turn_radius = np.array([radius, radius + stem, radius]), np.array([stem, 0.0, stem])
    solid = mass.of_capsule(radius, stem)
    return Piece(Kind.ROUND, half, radius + stem, radius, turn_radius, solid, ORIGIN, UNTURNED)


@lru_cache(REMEMBERED)
def _revolved(kind: Kind, radius: float, height: float) -> Piece:
    solid = (mass.of_cone if kind == Kind.CONE else mass.of_cylinder)(radius, height)
    half = np.array([radius, height, radius])
    reach = math.sqrt(radius * radius + height * height)
    turn_radius = np.array([reach, 0.0, reach])
    return Piece(kind, half, reach, min(radius, height), turn_radius, solid, ORIGIN, UNTURNED)


def _centred(points: Floats) -> tuple[Floats, Floats, Floats]:
    """The points about the middle of their bounds, that middle, and the half size."""
    points = np.add(points, 0.0, order="C")  # Leaves no -0.0 to tie with 0.0.
    low, high = points.min(1), points.max(1)
    middle = (low + high) / 2
    return points - middle[:, None], middle, (high - low) / 2


def _points(value: object, what: str) -> Floats:
    if hasattr(value, "__len__") and not len(value):
        raise PhysicsError(f"{what} are empty")
    return checks.outline(value, what, 3).T


def _hull(shape: ConvexHull) -> Piece:
    polytope = Polytope(Geometry())
    with build_hull(_points(shape.points, "the hull's points")) as hull:
        extent = fill_geometry(polytope.geometry, hull)
        solid = mass.of_hull(hull)
    middle, half, reach = array_of(extent.middle), array_of(extent.half), extent.reach
    turn_radius = np.minimum(_box_turn_radius(*half.tolist()), reach)
    return Piece(
        Kind.HULL, half, reach, extent.thickness, turn_radius, solid, middle, UNTURNED, polytope
    )


def _mesh(shape: MeshShape) -> Piece:
    vertices, middle, half = _centred(_points(shape.vertices, "the mesh's vertices"))
    mesh = TriangleMesh.build(vertices, checked_triangles(shape.indices, vertices.shape[1]))
    reach, turn_radius = math.sqrt(dot(vertices, vertices).max()), _box_turn_radius(*half.tolist())
    # Tolerances come from whatever meets the mesh, so it counts as thick.
    return Piece(Kind.MESH, half, reach, reach, turn_radius, None, middle, UNTURNED, mesh)
