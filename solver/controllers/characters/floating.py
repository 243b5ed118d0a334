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
from .character import Character, Surface, least_rise, lose_footing, stand_on, take_off
from .queries import Senses, gravity_on, level, velocity_of
from .sensors import along_barriers, find_barriers, look_down
from .turning import stand_up

DAMPER = 60.0
"""Per second, for each unit of dampening."""
LEAST_RISE = 1e-3
"""Of the ground's normal, where a speed is divided by it."""
_HEAVIEST = 100.0
"""The most times its own mass with which a loose footing is weighed down."""
_STANDING_SPEED = 1e-3


@kernel
def hover(state: State, senses: Senses, me: Character) -> None:
    body = state.bodies[me.body]
    up = senses.up
    duration = state.duration
    gravity = gravity_on(state, me.body)
    wake(state, me.body)
    desired, velocity = level(state, senses, me.desired_velocity), body.velocity.linear
    ground, toe = look_down(state, senses, me, (desired + up * dot(velocity, up)) * duration)
    rise = clamp(dot(ground.normal, up), LEAST_RISE, 1.0)
    held, leaving = _find_hold(state, senses, me, ground, rise)
    # Walls are felt from the height at which it should be, so that stairs do not stop it.
    me.centre += up * greater(me.sag, 0.0)
    moving = level(state, senses, velocity - me.ground_velocity)
    find_barriers(state, senses, me, toe, greater(length(moving), length(desired)) * duration)
    # Pressed against a wall, it would be held by friction.
    desired = along_barriers(state, senses, me, desired, False)
    stop = along_barriers(state, senses, me, moving, True) - moving if me.grounded else ZERO
    body.velocity += Spatial(stop, ZERO)
    downhill = unit(level(state, senses, ground.normal)) if held and not me.grounded else ZERO
    desired += downhill * (greater(dot(moving, downhill), 0.0) - dot(desired, downhill))
    change = _towards(
        moving + stop, desired, (me.acceleration if held else me.air_acceleration) * duration
    )
    change -= downhill * (dot(gravity, up) * rise * root(1.0 - rise * rise) * duration)
    push = change * (1.0 / duration)
    if held:
        lift = _spring(me, leaving, duration) - dot(change + stop, ground.normal) / rise
        push += up * (lift / duration) - gravity
        _weigh_on(state, ground, gravity, body.mass)
    elif not (is_zero(gravity) or me.jumping):
        push -= up * me.free_fall_extra_gravity
    body.load += Spatial(push * body.mass, ZERO)
    stand_up(state, senses, me)


@kernel
def _find_hold(
    state: State, senses: Senses, me: Character, ground: Surface, rise: float
) -> tuple[bool, float]:
    """Note its footing and let it jump. Returns whether the spring holds it, and its climb."""
    body = state.bodies[me.body]
    under = velocity_of(state, ground)
    duration = state.duration
    # Measured from the ground's plane, so that a slope is followed without lag.
    leaving = dot(body.velocity.linear - under, ground.normal) / rise
    sag = me.float_height - ground.measure
    # On the ground it clings. From the air it must first come down to its height.
    clings = ((me.ground >= 0 and not me.jumping) or me.fresh) and -sag <= me.cling_distance
    held = clings or (sag - leaving * duration >= 0.0 and (leaving <= 0.0 or not me.jumping))
    stands = held and rise >= least_rise(me)
    # Its footing went at some moment within the last tick.
    since = math.inf if me.fresh else 0.5 * duration if me.grounded else me.air_time + duration
    me.air_time = 0.0 if stands else since
    lose_footing(me)
    if held:
        stand_on(me, ground)
        me.ground_velocity, me.jumping = under, False
    jump = take_off(me, -dot(gravity_on(state, me.body), senses.up))
    if jump > 0.0:
        lag = dot(me.ground_velocity - body.velocity.linear, senses.up)
        body.velocity = body.velocity + Spatial(senses.up * (jump + lag), ZERO)
        held = False
    me.grounded, me.sag = stands and held, sag if held else 0.0
    return held, leaving


@inline
def _spring(me: Character, leaving: float, duration: float) -> float:
    """The change of upward speed in a tick. It is implicit, and so stable at any strength."""
    spring = me.spring_strength * duration
    damper = (DAMPER * me.spring_dampening + spring) * duration
    return (spring * me.sag - damper * leaving) / (1.0 + damper)


@inline
def _towards(velocity: Vec, desired: Vec, most: float) -> Vec:
    """The change of velocity, with up to twice the `most` the more it is turning back."""
    agreement = dot(unit(velocity), unit(desired)) if length(velocity) > _STANDING_SPEED else 1.0
    return limit(desired - velocity, most * (1.5 - 0.5 * agreement))


@kernel
def _weigh_on(state: State, ground: Surface, gravity: Vec, mass: float) -> None:
    """With its weight alone. The damper's force would shake a light footing to pieces."""
    body = state.bodies[ground.body]
    if is_movable(body):
        force = gravity * lesser(mass, _HEAVIEST * host_of(state, ground.body).mass)
        body.load += Spatial(force, cross(ground.point - body.position, force))
        wake(state, ground.body)
