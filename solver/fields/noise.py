"""Smooth noise from sums of waves, the same on every machine."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.vectors import unit

EDDY_RMS = 0.18
"""Along each axis, as measured in Blender's turbulence."""
_OCTAVES = np.repeat([1.0, 2.0, 4.0], 6)
_FLUTTER_RATES = 2 * np.pi * np.array([[0.37], [0.93], [2.3]])


def scatter(index: Ints, rows: int, seed: int) -> Floats:
    """(rows, n) numbers from -1 to 1 that depend only on the seed, the row and the index."""
    mixed = (index + (np.arange(rows, dtype=np.int64)[:, None] << 32)).astype(np.uint64)
    mixed += np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return (mixed >> np.uint64(11)) / 2.0**52 - 1


def _waves() -> tuple[Floats, Floats, Floats]:
    numbers = scatter(np.arange(3 * len(_OCTAVES)), 5, 0).reshape(5, 3, -1)
    wave_vectors = unit(numbers[:3]) * _OCTAVES * (4.0 + numbers[3])
    heights = EDDY_RMS / _OCTAVES / np.sqrt((_OCTAVES**-2).sum() / 2)
    return wave_vectors.reshape(3, -1).T, np.pi * numbers[4].reshape(-1, 1), heights


_WAVE_VECTORS, _PHASES, _HEIGHTS = _waves()


def eddies(points: Floats) -> Floats:
    """(3, n): a vector that changes over about a unit of distance, with finer detail."""
    waves = np.sin((_WAVE_VECTORS @ points + _PHASES).astype(np.float32))
    return _HEIGHTS @ waves.reshape(3, len(_HEIGHTS), -1)


def flutter(index: Ints, time: float, seed: int) -> Floats:
    """(n,) from -1 to 1: gusts, in seconds and so alike at any frame rate."""
    phases, pace = scatter(index, 6, seed).reshape(2, 3, -1)
    return np.sin(_FLUTTER_RATES * (1 + 0.3 * pace) * time + np.pi * phases).mean(0)
