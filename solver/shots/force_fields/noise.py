"""Smooth noise from sums of waves, the same on every machine."""

from __future__ import annotations

import math
import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...algebra.arrays import Floats, Ints
from ...algebra.vectors import unit

EDDY_RMS = 0.18
"""Along each axis, as measured in Blender's turbulence."""
_OCTAVES = np.repeat([1.0, 2.0, 4.0], 6)
_FLUTTER_RATES = 2 * np.pi * np.array([[0.37], [0.93], [2.3]])


def hash_noise(index: Ints, rows: int, seed: int) -> Floats:
    """(rows, n) numbers from -1 to 1 that depend only on the seed, the row and the index."""
    mixed = (index + (np.arange(rows, dtype=np.int64)[:, None] << 32)).astype(np.uint64)
    mixed += np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return (mixed >> np.uint64(11)) / 2.0**52 - 1


def identities(names: Sequence[str]) -> Ints:
    """A number for each body that no other body can change, as it would an index."""
    seen, numbers = Counter[str](), []
    for name in names:
        numbers.append(zlib.crc32(name.encode(errors="replace"), seen[name]))
        seen[name] += 1
    return np.array(numbers, np.int64)


def waves() -> Floats:
    """(n, 5): those of turbulence, as the fields of a `Wave`."""
    numbers = hash_noise(np.arange(3 * len(_OCTAVES)), 5, 0).reshape(5, 3, -1)
    wave_vectors = unit(numbers[:3]) * _OCTAVES * (4.0 + numbers[3])
    heights = EDDY_RMS / _OCTAVES / math.sqrt(math.fsum(1 / _OCTAVES**2) / 2)
    return np.c_[wave_vectors.reshape(3, -1).T, np.pi * numbers[4].ravel(), np.tile(heights, 3)]


def gusts(who: Ints, seed: int) -> Floats:
    """(n, 6): the fields of each one's `Gust`, in seconds and so alike at any frame rate."""
    phases, pace = hash_noise(who, 6, seed).reshape(2, 3, -1)
    return np.concatenate([_FLUTTER_RATES * (1 + 0.3 * pace), np.pi * phases]).T
