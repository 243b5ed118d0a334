"""The motion that a deforming mesh gives to its contacts, beyond that of its body."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats
from ..algebra.vectors import NEXT, TINY, apply, apply_transposed, cross, dot, length
from ..collision.library import Library
from ..collision.manifolds import Manifolds
from ..collision.parts import Parts
from .constraints import ROWS
from .space import SOLID


def surface_flow(library: Library, parts: Parts, manifolds: Manifolds) -> Floats:
    """(3, point + 1, n): the velocity under each point, and then the spin about the normal."""
    flow = np.zeros((3, SOLID.normals.stop + 1, len(manifolds)))
    index = parts.deforms[manifolds.parts[1]].nonzero()[0]
    if not len(index):
        return flow
    meshes, part = library.meshes, manifolds.parts[1, index]
    vertex = meshes.triangles[:, manifolds.triangle[:, index]]
    corners, velocities = meshes.vertices[:, vertex], meshes.velocities[:, vertex]
    matrix = parts.matrix.take(part, -1)[:, :, None]
    offset = manifolds.position[:, 1][..., index] - parts.position[:, None, part]
    arms = corners - apply_transposed(matrix, offset)[:, None]
    edges = corners.take(NEXT, 1) - corners
    normal = cross(edges[:, 0], edges[:, 1])
    # Each corner's share is the area across from it.
    shares = dot(cross(arms, arms.take(NEXT, 1)), normal[:, None])[NEXT]
    shares = np.maximum(shares, 0.0) + TINY
    flow[:, :-1, index] = apply(matrix, (velocities * (shares / shares.sum(0))).sum(1))
    # Stokes: the flow around a triangle's rim is twice its spin times its area.
    around = 0.5 * dot(velocities + velocities.take(NEXT, 1), edges).sum(0)
    spin = normal * (around / (length(normal) ** 2 + TINY))
    flow[:, -1, index] = apply(matrix, spin).mean(1)
    return flow


def flow_rates(flow: Floats, jacobian: Floats, manifolds: Manifolds) -> Floats:
    """(row, n): what that adds to each contact row's rate."""
    rates, points = np.zeros((ROWS, len(manifolds))), flow[:, :-1]
    rates[SOLID.normals] = dot(points, manifolds.normal[:, None])
    middle = (points * manifolds.used).sum(1) / manifolds.used.sum(0)
    rates[SOLID.slide] = dot(jacobian[6:9, SOLID.slide], middle[:, None])
    rates[SOLID.twist] = dot(flow[:, -1], manifolds.normal)
    return rates
