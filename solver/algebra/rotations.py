"""Unit quaternions (w, x, y, z) of shape (4, ...)."""

from __future__ import annotations

import numpy as np

from .arrays import Floats
from .vectors import TINY, cross, dot, length, tangents


def _product_table() -> Floats:
    """`table[k, i, j]` is the share of a[i] b[j] in (a b)[k]."""
    table = np.zeros((4, 4, 4))
    table[0, 0, 0] = 1
    for i, j, k in ((1, 2, 3), (2, 3, 1), (3, 1, 2)):
        table[0, i, i] = table[k, j, i] = -1
        table[i, 0, i] = table[i, i, 0] = table[k, i, j] = 1
    return table


_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])
_PRODUCT = _product_table()
_RELATIVE = _PRODUCT * _CONJUGATE[:, None]
_MATRIX = np.einsum("rmj,mic,j->rcij", _PRODUCT, _PRODUCT, _CONJUGATE)[1:, 1:]


def _bilinear(table: Floats, a: Floats, b: Floats) -> Floats:
    """One matrix product in place of some thirty array operations."""
    pairs = a[:, None] * b
    flat = table.reshape(-1, 16) @ pairs.reshape(16, -1)
    return flat.reshape(table.shape[:-2] + pairs.shape[2:])


def multiply(a: Floats, b: Floats) -> Floats:
    """The rotation `b` followed by `a`."""
    return _bilinear(_PRODUCT, a, b)


def relative(a: Floats, b: Floats) -> Floats:
    """`b` as seen from the frame `a`."""
    return _bilinear(_RELATIVE, a, b)


def inverse(q: Floats) -> Floats:
    return np.concatenate([q[:1], -q[1:]])


def to_matrix(q: Floats) -> Floats:
    return _bilinear(_MATRIX, q, q)


def rotate(q: Floats, v: Floats) -> Floats:
    twice = 2 * cross(q[1:], v)
    return v + q[0] * twice + cross(q[1:], twice)


def from_rotation_vector(turn: Floats) -> Floats:
    angle = length(turn) + TINY
    half = 0.5 * angle
    return np.concatenate([np.cos(half)[None], turn * (np.sin(half) / angle)])


def to_rotation_vector(q: Floats) -> Floats:
    """The shorter way round."""
    sine = length(q[1:]) + TINY
    return q[1:] * (np.copysign(2.0, q[0]) * np.arctan2(sine, np.abs(q[0])) / sine)


def turned(q: Floats, turn: Floats) -> Floats:
    """`q` followed by a rotation vector in world space."""
    result = multiply(from_rotation_vector(turn), q)
    return result / length(result)


def turn_between(start: Floats, end: Floats) -> Floats:
    """The world rotation vector that takes `start` to `end`."""
    return to_rotation_vector(multiply(end, inverse(start)))


def aligning(source: Floats, target: Floats) -> Floats:
    """The shortest rotation from one unit vector to another."""
    cosine = dot(source, target)
    axis = np.where(cosine < 1e-12 - 1, tangents(source)[0], cross(source, target))
    q = np.concatenate([(1 + cosine)[None], axis])
    return q / length(q)
