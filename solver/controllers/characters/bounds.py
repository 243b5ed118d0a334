"""Turn what is around a kinematic character into floors, walls and ledges."""

from __future__ import annotations

import math

from ...algebra.vec import TINY, Vec, dot, greater, length, lesser, root, unit
from ...compiling import Table, inline, kernel
from ...dynamics.state import State, host_of
from .character import NOTHING, UPRIGHT, Character, Surface, least_rise, touch_of
from .queries import (
    SAME_SIDE,
    Bound,
    Senses,
    drop_hidden,
    level,
    look_around,
    mark_seams,
    ray,
    surface_of,
    tops_riser,
    velocity_of,
)

_EASING_SPEED = 1.0
"""In m/s: how fast one that is deep in something comes out."""
_LEDGE_NEAR, _LEDGE_FAR = 0.02, 0.25
"""In radii behind a ledge's edge: where its top is felt for."""
_BRINK = 0.25
"""In radii beyond an edge: where the ground below is felt for."""
_STEEPEST_FOLLOWED = 3.0
"""The tangent of the steepest slope that it keeps to on the way down."""


@inline
def feet_of(senses: Senses, me: Character) -> float:
    """The height of the level ground that it would stand on."""
    return dot(me.centre, senses.up) - (me.stem + me.radius + me.skin)


@inline
def gradient_of(me: Character) -> float:
    """Of the steepest ground that it follows."""
    rise = greater(least_rise(me), 0.0)
    return lesser(root(1.0 - rise * rise) / (rise + TINY), _STEEPEST_FOLLOWED)


@kernel
def find_bounds(
    state: State, senses: Senses, me: Character, within: float, bounds: Table[Bound]
) -> None:
    look_around(state, senses, me, within + me.skin + length(me.carry), bounds)
    _unearth(state, senses, me, bounds)
    for index in range(len(bounds)):
        bound = bounds[index]
        bound.is_face = bound.is_floor = bound.rise >= greater(least_rise(me), UPRIGHT)
        bound.is_edge = not bound.is_floor and bound.rise > 0.5
    mark_seams(me, bounds)
    for index in range(len(bounds)):
        bound = bounds[index]
        bound.is_floor |= bound.is_hidden
        bound.is_edge = bound.is_face = not bound.is_floor
    mark_seams(me, bounds)
    drop_hidden(bounds)
    for index in range(len(bounds)):
        bound = bounds[index]
        closing = dot(velocity_of(state, surface_of(bound)), bound.normal)
        easing = me.skin + (_EASING_SPEED + abs(closing)) * senses.duration
        gap = greater(bound.measure - me.skin, -easing)
        if not state.bodies[bound.body].walks:
            gap += dot(bound.normal, me.carry) - closing * senses.ahead
        elif senses.ahead:  # Two characters may both come on, so each takes half of the room.
            gap *= 0.5
        # A prop does not shove it.
        bound.measure = greater(gap, 0.0) if bound.is_loose and not bound.is_floor else gap
    _add_gullies(senses, me, bounds)


@kernel
def _unearth(state: State, senses: Senses, me: Character, bounds: Table[Bound]) -> None:
    """A floor through its middle lifts it, though the nearest way out of a sheet is aside."""
    is_pierced, stem = False, senses.up * me.stem
    for index in range(len(bounds)):
        is_pierced |= bounds[index].measure <= touch_of(me) - me.radius
    floor = ray(state, me, me.centre + stem, stem * -2.0, 0.0) if is_pierced else NOTHING
    rise = dot(floor.normal, senses.up)
    for index in range(len(bounds) if rise >= least_rise(me) else 0):
        bound = bounds[index]
        if bound.body == floor.body and bound.measure < 0.0:
            bound.point = floor.point
            bound.normal = floor.normal
            bound.rise = rise
            bound.measure = -me.radius


@kernel
def _add_gullies(senses: Senses, me: Character, bounds: Table[Bound]) -> None:
    """Two steep sides that face each other bear it as one floor along their crease."""
    nearest = -1
    for index in range(len(bounds)):
        is_nearer = nearest < 0 or bounds[index].measure < bounds[nearest].measure
        if not bounds[index].is_floor and bounds[index].rise > UPRIGHT and is_nearer:
            nearest = index
    for index in range(len(bounds) if nearest >= 0 else 0):
        first, side = bounds[nearest], bounds[index]
        cosine = dot(first.normal, side.normal)
        # These shares of the two normals make the most level one between them.
        own, other = first.rise - cosine * side.rise, side.rise - cosine * first.rise
        normal = first.normal * own + side.normal * other
        gap = own * first.measure + other * side.measure
        rise = dot(unit(normal), senses.up)
        is_side = not side.is_floor and side.rise > -UPRIGHT and cosine < SAME_SIDE
        if is_side and lesser(own, other) > UPRIGHT * UPRIGHT and rise >= least_rise(me):
            bounds.push(first)
            floor = bounds[len(bounds) - 1]
            floor.normal, floor.rise, floor.is_floor = unit(normal), rise, True
            floor.measure = gap / greater(length(normal), 1e-9)


@kernel
def is_too_tall(state: State, senses: Senses, me: Character, bound: Bound) -> bool:
    """An edge over a step's height, which a wide round bottom would take for a slope."""
    over = bound.point - me.ground_point
    height = lesser(dot(over, me.ground_normal), dot(over, senses.up))
    is_high = height > greater(me.step_height, me.skin) + touch_of(me)
    return is_high and tops_riser(state, senses, me, bound, least_rise(me))


@kernel
def is_brink(state: State, senses: Senses, me: Character, outward: Vec) -> bool:
    """Whether, just that way from what it stands on, the ground is over a step lower."""
    beyond = _BRINK * me.radius
    slope = beyond * gradient_of(me) + touch_of(me)
    start = me.ground_point + unit(outward) * beyond + senses.up * slope
    down = senses.up * -(slope + greater(me.step_height + touch_of(me), slope))
    return ray(state, me, start, down, 0.0).measure == math.inf


@kernel
def ledge_of(state: State, senses: Senses, me: Character, wall: Bound, base: float) -> Surface:
    """The top that can be stood on, if the wall ends within a step above `base`."""
    top, edge = base + me.step_height + touch_of(me), dot(wall.point, senses.up)
    is_light = wall.is_loose and host_of(state, wall.body).mass < me.mass
    if edge > top or is_light or state.bodies[wall.body].walks:
        return NOTHING
    inward = unit(level(state, senses, wall.normal)) * -me.radius
    above, down = wall.point + senses.up * (top - edge), senses.up * (edge - top - 0.02 * me.radius)
    for far in range(2):
        hit = ray(state, me, above + inward * (_LEDGE_FAR if far else _LEDGE_NEAR), down, 0.0)
        if hit.measure < math.inf and dot(hit.normal, senses.up) >= least_rise(me):
            point = wall.point + senses.up * greater(dot(hit.point, senses.up) - edge, 0.0)
            return Surface(wall.body, wall.part, wall.triangle, point, hit.normal, wall.measure)
    return NOTHING
