"""Times and values between frames."""

import numpy as np

from ...solver.algebra.arrays import Floats

MOST_KEYS_A_FRAME = 90
"""Blender merges keys that are within a hundredth of a frame."""


def between(values: Floats, places: Floats) -> Floats:
    """Rows of `values`, blended in a line at fractional places."""
    low = np.floor(places).astype(int)
    share = (places - low).reshape(-1, *[1] * (values.ndim - 1))
    return values[low] + share * (values[np.minimum(low + 1, len(values) - 1)] - values[low])


def divided(times: Floats, counts: Floats) -> Floats:
    """The times, with each gap cut into equal parts: its count, rounded up."""
    parts = np.maximum(np.ceil(counts), 1)
    ends = np.concatenate([[0], np.cumsum(parts)])
    return np.interp(np.arange(ends[-1] + 1), ends, times)
