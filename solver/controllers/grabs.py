"""A joint that is keyed on takes hold where its bodies then are."""

from __future__ import annotations

from ..algebra.vec import Quat, Vec, greater, inverse, length, lerp, lesser, reject
from ..compiling import inline, kernel, record
from ..dynamics.joint_rows import error_of, is_limit
from ..dynamics.joints import JointUpdate, measure
from ..dynamics.state import WORLD, Body, Joint, State, anchors_of
from ..joints.coordinates import is_angular, turns_of
from ..joints.rows import Coordinate, Role

_FITS = 1e-3
"""In radians, and in reaches of the smaller body."""


@record
class Grab:
    is_wanted: bool
    start_length: float = -1.0
    """Of a rod or a spring that is as long as it finds itself."""
    has_hold: bool
    anchor_a: Vec
    """These five take the place of the joint's own, once it has taken hold."""
    anchor_b: Vec
    frame_a: Quat
    frame_b: Quat
    length: float


@kernel
def keep_hold(state: State, index: int, grab: Grab, update: JointUpdate) -> None:
    """Fit an update of the joint to the hold that it has, or now takes."""
    joint, settings = state.joints[index], update.settings
    if grab.is_wanted and settings.enabled and not joint.settings.enabled and state.time:
        _take_hold(state, joint, grab)
    if grab.has_hold:
        settings.anchor_a, settings.anchor_b = grab.anchor_a, grab.anchor_b
        settings.frame_a, settings.frame_b = grab.frame_a, grab.frame_b
        for number in range(len(update.rows) if grab.start_length > 0.0 else 0):
            if update.rows[number].coordinate == Coordinate.DISTANCE:
                update.rows[number].target += grab.length - grab.start_length


@kernel
def _take_hold(state: State, joint: Joint, grab: Grab) -> None:
    a, b, settings = state.bodies[joint.a], state.bodies[joint.b], joint.settings
    on_a, on_b = anchors_of(state, joint)
    grab.has_hold, grab.length = True, length(on_b - on_a)
    grab.anchor_a, grab.anchor_b = settings.anchor_a, settings.anchor_b
    grab.frame_a, grab.frame_b = settings.frame_a, settings.frame_b
    joint.turns = turns_of(measure(state, joint), joint.turns)
    if _is_violated(state, joint):
        pivot = _pivot(state, joint, on_a, on_b)
        grab.anchor_a = a.axes @ reject(pivot - a.position, state.depth)
        grab.anchor_b = b.axes @ reject(pivot - b.position, state.depth)
        grab.frame_b = inverse(b.rotation) * a.rotation * settings.frame_a
        joint.turns *= 0.0


@kernel
def _is_violated(state: State, joint: Joint) -> bool:
    """Whether its bodies have left what it allows. One between two points has no pose to keep."""
    pose = measure(state, joint)
    reach = lesser(state.bodies[joint.a].reach, state.bodies[joint.b].reach)
    for number in range(joint.first_row, joint.first_row + joint.row_count):
        row = state.joint_rows[number]
        if row.coordinate != Coordinate.DISTANCE and (row.role == Role.LOCK or is_limit(row)):
            error = error_of(joint, row, pose) / (1.0 if is_angular(row.coordinate) else reach)
            if error < -_FITS or (error > _FITS and row.role == Role.LOCK):
                return True
    return False


@inline
def _beyond(state: State, body: Body, point: Vec) -> float:
    return greater(length(reject(point - body.position, state.depth)) - body.reach, 0.0)


@kernel
def _pivot(state: State, joint: Joint, on_a: Vec, on_b: Vec) -> Vec:
    """Whichever anchor is at both bodies. If neither is, the joint goes between them."""
    a, b = state.bodies[joint.a], state.bodies[joint.b]
    if joint.a == WORLD:  # A pendulum's stays in the world, and a hand's goes with the hand.
        return on_a if _beyond(state, b, on_b) else on_b
    if joint.b == WORLD:
        return on_b if _beyond(state, a, on_a) else on_a
    between = lerp(a.position, b.position, a.reach / (a.reach + b.reach))
    spare = lesser(a.reach, b.reach) + _beyond(state, a, between) + _beyond(state, b, between)
    off_a = _beyond(state, a, on_a) + _beyond(state, b, on_a)
    off_b = _beyond(state, a, on_b) + _beyond(state, b, on_b)
    if lesser(off_a, off_b) > spare:
        return between
    return on_a if off_a <= off_b else on_b
