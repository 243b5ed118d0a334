"""Lead bodies along their animation."""

from __future__ import annotations

import math

from ..algebra.vec import (
    STILL,
    Pose,
    Spatial,
    clamp,
    from_turn,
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
from ..dynamics.bodies import carry_riders, disturb, refresh, teleport, turn_to
from ..dynamics.contacts import difference
from ..dynamics.sampling import keep_pose
from ..dynamics.state import Body, Mode, State, Step
from .clock import SAME_TIME, Timeline, frames_until, last_stop, time_at, within
from .paths import Paths, centred, last_cut, pose_at, way_at

_STILL = 1e-10
"""Metres or radians. A remainder below this is rounding, and must not keep neighbours awake."""
_LONG_TURN = 0.5 * math.pi
"""Beyond this, the shorter way round to a pose may be the wrong one."""
_PULL = 30.0
"""In m/s²: the acceleration from which an automatic time to ease back follows."""
_QUICKEST, _SLOWEST = 0.25, 1.0


@record
class Led:
    body: int
    first: int
    """Its path, and the first of its frames among the flags."""
    return_time: float
    """Below zero, it suits the distance."""
    is_leading: bool
    was_let_go: bool


@record
class Leads:
    bodies: Table[Led]
    paths: Paths
    """Of the bodies' own frames."""
    followed: Table[bool]
    frame: int


@kernel
def lead_bodies(
    state: State,
    leads: Leads,
    timeline: Timeline,
    time: float,
    start: float,
    end: float,
    wanted: int,
) -> None:
    """For the tick from `time` and frame `start` to frame `end`, on the way to the frame `wanted`:
    give each led body the velocity that reaches its next pose."""
    frame = within(timeline, wanted if wanted > leads.frame else leads.frame)
    stop = last_stop(timeline, leads.frame - 1, frame - 1) if frame > leads.frame else 0
    for index in range(len(leads.bodies)):
        led = leads.bodies[index]
        body, is_followed = state.bodies[led.body], leads.followed[led.first + frame]
        if not led.is_leading and frame > leads.paths.reached:  # It is free until a cut back.
            is_followed &= last_cut(leads.paths, led.first, frame - 1, frame) == 0
        if stop:
            _skip_to(state, leads, led, timeline, stop)
        for passed in range(leads.frame, frame):
            led.was_let_go |= not leads.followed[led.first + passed]
        if is_followed != led.is_leading:
            if is_followed and led.was_let_go and led.return_time != 0.0:
                _ease_back(body, leads, led, timeline, time, frame)
            disturb(state, led.body)
            led.is_leading = body.kinematic = is_followed
            refresh(state, led.body)
        if not is_followed:
            continue
        goal, pose = _next_pose(leads.paths, timeline, led.first, frame, end)
        left = time_at(timeline, goal) - time
        if body.mode == Mode.ABSENT:
            teleport(state, led.body, pose.position, pose.rotation)
        elif body.mode == Mode.KINEMATIC and left > SAME_TIME:
            way = way_between(Pose(body.position, body.rotation), centred(pose, body))
            turn = way_at(leads.paths, timeline, led.first, start, body).angular * (goal - start)
            if length(turn) > _LONG_TURN:
                turn += turn_between(turned(body.rotation, turn), pose.rotation)
            else:
                turn = way.angular
            way = Spatial(without_rounding(way.linear, _STILL), without_rounding(turn, _STILL))
            body.velocity = way * (1.0 / left)
    leads.frame = frame


@kernel
def _next_pose(
    paths: Paths, timeline: Timeline, path: int, frame: int, end: float
) -> tuple[float, Pose]:
    """The first from `end` on, but no later than the whole frame; with its own frame."""
    if frame <= paths.reached:
        return float(frame), pose_at(paths, timeline, path, float(frame))
    place = paths.places[path + frame - 1] + 1
    while paths.frames[place] < end:
        place += 1
    return paths.frames[place], paths.poses[place]


@kernel
def keep_led_poses(state: State, leads: Leads, kept: Table[Step]) -> None:
    for index in range(len(leads.bodies)):
        keep_pose(state, state.bodies[leads.bodies[index].body].host, kept)


@kernel
def pose_led_bodies(state: State, leads: Leads, timeline: Timeline, frame: int) -> None:
    """Through a tick they go straight, and so miss the frames that fall within it."""
    for index in range(len(leads.bodies)):
        led = leads.bodies[index]
        body = state.bodies[led.body]
        if leads.followed[led.first + frame] and body.host == led.body:
            pose = centred(pose_at(leads.paths, timeline, led.first, float(frame)), body)
            body.position = pose.position
            turn_to(body, pose.rotation)
            carry_riders(state, led.body)


@kernel
def _skip_to(state: State, leads: Leads, led: Led, timeline: Timeline, last: int) -> None:
    """What was animated while time stood still arrives at once, and so with no speed."""
    first = frames_until(timeline, timeline.times[last] - SAME_TIME)
    while last > first and not leads.followed[led.first + last]:
        last -= 1  # What is let go meanwhile arrives where it was last led.
    start = pose_at(leads.paths, timeline, led.first, float(first))
    end = pose_at(leads.paths, timeline, led.first, float(last))
    if not is_zero(end.position - start.position) or difference(start.rotation, end.rotation) > 0.0:
        teleport(state, led.body, end.position, end.rotation)


@kernel
def _ease_back(
    body: Body, leads: Leads, led: Led, timeline: Timeline, time: float, frame: int
) -> None:
    """Bend the stretch that is followed from this frame on, to begin as the body moves.

    The difference from the animation fades along a Hermite curve, so the speed never jumps.
    """
    times, paths, first, speed = timeline.times, leads.paths, frame, STILL
    while first > 0 and leads.followed[led.first + first - 1]:
        first -= 1
    poses, begin = paths.poses, paths.places[led.first + first]
    start, wait = centred(poses[begin], body), times[first] - time
    if (
        first + 1 < len(times)
        and leads.followed[led.first + first + 1]
        and times[first + 1] > times[first]
    ):
        speed = way_between(start, centred(poses[begin + 1], body)) * (
            1.0 / (time_at(timeline, paths.frames[begin + 1]) - times[first])
        )
    offset = body.position - (start.position - speed.linear * wait)
    drift = body.velocity.linear - speed.linear
    twist = turn_between(turned(start.rotation, speed.angular * -wait), body.rotation)
    whirl = body.velocity.angular - rotate(from_turn(twist), speed.angular)
    duration = led.return_time
    if duration < 0.0:
        distance = length(offset) + length(twist) * body.reach
        duration = clamp(
            root(6.0 * distance / _PULL), _QUICKEST * (1.0 + 0.5 * length(twist)), _SLOWEST
        )
    for each in range(begin, paths.places[led.first + len(times) - 1] + 1):
        share = (time_at(timeline, paths.frames[each]) - time) / duration
        pose = centred(poses[each], body)
        if share >= 1.0 or not leads.followed[led.first + math.ceil(paths.frames[each])]:
            break
        rest = (1.0 - share) * (1.0 - share)
        fading, coasting = rest * (1.0 + 2.0 * share), rest * share * duration
        rotation = turned(turned(pose.rotation, twist * fading), whirl * coasting)
        centre = pose.position + offset * fading + drift * coasting
        poses[each] = Pose(centre - rotate(rotation, body.centre), rotation)
