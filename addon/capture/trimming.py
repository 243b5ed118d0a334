"""Cut off the parts of a collider that are under some planes."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ...solver import Collider3, Compound3, ConvexHull, Part3
from ...solver.algebra.arrays import IDENTITY, ZERO, Floats
from ...solver.shapes.hull import convex_hull
from ...solver.shapes.outline import convex_corners
from ...solver.shapes.shapes2 import Box2, Capsule2, Circle, Polygon2
from ..basics import matrices
from .outlines import placed_outline

Plane = tuple[Floats, float]
"""A normal, and the least distance along it that is kept."""

_SLIVER = 0.02
"""What reaches less far than this share of its size above a plane is all dropped."""
_SIDES = 16


def trimmed(collider: Collider3, planes: list[Plane]) -> Collider3:
    """One that is wholly under them stays as it is."""
    whole = Part3(collider.shape, collider.offset, collider.rotation)
    cut = _cut(whole, planes)
    if cut is None or cut is whole:
        return collider
    shape = cut.shape if isinstance(whole.shape, Compound3) else Compound3([cut])
    place = whole if isinstance(whole.shape, Compound3) else Part3(shape)
    return replace(collider, shape=shape, offset=place.offset, rotation=place.rotation)


def _cut(part: Part3, planes: list[Plane]) -> Part3 | None:
    if isinstance(part.shape, Compound3 | Circle | Box2 | Capsule2 | Polygon2):
        turn = matrices.from_quaternions(np.array(part.rotation, float))
        own = [(normal @ turn, level - normal @ np.array(part.offset)) for normal, level in planes]
        return (_cut_compound if isinstance(part.shape, Compound3) else _cut_flat)(part, own)
    points = whole = placed_outline(part, _SIDES)
    for normal, level in planes:
        heights = points @ normal - level
        if heights.min() >= 0:
            continue
        if heights.max() < _SLIVER * np.ptp(whole, axis=0).max():
            return None
        corners, triangles, *_ = convex_hull(points.T)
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


def _cut_compound(part: Any, planes: list[Plane]) -> Part3 | None:
    cuts = [_cut(each, planes) for each in part.shape.parts]
    if all(cut is each for cut, each in zip(cuts, part.shape.parts, strict=True)):
        return part
    return replace(part, shape=Compound3(kept)) if (kept := list(filter(None, cuts))) else None


def _cut_flat(part: Any, planes: list[Plane]) -> Part3 | None:
    corners = whole = convex_corners(_flat_outline(part.shape))
    for normal, level in planes:
        heights = (corners * complex(*normal[:2]).conjugate()).real - level
        if heights.min() >= 0:
            continue
        if heights.max() < _SLIVER * np.abs(whole - whole[0]).max():
            return None
        (start,) = np.nonzero((heights < 0) != (np.roll(heights, 1) < 0))
        share = heights[start] / (heights[start] - heights[start - 1])
        cuts = corners[start] + share * (corners[start - 1] - corners[start])
        corners = convex_corners(np.append(corners[heights >= 0], cuts))
    if corners is whole:
        return part
    return replace(part, shape=Polygon2(np.column_stack([corners.real, corners.imag])))


def _flat_outline(shape: Circle | Box2 | Capsule2 | Polygon2) -> Floats:
    """As complex numbers."""
    if isinstance(shape, Circle | Capsule2):
        ring = shape.radius * np.exp(2j * np.pi * np.arange(_SIDES) / _SIDES)
        return np.add.outer(ring, getattr(shape, "half_height", 0.0) * np.array([1j, -1j])).ravel()
    signs = np.array(list(product((-1, 1), repeat=2)))
    points = signs * np.array(shape.half) if isinstance(shape, Box2) else np.asarray(shape.points)
    return points @ np.array([1, 1j])
