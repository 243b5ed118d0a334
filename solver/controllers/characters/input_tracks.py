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
from ..timeline import Timeline, around
from .queries import level
from .state import Character
from .update import CharacterTable, find_capsule

_BRAKING_SHARE = 0.5
"""Of a floating character's acceleration: what it counts on to stop where it should."""
_STANDING_SPEED = 1e-3
_TURNED = 1e-4
"""In radians: a turn is over when no more than this is left."""
_LEAST_LEAD, _LEAD_TIME = 1 / 6, 0.08
"""How far the mark is ahead, in radii, and in seconds of walking."""


@value
class CharacterInput:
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
class CharacterTrack:
    """The character of the same number, in a shot."""

    first_direction: int
    seeks: bool
    target_body: int = -1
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
class CharacterTracks:
    characters: Table[CharacterTrack]
    directions: Table[CharacterInput]
    waypoints: Table[Waypoint]
    limbs: Table[int]
    """The bodies of their ragdolls."""
    limb_poses: Table[Pose]
    """Each one's frames: as animated, seen from its character's own frame."""
    limb_cuts: Table[bool]
    """For each of those poses, whether the limb jumps to it."""
    frame: int = -1


@kernel
def apply_inputs(
    state: State,
    crowd: CharacterTable,
    tracks: CharacterTracks,
    timeline: Timeline,
    position: float,
) -> None:
    """For the tick whose middle is on that frame."""
    frame, following, share = around(timeline, position)
    for index in range(len(tracks.characters)):
        track, character = tracks.characters[index], crowd.characters[index]
        now = tracks.directions[track.first_direction + frame]
        then = tracks.directions[track.first_direction + following]
        find_capsule(state, character)
        keyed = level(state, crowd.context, lerp(now.velocity, then.velocity, share))
        goal = lerp(now.goal, then.goal, share) + state.bodies[track.target_body].position
        pursuit, arrives = _pursuit(
            state, crowd, tracks, track, character, goal, blend(now.speed, then.speed, share)
        )
        character.desired_velocity, character.jump_height = keyed + pursuit, 0.0
        _face(
            state,
            crowd,
            track,
            character,
            lerp(now.facing, then.facing, share),
            keyed if arrives else keyed + pursuit,
        )
        for entered in range(tracks.frame + 1, frame + 1):
            character.jump_height = greater(
                character.jump_height, tracks.directions[track.first_direction + entered].jump
            )
    tracks.frame = frame


@kernel
def _pursuit(
    state: State,
    crowd: CharacterTable,
    tracks: CharacterTracks,
    track: CharacterTrack,
    character: Character,
    goal: Vec,
    speed: float,
) -> tuple[Vec, bool]:
    """The velocity along its route or towards its target, slowing to stop in time.

    Also whether it floats, and is so near the end that the direction to that means nothing.
    """
    way = level(state, crowd.context, goal - character.centre) if track.seeks else ZERO
    distance = length(way)
    if track.waypoint_count:
        way, distance = _follow_mark(state, crowd, tracks, track, character, speed)
    left = greater(distance - (track.stop_distance if track.seeks else 0.0), 0.0)
    most = left / state.duration
    if character.floats:
        most = lesser(0.5 * most, math.sqrt(2.0 * _BRAKING_SHARE * character.acceleration * left))
    return unit(way) * lesser(
        speed if track.seeks else abs(speed), most
    ), character.floats and distance < 0.5 * character.radius


@kernel
def _follow_mark(
    state: State,
    crowd: CharacterTable,
    tracks: CharacterTracks,
    track: CharacterTrack,
    character: Character,
    speed: float,
) -> tuple[Vec, float]:
    """The way to it, and the distance left. A negative speed leads back to the start."""
    lead = greater(
        _LEAST_LEAD * character.radius, abs(speed) * greater(_LEAD_TIME, 2.0 * state.duration)
    )
    whole = tracks.waypoints[track.first_waypoint + track.waypoint_count - 1].along
    way = level(state, crowd.context, _mark_of(tracks, track) - character.centre)
    for _ in range(3):
        mark = track.mark + sign(speed) * greater(lead - length(way), 0.0)
        track.mark = clamp(
            mark - (whole * math.floor(mark / whole) if track.closed else 0.0), 0.0, whole
        )
        way = level(state, crowd.context, _mark_of(tracks, track) - character.centre)
    return way, length(way) + (
        1e9 if track.closed else track.mark if speed < 0.0 else whole - track.mark
    )


@kernel
def _mark_of(tracks: CharacterTracks, track: CharacterTrack) -> Vec:
    low, high = track.first_waypoint, track.first_waypoint + track.waypoint_count - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (
            (middle, high) if tracks.waypoints[middle].along <= track.mark else (low, middle)
        )
    a, b = tracks.waypoints[low], tracks.waypoints[high]
    return lerp(a.place, b.place, (track.mark - a.along) / (b.along - a.along + TINY))


@inline
def _face(
    state: State,
    crowd: CharacterTable,
    track: CharacterTrack,
    character: Character,
    facing: Vec,
    velocity: Vec,
) -> None:
    """A turn that has begun is finished, even if the character stops."""
    if not is_zero(facing):
        character.desired_forward = facing
    elif track.faces_travel and length(velocity) > _STANDING_SPEED:
        character.desired_forward = velocity
    else:
        aim = unit(reject(character.desired_forward, crowd.context.up))
        faced = combine(state.bodies[character.body].axes, character.own_forward)
        character.desired_forward = aim if length(aim - faced) > _TURNED else ZERO
