"""Boxes, spheres, capsules, cylinders and cones: from points, and back to points."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ....solver import Box3, Capsule, Cone, ConvexHull, Cylinder, Shape3, Sphere
from ....solver.algebra import rotations
from ....solver.algebra.arrays import IDENTITY, ZERO, Floats, Ints, Quaternion, Vector, Y
from ...authoring.vector_math import spread_directions
from ...blender import matrices
from ...blender.tri_mesh import TriMesh

_ON_SURFACE = 0.005
"""How far a vertex may lie off a round surface, in radii."""
_FACETS = {"BOX": 0.001, "SPHERE": 0.07, "CAPSULE": 0.07, "CYLINDER": 0.021, "CONE": 0.021}
"""How far the faces may lie inside the true surface, in radii. This admits an icosphere of 42
vertices and a cylinder of 16 sides; anything coarser is taken to be angular on purpose."""
_AXES = (2, 1, 0)
"""In order of preference: Blender's own primitives stand along Z."""
_DIRECTIONS = spread_directions(120).T[[0, 2, 1]]
_CELLS = 20_000
_SIDES = 32
"""A round shape's flats then lie within 1% of its radius."""


class FittedShape(NamedTuple):
    """A shape placed in its body's frame."""

    shape: Shape3
    offset: Vector = ZERO
    rotation: Quaternion = IDENTITY


@dataclass(frozen=True)
class _Round:
    """A sphere, capsule, cylinder or cone that points along `sign` times an axis."""

    kind: str
    centre: Floats
    axis: int
    radius: float
    reach: float
    """From the centre to either end."""
    sign: int = 1

    @property
    def _core(self) -> float:
        """Half the length of a capsule's straight part, in radii."""
        return max(self.reach / self.radius - 1, 0.0) if self.kind == "CAPSULE" else 0.0

    def fit(self) -> FittedShape:
        if self.kind == "SPHERE":
            return FittedShape(Sphere(self.radius), self.centre)
        rotation = rotations.aligning(np.array(Y), np.eye(3)[self.axis] * self.sign)
        shape: Any = {"CAPSULE": Capsule, "CYLINDER": Cylinder, "CONE": Cone}[self.kind]
        half_height = self._core * self.radius if self.kind == "CAPSULE" else self.reach
        return FittedShape(shape(self.radius, half_height), self.centre, rotation)

    def _standard(self, points: Floats) -> Floats:
        """The points as if this had radius 1, stood along Y and, if flat-ended, reached 1."""
        length = self.radius if self.kind in ("SPHERE", "CAPSULE") else self.reach
        order = [(self.axis + step) % 3 for step in (2, 0, 1)]
        return (points - self.centre)[:, order] / (self.radius, length * self.sign, self.radius)

    def depth(self, points: Floats) -> Floats:
        x, y, z = self._standard(points).T
        out = np.hypot(x, z)
        if self.kind == "CYLINDER":
            return np.minimum(1 - np.abs(y), 1 - out)
        if self.kind == "CONE":
            return np.minimum(1 + y, (1 - y) / 2 - out)
        return 1 - np.hypot(out, np.maximum(np.abs(y) - self._core, 0))

    def is_hull_of(self, points: Floats) -> bool:
        smooth = self.kind in ("SPHERE", "CAPSULE")
        # A few points rule out most dense meshes.
        for some in (points[:: 1 + len(points) // 200], points):
            depth = self.depth(some)
            if depth.min() < -_ON_SURFACE or (smooth and depth.max() > _ON_SURFACE):
                return False
        x, y, z = _DIRECTIONS
        if smooth:
            extent = 1 + self._core * np.abs(y)
        elif self.kind == "CYLINDER":
            extent = np.hypot(x, z) + np.abs(y)
        else:
            extent = np.maximum(np.hypot(x, z) - y, y)
        standard = self._standard(points)
        return all(
            (standard @ direction).max() > wanted - _FACETS[self.kind]
            for direction, wanted in zip(_DIRECTIONS.T, extent, strict=True)
        )


def bounds(points: Floats) -> tuple[Floats, Floats]:
    """The middle, and half the size."""
    low, high = points.min(axis=0), points.max(axis=0)
    return (low + high) / 2, (high - low) / 2


def _distance_from_axis(offsets: Floats, axis: int) -> Floats:
    return np.hypot(offsets[:, axis - 1], offsets[:, axis - 2])


def _candidates(points: Floats) -> Iterator[_Round]:
    centre, half = bounds(points)
    yield _Round("SPHERE", centre, 2, (size := np.linalg.norm(points - centre, axis=1).max()), size)
    # With an odd number of sides the axis misses the middle of the bounds, but not the mean.
    distinct = np.unique(points @ (1, math.pi, math.e), return_index=True)[1]
    mean = points[distinct].mean(axis=0)
    for axis in _AXES:
        for across in (centre, mean):
            middle = np.where(np.arange(3) == axis, centre, across)
            radius = _distance_from_axis(points - middle, axis).max()
            for kind in ("SPHERE", "CYLINDER", "CAPSULE", "CONE"):
                yield _Round(kind, middle, axis, radius, half[axis])
            yield _Round("CONE", middle, axis, radius, half[axis], -1)


def recognise_primitive(points: Floats, triangles: Ints | None = None) -> FittedShape | None:
    """The primitive that is these points' convex hull, if one is.

    With `triangles`, they must also be its whole surface: a cup or a pipe is no cylinder.
    """
    centre, half = bounds(points)
    standard, found = (points - centre) / half, None
    corners = standard[(np.abs(standard) > 1 - _FACETS["BOX"]).all(axis=1)]
    is_box = len(set(((corners > 0) @ (1, 2, 4)).tolist())) == 8
    rounds = (each for each in _candidates(points) if each.is_hull_of(points))
    if not is_box and (found := next(rounds, None)) is None:
        return None
    fit = found.fit() if found else FittedShape(Box3(half), centre)
    if triangles is None:
        return fit
    mesh = TriMesh(standard, triangles)
    depth = found.depth(centre + mesh.middles * half) if found else 1 - np.abs(mesh.middles).max(1)
    if depth.max() >= _FACETS[found.kind if found else "BOX"]:
        return None
    # One that faces in is a room, which holds things.
    mesh = mesh.welded(_CELLS)
    return fit if mesh.is_closed and mesh.volumes.sum() > 0 else None


def fit_primitive(kind: str, points: Floats) -> FittedShape:
    """The primitive of this kind that fits the points' bounds."""
    centre, half = bounds(points)
    if kind == "BOX":
        return FittedShape(Box3(half), centre)
    if kind == "SPHERE":
        return FittedShape(Sphere(float(half.max())), centre)
    if kind == "CAPSULE":
        axis = next(axis for axis in _AXES if half[axis] > half.max() * (1 - 1e-5))
    else:
        # The bounds of a cylinder as long as it is wide do not tell its axis.
        for found in _candidates(points):
            if found.kind == kind and found.is_hull_of(points):
                return found.fit()
        unlike = [abs(math.log(half[axis - 1] / half[axis - 2])) for axis in range(3)]
        axis = next(axis for axis in _AXES if unlike[axis] < min(unlike) + 1e-5)
    offsets = points - centre
    width, upper = _distance_from_axis(offsets, axis), offsets[:, axis] > 0
    sign = -1 if kind == "CONE" and width[upper].max() > width[~upper].max() * 1.001 else 1
    return _Round(kind, centre, axis, max(half[axis - 1], half[axis - 2]), half[axis], sign).fit()


def hull_points(placed: Any, sides: int = _SIDES) -> Floats:
    """(n, 3), whose hull is a convex `shape` with its `offset` and `rotation`."""
    turn = matrices.from_quaternions(matrices.unit(np.array(placed.rotation, float)))
    return _local_hull_points(placed.shape, sides) @ turn.T + np.array(placed.offset)


def _local_hull_points(shape: Shape3, sides: int) -> Floats:
    if isinstance(shape, Box3):
        return np.array(list(product((-1, 1), repeat=3))) * np.array(shape.half)
    if isinstance(shape, ConvexHull):
        return np.asarray(shape.points, float)
    assert isinstance(shape, Sphere | Capsule | Cylinder | Cone)
    half = 0.0 if isinstance(shape, Sphere) else shape.half_height
    if isinstance(shape, Sphere | Capsule):
        arc = np.linspace(0, np.pi / 2, sides // 4 + 1)
        radii, heights = shape.radius * np.cos(arc), half + shape.radius * np.sin(arc)
        radii, heights = np.tile(radii, 2), np.concatenate([heights, -heights])
    else:
        radii = np.array([shape.radius, shape.radius * isinstance(shape, Cylinder)])
        heights = np.array([-half, half])
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    rings = np.broadcast_arrays(radii * np.cos(angles), heights, radii * np.sin(angles))
    return np.stack(rings, axis=-1).reshape(-1, 3)
