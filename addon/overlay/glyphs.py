"""Small line drawings. Each is (segments, 2, 3), about the origin, with Z as its axis."""

import math

import numpy as np

from ...solver.algebra import rotations
from ...solver.algebra.arrays import Floats, Z
from ..blender import matrices

NOTHING = np.zeros((0, 2, 3))
_SIDES = 32


def along(direction: Floats) -> Floats:
    """(4, 4): turns Z to a direction."""
    turn = rotations.aligning(np.array(Z), matrices.unit(direction))
    return matrices.compose(matrices.from_quaternions(turn), np.zeros(3))


def polyline(points: Floats) -> Floats:
    return np.stack([points[:-1], points[1:]], axis=1)


def spokes(tips: Floats) -> Floats:
    return np.stack([np.zeros_like(tips), tips], axis=1)


def around(angles: Floats) -> Floats:
    """Unit vectors, turned right-handedly from X."""
    return np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], axis=-1)


def arc(radius: float, lower: float = 0.0, upper: float = math.tau) -> Floats:
    span = min(abs(upper - lower), math.tau)
    count = max(math.ceil(_SIDES * span / math.tau - 1e-9), 1)
    return polyline(radius * around(min(lower, upper) + np.linspace(0, span, count + 1)))


def fan(radius: float, lower: float, upper: float) -> Floats:
    ends = spokes(radius * around(np.array([lower, upper])))
    return np.concatenate([arc(radius, lower, upper), ends])


def cone(length: float, side_angle: float, angle: float) -> Floats:
    """It opens by `side_angle` along X, and by `angle` along Y."""
    swings = arc(1.0) * np.array([side_angle, angle, 0])
    angles = np.linalg.norm(swings, axis=-1, keepdims=True)
    rim = length * (np.sinc(angles / math.pi) * swings + np.cos(angles) * np.array(Z))
    return np.concatenate([rim, spokes(rim[:: _SIDES // 4, 0])])


def cross(reach: float) -> Floats:
    return reach * np.stack([-np.eye(3), np.eye(3)], axis=1)


def diamond(reach: float) -> Floats:
    square = polyline(reach * around(np.linspace(0, math.tau, 5)))
    return np.concatenate([np.roll(square, step, axis=-1) for step in range(3)])


def travel(lower: float, upper: float, stop: float) -> Floats:
    """A stretch of Z, with a cross of reach `stop` at each end."""
    ends = np.array([[0, 0, lower], [0, 0, upper]])
    return np.concatenate([ends[None], *(cross(stop)[:2] + end for end in ends)])


def arrow(vector: Floats, most_head: float = math.inf) -> Floats:
    length = float(np.linalg.norm(vector))
    if not length:
        return NOTHING
    head = _head(vector, min(0.2 * length, most_head))
    return np.concatenate([spokes(vector[None]), head + vector])


def curl(turn: Floats, radius: float) -> Floats:
    """An arrow bent about a rotation vector, through its angle or nearly a whole turn."""
    angle = min(float(np.linalg.norm(turn)), 0.9 * math.tau)
    if not angle:
        return NOTHING
    tip, onward = around(np.array([angle, angle + math.pi / 2]))
    head = _head(onward, radius * min(0.25, angle / 2)) + radius * tip
    return matrices.transform(
        along(turn), np.concatenate([arc(radius, 0, angle), head, cross(radius)[2:]])
    )


def _head(direction: Floats, length: float) -> Floats:
    barbs = 0.35 * around(np.arange(4) * math.pi / 2) - np.array(Z)
    return matrices.transform(along(direction), spokes(length * barbs))
