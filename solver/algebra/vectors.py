"""Vectors of shape (3, ...) and matrices of shape (3, 3, ...).

Sums are taken in a fixed order, which BLAS, `np.einsum` and `np.sum` do not promise.
"""

from __future__ import annotations

import numpy as np

from .arrays import Floats

TINY = 1e-30
"""Keeps a division by a vanishing length finite."""

NEXT = np.array([1, 2, 0])
PREVIOUS = np.array([2, 0, 1])
"""Round the three axes, or a triangle's corners."""


def dot(a: Floats, b: Floats) -> Floats:
    result = a[0] * b[0]
    for axis in range(1, len(a)):
        result += a[axis] * b[axis]
    return result


def total(a: Floats) -> Floats:
    """The sum along the last axis, which must not be empty."""
    return a.cumsum(-1)[..., -1]


def cross(a: Floats, b: Floats) -> Floats:
    """Several times quicker than `np.cross` on small batches."""
    return a.take(NEXT, 0) * b.take(PREVIOUS, 0) - a.take(PREVIOUS, 0) * b.take(NEXT, 0)


def length(a: Floats) -> Floats:
    return np.sqrt(dot(a, a))


def unit(a: Floats) -> Floats:
    """A zero vector stays zero."""
    return a / (length(a) + TINY)


def clamp(value: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """`np.clip` without its overhead."""
    return np.minimum(np.maximum(value, low), high)


def apply(matrix: Floats, a: Floats) -> Floats:
    return apply_transposed(matrix.swapaxes(0, 1), a)


def apply_transposed(matrix: Floats, a: Floats) -> Floats:
    return dot(_widened(matrix, a.ndim + 1), a)


def product(a: Floats, b: Floats) -> Floats:
    return transposed_product(a.swapaxes(0, 1), b)


def transposed_product(a: Floats, b: Floats) -> Floats:
    return dot(_widened(a, b.ndim)[:, :, None], _widened(b, a.ndim))


def _widened(matrix: Floats, ndim: int) -> Floats:
    """With as many batch axes as it takes to have `ndim` in all."""
    return matrix[(slice(None), slice(None)) + (None,) * (ndim - matrix.ndim)]


def tangents(normal: Floats) -> tuple[Floats, Floats]:
    """Two unit vectors that make a right-handed frame with `normal` (Duff et al. 2017)."""
    x, y, z = normal
    sign = np.copysign(1.0, z)
    scale = -1.0 / (sign + z)
    shear = x * y * scale
    first = np.array([1.0 + sign * x * x * scale, sign * shear, -sign * x])
    return first, np.array([shear, sign + y * y * scale, -y])
