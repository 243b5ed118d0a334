"""Trim a chassis's collider clear of the road, and place its centre of mass."""

from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np

from ....solver import Collider3, Compound3, ConvexHull, Part3, VehicleSpec
from ....solver.algebra.arrays import IDENTITY, ZERO, Floats
from ....solver.shapes.hull import convex_hull
from ....solver.shapes.outline import convex_corners
from ....solver.shapes.shapes2 import Box2, Capsule2, Circle, Polygon2
from ...blender import matrices
from ..colliders.primitives import hull_points

HalfSpace = tuple[Floats, float]
"""A normal, and the least distance along it that is kept."""

_SLIVER = 0.02
"""What reaches less far than this share of its size above a plane is all dropped."""
_SIDES = 16
_GRAVITY = 9.81
_TIPPING_MARGIN = 1.5
"""It would take this many times the tyres' grip to tip it. Roll and swerving use the rest up."""
_WHEELIE_MARGIN = 1.25
_MOST_LEAN = np.radians(55)
_NOSE_WEIGHT = 0.25
"""In wheel radii: the least that a trailer balances ahead of its only axle."""


@dataclass(frozen=True, eq=False)
class WheelLayout:
    axes: Floats
    """(3, 3): forward, left and up in rows, in the chassis's frame."""
    patches: Floats
    """(wheels, 3): where each touches the road, along those axes, in metres."""
    radius: float
    """The smallest wheel's."""
    in_line: bool
    side_on: bool = False
    """In a 2D scene, where it can only pitch."""

    def planes(self, clearance: float) -> list[HalfSpace]:
        """Under these the chassis would drag: standing, or on two wheels, leaning."""
        _, left, up = self.axes
        middle = self.patches.mean(axis=0) @ self.axes
        planes = [(up, float(middle @ up) + clearance * self.radius)]
        for side in (1, -1) if self.in_line and clearance and not self.side_on else ():
            normal = up * np.cos(_MOST_LEAN) + side * left * np.sin(_MOST_LEAN)
            planes.append((normal, float(middle @ normal)))
        return planes

    def balance_point(self, centroid: Floats, spec: VehicleSpec, *, towed: bool) -> Floats:
        """Among the wheels, and low enough to slide before it tips. In the chassis's frame."""
        ahead, _, height = self.axes @ centroid
        low, high, mean = self.patches.min(0), self.patches.max(0), self.patches.mean(0)
        length, road = high[0] - low[0], mean[2]
        one_axle = length < self.radius
        if one_axle or towed:
            ahead = max(ahead, mean[0] + _NOSE_WEIGHT * self.radius)
        else:
            ahead = np.clip(ahead, mean[0] - 0.08 * length, mean[0] + 0.08 * length)
        place = np.array([ahead, (low[1] + high[1]) / 2])
        if self.in_line or self.side_on:
            pull = min(max(spec.acceleration, spec.braking) / _GRAVITY, spec.grip)
            most = min(ahead - low[0], high[0] - ahead) / (_WHEELIE_MARGIN * pull)
        else:
            room = (high[1] - low[1]) / 2 if one_axle or towed else self._room(place)
            most = room / (_TIPPING_MARGIN * spec.grip)
        most = max(most, 0.3 * self.radius)
        return np.array([*place, min(height, road + most)]) @ self.axes

    def _room(self, place: Floats) -> float:
        """From a place to the nearest line over which the vehicle could tip."""
        spots, room = self.patches[:, :2] - place, np.inf
        for a, b in combinations(spots, 2):
            normal = np.array([b[1] - a[1], a[0] - b[0]]) / (np.linalg.norm(b - a) + 1e-300)
            if normal.any():
                room = min(room, (spots @ normal).max(), -(spots @ normal).min())
        return float(room)


def trim_collider(collider: Collider3, planes: list[HalfSpace]) -> Collider3:
    """One that is wholly under them stays as it is."""
    whole = Part3(collider.shape, collider.offset, collider.rotation)
    cut = _cut(whole, planes)
    if cut is None or cut is whole:
        return collider
    shape = cut.shape if isinstance(whole.shape, Compound3) else Compound3([cut])
    place = whole if isinstance(whole.shape, Compound3) else Part3(shape)
    return replace(collider, shape=shape, offset=place.offset, rotation=place.rotation)


def _cut(part: Part3, planes: list[HalfSpace]) -> Part3 | None:
    if isinstance(part.shape, Compound3 | Circle | Box2 | Capsule2 | Polygon2):
        turn = matrices.from_quaternions(np.array(part.rotation, float))
        own = [(normal @ turn, level - normal @ np.array(part.offset)) for normal, level in planes]
        return (_cut_compound if isinstance(part.shape, Compound3) else _cut_planar)(part, own)
    points = whole = hull_points(part, _SIDES)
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


def _cut_compound(part: Any, planes: list[HalfSpace]) -> Part3 | None:
    cuts = [_cut(each, planes) for each in part.shape.parts]
    if all(cut is each for cut, each in zip(cuts, part.shape.parts, strict=True)):
        return part
    return replace(part, shape=Compound3(kept)) if (kept := list(filter(None, cuts))) else None


def _cut_planar(part: Any, planes: list[HalfSpace]) -> Part3 | None:
    corners = whole = convex_corners(_planar_outline(part.shape))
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


def _planar_outline(shape: Circle | Box2 | Capsule2 | Polygon2) -> Floats:
    """As complex numbers."""
    if isinstance(shape, Circle | Capsule2):
        ring = shape.radius * np.exp(2j * np.pi * np.arange(_SIDES) / _SIDES)
        return np.add.outer(ring, getattr(shape, "half_height", 0.0) * np.array([1j, -1j])).ravel()
    signs = np.array(list(product((-1, 1), repeat=2)))
    points = signs * np.array(shape.half) if isinstance(shape, Box2) else np.asarray(shape.points)
    return points @ np.array([1, 1j])
