"""What a character finds around it. It never finds itself, or what it may not collide with."""

from __future__ import annotations

import math

from ...algebra.vec import AXES, Mat, Vec, combine, cross, dot, is_zero, reject, tangent, unit
from ...collision.meshes import deforms, surface_motion
from ...collision.queries import Query, cast, find_near, probe_with_point
from ...compiling import Table, inline, kernel, record
from ...dynamics.bodies import velocity_at
from ...dynamics.contact_detection import are_kept_apart
from ...dynamics.state import State, is_movable
from .state import NOTHING, Character, SurfaceHit, touch_of

_UNDER_EDGE = 0.01
"""In radii: how far below an edge its riser is felt for."""
SAME_SIDE = 0.5
"""The cosine between two normals above which they belong to one side of a thing."""


@record
class CollisionPlane:
    """A surface nearby. It is not entered by a way for which `normal · way >= -measure`."""

    body: int
    proxy: int
    triangle: int
    point: Vec
    normal: Vec
    measure: float
    rise: float
    """The normal's upward part."""
    is_floor: bool
    is_loose: bool
    is_edge: bool
    """These two choose what `mark_seams` compares."""
    is_face: bool
    is_hidden: bool
    bars: bool


@record
class Wall:
    """A level way must have `normal · way >= need`."""

    normal: Vec
    need: float


@record
class QueryContext:
    up: Vec
    duration: float
    ahead: float
    """The time by which the world has yet to catch up with a kinematic character."""
    planes: Table[CollisionPlane]
    others: Table[CollisionPlane]
    walls: Table[Wall]
    rays: Table[CollisionPlane]


@inline
def from_above(state: State, context: QueryContext) -> bool:
    """The world is a floor plan, and everyone stands on it."""
    return dot(context.up, state.depth) != 0.0


@inline
def from_aside(state: State, context: QueryContext) -> bool:
    return not (is_zero(state.depth) or from_above(state, context))


@inline
def level(state: State, context: QueryContext, vector: Vec) -> Vec:
    """Without its upward part, and in 2D without its depth."""
    return reject(reject(vector, context.up), state.depth)


@inline
def upright_axes(state: State, context: QueryContext) -> Mat:
    across = cross(context.up, state.depth) if from_aside(state, context) else tangent(context.up)
    return Mat(across, context.up, cross(across, context.up))


@inline
def gravity_on(state: State, body: int) -> Vec:
    return reject(state.gravity * state.bodies[body].gravity_scale, state.depth)


@inline
def surface_of(plane: CollisionPlane) -> SurfaceHit:
    return SurfaceHit(
        plane.body, plane.proxy, plane.triangle, plane.point, plane.normal, plane.measure
    )


@kernel
def add_plane(context: QueryContext, planes: Table[CollisionPlane], surface: SurfaceHit) -> None:
    plane = planes.append()
    plane.body, plane.proxy, plane.triangle = surface.body, surface.proxy, surface.triangle
    plane.point, plane.normal, plane.measure = surface.point, surface.normal, surface.measure
    plane.rise = dot(surface.normal, context.up)


@kernel
def _begin_query(state: State, character: Character, point: Vec) -> Query:
    query = state.query
    query.mask, query.meets_triggers = character.mask, False
    query.finds.clear()
    query.ignored.clear()
    query.ignored.push(character.body)
    probe_with_point(query, point)
    return query


@inline
def _found(query: Query, index: int) -> SurfaceHit:
    find = query.finds[index]
    return SurfaceHit(find.body, find.proxy, find.triangle, find.point, find.normal, find.measure)


@kernel
def overlap_capsule(
    state: State,
    context: QueryContext,
    character: Character,
    within: float,
    planes: Table[CollisionPlane],
) -> None:
    """Every convex piece or triangle at most that far from its capsule."""
    query = _begin_query(state, character, character.centre)
    query.probe.axes = AXES if from_above(state, context) else upright_axes(state, context)
    query.probe.half = Vec(character.radius, character.radius + character.stem, character.radius)
    query.probe.reach = character.radius + character.stem
    find_near(state.colliders, query, within)
    planes.clear()
    for index in range(len(query.finds)):
        if not are_kept_apart(state, character.body, query.finds[index].body):
            add_plane(context, planes, _found(query, index))
            planes[len(planes) - 1].is_loose = is_movable(state.bodies[query.finds[index].body])


@kernel
def ray(
    state: State, character: Character, origin: Vec, delta: Vec, least_reach: float
) -> SurfaceHit:
    """It passes loose things whose reach is under `least_reach` of the character's radius."""
    query, best = _begin_query(state, character, origin), NOTHING
    cast(state.colliders, query, delta)
    for index in range(len(query.finds)):
        body = state.bodies[query.finds[index].body]
        is_small = is_movable(body) and body.reach < least_reach * character.radius
        is_passed = is_small or are_kept_apart(state, character.body, query.finds[index].body)
        if query.finds[index].measure < best.measure and not is_passed:
            best = _found(query, index)
    return best


@kernel
def tops_riser(
    state: State, context: QueryContext, character: Character, plane: CollisionPlane, least: float
) -> bool:
    """Whether the touch is on the edge above a face that is too steep to stand on."""
    outward = unit(level(state, context, plane.normal)) * (0.25 * character.radius)
    face = ray(
        state,
        character,
        plane.point - context.up * (_UNDER_EDGE * character.radius) + outward,
        outward * -2.0,
        0.0,
    )
    return face.measure < math.inf and dot(face.normal, context.up) < least


@kernel
def surface_velocity(state: State, proxy: int, triangle: int, point: Vec) -> Vec:
    """The velocity that running as a belt, or deforming, gives a point of a surface."""
    own, narrow = state.colliders.proxies[proxy], state.colliders.work.narrow
    velocity = combine(state.bodies[own.body].axes, own.surface_velocity)
    if not deforms(own.shape):
        return velocity
    return velocity + surface_motion(own.shape, triangle, narrow.elapsed, point, narrow.triangle)[0]


@kernel
def velocity_of(state: State, surface: SurfaceHit) -> Vec:
    rigid = velocity_at(state.bodies[surface.body], surface.point)
    return reject(
        rigid + surface_velocity(state, surface.proxy, surface.triangle, surface.point), state.depth
    )


@kernel
def mark_seams(character: Character, planes: Table[CollisionPlane]) -> None:
    """Hide each edge that lies in the plane of a nearer face, since the surface goes straight on.

    Such an edge's normal leans towards the character, and would slow it.
    """
    for index in range(len(planes)):
        edge, planes[index].is_hidden = planes[index], False
        for other in range(len(planes) if edge.is_edge else 0):
            face = planes[other]
            if (
                face.is_face
                and edge.measure > face.measure + 1e-9
                and dot(edge.normal, face.normal) > SAME_SIDE
            ):
                edge.is_hidden |= abs(dot(edge.point - face.point, face.normal)) < 0.1 * touch_of(
                    character
                )


@kernel
def drop_hidden(planes: Table[CollisionPlane]) -> None:
    count = 0
    for index in range(len(planes)):
        if not planes[index].is_hidden:
            planes[count], count = planes[index], count + 1
    planes.resize(count)
