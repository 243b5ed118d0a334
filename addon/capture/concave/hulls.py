"""Convex pieces, in a space where the whole mesh lies between -1 and 1."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ....solver.algebra.arrays import Floats
from ....solver.shapes import mass
from ....solver.shapes.hull import arrays_of, wrapped

SHEET = 0.02
"""The thickness of what has none: a hundredth of the mesh's size."""
MOST_CORNERS = 32
_CLOSE_ENOUGH = 0.002
_BATCH = 4096
_DIRECTIONS = np.array(list(product((-1, 1), repeat=3)))


class Hull(NamedTuple):
    points: Floats
    normals: Floats
    """(3, faces)"""
    levels: Floats
    tetrahedra: Floats
    """(faces, 4, 3): those that fill it."""
    volume: float
    centre: Floats

    def heights(self, points: Floats) -> Floats:
        """How far each point is outside, which is negative within."""
        batches = np.split(points, range(_BATCH, len(points), _BATCH))
        return np.concatenate([(each @ self.normals - self.levels).max(1) for each in batches])

    def scattered(self, count: int) -> Floats:
        """Points spread evenly through it, the same each time."""
        sizes = np.abs(np.linalg.det(self.tetrahedra[:, 1:] - self.tetrahedra[:, :1])).cumsum()
        chosen = np.searchsorted(sizes, (np.arange(count) + 0.5) / count * sizes[-1])
        shares = np.random.default_rng(0).dirichlet(np.ones(4), count)
        return np.einsum("nc,nck->nk", shares, self.tetrahedra[chosen])


def hull_of(points: Floats) -> Hull:
    with wrapped(points.T) as hull:
        (corners, triangles, *_), solid = arrays_of(hull), mass.of_hull(hull)
    a, b, c = corners.T[triangles]
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    tetrahedra = np.stack([np.broadcast_to(solid.centre, a.shape), a, b, c], axis=1)
    return Hull(corners.T, normals.T, (normals * a).sum(1), tetrahedra, solid.mass, solid.centre)


def principal_axes(points: Floats) -> tuple[Floats, Floats]:
    """As rows, the thinnest first, and the width along each."""
    offsets = points - points.mean(axis=0)
    axes = np.linalg.eigh(offsets.T @ offsets)[1].T
    return axes, np.ptp(offsets @ axes.T, axis=0)


def with_body(points: Floats) -> Floats:
    """The points, doubled along any direction in which they are flat."""
    axes, widths = principal_axes(points)
    for step in axes[widths < SHEET / 20] * SHEET / 4:
        points = np.concatenate([points + step, points - step])
    return points


def simple_hull(points: Floats) -> Hull:
    """Of the few points that matter most, since the solver pays for each corner."""
    points = with_body(points)
    axes, widths = principal_axes(points)
    # With the object's own axes among them, a base stays where it is seen.
    directions = np.concatenate([np.eye(3), -np.eye(3), _DIRECTIONS / widths @ axes, axes, -axes])
    hull = hull_of(points[np.unique((points @ directions.T).argmax(axis=0))])
    for _ in range(MOST_CORNERS):
        room = min(MOST_CORNERS - len(hull.points), 4)
        heights: Floats = points @ hull.normals - hull.levels
        worst = np.argsort(-heights.max(axis=0), kind="stable")
        worst = worst[heights.max(axis=0)[worst] > _CLOSE_ENOUGH]
        if room <= 0 or not len(worst):
            break
        added = list(dict.fromkeys(heights.argmax(axis=0)[worst].tolist()))[:room]
        hull = hull_of(np.concatenate([hull.points, points[added]]))
    return hull
