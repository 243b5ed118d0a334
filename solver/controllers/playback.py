"""Play a shot, tick by tick, and show it on a frame.

Ticks fall on a grid of their own, so the frame rate and the time scale only decide where the
motion is sampled.
"""

from __future__ import annotations

from ..algebra.tolerances import TICK_RATE
from ..algebra.vec import Pose, Vec, is_still
from ..compiling import Table, entry, inline, kernel, record, value
from ..dynamics.bodies import origin_of
from ..dynamics.sampling import add_present_touches, close_joints, come_back, go_back
from ..dynamics.state import Body, Mode, State, Step, Touch, is_working
from .activity import State as Activity
from .characters.crowd import level_speed
from .characters.directing import Cast, direct
from .characters.releases import release_due
from .clock import SAME_TIME, Timeline, frame_at, frames_until, last_stop, within
from .cuts import Cuts, make_cuts, show_before_cuts
from .deformations import Skins, bend_meshes
from .force_fields import Forces, apply_fields, fire_blasts
from .motions import Leads, keep_led_poses, lead_bodies, pose_led_bodies
from .powered_ragdoll import Figures, power_figures
from .tick import Scene, tick, tick_length
from .tracks import Keys, apply_keys
from .vehicles.fleet import read_wheels

_MOST_CONTACTS = 2000
"""On one frame. They are for looking at, and more would only fill the memory."""


@value
class Mark:
    """A place where an awake body touches another."""

    point: Vec
    normal: Vec


@record
class Gait:
    speed: float
    grounded: bool


@record
class Frame:
    """What the world shows on a frame. The poses have room for the shot's own bodies."""

    poses: Table[Pose]
    activities: Table[int]
    marks: Table[Mark]
    gaits: Table[Gait]
    joint_count: int
    """The shot's own."""
    overlap: float
    """The deepest among awake bodies, and the widest gap in a joint."""
    a: int
    b: int
    gap: float
    joint: int
    touches: Table[Touch]
    kept: Table[Step]


@record
class Playback:
    timeline: Timeline
    leads: Leads
    cuts: Cuts
    keys: Keys
    figures: Figures
    cast: Cast
    skins: Skins
    forces: Forces
    ticks: int
    frame: Frame


@kernel
def _play_tick(scene: Scene, play: Playback) -> None:
    state, timeline, duration = scene.state, play.timeline, tick_length(scene.state)
    state.duration, time = duration, play.ticks / (TICK_RATE * state.substeps)
    start = frame_at(timeline, time)
    middle = frame_at(timeline, time + 0.5 * duration)
    end = frame_at(timeline, time + duration)
    following = frames_until(timeline, time + SAME_TIME)
    last = frames_until(timeline, time + duration - SAME_TIME)
    # What the animation does while time stands still gives nothing any speed.
    stop = last_stop(timeline, start, end)
    moving_from = stop if stop else start
    make_cuts(state, play.cuts, play.leads, timeline, moving_from, end)
    play.figures.paths.reached = play.leads.paths.reached
    lead_bodies(state, play.leads, timeline, time, moving_from, end, following)
    if last > following:  # Before the keys, so that what is let go feels that frame's kick.
        lead_bodies(state, play.leads, timeline, time, moving_from, end, last)
    apply_keys(state, scene.fleet, scene.glue, play.keys, timeline, middle, True)
    if len(play.keys.channels):  # One may have brought a led body back.
        lead_bodies(state, play.leads, timeline, time, moving_from, end, last)
    power_figures(state, play.figures, timeline, moving_from, end, time, last)
    release_due(state, scene.crowd, play.cast, play.forces, timeline, start, time)
    direct(state, scene.crowd, play.cast, timeline, middle)
    bend_meshes(state, play.skins, moving_from, end)
    fire_blasts(state, play.forces, start)
    apply_fields(state, play.forces, timeline, 0.5 * (start + end), time + 0.5 * duration)
    state.is_tracing = last > following
    tick(scene, duration)
    play.ticks += 1
    state.time = play.ticks / (TICK_RATE * state.substeps)


@entry
def hold_first_frame(scene: Scene, play: Playback) -> None:
    """Apply its settings and its poses, but none of its pushes."""
    lead_bodies(scene.state, play.leads, play.timeline, 0.0, 0.0, 0.0, 0)
    apply_keys(scene.state, scene.fleet, scene.glue, play.keys, play.timeline, 0.0, False)
    bend_meshes(scene.state, play.skins, 0.0, 0.0)


@entry
def settle_first_frame(scene: Scene, play: Playback, until: float) -> bool:
    """Returns whether anything still moves."""
    state = scene.state
    while state.time < until - SAME_TIME and state.blown_up < 0:
        is_stirring = state.stale
        for index in range(len(state.bodies)):
            is_stirring |= _activity_of(state, state.bodies[index]) == Activity.AWAKE
        if not is_stirring:
            return False
        state.duration = tick_length(state)
        power_figures(state, play.figures, play.timeline, 0.0, 0.0, 0.0, 0)
        tick(scene, state.duration)
    return True


@entry
def play_until(scene: Scene, play: Playback, frame: int) -> None:
    """Fills `play.frame`."""
    state, time, rate = scene.state, play.timeline.times[frame], TICK_RATE * scene.state.substeps
    while play.ticks / rate < time - SAME_TIME and state.blown_up < 0:
        _play_tick(scene, play)
    ago, shown = play.ticks / rate - time, play.frame
    if state.blown_up >= 0:
        return
    if ago > SAME_TIME:
        keep_led_poses(state, play.leads, shown.kept)
        go_back(state, state.duration - ago, shown.kept)
        pose_led_bodies(state, play.leads, play.timeline, within(play.timeline, frame))
        close_joints(state)
    for index in range(len(shown.poses)):
        body = state.bodies[index]
        shown.poses[index] = Pose(origin_of(body), body.rotation)
        shown.activities[index] = _activity_of(state, body)
    if ago > SAME_TIME:
        come_back(state, shown.kept)
    show_before_cuts(state, play.cuts, play.leads.paths, play.timeline, frame, shown.poses)
    for index in range(len(shown.gaits)):
        me = scene.crowd.characters[index]
        shown.gaits[index].speed = level_speed(state, scene.crowd, me)
        shown.gaits[index].grounded = me.grounded
    read_wheels(state, scene.fleet, ago)
    _show_contacts(state, shown)
    shown.gap, shown.joint = 0.0, -1
    for index in range(shown.joint_count):
        joint = state.joints[index]
        is_awake = state.bodies[joint.a].awake or state.bodies[joint.b].awake
        if joint.gap > shown.gap and is_awake and is_working(state, joint):
            shown.gap, shown.joint = joint.gap, index


@inline
def _activity_of(state: State, body: Body) -> int:
    host = state.bodies[body.host]
    if body.awake or (
        host.mode == Mode.KINEMATIC and (host.deforming or not is_still(host.velocity))
    ):
        return Activity.AWAKE
    if body.mode == Mode.ABSENT:
        return Activity.ABSENT
    return Activity.ASLEEP if body.mode == Mode.DYNAMIC else Activity.STATIC


@kernel
def _show_contacts(state: State, shown: Frame) -> None:
    touches, count = shown.touches, 0
    touches.clear()
    shown.marks.clear()
    add_present_touches(state, touches)
    shown.overlap, shown.a, shown.b = 0.0, -1, -1
    for index in range(len(touches)):
        touch = touches[index]
        if touch.depth > shown.overlap:
            shown.overlap, shown.a, shown.b = touch.depth, touch.a, touch.b
        count += int(touch.began)
    every, count = (count + _MOST_CONTACTS - 1) // _MOST_CONTACTS, 0
    for index in range(len(touches)):
        if touches[index].began:
            if count % every == 0:
                shown.marks.push(Mark(touches[index].point, touches[index].normal))
            count += 1
