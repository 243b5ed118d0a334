"""Measure a joint: the value of each coordinate, and the direction in which it grows."""

from __future__ import annotations

import math

from ..algebra.vec import (
    AXES,
    TINY,
    Mat,
    Quat,
    Vec,
    Z,
    axes_of,
    combine,
    component,
    cross,
    greater,
    inverse,
    length,
    rotate,
    row,
    to_turn,
    unit,
    vector_part,
)
from ..compiling import inline, kernel, value
from .rows import Coordinate


@value
class JointPose:
    """Frame B, seen from frame A."""

    axes: Mat
    """Of frame A, in world space."""
    offset: Vec
    turn: Quat
    axis_b: Vec


@kernel
def joint_pose(frame_a: Quat, frame_b: Quat, offset: Vec) -> JointPose:
    """From the two frames and the way between the anchors, in world space."""
    axes, turn = axes_of(frame_a), inverse(frame_a) * frame_b
    if turn.w < 0.0:
        turn = Quat(-turn.w, -turn.x, -turn.y, -turn.z)
    return JointPose(axes, axes @ offset, turn, rotate(turn, Z))


@inline
def is_angular(coordinate: int) -> bool:
    return Coordinate.DISTANCE < coordinate <= Coordinate.GEAR


@inline
def nearest_turn(angle: float, near: float) -> float:
    """The angle with as many whole turns as bring it nearest to the other."""
    return angle + math.tau * math.floor((near - angle) / math.tau + 0.5)


@kernel
def value_of(pose: JointPose, coordinate: int, turns: Vec) -> float:
    """`turns` are the twists as last measured, from which whole turns are carried on."""
    b = pose.axis_b
    if coordinate < Coordinate.DISTANCE:
        return component(pose.offset, coordinate)
    if coordinate == Coordinate.DISTANCE:
        return length(pose.offset)
    if coordinate < Coordinate.SWING:
        return b.x if coordinate == Coordinate.LEAN_X else b.y
    if coordinate == Coordinate.SWING:
        return math.atan2(math.sqrt(b.x * b.x + b.y * b.y), b.z)
    axis = (coordinate - Coordinate.TILT_X) % 3
    part = component(vector_part(pose.turn), axis)
    if coordinate < Coordinate.TURN_X:
        return 2.0 * part
    if coordinate < Coordinate.SPIN_X:
        return nearest_turn(2.0 * math.atan2(part, pose.turn.w), component(turns, axis))
    return component(to_turn(pose.turn), axis)


@kernel
def turns_of(pose: JointPose, turns: Vec) -> Vec:
    return Vec(
        rough_turn(pose, Coordinate.TURN_X, turns),
        rough_turn(pose, Coordinate.TURN_Y, turns),
        value_of(pose, Coordinate.TURN_Z, turns),
    )


@inline
def rough_turn(pose: JointPose, coordinate: int, turns: Vec) -> float:
    """Near enough to carry whole turns on from."""
    axis = coordinate - Coordinate.TURN_X
    is_small = abs(component(vector_part(pose.turn), axis)) < 0.7 * pose.turn.w
    return (
        0.0 if is_small and abs(component(turns, axis)) < 1.5 else value_of(pose, coordinate, turns)
    )


@kernel
def direction_of(pose: JointPose, coordinate: int) -> Vec:
    """In world space: of B's velocity for a length, and of its spin for an angle."""
    b, scalar, vector = pose.axis_b, pose.turn.w, vector_part(pose.turn)
    if coordinate < Coordinate.DISTANCE:
        return row(pose.axes, coordinate)
    if coordinate >= Coordinate.SPIN_X:
        return row(pose.axes, coordinate - Coordinate.SPIN_X)
    if coordinate == Coordinate.DISTANCE:
        local = unit(pose.offset)
    elif coordinate < Coordinate.SWING:
        local = cross(b, row(AXES, coordinate - Coordinate.LEAN_X))
    elif coordinate == Coordinate.SWING:
        local = Vec(-b.y, b.x, 0.0) * (1.0 / (math.sqrt(b.x * b.x + b.y * b.y) + TINY))
    else:
        axis = (coordinate - Coordinate.TILT_X) % 3
        local = row(AXES, axis) * scalar + cross(vector, row(AXES, axis))
        if coordinate >= Coordinate.TURN_X:
            # A twist has no meaning when the axes point opposite ways; the floor keeps that finite.
            part = component(vector, axis)
            share = greater(scalar * scalar + part * part, 1e-4)
            local = (local * scalar + vector * part) * (1.0 / share)
    return combine(pose.axes, local)


@kernel
def swing_scale(pose: JointPose, squeeze: float) -> float:
    """How many times narrower an elliptical cone is, the way that B now swings, than along Y."""
    b = pose.axis_b
    return math.sqrt(1.0 + squeeze * b.x * b.x / (b.x * b.x + b.y * b.y + TINY))


@kernel
def scaled_swing_direction(pose: JointPose, squeeze: float) -> Vec:
    """As `direction_of`, for the swing times its scale."""
    b, scale = pose.axis_b, swing_scale(pose, squeeze)
    sine = math.sqrt(b.x * b.x + b.y * b.y) + TINY
    x, y = b.x / sine, b.y / sine
    around = math.atan2(sine, b.z) / (sine if b.z > 0.0 else greater(sine, 0.01))
    slope = around * squeeze * x * y / scale
    return combine(pose.axes, Vec(-y, x, 0.0) * scale + Vec(b.z * x, b.z * y, -sine) * slope)
