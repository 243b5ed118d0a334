"""Measure things that are round about an axis."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import Object

from ....solver.algebra.arrays import Flags, Floats, Ints
from ...blender import matrices
from ..object_meshes import ObjectMesh

_ROUND = 0.85
"""Least over greatest radius of the outline. A hexagon has 0.87, and a square 0.71."""
_CLEARLY_ROUNDER = 0.06
_SAME_AXIS = math.cos(math.radians(1.0))
MOST_ASKEW = math.cos(math.radians(50))
"""Between a steered wheel's axle and the vehicle's."""
_ANGLES = np.linspace(0, math.tau, 120, endpoint=False)
_COMPASS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
_MOST_POINTS = 4000


@dataclass(frozen=True, eq=False)
class Disc:
    """The cylinder round a mesh."""

    mesh: ObjectMesh
    centre: Floats
    axis: Floats
    radius: float
    width: float
    roundness: float
    attached: list[Object] = field(default_factory=list)
    """What turns with it, if it is a wheel: a rim, a twin tyre, bolts."""

    @property
    def obj(self) -> Object:
        return self.mesh.obj

    @property
    def objects(self) -> list[Object]:
        return [self.obj, *self.attached]

    @property
    def is_round(self) -> bool:
        return self.roundness >= _ROUND

    def offsets(self, points: Floats) -> tuple[Floats, Floats]:
        """How far points are along the axis, and from it."""
        arms = points - self.centre
        along = arms @ self.axis
        return along, np.linalg.norm(arms - along[..., None] * self.axis, axis=-1)

    def holds(self, points: Floats) -> Flags:
        """Which are near enough to belong to it, as a hub cap's or a tread block's are."""
        along, aside = self.offsets(points)
        return (np.abs(along) < self.width / 2 + 0.6 * self.radius) & (aside < 1.25 * self.radius)

    def adjoins(self, other: "Disc") -> bool:
        """Whether the two turn as one, like a tyre and its rim or its twin."""
        along, aside = self.offsets(other.centre)
        gap = abs(along) - (self.width + other.width) / 2
        narrow = min(0.6 * max(self.width, other.width), 0.5 * self.radius)
        return bool(aside < 0.25 * self.radius and gap < narrow)

    def widened(self, other: "Disc") -> "Disc":
        along = float(self.offsets(other.centre)[0])
        low = min(-self.width / 2, along - other.width / 2)
        high = max(self.width / 2, along + other.width / 2)
        return replace(self, centre=self.centre + self.axis * (low + high) / 2, width=high - low)

    def rolling_radius(self, up: Floats) -> float:
        """With which the cylinder reaches as low as the model, be that faceted or cambered."""
        tilt = abs(float(self.axis @ up))
        depth = self.centre @ up - self.mesh.span(up)[0]
        radius = (depth - tilt * self.width / 2) / math.sqrt(max(1 - tilt**2, 1e-6))
        return float(np.clip(radius, 0.7 * self.radius, self.radius))


def own_axes(obj: Object) -> Floats:
    """(3, 3), in rows and in world space."""
    return matrices.rotation_of(np.array(obj.matrix_world)).T


def disc_about(mesh: ObjectMesh, axis: Floats) -> Disc:
    across = matrices.unit(np.cross(axis, np.eye(3)[np.abs(axis).argmin()]))
    plane = np.array([across, np.cross(axis, across)])
    flat = mesh.points @ plane.T
    if len(flat) > _MOST_POINTS:
        flat = flat[_outermost(flat)]
    reach = (flat @ _COMPASS).max(axis=0)
    middle = 2 * _COMPASS @ reach / len(reach)  # The first harmonic of a circle's reach.
    radii = reach - middle @ _COMPASS
    low, high = mesh.span(axis)
    centre = middle @ plane + axis * (low + high) / 2
    radius = float(np.linalg.norm(flat - middle, axis=1).max())
    return Disc(mesh, centre, axis, radius, high - low, radii.min() / (radius + 1e-300))


def _outermost(flat: Floats) -> Ints:
    """The indices of the farthest point in each thin sector."""
    arms = flat - (flat.min(axis=0) + flat.max(axis=0)) / 2
    sectors = (np.arctan2(arms[:, 1], arms[:, 0]) * 300).astype(int)
    sectors -= sectors.min()
    squares, most = (arms * arms).sum(axis=1), np.zeros(sectors.max() + 1)
    np.maximum.at(most, sectors, squares)
    return np.flatnonzero(squares == most[sectors])


def discs_of(mesh: ObjectMesh) -> list[Disc]:
    """One for each axis about which it is round, the roundest first. A ball has several."""
    axes: list[Floats] = []
    for axis in _likely_axes(mesh):
        if all(abs(axis @ other) < _SAME_AXIS for other in axes):
            axes.append(axis)
    discs = [disc_about(mesh, axis) for axis in axes]
    return sorted((disc for disc in discs if disc.is_round), key=lambda disc: -disc.roundness)


def disc_across(discs: list[Disc], left: Floats) -> Disc | None:
    """The one of a mesh's discs that could be a wheel on an axle along `left`."""
    if not discs:
        return None
    best = discs[0]
    if any(abs(disc.axis @ best.axis) < 0.3 for disc in discs):  # A ball rolls about any axis.
        rolling = disc_about(best.mesh, left)
        if rolling.roundness > best.roundness - _CLEARLY_ROUNDER:
            return rolling
        discs = [disc for disc in discs if abs(disc.axis @ left) > MOST_ASKEW] or discs
        best = discs[0]
    # Seen a little askew, a faceted or knobbly wheel is no less round, but it is wider.
    alike = [disc for disc in discs if disc.roundness > best.roundness - _CLEARLY_ROUNDER]
    best = min(alike, key=lambda disc: disc.width * disc.radius**2)
    return best if abs(best.axis @ left) > MOST_ASKEW else None


def _likely_axes(mesh: ObjectMesh) -> Iterator[Floats]:
    """The object's own axes, and those of its faces' inertia."""
    yield from own_axes(mesh.obj)
    yield from principal_axes(mesh)


def principal_axes(mesh: ObjectMesh) -> Floats:
    """(3, 3), in rows: from the one along which its faces spread least."""
    arms = mesh.corners - mesh.middle
    spots = np.concatenate([arms, arms.sum(axis=1, keepdims=True)], axis=1)
    spread = (spots * mesh.areas[:, None, None]).reshape(-1, 3).T @ spots.reshape(-1, 3)
    return np.linalg.eigh(spread)[1].T


def patches_of(discs: list[Disc], up: Floats) -> Floats:
    """(wheels, 3): where they touch the road."""
    return np.array([disc.centre - up * disc.radius for disc in discs])


def holds_two_wheels(disc: Disc) -> bool:
    """Whether its tread has a gap in the middle that is too wide for twin tyres."""
    along, aside = disc.offsets(disc.mesh.corners)
    tread = along[aside.min(axis=1) > 0.75 * disc.radius]
    if not len(tread) or ((tread.min(axis=1) <= 0) & (tread.max(axis=1) >= 0)).any():
        return False
    return bool(2 * np.abs(tread).min() > max(0.4 * disc.width, 0.6 * disc.radius))
