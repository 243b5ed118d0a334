"""Turn what is around a kinematic character into floors, walls and ledges."""

from __future__ import annotations

import math

from ...algebra.vec import TINY, Vec, dot, greater, length, lesser, root, unit
from ...compiling import Table, inline, kernel
from ...dynamics.state import State, host_of
from .queries import (
    SAME_SIDE,
    CollisionPlane,
    QueryContext,
    drop_hidden,
    level,
    mark_seams,
    overlap_capsule,
    ray,
    surface_of,
    tops_riser,
    velocity_of,
)
from .state import NOTHING, UPRIGHT, Character, SurfaceHit, least_rise, touch_of

_EASING_SPEED = 1.0
"""In m/s: how fast one that is deep in something comes out."""
_LEDGE_NEAR, _LEDGE_FAR = 0.02, 0.25
"""In radii behind a ledge's edge: where its top is felt for."""
_BRINK = 0.25
"""In radii beyond an edge: where the ground below is felt for."""
_STEEPEST_FOLLOWED = 3.0
"""The tangent of the steepest slope that it keeps to on the way down."""


@inline
def feet_of(context: QueryContext, character: Character) -> float:
    """The height of the level ground that it would stand on."""
    return dot(character.centre, context.up) - (character.stem + character.radius + character.skin)


@inline
def gradient_of(character: Character) -> float:
    """Of the steepest ground that it follows."""
    rise = greater(least_rise(character), 0.0)
    return lesser(root(1.0 - rise * rise) / (rise + TINY), _STEEPEST_FOLLOWED)


@kernel
def find_planes(
    state: State,
    context: QueryContext,
    character: Character,
    within: float,
    planes: Table[CollisionPlane],
) -> None:
    overlap_capsule(
        state, context, character, within + character.skin + length(character.carry), planes
    )
    _lift_out_of_floor(state, context, character, planes)
    for index in range(len(planes)):
        plane = planes[index]
        plane.is_face = plane.is_floor = plane.rise >= greater(least_rise(character), UPRIGHT)
        plane.is_edge = not plane.is_floor and plane.rise > 0.5
    mark_seams(character, planes)
    for index in range(len(planes)):
        plane = planes[index]
        plane.is_floor |= plane.is_hidden
        plane.is_edge = plane.is_face = not plane.is_floor
    mark_seams(character, planes)
    drop_hidden(planes)
    for index in range(len(planes)):
        plane = planes[index]
        closing = dot(velocity_of(state, surface_of(plane)), plane.normal)
        easing = character.skin + (_EASING_SPEED + abs(closing)) * context.duration
        gap = greater(plane.measure - character.skin, -easing)
        if not state.bodies[plane.body].walks:
            gap += dot(plane.normal, character.carry) - closing * context.ahead
        elif context.ahead:  # Two characters may both come on, so each takes half of the room.
            gap *= 0.5
        # A prop does not shove it.
        plane.measure = greater(gap, 0.0) if plane.is_loose and not plane.is_floor else gap
    _add_creases(context, character, planes)


@kernel
def _lift_out_of_floor(
    state: State, context: QueryContext, character: Character, planes: Table[CollisionPlane]
) -> None:
    """A floor through its middle lifts it, though the nearest way out of a sheet is aside."""
    is_pierced, stem = False, context.up * character.stem
    for index in range(len(planes)):
        is_pierced |= planes[index].measure <= touch_of(character) - character.radius
    floor = (
        ray(state, character, character.centre + stem, stem * -2.0, 0.0) if is_pierced else NOTHING
    )
    rise = dot(floor.normal, context.up)
    for index in range(len(planes) if rise >= least_rise(character) else 0):
        plane = planes[index]
        if plane.body == floor.body and plane.measure < 0.0:
            plane.point = floor.point
            plane.normal = floor.normal
            plane.rise = rise
            plane.measure = -character.radius


@kernel
def _add_creases(
    context: QueryContext, character: Character, planes: Table[CollisionPlane]
) -> None:
    """Two steep sides that face each other bear it as one floor along their crease."""
    nearest = -1
    for index in range(len(planes)):
        is_nearer = nearest < 0 or planes[index].measure < planes[nearest].measure
        if not planes[index].is_floor and planes[index].rise > UPRIGHT and is_nearer:
            nearest = index
    for index in range(len(planes) if nearest >= 0 else 0):
        first, side = planes[nearest], planes[index]
        cosine = dot(first.normal, side.normal)
        # These shares of the two normals make the most level one between them.
        own, other = first.rise - cosine * side.rise, side.rise - cosine * first.rise
        normal = first.normal * own + side.normal * other
        gap = own * first.measure + other * side.measure
        rise = dot(unit(normal), context.up)
        is_side = not side.is_floor and side.rise > -UPRIGHT and cosine < SAME_SIDE
        if is_side and lesser(own, other) > UPRIGHT * UPRIGHT and rise >= least_rise(character):
            planes.push(first)
            floor = planes[len(planes) - 1]
            floor.normal, floor.rise, floor.is_floor = unit(normal), rise, True
            floor.measure = gap / greater(length(normal), 1e-9)


@kernel
def is_too_tall(
    state: State, context: QueryContext, character: Character, plane: CollisionPlane
) -> bool:
    """An edge over a step's height, which a wide round bottom would take for a slope."""
    over = plane.point - character.ground_point
    height = lesser(dot(over, character.ground_normal), dot(over, context.up))
    is_high = height > greater(character.step_height, character.skin) + touch_of(character)
    return is_high and tops_riser(state, context, character, plane, least_rise(character))


@kernel
def is_brink(state: State, context: QueryContext, character: Character, outward: Vec) -> bool:
    """Whether, just that way from what it stands on, the ground is over a step lower."""
    beyond = _BRINK * character.radius
    slope = beyond * gradient_of(character) + touch_of(character)
    start = character.ground_point + unit(outward) * beyond + context.up * slope
    down = context.up * -(slope + greater(character.step_height + touch_of(character), slope))
    return ray(state, character, start, down, 0.0).measure == math.inf


@kernel
def ledge_of(
    state: State, context: QueryContext, character: Character, wall: CollisionPlane, base: float
) -> SurfaceHit:
    """The top that can be stood on, if the wall ends within a step above `base`."""
    top, edge = base + character.step_height + touch_of(character), dot(wall.point, context.up)
    is_light = wall.is_loose and host_of(state, wall.body).mass < character.mass
    if edge > top or is_light or state.bodies[wall.body].walks:
        return NOTHING
    inward = unit(level(state, context, wall.normal)) * -character.radius
    above, down = (
        wall.point + context.up * (top - edge),
        context.up * (edge - top - 0.02 * character.radius),
    )
    for far in range(2):
        hit = ray(
            state, character, above + inward * (_LEDGE_FAR if far else _LEDGE_NEAR), down, 0.0
        )
        if hit.measure < math.inf and dot(hit.normal, context.up) >= least_rise(character):
            point = wall.point + context.up * greater(dot(hit.point, context.up) - edge, 0.0)
            return SurfaceHit(wall.body, wall.proxy, wall.triangle, point, hit.normal, wall.measure)
    return NOTHING
