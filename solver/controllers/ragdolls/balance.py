"""A figure keeps its feet: it shifts its weight, and steps when that is not enough.

Units are a humanoid's own.
"""

from __future__ import annotations

import math

from ...algebra.vec import (
    TINY,
    ZERO,
    Quat,
    Spatial,
    Vec,
    Y,
    Z,
    aligning,
    approach,
    clamp,
    cross,
    dot,
    greater,
    inverse,
    length,
    lerp,
    limit,
    one_if,
    point_of,
    ramp,
    reject,
    root,
    rotate,
    squared,
    turned,
    unit,
)
from ...compiling import kernel
from ...dynamics.state import State
from ..gravity import upward
from ..pose_tracks import pose_at
from ..timeline import Timeline
from .humanoid import body_of, frame_of, pull, solve_chain, tip_of
from .legs import move_legs
from .state import Humanoid, PoweredRagdolls
from .stepping import off_line, plan_step, track_feet

# Stiffness, damping and greatest torque.
_SHOULDER, _ELBOW = Vec(0.1, 0.03, 0.08), Vec(0.03, 0.008, 0.04)

_HELP, _TURNING_HELP = 0.1, 0.04
"""The most that the level helping force, and the torque against spinning, are at a balance of 1."""
_CORRECTION = 2.4
"""How far beyond the capture point it presses, for each length by which that is off its aim."""
_STRAIGHTEST, _CROUCH = 0.985, 0.027
"""The extent of a standing leg, and how much less it is when the figure is alarmed."""
_REELING = 0.33
"""How far it misjudges where it is, as its balance nears 0."""
_LOST, _STUMBLING = 0.9, 2.2
"""How far the capture point is from the feet when nothing can save it, and when it stops trying."""


@kernel
def feel_footing(state: State, ragdolls: PoweredRagdolls, figure: Humanoid, is_led: bool) -> None:
    """Set how far it can still hope to stay up."""
    up, step = upward(state.gravity), state.duration / figure.time
    left, right = ragdolls.chains[figure.first_chain], ragdolls.chains[figure.first_chain + 1]
    on_left, on_right = tip_of(state, ragdolls, left), tip_of(state, ragdolls, right)
    height = dot(figure.centre - lerp(on_left, on_right, 0.5), up) / figure.leg
    figure.capture = figure.centre + reject(figure.velocity, up) * figure.time * root(height + 0.1)
    off = length(off_line(on_left, on_right, figure.capture, up)) / figure.leg
    is_up = height > 0.55 and dot(rotate(frame_of(state, ragdolls, figure.pelvis), Y), up) > 0.5
    figure.hope = 1.0 if is_led else ramp(off, 1.1 * _LOST, 0.9 * _LOST)
    has_footing = is_led or (is_up and off < _STUMBLING and figure.airborne < 1.2)
    if figure.footing < 0.0 or is_led:
        figure.footing = one_if(has_footing)
    figure.footing = approach(figure.footing, one_if(has_footing), step * 2.0, step * 2.0)
    track_feet(state, ragdolls, figure, figure.hold == 0.0 or is_led or figure.airborne > 0.5)


@kernel
def _posture(
    state: State, ragdolls: PoweredRagdolls, figure: Humanoid, timeline: Timeline, frame: float
) -> tuple[Quat, float]:
    """The figure's axes as the pelvis should carry them, and how long its legs should stand.

    Both are the animation's, stood upright and turned the way that it now faces.
    """
    ragdoll, tracks = ragdolls.ragdolls[figure.ragdoll], ragdolls.pose_tracks
    up, centre, feet, extent = upward(state.gravity), ZERO, ZERO, 0.0
    for index in range(ragdoll.first, ragdoll.end):
        limb = ragdolls.limbs[index]
        centre += pose_at(tracks, timeline, limb.track, frame).position * (limb.mass / ragdoll.mass)
    facing = rotate(frame_of(state, ragdolls, figure.pelvis), Z)
    for number in range(figure.first_chain, figure.first_chain + 2):
        leg = ragdolls.chains[number]
        thigh = ragdolls.limbs[leg.upper]
        ankle = point_of(pose_at(tracks, timeline, ragdolls.limbs[leg.lower].track, frame), leg.tip)
        anchor = state.joints[thigh.joint].settings.anchor_b
        hip = point_of(pose_at(tracks, timeline, thigh.track, frame), anchor)
        feet, extent = feet + ankle * 0.5, greater(extent, length(hip - ankle) / leg.length)
    pelvis = ragdolls.limbs[figure.pelvis]
    posed = pose_at(tracks, timeline, pelvis.track, frame).rotation * pelvis.upright
    posed = aligning(unit(centre - feet), up) * posed
    turn = aligning(unit(reject(rotate(posed, Z), up)), unit(reject(facing, up)))
    return turn * posed, clamp(extent, 0.7, _STRAIGHTEST)


@kernel
def keep_balance(
    state: State,
    ragdolls: PoweredRagdolls,
    figure: Humanoid,
    timeline: Timeline,
    frame: float,
    balance: float,
) -> None:
    up, first, step = upward(state.gravity), figure.first_chain, state.duration / figure.time
    left, right = ragdolls.chains[first], ragdolls.chains[first + 1]
    axes, extent = _posture(state, ragdolls, figure, timeline, frame)
    facing = unit(reject(rotate(axes, Z), up))
    figure.sway += step / figure.slowness
    reel = facing * math.sin(0.53 * figure.sway) + cross(up, facing) * math.sin(0.37 * figure.sway)
    reel = reject(reel, state.depth) * (_REELING * (1.0 - balance) * figure.leg)
    capture = figure.capture - facing * left.arch
    error = reject(
        capture - reel - plan_step(state, ragdolls, figure, capture, facing, balance), up
    )
    # The centre of pressure that it needs is made by sharing its weight, and then by its ankles.
    needed = capture + error * _CORRECTION
    if figure.swing < 0:
        span = reject(left.plant - right.plant, up)
        on_left = clamp(dot(needed - right.plant, span) / (squared(span) + TINY), 0.05, 0.95)
        beyond = off_line(left.plant, right.plant, needed, up)
    else:
        on_left = one_if(figure.swing != first)
        beyond = reject(needed - lerp(right.plant, left.plant, on_left), up)
    left.bearing = approach(left.bearing, on_left, 8.0 * step, 8.0 * step)
    right.bearing = 1.0 - left.bearing
    ahead = dot(beyond, facing)
    pressure = facing * clamp(ahead, -left.leverage, left.leverage)
    pressure += limit(beyond - facing * ahead, 0.3 * left.leverage)
    _help(state, ragdolls, figure, beyond - pressure, balance)
    alarm = greater(ramp(length(error) / figure.leg, 0.06, 0.25), 0.8 * (1.0 - balance))
    figure.alarm = approach(figure.alarm, alarm, 3.0 * step, 0.4 * step)
    extent -= _CROUCH * figure.alarm
    axes = turned(axes, cross(up, reel) * (1.2 / figure.leg))
    move_legs(state, ragdolls, figure, axes, extent, pressure + facing * left.arch)
    _spread_arms(state, ragdolls, figure, error)


@kernel
def _help(
    state: State, ragdolls: PoweredRagdolls, figure: Humanoid, beyond: Vec, balance: float
) -> None:
    """The only force from outside: for what the feet cannot do, and only while they are down."""
    up, chest = upward(state.gravity), body_of(state, ragdolls, figure.chest)
    share = figure.torque * figure.hold * figure.hope * (1.0 - ramp(figure.airborne, 0.0, 0.3))
    force = limit(beyond * (-1.0 / figure.leg), _HELP * balance) * (share / figure.leg)
    body_of(state, ragdolls, figure.pelvis).load += Spatial(force, ZERO)
    torque = clamp(
        -0.06 * dot(chest.velocity.angular, up) * figure.time, -_TURNING_HELP, _TURNING_HELP
    )
    chest.load += Spatial(ZERO, up * (torque * share * balance))


@kernel
def _spread_arms(state: State, ragdolls: PoweredRagdolls, figure: Humanoid, error: Vec) -> None:
    """Out to the sides, and away from where it is falling."""
    for number in range(figure.first_chain + 2, figure.end_chain):
        arm = ragdolls.chains[number]
        chest = ragdolls.limbs[arm.upper].above
        away = rotate(
            inverse(frame_of(state, ragdolls, chest)), limit(error * (-2.0 / figure.leg), 0.5)
        )
        way = unit(Vec(0.8 * arm.side, -0.5, 0.35) + away + arm.habit * 3.0) * (0.88 * arm.length)
        upper, lower = solve_chain(
            ragdolls, arm, arm.neutral, rotate(ragdolls.limbs[chest].upright, way)
        )
        urge = figure.hold * figure.hope * figure.alarm
        pull(state, ragdolls.limbs[arm.upper], upper, urge, _SHOULDER, figure)
        pull(state, ragdolls.limbs[arm.lower], lower, urge, _ELBOW, figure)
