"""Cut off the parts of a collider that are under some planes."""

from dataclasses import replace
from itertools import product

import numpy as np

from ...solver import Box3, Capsule, Collider3, Compound3, Cone, ConvexHull, Cylinder, Part3, Sphere
from ...solver.algebra.arrays import IDENTITY, ZERO, Floats
from ...solver.shapes.hull import convex_hull
from ..basics import matrices

Plane = tuple[Floats, float]
"""A normal, and the least distance along it that is kept."""

_SLIVER = 0.02
"""What reaches less far than this share of its size above a plane is all dropped."""
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_RING = np.array([np.cos(_ANGLES), 0 * _ANGLES, np.sin(_ANGLES)]).T
_Y = np.array([0.0, 1.0, 0.0])


def trimmed(collider: Collider3, planes: list[Plane]) -> Collider3:
    """One that is wholly under them stays as it is."""
    parts = _parts(collider)
    kept = [cut for part in parts if (cut := _cut(part, planes))]
    if not kept or all(any(cut is part for cut in kept) for part in parts):
        return collider
    return replace(collider, shape=Compound3(kept), offset=ZERO, rotation=IDENTITY)


def _parts(collider: Collider3) -> list[Part3]:
    if isinstance(collider.shape, Compound3):
        return list(collider.shape.parts)
    return [Part3(collider.shape, collider.offset, collider.rotation)]


def _cut(part: Part3, planes: list[Plane]) -> Part3 | None:
    turn = matrices.from_quaternions(np.array(part.rotation, float))
    points = whole = _outline(part) @ turn.T + np.array(part.offset)
    for normal, level in planes:
        heights = points @ normal - level
        if heights.min() >= 0:
            continue
        if heights.max() < _SLIVER * np.ptp(whole, axis=0).max():
            return None
        corners, triangles, _ = convex_hull(points.T)
        points = corners.T
        heights = points @ normal - level
        starts, ends = triangles.ravel(), np.roll(triangles, 1, axis=0).ravel()
        crossing = (heights[starts] < 0) & (heights[ends] >= 0)
        low, high = starts[crossing], ends[crossing]
        share = (heights[low] / (heights[low] - heights[high]))[:, None]
        cuts = points[low] + share * (points[high] - points[low])
        points = np.concatenate([points[heights >= 0], cuts])
    if points is whole:
        return part
    return replace(part, shape=ConvexHull(points), offset=ZERO, rotation=IDENTITY)


def _outline(part: Part3) -> Floats:
    match shape := part.shape:
        case Box3():
            return np.array(list(product((-1, 1), repeat=3))) * np.array(shape.half)
        case Cylinder() | Cone():
            top = _RING * shape.radius * isinstance(shape, Cylinder) + _Y * shape.half_height
            return np.concatenate([_RING * shape.radius - _Y * shape.half_height, top])
        case Sphere() | Capsule():
            straight = getattr(shape, "half_height", 0.0)
            rings = [
                (_RING * np.cos(angle) + _Y * np.sin(angle)) * shape.radius
                + _Y * straight * np.sign(angle)
                for angle in np.linspace(-np.pi / 2, np.pi / 2, 8)
            ]
            return np.concatenate(rings)
    assert isinstance(shape, ConvexHull)
    return np.asarray(shape.points, float)
