"""Rotations as the numbers of each rotation mode, with no flip from one frame to the next."""

import math

import numpy as np

from ...solver.algebra.arrays import Floats
from ..basics import matrices

_UNDEFINED = 1e-6
"""Below this sine, an axis or a gimbal-locked angle is noise, and keeps its last value."""


def rotation_property(mode: str) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(
        mode, "rotation_euler"
    )


def rotation_values(mode: str, rotations: Floats, start: Floats) -> Floats:
    """(frames, n, 3, 3) to (frames, n, k), beginning as near as can be to `start` (n, k)."""
    if mode == "QUATERNION":
        return matrices.without_flips(matrices.to_quaternions(rotations), start)
    if mode == "AXIS_ANGLE":
        return _axis_angles(matrices.to_quaternions(rotations), start)
    return _eulers(mode, rotations, start)


def _nearest_turn(angles: Floats, before: Floats) -> Floats:
    return angles + math.tau * np.round((before - angles) / math.tau)


def _axis_angles(quaternions: Floats, before: Floats) -> Floats:
    result = np.empty_like(quaternions)
    for frame, quaternion in enumerate(quaternions):
        sine = np.linalg.norm(quaternion[:, 1:], axis=1, keepdims=True)
        axis = np.where(sine > _UNDEFINED, matrices.unit(quaternion[:, 1:]), before[:, 1:])
        sign = np.where((axis * before[:, 1:]).sum(axis=1, keepdims=True) < 0, -1.0, 1.0)
        angle = _nearest_turn(sign * 2 * np.arctan2(sine, quaternion[:, :1]), before[:, :1])
        result[frame] = before = np.concatenate([angle, sign * axis], axis=1)
    return result


def _eulers(order: str, rotations: Floats, start: Floats) -> Floats:
    # Renaming the axes makes every order XYZ. An odd renaming mirrors, which negates the angles.
    axes = ["XYZ".index(letter) for letter in order]
    sign = 1.0 if order in "XYZXY" else -1.0
    before = sign * start[:, axes].T
    result = np.empty((*rotations.shape[:2], 3))
    for frame, m in enumerate(np.moveaxis(rotations[..., axes, :][..., axes], 1, -1)):
        locked = np.hypot(m[0, 0], m[1, 0]) < _UNDEFINED
        last = np.where(locked, before[2], np.arctan2(m[1, 0], m[0, 0]))
        # The other two come from what is left after that turn, so they make up for its noise.
        cos, sin = np.cos(last), np.sin(last)
        middle = np.arctan2(-m[2, 0], cos * m[0, 0] + sin * m[1, 0])
        first = np.arctan2(sin * m[0, 2] - cos * m[1, 2], cos * m[1, 1] - sin * m[0, 1])
        twins = np.array([(first, middle, last), (first, -middle, last)])
        twins[1] += math.pi
        twins = _nearest_turn(twins, before)
        distances = ((twins - before) ** 2).sum(axis=1)
        before = np.where(distances[0] <= distances[1], twins[0], twins[1])
        result[frame][:, axes] = sign * before.T
    return result
