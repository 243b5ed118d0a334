"""The triangles that an object shows in a 3D or a 2D scene, for measuring it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from bpy.types import Depsgraph, Object

from ...solver.algebra import vectors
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


@dataclass(frozen=True, eq=False)
class ObjectMesh:
    obj: Object
    points: Floats
    """(n, 3), in scene units."""
    triangles: Ints
    areas: Floats
    data: Any = None
    """The evaluated mesh, where `points` are its vertices."""

    @classmethod
    def of(cls, obj: Object, points: Floats, triangles: Ints, data: Any = None) -> Self:
        a, b, c = points.T.take(triangles.T, 1).swapaxes(0, 1)
        return cls(obj, points, triangles, vectors.length(vectors.cross(b - a, c - a)) / 2, data)

    @cached_property
    def corners(self) -> Floats:
        """(triangles, 3, 3)"""
        return self.points[self.triangles]

    @cached_property
    def middle(self) -> Floats:
        return self.areas @ self.corners.mean(axis=1) / self.areas.sum()

    def span(self, direction: Floats) -> tuple[float, float]:
        along = self.points @ direction
        return float(along.min()), float(along.max())


def object_mesh(obj: Object, depsgraph: Depsgraph) -> ObjectMesh | None:
    """In world space, with its modifiers and without loose vertices. None if it has no faces."""
    if plane := plane_of(depsgraph.scene):
        if (drawn := planar_triangles(obj, depsgraph, plane)) is None:
            return None
        points, triangles = drawn
    elif obj.type in GEOMETRY_TYPES:
        own = read_evaluated_mesh(evaluated := obj.evaluated_get(depsgraph))
        points = matrices.transform(np.array(evaluated.matrix_world), own.points)
        triangles = own.triangles
    else:
        return None
    used = np.bincount(triangles.ravel(), minlength=len(points)) > 0
    mesh = ObjectMesh.of(obj, points[used], (used.cumsum() - 1)[triangles])
    return mesh if 0 < mesh.areas.sum() < np.inf else None


def sample_by_area(areas: Floats, count: int) -> Ints:
    """So many triangles, each as often as its share of the area."""
    return np.searchsorted(areas.cumsum(), (np.arange(count) + 0.5) / count * areas.sum())


def is_cut_by_alpha(obj: Object) -> bool:
    return image_of(obj) is not None


def planar_triangles(obj: Object, depsgraph: Depsgraph, plane: Plane) -> Triangles | None:
    """None if it shows nothing. A closed line counts as filled, and a stroke as a ribbon."""
    try:
        drawn = PlanarGeometryReader(depsgraph).read(obj) if has_geometry(obj) else None
    except SceneError:  # A blank layer is no fault in a ragdoll or a vehicle.
        return None
    if drawn is None:
        return None
    world, lines = np.array(obj.evaluated_get(depsgraph).matrix_world), drawn.lines
    points, corners = matrices.transform(world, drawn.points), np.zeros((0, 3, 3))
    if drawn.radii is not None:
        widths = drawn.radii[lines] * np.median(matrices.scales(world))
        corners = _ribbons(points[lines], widths, np.eye(3)[plane.depth])
    elif len(lines) and (np.bincount(lines.ravel()) % 2 == 0).all():
        middles = np.broadcast_to(points[lines].mean((0, 1)), (len(lines), 1, 3))
        corners = np.concatenate([points[lines], middles], 1)
    added = len(points) + np.arange(3 * len(corners)).reshape(-1, 3)
    return np.vstack([points, corners.reshape(-1, 3)]), np.vstack([drawn.triangles, added])


def _ribbons(ends: Floats, radii: Floats, depth: Floats) -> Floats:
    """(2 n, 3, 3), from segments (n, 2, 3)."""
    aside = matrices.unit(np.cross(ends[:, 1] - ends[:, 0], depth))[:, None] * radii[..., None]
    quads = np.concatenate([ends + aside, (ends - aside)[:, ::-1]], 1)
    return np.concatenate([quads[:, :3], quads[:, [2, 3, 0]]])
