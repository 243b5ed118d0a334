"""Measure a vehicle's body with rays. X is forward, Y left and Z up."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ....solver.algebra.arrays import Floats, Vector
from ...blender.tri_mesh import TriMesh

DOWN = (0.0, 0.0, -1.0)
_LEVEL = 0.8
"""The least upward share of a floor's normal."""
_MOST_LAYERS = 16


class Bodywork:
    def __init__(self, mesh: TriMesh) -> None:
        self.mesh = mesh
        self.low: Floats = mesh.points.min(axis=0)
        self.high: Floats = mesh.points.max(axis=0)
        self.size: Floats = self.high - self.low
        self._tree: Any = BVHTree.FromPolygons(mesh.points.tolist(), mesh.triangles.tolist())

    def distance(self, start: Vector, direction: Vector) -> float:
        """To the first surface that way, or infinity."""
        found = self._tree.ray_cast(tuple(start), tuple(direction))[3]
        return math.inf if found is None else found

    def top(self, x: float, y: float) -> float:
        """The height that is seen from above, or minus infinity."""
        above = float(self.high[2] + self.size[2])
        return above - self.distance((x, y, above), DOWN)

    def half_width(self, x: float, z: float) -> float:
        """As seen from the left. It is 0 where there is nothing."""
        beside = float(self.high[1] + self.size[1])
        return max(beside - self.distance((x, beside, z), (0.0, -1.0, 0.0)), 0.0)

    def floors(self, x: float, y: float) -> Iterator[float]:
        """The heights of all that faces up there, from the top down."""
        height = float(self.high[2] + self.size[2])
        for _ in range(_MOST_LAYERS):
            place, normal, _, _ = self._tree.ray_cast((x, y, height), DOWN)
            if place is None:
                return
            if normal.z > _LEVEL:
                yield place.z
            height = place.z - 1e-3 * self.size[2]

    def heights(self, xs: Floats, ys: Floats) -> Floats:
        """(xs, ys): its top on a grid."""
        return np.array([[self.top(x, y) for y in ys.tolist()] for x in xs.tolist()])
