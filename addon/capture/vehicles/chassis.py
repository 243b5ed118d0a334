"""Trim a chassis's collider clear of the road, and place its centre of mass."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ....solver import Collider3, Compound3, ConvexHull, Part3, Shape3, VehicleSpec
from ....solver.algebra.arrays import Floats, Z
from ....solver.shapes.hull import convex_hull
from ....solver.shapes.outline import convex_corners
from ....solver.shapes.shapes2 import Box2, Capsule2, Circle, Polygon2, Shape2
from ...authoring.vector_math import drawn_out
from ...blender import matrices
from ...blender.polygons import as_pairs
from ...blender.tri_mesh import TriMesh
from ..colliders.primitives import hull_points
from ..planar.primitives import outline_points

HalfSpace = tuple[Floats, float]
"""A normal, and the least distance along it that is kept."""

_ALL: HalfSpace = np.zeros(3), -1.0
_SLIVER = 0.02
"""What reaches less far than this share of its size above a plane is all dropped."""
_SIDES = 16
_GRAVITY = 9.81
_TIPPING_MARGIN = 1.5
"""It would take this many times the tyres' grip to tip it. Roll and swerving use the rest up."""
_WHEELIE_MARGIN = 1.25
_MOST_LEAN = np.radians(55)
_LEAST_RAMP = np.radians(10)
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

    def ramps(
        self, hubs: Floats, radii: Floats, clearance: float
    ) -> Iterator[tuple[HalfSpace, HalfSpace]]:
        """For each end at which a track rises: the plane under which the hull would meet a step
        before the track does, and the one past which a part is a gun or a blade. `hubs` are along
        the axes."""
        for end in (1, -1):
            outer = (end * hubs[:, 0] + radii).argmax()
            foot = self.patches[(end * self.patches[:, 0]).argmax()]
            (ahead, _, rise), radius = hubs[outer] - foot, radii[outer]
            slope = np.arctan2(rise, end * ahead) - np.arcsin(
                min(radius / np.hypot(ahead, rise), 1)
            )
            if end * ahead > radius / 2 and slope > _LEAST_RAMP:
                normal = np.array([-end * np.sin(slope), 0, np.cos(slope)])
                ramp = normal @ self.axes, float(normal @ foot) + clearance * self.radius
                yield ramp, (-end * self.axes[0], float(-end * foot[0]))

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


def trim_collider(
    collider: Collider3, planes: list[HalfSpace], within: HalfSpace = _ALL
) -> Collider3:
    """One that is wholly under them stays as it is, as does a piece not centred `within`."""
    return replace(collider, shape=_trimmed_shape(collider, [within, *planes]) or collider.shape)


def _trimmed_shape(placed: Collider3 | Part3, planes: list[HalfSpace]) -> Shape3 | Shape2 | None:
    """None if nothing is left. The planes are in the frame that holds it, and the first
    only says which pieces to cut."""
    shape, turn = placed.shape, matrices.from_quaternions(np.array(placed.rotation, float))
    planes = [(normal @ turn, level - normal @ np.array(placed.offset)) for normal, level in planes]
    if isinstance(shape, Compound3):
        cuts = ((each, _trimmed_shape(each, planes)) for each in shape.parts)
        kept = [replace(each, shape=cut) for each, cut in cuts if cut]
        return Compound3(kept) if kept else None
    if is_planar := isinstance(shape, Circle | Box2 | Capsule2 | Polygon2):  # It is cut as a prism.
        outline = outline_points(shape, _SIDES)
        points = whole = drawn_out(outline, np.array([Z]) * np.ptp(outline, axis=0).max() / 2)
        planes = [(normal * (1, 1, 0), level) for normal, level in planes]
    else:
        points = whole = hull_points(Part3(shape), _SIDES)
    if whole.mean(axis=0) @ planes[0][0] < planes[0][1]:
        return shape
    for normal, level in planes[1:]:
        heights = points @ normal - level
        if heights.min() >= 0:
            continue
        if heights.max() < _SLIVER * np.ptp(whole, axis=0).max():
            return None
        points = _clip(points, normal, level)
    if points is whole:
        return shape
    return (
        Polygon2(as_pairs(convex_corners(points @ (1, 1j, 0)))) if is_planar else ConvexHull(points)
    )


def _clip(points: Floats, normal: Floats, level: float) -> Floats:
    """Points whose hull is what lies above a plane of the hull of these."""
    corners, triangles, *_ = convex_hull(points.T)
    hull = TriMesh(corners.T, triangles.T)
    heights = hull.points @ normal - level
    edges = hull.edges[:, (heights[hull.edges[0]] < 0) & (heights[hull.edges[1]] >= 0)]
    (start, end), (low, high) = hull.points[edges], heights[edges, None]
    return np.concatenate([hull.points[heights >= 0], start + low / (low - high) * (end - start)])
