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
from .queries import QueryContext, from_aside
from .state import Character


@kernel
def turn_left(state: State, context: QueryContext, character: Character) -> float:
    """The angle about up from the way that it faces to the way that it should, if it has one."""
    facing = combine(state.bodies[character.body].axes, character.own_forward)
    wanted = reject(character.desired_forward, context.up)
    if squared(wanted) <= 1e-18:
        return 0.0
    return math.atan2(dot(cross(facing, wanted), context.up), dot(facing, wanted))


@kernel
def yaw(state: State, context: QueryContext, character: Character) -> float:
    """The angle about up for this tick. One with no way to face turns with its ground."""
    if is_zero(character.desired_forward):
        return dot(state.bodies[character.ground].velocity.angular, context.up) * state.duration
    most = character.turning_angvel * state.duration
    return clamp(turn_left(state, context, character), -most, most)


@kernel
def stand_up(state: State, context: QueryContext, character: Character) -> None:
    """A floating one, which also turns."""
    body = state.bodies[character.body]
    up = context.up
    duration = state.duration
    most = character.tilt_offset_angacl
    own_up = combine(body.axes, character.own_up)
    tilt = to_turn(aligning(own_up, up))
    spin = body.velocity.angular
    turn = yaw(state, context, character)
    # Half of the way each tick, and no faster than it can brake from.
    rate = lesser(length(tilt) / (2.0 * duration), math.sqrt(most * length(tilt)))
    change = limit(
        unit(tilt) * lesser(rate, character.tilt_offset_angvel) - reject(spin, up), most * duration
    )
    if not from_aside(state, context):
        change += up * (turn / duration - dot(spin, up) if character.turning_angvel > 0.0 else 0.0)
    elif turn:  # No 2D body can turn that way, but a capsule looks the same all round.
        turn_to(body, turned(body.rotation, own_up * turn))
    body.velocity += Spatial(ZERO, scale(change, body.free.angular))
