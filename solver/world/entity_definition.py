"""Check a collider and a body, and work out all that follows from them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..algebra import checks
from ..algebra.arrays import Floats
from ..algebra.dense import principal_axes
from ..algebra.errors import PhysicsError, naming
from ..algebra.planes import Plane
from ..dynamics.body_settings import Body3
from ..dynamics.state import Mode
from ..shapes import mass as masses
from ..shapes.collider import Collider3, Layers
from ..shapes.mass import MassProperties
from ..shapes.piece import REMEMBERED, Kind, Piece
from ..shapes.planar_pieces import pieces_within
from ..shapes.shape_to_pieces import is_primitive, pieces_of
from ..shapes.shapes3 import ConvexHull, MeshShape, Part3
from ..shapes.triangles import TriangleMesh

STATIC = Body3(mass=0.0)
_LIGHTEST, _HEAVIEST = 1e-20, 1e30
"""In kg. Beyond these, products of masses and lengths leave the range of numbers."""
_INERTIAS = _LIGHTEST * checks.SIZES[0] ** 2, _HEAVIEST * checks.SIZES[1] ** 2
BARE_RADIUS = 0.1
"""A body without a collider turns like a ball of this radius."""


@dataclass(frozen=True)
class EntityDefinition:
    """An entity's records and all that follows from them. Making one checks them."""

    collider: Collider3 | None
    body: Body3
    pieces: list[Piece]
    solid: MassProperties | None
    """None for what can never be pushed."""
    volume: float
    """Of its pieces as they were made, before any plane."""

    @classmethod
    def of(cls, collider: Collider3 | None, body: Body3 | None) -> EntityDefinition:
        body = STATIC if body is None else body
        checks.expect(body, Body3, "the body")
        pieces = []
        if collider is not None:
            checks.expect(collider, Collider3, "the collider")
            check_surface(collider)
            pieces = pieces_of(Part3(collider.shape, collider.offset, collider.rotation))
            if collider.fluid_density and any(piece.solid is None for piece in pieces):
                raise PhysicsError("a fluid needs a shape with an inside, such as a box or a hull")
        check_behaviour(body)
        volume = math.fsum(piece.solid.mass for piece in pieces if piece.solid is not None)
        return cls(collider, body, pieces, _mass_properties(pieces, body), volume)

    def within(self, plane: Plane | None, rotation: Floats) -> EntityDefinition:
        """In a plane, the 3D pieces of a body turned so become outlines. Its mass stays."""
        pieces = pieces_within(plane, self.pieces, rotation)
        return self if pieces is self.pieces else replace(self, pieces=pieces)

    def with_mass(self, mass: float) -> EntityDefinition:
        """It keeps its pieces, which in a plane are as they were seen when it was added."""
        body = replace(self.body, mass=checks.number(mass, "mass", 0))
        return replace(EntityDefinition.of(self.collider, body), pieces=self.pieces)

    def with_collider(self, collider: Collider3 | None) -> EntityDefinition:
        """A dynamic body that is kinematic for now keeps a mass to go back to."""
        body = self.body if self.solid is None else replace(self.body, kinematic=False)
        return replace(EntityDefinition.of(collider, body), body=self.body)

    @property
    def centre(self) -> Floats:
        return np.zeros(3) if self.solid is None else self.solid.centre

    @property
    def mode(self) -> Mode:
        if self.body.frozen:
            return Mode.STATIC
        if self.body.kinematic:
            return Mode.KINEMATIC
        return Mode.STATIC if self.solid is None else Mode.DYNAMIC


def check_surface(collider: Collider3) -> None:
    checks.number(collider.friction, "friction", 0)
    checks.number(collider.restitution, "restitution", 0, 1)
    checks.number(collider.ball_restitution, "ball_restitution", 0, 1)
    checks.number(collider.rolling_resistance, "rolling_resistance", 0)
    checks.number(collider.fluid_density, "fluid_density", 0, checks.FARTHEST)
    checks.number(collider.fluid_drag, "fluid_drag", 0, checks.FARTHEST)
    checks.vector(collider.surface_velocity, "surface_velocity")
    checks.expect(collider.layers, Layers, "layers")
    checks.bits(collider.layers.layer, "layer")
    checks.bits(collider.layers.mask, "mask")


def check_behaviour(body: Body3) -> None:
    for name in ("velocity", "angular_velocity", "lock_linear", "lock_angular"):
        checks.floats(getattr(body, name), name)
    checks.number(body.linear_damping, "linear_damping", 0)
    checks.number(body.angular_damping, "angular_damping", 0)
    checks.number(body.buoyancy, "buoyancy", 0, checks.FARTHEST)
    checks.signed(body.gravity_scale, "gravity_scale")
    if body.displaces is not None:
        displacing_piece(body)


def displacing_piece(body: Body3) -> Piece:
    """That of `displaces`, with its volume."""
    if not isinstance(body.displaces, ConvexHull | MeshShape):
        raise PhysicsError("displaces must be a ConvexHull or a MeshShape")
    with naming("displaces"):
        (piece,) = pieces_of(Part3(body.displaces))
    if isinstance(mesh := piece.geometry, TriangleMesh):
        a, b, c = mesh.vertices.T[mesh.triangles]
        volumes = (a * np.cross(b, c)).sum(1) / 6
        if (volume := math.fsum(volumes)) <= 0:
            raise PhysicsError("displaces must be closed, with its triangles facing out")
        centre = (volumes[:, None] * (a + b + c)).sum(0) / (4 * volume)
        return replace(piece, solid=MassProperties(volume, centre, np.zeros((3, 3))))
    return piece


def _mass_properties(pieces: list[Piece], body: Body3) -> MassProperties | None:
    density = checks.positive(body.density, "density")
    mass = None if body.mass is None else checks.number(body.mass, "mass", 0)
    if mass == 0 or (mass is None and body.kinematic):
        return None
    kinds = {piece.kind for piece in pieces}
    if Kind.MESH in kinds:
        if body.kinematic:
            return None
        raise PhysicsError("a triangle mesh cannot be dynamic; use a ConvexHull or a Compound3")
    if kinds == {Kind.EDGE}:
        if body.kinematic:
            return None
        raise PhysicsError("an edge, chain or tile map cannot be dynamic; use a Compound2")
    solid = (_weighed_primitive if is_primitive(pieces) else _weighed)(tuple(pieces), density, mass)
    if body.center_of_mass is None and body.inertia is None:
        return solid
    centre = solid.centre
    if body.center_of_mass is not None:
        centre = checks.vector(body.center_of_mass, "center_of_mass")
    return MassProperties(
        solid.mass, centre, solid.inertia if body.inertia is None else _inertia(body)
    )


def _weighed(pieces: tuple[Piece, ...], density: float, mass: float | None) -> MassProperties:
    solids = [
        piece.solid.placed(
            piece.offset, piece.matrix, density if piece.density is None else piece.density
        )
        for piece in pieces
        if piece.solid is not None and piece.density != 0
    ]
    if not solids and mass is None:
        raise PhysicsError("a body with nothing solid in it needs a mass")
    solid = masses.combined(solids or [masses.of_capsule(BARE_RADIUS, 0.0)])
    mass = checks.number(mass or solid.mass, "mass", _LIGHTEST, _HEAVIEST)
    return MassProperties(mass, solid.centre, solid.inertia * (mass / solid.mass))


_weighed_primitive = lru_cache(REMEMBERED)(_weighed)


def _inertia(body: Body3) -> Floats:
    try:
        tensor = np.diag(checks.vector(body.inertia, "inertia", checks.ANY))
    except PhysicsError:
        tensor = checks.finite_array(body.inertia, "inertia", (3, 3), checks.ANY)
    checks.within(tensor, "inertia", _INERTIAS[1])
    symmetric = (abs(tensor - tensor.T) <= 1e-8 + 1e-5 * abs(tensor)).all()
    if not symmetric or (least := principal_axes(tensor)[0][0]) <= 0:
        raise PhysicsError("inertia must be symmetric, and above zero about every axis")
    checks.number(least, "inertia", *_INERTIAS)
    return tensor
