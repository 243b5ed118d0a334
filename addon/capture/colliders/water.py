"""The space that water fills."""

from typing import Any

import numpy as np

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.geometry import Geometry

_LEVEL = 0.85
"""A mesh is only a surface if this share of its area faces up, or down."""


def under_surface(geometry: Geometry, settings: Any, to_world: Floats, up: int) -> Geometry | None:
    """For a mesh that is only water's surface: the corners of all below its mean height.

    `to_world` (3, 3) takes its coordinates to the world's axes, in scene units.
    """
    seen = geometry.transformed(matrices.compose(to_world, np.zeros(3)))
    facing = seen.normals[:, up]
    if abs(facing.sum()) <= _LEVEL * 2 * seen.areas.sum():
        return None
    top = seen.points.copy()
    top[:, up] = facing @ seen.middles[:, up] / facing.sum()
    depth = settings.fluid_depth if settings.use_fluid_depth else np.ptp(top, axis=0).max()
    corners = np.vstack([top, top - np.eye(3)[up] * depth])
    return Geometry(corners @ np.linalg.inv(to_world).T, geometry.triangles[:0])
