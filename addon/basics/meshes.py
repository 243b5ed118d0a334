"""A mesh as arrays."""

import numpy as np
from bpy.types import Mesh

from ...solver.algebra.arrays import Floats, Ints
from ...solver.algebra.graphs import components


def mesh_arrays(mesh: Mesh) -> tuple[Floats, Ints]:
    """Its (n, 3) points and (m, 3) triangles."""
    points = np.empty(len(mesh.vertices) * 3, dtype=np.float32)
    mesh.vertices.foreach_get("co", points)
    triangles = np.empty(len(mesh.loop_triangles) * 3, dtype=np.int32)
    mesh.loop_triangles.foreach_get("vertices", triangles)
    return points.reshape(-1, 3).astype(float), triangles.reshape(-1, 3)


def island_labels(points: Floats, triangles: Ints) -> Ints:
    """A label for each point. Imported meshes are split along their seams, so weld them first."""
    points = np.nan_to_num(points, posinf=0, neginf=0)
    cells = np.rint((points - points.min(0)) * (2**20 / np.ptp(points, axis=0).max()))
    keys = cells.astype(np.int64) @ np.array([1, 2**21, 2**42], np.int64)
    welded = np.unique(keys, return_inverse=True)[1]
    a, b, c = welded[triangles].T
    edges = np.array([np.concatenate([a, b]), np.concatenate([b, c])])
    return components(edges, len(points))[welded]
