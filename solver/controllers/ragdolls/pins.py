"""Pins: springs that hold a limb's place, its turn or both, to a target or where it was."""

from __future__ import annotations

from ...algebra.vec import (
    ZERO,
    Pose,
    blend,
    inverse,
    lesser,
    limit,
    point_of,
    rotate,
    turn_between,
    turned,
)
from ...compiling import kernel
from ...dynamics.bodies import wake
from ...dynamics.state import WORLD, State
from ..timeline import Timeline, around
from .powered import follow_rate, set_drive_rows
from .state import PinTrack, PoweredRagdolls

_STIFFEST = 400.0
"""In rad/s. The whole ragdoll then hangs less than 0.1 mm low."""
_FASTEST, _FASTEST_TURN = 4.0, 12.0
"""In m/s and rad/s: how a limb comes to a target that is far off, rather than in one tick."""


@kernel
def hold_pins(state: State, ragdolls: PoweredRagdolls, timeline: Timeline, position: float) -> None:
    """For the tick whose middle is on that frame."""
    frame, following, share = around(timeline, position)
    for index in range(len(ragdolls.pins)):
        pin, weights = ragdolls.pins[index], ragdolls.pin_weights
        weight = blend(
            weights[pin.first_weight + frame], weights[pin.first_weight + following], share
        )
        if weight + pin.weight > 0.0:
            _pull(state, pin, weight)


@kernel
def _pull(state: State, pin: PinTrack, weight: float) -> None:
    joint, body = state.joints[pin.joint], state.bodies[pin.body]
    target, settings = state.bodies[joint.a], joint.settings
    back = inverse(target.rotation)
    place = point_of(Pose(body.position, body.rotation), settings.anchor_b)
    now = Pose(rotate(back, place - target.position), back * body.rotation)
    if joint.a == WORLD and pin.weight == 0.0:
        pin.goal = now
    # A critically damped spring closes its error at half its rate.
    rate = lesser(follow_rate(weight), _STIFFEST)
    reach = 2.0 / (rate + 1e-9) + 0.5 * state.duration
    settings.anchor_a = now.position + limit(pin.goal.position - now.position, _FASTEST * reach)
    turn = turn_between(now.rotation, pin.goal.rotation)
    settings.frame_a = turned(now.rotation, limit(turn, _FASTEST_TURN * reach))
    settings.enabled = weight > 0.0
    if pin.holds_position:
        set_drive_rows(state, joint, 0, ZERO, pin.mass * rate * rate, 2.0 * pin.mass * rate)
    if pin.holds_rotation:
        stiffness, damping = pin.inertia * rate * rate, 2.0 * pin.inertia * rate
        set_drive_rows(state, joint, joint.row_count - 3, ZERO, stiffness, damping)
    if weight != pin.weight:
        wake(state, pin.body)
    pin.weight = weight
