"""Lead bodies along their animation."""

from __future__ import annotations

import math

from ..algebra.vec import (
    STILL,
    Pose,
    Spatial,
    clamp,
    compose,
    from_turn,
    inverse,
    is_zero,
    length,
    root,
    rotate,
    turn_between,
    turned,
    way_between,
    without_rounding,
)
from ..compiling import Table, kernel, record
from ..dynamics.bodies import carry_riders, refresh, teleport, turn_to, wake_neighbours
from ..dynamics.contact_cache import rotation_difference
from ..dynamics.interpolation import keep_pose
from ..dynamics.state import Body, BodyStep, Mode, State
from .pose_tracks import PoseTracks, centred, last_cut, pose_at, velocity_per_frame
from .timeline import SAME_TIME, Timeline, frames_until, last_stop, time_at, within

_STILL = 1e-10
"""Metres or radians. A remainder below this is rounding, and must not keep neighbours awake."""
_LONG_TURN = 0.5 * math.pi
"""Beyond this, the shorter way round to a pose may be the wrong one."""
_PULL = 30.0
"""In m/s²: the acceleration from which an automatic time to ease back follows."""
_QUICKEST, _SLOWEST = 0.25, 1.0


@record
class MotionTrack:
    body: int
    first: int
    """Its path, and the first of its frames among the flags."""
    return_time: float
    """Below zero, it suits the distance."""
    is_leading: bool
    was_let_go: bool
    parent: int = -1
    """A body that takes the animation along. The poses are as if that stayed at `parent_start`."""
    parent_start: Pose


@record
class MotionTracks:
    bodies: Table[MotionTrack]
    pose_tracks: PoseTracks
    """Of the bodies' own frames."""
    followed: Table[bool]
    frame: int


@kernel
def on_parent(state: State, animated: MotionTrack, pose: Pose, ahead: float) -> Pose:
    """Where one of its poses is taken by its parent, that many seconds from now."""
    if animated.parent < 0:
        return pose
    parent, start = state.bodies[animated.parent], animated.parent_start
    turn = turned(parent.rotation, parent.velocity.angular * ahead) * inverse(start.rotation)
    place = parent.position + parent.velocity.linear * ahead
    return compose(Pose(place, turn), Pose(pose.position - start.position, pose.rotation))


@kernel
def follow_motions(
    state: State,
    motions: MotionTracks,
    timeline: Timeline,
    time: float,
    start: float,
    end: float,
    wanted: int,
) -> None:
    """For the tick from `time` and frame `start` to frame `end`, on the way to the frame `wanted`:
    give each led body the velocity that reaches its next pose."""
    frame = within(timeline, wanted if wanted > motions.frame else motions.frame)
    stop = last_stop(timeline, motions.frame - 1, frame - 1) if frame > motions.frame else 0
    for index in range(len(motions.bodies)):
        animated = motions.bodies[index]
        body, is_followed = state.bodies[animated.body], motions.followed[animated.first + frame]
        if not animated.is_leading and frame > motions.pose_tracks.reached:
            # It is free until a cut back.
            is_followed &= last_cut(motions.pose_tracks, animated.first, frame - 1, frame) == 0
        if stop:
            _skip_to(state, motions, animated, timeline, stop)
        for passed in range(motions.frame, frame):
            animated.was_let_go |= not motions.followed[animated.first + passed]
        if is_followed != animated.is_leading:
            if is_followed and animated.was_let_go and animated.return_time != 0.0:
                _ease_back(body, motions, animated, timeline, time, frame)
            wake_neighbours(state, animated.body)
            animated.is_leading = body.kinematic = is_followed
            refresh(state, animated.body)
        if not is_followed:
            continue
        goal, pose = _next_pose(motions.pose_tracks, timeline, animated.first, frame, end)
        left = time_at(timeline, goal) - time
        pose = on_parent(state, animated, pose, left)
        if body.mode == Mode.ABSENT:
            teleport(state, animated.body, pose.position, pose.rotation)
        elif body.mode == Mode.KINEMATIC and left > SAME_TIME:
            way = way_between(Pose(body.position, body.rotation), centred(pose, body))
            turn = velocity_per_frame(
                motions.pose_tracks, timeline, animated.first, start, body
            ).angular * (goal - start)
            if length(turn) > _LONG_TURN:
                turn += turn_between(turned(body.rotation, turn), pose.rotation)
            else:
                turn = way.angular
            way = Spatial(without_rounding(way.linear, _STILL), without_rounding(turn, _STILL))
            body.velocity = way * (1.0 / left)
    motions.frame = frame


@kernel
def _next_pose(
    pose_tracks: PoseTracks, timeline: Timeline, track: int, frame: int, end: float
) -> tuple[float, Pose]:
    """The first from `end` on, but no later than the whole frame; with its own frame."""
    if frame <= pose_tracks.reached:
        return float(frame), pose_at(pose_tracks, timeline, track, float(frame))
    place = pose_tracks.places[track + frame - 1] + 1
    while pose_tracks.frames[place] < end:
        place += 1
    return pose_tracks.frames[place], pose_tracks.poses[place]


@kernel
def keep_animated_poses(state: State, motions: MotionTracks, kept: Table[BodyStep]) -> None:
    for index in range(len(motions.bodies)):
        keep_pose(state, state.bodies[motions.bodies[index].body].host, kept)


@kernel
def pose_animated_bodies(
    state: State, motions: MotionTracks, timeline: Timeline, frame: int
) -> None:
    """Through a tick they go straight, and so miss the frames that fall within it."""
    for index in range(len(motions.bodies)):
        animated = motions.bodies[index]
        body = state.bodies[animated.body]
        if motions.followed[animated.first + frame] and body.host == animated.body:
            pose = pose_at(motions.pose_tracks, timeline, animated.first, float(frame))
            pose = centred(on_parent(state, animated, pose, 0.0), body)
            body.position = pose.position
            turn_to(body, pose.rotation)
            carry_riders(state, animated.body)


@kernel
def _skip_to(
    state: State, motions: MotionTracks, animated: MotionTrack, timeline: Timeline, last: int
) -> None:
    """What was animated while time stood still arrives at once, and so with no speed."""
    first = frames_until(timeline, timeline.times[last] - SAME_TIME)
    while last > first and not motions.followed[animated.first + last]:
        last -= 1  # What is let go meanwhile arrives where it was last led.
    start = pose_at(motions.pose_tracks, timeline, animated.first, float(first))
    end = pose_at(motions.pose_tracks, timeline, animated.first, float(last))
    if (
        not is_zero(end.position - start.position)
        or rotation_difference(start.rotation, end.rotation) > 0.0
    ):
        end = on_parent(state, animated, end, 0.0)
        teleport(state, animated.body, end.position, end.rotation)


@kernel
def _ease_back(
    body: Body,
    motions: MotionTracks,
    animated: MotionTrack,
    timeline: Timeline,
    time: float,
    frame: int,
) -> None:
    """Bend the stretch that is followed from this frame on, to begin as the body moves.

    The difference from the animation fades along a Hermite curve, so the speed never jumps.
    """
    times, pose_tracks, first, speed = timeline.times, motions.pose_tracks, frame, STILL
    while first > 0 and motions.followed[animated.first + first - 1]:
        first -= 1
    poses, begin = pose_tracks.poses, pose_tracks.places[animated.first + first]
    start, wait = centred(poses[begin], body), times[first] - time
    if (
        first + 1 < len(times)
        and motions.followed[animated.first + first + 1]
        and times[first + 1] > times[first]
    ):
        speed = way_between(start, centred(poses[begin + 1], body)) * (
            1.0 / (time_at(timeline, pose_tracks.frames[begin + 1]) - times[first])
        )
    offset = body.position - (start.position - speed.linear * wait)
    drift = body.velocity.linear - speed.linear
    twist = turn_between(turned(start.rotation, speed.angular * -wait), body.rotation)
    whirl = body.velocity.angular - rotate(from_turn(twist), speed.angular)
    duration = animated.return_time
    if duration < 0.0:
        distance = length(offset) + length(twist) * body.reach
        duration = clamp(
            root(6.0 * distance / _PULL), _QUICKEST * (1.0 + 0.5 * length(twist)), _SLOWEST
        )
    for each in range(begin, pose_tracks.places[animated.first + len(times) - 1] + 1):
        share = (time_at(timeline, pose_tracks.frames[each]) - time) / duration
        pose = centred(poses[each], body)
        if (
            share >= 1.0
            or not motions.followed[animated.first + math.ceil(pose_tracks.frames[each])]
        ):
            break
        rest = (1.0 - share) * (1.0 - share)
        fading, coasting = rest * (1.0 + 2.0 * share), rest * share * duration
        rotation = turned(turned(pose.rotation, twist * fading), whirl * coasting)
        centre = pose.position + offset * fading + drift * coasting
        poses[each] = Pose(centre - rotate(rotation, body.centre), rotation)


def animated_way(
    state: State, motions: MotionTracks, track: MotionTrack, timeline: Timeline, frame: int
) -> Spatial:
    """How far its animation takes a body in a frame, at the speed that it has then."""
    body = state.bodies[track.body]
    return velocity_per_frame(motions.pose_tracks, timeline, track.first, float(frame), body)


def give_parent(state: State, animated: MotionTrack, parent: int) -> None:
    body = state.bodies[parent]
    animated.parent, animated.parent_start = parent, Pose(body.position, body.rotation)
