"""Measure the joints whose rows are no coordinate of one frame in another: couplings and paths.

A coupling ties a measure of B to `ratio` times one of A. It adds up their changes step by step, so
its ratio may be keyed, and it cannot drift however long it runs.
"""

from __future__ import annotations

import math

from ..algebra.vec import (
    STILL,
    TINY,
    ZERO,
    Pose,
    Quat,
    Spatial,
    Vec,
    Z,
    at_lever,
    axes_of,
    clamp,
    combine,
    component,
    cross,
    dot,
    greater,
    inner,
    inverse,
    is_zero,
    length,
    lesser,
    pose_between,
    reject,
    rotate,
    row,
    squared,
    tangent,
    to_turn,
    turn_between,
    unit,
)
from ..compiling import inline, kernel, value
from ..joints.coordinates import nearest_turn
from ..joints.rows import Coordinate, Role
from .bodies import origin_of
from .state import Joint, JointRow, State, anchors_of, host_of, in_plane

_COAXIAL = 0.02
"""The sine within which a direction lies along an axle, and so cannot show how far that turns."""
_NEAREST = 0.5
"""Of a body's reach."""
_SKIP = 0.5
"""In radians. Gears that were forced this far have skipped teeth, and do not wind back."""
_WIDEST_SWING = 0.05
"""In radians a step. Made up for beyond that, a swing would gain energy."""


@value
class Gauge:
    """A measure, and how fast it grows with each side's velocity about its own anchor."""

    amount: float
    on_a: Spatial
    on_b: Spatial


@value
class Gradient:
    """A row's error, its Jacobian on each host, and the speed that its path's curve adds."""

    error: float
    on_a: Spatial
    on_b: Spatial
    bend: float


@inline
def is_machine(state: State, joint: Joint) -> bool:
    is_coupling = joint.row_count == 1 and (
        state.joint_rows[joint.first_row].coordinate >= Coordinate.GEAR
    )
    return is_coupling or joint.curve.steps > 0


@kernel
def gradient_of(
    state: State, joint: Joint, own: JointRow, duration: float, has_moved: bool
) -> Gradient:
    """`has_moved` if the bodies have taken a step of that duration since `remember`."""
    on_a, on_b = anchors_of(state, joint)
    if joint.curve.steps:
        on_a, (gauge, bend) = on_b, _path_gauge(state, joint, own.coordinate, duration)
    else:
        elapsed = -state.rewound if state.rewound else duration if has_moved else 0.0
        first, second = _gauges(state, joint, own.coordinate, elapsed)
        amount = second.amount - joint.gauged.y + own.ratio * (first.amount - joint.gauged.x)
        gauge = Gauge(
            joint.gauged.z + amount,
            second.on_a + first.on_a * own.ratio,
            second.on_b + first.on_b * own.ratio,
        )
        bend = _rope_bend(state, joint, own, duration)
    way = -1.0 if own.role == Role.UPPER else 1.0
    lever_a = reject(on_a - host_of(state, joint.a).position, state.depth)
    lever_b = reject(on_b - host_of(state, joint.b).position, state.depth)
    return Gradient(
        way * (gauge.amount - own.target),
        (gauge.on_a + Spatial(ZERO, cross(lever_a, gauge.on_a.linear))) * way,
        (gauge.on_b + Spatial(ZERO, cross(lever_b, gauge.on_b.linear))) * way,
        way * bend,
    )


@kernel
def rate_of(state: State, joint: Joint, gradient: Gradient) -> float:
    on_a = inner(gradient.on_a, in_plane(state, host_of(state, joint.a).velocity))
    return on_a + inner(gradient.on_b, in_plane(state, host_of(state, joint.b).velocity))


@kernel
def remember(state: State, joint: Joint, duration: float) -> None:
    """Measure on from here, which is a step of that duration from the last time."""
    if not joint.is_engaged:
        _engage(state, joint)
    if joint.curve.steps:
        joint.curve.travel = _travel_of(state, joint)
    else:
        own = state.joint_rows[joint.first_row]
        first, second = _gauges(state, joint, own.coordinate, duration)
        slip = second.amount - joint.gauged.y + own.ratio * (first.amount - joint.gauged.x)
        slip = joint.gauged.z + slip if joint.is_engaged else 0.0
        if own.coordinate == Coordinate.GEAR and abs(slip) > _SKIP * (1.0 + abs(own.ratio)):
            slip = 0.0
        joint.gauged = Vec(first.amount, second.amount, slip)
    joint.is_engaged = True


@kernel
def _engage(state: State, joint: Joint) -> None:
    a, b = state.bodies[joint.a], state.bodies[joint.b]
    (on_a, on_b), curve, least = anchors_of(state, joint), joint.curve, math.inf
    if curve.steps:
        local = a.axes @ (on_b - origin_of(a))
        for step in range(curve.steps):
            apart = squared(state.curve_poses[curve.first + step].position - local)
            if apart < least:
                least, curve.travel = apart, step * curve.spacing
        there = _pose_along(state, joint, _travel_of(state, joint))
        curve.frame = inverse(b.rotation) * there.rotation
        return
    axle_a = rotate(a.rotation * joint.settings.frame_a, Z)
    axle_b = rotate(b.rotation * joint.settings.frame_b, Z)
    is_rack = state.joint_rows[joint.first_row].coordinate == Coordinate.RACK
    sight = axle_b if is_rack else (on_b - on_a) * (1.0 / (length(on_b - on_a) + 1e-3 * b.reach))
    joint.sight_a = tangent(axle_a) if length(cross(sight, axle_a)) < _COAXIAL else ZERO
    joint.sight_b = tangent(axle_b) if length(cross(sight, axle_b)) < _COAXIAL else ZERO


@kernel
def _gauges(state: State, joint: Joint, coordinate: int, elapsed: float) -> tuple[Gauge, Gauge]:
    """A's measure and B's. Angles are taken against the other side, so a gearbox may move."""
    a, b, (on_a, on_b) = state.bodies[joint.a], state.bodies[joint.b], anchors_of(state, joint)
    if coordinate == Coordinate.PULLEY:
        (to_a, pull_a), (to_b, pull_b) = _rope_to(state, joint, 0), _rope_to(state, joint, 1)
        return Gauge(to_a, Spatial(pull_a, ZERO), STILL), Gauge(to_b, STILL, Spatial(pull_b, ZERO))
    frame_a, frame_b = a.rotation * joint.settings.frame_a, b.rotation * joint.settings.frame_b
    offset, axis = on_b - on_a, rotate(frame_b, Z)
    is_rack, is_seen = coordinate == Coordinate.RACK, is_zero(joint.sight_a)
    sight = (axis if is_rack else offset) if is_seen else joint.sight_a
    angle, across = _angle_of(frame_a, sight, joint.gauged.x, a.velocity.angular * elapsed)
    turn, shift = cross(sight, across), across if is_seen and not is_rack else ZERO
    on_rack = -turn if is_seen and is_rack else ZERO
    first = Gauge(angle, Spatial(shift, turn), Spatial(-shift, on_rack))
    if is_rack:
        sliding = Spatial(axis, cross(axis, offset))
        return first, Gauge(dot(offset, axis), Spatial(-axis, ZERO), sliding)
    is_seen = is_zero(joint.sight_b)
    sight = offset if is_seen else joint.sight_b
    angle, across = _angle_of(frame_b, sight, joint.gauged.y, b.velocity.angular * elapsed)
    shift = across if is_seen else ZERO
    return first, Gauge(angle, Spatial(shift, ZERO), Spatial(-shift, cross(sight, across)))


@kernel
def _angle_of(frame: Quat, sight: Vec, last: float, turn: Vec) -> tuple[float, Vec]:
    """A frame's turn about its Z against a direction, and how fast a change of that undoes it."""
    axes = axes_of(frame)
    seen = axes @ sight
    angle = nearest_turn(-math.atan2(seen.y, seen.x), last + dot(turn, axes.z))
    return angle, cross(axes.z, sight) * (1.0 / (seen.x * seen.x + seen.y * seen.y + TINY))


@kernel
def _rope_to(state: State, joint: Joint, side: int) -> tuple[float, Vec]:
    """Its length from a pulley's point, and the gradient of that. A body that is drawn right up
    can be drawn no farther."""
    ends, settings = anchors_of(state, joint), joint.settings
    rope = reject(ends[side] - (settings.over_b if side else settings.over_a), state.depth)
    least = _NEAREST * state.bodies[joint.b if side else joint.a].reach + TINY
    return greater(length(rope), least), unit(rope) if length(rope) > least else ZERO


@kernel
def shortest_rope(state: State, joint: Joint, own: JointRow) -> float:
    """Over the share of the row's force that it bears."""
    return lesser(_rope_to(state, joint, 0)[0] / own.ratio, _rope_to(state, joint, 1)[0])


@kernel
def _rope_bend(state: State, joint: Joint, own: JointRow, duration: float) -> float:
    """The speed at which swinging alone would lengthen a pulley's rope over a step."""
    bend, ends = 0.0, anchors_of(state, joint)
    for side in range(2 if own.coordinate == Coordinate.PULLEY else 0):
        host, (rope, way) = (
            host_of(state, joint.b if side else joint.a),
            _rope_to(state, joint, side),
        )
        swing = length(reject(at_lever(host.coasting, ends[side] - host.position), unit(way)))
        share = 0.5 if side else 0.5 * own.ratio
        bend += share * length(way) * swing * lesser(swing * duration / rope, _WIDEST_SWING)
    return bend


@kernel
def _pose_along(state: State, joint: Joint, travel: float) -> Pose:
    """In world space. An open curve goes straight on beyond its ends."""
    curve, a = joint.curve, state.bodies[joint.a]
    steps = travel / curve.spacing
    steps -= curve.steps * math.floor(steps / curve.steps) if curve.closed else 0.0
    step = int(clamp(steps, 0.0, curve.steps - 1.0))
    share, first = clamp(steps - step, 0.0, 1.0), curve.first + step
    pose = pose_between(state.curve_poses[first], state.curve_poses[first + 1], share)
    place = pose.position + rotate(pose.rotation, Z) * ((steps - step - share) * curve.spacing)
    return Pose(origin_of(a) + combine(a.axes, place), a.rotation * pose.rotation)


@kernel
def _travel_of(state: State, joint: Joint) -> float:
    """To the nearest point that can be reached from the last without a jump."""
    anchor, travel = anchors_of(state, joint)[1], joint.curve.travel
    for _ in range(8):
        pose = _pose_along(state, joint, travel)
        change = dot(anchor - pose.position, rotate(pose.rotation, Z))
        travel += change
        if abs(change) < 1e-4 * joint.curve.spacing:
            break
    return travel


@kernel
def _path_gauge(
    state: State, joint: Joint, coordinate: int, duration: float
) -> tuple[Gauge, float]:
    """Both sides' parts are about B's anchor. Rows aim along the chord that the step will take."""
    a, b = host_of(state, joint.a), host_of(state, joint.b)
    anchor, travel = anchors_of(state, joint)[1], _travel_of(state, joint)
    here = _pose_along(state, joint, travel)
    axes = axes_of(here.rotation)
    passing = at_lever(b.velocity, anchor - b.position) - at_lever(a.velocity, anchor - a.position)
    step = dot(passing, axes.z) * duration
    span = math.copysign(greater(abs(step), joint.curve.spacing), step)
    later = _pose_along(state, joint, travel + span)
    bending = turn_between(here.rotation, later.rotation) * (1.0 / span)
    amount, bend, on_b = travel, 0.0, Spatial(axes.z, ZERO)
    if coordinate < Coordinate.OFFSET_Z:
        way = row(axes, coordinate)
        amount, on_b = dot(anchor - here.position, way), Spatial(way, ZERO)
        bend = -0.5 * dot(cross(bending, axes.z), way) * step * step / duration
    elif coordinate > Coordinate.OFFSET_Z:
        axis, frame = (
            coordinate - Coordinate.TILT_X,
            state.bodies[joint.b].rotation * joint.curve.frame,
        )
        way, amount = row(axes, axis), component(to_turn(inverse(here.rotation) * frame), axis)
        on_b = Spatial(axes.z * -dot(bending, way), way)
    return Gauge(amount, on_b * -1.0, on_b), bend
