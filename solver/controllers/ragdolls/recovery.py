"""When a fallen ragdoll takes up its animation again, move the animation to where it lies."""

from __future__ import annotations

import math

from ...algebra.vec import (
    TINY,
    ZERO,
    Pose,
    Quat,
    Vec,
    compose,
    cross,
    dot,
    from_turn,
    greater,
    inverse,
    is_zero,
    reject,
    root,
    rotate,
    squared,
    vector_part,
)
from ...collision.queries import cast, probe_with_point
from ...compiling import kernel
from ...dynamics.state import State, is_movable
from ...shapes.collider import ALL_LAYERS
from ..gravity import upward
from ..motions import MotionTracks
from ..pose_tracks import PoseTracks
from ..timeline import Timeline, within
from .state import PoweredRagdoll, PoweredRagdolls

_DEEPEST_GROUND = 100.0
"""In reaches of the root limb."""


@kernel
def align_recoveries(
    state: State, ragdolls: PoweredRagdolls, motions: MotionTracks, timeline: Timeline, wanted: int
) -> None:
    """Before the tick that is on the way to the frame `wanted`."""
    frame, count = within(timeline, wanted), len(timeline.times)
    for number in range(len(ragdolls.ragdolls) if frame else 0):
        ragdoll, returns = ragdolls.ragdolls[number], False
        if not ragdoll.aligns or ragdoll.follow != 0.0:
            continue
        for index in range(ragdoll.first, ragdoll.end):
            returns |= ragdolls.efforts[ragdolls.limbs[index].first_effort + frame].follow > 0.0
        if returns:
            shift = _alignment(state, ragdolls, ragdoll, frame)
            for index in range(ragdoll.first, ragdoll.end):
                limb = ragdolls.limbs[index]
                _shift_track(ragdolls.pose_tracks, limb.track, frame - 1, count, shift)
                if limb.motion >= 0:
                    track = motions.bodies[limb.motion].first
                    _shift_track(motions.pose_tracks, track, frame - 1, count, shift)


@kernel
def _shift_track(tracks: PoseTracks, track: int, frame: int, count: int, shift: Pose) -> None:
    for place in range(tracks.places[track + frame], tracks.places[track + count - 1] + 2):
        tracks.poses[place] = compose(shift, tracks.poses[place])


@kernel
def _animated(ragdolls: PoweredRagdolls, index: int, frame: int) -> Pose:
    tracks = ragdolls.pose_tracks
    return tracks.poses[tracks.places[ragdolls.limbs[index].track + frame]]


@kernel
def _alignment(
    state: State, ragdolls: PoweredRagdolls, ragdoll: PoweredRagdoll, frame: int
) -> Pose:
    """The turn about the vertical and the move that bring its animation to it, on its ground."""
    up, pelvis = upward(state.gravity), ragdolls.limbs[ragdoll.root].body
    lying, posed = state.bodies[pelvis].position, _animated(ragdolls, ragdoll.root, frame).position
    turn = from_turn(ZERO)
    if is_zero(state.depth):
        turn = _heading(state, ragdolls, ragdoll, frame, up)
    way = reject(lying - rotate(turn, posed), up)
    rise = _ground_under(state, pelvis, lying, up) - _ground_under(state, pelvis, posed, up)
    way += up * (rise if abs(rise) < math.inf else 0.0)
    return Pose(reject(way, state.depth), turn)


@kernel
def _heading(
    state: State, ragdolls: PoweredRagdolls, ragdoll: PoweredRagdoll, frame: int, up: Vec
) -> Quat:
    """The twist of the trunk's rotation from its animation. One that lies the other way up has no
    twist to speak of, and there the places of its limbs decide."""
    middle = state.bodies[ragdolls.limbs[ragdoll.root].body].position
    posed_middle = _animated(ragdolls, ragdoll.root, frame).position
    # Each sums the cosine and the sine of the angle, and the most that those could come to.
    twist, layout = ZERO, ZERO
    for index in range(ragdoll.first, ragdoll.end):
        limb, posed = ragdolls.limbs[index], _animated(ragdolls, index, frame)
        body = state.bodies[limb.body]
        turn = body.rotation * inverse(posed.rotation)
        about, share = dot(vector_part(turn), up), limb.mass / ragdoll.mass
        twist += Vec(turn.w * turn.w - about * about, 2.0 * turn.w * about, 1.0) * (share * share)
        start, end = reject(posed.position - posed_middle, up), reject(body.position - middle, up)
        most = 0.5 * (squared(start) + squared(end))
        layout += Vec(dot(start, end), dot(cross(start, end), up), most) * share
    twist, layout = twist * (1.0 / twist.z), layout * (1.0 / (layout.z + TINY))
    both = twist + layout * greater(1.0 - 2.0 * root(twist.x * twist.x + twist.y * twist.y), 0.0)
    return from_turn(up * math.atan2(both.y, both.x))


@kernel
def _ground_under(state: State, pelvis: int, place: Vec, up: Vec) -> float:
    """The height of the highest scenery below, or minus infinity."""
    query, body, height = state.query, state.bodies[pelvis], -math.inf
    query.mask, query.meets_triggers = ALL_LAYERS, False
    query.finds.clear()
    query.ignored.clear()
    probe_with_point(query, place)
    cast(state.colliders, query, up * (-_DEEPEST_GROUND * body.reach))
    for index in range(len(query.finds)):
        found = state.bodies[query.finds[index].body]
        if found.family < 0 and not is_movable(found):
            height = greater(height, dot(query.finds[index].point, up))
    return height
