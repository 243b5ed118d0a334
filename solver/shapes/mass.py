"""Volume, centre and inertia of solid shapes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..algebra.arrays import Floats, Vector
from ..algebra.conversion import array_of, matrix_of
from ..algebra.planes import inner, wedge
from ..algebra.vec import ONES, ZERO, Mat, Vec, cross, divide, dot
from ..algebra.vectors import apply, product, total
from ..compiling import entry, value
from .hull import Hull

_UNTURNED = np.eye(3).tolist()


@dataclass(frozen=True)
class MassProperties:
    """A shape's own are those at a density of 1."""

    mass: float
    centre: Floats
    inertia: Floats
    """(3, 3), about the centre."""

    def scaled(self, density: float) -> MassProperties:
        return MassProperties(density * self.mass, self.centre, density * self.inertia)

    def placed(self, offset: Floats, matrix: Floats, density: float) -> MassProperties:
        centre, inertia = self.centre, self.inertia
        if matrix.tolist() != _UNTURNED:
            centre = apply(matrix, centre)
            inertia = product(product(matrix, inertia), matrix.T)
        return MassProperties(density * self.mass, offset + centre, density * inertia)


def combined(pieces: Sequence[MassProperties]) -> MassProperties:
    if len(pieces) == 1:
        return pieces[0]
    masses = np.array([piece.mass for piece in pieces])
    centres = np.array([piece.centre for piece in pieces]).T
    mass = float(total(masses))
    centre = total(masses * centres) / mass
    arms = centres - centre[:, None]
    own = np.array([piece.inertia for piece in pieces]).transpose(1, 2, 0)
    return MassProperties(mass, centre, total(own) + _inertia(total(arms[:, None] * arms * masses)))


def _inertia(spread: Floats) -> Floats:
    """From the second moments of the mass."""
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = spread.tolist()
    return np.array([[yy + zz, -xy, -xz], [-xy, xx + zz, -yz], [-xz, -yz, xx + yy]])


def _diagonal(x: float, y: float, z: float) -> Floats:
    result = np.zeros((3, 3))
    result[0, 0], result[1, 1], result[2, 2] = x, y, z
    return result


def _about_y(volume: float, across: float, along: float, centre: float = 0.0) -> MassProperties:
    return MassProperties(volume, np.array([0.0, centre, 0.0]), _diagonal(across, along, across))


def of_box(half: Vector) -> MassProperties:
    x, y, z = map(float, half)
    volume, xx, yy, zz = 8 * (x * y * z), x * x, y * y, z * z
    third = volume / 3
    inertia = _diagonal(third * (yy + zz), third * (xx + zz), third * (xx + yy))
    return MassProperties(volume, np.zeros(3), inertia)


def of_cylinder(radius: float, half_height: float) -> MassProperties:
    volume = 2 * math.pi * radius**2 * half_height
    return _about_y(volume, volume * (radius**2 / 4 + half_height**2 / 3), volume * radius**2 / 2)


def of_capsule(radius: float, half_height: float) -> MassProperties:
    tube, caps = of_cylinder(radius, half_height), 4 / 3 * math.pi * radius**3
    across = caps * (0.4 * radius**2 + half_height**2 + 0.75 * half_height * radius)
    along = caps * 0.4 * radius**2
    return _about_y(tube.mass + caps, tube.inertia[0, 0] + across, tube.inertia[1, 1] + along)


def of_cone(radius: float, half_height: float) -> MassProperties:
    volume = 2 / 3 * math.pi * radius**2 * half_height
    across = 0.15 * volume * (radius**2 + half_height**2)
    return _about_y(volume, across, 0.3 * volume * radius**2, -half_height / 2)


def of_hull(hull: Hull) -> MassProperties:
    own = _moments(hull)
    return MassProperties(own.volume, array_of(own.centre), _inertia(matrix_of(own.spread)))


@value
class Moments:
    volume: float
    centre: Vec
    spread: Mat
    """The second ones, about the centre."""


@entry
def _moments(hull: Hull) -> Moments:
    """Of tetrahedra that meet at the origin."""
    volume, first, x, y, z = 0.0, ZERO, ZERO, ZERO, ZERO
    for corner in range(4):
        for start in range(0, len(hull.triangles), 3):
            a = hull.vertices[hull.triangles[start]]
            b = hull.vertices[hull.triangles[start + 1]]
            c = hull.vertices[hull.triangles[start + 2]]
            share, point = dot(a, cross(b, c)) / 6, a + b + c
            if corner < 3:
                point = hull.vertices[hull.triangles[start + corner]]
            else:
                volume, first = volume + share, first + point * share
            own = point * share
            x, y, z = x + point * own.x, y + point * own.y, z + point * own.z
    centre, twenty = divide(first, ONES * (4 * volume)), ONES * 20.0
    x = divide(x, twenty) - centre * volume * centre.x
    y = divide(y, twenty) - centre * volume * centre.y
    z = divide(z, twenty) - centre * volume * centre.z
    return Moments(volume, centre, Mat(x, y, z))


def _lamina(area: float, polar: float, centre: complex = 0j) -> MassProperties:
    """A 2D shape. Only its moment about Z is ever used."""
    inertia = _diagonal(polar / 2, polar / 2, polar)
    return MassProperties(area, np.array([centre.real, centre.imag, 0.0]), inertia)


def of_rectangle(half_width: float, half_height: float) -> MassProperties:
    area = 4 * half_width * half_height
    return _lamina(area, area * (half_width**2 + half_height**2) / 3)


def of_stadium(radius: float, half_height: float) -> MassProperties:
    middle, caps = of_rectangle(radius, half_height), math.pi * radius**2
    polar = caps * (radius**2 / 2 + half_height**2 + 8 * half_height * radius / (3 * math.pi))
    return _lamina(middle.mass + caps, middle.inertia[2, 2] + polar)


def of_polygon(corners: Floats) -> MassProperties:
    """Complex corners, anticlockwise, as triangles that meet at the origin."""
    ends = np.append(corners[1:], corners[0])
    areas, sums = wedge(corners, ends) / 2, corners + ends
    squares = inner(corners, sums) + inner(ends, ends)
    area, x, y, polar = total(
        np.array([areas, areas * sums.real, areas * sums.imag, areas * squares])
    ).tolist()
    x, y = x / (3 * area), y / (3 * area)
    return _lamina(area, polar / 6 - area * (x * x + y * y), complex(x, y))
