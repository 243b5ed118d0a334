"""Turn a character to stand upright and face where it should."""

from __future__ import annotations

import math

from ...algebra.vec import (
    ZERO,
    Spatial,
    aligning,
    clamp,
    combine,
    cross,
    dot,
    is_zero,
    length,
    lesser,
    limit,
    reject,
    scale,
    squared,
    to_turn,
    turned,
    unit,
)
from ...compiling import kernel
from ...dynamics.bodies import turn_to
from ...dynamics.state import State
from .character import Character
from .queries import Senses, from_aside


@kernel
def turn_left(state: State, senses: Senses, me: Character) -> float:
    """The angle about up from the way that it faces to the way that it should, if it has one."""
    facing = combine(state.bodies[me.body].axes, me.own_forward)
    wanted = reject(me.desired_forward, senses.up)
    if squared(wanted) <= 1e-18:
        return 0.0
    return math.atan2(dot(cross(facing, wanted), senses.up), dot(facing, wanted))


@kernel
def yaw(state: State, senses: Senses, me: Character) -> float:
    """The angle about up for this tick. One with no way to face turns with its ground."""
    if is_zero(me.desired_forward):
        return dot(state.bodies[me.ground].velocity.angular, senses.up) * state.duration
    most = me.turning_angvel * state.duration
    return clamp(turn_left(state, senses, me), -most, most)


@kernel
def stand_up(state: State, senses: Senses, me: Character) -> None:
    """A floating one, which also turns."""
    body = state.bodies[me.body]
    up = senses.up
    duration = state.duration
    most = me.tilt_offset_angacl
    own_up = combine(body.axes, me.own_up)
    tilt = to_turn(aligning(own_up, up))
    spin = body.velocity.angular
    turn = yaw(state, senses, me)
    # Half of the way each tick, and no faster than it can brake from.
    rate = lesser(length(tilt) / (2.0 * duration), math.sqrt(most * length(tilt)))
    change = limit(
        unit(tilt) * lesser(rate, me.tilt_offset_angvel) - reject(spin, up), most * duration
    )
    if not from_aside(state, senses):
        change += up * (turn / duration - dot(spin, up) if me.turning_angvel > 0.0 else 0.0)
    elif turn:  # No 2D body can turn that way, but a capsule looks the same all round.
        turn_to(body, turned(body.rotation, own_up * turn))
    body.velocity += Spatial(ZERO, scale(change, body.free.angular))
