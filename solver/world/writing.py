"""Write a blueprint into a world's tables."""

from __future__ import annotations

import math

from ..algebra.converting import axes_from, vec
from ..algebra.tolerances import slop_of
from ..algebra.vec import AXES, ONES, ZERO, Spatial, Vec, largest, length
from ..collision.convex import Convex, is_ball
from ..collision.parts import Colliders
from ..compiling import entry
from ..dynamics.bodies import set_mass, set_surface
from ..dynamics.state import Mode, State, in_plane
from ..shapes.geometry import geometry_of
from ..shapes.piece import Kind, Piece
from ..shapes.polytope import Polytope
from ..shapes.tree import NOWHERE
from .blueprint import BARE_RADIUS, Blueprint

_ROUNDED_HULL = 32
_HULL_ROLLING_RESISTANCE = 0.02
"""A hull with more corners than that stands for a rounded thing, which would rock for ever."""


@entry
def append_body(state: State) -> int:
    """It is out of the world until it is refreshed."""
    index, body = len(state.bodies), state.bodies.append()
    body.host, body.ring, body.mode = index, index, Mode.ABSENT
    return index


@entry
def append_part(colliders: Colliders) -> int:
    colliders.roomy_boxes.push(NOWHERE)
    colliders.horizons.push(math.inf)
    colliders.parts.append()
    return len(colliders.parts) - 1


def write_convex(shape: Convex, piece: Piece) -> None:
    """As it stands in the frame that holds it."""
    shape.kind, shape.half, shape.reach = piece.kind, vec(piece.half), piece.reach
    shape.position, shape.axes = vec(piece.offset), axes_from(piece.matrix)
    if isinstance(piece.geometry, Polytope):
        shape.geometry = piece.geometry.geometry
    elif piece.geometry is not None:
        shape.geometry = geometry_of(piece.geometry)


def add_part(colliders: Colliders, piece: Piece, body: int, centre: Vec, is_loose: bool) -> float:
    """Returns how far it lies from the centre."""
    part = colliders.parts[append_part(colliders)]
    write_convex(shape := part.shape, piece)
    part.offset = offset = shape.position - centre
    part.body, part.local_axes = body, shape.axes
    part.slop, part.sweep = slop_of(piece.thickness), vec(piece.sweep)
    if piece.solid is not None:
        part.centroid, part.thickness = vec(piece.solid.centre), piece.thickness
    if piece.friction is not None:
        part.friction, part.has_own_friction = piece.friction, True
    if piece.restitution is not None:
        part.restitution, part.has_own_restitution = piece.restitution, True
    if is_loose and piece.kind == Kind.HULL:
        assert isinstance(piece.geometry, Polytope)
        is_rounded = len(piece.geometry.geometry.vertices) > _ROUNDED_HULL
        part.least_rolling_resistance = _HULL_ROLLING_RESISTANCE * is_rounded
    return length(offset)


def write_shape(state: State, index: int, plan: Blueprint) -> None:
    """The centre, the size and the parts."""
    body, pieces, centre = state.bodies[index], plan.pieces, vec(plan.centre)
    body.centre = centre
    body.first_part = len(state.colliders.parts)
    body.part_count = len(pieces)
    reach, sweep, thickness = 0.0, 0.0, math.inf
    for piece in pieces:
        arm = add_part(state.colliders, piece, index, centre, plan.solid is not None)
        reach = max(reach, arm + piece.reach)
        sweep = max(sweep, arm + largest(vec(piece.sweep)))
        thickness = min(thickness, piece.thickness)
    body.reach, body.thickness = (reach, thickness) if pieces else (BARE_RADIUS, BARE_RADIUS)
    body.sweep, body.slop = sweep, slop_of(body.thickness)


def write_settings(state: State, index: int, plan: Blueprint) -> None:
    """All but the shape."""
    body = state.bodies[index]
    record = plan.body
    solid = plan.solid
    collider = plan.collider
    if solid is None:
        set_mass(state, index, math.inf, AXES, False)
    else:
        set_mass(state, index, solid.mass, axes_from(solid.inertia), record.gyroscopic)
    turns = ZERO if record.lock_rotation else _unlocked(record.lock_angular)
    body.free = in_plane(state, Spatial(_unlocked(record.lock_linear), turns))
    body.linear_damping, body.angular_damping = record.linear_damping, record.angular_damping
    body.gravity_scale = record.gravity_scale
    body.ccd = record.ccd
    body.start_asleep = record.start_asleep
    body.frozen, body.kinematic = record.frozen, record.kinematic
    if collider is None:
        return
    set_surface(state, index, collider.friction, collider.restitution, collider.rolling_resistance)
    for number in range(body.first_part, body.first_part + body.part_count):
        part = state.colliders.parts[number]
        part.trigger, part.collides = collider.trigger, collider.collides
        part.ball_restitution = collider.ball_restitution if is_ball(part.shape) else 0.0
        part.layer, part.mask = collider.layers.layer, collider.layers.mask


def _unlocked(locks: tuple[bool, bool, bool]) -> Vec:
    return Vec(*(0.0 if each else 1.0 for each in locks)) if any(locks) else ONES
