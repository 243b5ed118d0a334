"""What a character finds around it. It never finds itself, or what its mask leaves out."""

from __future__ import annotations

import math

from ...algebra.vec import AXES, ZERO, Mat, Vec, cross, dot, is_zero, reject, tangent, unit
from ...collision.meshes import deforms, surface_motion
from ...collision.queries import Query, cast, find_near, probe_with_point
from ...compiling import Table, inline, kernel, record
from ...dynamics.bodies import velocity_at
from ...dynamics.state import State, is_movable
from .character import NOTHING, Character, Surface, touch_of

_UNDER_EDGE = 0.01
"""In radii: how far below an edge its riser is felt for."""
SAME_SIDE = 0.5
"""The cosine between two normals above which they belong to one side of a thing."""


@record
class Bound:
    """A surface nearby. It is not entered by a way for which `normal · way >= -measure`."""

    body: int
    part: int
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
class Senses:
    up: Vec
    duration: float
    ahead: float
    """The time by which the world has yet to catch up with a kinematic character."""
    bounds: Table[Bound]
    others: Table[Bound]
    walls: Table[Wall]
    rays: Table[Bound]


@inline
def from_above(state: State, senses: Senses) -> bool:
    """The world is a floor plan, and everyone stands on it."""
    return dot(senses.up, state.depth) != 0.0


@inline
def from_aside(state: State, senses: Senses) -> bool:
    return not (is_zero(state.depth) or from_above(state, senses))


@inline
def level(state: State, senses: Senses, vector: Vec) -> Vec:
    """Without its upward part, and in 2D without its depth."""
    return reject(reject(vector, senses.up), state.depth)


@inline
def upright_axes(state: State, senses: Senses) -> Mat:
    across = cross(senses.up, state.depth) if from_aside(state, senses) else tangent(senses.up)
    return Mat(across, senses.up, cross(across, senses.up))


@inline
def gravity_on(state: State, body: int) -> Vec:
    return reject(state.gravity * state.bodies[body].gravity_scale, state.depth)


@inline
def surface_of(bound: Bound) -> Surface:
    return Surface(bound.body, bound.part, bound.triangle, bound.point, bound.normal, bound.measure)


@kernel
def add_bound(senses: Senses, bounds: Table[Bound], surface: Surface) -> None:
    bound = bounds.append()
    bound.body, bound.part, bound.triangle = surface.body, surface.part, surface.triangle
    bound.point, bound.normal, bound.measure = surface.point, surface.normal, surface.measure
    bound.rise = dot(surface.normal, senses.up)


@kernel
def _begin_query(state: State, me: Character, point: Vec) -> Query:
    query = state.query
    query.mask, query.meets_triggers = me.mask, False
    query.finds.clear()
    query.ignored.clear()
    query.ignored.push(me.body)
    probe_with_point(query, point)
    return query


@inline
def _found(query: Query, index: int) -> Surface:
    find = query.finds[index]
    return Surface(find.body, find.part, find.triangle, find.point, find.normal, find.measure)


@kernel
def look_around(
    state: State, senses: Senses, me: Character, within: float, bounds: Table[Bound]
) -> None:
    """Every convex piece or triangle at most that far from its capsule."""
    query = _begin_query(state, me, me.centre)
    query.probe.axes = AXES if from_above(state, senses) else upright_axes(state, senses)
    query.probe.half = Vec(me.radius, me.radius + me.stem, me.radius)
    query.probe.reach = me.radius + me.stem
    find_near(state.colliders, query, within)
    bounds.clear()
    for index in range(len(query.finds)):
        add_bound(senses, bounds, _found(query, index))
        bounds[index].is_loose = is_movable(state.bodies[bounds[index].body])


@kernel
def ray(state: State, me: Character, origin: Vec, delta: Vec, least_reach: float) -> Surface:
    """It passes loose things whose reach is under `least_reach` of the character's radius."""
    query, best = _begin_query(state, me, origin), NOTHING
    cast(state.colliders, query, delta)
    for index in range(len(query.finds)):
        body = state.bodies[query.finds[index].body]
        is_small = is_movable(body) and body.reach < least_reach * me.radius
        if query.finds[index].measure < best.measure and not is_small:
            best = _found(query, index)
    return best


@kernel
def tops_riser(state: State, senses: Senses, me: Character, bound: Bound, least: float) -> bool:
    """Whether the touch is on the edge above a face that is too steep to stand on."""
    outward = unit(level(state, senses, bound.normal)) * (0.25 * me.radius)
    face = ray(
        state,
        me,
        bound.point - senses.up * (_UNDER_EDGE * me.radius) + outward,
        outward * -2.0,
        0.0,
    )
    return face.measure < math.inf and dot(face.normal, senses.up) < least


@kernel
def flow_of(state: State, part: int, triangle: int, point: Vec) -> Vec:
    """The velocity that deforming alone gives a point of a surface."""
    shape, narrow = state.colliders.parts[part].shape, state.colliders.work.narrow
    if not deforms(shape):
        return ZERO
    return surface_motion(shape, triangle, narrow.elapsed, point, narrow.triangle)[0]


@kernel
def velocity_of(state: State, surface: Surface) -> Vec:
    rigid = velocity_at(state.bodies[surface.body], surface.point)
    return reject(
        rigid + flow_of(state, surface.part, surface.triangle, surface.point), state.depth
    )


@kernel
def mark_seams(me: Character, bounds: Table[Bound]) -> None:
    """Hide each edge that lies in the plane of a nearer face, since the surface goes straight on.

    Such an edge's normal leans towards the character, and would slow it.
    """
    for index in range(len(bounds)):
        edge, bounds[index].is_hidden = bounds[index], False
        for other in range(len(bounds) if edge.is_edge else 0):
            face = bounds[other]
            if (
                face.is_face
                and edge.measure > face.measure + 1e-9
                and dot(edge.normal, face.normal) > SAME_SIDE
            ):
                edge.is_hidden |= abs(dot(edge.point - face.point, face.normal)) < 0.1 * touch_of(
                    me
                )


@kernel
def drop_hidden(bounds: Table[Bound]) -> None:
    count = 0
    for index in range(len(bounds)):
        if not bounds[index].is_hidden:
            bounds[count], count = bounds[index], count + 1
    bounds.resize(count)
