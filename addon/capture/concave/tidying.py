"""Mend what is amiss in a mesh, in a copy of it."""

from typing import Any

import bmesh
import numpy as np

from ....solver.algebra.arrays import Floats, Ints
from .surface import Surface

_GRID = 2**19
"""Points closer than one part in this many of the mesh's size are one."""


def tidied(points: Floats, triangles: Ints) -> Surface:
    """Welded along seams, without loose points, collapsed faces or small holes, and facing out."""
    cells = np.rint((points + 1) * (_GRID / 2)).astype(np.int64)
    keys = cells @ np.array([1, 2**21, 2**42], np.int64)
    _, first, welded = np.unique(keys, return_index=True, return_inverse=True)
    triangles = welded[triangles]
    whole = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    surface = Surface(points[first], triangles).only(whole)
    if not surface.is_closed:
        surface = _facing_one_way(surface)
        surface = surface if surface.is_sheet else surface.capped()
    if surface.volumes.sum() < 0:
        return Surface(surface.points, surface.triangles[:, ::-1])
    return surface


def _facing_one_way(surface: Surface) -> Surface:
    once = np.unique(np.sort(surface.triangles, axis=1), axis=0, return_index=True)[1]
    mesh: Any = bmesh.new()
    try:
        corners = [mesh.verts.new(point) for point in surface.points.tolist()]
        for triangle in surface.triangles[np.sort(once)].tolist():
            mesh.faces.new([corners[index] for index in triangle])
        mesh.verts.index_update()
        mesh.normal_update()
        bmesh.ops.recalc_face_normals(mesh, faces=mesh.faces)
        triangles = [[corner.index for corner in face.verts] for face in mesh.faces]
    finally:
        mesh.free()
    return Surface(surface.points, np.array(triangles, np.int64))
