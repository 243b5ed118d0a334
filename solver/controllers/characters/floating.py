"""Hold a floating character up, drive it and keep it upright.

This is the floating capsule of Toyful Games' "Very Very Valet", with the settings of Tnua.
"""

from __future__ import annotations

import math

from ...algebra.vec import (
    ZERO,
    Spatial,
    Vec,
    clamp,
    cross,
    dot,
    greater,
    is_zero,
    length,
    lesser,
    limit,
    root,
    unit,
)
from ...compiling import inline, kernel
from ...dynamics.bodies import wake
from ...dynamics.state import State, host_of, is_movable
from .ground_sensor import along_barriers, find_barriers, find_ground
from .queries import QueryContext, gravity_on, level, velocity_of
from .state import Character, SurfaceHit, least_rise, leave_ground, stand_on, take_off
from .turning import stand_up

DAMPER = 60.0
"""Per second, for each unit of dampening."""
LEAST_RISE = 1e-3
"""Of the ground's normal, where a speed is divided by it."""
_HEAVIEST = 100.0
"""The most times its own mass with which a loose footing is weighed down."""
_STANDING_SPEED = 1e-3


@kernel
def move_floating(state: State, context: QueryContext, character: Character) -> None:
    body = state.bodies[character.body]
    up = context.up
    duration = state.duration
    gravity = gravity_on(state, character.body)
    wake(state, character.body)
    desired, velocity = level(state, context, character.desired_velocity), body.velocity.linear
    ground, toe = find_ground(
        state, context, character, (desired + up * dot(velocity, up)) * duration
    )
    rise = clamp(dot(ground.normal, up), LEAST_RISE, 1.0)
    held, leaving = _find_hold(state, context, character, ground, rise)
    # Walls are felt from the height at which it should be, so that stairs do not stop it.
    character.centre += up * greater(character.sag, 0.0)
    moving = level(state, context, velocity - character.ground_velocity)
    find_barriers(
        state, context, character, toe, greater(length(moving), length(desired)) * duration
    )
    # Pressed against a wall, it would be held by friction.
    desired = along_barriers(state, context, character, desired, False)
    stop = (
        along_barriers(state, context, character, moving, True) - moving
        if character.grounded
        else ZERO
    )
    body.velocity += Spatial(stop, ZERO)
    downhill = (
        unit(level(state, context, ground.normal)) if held and not character.grounded else ZERO
    )
    desired += downhill * (greater(dot(moving, downhill), 0.0) - dot(desired, downhill))
    change = _towards(
        moving + stop,
        desired,
        (character.acceleration if held else character.air_acceleration) * duration,
    )
    change -= downhill * (dot(gravity, up) * rise * root(1.0 - rise * rise) * duration)
    push = change * (1.0 / duration)
    if held:
        lift = _spring(character, leaving, duration) - dot(change + stop, ground.normal) / rise
        push += up * (lift / duration) - gravity
        _weigh_on(state, ground, gravity, body.mass)
    elif not (is_zero(gravity) or character.jumping):
        push -= up * character.free_fall_extra_gravity
    body.load += Spatial(push * body.mass, ZERO)
    stand_up(state, context, character)


@kernel
def _find_hold(
    state: State, context: QueryContext, character: Character, ground: SurfaceHit, rise: float
) -> tuple[bool, float]:
    """Note its footing and let it jump. Returns whether the spring holds it, and its climb."""
    body = state.bodies[character.body]
    under = velocity_of(state, ground)
    duration = state.duration
    # Measured from the ground's plane, so that a slope is followed without lag.
    leaving = dot(body.velocity.linear - under, ground.normal) / rise
    sag = character.float_height - ground.measure
    # On the ground it clings. From the air it must first come down to its height.
    clings = (
        (character.ground >= 0 and not character.jumping) or character.fresh
    ) and -sag <= character.cling_distance
    held = clings or (sag - leaving * duration >= 0.0 and (leaving <= 0.0 or not character.jumping))
    stands = held and rise >= least_rise(character)
    # Its footing went at some moment within the last tick.
    since = (
        math.inf
        if character.fresh
        else 0.5 * duration
        if character.grounded
        else character.air_time + duration
    )
    character.air_time = 0.0 if stands else since
    leave_ground(character)
    if held:
        stand_on(character, ground)
        character.ground_velocity, character.jumping = under, False
    jump = take_off(character, -dot(gravity_on(state, character.body), context.up))
    if jump > 0.0:
        lag = dot(character.ground_velocity - body.velocity.linear, context.up)
        body.velocity = body.velocity + Spatial(context.up * (jump + lag), ZERO)
        held = False
    character.grounded, character.sag = stands and held, sag if held else 0.0
    return held, leaving


@inline
def _spring(character: Character, leaving: float, duration: float) -> float:
    """The change of upward speed in a tick. It is implicit, and so stable at any strength."""
    spring = character.spring_strength * duration
    damper = (DAMPER * character.spring_dampening + spring) * duration
    return (spring * character.sag - damper * leaving) / (1.0 + damper)


@inline
def _towards(velocity: Vec, desired: Vec, most: float) -> Vec:
    """The change of velocity, with up to twice the `most` the more it is turning back."""
    agreement = dot(unit(velocity), unit(desired)) if length(velocity) > _STANDING_SPEED else 1.0
    return limit(desired - velocity, most * (1.5 - 0.5 * agreement))


@kernel
def _weigh_on(state: State, ground: SurfaceHit, gravity: Vec, mass: float) -> None:
    """With its weight alone. The damper's force would shake a light footing to pieces."""
    body = state.bodies[ground.body]
    if is_movable(body):
        force = gravity * lesser(mass, _HEAVIEST * host_of(state, ground.body).mass)
        body.load += Spatial(force, cross(ground.point - body.position, force))
        wake(state, ground.body)
