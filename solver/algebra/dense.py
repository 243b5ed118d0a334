"""Small dense problems in plain floats, since LAPACK's last bits differ from build to build."""

from __future__ import annotations

import math
from itertools import combinations
from operator import mul

import numpy as np

from . import eigen
from .arrays import Floats
from .conversion import array_of, axes_from, matrix_of

_MOST_SWEEPS = 40
_ROUNDING = 2.0**-52
_RANK_CUT = 1e-9
"""Of the largest singular value: smaller ones count as zero."""


def principal_axes(tensor: Floats) -> tuple[Floats, Floats]:
    """Of a symmetric (3, 3): the ascending moments, and their axes as right-handed columns."""
    moments, axes = eigen.principal_axes(axes_from(tensor))
    return array_of(moments), matrix_of(axes)


def least_squares(matrix: Floats, wanted: Floats) -> Floats:
    """The shortest x (n, k) that brings `matrix` (m, n) times x nearest to `wanted` (m, k)."""
    result = np.zeros((matrix.shape[1], wanted.shape[1]))
    scale = float(np.abs(matrix).max(initial=0.0))
    if scale == 0 or not result.size:
        return result
    wide = matrix.shape[0] < matrix.shape[1]
    vectors = (np.asarray(matrix if wide else matrix.T, float) / scale).tolist()
    turns = _orthogonalise(vectors)
    squares = [_dot(each, each) for each in vectors]
    least, targets = _RANK_CUT * _RANK_CUT * max(squares), wanted.T.tolist()
    for vector, turn, square in zip(vectors, turns, squares, strict=True):
        if square <= least:
            continue
        left, right = (turn, vector) if wide else (vector, turn)
        result += np.array(right)[:, None] * [_dot(left, each) / square for each in targets]
    return result / scale


def _orthogonalise(vectors: list[list[float]]) -> list[list[float]]:
    """One-sided Jacobi, in place. Returns how much of each old vector is in each new one."""
    turns: list[list[float]] = np.eye(len(vectors)).tolist()
    squares = [_dot(each, each) for each in vectors]
    noise = _ROUNDING * _ROUNDING * max(squares)
    for _ in range(_MOST_SWEEPS):
        settled = True
        for i, j in combinations(range(len(vectors)), 2):
            if min(squares[i], squares[j]) <= noise:
                continue
            shared = _dot(vectors[i], vectors[j])
            if abs(shared) <= 2 * _ROUNDING * math.sqrt(squares[i] * squares[j]):
                continue
            cos, sin, _ = eigen.jacobi_turn(squares[i], squares[j], shared)
            for rows in (vectors, turns):
                pairs = list(zip(rows[i], rows[j], strict=True))
                rows[i] = [cos * a - sin * b for a, b in pairs]
                rows[j] = [sin * a + cos * b for a, b in pairs]
            squares[i] = _dot(vectors[i], vectors[i])
            squares[j] = _dot(vectors[j], vectors[j])
            settled = False
        if settled:
            break
    return turns


def _dot(a: list[float], b: list[float]) -> float:
    return math.fsum(map(mul, a, b))
