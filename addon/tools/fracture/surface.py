"""An object's shown mesh: as a solid to cut, and as the source of its pieces' attributes."""

from typing import Any

import numpy as np
from bpy.types import Material, Mesh, Object

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.attributes import Attribute, copy_active_layers, read_attributes
from ...blender.errors import SceneError
from ...blender.meshes import new_mesh, points_and_triangles, read_array
from ...blender.tri_mesh import TriMesh, join_meshes
from ...capture.colliders.primitives import bounds
from ...capture.concave.clean_mesh import CleanMesh, mend_mesh
from .solids import Solid, boolean, lumps

_OWN = (".", "position", "sharp_face", "custom_normal")
_THINNEST = 1e-4
"""In halves of its size."""
_ASKEW = np.array([0.13, 0.07, 1.0])
"""Which way is up in a cut face's UVs. No upright or level face looks along it."""


class Surface:
    """It is cut in a space where it has its true proportions, and lies between -1 and 1."""

    def __init__(self, obj: Object, mesh: Any) -> None:
        self._obj, self._mesh = obj, mesh
        own, world = TriMesh(*points_and_triangles(mesh)), np.array(obj.matrix_world)
        if not abs(np.linalg.det(world)) > 0:
            raise SceneError(f'The scale of "{obj.name}" is zero. Give it a size', obj)
        if not 0 < own.areas.sum() < np.inf:
            raise self._open()
        middle, half = bounds(own.corners.reshape(-1, 3) @ world[:3, :3].T)
        self.to_standard = matrices.compose(world[:3, :3], -middle)
        self._half_size = float(half.max())
        self.to_standard[:3] /= self._half_size
        self._to_own = np.linalg.inv(self.to_standard)
        self._shown = CleanMesh(matrices.transform(self.to_standard, own.points), own.triangles)
        self._loops = read_array(mesh.loop_triangles, "loops", 3, np.int32)
        self._faces = read_array(mesh.loop_triangle_polygons, "value", 1, np.int32)[:, 0]
        self._normals = read_array(mesh.corner_normals, "vector", 3)
        self._layers = {
            name: each
            for name, each in read_attributes(mesh).items()
            if each.domain != "EDGE" and not name.startswith(_OWN)
        }
        self._uv_scales = {
            name: self._uv_scale(each.values)
            for name, each in self._layers.items()
            if name in mesh.uv_layers
        }

    def _open(self) -> SceneError:
        return SceneError(
            f'"{self._obj.name}" is not closed, so it has no inside to cut. '
            "Fill its holes and delete any inner faces, or give it thickness with Solidify",
            self._obj,
        )

    def solid(self) -> Solid:
        """With its seams welded, its small holes covered and its overlaps merged."""
        mended = mend_mesh(self._shown.points, self._shown.triangles)
        parts = lumps(Solid.of(mended, is_cut=False)) if mended.is_closed else []
        solid = Solid.of(join_meshes(parts), is_cut=False)
        if solid.volume <= _THINNEST * mended.areas.sum() / 2:
            raise self._open()
        return solid if solid.is_sound else boolean(solid)

    def centre_of(self, piece: Solid) -> Floats:
        """In the object's own space."""
        return matrices.transform(self._to_own, piece.centre)

    def volume_of(self, pieces: list[Solid]) -> float:
        """In the scene's units."""
        return sum(each.volume for each in pieces) * self._half_size**3

    def mesh_of(self, piece: Solid, origin: Floats, materials: list[Any], inside: Material) -> Mesh:
        """In the object's own space, less `origin`. Its cut faces take the material `inside`."""
        placed = piece.transformed(self._to_own)
        mesh = new_mesh(self._obj.name, TriMesh(placed.points - origin, placed.triangles))
        for material in materials:
            mesh.materials.append(material)
        corners, is_cut = piece.points[placed.triangles], piece.is_cut

        # Each corner reads from one triangle of the original: on the outside, the one it lies in.
        sources = np.empty((len(corners), 3), int)
        sources[~is_cut] = self._shown.nearest_triangles(piece.middles[~is_cut])[:, None]
        sources[is_cut] = self._shown.nearest_triangles(piece.points)[placed.triangles[is_cut]]
        weights = _barycentric(corners, self._shown.corners[sources])
        loops = self._loops[sources]

        def blended(values: Floats) -> Floats:
            return np.einsum("tcs,tcsk->tck", weights, values)

        for name, (kind, domain, values) in self._layers.items():
            if domain == "FACE":
                taken = values[self._faces[sources[:, 0]]]
            else:
                near = values[loops if domain == "CORNER" else self._shown.triangles[sources]]
                taken = blended(near) if values.dtype == np.float32 else near[:, :, 0]
            if name in self._uv_scales:
                taken[is_cut] = _flat_uvs(corners[is_cut]) * self._uv_scales[name]
            # A vertex on a welded seam may have a value on each side.
            own = "FACE" if domain == "FACE" else "CORNER"
            Attribute(kind, own, taken.astype(values.dtype)).write(mesh, name)
        if not self._uv_scales:
            flat = _flat_uvs(corners) / 2 * is_cut[:, None, None]
            mesh.uv_layers.new().uv.foreach_set("vector", flat.ravel())
        copy_active_layers(self._mesh, mesh)

        slots = read_array(mesh.polygons, "material_index", 1, np.int32)[:, 0]
        slots = np.where(is_cut, materials.index(inside), slots)
        mesh.polygons.foreach_set("material_index", slots)
        facing = (self._shown.normals[sources[:, 0]] * piece.normals).sum(axis=1)
        was_inward = (facing < 0) != matrices.is_mirrored(self.to_standard)
        normals = blended(self._normals[loops]) * np.where(was_inward, -1, 1)[:, None, None]
        normals[is_cut] = placed.normals[is_cut, None]
        mesh.polygons.foreach_set("use_smooth", ~is_cut)
        mesh.normals_split_custom_set(matrices.unit(normals).reshape(-1, 3).tolist())
        return mesh

    def _uv_scale(self, uvs: Floats) -> float:
        """That gives a texture the size on the inside that it has outside."""
        a, b, c = (uvs[self._loops] @ (1, 1j)).T
        area = np.abs(((b - a).conj() * (c - a)).imag).sum() / 2
        return float(np.sqrt(area / self._shown.areas.sum())) or 0.5


def _barycentric(points: Floats, triangles: Floats) -> Floats:
    """(..., 3) weights for (..., 3) points, each taken to be in its (..., 3, 3) triangle."""
    spokes = triangles - points[..., None, :]
    areas = np.cross(np.roll(spokes, -1, -2), np.roll(spokes, -2, -2))
    weights = np.maximum((areas * areas.sum(-2, keepdims=True)).sum(-1), 1e-300)
    return weights / weights.sum(-1, keepdims=True)


def _flat_uvs(corners: Floats) -> Floats:
    """(n, 3, 2): each of (n, 3, 3) triangles as seen from straight ahead."""
    normals = matrices.unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    right = matrices.unit(np.cross(_ASKEW, normals))
    return corners @ np.stack([right, np.cross(normals, right)], axis=-1)
