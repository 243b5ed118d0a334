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
    refine: Callable[[Library, Placed, Placed, Floats, Floats], Axis] | None = None
    """`axis` for a kernel that searches, and gains from a hint at the normal. Zero is no hint."""

    def axis_near(
        self, library: Library, a: Placed, b: Placed, enough: Floats, hint: Floats
    ) -> Axis:
        if self.refine is None:
            return self.axis(library, a, b, enough)
        return self.refine(library, a, b, enough, hint)
