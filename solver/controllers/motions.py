"""Lead bodies along their animation."""

from __future__ import annotations

from ..algebra.vec import (
    STILL,
    Pose,
    Spatial,
    clamp,
    from_turn,
    is_zero,
    length,
    point_of,
    root,
    rotate,
    turn_between,
    turned,
    way_between,
    without_rounding,
)
from ..compiling import Table, inline, kernel, record
from ..dynamics.bodies import carry_riders, disturb, refresh, teleport, turn_to
from ..dynamics.contacts import difference
from ..dynamics.sampling import keep_pose
from ..dynamics.state import Body, Mode, State, Step
from .clock import SAME_TIME, Timeline, frames_until, last_stop, within

_STILL = 1e-10
"""Metres or radians. A remainder below this is rounding, and must not keep neighbours awake."""
_PULL = 30.0
"""In m/s²: the acceleration from which an automatic time to ease back follows."""
_QUICKEST, _SLOWEST = 0.25, 1.0


@record
class Led:
    body: int
    first: int
    """Of its frames among the poses."""
    return_time: float
    """Below zero, it suits the distance."""
    is_leading: bool
    was_let_go: bool


@record
class Leads:
    bodies: Table[Led]
    poses: Table[Pose]
    """Of the bodies' own frames."""
    followed: Table[bool]
    frame: int


@inline
def centred(pose: Pose, body: Body) -> Pose:
    """That of its centre of mass."""
    return Pose(point_of(pose, body.centre), pose.rotation)


@kernel
def lead_bodies(state: State, leads: Leads, timeline: Timeline, time: float, wanted: int) -> None:
    """Give each led body the velocity that reaches its pose on that frame."""
    frame = within(timeline, wanted if wanted > leads.frame else leads.frame)
    stop = last_stop(timeline, leads.frame - 1, frame - 1) if frame > leads.frame else 0
    left = timeline.times[frame] - time
    for index in range(len(leads.bodies)):
        led = leads.bodies[index]
        body, is_followed = state.bodies[led.body], leads.followed[led.first + frame]
        if stop:
            _skip_to(
                state, leads, led, frames_until(timeline, timeline.times[stop] - SAME_TIME), stop
            )
        for passed in range(leads.frame, frame):
            led.was_let_go |= not leads.followed[led.first + passed]
        if is_followed != led.is_leading:
            if is_followed and led.was_let_go and led.return_time != 0.0:
                _ease_back(body, leads, led, timeline, time, frame)
            disturb(state, led.body)
            led.is_leading = body.kinematic = is_followed
            refresh(state, led.body)
        pose = leads.poses[led.first + frame]
        if is_followed and body.mode == Mode.ABSENT:
            teleport(state, led.body, pose.position, pose.rotation)
        elif is_followed and body.mode == Mode.KINEMATIC and left > SAME_TIME:
            way = way_between(Pose(body.position, body.rotation), centred(pose, body))
            way = Spatial(
                without_rounding(way.linear, _STILL), without_rounding(way.angular, _STILL)
            )
            body.velocity = way * (1.0 / left)
    leads.frame = frame


@kernel
def keep_led_poses(state: State, leads: Leads, kept: Table[Step]) -> None:
    for index in range(len(leads.bodies)):
        keep_pose(state, state.bodies[leads.bodies[index].body].host, kept)


@kernel
def pose_led_bodies(state: State, leads: Leads, frame: int) -> None:
    """Through a tick they go straight, and so miss the frames that fall within it."""
    for index in range(len(leads.bodies)):
        led = leads.bodies[index]
        body = state.bodies[led.body]
        if leads.followed[led.first + frame] and body.host == led.body:
            pose = centred(leads.poses[led.first + frame], body)
            body.position = pose.position
            turn_to(body, pose.rotation)
            carry_riders(state, led.body)


@kernel
def _skip_to(state: State, leads: Leads, led: Led, first: int, last: int) -> None:
    """What was animated while time stood still arrives at once, and so with no speed."""
    while last > first and not leads.followed[led.first + last]:
        last -= 1  # What is let go meanwhile arrives where it was last led.
    start, end = leads.poses[led.first + first], leads.poses[led.first + last]
    if not is_zero(end.position - start.position) or difference(start.rotation, end.rotation) > 0.0:
        teleport(state, led.body, end.position, end.rotation)


@kernel
def _ease_back(
    body: Body, leads: Leads, led: Led, timeline: Timeline, time: float, frame: int
) -> None:
    """Bend the stretch that is followed from this frame on, to begin as the body moves.

    The difference from the animation fades along a Hermite curve, so the speed never jumps.
    """
    times, poses, first, speed = timeline.times, leads.poses, frame, STILL
    while first > 0 and leads.followed[led.first + first - 1]:
        first -= 1
    start, wait = centred(poses[led.first + first], body), times[first] - time
    if (
        first + 1 < len(times)
        and leads.followed[led.first + first + 1]
        and times[first + 1] > times[first]
    ):
        speed = way_between(start, centred(poses[led.first + first + 1], body)) * (
            1.0 / (times[first + 1] - times[first])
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
    for each in range(first, len(times)):
        share = (times[each] - time) / duration
        pose = centred(poses[led.first + each], body)
        if share >= 1.0 or not leads.followed[led.first + each]:
            break
        rest = (1.0 - share) * (1.0 - share)
        fading, coasting = rest * (1.0 + 2.0 * share), rest * share * duration
        rotation = turned(turned(pose.rotation, twist * fading), whirl * coasting)
        centre = pose.position + offset * fading + drift * coasting
        poses[led.first + each] = Pose(centre - rotate(rotation, body.centre), rotation)
