"""Play a shot, tick by tick, and show it on a frame.

Ticks fall on a grid of their own, so the frame rate and the time scale only decide where the
motion is sampled.
"""

from __future__ import annotations

from ..algebra.tolerances import TICK_RATE
from ..algebra.vec import Pose, Vec, is_still
from ..compiling import Table, entry, inline, kernel, record, value
from ..dynamics.bodies import origin_of
from ..dynamics.interpolation import close_joints, restore_poses, rewind
from ..dynamics.proximity import add_present_touches
from ..dynamics.state import Body, BodyStep, Mode, State, Touch, is_working
from .activity import State as Activity
from .animation_cuts import Cuts, make_cuts, show_before_cuts
from .characters.input_tracks import CharacterTracks, apply_inputs
from .characters.ragdoll_release import release_due
from .characters.update import level_speed
from .deformations import DeformingMeshes, deform_meshes
from .force_fields import Forces, apply_fields, fire_blasts
from .motions import MotionTracks, follow_motions, keep_animated_poses, pose_animated_bodies
from .ragdolls.hits import feel_hits
from .ragdolls.living import control_humanoids
from .ragdolls.pins import hold_pins
from .ragdolls.powered import power_ragdolls
from .ragdolls.recovery import align_recoveries
from .ragdolls.state import PoweredRagdolls
from .tick import Core, tick, tick_length
from .timeline import SAME_TIME, Timeline, frame_at, frames_until, last_stop, time_at, within
from .tracks import Keys, apply_keys
from .vehicles.update import read_wheels

_MOST_CONTACTS = 2000
"""On one frame. They are for looking at, and more would only fill the memory."""


@value
class ContactPoint:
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
    marks: Table[ContactPoint]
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
    kept: Table[BodyStep]


@record
class Playback:
    timeline: Timeline
    motions: MotionTracks
    cuts: Cuts
    keys: Keys
    ragdolls: PoweredRagdolls
    character_tracks: CharacterTracks
    meshes: DeformingMeshes
    forces: Forces
    ticks: int
    frame: Frame


@kernel
def _play_tick(core: Core, play: Playback, shown_time: float) -> None:
    state, timeline, duration = core.state, play.timeline, tick_length(core.state)
    state.duration, time = duration, play.ticks / (TICK_RATE * state.substeps)
    start = frame_at(timeline, time)
    middle = frame_at(timeline, time + 0.5 * duration)
    end = frame_at(timeline, time + duration)
    following = frames_until(timeline, time + SAME_TIME)
    last = frames_until(timeline, time + duration - SAME_TIME)
    # What the animation does while time stands still gives nothing any speed.
    stop = last_stop(timeline, start, end)
    moving_from = stop if stop else start
    feel_hits(
        state,
        play.ragdolls,
        play.motions,
        play.cuts,
        play.keys,
        play.forces,
        timeline,
        start,
        middle,
        following,
    )
    align_recoveries(state, play.ragdolls, play.motions, timeline, last)
    make_cuts(state, play.cuts, play.motions, timeline, moving_from, end)
    play.ragdolls.pose_tracks.reached = play.motions.pose_tracks.reached
    follow_motions(state, play.motions, timeline, time, moving_from, end, following)
    if last > following:  # Before the keys, so that what is let go feels that frame's kick.
        follow_motions(state, play.motions, timeline, time, moving_from, end, last)
    apply_keys(state, core.fleet, core.glue, play.keys, timeline, middle, True)
    if len(play.keys.channels):  # One may have brought a led body back.
        follow_motions(state, play.motions, timeline, time, moving_from, end, last)
    power_ragdolls(state, play.ragdolls, play.motions, timeline, moving_from, end, time, last)
    control_humanoids(state, play.ragdolls, timeline, end, last)
    hold_pins(state, play.ragdolls, timeline, middle)
    release_due(state, core.crowd, play.character_tracks, play.forces, timeline, start, time)
    apply_inputs(state, core.crowd, play.character_tracks, timeline, middle)
    deform_meshes(state, play.meshes, moving_from, end)
    fire_blasts(state, play.forces, start)
    apply_fields(state, play.forces, timeline, 0.5 * (start + end), time + 0.5 * duration)
    state.is_tracing = last > following or time + duration > shown_time + SAME_TIME
    tick(core, duration)
    play.ticks += 1
    state.time = play.ticks / (TICK_RATE * state.substeps)


@entry
def hold_first_frame(core: Core, play: Playback) -> None:
    """Apply its settings and its poses, but none of its pushes."""
    follow_motions(core.state, play.motions, play.timeline, 0.0, 0.0, 0.0, 0)
    apply_keys(core.state, core.fleet, core.glue, play.keys, play.timeline, 0.0, False)
    deform_meshes(core.state, play.meshes, 0.0, 0.0)


@entry
def settle_first_frame(core: Core, play: Playback, until: float) -> bool:
    """Returns whether anything still moves."""
    state = core.state
    while state.time < until - SAME_TIME and state.blown_up < 0:
        is_stirring = state.stale
        for index in range(len(state.bodies)):
            is_stirring |= _activity_of(state, state.bodies[index]) == Activity.AWAKE
        if not is_stirring:
            return False
        state.duration = tick_length(state)
        power_ragdolls(state, play.ragdolls, play.motions, play.timeline, 0.0, 0.0, 0.0, 0)
        control_humanoids(state, play.ragdolls, play.timeline, 0.0, 0)
        hold_pins(state, play.ragdolls, play.timeline, 0.0)
        tick(core, state.duration)
    return True


@entry
def play_until(core: Core, play: Playback, moment: float) -> None:
    """Fills `play.frame`, for a frame or a moment between two."""
    state, rate = core.state, TICK_RATE * core.state.substeps
    time, frame = time_at(play.timeline, moment), within(play.timeline, moment)
    while play.ticks / rate < time - SAME_TIME and state.blown_up < 0:
        _play_tick(core, play, time)
    ago, shown = play.ticks / rate - time, play.frame
    if state.blown_up >= 0:
        return
    if ago > SAME_TIME:
        keep_animated_poses(state, play.motions, shown.kept)
        rewind(state, state.duration - ago, shown.kept)
        if moment == frame:
            pose_animated_bodies(state, play.motions, play.timeline, frame)
        close_joints(state)
    for index in range(len(shown.poses)):
        body = state.bodies[index]
        shown.poses[index] = Pose(origin_of(body), body.rotation)
        shown.activities[index] = _activity_of(state, body)
    if ago > SAME_TIME:
        restore_poses(state, shown.kept)
    show_before_cuts(state, play.cuts, play.motions.pose_tracks, play.timeline, frame, shown.poses)
    for index in range(len(shown.gaits)):
        me = core.crowd.characters[index]
        shown.gaits[index].speed = level_speed(state, core.crowd, me)
        shown.gaits[index].grounded = me.grounded
    read_wheels(state, core.fleet, ago)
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
                shown.marks.push(ContactPoint(touches[index].point, touches[index].normal))
            count += 1
