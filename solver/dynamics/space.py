"""All that the solvers need to know of the dimension: a body's velocities and a contact's rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.planes import Plane
from ..algebra.vectors import einsum


@dataclass(frozen=True, eq=False)
class Space:
    """A Jacobian is (2 width, row, n). Arrays over bodies keep all six velocities in any space.

    A contact's rows are its normals, twist, slide and roll, in that order.
    """

    plane: Plane | None
    axes: Ints
    """Which of the six velocities a body has, the linear ones first."""
    normals: slice
    twist: slice
    slide: slice
    roll: slice
    limit_of_row: Ints
    """For each friction row, whether the limit on twist (0), slide (1) or roll (2) holds it."""

    def __deepcopy__(self, memo: object) -> Space:
        return self

    @property
    def width(self) -> int:
        return len(self.axes)

    @property
    def friction(self) -> slice:
        return slice(self.normals.stop, self.roll.stop)

    def own(self, motion: Floats) -> Floats:
        """(width, ...) from (6, ...)."""
        return motion if self.plane is None else motion.take(self.axes, 0)

    def widened(self, motion: Floats) -> Floats:
        """(6, ...) from (width, ...)."""
        if self.plane is None:
            return motion
        result = np.zeros((6, *motion.shape[1:]))
        result[self.axes] = motion
        return result

    def flat(self, vectors: Floats) -> Floats:
        """Takes the depth out of (3, ...), in place."""
        if self.plane is not None:
            vectors[self.plane.depth] = 0.0
        return vectors

    def along_rows(self, jacobian: Floats, motion: Floats, pairs: Ints) -> Floats:
        """J v, where `pairs` (2, n) picks the columns of `motion` (6, bodies)."""
        motion = self.own(motion)
        both = np.concatenate([motion.take(pairs[0], -1), motion.take(pairs[1], -1)])
        return einsum("krn,kn->rn", jacobian, both)


# Friction acts once per manifold, as in Box3D.
SOLID = Space(
    None,
    np.arange(6),
    slice(0, 4),
    slice(4, 5),
    slice(5, 7),
    slice(7, 9),
    np.array([0, 1, 1, 2, 2]),
)


@cache
def space_of(plane: Plane | None) -> Space:
    if plane is None:
        return SOLID
    axes = np.array([plane.right, plane.up, 3 + plane.depth])
    return Space(plane, axes, slice(0, 2), slice(2, 2), slice(2, 3), slice(3, 4), np.array([1, 2]))
