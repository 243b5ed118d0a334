"""Conjugate gradients, for sparse systems too large to eliminate."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .arrays import Floats
from .vectors import TINY


def conjugate_gradients(
    matrix: Callable[[Floats], Floats],
    scale: Floats,
    wanted: Floats,
    guess: Floats,
    tolerance: Floats,
    most_steps: int,
) -> Floats:
    """x such that `matrix(x)` is within `tolerance` of `wanted`.

    `scale` is about the inverse of the diagonal. Where it is zero, x stays at its guess.
    """
    solution, residual = guess.copy(), wanted - matrix(guess)
    tolerance = np.where(scale > 0, np.maximum(tolerance, 1e-7 * np.abs(wanted).max()), np.inf)
    direction, last = np.zeros_like(solution), 1.0
    for _ in range(most_steps):
        if (np.abs(residual) <= tolerance).all():
            break
        scaled = residual * scale
        size = float(np.vdot(residual, scaled))
        direction = scaled + direction * (size / last)
        change, last = matrix(direction), size
        step = size / (np.vdot(direction, change) + TINY)
        solution += step * direction
        residual -= step * change
    return solution
