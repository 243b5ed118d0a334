"""Write an entity into a world's tables. Equal ones are copied from the first."""

from __future__ import annotations

import marshal
import math

from ..algebra.conversion import axes_from, vec
from ..algebra.tolerances import slop_of
from ..algebra.vec import AXES, ONES, ZERO, Spatial, Vec, is_zero, largest, length
from ..collision.broad_phase import Colliders, Proxy
from ..collision.convex_support import Convex, is_ball
from ..compiling import Table, entry, record
from ..dynamics.bodies import set_mass, set_surface, set_surface_velocity
from ..dynamics.body_settings import Body3
from ..dynamics.state import Body, Mode, State, in_plane
from ..shapes.aabb_tree import NOWHERE
from ..shapes.collider import Collider3, Layers
from ..shapes.geometry import geometry_of
from ..shapes.piece import Kind, Piece
from ..shapes.polytope import Polytope
from ..shapes.shapes2 import Box2, Capsule2, Circle
from ..shapes.shapes3 import Box3, Capsule, Cone, ConvexHull, Cylinder, Sphere
from .entity_definition import BARE_RADIUS, EntityDefinition, displacing_piece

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
def append_proxy(colliders: Colliders) -> int:
    colliders.fat_boxes.push(NOWHERE)
    colliders.horizons.push(math.inf)
    colliders.proxies.append()
    return len(colliders.proxies) - 1


def write_convex(shape: Convex, piece: Piece) -> None:
    """As it stands in the frame that holds it."""
    shape.kind, shape.half, shape.reach = piece.kind, vec(piece.half), piece.reach
    shape.position, shape.axes = vec(piece.offset), axes_from(piece.matrix)
    if isinstance(piece.geometry, Polytope):
        shape.geometry = piece.geometry.geometry
    elif piece.geometry is not None:
        shape.geometry = geometry_of(piece.geometry)


def write_proxy(proxy: Proxy, piece: Piece, body: int, centre: Vec, is_loose: bool) -> float:
    """Returns how far it lies from the centre."""
    write_convex(shape := proxy.shape, piece)
    proxy.offset = offset = shape.position - centre
    proxy.body, proxy.local_axes = body, shape.axes
    proxy.slop, proxy.turn_radius = slop_of(piece.thickness), vec(piece.turn_radius)
    if piece.solid is not None:
        proxy.centroid, proxy.thickness = vec(piece.solid.centre), piece.thickness
        proxy.volume = piece.solid.mass
    if piece.friction is not None:
        proxy.friction, proxy.has_own_friction = piece.friction, True
    if piece.restitution is not None:
        proxy.restitution, proxy.has_own_restitution = piece.restitution, True
    if is_loose and piece.kind == Kind.HULL:
        assert isinstance(piece.geometry, Polytope)
        is_rounded = len(piece.geometry.geometry.vertices) > _ROUNDED_HULL
        proxy.least_rolling_resistance = _HULL_ROLLING_RESISTANCE * is_rounded
    return length(offset)


def write_shape(state: State, index: int, definition: EntityDefinition) -> None:
    """The centre, the size and the proxies."""
    body, pieces, centre = state.bodies[index], definition.pieces, vec(definition.centre)
    body.centre = centre
    body.first_proxy = len(state.colliders.proxies)
    body.proxy_count = len(pieces)
    reach, turn_radius, thickness = 0.0, 0.0, math.inf
    for piece in pieces:
        proxy = state.colliders.proxies[append_proxy(state.colliders)]
        arm = write_proxy(proxy, piece, index, centre, definition.solid is not None)
        reach = max(reach, arm + piece.reach)
        turn_radius = max(turn_radius, arm + largest(vec(piece.turn_radius)))
        thickness = min(thickness, piece.thickness)
    body.reach, body.thickness = (reach, thickness) if pieces else (BARE_RADIUS, BARE_RADIUS)
    body.turn_radius, body.slop = turn_radius, slop_of(body.thickness)


def write_settings(state: State, index: int, definition: EntityDefinition) -> None:
    """All but the shape."""
    body = state.bodies[index]
    record = definition.body
    solid = definition.solid
    collider = definition.collider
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
    body.volume = definition.volume * record.buoyancy
    if body.displacer >= 0:
        state.displacers[body.displacer].present = False
    if record.displaces is not None and is_zero(state.depth):
        _write_displacer(state, index, record)
    body.fluid_density = 0.0 if collider is None else collider.fluid_density
    if collider is None:
        return
    body.fluid_drag, body.releases = collider.fluid_drag, collider.trigger
    set_surface_velocity(state, index, vec(collider.surface_velocity))
    set_surface(state, index, collider.friction, collider.restitution, collider.rolling_resistance)
    for number in range(body.first_proxy, body.first_proxy + body.proxy_count):
        proxy = state.colliders.proxies[number]
        proxy.trigger = collider.trigger or collider.fluid_density > 0
        proxy.collides = collider.collides
        proxy.ball_restitution = collider.ball_restitution if is_ball(proxy.shape) else 0.0
        proxy.layer, proxy.mask = collider.layers.layer, collider.layers.mask


def _write_displacer(state: State, index: int, record: Body3) -> None:
    body, piece = state.bodies[index], displacing_piece(record)
    if body.displacer < 0:
        body.displacer = len(state.displacers)
        state.displacers.append()
    write_proxy(proxy := state.displacers[body.displacer], piece, index, body.centre, False)
    proxy.present, body.volume = True, proxy.volume * record.buoyancy


def _unlocked(locks: tuple[bool, bool, bool]) -> Vec:
    return Vec(*(0.0 if each else 1.0 for each in locks)) if any(locks) else ONES


_PRIMITIVES = {Box3, Capsule, Cone, Cylinder, Sphere, Box2, Capsule2, Circle}


@record
class Originals:
    """Bodies of one proxy each, as they were written and before they were placed."""

    bodies: Table[Body]
    proxies: Table[Proxy]


def copy_key(collider: Collider3 | None, body: Body3 | None) -> tuple[object, bytes] | None:
    """Equal for records of the very same bits. None if that is not quick to tell."""
    if type(collider) is not Collider3 or type(body) is not Body3:
        return None
    shape, layers = collider.shape, collider.layers
    is_hull = type(shape) is ConvexHull
    if type(layers) is not Layers or not (is_hull or type(shape) in _PRIMITIVES):
        return None
    surface = vars(collider) | {"shape": None if is_hull else vars(shape), "layers": vars(layers)}
    numbers = [*vars(body).values(), *surface.values()]
    try:
        return shape if is_hull else type(shape), marshal.dumps(numbers, 2)
    except ValueError:
        return None


@entry
def keep_original(originals: Originals, state: State, index: int) -> None:
    originals.bodies.push(state.bodies[index])
    originals.proxies.push(state.colliders.proxies[state.bodies[index].first_proxy])


@entry
def append_copy(state: State, originals: Originals, original: int) -> None:
    index, number = append_body(state), append_proxy(state.colliders)
    state.bodies[index] = originals.bodies[original]
    state.colliders.proxies[number] = originals.proxies[original]
    body = state.bodies[index]
    body.host, body.ring, body.first_proxy = index, index, number
    state.colliders.proxies[number].body = index
