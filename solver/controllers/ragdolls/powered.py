"""Ragdolls that keep to an animation as far as they are told to.

A guide is a spring from the world that leads a limb to its animated place. A muscle is a spring in
its joint, which pushes on nothing outside. A limb whose follow is 1 is led as a kinematic body.
"""

from __future__ import annotations

import math

from ...algebra.vec import (
    TINY,
    ZERO,
    Pose,
    Quat,
    Spatial,
    Vec,
    Z,
    absolute,
    aligning,
    clamp,
    component,
    cross,
    greater,
    inverse,
    largest,
    length,
    lerp,
    lesser,
    rotate,
    to_turn,
    unit,
)
from ...compiling import inline, kernel
from ...dynamics.bodies import wake
from ...dynamics.contact_cache import rotation_difference
from ...dynamics.joint_rows import beyond_target, is_limit
from ...dynamics.state import Joint, Mode, State, is_movable
from ...joints.coordinates import joint_pose, turns_of
from ...joints.rows import Role
from ..contacts import surface_ahead
from ..motions import MotionTracks, on_parent
from ..pose_tracks import pose_at
from ..timeline import Timeline, around, within
from .state import Effort, PoweredLimb, PoweredRagdoll, PoweredRagdolls

MUSCLE_RATE = 20.0
"""In rad/s: how quickly a limb springs back at a strength of 1."""
_HALFWAY_RATE = 10.0
"""In rad/s: a guide's, at a follow of one half."""
_WAKING_RATE = 2.0
"""In rad/s. The friction that stills a limp limb fades by this, or muscles would stop short."""
_WEIGHTLESS = 0.02
"""The strength from which a tail that hangs from an animation feels none of its weight."""
_STILL = 1e-7
_LEEWAY = 3.0
"""In reaches: how far a limb may pass into things as its follow nears 1."""


@kernel
def power_ragdolls(
    state: State,
    ragdolls: PoweredRagdolls,
    motions: MotionTracks,
    timeline: Timeline,
    start: float,
    end: float,
    time: float,
    wanted: int,
) -> None:
    """For the tick between two frames, which starts at `time`, on the way to the frame `wanted`."""
    limbs, frame = ragdolls.limbs, within(timeline, wanted)
    for number in range(len(ragdolls.ragdolls)):
        ragdoll = ragdolls.ragdolls[number]
        keenest, is_busy = 0.0, ragdoll.is_living
        for index in range(ragdoll.first, ragdoll.end):
            limb, effort = limbs[index], ragdolls.efforts[limbs[index].first_effort + frame]
            keenest = greater(keenest, effort.follow)
            is_busy |= effort.follow + effort.strength + limb.follow + limb.strength > 0.0
        ragdoll.follow = keenest
        # The mass that follows less is shared among the limbs that follow most.
        slack, shares = 0.0, TINY
        for index in range(ragdoll.first, ragdoll.end if is_busy else ragdoll.first):
            keenness = ragdolls.efforts[limbs[index].first_effort + frame].follow / (keenest + TINY)
            slack = slack + limbs[index].mass * (1.0 - keenness)
            shares = shares + _share(limbs[index], keenness)
        for index in range(ragdoll.first, ragdoll.end):
            limb, effort = limbs[index], ragdolls.efforts[limbs[index].first_effort + frame]
            if is_busy:
                carried = _share(limb, effort.follow / (keenest + TINY)) * slack / shares
                time_left = greater(effort.arrival - time, state.duration)
                strength = greater(effort.strength, ragdoll.tone)
                effort = Effort(effort.follow, strength, effort.arrival, effort.keyed)
                _drive_limb(
                    state, ragdolls, motions, timeline, limb, effort, start, end, time_left, carried
                )
                _ride(state, limb, ragdoll.assembly if keenest > 0.0 else -1)
            if limb.joint >= 0:  # A joint forgets this whenever one of its settings changes.
                state.joints[limb.joint].settings.frame_b = limb.seated
            if limb.first_anchor >= 0:
                _slide_anchor(state, ragdolls, timeline, limb, end)
        if keenest > 0.0:
            _pass_walls(state, ragdolls, ragdoll, motions, timeline, end)


@kernel
def _pass_walls(
    state: State,
    ragdolls: PoweredRagdolls,
    ragdoll: PoweredRagdoll,
    motions: MotionTracks,
    timeline: Timeline,
    frame: float,
) -> None:
    """The farther a limb has to go beyond a wall, the sooner all that are arriving pass into it."""
    beyond = 0.0
    for index in range(ragdoll.first, ragdoll.end):
        limb = ragdolls.limbs[index]
        body = state.bodies[limb.body]
        if body.scenery_leeway > 0.0:
            goal = pose_at(ragdolls.pose_tracks, timeline, limb.track, frame)
            way = on_parent(state, motions.bodies[limb.motion], goal, 0.0).position - body.position
            share, _ = surface_ahead(state, limb.body, body.position, way)
            if share >= 1.0:  # A ray does not meet the wall that it starts in.
                share, _ = surface_ahead(state, limb.body, body.position + way, -way)
            beyond = greater(beyond, (1.0 - share) * length(way))
    for index in range(ragdoll.first, ragdoll.end):
        body = state.bodies[ragdolls.limbs[index].body]
        body.scenery_leeway *= 1.0 + beyond / greater(body.reach, TINY)


@inline
def _ride(state: State, limb: PoweredLimb, assembly: int) -> None:
    body = state.bodies[limb.body]
    if body.rides != assembly:
        body.rides, body.newly_posed = assembly, True
        state.filters += 1


@inline
def follow_rate(follow: float) -> float:
    """In rad/s. Nothing at 0 and without bound at 1, so that neither end is a step."""
    return _HALFWAY_RATE * follow / greater(1.0 - follow, 1e-4)


@inline
def _share(limb: PoweredLimb, keenness: float) -> float:
    return limb.mass * (keenness * keenness) * (keenness * keenness)


@kernel
def _drive_limb(
    state: State,
    ragdolls: PoweredRagdolls,
    motions: MotionTracks,
    timeline: Timeline,
    limb: PoweredLimb,
    effort: Effort,
    start: float,
    end: float,
    time_left: float,
    carried: float,
) -> None:
    body, follow, strength = state.bodies[limb.body], effort.follow, effort.strength
    now = pose_at(ragdolls.pose_tracks, timeline, limb.track, start)
    then = pose_at(ragdolls.pose_tracks, timeline, limb.track, end)
    above = pose_at(ragdolls.pose_tracks, timeline, limb.parent_track, start).rotation
    next_above = pose_at(ragdolls.pose_tracks, timeline, limb.parent_track, end).rotation
    bend, next_bend = inverse(above) * now.rotation, inverse(next_above) * then.rotation
    now = on_parent(state, motions.bodies[limb.motion], now, 0.0)
    then = on_parent(state, motions.bodies[limb.motion], then, state.duration)
    rate, lifted = follow_rate(follow), greater(follow, effort.keyed) * (limb.mass + carried)
    if limb.guide >= 0:
        _guide(state, limb, now, then, follow, rate, time_left, carried)
    if limb.cancels_sag:
        # An animator has drawn its droop already, so muscles need not lift what hangs so.
        relieved = (1.0 - effort.keyed) * limb.mass * lesser(strength / _WEIGHTLESS, 1.0)
        lifted, hanger = lifted + relieved, state.bodies[limb.hanger]
        if is_movable(hanger) and follow < 1.0:  # That bears the weight all the same.
            weight = state.gravity * (relieved * body.gravity_scale)
            hanger.load += Spatial(weight, cross(body.position - hanger.position, weight))
    if lifted and follow < 1.0:
        body.load -= Spatial(state.gravity * (lifted * body.gravity_scale), ZERO)
    if limb.muscle >= 0:
        muscle = state.joints[limb.muscle]
        speed = to_turn(inverse(bend) * next_bend) * (1.0 / state.duration)
        muscle.settings.frame_a = bend
        muscle.settings.enabled = strength > 0.0 and state.joints[limb.joint].settings.enabled
        damping = math.sqrt(strength) * limb.damping + strength * limb.sway_damping
        set_drive_rows(state, muscle, 0, speed, strength * limb.stiffness, damping)
    if limb.joint >= 0:
        _widen_limits(
            state,
            limb,
            next_bend,
            rate + 4.0 / time_left + MUSCLE_RATE * math.sqrt(strength),
            follow >= 1.0,
            # A shoulder's shortest way back may lead through its limits, and wedge it in them.
            math.tau * follow**3 if time_left < math.inf and not limb.is_hinge else 0.0,
        )
    body.newly_posed |= limb.follow >= 1.0 > follow
    # A limb caught behind something would otherwise jump when its follow reaches 1.
    body.own_leeway = _leeway(follow) * body.reach
    body.scenery_leeway = body.own_leeway if time_left < math.inf else 0.0
    moves = (
        greater(
            largest(absolute(then.position - now.position)),
            rotation_difference(now.rotation, then.rotation),
        )
        > _STILL
    )
    is_restless = (follow > 0.0 and moves) or (
        strength > 0.0 and rotation_difference(bend, next_bend) > _STILL
    )
    if is_restless or follow != limb.follow or strength != limb.strength:
        wake(state, limb.body)
    limb.follow, limb.strength = follow, strength


@inline
def _leeway(follow: float) -> float:
    nearness = clamp(2.0 * follow - 1.0, 0.0, 1.0) if follow < 1.0 else 0.0
    return _LEEWAY * nearness * nearness


@kernel
def set_drive_rows(
    state: State, drive: Joint, first: int, speed: Vec, stiffness: float, damping: float
) -> None:
    """Set three of its rows, along the axes of the pose aimed at."""
    for axis in range(3):
        row = state.joint_rows[drive.first_row + first + axis]
        row.speed = component(speed, axis)
        row.stiffness = stiffness
        row.damping = damping
        if not drive.settings.enabled:
            row.force, drive.force, drive.torque = 0.0, 0.0, 0.0


@kernel
def _guide(
    state: State,
    limb: PoweredLimb,
    now: Pose,
    then: Pose,
    follow: float,
    rate: float,
    time_left: float,
    carried: float,
) -> None:
    guide = state.joints[limb.guide]
    mass = limb.mass + carried
    back = inverse(now.rotation)
    guide.settings.frame_a = now.rotation
    guide.settings.anchor_a = now.position
    guide.settings.enabled = 0.0 < follow < 1.0
    # The gains in `time_left` trace the cubic that arrives on time and at the right speed.
    spring = greater(rate * rate, 6.0 / (time_left * time_left))
    damper = greater(2.0 * rate, 4.0 / time_left)
    way = rotate(back, then.position - now.position)
    inertia = limb.moment + carried * limb.spread
    set_drive_rows(state, guide, 0, way * (1.0 / state.duration), mass * spring, mass * damper)
    set_drive_rows(
        state,
        guide,
        3,
        to_turn(back * then.rotation) * (1.0 / state.duration),
        inertia * spring,
        inertia * damper,
    )


@kernel
def move_hinge_axis(joint: Joint, limb: PoweredLimb, bend: Quat, share: float) -> None:
    """A hinge turns from where it was left: its axis moves that share of the way to suit a bend."""
    if limb.is_hinge:
        limb.hinge_axis = unit(
            lerp(limb.hinge_axis, rotate(inverse(bend) * joint.settings.frame_a, Z), share)
        )
        limb.seated = aligning(rotate(limb.frame, Z), limb.hinge_axis) * limb.frame


@kernel
def _widen_limits(
    state: State, limb: PoweredLimb, bend: Quat, rate: float, is_led: bool, leeway: float
) -> None:
    """Open its joint's limits as far as the animation goes, if that draws it at any rate at all,
    and by so many radians more."""
    joint = state.joints[limb.joint]
    joint.slackness = math.exp(-rate / _WAKING_RATE)
    move_hinge_axis(joint, limb, bend, -math.expm1(-rate * state.duration))
    pose = joint_pose(joint.settings.frame_a, bend * limb.seated, ZERO)
    limb.turns = turns_of(pose, limb.turns)
    if is_led:
        joint.turns = limb.turns
    for index in range(joint.first_row, joint.first_row + joint.row_count):
        row = state.joint_rows[index]
        if is_limit(row):
            beyond = beyond_target(row, pose, limb.turns)
            # What was open stays so for as long as the limb is there, as for a starting pose.
            row.excess = greater(row.excess, row.room)
            room = greater(beyond if row.role == Role.UPPER else -beyond, 0.0) + leeway
            row.room = room if rate > 0.0 else 0.0


@kernel
def _slide_anchor(
    state: State, ragdolls: PoweredRagdolls, timeline: Timeline, limb: PoweredLimb, frame: float
) -> None:
    # Once a character is a limp ragdoll, its walk cycle must not go on tugging at the joints.
    if limb.is_carried and state.bodies[limb.body].mode != Mode.ABSENT:
        return
    joint, (before, after, share) = state.joints[limb.joint], around(timeline, frame)
    anchor = lerp(
        ragdolls.anchors[limb.first_anchor + before],
        ragdolls.anchors[limb.first_anchor + after],
        share,
    )
    anchor -= state.bodies[joint.a].centre
    if largest(absolute(anchor - joint.settings.anchor_a)) > 1e-9:
        wake(state, joint.a)
        wake(state, joint.b)
    joint.settings.anchor_a = anchor
