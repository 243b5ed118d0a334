"""When a fallen ragdoll takes up its animation again, move the animation to where it lies."""

from __future__ import annotations

import math

from ...algebra.vec import (
    TINY,
    ZERO,
    Pose,
    Quat,
    Vec,
    blend,
    compose,
    cross,
    dot,
    from_turn,
    greater,
    inverse,
    is_zero,
    length,
    lesser,
    point_of,
    reject,
    root,
    rotate,
    sign,
    squared,
    unit,
    vector_part,
)
from ...compiling import kernel
from ...dynamics.bodies import origin_of
from ...dynamics.state import State, is_movable
from ...shapes.collider import ALL_LAYERS
from ..contacts import cast_at_solids
from ..gravity import upward
from ..motions import MotionTracks
from ..pose_tracks import PoseTracks, pose_at
from ..timeline import Timeline, time_at, within
from .humanoid import extent_along
from .state import Effort, PoweredRagdoll, PoweredRagdolls

_DEEPEST_GROUND = 100.0
"""In reaches of the root limb."""


@kernel
def align_recoveries(
    state: State, ragdolls: PoweredRagdolls, motions: MotionTracks, timeline: Timeline, wanted: int
) -> None:
    """Before the tick that is on the way to the frame `wanted`."""
    frame, count = within(timeline, wanted), len(timeline.times)
    for number in range(len(ragdolls.ragdolls) if frame else 0):
        ragdoll = ragdolls.ragdolls[number]
        if ragdoll.aligns and ragdoll.follow == 0.0 and _follow_on(ragdolls, ragdoll, frame) > 0.0:
            shift = _alignment(state, ragdolls, ragdoll, frame)
            for index in range(ragdoll.first, ragdoll.end):
                limb = ragdolls.limbs[index]
                _shift_track(ragdolls.pose_tracks, limb.track, frame - 1, count, shift)
                if limb.motion >= 0:
                    track = motions.bodies[limb.motion].first
                    _shift_track(motions.pose_tracks, track, frame - 1, count, shift)
            _blend_in(state, ragdolls, ragdoll, timeline, frame)


@kernel
def _follow_on(ragdolls: PoweredRagdolls, ragdoll: PoweredRagdoll, frame: int) -> float:
    most = 0.0
    for index in range(ragdoll.first, ragdoll.end):
        most = greater(most, ragdolls.efforts[ragdolls.limbs[index].first_effort + frame].follow)
    return most


@kernel
def _blend_in(
    state: State, ragdolls: PoweredRagdolls, ragdoll: PoweredRagdoll, timeline: Timeline, first: int
) -> None:
    """While its follow rises, let the animation come out of the pose in which it lies, joint by
    joint. Drawn each by its own shortest way, limbs would wind up against their limits."""
    tracks, blended, times, last = ragdolls.pose_tracks, ragdolls.blended, timeline.times, first
    while last + 1 < len(times) and (
        _follow_on(ragdolls, ragdoll, last + 1) > _follow_on(ragdolls, ragdoll, last)
    ):
        last += 1
    if times[last] <= times[first]:
        return
    for index in range(ragdoll.first, ragdoll.end):
        limb = ragdolls.limbs[index]
        limb.lying = state.bodies[limb.body].rotation
        limb.risen = _bend_at(ragdolls, timeline, index, float(last))
        if limb.above >= 0:
            limb.lying = (
                inverse(state.bodies[ragdolls.limbs[limb.above].body].rotation) * limb.lying
            )
            limb.turns = state.joints[limb.joint].turns
        _firm_up(ragdolls, limb.first_effort, first, last)
    _find_lifts(state, ragdolls, ragdoll, timeline, first, last)
    blended.clear()
    for index in range(ragdoll.first, ragdoll.end):
        track = ragdolls.limbs[index].track
        for place in range(tracks.places[track + first - 1], tracks.places[track + last]):
            frame, lifts = tracks.frames[place], ragdolls.lifts
            pose = _blended_pose(state, ragdolls, timeline, index, frame, first, last)
            whole = int(frame) - first + 1
            lift = blend(lifts[whole], lifts[whole + 1], frame - int(frame))
            blended.push(Pose(pose.position + upward(state.gravity) * lift, pose.rotation))
    taken = 0
    for index in range(ragdoll.first, ragdoll.end):
        track = ragdolls.limbs[index].track
        for place in range(tracks.places[track + first - 1], tracks.places[track + last]):
            tracks.poses[place], taken = blended[taken], taken + 1


@kernel
def _find_lifts(
    state: State,
    ragdolls: PoweredRagdolls,
    ragdoll: PoweredRagdoll,
    timeline: Timeline,
    first: int,
    last: int,
) -> None:
    """From the frame before `first`: how far to raise it, so that its legs stay above ground."""
    lifts, up = ragdolls.lifts, upward(state.gravity)
    lifts.clear()
    for frame in range(first - 1, last + 1):
        lowest = math.inf
        for index in range(ragdoll.first, ragdoll.end):
            pose = _blended_pose(state, ragdolls, timeline, index, float(frame), first, last)
            down = rotate(inverse(pose.rotation), -up)
            below = extent_along(state, ragdolls.limbs[index].body, down)
            lowest = lesser(lowest, dot(pose.position, up) - below)
        lifts.push(lowest)
    ground = lesser(lifts[0], lifts[len(lifts) - 1])
    for place in range(len(lifts)):
        lifts[place] = greater(ground - lifts[place], 0.0)


@kernel
def _firm_up(ragdolls: PoweredRagdolls, own: int, first: int, last: int) -> None:
    """There is no gap to ease over now, and a limb that lagged would have to rush at the end."""
    final = ragdolls.efforts[own + last].follow
    for frame in range(first, last):
        effort = ragdolls.efforts[own + frame]
        if effort.follow < final:
            follow = final * math.pow(effort.follow / final, 0.25)
            ragdolls.efforts[own + frame] = Effort(
                follow, effort.strength, effort.arrival, effort.keyed
            )


@kernel
def _bend_at(ragdolls: PoweredRagdolls, timeline: Timeline, index: int, frame: float) -> Quat:
    """A limb's animated rotation in the one above it, or else in the world."""
    tracks, limb = ragdolls.pose_tracks, ragdolls.limbs[index]
    own = pose_at(tracks, timeline, limb.track, frame).rotation
    if limb.above < 0:
        return own
    return inverse(pose_at(tracks, timeline, limb.parent_track, frame).rotation) * own


@kernel
def _blended_pose(
    state: State,
    ragdolls: PoweredRagdolls,
    timeline: Timeline,
    index: int,
    frame: float,
    first: int,
    last: int,
) -> Pose:
    """A limb's, on its way from how it lay before the frame `first` to its animation at `last`."""
    start = timeline.times[first - 1]
    share = (time_at(timeline, frame) - start) / (timeline.times[last] - start)
    left, frame = (1.0 - share) * (1.0 - share) * (1.0 + 2.0 * share), greater(frame, first)
    tracks = ragdolls.pose_tracks
    pose = pose_at(tracks, timeline, ragdolls.limbs[index].track, frame)
    while index >= 0:
        limb = ragdolls.limbs[index]
        body, own = state.bodies[limb.body], pose_at(tracks, timeline, limb.track, frame)
        anchor = state.joints[limb.joint].settings.anchor_b if limb.above >= 0 else -body.centre
        pivot = point_of(own, anchor)
        way = ZERO if limb.above >= 0 else origin_of(body) - pivot
        # It goes round the way that is shorter in the end, though that may be longer now.
        back = inverse(_bend_at(ragdolls, timeline, index, frame))
        side = sign((back * limb.risen).w) * sign((inverse(limb.risen) * limb.lying).w)
        axis, cosine = vector_part(back * limb.lying) * side, (back * limb.lying).w * side
        angle = 2.0 * math.atan2(length(axis), cosine)
        turn = from_turn(rotate(own.rotation, unit(axis)) * (angle * left))
        pose = compose(Pose(pivot + way * left, turn), Pose(pose.position - pivot, pose.rotation))
        index = limb.above
    return pose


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
    lying = origin_of(state.bodies[pelvis])
    posed = point_of(_animated(ragdolls, ragdoll.root, frame), -state.bodies[pelvis].centre)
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
    cast_at_solids(state, place, up * (-_DEEPEST_GROUND * body.reach), ALL_LAYERS)
    for index in range(len(query.finds)):
        found = state.bodies[query.finds[index].body]
        if found.family < 0 and not is_movable(found):
            height = greater(height, dot(query.finds[index].point, up))
    return height
