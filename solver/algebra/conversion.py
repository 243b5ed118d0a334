"""Between NumPy's arrays, which scripts and set-up use, and the values of kernels."""

from __future__ import annotations

from typing import Any

import numpy as np

from .arrays import Floats
from .vec import Mat, Quat, Vec


def vec(numbers: Any) -> Vec:
    return Vec(*map(float, numbers.tolist() if isinstance(numbers, np.ndarray) else numbers))


def quat(numbers: Any) -> Quat:
    return Quat(*map(float, numbers.tolist() if isinstance(numbers, np.ndarray) else numbers))


def axes_from(matrix: Floats) -> Mat:
    """From a rotation matrix, whose columns they are."""
    x, y, z = matrix.T.tolist()
    return Mat(Vec(*x), Vec(*y), Vec(*z))


def array_of(whole: Vec | Quat) -> Floats:
    if isinstance(whole, Quat):
        return np.array([whole.w, whole.x, whole.y, whole.z])
    return np.array([whole.x, whole.y, whole.z])


def matrix_of(axes: Mat) -> Floats:
    return np.array([array_of(axes.x), array_of(axes.y), array_of(axes.z)]).T
