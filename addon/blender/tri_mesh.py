"""Points and triangles, and what follows from them: areas, edges, islands and volume."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...solver.algebra import vectors
from ...solver.algebra.arrays import Flags, Floats, Ints
from ...solver.algebra.graphs import components
from .matrices import is_mirrored, transform, unit

_COPLANAR = 1 - 1e-6


@dataclass(frozen=True, eq=False)
class TriMesh:
    points: Floats
    """(n, 3)"""
    triangles: Ints
    """(m, 3)"""

    @cached_property
    def corners(self) -> Floats:
        """(m, 3, 3)"""
        return self.points[self.triangles]

    @cached_property
    def middles(self) -> Floats:
        return self.corners.mean(axis=1)

    @cached_property
    def normals(self) -> Floats:
        """Each is as long as twice its triangle's area."""
        a, b, c = self.points.T.take(self.triangles.T, 1).swapaxes(0, 1)
        return vectors.cross(b - a, c - a).T

    @cached_property
    def areas(self) -> Floats:
        return vectors.length(self.normals.T) / 2

    @cached_property
    def volumes(self) -> Floats:
        """Of the tetrahedron from the origin to each triangle, with its sign."""
        return (self.normals * self.points[self.triangles[:, 0]]).sum(axis=1) / 6

    @cached_property
    def volume(self) -> float:
        """Negative if it faces in."""
        return float(self.volumes.sum())

    @cached_property
    def centre(self) -> Floats:
        """Of its volume."""
        return 0.75 * self.volumes @ self.middles / self.volume

    @cached_property
    def edges(self) -> Ints:
        """(2, 3 m): the start and the end of each triangle's sides in turn."""
        return np.array([self.triangles, np.roll(self.triangles, -1, 1)], np.int64).reshape(2, -1)

    @cached_property
    def twins(self) -> Ints:
        """For each edge, the first that joins the same two points, which may be itself."""
        keys = np.array([len(self.points), 1]) @ np.sort(self.edges, axis=0)
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        return first[which]

    @cached_property
    def level_edges(self) -> Flags:
        """Those whose triangle faces the same way as their twin's."""
        normals = unit(self.normals).repeat(3, axis=0)
        return (normals * normals[self.twins]).sum(axis=1) > _COPLANAR

    @cached_property
    def is_closed(self) -> bool:
        """Whether it has no rim, and its faces agree on which side is out."""
        (starts, ends), count = self.edges, len(self.points)
        return np.array_equal(np.sort(starts * count + ends), np.sort(ends * count + starts))

    @cached_property
    def island_labels(self) -> Ints:
        """A label for each point, whatever seams there are."""
        welded = _weld(np.nan_to_num(self.points, posinf=0, neginf=0), 2**20)[1]
        return components(welded[self.edges], len(self.points))[welded]

    @cached_property
    def same_places(self) -> Ints:
        """For each point, the first that is where it is."""
        if not len(self.points) or not np.ptp(self.points, axis=0).any():
            return np.zeros(len(self.points), int)
        first, which = _weld(self.points, 2**20)
        return first[which]

    def span(self, direction: Floats) -> tuple[float, float]:
        along = self.points @ direction
        return float(along.min()), float(along.max())

    def thickness(self, direction: Floats) -> float:
        """As a share of its size."""
        return float(np.ptp(self.corners @ direction) / np.ptp(self.corners, axis=(0, 1)).max())

    def area_facing(self, direction: Floats) -> float:
        """As seen along a direction, with what is hidden."""
        return float(np.abs(self.normals @ direction).sum() / 2)

    def transformed(self, matrix: Floats) -> Self:
        """In the precision that it has, and still facing out."""
        points = transform(matrix, self.points).astype(self.points.dtype)
        step = -1 if is_mirrored(matrix) else 1
        return replace(self, points=points, triangles=self.triangles[:, ::step])

    def only(self, kept: Flags | Ints) -> Self:
        """Some of its triangles, and the points that they use."""
        used, triangles = np.unique(self.triangles[kept], return_inverse=True)
        return replace(self, points=self.points[used], triangles=triangles.reshape(-1, 3))

    def welded(self, cells: int) -> Self:
        """Imported meshes are split along their seams. Triangles that collapse are left out."""
        first, which = _weld(self.points, cells)
        triangles = which[self.triangles]
        whole = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
        return replace(self, points=self.points[first], triangles=triangles).only(whole)


def _weld(points: Floats, cells: int) -> tuple[Ints, Ints]:
    """On a grid so many cells across: the first point in each used cell, and each point's cell."""
    places = np.rint((points - points.min(0)) * (cells / np.ptp(points, axis=0).max()))
    keys = places.astype(np.int64) @ np.array([1, 2**21, 2**42], np.int64)
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


NO_TRIANGLES = TriMesh(np.zeros((0, 3)), np.zeros((0, 3), int))


def join_meshes(meshes: Sequence[TriMesh]) -> TriMesh:
    if not meshes:
        return NO_TRIANGLES
    starts = np.cumsum([0, *(len(each.points) for each in meshes[:-1])]).tolist()
    triangles = [each.triangles + start for each, start in zip(meshes, starts, strict=True)]
    return TriMesh(np.concatenate([each.points for each in meshes]), np.concatenate(triangles))


def sample_by_size(sizes: Floats, count: int) -> Ints:
    """So many indices, each as often as its share of the whole."""
    return np.searchsorted(sizes.cumsum(), (np.arange(count) + 0.5) / count * sizes.sum())
