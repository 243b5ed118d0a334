"""The plane of a 2D scene."""

from typing import Any

import numpy as np

from ...solver import PLANES
from ...solver.algebra.arrays import Floats
from ...solver.algebra.planes import Plane


def plane_of(scene: Any) -> Plane | None:
    """None for a 3D scene."""
    world = scene.tumble
    return PLANES.get(world.plane) if world.dimensions == "2D" else None


def felt_gravity(scene: Any, gravity: Floats) -> Floats:
    """What of (..., 3) acts on the scene's bodies."""
    felt = np.array(gravity, float)
    if (plane := plane_of(scene)) is None:
        return felt
    if plane.name == "XY" and not scene.tumble.top_down:
        # Blender's own gravity lies along the depth here, and would move nothing.
        felt[..., 1] = np.where(felt[..., :2].any(axis=-1), felt[..., 1], felt[..., 2])
    felt[..., plane.depth] = 0.0
    return felt
