"""A copy of a mesh that is mended for cutting, and what can be asked of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bmesh
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ....solver.algebra.arrays import Flags, Floats, Ints
from ....solver.algebra.graphs import components
from ...blender.matrices import unit

_OPENING = 0.03
"""As a share of the area. A smaller hole is a flaw in a solid."""
_RAYS = ((0.9, 0.31, 0.17), (-0.23, 0.93, 0.29), (0.13, -0.37, 0.91))
"""Askew, so that they do not run along faces."""
_GRID = 2**19
"""Points closer than one part in this many of the mesh's size are one."""


@dataclass(frozen=True, eq=False)
class CleanMesh:
    points: Floats
    """(n, 3), between -1 and 1."""
    triangles: Ints
    """(m, 3)"""

    @cached_property
    def _normals(self) -> Floats:
        """Each is as long as twice its triangle's area."""
        a, b, c = self.points[self.triangles].swapaxes(0, 1)
        return np.cross(b - a, c - a)

    @cached_property
    def areas(self) -> Floats:
        return np.linalg.norm(self._normals, axis=1) / 2

    @cached_property
    def middles(self) -> Floats:
        return self.points[self.triangles].mean(axis=1)

    @cached_property
    def volumes(self) -> Floats:
        """Of the tetrahedron from the origin to each triangle, with its sign."""
        a, b, c = self.points[self.triangles].swapaxes(0, 1)
        return (np.cross(a, b) * c).sum(axis=1) / 6

    @cached_property
    def _edges(self) -> Ints:
        return np.array([self.triangles, np.roll(self.triangles, -1, axis=1)]).reshape(2, -1)

    @cached_property
    def is_closed(self) -> bool:
        """Whether it has no rim, and its faces agree on which side is out."""
        starts, ends = self._edges
        count = len(self.points)
        return np.array_equal(np.sort(starts * count + ends), np.sort(ends * count + starts))

    @cached_property
    def is_manifold(self) -> bool:
        """Whether every edge has two faces, whichever way those face."""
        low, high = np.sort(self._edges, axis=0)
        return bool((np.unique(low * len(self.points) + high, return_counts=True)[1] == 2).all())

    @cached_property
    def is_sound(self) -> bool:
        """Whether it bounds a solid, and nowhere passes through itself."""
        if not (self.is_closed and self.is_manifold):
            return False
        crossing = self.triangles[np.array(self._tree.overlap(self._tree), int).reshape(-1, 2)]
        # Rounding makes neighbours seem to cross.
        return bool((crossing[:, 0, :, None] == crossing[:, 1, None]).any(axis=(1, 2)).all())

    @cached_property
    def _rim(self) -> Ints:
        """(2, k): the edges that have a face on one side only."""
        (starts, ends), count = self._edges, len(self.points)
        return self._edges[:, ~np.isin(ends * count + starts, starts * count + ends)]

    @cached_property
    def _loops(self) -> Ints:
        """For each edge of the rim, which hole it goes round, from 0 up."""
        labels = components(self._rim, len(self.points))[self._rim[0]]
        return np.unique(labels, return_inverse=True)[1]

    @cached_property
    def is_sheet(self) -> bool:
        """As a bowl with no thickness is, and a head with holes for its eyes is not."""
        if not self._rim.size:
            return False
        swept = np.cross(*self.points[self._rim]) / 2
        openings = np.linalg.norm([np.bincount(self._loops, each) for each in swept.T], axis=0)
        return bool(openings.max() > _OPENING * self.areas.sum())

    @cached_property
    def island_labels(self) -> Ints:
        """For each triangle, from 0 up."""
        labels = components(self._edges, len(self.points))[self.triangles[:, 0]]
        return np.unique(labels, return_inverse=True)[1]

    @cached_property
    def facet_labels(self) -> Ints:
        """The same for the flat stretches of it."""
        normals, count = unit(self._normals), len(self.triangles)
        low, high = np.sort(self._edges, axis=0)
        keys = low * len(self.points) + high
        order = np.argsort(keys, kind="stable")
        pairs = np.array([order[:-1], order[1:]])[:, np.diff(keys[order]) == 0] // 3
        level = np.abs((normals[pairs[0]] * normals[pairs[1]]).sum(axis=1)) > 1 - 1e-7
        return np.unique(components(pairs[:, level], count), return_inverse=True)[1]

    @cached_property
    def _tree(self) -> Any:
        return BVHTree.FromPolygons(
            self.points.tolist(), self.triangles.tolist(), all_triangles=True
        )

    def only(self, kept: Flags) -> "CleanMesh":
        used, triangles = np.unique(self.triangles[kept], return_inverse=True)
        return CleanMesh(self.points[used], triangles.reshape(-1, 3))

    def nearest(self, points: Floats) -> Floats:
        return np.array([self._tree.find_nearest(point)[0] for point in points.tolist()])

    def layers(self, points: Floats) -> Ints:
        """How many times the faces surround each point. One in an open bowl is outside."""
        rays = [Vector(ray).normalized() for ray in _RAYS]
        rays = rays[:1] if self.is_closed else [*rays, *(-ray for ray in rays)]
        return np.array(
            [min(abs(self._winding(Vector(at), ray)) for ray in rays) for at in points.tolist()]
        )

    def capped(self) -> "CleanMesh":
        """With a fan over each hole."""
        if not self._rim.size:
            return self
        (start, end), loops = self._rim, self._loops
        hubs = np.array([np.bincount(loops, each) for each in self.points[start].T])
        fans = np.column_stack([end, start, len(self.points) + loops])
        points = np.concatenate([self.points, (hubs / np.bincount(loops)).T])
        return CleanMesh(points, np.concatenate([self.triangles, fans]))

    def solidified(self, thickness: float) -> "CleanMesh":
        """A sheet's two sides, joined along its rim."""
        normals = np.zeros_like(self.points)
        np.add.at(normals, self.triangles, unit(self._normals)[:, None])
        step, count = unit(normals) * thickness / 2, len(self.points)
        start, end = self._rim
        triangles = [
            self.triangles,
            self.triangles[:, ::-1] + count,
            np.column_stack([end, start, start + count]),
            np.column_stack([end, start + count, end + count]),
        ]
        points = np.concatenate([self.points + step, self.points - step])
        return CleanMesh(points, np.concatenate(triangles))

    def _winding(self, point: Any, ray: Any) -> int:
        count, met = 0, set()
        while True:
            point, normal, index, _ = self._tree.ray_cast(point, ray)
            if point is None or index in met:
                return count
            count += 1 if normal.dot(ray) > 0 else -1
            met.add(index)
            point += ray * 1e-5


def mend_mesh(points: Floats, triangles: Ints) -> CleanMesh:
    """Welded along seams, without loose points, collapsed faces or small holes, and facing out."""
    cells = np.rint((points + 1) * (_GRID / 2)).astype(np.int64)
    keys = cells @ np.array([1, 2**21, 2**42], np.int64)
    _, first, welded = np.unique(keys, return_index=True, return_inverse=True)
    triangles = welded[triangles]
    whole = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    mesh = CleanMesh(points[first], triangles).only(whole)
    if not mesh.is_closed:
        mesh = _orient_faces(mesh)
        mesh = mesh if mesh.is_sheet else mesh.capped()
    if mesh.volumes.sum() < 0:
        return CleanMesh(mesh.points, mesh.triangles[:, ::-1])
    return mesh


def _orient_faces(mesh: CleanMesh) -> CleanMesh:
    once = np.unique(np.sort(mesh.triangles, axis=1), axis=0, return_index=True)[1]
    editable: Any = bmesh.new()
    try:
        vertices = [editable.verts.new(point) for point in mesh.points.tolist()]
        for triangle in mesh.triangles[np.sort(once)].tolist():
            editable.faces.new([vertices[index] for index in triangle])
        editable.verts.index_update()
        editable.normal_update()
        bmesh.ops.recalc_face_normals(editable, faces=editable.faces)
        triangles = [[vertex.index for vertex in face.verts] for face in editable.faces]
    finally:
        editable.free()
    return CleanMesh(mesh.points, np.array(triangles, np.int64))
