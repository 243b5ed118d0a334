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
from .character import Character, take_off, touch_of
from .queries import Senses, flow_of, from_above, gravity_on, level
from .stride import settle, walk
from .turning import yaw

_STILL = 1e-9
"""A shorter way is rounding, and must not keep its neighbours awake."""


@kernel
def lead(state: State, senses: Senses, me: Character) -> None:
    start, up, duration, me.carry = me.centre, senses.up, state.duration, ZERO
    if me.fresh:  # It takes any ground within a step, before anything has moved.
        senses.duration = 0.0
        senses.ahead = 0.0
        reach = me.step_height + me.skin + touch_of(me)
        settle(state, senses, me, reach, reach, dot(me.centre, up))
        me.air_time = me.air_time if me.grounded else math.inf
    senses.duration = senses.ahead = duration
    standing = me.grounded and not from_above(state, senses)
    me.ground_velocity = drift = _drift(state, senses, me) if standing else me.ground_velocity
    gravity = -dot(gravity_on(state, me.body), up)
    jump = take_off(me, gravity)
    me.grounded = standing = standing and jump == 0.0
    me.carry = (drift if standing else level(state, senses, drift)) * duration
    rising = jump + dot(drift, up) if jump > 0.0 else me.rising
    climb, before = (rising - 0.5 * gravity * duration) * duration, dot(me.centre, up)
    climb = lesser(climb, 0.0) if standing else climb
    walk(state, senses, me, level(state, senses, me.desired_velocity) * duration + up * climb)
    climbed, rising = dot(me.centre, up) - before, rising - gravity * duration
    if me.grounded:  # It is its own speed downhill, as far as gravity could have given it that.
        me.rising = lesser(greater(climbed / duration, rising), 0.0) if standing else 0.0
    elif standing:
        me.rising = rising + dot(drift, up)
    else:
        me.rising = 0.0 if abs(climbed) < 0.1 * abs(climb) else rising
    if from_above(state, senses):
        me.grounded, me.ground_normal = True, up
    me.jumping &= not me.grounded
    me.air_time = 0.0 if me.grounded else me.air_time + duration
    me.ground_point += me.carry
    _set_off(state, senses, me, me.centre + me.carry - start)


@kernel
def _set_off(state: State, senses: Senses, me: Character, way: Vec) -> None:
    """It turns about its capsule, wherever its body's origin is."""
    body, turn = state.bodies[me.body], senses.up * yaw(state, senses, me)
    arm = combine(body.axes, state.colliders.parts[me.part].offset)
    shift = way - reject(rotate(from_turn(turn), arm) - arm, state.depth)
    me.travel = way * (1.0 / state.duration)
    body.velocity = Spatial(without_rounding(shift, _STILL), without_rounding(turn, _STILL)) * (
        1.0 / state.duration
    )


@kernel
def _drift(state: State, senses: Senses, me: Character) -> Vec:
    """The mean velocity of the ground under it in a tick: on an arc, or it would spiral off."""
    ground = state.bodies[me.ground]
    arm = (
        level(state, senses, me.centre)
        + senses.up * dot(me.ground_point, senses.up)
        - ground.position
    )
    swing = rotate(from_turn(ground.velocity.angular * state.duration), arm) - arm
    flow = flow_of(state, me.ground_part, me.ground_triangle, me.ground_point)
    return reject(ground.velocity.linear + swing * (1.0 / state.duration) + flow, state.depth)
