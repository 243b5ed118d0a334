"""How a floating character finds its ground, and what it cannot walk into or up."""

from __future__ import annotations

import math

from ...algebra.vec import TINY, ZERO, Vec, dot, greater, lesser, unit
from ...compiling import kernel
from ...dynamics.state import State, is_movable
from .plane_solver import add_wall, slide
from .queries import (
    QueryContext,
    add_plane,
    drop_hidden,
    from_above,
    level,
    mark_seams,
    overlap_capsule,
    ray,
    surface_of,
    tops_riser,
    upright_axes,
    velocity_of,
)
from .state import UPRIGHT, Character, SurfaceHit, least_rise, touch_of

_FOOT = 0.5
"""In radii: the width of its stance, and the reach below which a prop is no footing."""
_CEILING = -0.99


@kernel
def find_ground(
    state: State, context: QueryContext, character: Character, stride: Vec
) -> tuple[SurfaceHit, SurfaceHit]:
    """The ground under it, measured down from its centre of mass, and that beyond its stride."""
    up, centre, least = context.up, state.bodies[character.body].position, least_rise(character)
    if from_above(state, context):
        plan = SurfaceHit(-1, -1, -1, centre, up, character.float_height)
        return plan, plan
    depth = character.float_height + character.cling_distance + greater(-dot(stride, up), 0.0)
    ahead = level(state, context, stride)
    ground = ray(state, character, centre, up * -depth, _FOOT)
    toe = ray(
        state,
        character,
        centre + ahead + unit(ahead) * (_FOOT * character.radius),
        up * -depth,
        _FOOT,
    )
    if ground.measure == math.inf or dot(ground.normal, up) < least:
        ground = _bridged(state, context, character, ground, depth)
    # It rises as its toe reaches a step. The spring lags, and would let it run into the next one.
    step, height = dot(toe.point - ground.point, ground.normal), ground.measure * depth
    is_firm = (
        toe.measure < math.inf
        and dot(toe.normal, up) >= least
        and not is_movable(state.bodies[toe.body])
    )
    height -= step if is_firm and 0.0 < step <= character.step_height + touch_of(character) else 0.0
    return SurfaceHit(
        ground.body, ground.proxy, ground.triangle, ground.point, ground.normal, height
    ), toe


@kernel
def _bridged(
    state: State, context: QueryContext, character: Character, under: SurfaceHit, depth: float
) -> SurfaceHit:
    """The footing that a whole stance finds over a crack, a bevel or a gully."""
    rays = context.rays
    axes = upright_axes(state, context)
    least = least_rise(character)
    nearest = 0
    rays.clear()
    add_plane(context, rays, under)
    for index in range(1, 5):
        offset = (axes.x if index < 3 else axes.z) * (
            _FOOT * character.radius * (1.0 if index & 1 else -1.0)
        )
        add_plane(
            context,
            rays,
            ray(
                state,
                character,
                state.bodies[character.body].position + offset,
                context.up * -depth,
                _FOOT,
            ),
        )
        nearest = index if rays[index].measure < rays[nearest].measure else nearest
    farthest, best = rays[nearest].measure + 2.0 * character.radius / depth, -1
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
        if dot(astride, context.up) > top:
            top = dot(astride, context.up)
            normal = astride if top >= least and farthest < math.inf else normal
    return SurfaceHit(
        ground.body, ground.proxy, ground.triangle, ground.point, normal, ground.measure
    )


@kernel
def find_barriers(
    state: State, context: QueryContext, character: Character, toe: SurfaceHit, stride: float
) -> None:
    """Fills `senses.bounds` with the scenery that it would meet and cannot stand on.

    A round bottom would ride up a ledge that it does not clear, so that is a wall too.
    """
    planes, least = context.planes, greater(least_rise(character), 0.1)
    overlap_capsule(state, context, character, stride + touch_of(character), planes)
    for index in range(len(planes)):
        plane = planes[index]
        plane.is_edge = plane.is_face = (
            not plane.is_loose
            and plane.rise > _CEILING
            and (plane.rise < least or tops_riser(state, context, character, plane, least))
        )
    mark_seams(character, planes)
    for index in range(len(planes)):
        planes[index].is_hidden |= not planes[index].is_face
    drop_hidden(planes)
    _add_steep_slope(state, context, character, toe)


@kernel
def _add_steep_slope(
    state: State, context: QueryContext, character: Character, toe: SurfaceHit
) -> None:
    """A slope at its toe that is too steep to walk, and goes on for more than a step."""
    up, height = context.up, dot(toe.point - character.ground_point, context.up)
    is_steep = (
        toe.measure < math.inf
        and dot(toe.normal, up) < least_rise(character)
        and height > touch_of(character)
    )
    if not (is_steep and character.grounded) or is_movable(state.bodies[toe.body]):
        return
    uphill = up - toe.normal * dot(toe.normal, up)
    top = toe.point + uphill * (
        greater(character.step_height + touch_of(character) - height, 0.0)
        / (dot(uphill, up) + TINY)
    )
    outward = unit(level(state, context, toe.normal)) * character.radius
    if ray(state, character, top + outward * _FOOT, -outward, 0.0).measure < math.inf:
        foot = (
            character.centre
            - outward * _FOOT
            + up * dot(character.ground_point - character.centre, up)
        )
        gap = dot(foot - toe.point, toe.normal)
        add_plane(
            context,
            context.planes,
            SurfaceHit(toe.body, toe.proxy, toe.triangle, toe.point, toe.normal, gap),
        )


@kernel
def along_barriers(
    state: State, context: QueryContext, character: Character, velocity: Vec, leaning: bool
) -> Vec:
    """As much of a level velocity as all barriers allow, or those that could be ridden up."""
    context.walls.clear()
    for index in range(len(context.planes)):
        plane = context.planes[index]
        if abs(plane.rise) > UPRIGHT or not leaning:
            outward = level(state, context, plane.normal)
            closing = dot(
                velocity_of(state, surface_of(plane)) - character.ground_velocity, outward
            )
            need = lesser(closing - greater(plane.measure, 0.0) / state.duration, 0.0)
            add_wall(context.walls, outward, need)
    return slide(velocity, context.walls) if len(context.walls) else velocity
