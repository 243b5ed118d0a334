"""The motion of a deforming mesh where a character meets it."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Floats, Ints
from ...algebra.grouping import best_by
from ...algebra.vectors import NEXT, TINY, apply, apply_transposed, cross, dot, length
from ...dynamics.stage import Stage
from ...shapes.tree import boxes_from

_NEAR = 1e-3


def flow_at(stage: Stage, body: Ints, points: Floats) -> Floats:
    """The velocity that bending alone gives these points (3, n) on the surfaces of those bodies."""
    flow, parts = np.zeros_like(points), stage.parts
    index = stage.bodies.deforming[body].nonzero()[0]
    if not len(index):
        return flow
    part_of, bending = np.zeros(stage.bodies.capacity, int), parts.deforms.nonzero()[0]
    part_of[parts.body[bending]] = bending
    meshes, part = stage.library.meshes, part_of[body[index]]
    matrix = parts.matrix.take(part, -1)
    local = apply_transposed(matrix, points[:, index] - parts.position.take(part, -1))
    boxes = boxes_from(local - _NEAR, local + _NEAR)
    query, triangle = meshes.tree.search(boxes, meshes.roots[parts.geometry[part]])
    vertex = meshes.triangles.take(triangle, -1)
    arms = meshes.vertices.take(vertex, -1) - local[:, None, query]
    areas = cross(arms, arms.take(NEXT, 1))
    # Each corner's share is the area across from it.
    shares = np.maximum(dot(areas, areas.sum(1)[:, None])[NEXT], 0.0) + TINY
    shares /= shares.sum(0)
    best = best_by(query, -length((arms * shares).sum(1)))
    velocity = (meshes.velocities.take(vertex, -1) * shares).sum(1)
    flow[:, index[query[best]]] = apply(matrix[..., query[best]], velocity[:, best])
    return flow
