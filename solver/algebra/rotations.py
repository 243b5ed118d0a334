"""Unit quaternions (w, x, y, z) of shape (4, ...)."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .arrays import Floats
from .trigonometry import arctan2, sin_cos
from .vectors import TINY, length, tangents


def _components(array: Floats) -> Any:
    """Plain floats for a single item, which are far quicker and give the same bits."""
    return array.tolist() if array.ndim == 1 else array.astype(float, copy=False)


def multiply(a: Floats, b: Floats) -> Floats:
    """The rotation `b` followed by `a`."""
    (aw, ax, ay, az), (bw, bx, by, bz) = _components(a), _components(b)
    return np.array(
        [
            aw * bw - ax * bx - ay * by - az * bz,
            aw * bx + ax * bw + (ay * bz - az * by),
            aw * by + ay * bw + (az * bx - ax * bz),
            aw * bz + az * bw + (ax * by - ay * bx),
        ],
        float,
    )


def relative(a: Floats, b: Floats) -> Floats:
    """`b` as seen from the frame `a`."""
    return multiply(inverse(a), b)


def inverse(q: Floats) -> Floats:
    result = -q
    result[0] = q[0]
    return result


def to_matrix(q: Floats) -> Floats:
    w, *axis = _components(q)
    x, y, z = axis
    shared, result = w * w - x * x - y * y - z * z, np.empty((3, 3, *q.shape[1:]))
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        twice = 2 * axis[k]
        even, odd = 2 * axis[i] * axis[j], w * twice
        result[i, j], result[j, i], result[k, k] = even - odd, even + odd, shared + twice * axis[k]
    return result


def rotate(q: Floats, v: Floats) -> Floats:
    (w, x, y, z), (vx, vy, vz) = _components(q), _components(v)
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    return np.array(
        [
            vx + w * tx + (y * tz - z * ty),
            vy + w * ty + (z * tx - x * tz),
            vz + w * tz + (x * ty - y * tx),
        ],
        float,
    )


def from_rotation_vector(turn: Floats) -> Floats:
    angle = length(np.asarray(turn, float)) + TINY
    sine, cosine = sin_cos(0.5 * angle)
    return np.concatenate([cosine[None], turn * (sine / angle)])


def to_rotation_vector(q: Floats) -> Floats:
    """The shorter way round."""
    q = np.asarray(q, float)
    sine = length(q[1:]) + TINY
    return q[1:] * (np.copysign(2.0, q[0]) * arctan2(sine, abs(q[0])) / sine)


def turned(q: Floats, turn: Floats) -> Floats:
    """`q` followed by a rotation vector in world space."""
    result = multiply(from_rotation_vector(turn), q)
    return result / length(result)


def turn_between(start: Floats, end: Floats) -> Floats:
    """The world rotation vector that takes `start` to `end`."""
    return to_rotation_vector(multiply(end, inverse(start)))


def aligning(source: Floats, target: Floats) -> Floats:
    """The shortest rotation from one unit vector to another."""
    (sx, sy, sz), (tx, ty, tz) = _components(source), _components(target)
    cosine = sx * tx + sy * ty + sz * tz
    w, x, y, z = 1 + cosine, sy * tz - sz * ty, sz * tx - sx * tz, sx * ty - sy * tx
    opposed = cosine < 1e-12 - 1
    if opposed is False:  # One pair, in plain floats.
        size = math.sqrt(w * w + x * x + y * y + z * z)
        return np.array([w / size, x / size, y / size, z / size])
    q = np.array([w, *np.where(opposed, tangents(source)[0], [x, y, z])])
    return q / length(q)
