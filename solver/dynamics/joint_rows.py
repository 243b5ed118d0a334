"""Joints as rows. A limit's row is turned so that it only ever pushes."""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import (
    AXES,
    STILL,
    TINY,
    ZERO,
    Spatial,
    Vec,
    X,
    Y,
    at_lever,
    clamp,
    combine,
    cross,
    dot,
    greater,
    highest,
    inner,
    largest,
    length,
    lesser,
    reject,
    root,
    rotate,
    scale,
    squared,
)
from ..algebra.vec import row as row_of
from ..compiling import inline, kernel
from ..joints.coordinates import (
    JointPose,
    direction_of,
    is_angular,
    joint_pose,
    scaled_swing_direction,
    swing_scale,
    turns_of,
    value_of,
)
from ..joints.rows import Coordinate, Role
from .bodies import rotation_by
from .constraints import Block, Row, scaled, speed_of
from .contact_rows import lay_row
from .joints import is_breakable, measure, planned_strain
from .machine_joints import gradient_of, is_machine, rate_of, remember, shortest_rope
from .state import Body, Joint, JointRow, State, anchors_of, elapsed, host_of, in_plane, slot_of
from .step_context import Island

_SPRING_MASS = 0.3
"""Newmark's β. From a quarter up a spring is stable at any stiffness, and it loses no energy."""


@inline
def is_limit(own: JointRow) -> bool:
    return own.role == Role.LOWER or own.role == Role.UPPER


@inline
def beyond_target(own: JointRow, pose: JointPose, turns: Vec) -> float:
    measured = value_of(pose, own.coordinate, turns)
    return (measured * swing_scale(pose, own.squeeze) if own.squeeze else measured) - own.target


@inline
def error_of(joint: Joint, own: JointRow, pose: JointPose) -> float:
    """Its distance from its target, before any excess."""
    error = beyond_target(own, pose, joint.turns)
    return -error if own.role == Role.UPPER else error


@inline
def row_direction(own: JointRow, pose: JointPose) -> Vec:
    if own.squeeze:
        direction = scaled_swing_direction(pose, own.squeeze)
    else:
        direction = direction_of(pose, own.coordinate)
    return -direction if own.role == Role.UPPER else direction


@inline
def jacobian_of(own: JointRow, direction: Vec, arm_a: Vec, arm_b: Vec) -> tuple[Vec, Vec, Vec]:
    """The linear part, and the angular one on each side."""
    if is_angular(own.coordinate):
        return ZERO, direction, direction
    return direction, cross(arm_a, direction), cross(arm_b, direction)


@inline
def relative_motion(state: State, joint: Joint, a: Spatial, b: Spatial) -> Spatial:
    """B's motion against A's, at B's anchor."""
    a, b = in_plane(state, a), in_plane(state, b)
    return Spatial(at_lever(b, joint.lever_b) - at_lever(a, joint.arm_a), b.angular - a.angular)


@inline
def along(own: JointRow, relative: Spatial) -> float:
    return dot(own.direction, relative.angular if is_angular(own.coordinate) else relative.linear)


@kernel
def locate(state: State, island: Island, joint: Joint) -> None:
    """Measure it as the step begins."""
    (on_a, on_b), pose = anchors_of(state, joint), measure(state, joint)
    joint.lever_a = reject(on_a - host_of(state, joint.a).position, state.depth)
    joint.lever_b = reject(on_b - host_of(state, joint.b).position, state.depth)
    joint.arm_a, joint.distance = joint.lever_a + on_b - on_a, length(on_b - on_a)
    if is_machine(state, joint):
        _locate_machine(state, island, joint)
        return
    for index in range(joint.first_row, joint.first_row + joint.row_count):
        own = state.joint_rows[index]
        is_idle = own.role == Role.MOTOR or own.role == Role.BEARING
        error = 0.0 if is_idle else error_of(joint, own, pose)
        error -= (
            own.speed * elapsed(state) if own.role == Role.DRIVE else 0.0
        )  # Its target moves on.
        own.excess = greater(clamp(-error, 0.0, own.excess), own.room) if is_limit(own) else 0.0
        own.start_error, own.direction = error + own.excess, row_direction(own, pose)
    _find_bends(state, island, joint, pose)


@kernel
def _locate_machine(state: State, island: Island, joint: Joint) -> None:
    if not joint.is_engaged:
        remember(state, joint, 0.0)
    joint.lever_a = joint.arm_a if joint.curve.steps else joint.lever_a
    for index in range(joint.first_row, joint.first_row + joint.row_count):
        own = state.joint_rows[index]
        gradient = gradient_of(state, joint, own, island.duration, False)
        own.start_error, own.excess = gradient.error, 0.0
        own.bend = gradient.bend if _holds(own) else 0.0
        if own.coordinate == Coordinate.PULLEY:  # For its geometric stiffness.
            joint.distance = shortest_rope(state, joint, own)


@kernel
def _lay_machine_row(state: State, island: Island, joint: Joint, own: JointRow, row: Row) -> None:
    a = island.bodies[slot_of(host_of(state, joint.a))]
    b = island.bodies[slot_of(host_of(state, joint.b))]
    gradient = gradient_of(state, joint, own, island.duration, False)
    row.a = scaled(a.mobility, gradient.on_a.linear, gradient.on_a.angular)
    row.b = scaled(b.mobility, gradient.on_b.linear, gradient.on_b.angular)
    row.rate, row.drift = rate_of(state, joint, gradient), speed_of(row, a.fall, b.fall)


@kernel
def add_joint_rows(state: State, island: Island, place: int) -> None:
    index, block = island.joints[place], island.constraints.blocks[island.contact_blocks + place]
    joint, rows = state.joints[index], island.constraints.rows
    host_a = host_of(state, joint.a)
    host_b = host_of(state, joint.b)
    block.pair, block.is_driven, block.pressure = -1, False, 0.0
    block.slide_grip = block.roll_grip = block.restitution = 0.0
    block.is_anchored = (
        joint.row_count > 0 and state.joint_rows[joint.first_row].coordinate == Coordinate.PULLEY
    )
    block.a, block.b, block.source = slot_of(host_a), slot_of(host_b), index
    block.first, block.slop = island.joint_rows[place], lesser(host_a.slop, host_b.slop)
    block.end = block.normals_end = block.first + joint.row_count
    relative = relative_motion(state, joint, host_a.velocity, host_b.velocity)
    for number in range(joint.row_count):
        own, row = state.joint_rows[joint.first_row + number], rows[block.first + number]
        linear, turn_a, turn_b = jacobian_of(own, own.direction, joint.arm_a, joint.lever_b)
        lay_row(
            row,
            island.bodies[block.a],
            island.bodies[block.b],
            linear,
            turn_a,
            turn_b,
            along(own, relative),
        )
        if is_machine(state, joint):
            _lay_machine_row(state, island, joint, own, row)
        row.is_angular, row.force = is_angular(own.coordinate), own.force
        own.start_rate = row.rate
        _apply_role(state, island, joint, own, row)
        row.rate += own.bend


@kernel
def _coasted(state: State, island: Island, joint: Joint) -> JointPose:
    """After a step at the velocities with which the last one ended."""
    a, b, time = host_of(state, joint.a), host_of(state, joint.b), island.duration
    way_a, way_b = in_plane(state, a.coasting) * time, in_plane(state, b.coasting) * time
    turn_a, turn_b = rotation_by(a, way_a.angular), rotation_by(b, way_b.angular)
    offset = joint.arm_a - joint.lever_b + way_b.linear - way_a.linear
    return joint_pose(
        turn_a * state.bodies[joint.a].rotation * joint.settings.frame_a,
        turn_b * state.bodies[joint.b].rotation * joint.settings.frame_b,
        offset + rotate(turn_b, joint.lever_b) - rotate(turn_a, joint.lever_a),
    )


@inline
def _way_round(start: Vec, end: Vec) -> float:
    """How much nearer the end must come, along the start, to be as far off as that."""
    distance = length(start)
    along = dot(end, start) / (distance + TINY)
    return along - root(distance * distance - squared(end) + along * along)


@inline
def _holds(own: JointRow) -> bool:
    return own.role == Role.LOCK or (is_limit(own) and own.force > 0.0)


@inline
def _as_seen_now(state: State, joint: Joint, pose: JointPose, later: JointPose) -> JointPose:
    """Rows push along the axes that A has now, so a drift along its later ones is turned back."""
    held = ZERO
    for index in range(joint.first_row, joint.first_row + joint.row_count):
        own = state.joint_rows[index]
        if own.coordinate < Coordinate.DISTANCE and _holds(own):
            held = highest(held, row_of(AXES, own.coordinate))
    drift = scale(later.offset - pose.offset, held)
    offset = later.offset - drift + pose.axes @ combine(later.axes, drift)
    return JointPose(later.axes, offset, later.turn, later.axis_b)


@kernel
def _find_bends(state: State, island: Island, joint: Joint, pose: JointPose) -> None:
    """Aim along the chord of a curved path, not its tangent, or swings would lose energy.

    The velocity that came along the last chord now breaks the rows by about as much as they bend.
    No more than that is given back, since a whipped link's spin may be gone after this step.
    """
    host_a, host_b = host_of(state, joint.a), host_of(state, joint.b)
    coasting, later = (
        relative_motion(state, joint, host_a.coasting, host_b.coasting),
        _coasted(state, island, joint),
    )
    later, bends, breaches, duration = (
        _as_seen_now(state, joint, pose, later),
        ZERO,
        ZERO,
        island.duration,
    )
    for index in range(joint.first_row, joint.first_row + joint.row_count):
        own = state.joint_rows[index]
        own.bend = 0.0
        if _holds(own):
            breach, kind = along(own, coasting), Y if is_angular(own.coordinate) else X
            way = error_of(joint, own, later) - error_of(joint, own, pose)
            if own.coordinate == Coordinate.DISTANCE:
                way = _way_round(pose.offset, later.offset) * (
                    -1.0 if own.role == Role.UPPER else 1.0
                )
            own.bend = bend = way / duration - breach
            bends, breaches = bends + kind * (bend * bend), breaches + kind * (bend * breach)
    most = tol.CHORD_LEEWAY * greater(duration / joint.last_duration, 1.0)
    linear = clamp(most * breaches.x / (bends.x + TINY), 0.0, 1.0)
    angular = clamp(most * breaches.y / (bends.y + TINY), 0.0, 1.0)
    for index in range(joint.first_row, joint.first_row + joint.row_count):
        own = state.joint_rows[index]
        own.bend *= angular if is_angular(own.coordinate) else linear


@inline
def _apply_role(state: State, island: Island, joint: Joint, own: JointRow, row: Row) -> None:
    duration, error = island.duration, own.start_error
    row.upper = (
        _bearing_friction(state, joint, own, row.rate) if own.role == Role.BEARING else own.strength
    )
    row.lower = 0.0 if is_limit(own) else -row.upper
    if is_limit(own):
        row.gap = error
    elif own.role == Role.SPRING:  # force = -k (x + β h dv) - c v
        stiffness = own.stiffness * duration
        inertia = _SPRING_MASS * duration * stiffness
        # One that would swing by radians in a step is damped as by implicit Euler. It would only
        # buzz, and on a lever that buzz grows.
        swing = stiffness * duration * (inner(row.a, row.a) + inner(row.b, row.b))
        damping = own.damping + stiffness * clamp(swing - 1.0, 0.0, 1.0)
        row.compliance = 1.0 / (inertia + damping * duration + TINY)
        row.rate += (stiffness * error - inertia * row.rate) * row.compliance
    elif own.role == Role.DRIVE:  # Implicit Euler: the spring acts from where the step will end.
        yielding = 1.0 / (own.damping + own.stiffness * duration + TINY)
        row.rate, row.compliance = row.rate + own.stiffness * error * yielding, yielding / duration
    row.rate -= _servo_speed(state, island, joint, own) if own.role == Role.SERVO else own.speed


@inline
def _is_limb(state: State, joint: Joint) -> bool:
    """Limits that were never reached, here or in a joint beside it, change nothing."""
    a, b = state.bodies[joint.a], state.bodies[joint.b]
    return a.has_met_limit or b.has_met_limit or a.family >= 0 or b.family >= 0


@kernel
def _bearing_friction(state: State, joint: Joint, own: JointRow, rate: float) -> float:
    if own.most_load < math.inf and not _is_limb(state, joint):
        return 0.0
    borne = (clamp(joint.force, own.least_load, own.most_load) - own.least_load) * joint.slackness
    arm = own.strength
    # Drag alone would let a dangling limb ooze for seconds. A knee under a body must not stick.
    if own.damping > 0.0 and joint.force < 1.5 * own.most_load:
        arm *= 1.0 + tol.STICTION * math.exp(-abs(rate) / tol.STICKING_RATE)
    return (arm + own.damping * abs(rate)) * borne


@inline
def _yielding(host: Body, lever: Vec, turns: bool) -> float:
    """The acceleration that a unit force or torque gives it."""
    if not host.awake:
        return 0.0
    return 1.0 / (largest(host.moments) + host.mass * squared(lever) if turns else host.mass)


@kernel
def _servo_speed(state: State, island: Island, joint: Joint, own: JointRow) -> float:
    """No faster than it could brake from, so that it does not overshoot."""
    turns, distance = is_angular(own.coordinate), abs(own.start_error) + TINY
    yielding = _yielding(host_of(state, joint.a), joint.lever_a, turns)
    yielding += _yielding(host_of(state, joint.b), joint.lever_b, turns)
    top = lesser(distance / island.duration, math.sqrt(own.strength * yielding * distance))
    return -math.copysign(lesser(top, own.speed), own.start_error)


@kernel
def add_geometric_stiffness(state: State, island: Island, joint: Joint, load: Vec) -> None:
    """Add to its bodies' least masses what keeps it from shaking a light one, under that load.

    A pull on a lever resists turning like a spring, and one too stiff for the step would ring and
    grow (geometric stiffness: Tournier et al. 2015, Andrews et al. 2017).
    """
    factor = 0.5 * island.duration * island.duration
    # Joints that contradict each other pull the harder, the heavier their bodies are made.
    most = tol.MOST_STIFFENING * island.true_mass
    for side in range(2):
        host = host_of(state, joint.b if side else joint.a)
        own = island.bodies[slot_of(host)]
        lever = joint.lever_b if side else joint.lever_a
        own.least_mass += lesser(factor * 2.0 * load.z / greater(joint.distance, 1e-3), most)
        moment = factor * (load.x * length(lever) + load.y)
        own.least_moment += lesser(moment, most * (squared(lever) + host.reach * host.reach))


@inline
def is_distance_joint(state: State, joint: Joint) -> bool:
    """Whether it is a rod, a rope or a spring between two points."""
    return (
        joint.row_count > 0 and state.joint_rows[joint.first_row].coordinate == Coordinate.DISTANCE
    )


@inline
def _planned_velocity(state: State, island: Island, host: Body) -> Spatial:
    return island.bodies[host.slot].velocity if host.awake else host.velocity


@kernel
def planned_pace(state: State, island: Island, joint: Joint) -> float:
    """Its quickest swing, or its quickest spring that is not too damped to swing, in rad/s."""
    a, b = host_of(state, joint.a), host_of(state, joint.b)
    velocity_a, velocity_b = (
        _planned_velocity(state, island, a),
        _planned_velocity(state, island, b),
    )
    swing_a = cross(velocity_a.angular, joint.lever_a)
    swing_b = cross(velocity_b.angular, joint.lever_b)
    # A wheel's anchor is at its centre give or take rounding, and its spin is no swing.
    pace = greater(
        length(swing_a) / greater(length(joint.lever_a), 0.1 * a.thickness),
        length(swing_b) / greater(length(joint.lever_b), 0.1 * b.thickness),
    )
    if is_distance_joint(state, joint):
        speed = length(velocity_b.linear + swing_b - velocity_a.linear - swing_a)
        pace = greater(pace, speed / greater(joint.distance, lesser(a.thickness, b.thickness)))
    for index in range(joint.first_row, joint.first_row + joint.row_count):
        own = state.joint_rows[index]
        if own.stiffness > 0.0:
            turns = is_angular(own.coordinate)
            yielding = _yielding(a, ZERO, turns) + _yielding(b, ZERO, turns)
            if own.damping * own.damping * yielding < own.stiffness:
                pace = greater(
                    pace, lesser(math.sqrt(own.stiffness * yielding), tol.FASTEST_SPRING)
                )
    return pace


@kernel
def store_joint_forces(state: State, island: Island, block: Block, pose: JointPose) -> None:
    """Call once the bodies have their new velocities and poses."""
    joint, load = state.joints[block.source], state.joints[block.source].load
    if is_breakable(joint):
        joint.strain_force, joint.strain_torque = planned_strain(state, island, block)
    joint.force, joint.torque, joint.tension = load.x, load.y, load.z
    joint.last_duration = island.duration
    square, is_limb = 0.0, _is_limb(state, joint)
    joint.turns = turns_of(pose, joint.turns)
    relative = relative_motion(
        state, joint, host_of(state, joint.a).velocity, host_of(state, joint.b).velocity
    )
    if is_machine(state, joint):
        remember(state, joint, island.duration)
    for number in range(joint.row_count):
        own = state.joint_rows[joint.first_row + number]
        own.force = island.constraints.rows[block.first + number].force
        own.last_rate = along(own, relative)
        if is_machine(state, joint):
            gradient = gradient_of(state, joint, own, island.duration, False)
            own.last_rate = rate_of(state, joint, gradient)
            continue
        is_limb |= is_limit(own) and is_angular(own.coordinate) and own.force > 0.0
        if not is_angular(own.coordinate) and (own.role == Role.LOCK or is_limit(own)):
            error = error_of(joint, own, pose) + own.excess
            square += error * error if own.role == Role.LOCK or error < 0.0 else 0.0
    joint.gap, joint.is_limb = math.sqrt(square), is_limb


@inline
def spread_limb(state: State, joint: Joint) -> None:
    for side in range(2 if joint.is_limb else 0):
        body = state.bodies[joint.b if side else joint.a]
        if body.awake and not body.has_met_limit:
            body.has_met_limit = True


@kernel
def is_driving(state: State, joint: Joint) -> bool:
    """Whether it has a motor that wants to move, or a servo that is still on its way."""
    for index in range(joint.first_row, joint.first_row + joint.row_count):
        own = state.joint_rows[index]
        if own.role == Role.MOTOR and own.speed != 0.0:
            return True
        if own.role == Role.SERVO and abs(own.last_rate) > tol.CRAWL:
            return True
    return False


@kernel
def joint_impulses(state: State, island: Island, block: Block) -> tuple[Spatial, Spatial]:
    """What the planned step gives each side, about the world's origin."""
    joint, on_a, on_b = state.joints[block.source], STILL, STILL
    place = host_of(state, joint.b).position + joint.lever_b
    for number in range(joint.row_count):
        own = state.joint_rows[joint.first_row + number]
        impulse = island.constraints.rows[block.first + number].impulse
        if is_machine(state, joint):
            gradient = gradient_of(state, joint, own, island.duration, False)
            on_a += _about_origin(gradient.on_a, host_of(state, joint.a)) * impulse
            on_b += _about_origin(gradient.on_b, host_of(state, joint.b)) * impulse
        else:
            linear, _, turn = jacobian_of(own, own.direction, place, place)
            on_a -= Spatial(linear, turn) * impulse
            on_b += Spatial(linear, turn) * impulse
    return on_a, on_b


@inline
def _about_origin(push: Spatial, host: Body) -> Spatial:
    return push + Spatial(ZERO, cross(host.position, push.linear))
