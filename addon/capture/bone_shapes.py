"""The collision shape of a ragdoll part, in its body's frame."""

from typing import Any

import numpy as np

from ...solver import Box3, Capsule, ConvexHull, Sphere
from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..basics.errors import SceneError
from ..basics.meshes import numbers_of
from ..properties.access import tumble_of
from .nodes import Node
from .primitives import Fit


def bone_shape(node: Node, stretch: Floats) -> Fit:
    """`stretch` (3, 3) takes the bone's coordinates to its body's."""
    settings = tumble_of(node.owner).collider
    placed = stretch @ np.array(settings.rotation.to_matrix())
    offset = stretch @ np.array(settings.offset[:])
    if settings.shape == "HULL" and len(settings.points):
        return Fit(ConvexHull(_corners(node, settings) @ placed.T), offset)
    across, along, deep = sizes = matrices.scales(placed)
    rotation = matrices.to_quaternions(matrices.rotation_part(placed))
    if settings.shape in ("BOX", "HULL"):  # A hull that was never fitted fills its size.
        return Fit(Box3(tuple(np.array(settings.size[:]) * sizes / 2)), offset, rotation)
    if settings.shape == "SPHERE":
        return Fit(Sphere(settings.radius * np.cbrt(sizes.prod())), offset)
    radius = settings.radius * np.sqrt(across * deep)
    return Fit(Capsule(radius, max(settings.length * along / 2 - radius, 0.0)), offset, rotation)


def _corners(node: Node, settings: Any) -> Floats:
    corners = numbers_of(settings.points, "co", 3, np.float32).astype(float)
    if not np.isfinite(corners).all() or np.linalg.matrix_rank(corners - corners[0], 1e-6) < 3:
        raise SceneError(
            f"The hull of {node.label} is flat. Fit the ragdoll again, or choose another shape"
        )
    return corners * np.array(settings.size[:])
