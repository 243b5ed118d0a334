"""Tell a shot's characters, tick by tick, where to go.

On a route, each walks behind a mark that keeps a little ahead of it.
"""

from __future__ import annotations

import math

from ...algebra.vec import (
    TINY,
    ZERO,
    Pose,
    Vec,
    blend,
    clamp,
    combine,
    greater,
    is_zero,
    length,
    lerp,
    lesser,
    reject,
    sign,
    unit,
)
from ...compiling import Table, inline, kernel, record, value
from ...dynamics.state import State
from ..clock import Timeline, around
from .character import Character
from .crowd import Crowd, find_capsule
from .queries import level

_BRAKING_SHARE = 0.5
"""Of a floating character's acceleration: what it counts on to stop where it should."""
_STANDING_SPEED = 1e-3
_TURNED = 1e-4
"""In radians: a turn is over when no more than this is left."""
_LEAST_LEAD, _LEAD_TIME = 1 / 6, 0.08
"""How far the mark is ahead, in radii, and in seconds of walking."""


@value
class Direction:
    """What a character is told on one frame."""

    velocity: Vec
    facing: Vec
    goal: Vec
    speed: float
    jump: float


@value
class Waypoint:
    place: Vec
    along: float
    """The level distance from its route's start."""


@record
class Actor:
    """The character of the same number, in a shot."""

    first_direction: int
    seeks: bool
    quarry: int = -1
    stop_distance: float
    faces_travel: bool
    first_waypoint: int
    waypoint_count: int
    closed: bool
    mark: float
    release_frame: float = math.inf
    release_speed: float = math.inf
    first_free: int = 1 << 62
    """The first frame on which it is a ragdoll."""
    first_limb: int
    limb_count: int


@record
class Cast:
    actors: Table[Actor]
    directions: Table[Direction]
    waypoints: Table[Waypoint]
    limbs: Table[int]
    """The bodies of their ragdolls."""
    limb_poses: Table[Pose]
    """Each one's frames: as animated, seen from its character's own frame."""
    limb_cuts: Table[bool]
    """For each of those poses, whether the limb jumps to it."""
    frame: int = -1


@kernel
def direct(state: State, crowd: Crowd, cast: Cast, timeline: Timeline, position: float) -> None:
    """For the tick whose middle is on that frame."""
    frame, following, share = around(timeline, position)
    for index in range(len(cast.actors)):
        actor, me = cast.actors[index], crowd.characters[index]
        now = cast.directions[actor.first_direction + frame]
        then = cast.directions[actor.first_direction + following]
        find_capsule(state, me)
        keyed = level(state, crowd.senses, lerp(now.velocity, then.velocity, share))
        goal = lerp(now.goal, then.goal, share) + state.bodies[actor.quarry].position
        pursuit, arrives = _pursuit(
            state, crowd, cast, actor, me, goal, blend(now.speed, then.speed, share)
        )
        me.desired_velocity, me.jump_height = keyed + pursuit, 0.0
        _face(
            state,
            crowd,
            actor,
            me,
            lerp(now.facing, then.facing, share),
            keyed if arrives else keyed + pursuit,
        )
        for entered in range(cast.frame + 1, frame + 1):
            me.jump_height = greater(
                me.jump_height, cast.directions[actor.first_direction + entered].jump
            )
    cast.frame = frame


@kernel
def _pursuit(
    state: State, crowd: Crowd, cast: Cast, actor: Actor, me: Character, goal: Vec, speed: float
) -> tuple[Vec, bool]:
    """The velocity along its route or towards its target, slowing to stop in time.

    Also whether it floats, and is so near the end that the direction to that means nothing.
    """
    way = level(state, crowd.senses, goal - me.centre) if actor.seeks else ZERO
    distance = length(way)
    if actor.waypoint_count:
        way, distance = _follow_mark(state, crowd, cast, actor, me, speed)
    left = greater(distance - (actor.stop_distance if actor.seeks else 0.0), 0.0)
    most = left / state.duration
    if me.floats:
        most = lesser(0.5 * most, math.sqrt(2.0 * _BRAKING_SHARE * me.acceleration * left))
    return unit(way) * lesser(
        speed if actor.seeks else abs(speed), most
    ), me.floats and distance < 0.5 * me.radius


@kernel
def _follow_mark(
    state: State, crowd: Crowd, cast: Cast, actor: Actor, me: Character, speed: float
) -> tuple[Vec, float]:
    """The way to it, and the distance left. A negative speed leads back to the start."""
    lead = greater(_LEAST_LEAD * me.radius, abs(speed) * greater(_LEAD_TIME, 2.0 * state.duration))
    whole = cast.waypoints[actor.first_waypoint + actor.waypoint_count - 1].along
    way = level(state, crowd.senses, _mark_of(cast, actor) - me.centre)
    for _ in range(3):
        mark = actor.mark + sign(speed) * greater(lead - length(way), 0.0)
        actor.mark = clamp(
            mark - (whole * math.floor(mark / whole) if actor.closed else 0.0), 0.0, whole
        )
        way = level(state, crowd.senses, _mark_of(cast, actor) - me.centre)
    return way, length(way) + (
        1e9 if actor.closed else actor.mark if speed < 0.0 else whole - actor.mark
    )


@kernel
def _mark_of(cast: Cast, actor: Actor) -> Vec:
    low, high = actor.first_waypoint, actor.first_waypoint + actor.waypoint_count - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if cast.waypoints[middle].along <= actor.mark else (low, middle)
    a, b = cast.waypoints[low], cast.waypoints[high]
    return lerp(a.place, b.place, (actor.mark - a.along) / (b.along - a.along + TINY))


@inline
def _face(
    state: State, crowd: Crowd, actor: Actor, me: Character, facing: Vec, velocity: Vec
) -> None:
    """A turn that has begun is finished, even if the character stops."""
    if not is_zero(facing):
        me.desired_forward = facing
    elif actor.faces_travel and length(velocity) > _STANDING_SPEED:
        me.desired_forward = velocity
    else:
        aim = unit(reject(me.desired_forward, crowd.senses.up))
        faced = combine(state.bodies[me.body].axes, me.own_forward)
        me.desired_forward = aim if length(aim - faced) > _TURNED else ZERO
