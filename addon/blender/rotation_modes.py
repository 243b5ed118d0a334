"""Rotations as the numbers of each rotation mode, with no flip from one key to the next."""

import math
from typing import Any

import numpy as np

from ...solver.algebra.arrays import Flags, Floats
from . import matrices

_UNDEFINED = 1e-6
"""Below this sine, an axis or a gimbal-locked angle is noise, and keeps its last value."""


def rotation_property(mode: str) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(
        mode, "rotation_euler"
    )


def rotation_values(mode: str, rotations: Floats, start: Floats) -> Floats:
    """(keys, ..., 3, 3) to (keys, ..., k), beginning as near as can be to `start` (..., k)."""
    if mode == "QUATERNION":
        return matrices.without_flips(matrices.to_quaternions(rotations), start)
    if mode == "AXIS_ANGLE":
        return _axis_angles(matrices.to_quaternions(rotations), start)
    return _eulers(mode, rotations, start)


def quaternion_values(rotations: Floats) -> Floats:
    """(keys, 3 or 4, 3 or 4) to (keys, 4), beginning as near as can be to no rotation."""
    return rotation_values("QUATERNION", rotations, np.eye(4)[0])


def rotation_matrices(mode: str, values: Floats) -> Floats:
    """(..., k) to (..., 3, 3), as Blender reads them."""
    if mode == "QUATERNION":
        return matrices.from_quaternions(matrices.unit(values))
    if mode == "AXIS_ANGLE":
        return turns_about(matrices.unit(values[..., 1:]), values[..., 0])
    first, middle, last = (
        turns_about(np.eye(3)[axis], values[..., axis]) for axis in map("XYZ".index, mode)
    )
    return last @ middle @ first


def turns_about(axis: Floats, angles: Floats) -> Floats:
    """(..., 3, 3), right-handed about a unit axis."""
    half = angles[..., None] / 2
    return matrices.from_quaternions(np.concatenate([np.cos(half), np.sin(half) * axis], axis=-1))


def delta_rotation(owner: Any, mode: str) -> Floats:
    """What Blender applies after the rotation of an object in this mode. A bone has none."""
    name = f"delta_{rotation_property(mode)}"
    delta = tuple(getattr(owner, name, ()))
    if delta in ((), (0, 0, 0), (1, 0, 0, 0)):
        return np.eye(3)
    return rotation_matrices(mode, np.array(delta))


def _after(start: Floats, values: Floats) -> Floats:
    return np.concatenate([start[None], values])


def _unwrapped(angles: Floats, start: Floats) -> Floats:
    steps = np.diff(_after(start, angles), axis=0)
    return angles - math.tau * np.cumsum(np.round(steps / math.tau), axis=0)


def _held(values: Floats, defined: Flags, start: Floats) -> Floats:
    """Where a value is not defined, the last one that was."""
    counts = np.arange(1, len(values) + 1).reshape(-1, *[1] * (values.ndim - 1))
    return np.take_along_axis(_after(start, values), np.maximum.accumulate(counts * defined), 0)


def _axis_angles(quaternions: Floats, start: Floats) -> Floats:
    sine = np.linalg.norm(quaternions[..., 1:], axis=-1, keepdims=True)
    axes = _held(matrices.unit(quaternions[..., 1:]), sine > _UNDEFINED, start[..., 1:])
    steady = matrices.without_flips(axes, start[..., 1:])
    sign = np.where((axes * steady).sum(-1, keepdims=True) < 0, -1.0, 1.0)
    angles = _unwrapped(sign * 2 * np.arctan2(sine, quaternions[..., :1]), start[..., :1])
    return np.concatenate([angles, steady], axis=-1)


def _eulers(order: str, rotations: Floats, start: Floats) -> Floats:
    # Renaming the axes makes every order XYZ. An odd renaming mirrors, which negates the angles.
    axes = ["XYZ".index(letter) for letter in order]
    sign = 1.0 if order in "XYZXY" else -1.0
    start = sign * start[..., axes]
    m = np.moveaxis(rotations[..., axes, :][..., axes], (-2, -1), (0, 1))
    unlocked = np.hypot(m[0, 0], m[1, 0]) >= _UNDEFINED
    last = _held(np.arctan2(m[1, 0], m[0, 0]), unlocked, start[..., 2])
    # The other two come from what is left after that turn, so they make up for its noise.
    cos, sin = np.cos(last), np.sin(last)
    middle = np.arctan2(-m[2, 0], cos * m[0, 0] + sin * m[1, 0])
    first = np.arctan2(sin * m[0, 2] - cos * m[1, 2], cos * m[1, 1] - sin * m[0, 1])
    angles = np.stack([first, middle, last], axis=-1)
    twins = angles * (1, -1, 1) + math.pi
    # Two twins are as far apart as their originals, so a change of side holds for all later keys.
    steps = np.array([angles, twins]) - _after(start, angles[:-1])
    straight, crossed = (((steps + math.pi) % math.tau - math.pi) ** 2).sum(-1, keepdims=True)
    chosen = np.where(np.cumsum(crossed < straight, axis=0) % 2, twins, angles)
    return sign * _unwrapped(chosen, start)[..., np.argsort(axes)]
