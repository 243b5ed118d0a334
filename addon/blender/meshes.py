"""A mesh, or any other of Blender's collections, as arrays."""

from dataclasses import dataclass, replace
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...solver.algebra.arrays import Floats, Ints
from .matrices import is_mirrored, transform
from .tri_mesh import TriMesh


@dataclass(frozen=True, eq=False)
class MeshArrays(TriMesh):
    loops: Ints
    """Every face's vertices in a row. Unlike the triangles, these stay as a face bends."""

    def has_faces_of(self, other: "MeshArrays") -> bool:
        return self.loops is other.loops or (
            len(self.points) == len(other.points) and np.array_equal(self.loops, other.loops)
        )


EMPTY_MESH = MeshArrays(np.zeros((0, 3), np.float32), np.zeros((0, 3), np.int32), np.zeros(0, int))


def read_array(items: Any, name: str, width: int, kind: type = np.float32) -> Any:
    flat: Any = np.empty(len(items) * width, dtype=kind)
    items.foreach_get(name, flat)
    return flat.reshape(-1, width)


def read_matrices(items: Any, name: str) -> Floats:
    """(items, 4, 4), in single precision. Blender stores columns."""
    return read_array(items, name, 16).reshape(-1, 4, 4).swapaxes(1, 2)


def points_of(mesh: Any) -> Floats:
    """(n, 3). Attributes are much quicker to read, but a mesh in Edit Mode does not list these."""
    own = mesh.attributes.get("position")
    source = (own.data, "vector") if own else (mesh.vertices, "co")
    return read_array(*source, 3)


def corners_of(mesh: Any) -> Ints:
    """Every face's vertices in a row."""
    own = mesh.attributes.get(".corner_vert")
    source = (own.data, "value") if own else (mesh.loops, "vertex_index")
    return read_array(*source, 1, np.int32)[:, 0]


def points_and_triangles(mesh: Mesh) -> tuple[Floats, Ints]:
    """Its (n, 3) points and (m, 3) triangles."""
    arrays = _read_mesh(mesh, EMPTY_MESH)
    return arrays.points.astype(float), arrays.triangles


def new_mesh(name: str, source: TriMesh) -> Any:
    mesh: Any = bpy.data.meshes.new(name)
    mesh.from_pydata(source.points.tolist(), [], source.triangles.tolist())
    return mesh


def box_corners(obj: Object, matrix: Any = None) -> Floats:
    """(8, 3): of its bounds, in the world or through another matrix."""
    through = obj.matrix_world if matrix is None else matrix
    return transform(np.array(through), np.array(obj.bound_box))


def read_evaluated_mesh(evaluated: Object, like: MeshArrays = EMPTY_MESH) -> MeshArrays:
    """If its faces are those of `like`, it shares that one's triangles."""
    data: Any = evaluated.data
    # On an instance, `to_mesh` frees any that a script made of its instancer, and Blender crashes.
    if evaluated.type == "MESH" and not data.is_editmode:
        return _read_mesh(data, like)
    mesh = evaluated.to_mesh()
    try:
        return EMPTY_MESH if mesh is None else _read_mesh(mesh, like)
    finally:
        evaluated.to_mesh_clear()


def _read_mesh(mesh: Any, like: MeshArrays) -> MeshArrays:
    if not mesh.vertices:
        return EMPTY_MESH
    points = points_of(mesh)
    if not mesh.loops:
        return replace(EMPTY_MESH, points=points)
    corners = corners_of(mesh)
    if len(points) == len(like.points) and np.array_equal(corners, like.loops):
        return replace(like, points=points)
    triangles = corners[read_array(mesh.loop_triangles, "loops", 3, np.int32)]
    return MeshArrays(points, triangles, corners)


def joined_mesh(name: str, placed: list[tuple[Any, Floats]]) -> Mesh:
    """A new one of several, each through its (4, 4) matrix, with their materials."""
    whole: Any = bmesh.new()
    slots: dict[Any, int] = {}
    try:
        for mesh, matrix in placed:
            own = [slots.setdefault(each, len(slots)) for each in mesh.materials[:] or [None]]
            part = mesh.copy()
            part.transform(Matrix(matrix.tolist()))
            if is_mirrored(matrix):
                part.flip_normals()
            used = read_array(part.polygons, "material_index", 1, np.int32)[:, 0]
            part.polygons.foreach_set("material_index", np.take(own, used, mode="clip").tolist())
            whole.from_mesh(part)
            bpy.data.meshes.remove(part)
        joined: Any = bpy.data.meshes.new(name)
        for material in slots:
            joined.materials.append(material)
        whole.to_mesh(joined)
    finally:
        whole.free()
    return joined


def convex_hull_mesh(points: Floats) -> MeshArrays:
    mesh: Any = bmesh.new()
    try:
        points = np.unique(points.astype(np.float32), axis=0)
        bmesh.ops.convex_hull(mesh, input=[mesh.verts.new(point) for point in points.tolist()])
        mesh.verts.index_update()
        triangles = mesh.calc_loop_triangles()
        faces = np.array([[loop.vert.index for loop in face] for face in triangles])
    finally:
        mesh.free()
    return MeshArrays(points, faces, faces.ravel())


def set_materials(mesh: Any, materials: list[Any]) -> None:
    """Slot by slot, since clearing them would put every face in the first."""
    for slot, material in enumerate(materials[: len(mesh.materials)]):
        mesh.materials[slot] = material
    for material in materials[len(mesh.materials) :]:
        mesh.materials.append(material)
