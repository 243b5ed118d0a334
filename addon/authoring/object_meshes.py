"""The triangles that an object shows in a 3D or a 2D scene, for measuring it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...solver.algebra.arrays import Floats
from ...solver.algebra.grouping import marked
from ...solver.algebra.planes import Plane
from ..blender import matrices
from ..blender.errors import SceneError
from ..blender.image_outlines import image_of
from ..blender.meshes import read_evaluated_mesh
from ..blender.object_types import GEOMETRY_TYPES, has_geometry
from ..blender.planar_geometry import PlanarGeometryReader
from ..blender.scene_settings import plane_of
from ..blender.tri_mesh import NO_TRIANGLES, TriMesh, join_meshes


@dataclass(frozen=True, eq=False)
class ObjectMesh(TriMesh):
    obj: Object
    data: Any = None
    """The evaluated mesh, where `points` are its vertices."""

    @cached_property
    def middle(self) -> Floats:
        return self.areas @ self.middles / self.areas.sum()


def object_mesh(obj: Object, depsgraph: Depsgraph) -> ObjectMesh | None:
    """In world space, with its modifiers and without loose vertices. None if it has no faces."""
    if plane := plane_of(depsgraph.scene):
        shown = planar_triangles(obj, depsgraph, plane)
    elif obj.type in GEOMETRY_TYPES:
        own = read_evaluated_mesh(evaluated := obj.evaluated_get(depsgraph))
        shown = TriMesh(
            matrices.transform(np.array(evaluated.matrix_world), own.points), own.triangles
        )
    else:
        return None
    used = marked(shown.triangles, len(shown.points))
    mesh = ObjectMesh(shown.points[used], (used.cumsum() - 1)[shown.triangles], obj)
    return mesh if 0 < mesh.areas.sum() < np.inf else None


def is_cut_by_alpha(obj: Object) -> bool:
    return image_of(obj) is not None


def planar_triangles(obj: Object, depsgraph: Depsgraph, plane: Plane) -> TriMesh:
    """In world space. A closed line counts as filled, and a stroke as a ribbon."""
    if not has_geometry(obj):
        return NO_TRIANGLES
    try:
        drawn = PlanarGeometryReader(depsgraph).read(obj)
    except SceneError:  # A blank layer is no fault in a ragdoll or a vehicle.
        return NO_TRIANGLES
    world, lines = np.array(obj.evaluated_get(depsgraph).matrix_world), drawn.lines
    points, corners = matrices.transform(world, drawn.points), np.zeros((0, 3, 3))
    if drawn.radii is not None:
        widths = drawn.radii[lines] * np.median(matrices.scales(world))
        corners = _ribbons(points[lines], widths, np.eye(3)[plane.depth])
    elif len(lines) and (np.bincount(lines.ravel()) % 2 == 0).all():
        middles = np.broadcast_to(points[lines].mean((0, 1)), (len(lines), 1, 3))
        corners = np.concatenate([points[lines], middles], 1)
    added = TriMesh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
    return join_meshes([TriMesh(points, drawn.triangles), added])


def _ribbons(ends: Floats, radii: Floats, depth: Floats) -> Floats:
    """(2 n, 3, 3), from segments (n, 2, 3)."""
    aside = matrices.unit(np.cross(ends[:, 1] - ends[:, 0], depth))[:, None] * radii[..., None]
    quads = np.concatenate([ends + aside, (ends - aside)[:, ::-1]], 1)
    return np.concatenate([quads[:, :3], quads[:, [2, 3, 0]]])
