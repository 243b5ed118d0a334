"""Smooth props, with the points that Blender's meshes have."""

import math
from itertools import product

import numpy as np

from tumble.solver import ConvexHull, MeshShape
from tumble.solver.algebra.arrays import Floats, Vector


def _ring(count: int) -> tuple[Floats, Floats]:
    angles = np.arange(count) * math.tau / count
    return np.cos(angles), np.sin(angles)


def squashed_sphere(radii: Vector) -> ConvexHull:
    """A UV sphere of 32 segments and 16 rings."""
    (x, y), tilts = _ring(32), np.arange(1, 16) * math.pi / 16
    rings = [np.stack([x * math.sin(t), y * math.sin(t), 0 * x + math.cos(t)], 1) for t in tilts]
    return ConvexHull(np.vstack([*rings, [(0, 0, 1), (0, 0, -1)]]) * radii)


def bevelled_cube(half: float, width: float, segments: int = 3) -> ConvexHull:
    shares = [way for way in product(range(segments + 1), repeat=3) if sum(way) == segments]
    corner = half - width + width * np.sqrt(np.array(shares) / segments)
    return ConvexHull(np.vstack([corner * signs for signs in product((-1, 1), repeat=3)]))


def glass(radius: float, height: float, sides: int = 32) -> MeshShape:
    """It stands on the origin, and its wall and base are a twentieth of its radius thick."""
    (x, y), wall = _ring(sides), radius / 20
    outer = radius + wall
    profile = [(0, -wall), (outer, -wall), (outer, height), (radius, height), (radius, 0), (0, 0)]
    vertices = np.vstack([np.stack([r * x, r * y, 0 * x + z], 1) for r, z in profile])
    triangles = []
    for ring, side in product(range(len(profile) - 1), range(sides)):
        a, b = ring * sides + side, ring * sides + (side + 1) % sides
        triangles += [(a, b, b + sides)] * (ring > 0)
        triangles += [(a, b + sides, a + sides)] * (ring < len(profile) - 2)
    return MeshShape(vertices, np.ravel(triangles))
