"""The triangles that an object shows in a 3D or a 2D scene, for measuring it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...solver.algebra.arrays import Floats, Ints
from ...solver.algebra.planes import Plane
from ..blender import matrices
from ..blender.errors import SceneError
from ..blender.images import image_of
from ..blender.meshes import read_evaluated_mesh
from ..blender.object_types import GEOMETRY_TYPES, has_geometry
from ..blender.planar_geometry import PlanarGeometryReader
from ..blender.scene_settings import plane_of

Triangles = tuple[Floats, Ints]
"""Points (n, 3) in world space, and triangles (m, 3)."""


def is_cut_by_alpha(obj: Object) -> bool:
    return image_of(obj) is not None


def planar_triangles(obj: Object, depsgraph: Depsgraph, plane: Plane) -> Triangles | None:
    """None if it shows nothing. A closed line counts as filled, and a stroke as a ribbon."""
    evaluated: Any = obj.evaluated_get(depsgraph)
    try:
        drawn = PlanarGeometryReader(depsgraph).read(obj) if has_geometry(obj) else None
    except SceneError:  # A blank layer is no fault in a figure or a vehicle.
        return None
    if drawn is None:
        return None
    world, lines = np.array(evaluated.matrix_world), drawn.lines
    points, corners = matrices.transform(world, drawn.points), np.zeros((0, 3, 3))
    if drawn.radii is not None:
        widths = drawn.radii[lines] * np.median(matrices.scales(world))
        corners = _ribbons(points[lines], widths, np.eye(3)[plane.depth])
    elif len(lines) and (np.bincount(lines.ravel()) % 2 == 0).all():
        middles = np.broadcast_to(points[lines].mean((0, 1)), (len(lines), 1, 3))
        corners = np.concatenate([points[lines], middles], 1)
    added = len(points) + np.arange(3 * len(corners)).reshape(-1, 3)
    return np.concatenate([points, corners.reshape(-1, 3)]), np.concatenate(
        [drawn.triangles, added]
    )


def _ribbons(ends: Floats, radii: Floats, depth: Floats) -> Floats:
    """(2 n, 3, 3), from segments (n, 2, 3)."""
    aside = matrices.unit(np.cross(ends[:, 1] - ends[:, 0], depth))[:, None] * radii[..., None]
    quads = np.concatenate([ends + aside, (ends - aside)[:, ::-1]], 1)
    return np.concatenate([quads[:, :3], quads[:, [2, 3, 0]]])


@dataclass(frozen=True, eq=False)
class ObjectMesh:
    obj: Object
    points: Floats
    """(n, 3), in scene units."""
    corners: Floats
    """(triangles, 3, 3)"""
    areas: Floats

    @cached_property
    def middle(self) -> Floats:
        return self.areas @ self.corners.mean(axis=1) / self.areas.sum()

    def span(self, direction: Floats) -> tuple[float, float]:
        along = self.points @ direction
        return float(along.min()), float(along.max())


def object_mesh(obj: Object, depsgraph: Depsgraph) -> ObjectMesh | None:
    """With its modifiers. None if it has no faces."""
    plane = plane_of(depsgraph.scene)
    found = planar_triangles(obj, depsgraph, plane) if plane else _faces_of(obj, depsgraph)
    if found is None:
        return None
    points, triangles = found
    corners = points[triangles]
    a, b, c = corners.swapaxes(0, 1)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    if not 0 < areas.sum() < np.inf:
        return None
    used = np.bincount(triangles.ravel(), minlength=len(points)) > 0
    return ObjectMesh(obj, points[used], corners, areas)


def _faces_of(obj: Object, depsgraph: Depsgraph) -> Triangles | None:
    if obj.type not in GEOMETRY_TYPES:
        return None
    evaluated = obj.evaluated_get(depsgraph)
    own = read_evaluated_mesh(evaluated)
    return matrices.transform(np.array(evaluated.matrix_world), own.points), own.triangles
