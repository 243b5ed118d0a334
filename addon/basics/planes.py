"""The plane of a 2D scene."""

from typing import Any

from ...solver import PLANES
from ...solver.algebra.planes import Plane


def plane_of(scene: Any) -> Plane | None:
    """None for a 3D scene."""
    world = scene.tumble
    return PLANES.get(world.plane) if world.dimensions == "2D" else None
