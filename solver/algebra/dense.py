"""Small dense problems in plain floats, since LAPACK's last bits differ from build to build."""

from __future__ import annotations

import math
from itertools import combinations
from operator import mul

import numpy as np

from .arrays import Floats

_MOST_SWEEPS = 40
_ROUNDING = 2.0**-52
_RANK_CUT = 1e-9
"""Of the largest singular value: smaller ones count as zero."""


def principal_axes(tensor: Floats) -> tuple[Floats, Floats]:
    """Of a symmetric (3, 3): the ascending moments, and their axes as right-handed columns."""
    (xx, _, _), (xy, yy, _), (xz, yz, zz) = tensor.tolist()
    moments, products = [xx, yy, zz], [yz, xz, xy]
    axes = [(1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)]
    for _ in range(_MOST_SWEEPS):
        if not any(products):
            break
        # Jacobi's method: a turn about axis k clears the product of the other two.
        for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            shared, products[k] = products[k], 0.0
            if abs(shared) <= _ROUNDING * min(abs(moments[i]), abs(moments[j])):
                continue
            cos, sin, tan = _jacobi_turn(moments[i], moments[j], shared)
            moments[i] -= tan * shared
            moments[j] += tan * shared
            on_i, on_j = products[j], products[i]
            products[j], products[i] = cos * on_i - sin * on_j, sin * on_i + cos * on_j
            (a, b, c), (d, e, f) = axes[i], axes[j]
            axes[i] = cos * a - sin * d, cos * b - sin * e, cos * c - sin * f
            axes[j] = sin * a + cos * d, sin * b + cos * e, sin * c + cos * f
    i, j, k = sorted(range(3), key=moments.__getitem__)
    last = axes[k] if (i + 1) % 3 == j else [0.0 - each for each in axes[k]]
    columns = np.array([*axes[i], *axes[j], *last]).reshape(3, 3).T.copy()
    return np.array([moments[i], moments[j], moments[k]], float), columns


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
            cos, sin, _ = _jacobi_turn(squares[i], squares[j], shared)
            for rows in (vectors, turns):
                pairs = list(zip(rows[i], rows[j], strict=True))
                rows[i] = [cos * a - sin * b for a, b in pairs]
                rows[j] = [sin * a + cos * b for a, b in pairs]
            squares[i], squares[j] = _dot(vectors[i], vectors[i]), _dot(vectors[j], vectors[j])
            settled = False
        if settled:
            break
    return turns


def _jacobi_turn(first: float, second: float, shared: float) -> tuple[float, float, float]:
    """The cosine, sine and tangent of the least turn that makes a symmetric 2 x 2 diagonal."""
    ratio = (second - first) / (2 * shared)
    tan = math.copysign(1.0, ratio) / (abs(ratio) + math.sqrt(ratio * ratio + 1))
    cos = 1 / math.sqrt(tan * tan + 1)
    return cos, tan * cos, tan


def _dot(a: list[float], b: list[float]) -> float:
    return math.fsum(map(mul, a, b))
