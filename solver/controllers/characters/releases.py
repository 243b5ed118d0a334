"""Turn characters into their ragdolls, on a frame or when something is about to hit them hard.

Until then the limbs are out of the world, and are shown where the character carries them.
"""

from __future__ import annotations

import math

from ...algebra.vec import (
    STILL,
    ZERO,
    Pose,
    Spatial,
    Vec,
    at_lever,
    dot,
    from_turn,
    greater,
    length,
    lesser,
    masked,
    point_of,
    pose_between,
    reject,
    rotate,
    way_between,
)
from ...compiling import inline, kernel
from ...dynamics.bodies import origin_of, set_present, teleport
from ...dynamics.state import Mode, State
from ..clock import SAME_TIME, Timeline, frames_until, within
from ..force_fields import Forces, due_until, throw_of
from ..paths import centred
from .character import Character
from .crowd import Crowd, find_capsule, velocity_of_character
from .directing import Actor, Cast
from .queries import from_aside, look_around, surface_of, velocity_of
from .turning import turn_left

_WARNING_TICKS = 2.0
"""A blow is foreseen this long before it lands, so that the limbs take it and not the capsule."""


@kernel
def release_due(
    state: State,
    crowd: Crowd,
    cast: Cast,
    forces: Forces,
    timeline: Timeline,
    frame: float,
    time: float,
) -> None:
    """Before the tick that starts then, and before its blasts, so that they throw the limbs."""
    fastest = -1.0
    for index in range(len(cast.actors)):
        actor, me = cast.actors[index], crowd.characters[index]
        if actor.first_free <= len(timeline.times):
            continue
        goes = actor.release_frame <= frame + SAME_TIME
        if actor.release_speed < math.inf and not goes:
            fastest = _fastest(state) if fastest < 0.0 else fastest
            find_capsule(state, me)
            goes = _jolt(state, forces, me, frame) >= actor.release_speed
            goes |= fastest >= actor.release_speed and _is_struck(
                state, crowd, me, actor.release_speed, fastest
            )
        if goes:
            _release(state, crowd, cast, timeline, actor, me, frame)
            actor.first_free = frames_until(timeline, time + SAME_TIME)


@kernel
def _fastest(state: State) -> float:
    most = 0.0
    for index in range(len(state.bodies)):
        body = state.bodies[index]
        most = greater(
            most, length(body.velocity.linear) + length(body.velocity.angular) * body.reach
        )
    return most


@kernel
def _jolt(state: State, forces: Forces, me: Character, frame: float) -> float:
    """The speed that this tick's blasts would give it."""
    gained = ZERO
    for number in range(forces.fired, due_until(forces, frame)):
        gained += throw_of(state, forces, forces.charges[number], me.body, me.centre).linear
    return length(gained)


@kernel
def _mass_of(state: State, crowd: Crowd, index: int) -> float:
    """As it counts in a blow."""
    for number in range(len(crowd.characters) if state.bodies[index].walks else 0):
        if crowd.characters[number].body == index and not crowd.characters[number].floats:
            return crowd.characters[number].mass
    return state.bodies[index].mass if state.bodies[index].mode == Mode.DYNAMIC else math.inf


@kernel
def _is_struck(state: State, crowd: Crowd, me: Character, speed: float, fastest: float) -> bool:
    """Whether a blow is about to give it that speed. Walking into things is none."""
    ahead, bounds = _WARNING_TICKS * state.duration, crowd.senses.bounds
    look_around(state, crowd.senses, me, me.skin + 2.0 * fastest * ahead, bounds)
    for index in range(len(bounds)):
        bound = bounds[index]
        coming = dot(velocity_of(state, surface_of(bound)), bound.normal)
        closing = coming - dot(state.bodies[me.body].velocity.linear, bound.normal)
        if bound.body != me.ground and bound.measure - me.skin < closing * ahead:
            ratio = _mass_of(state, crowd, me.body) / _mass_of(
                state, crowd, state.bodies[bound.body].host
            )
            if lesser(coming, closing) >= speed * (1.0 + ratio):
                return True
    return False


@inline
def _carried(root: Pose, own: Pose) -> Pose:
    return Pose(point_of(root, own.position), root.rotation * own.rotation)


@kernel
def _release(
    state: State,
    crowd: Crowd,
    cast: Cast,
    timeline: Timeline,
    actor: Actor,
    me: Character,
    frame: float,
) -> None:
    """Each limb goes on as the character and its own animation were moving it."""
    body, times = state.bodies[me.body], timeline.times
    if from_aside(state, crowd.senses):
        _finish_flip(state, crowd, me)
    before = within(timeline, lesser(frame, len(times) - 2))
    after, root = within(timeline, before + 1), Pose(origin_of(body), body.rotation)
    motion = Spatial(_travel(state, crowd, me), body.velocity.angular)
    span = times[after] - times[before]
    pivot = body.position if me.floats else state.colliders.parts[me.part].shape.position
    set_present(state, me.body, False)
    for number in range(actor.first_limb, actor.first_limb + actor.limb_count):
        index, first = cast.limbs[number], number * len(times)
        limb = state.bodies[index]
        start = _carried(root, cast.limb_poses[first + before])
        end = _carried(root, cast.limb_poses[first + after])
        end = start if cast.limb_cuts[first + after] else end
        pose = pose_between(start, end, lesser(frame - before, 1.0))
        teleport(state, index, pose.position, pose.rotation)
        set_present(state, index, True)
        own = (
            way_between(centred(start, limb), centred(end, limb)) * (1.0 / span)
            if span > SAME_TIME
            else STILL
        )
        limb.velocity = masked(
            own + Spatial(at_lever(motion, limb.position - pivot), motion.angular), limb.free
        )
        limb.newly_posed = True


@kernel
def _travel(state: State, crowd: Crowd, me: Character) -> Vec:
    """Its velocity, without the hop that takes a kinematic one up or down a step in a tick."""
    velocity, up = velocity_of_character(state, me), crowd.senses.up
    if me.floats or not me.grounded:
        return velocity
    return velocity - up * (
        dot(velocity - me.ground_velocity, me.ground_normal) / dot(up, me.ground_normal)
    )


@kernel
def _finish_flip(state: State, crowd: Crowd, me: Character) -> None:
    """Limbs that were let go while it turned round would lie across their plane for good."""
    body = state.bodies[me.body]
    up = crowd.senses.up
    turn = turn_left(state, crowd.senses, me)
    body.velocity = Spatial(body.velocity.linear, reject(body.velocity.angular, up))
    if turn:
        centre = state.colliders.parts[me.part].shape.position
        flip = from_turn(up * turn)
        teleport(
            state, me.body, centre + rotate(flip, origin_of(body) - centre), flip * body.rotation
        )
