"""What passes between the narrow phase and its kernels.

A kernel has two halves, as in Jolt. The first finds the axis that best separates each pair, and is
all that sweeps and queries need. The second finds the contact points along a given axis.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..algebra.arrays import Floats, Ints
from ..algebra.batches import Batch
from .library import Library
from .parts import Placed


@dataclass
class Axis(Batch):
    normal: Floats
    """From A to B."""
    separation: Floats
    """Along the normal, negative in overlap. Never more than the true distance."""
    witness: Floats
    """Where A is round, its nearest point to B."""

    def replace(self, index: Ints, other: Axis) -> None:
        self.normal[:, index], self.witness[:, index] = other.normal, other.witness
        self.separation[index] = other.separation


@dataclass
class Points(Batch):
    pair: Ints
    position: Floats
    """On A's surface."""
    separation: Floats


@dataclass(frozen=True)
class Kernel:
    axis: Callable[[Library, Placed, Placed, Floats], Axis]
    """Its last argument is a distance beyond which any separating axis will do."""
    points: Callable[[Library, Placed, Placed, Axis, Floats], Points]
    """Its last argument is each pair's slop."""
