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
    compose,
    dot,
    from_turn,
    length,
    lesser,
    masked,
    pose_between,
    reject,
    rotate,
    way_between,
)
from ...compiling import kernel
from ...dynamics.bodies import origin_of, set_present, teleport
from ...dynamics.state import Mode, State
from ..force_fields import Forces, blast_velocity, due_until
from ..pose_tracks import centred
from ..ragdolls.hits import WARNING_TICKS, fastest_speed
from ..timeline import SAME_TIME, Timeline, frames_until, within
from .input_tracks import CharacterTrack, CharacterTracks
from .queries import from_aside, overlap_capsule, surface_of, velocity_of
from .state import Character
from .turning import turn_left
from .update import CharacterTable, find_capsule, velocity_of_character


@kernel
def release_due(
    state: State,
    crowd: CharacterTable,
    tracks: CharacterTracks,
    forces: Forces,
    timeline: Timeline,
    frame: float,
    time: float,
) -> None:
    """Before the tick that starts then, and before its blasts, so that they throw the limbs."""
    fastest = -1.0
    for index in range(len(tracks.characters)):
        track, character = tracks.characters[index], crowd.characters[index]
        if track.first_free <= len(timeline.times):
            continue
        goes = track.release_frame <= frame + SAME_TIME
        if track.release_speed < math.inf and not goes:
            fastest = fastest_speed(state) if fastest < 0.0 else fastest
            find_capsule(state, character)
            goes = _jolt(state, forces, character, frame) >= track.release_speed
            goes |= fastest >= track.release_speed and _is_struck(
                state, crowd, character, track.release_speed, fastest
            )
        if goes:
            _release(state, crowd, tracks, timeline, track, character, frame)
            track.first_free = frames_until(timeline, time + SAME_TIME)


@kernel
def _jolt(state: State, forces: Forces, character: Character, frame: float) -> float:
    """The speed that this tick's blasts would give it."""
    gained = ZERO
    for number in range(forces.fired, due_until(forces, frame)):
        gained += blast_velocity(
            state, forces, forces.blasts[number], character.body, character.centre
        ).linear
    return length(gained)


@kernel
def _mass_of(state: State, crowd: CharacterTable, index: int) -> float:
    """As it counts in a blow."""
    for number in range(len(crowd.characters) if state.bodies[index].walks else 0):
        if crowd.characters[number].body == index and not crowd.characters[number].floats:
            return crowd.characters[number].mass
    return state.bodies[index].mass if state.bodies[index].mode == Mode.DYNAMIC else math.inf


@kernel
def _is_struck(
    state: State, crowd: CharacterTable, character: Character, speed: float, fastest: float
) -> bool:
    """Whether a blow is about to give it that speed. Walking into things is none."""
    ahead, planes = WARNING_TICKS * state.duration, crowd.context.planes
    overlap_capsule(state, crowd.context, character, character.skin + 2.0 * fastest * ahead, planes)
    for index in range(len(planes)):
        plane = planes[index]
        coming = dot(velocity_of(state, surface_of(plane)), plane.normal)
        closing = coming - dot(state.bodies[character.body].velocity.linear, plane.normal)
        if plane.body != character.ground and plane.measure - character.skin < closing * ahead:
            ratio = _mass_of(state, crowd, character.body) / _mass_of(
                state, crowd, state.bodies[plane.body].host
            )
            if lesser(coming, closing) >= speed * (1.0 + ratio):
                return True
    return False


@kernel
def _release(
    state: State,
    crowd: CharacterTable,
    tracks: CharacterTracks,
    timeline: Timeline,
    track: CharacterTrack,
    character: Character,
    frame: float,
) -> None:
    """Each limb goes on as the character and its own animation were moving it."""
    body, times = state.bodies[character.body], timeline.times
    if from_aside(state, crowd.context):
        _finish_flip(state, crowd, character)
    before = within(timeline, lesser(frame, len(times) - 2))
    after, root = within(timeline, before + 1), Pose(origin_of(body), body.rotation)
    motion = Spatial(_travel(state, crowd, character), body.velocity.angular)
    span = times[after] - times[before]
    pivot = (
        body.position
        if character.floats
        else state.colliders.proxies[character.proxy].shape.position
    )
    set_present(state, character.body, False)
    for number in range(track.first_limb, track.first_limb + track.limb_count):
        index, first = tracks.limbs[number], number * len(times)
        limb = state.bodies[index]
        start = compose(root, tracks.limb_poses[first + before])
        end = compose(root, tracks.limb_poses[first + after])
        end = start if tracks.limb_cuts[first + after] else end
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
def _travel(state: State, crowd: CharacterTable, character: Character) -> Vec:
    """Its velocity, without the hop that takes a kinematic one up or down a step in a tick."""
    velocity, up = velocity_of_character(state, character), crowd.context.up
    if character.floats or not character.grounded:
        return velocity
    return velocity - up * (
        dot(velocity - character.ground_velocity, character.ground_normal)
        / dot(up, character.ground_normal)
    )


@kernel
def _finish_flip(state: State, crowd: CharacterTable, character: Character) -> None:
    """Limbs that were let go while it turned round would lie across their plane for good."""
    body = state.bodies[character.body]
    up = crowd.context.up
    turn = turn_left(state, crowd.context, character)
    body.velocity = Spatial(body.velocity.linear, reject(body.velocity.angular, up))
    if turn:
        centre = state.colliders.proxies[character.proxy].shape.position
        flip = from_turn(up * turn)
        teleport(
            state,
            character.body,
            centre + rotate(flip, origin_of(body) - centre),
            flip * body.rotation,
        )
