"""A copy of a mesh that is mended for cutting, and what can be asked of it."""

from functools import cached_property
from typing import Any

import bmesh
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ....solver.algebra.arrays import Floats, Ints
from ....solver.algebra.graphs import components
from ....solver.algebra.grouping import spans, split_by
from ....solver.algebra.planes import wedge
from ...blender.matrices import unit
from ...blender.tri_mesh import TriMesh

_OPENING = 0.03
"""As a share of the area. A smaller hole is a flaw in a solid."""
_RAYS = ((0.9, 0.31, 0.17), (-0.23, 0.93, 0.29), (0.13, -0.37, 0.91))
"""Askew, so that they do not run along faces."""
_FEW_RAYS, _MANY_RAYS = 16, 64
_STEP = 1e-5
"""Takes a ray past the face that it has met."""
_GRID = 2**19
"""Points closer than one part in this many of the mesh's size are one."""


class CleanMesh(TriMesh):
    """Its points are between -1 and 1."""

    @cached_property
    def is_sound(self) -> bool:
        """Whether it bounds a solid, and nowhere passes through itself."""
        if not (self.is_closed and (np.bincount(self.twins)[self.twins] == 2).all()):
            return False
        crossing = self.triangles[np.array(self._tree.overlap(self._tree), int).reshape(-1, 2)]
        # Rounding makes neighbours seem to cross.
        return bool((crossing[:, 0, :, None] == crossing[:, 1, None]).any(axis=(1, 2)).all())

    @cached_property
    def is_oriented(self) -> bool:
        """Whether neighbouring faces agree on which side is out."""
        keys = np.array([len(self.points), 1]) @ self.edges
        return len(np.unique(keys)) == len(keys)

    @cached_property
    def _rim(self) -> Ints:
        """(2, k): the edges that have a face on one side only."""
        (starts, ends), count = self.edges, len(self.points)
        return self.edges[:, ~np.isin(ends * count + starts, starts * count + ends)]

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
    def islands(self) -> list[Ints]:
        """The triangles of each."""
        return split_by(self.island_labels[self.triangles[:, 0]])

    @cached_property
    def facets(self) -> list[Ints]:
        """The triangles of each flat stretch."""
        pairs = np.array([np.arange(len(self.twins)), self.twins])[:, self.level_edges] // 3
        return split_by(components(pairs, len(self.triangles)))

    @cached_property
    def _tree(self) -> Any:
        return BVHTree.FromPolygons(
            self.points.tolist(), self.triangles.tolist(), all_triangles=True
        )

    def nearest(self, points: Floats) -> Floats:
        return np.array([self._tree.find_nearest(point)[0] for point in points.tolist()])

    def nearest_triangles(self, points: Floats) -> Ints:
        return np.array([self._tree.find_nearest(point)[2] for point in points.tolist()], int)

    @cached_property
    def solid_volume(self) -> float:
        """Of a closed mesh. Where it overlaps itself it counts once."""
        # A few rays show whether it does, which is seldom.
        return self.volume - (self._surplus(_FEW_RAYS) and self._surplus(_MANY_RAYS))

    def _surplus(self, rays_across: int) -> float:
        """What its signed volume counts too often, as a square grid of rays measures it."""
        ray = unit(np.array(_RAYS[0]))
        axes = np.array([across := unit(np.cross(ray, _RAYS[1])), np.cross(ray, across), ray])
        seen = self.points @ axes.T
        cell = np.ptp(seen, axis=0) / rays_across
        corners = ((seen - seen.min(axis=0)) / cell - 0.5)[self.triangles]
        first = np.ceil(corners[..., :2].min(axis=1)).astype(int)
        counts = np.ceil(corners[..., :2].max(axis=1)).astype(int) - first
        places, faces = spans(np.zeros(len(first), int), counts.prod(axis=1))
        rays = (first[faces] + np.column_stack(np.divmod(places, counts[faces, 1]))) @ (1, 1j)
        spokes = corners[faces, :, :2] @ (1, 1j) - rays[:, None]
        weights = wedge(np.roll(spokes, -1, 1), np.roll(spokes, -2, 1))
        hits = (weights > 0).all(axis=1) | (weights < 0).all(axis=1)
        weights, rays = weights[hits], rays[hits]
        depths = (weights * corners[faces[hits], :, 2]).sum(axis=1) / weights.sum(axis=1)
        order = np.lexsort((depths, rays.real, rays.imag))
        layers = -np.sign(weights[order, 0]).cumsum()[:-1]
        return float((layers - (layers != 0)) @ np.diff(depths[order]) * cell.prod())

    def layers(self, points: Floats) -> Ints:
        """How many times the faces surround each point. One in an open bowl is outside."""
        rays = [Vector(ray).normalized() for ray in _RAYS]
        rays = rays[:1] if self.is_closed else [*rays, *(-ray for ray in rays)]
        return np.array(
            [min(abs(self._winding(Vector(at), ray)) for ray in rays) for at in points.tolist()]
        )

    def reaches(self, starts: Floats, ways: Floats) -> Floats:
        """How far it is from points on the surface to the next face, or 0 if there is none."""
        rays = zip((starts + ways * _STEP).tolist(), ways.tolist(), strict=True)
        return np.array([self._tree.ray_cast(*ray)[3] or 0.0 for ray in rays])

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
        np.add.at(normals, self.triangles, unit(self.normals)[:, None])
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
            point += ray * _STEP


def mend_mesh(points: Floats, triangles: Ints) -> CleanMesh:
    """Welded along seams, without loose points, collapsed faces or small holes, and facing out."""
    mesh = CleanMesh(points, triangles).welded(_GRID)
    if not mesh.is_closed:
        mesh = mesh if mesh.is_oriented else _orient_faces(mesh)
        mesh = mesh if mesh.is_sheet else mesh.capped()
    if mesh.volume < 0:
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
