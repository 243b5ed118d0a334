"""How a floating character finds its ground, and what it cannot walk into or up."""

from __future__ import annotations

import math

from ...algebra.vec import TINY, ZERO, Vec, dot, greater, length, lesser, unit
from ...compiling import kernel
from ...dynamics.state import State, is_movable
from .character import UPRIGHT, Character, Surface, least_rise, touch_of
from .queries import (
    Senses,
    add_bound,
    drop_hidden,
    from_above,
    level,
    look_around,
    mark_seams,
    ray,
    surface_of,
    tops_riser,
    upright_axes,
    velocity_of,
)
from .sliding import add_wall, slide

_FOOT = 0.5
"""In radii: the width of its stance, and the reach below which a prop is no footing."""
_CEILING = -0.99


@kernel
def look_down(state: State, senses: Senses, me: Character, stride: Vec) -> tuple[Surface, Surface]:
    """The ground under it, measured down from its centre of mass, and that beyond its stride."""
    up, centre, least = senses.up, state.bodies[me.body].position, least_rise(me)
    if from_above(state, senses):
        plan = Surface(-1, -1, -1, centre, up, me.float_height)
        return plan, plan
    depth = me.float_height + me.cling_distance + greater(-dot(stride, up), 0.0)
    ahead = level(state, senses, stride)
    ground = ray(state, me, centre, up * -depth, _FOOT)
    toe = ray(state, me, centre + ahead + unit(ahead) * (_FOOT * me.radius), up * -depth, _FOOT)
    if ground.measure == math.inf or dot(ground.normal, up) < least:
        ground = _bridged(state, senses, me, ground, depth)
    # It rises as its toe reaches a step. The spring lags, and would let it run into the next one.
    step, height = dot(toe.point - ground.point, ground.normal), ground.measure * depth
    is_firm = (
        toe.measure < math.inf
        and dot(toe.normal, up) >= least
        and not is_movable(state.bodies[toe.body])
    )
    height -= step if is_firm and 0.0 < step <= me.step_height + touch_of(me) else 0.0
    return Surface(
        ground.body, ground.part, ground.triangle, ground.point, ground.normal, height
    ), toe


@kernel
def _bridged(state: State, senses: Senses, me: Character, under: Surface, depth: float) -> Surface:
    """The footing that a whole stance finds over a crack, a bevel or a gully."""
    rays = senses.rays
    axes = upright_axes(state, senses)
    least = least_rise(me)
    nearest = 0
    rays.clear()
    add_bound(senses, rays, under)
    for index in range(1, 5):
        offset = (axes.x if index < 3 else axes.z) * (
            _FOOT * me.radius * (1.0 if index & 1 else -1.0)
        )
        add_bound(
            senses,
            rays,
            ray(state, me, state.bodies[me.body].position + offset, senses.up * -depth, _FOOT),
        )
        nearest = index if rays[index].measure < rays[nearest].measure else nearest
    farthest, best = rays[nearest].measure + 2.0 * me.radius / depth, -1
    for index in range(5):
        hit = rays[index]
        hit.bars = hit.measure < farthest
        if hit.bars and hit.rise >= least and (best < 0 or hit.measure < rays[best].measure):
            best = index
    if best >= 0:
        return surface_of(rays[best])
    ground, top = rays[0 if under.measure < math.inf else nearest], -math.inf
    normal = ground.normal
    for pair in range(2):
        a, b = rays[1 + 2 * pair], rays[2 + 2 * pair]
        astride = unit((a.normal if a.bars else ZERO) + (b.normal if b.bars else ZERO))
        if dot(astride, senses.up) > top:
            top = dot(astride, senses.up)
            normal = astride if top >= least and farthest < math.inf else normal
    return Surface(ground.body, ground.part, ground.triangle, ground.point, normal, ground.measure)


@kernel
def find_barriers(state: State, senses: Senses, me: Character, toe: Surface, stride: float) -> None:
    """Fills `senses.bounds` with the scenery that it would meet and cannot stand on.

    A round bottom would ride up a ledge that it does not clear, so that is a wall too.
    """
    bounds, least = senses.bounds, greater(least_rise(me), 0.1)
    look_around(state, senses, me, stride + touch_of(me), bounds)
    for index in range(len(bounds)):
        bound = bounds[index]
        bound.is_edge = bound.is_face = (
            not bound.is_loose
            and bound.rise > _CEILING
            and (bound.rise < least or tops_riser(state, senses, me, bound, least))
        )
    mark_seams(me, bounds)
    for index in range(len(bounds)):
        bounds[index].is_hidden |= not bounds[index].is_face
    drop_hidden(bounds)
    _add_bank(state, senses, me, toe)


@kernel
def _add_bank(state: State, senses: Senses, me: Character, toe: Surface) -> None:
    """A slope at its toe that is too steep to walk, and goes on for more than a step."""
    up, height = senses.up, dot(toe.point - me.ground_point, senses.up)
    is_steep = (
        toe.measure < math.inf and dot(toe.normal, up) < least_rise(me) and height > touch_of(me)
    )
    if not (is_steep and me.grounded) or is_movable(state.bodies[toe.body]):
        return
    uphill = up - toe.normal * dot(toe.normal, up)
    top = toe.point + uphill * (
        greater(me.step_height + touch_of(me) - height, 0.0) / (dot(uphill, up) + TINY)
    )
    outward = unit(level(state, senses, toe.normal)) * me.radius
    if ray(state, me, top + outward * _FOOT, -outward, 0.0).measure < math.inf:
        foot = me.centre - outward * _FOOT + up * dot(me.ground_point - me.centre, up)
        gap = dot(foot - toe.point, toe.normal)
        add_bound(
            senses,
            senses.bounds,
            Surface(toe.body, toe.part, toe.triangle, toe.point, toe.normal, gap),
        )


@kernel
def along_barriers(
    state: State, senses: Senses, me: Character, velocity: Vec, leaning: bool
) -> Vec:
    """As much of a level velocity as all barriers allow, or those that could be ridden up."""
    senses.walls.clear()
    for index in range(len(senses.bounds)):
        bound = senses.bounds[index]
        if abs(bound.rise) > UPRIGHT or not leaning:
            outward = level(state, senses, bound.normal)
            closing = dot(velocity_of(state, surface_of(bound)) - me.ground_velocity, outward)
            need = lesser(closing - greater(bound.measure, 0.0) / state.duration, 0.0)
            add_wall(senses.walls, unit(outward), need / (length(outward) + TINY))
    return slide(velocity, senses.walls) if len(senses.walls) else velocity
