"""Slide A towards B until they meet, by conservative advancement (Brian Mirtich, 1996).

A separating plane cannot be crossed sooner than its gap closes, so each round jumps that far.
"""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.vectors import dot
from .kernel import Axis, Kernel
from .library import Library
from .parts import Placed


def advance(
    kernel: Kernel,
    library: Library,
    a: Placed,
    b: Placed,
    axis: Axis,
    *,
    index: Ints,
    motion: Floats,
    depth: Floats,
    tolerance: Floats,
    horizon: Floats,
    enough: Floats,
    rounds: int,
) -> Floats:
    """How far along `motion` each pair got, with `axis` updated to that place.

    The pairs in `index` stop within `tolerance` of overlapping by `depth`, once they have passed
    each other, or at the fraction `horizon`.
    """
    time = np.zeros(len(a))
    for _ in range(rounds):
        room = axis.separation[index] + depth[index]
        closing = dot(axis.normal, motion)[index]
        going = (
            (room > tolerance[index]) & (closing > 1e-12 * room) & (time[index] < horizon[index])
        )
        index = index[going]
        if not len(index):
            break
        time[index] = np.minimum(time[index] + room[going] / closing[going], horizon[index])
        moved = a.select(index).moved(motion.take(index, -1) * time[index])
        hint = axis.normal.take(index, -1)
        axis.replace(index, kernel.axis_near(library, moved, b.select(index), enough[index], hint))
    return time
