"""Give a kinematic character the velocity that takes it through a tick's stride."""

from __future__ import annotations

import math

from ...algebra.vec import (
    ZERO,
    Spatial,
    Vec,
    combine,
    dot,
    from_turn,
    greater,
    lesser,
    reject,
    rotate,
    without_rounding,
)
from ...compiling import kernel
from ...dynamics.state import State
from .move_and_slide import move_and_slide, snap_to_ground
from .queries import QueryContext, from_above, gravity_on, level, surface_velocity
from .state import Character, take_off, touch_of
from .turning import yaw

_STILL = 1e-9
"""A shorter way is rounding, and must not keep its neighbours awake."""


@kernel
def move_kinematic(state: State, context: QueryContext, character: Character) -> None:
    start, up, duration, character.carry = character.centre, context.up, state.duration, ZERO
    if character.fresh:  # It takes any ground within a step, before anything has moved.
        context.duration = 0.0
        context.ahead = 0.0
        reach = character.step_height + character.skin + touch_of(character)
        snap_to_ground(state, context, character, reach, reach, dot(character.centre, up))
        character.air_time = character.air_time if character.grounded else math.inf
    context.duration = context.ahead = duration
    standing = character.grounded and not from_above(state, context)
    character.ground_velocity = drift = (
        _drift(state, context, character) if standing else character.ground_velocity
    )
    gravity = -dot(gravity_on(state, character.body), up)
    jump = take_off(character, gravity)
    character.grounded = standing = standing and jump == 0.0
    character.carry = (drift if standing else level(state, context, drift)) * duration
    rising = jump + dot(drift, up) if jump > 0.0 else character.rising
    climb, before = (rising - 0.5 * gravity * duration) * duration, dot(character.centre, up)
    climb = lesser(climb, 0.0) if standing else climb
    move_and_slide(
        state,
        context,
        character,
        level(state, context, character.desired_velocity) * duration + up * climb,
    )
    climbed, rising = dot(character.centre, up) - before, rising - gravity * duration
    if (
        character.grounded
    ):  # It is its own speed downhill, as far as gravity could have given it that.
        character.rising = lesser(greater(climbed / duration, rising), 0.0) if standing else 0.0
    elif standing:
        character.rising = rising + dot(drift, up)
    else:
        character.rising = 0.0 if abs(climbed) < 0.1 * abs(climb) else rising
    if from_above(state, context):
        character.grounded, character.ground_normal = True, up
    character.jumping &= not character.grounded
    character.air_time = 0.0 if character.grounded else character.air_time + duration
    character.ground_point += character.carry
    _set_velocity(state, context, character, character.centre + character.carry - start)


@kernel
def _set_velocity(state: State, context: QueryContext, character: Character, way: Vec) -> None:
    """It turns about its capsule, wherever its body's origin is."""
    body, turn = state.bodies[character.body], context.up * yaw(state, context, character)
    arm = combine(body.axes, state.colliders.proxies[character.proxy].offset)
    shift = way - reject(rotate(from_turn(turn), arm) - arm, state.depth)
    character.travel = way * (1.0 / state.duration)
    body.velocity = Spatial(without_rounding(shift, _STILL), without_rounding(turn, _STILL)) * (
        1.0 / state.duration
    )


@kernel
def _drift(state: State, context: QueryContext, character: Character) -> Vec:
    """The mean velocity of the ground under it in a tick: on an arc, or it would spiral off."""
    ground = state.bodies[character.ground]
    arm = (
        level(state, context, character.centre)
        + context.up * dot(character.ground_point, context.up)
        - ground.position
    )
    swing = rotate(from_turn(ground.velocity.angular * state.duration), arm) - arm
    flow = surface_velocity(
        state, character.ground_proxy, character.ground_triangle, character.ground_point
    )
    return reject(ground.velocity.linear + swing * (1.0 / state.duration) + flow, state.depth)
