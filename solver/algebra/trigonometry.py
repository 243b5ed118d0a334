"""Sines and angles of arrays, as series. NumPy's own vary with its build and the processor."""

from __future__ import annotations

import math

import numpy as np

from .arrays import Floats

_PI_HEAD, _PI_TAIL = 3.1415926534682512, 1.2154201013012384e-10
"""The head has 33 bits, so that its multiples are exact."""
_SINE = [(-1) ** n / math.factorial(2 * n + 1) for n in range(10, -1, -1)]
_COSINE = [(-1) ** n / math.factorial(2 * n) for n in range(10, -1, -1)]
_ARCTANGENT = [(-1) ** n / (2 * n + 1) for n in range(10, -1, -1)]


def sin_cos(angle: Floats) -> tuple[Floats, Floats]:
    half_turns = np.rint(angle / math.pi)
    rest = angle - half_turns * _PI_HEAD - half_turns * _PI_TAIL
    rest *= abs(rest) < 2  # An angle too large to have any phase left.
    sign, square = 1 - 2 * abs(half_turns - 2 * np.rint(half_turns / 2)), rest * rest
    return sign * rest * _series(_SINE, square), sign * _series(_COSINE, square)


def arctan2(y: Floats, x: Floats) -> Floats:
    rise, run = abs(y), abs(x)
    tangent = np.minimum(rise, run) / np.maximum(np.maximum(rise, run), math.ulp(0.0))
    for _ in range(2):  # Each halves the angle.
        tangent /= 1 + np.sqrt(1 + tangent * tangent)
    angle = 4 * tangent * _series(_ARCTANGENT, tangent * tangent)
    angle = abs((rise > run) * (math.pi / 2) - angle)
    return np.copysign((x < 0) * math.pi - angle, y)


def _series(coefficients: list[float], x: Floats) -> Floats:
    """Horner's rule, from the highest power down."""
    result = coefficients[0] * x
    for coefficient in coefficients[1:-1]:
        result += coefficient
        result *= x
    return result + coefficients[-1]
