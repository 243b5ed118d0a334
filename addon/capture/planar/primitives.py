"""Fit a circle, a box or a capsule to points, and recognise an outline that is one."""

import cmath
from typing import NamedTuple

import numpy as np

from ....solver import Box2, Capsule2, Chain2, Circle, Polygon2
from ....solver.algebra.arrays import Floats
from ....solver.algebra.planes import wedge
from ....solver.shapes.outline import convex_corners, signed_area
from ....solver.shapes.shapes2 import Shape2
from ...blender.polygons import as_pairs, close_loop, extent_of, simplify_loop

FACETS = 0.025
"""How far sides may lie inside a round shape, in radii. This admits a circle of 16 sides."""
_SQUARE = 0.998
"""The share of its bounds that a box fills."""
_DETAIL = 0.002
_SIGNS = np.array([(-1.0, -1.0), (1, -1), (1, 1), (-1, 1)])


class PlanarShape(NamedTuple):
    """A shape placed in the plane."""

    shape: Shape2
    middle: complex = 0j
    angle: float = 0.0


def _bounds(points: Floats) -> tuple[complex, complex]:
    half = complex(np.ptp(points.real), np.ptp(points.imag)) / 2
    return complex(points.real.min(), points.imag.min()) + half, half


def fit_planar_primitive(kind: str, points: Floats) -> PlanarShape:
    middle, half = _bounds(points)
    short, long = sorted((half.real, half.imag))
    if kind == "BOX":
        return PlanarShape(Box2((half.real, half.imag)), middle)
    if kind == "CAPSULE":
        return PlanarShape(
            Capsule2(short, long - short), middle, np.pi / 2 * (half.real > half.imag)
        )
    if kind == "CONE":
        return planar_hull(middle + _triangle(points - middle, half))
    return PlanarShape(Circle(long), middle)


def _triangle(offsets: Floats, half: complex) -> Floats:
    """With its tip on the side of the bounds that leaves out the least of the points."""
    square = offsets.real / half.real + 1j * offsets.imag / half.imag

    def outside(way: complex) -> float:
        upright = square / way
        return round(float((np.abs(upright.real) - (1 - upright.imag) / 2).max()), 4)

    corners = np.array([-1 - 1j, 1 - 1j, 1j]) * min((1 + 0j, -1 + 0j, 1j, -1j), key=outside)
    return corners.real * half.real + 1j * corners.imag * half.imag


def planar_hull(points: Floats) -> PlanarShape:
    corners = convex_corners(points)
    detail = min(_DETAIL * extent_of(corners), 0.05 * signed_area(corners) / extent_of(corners))
    return recognise_outline(corners) or PlanarShape(
        Polygon2(as_pairs(simplify_loop(corners, detail)))
    )


def recognise_outline(loop: Floats, facets: float = FACETS) -> PlanarShape | None:
    path = close_loop(loop)
    probes = np.append(loop, (path[1:] + path[:-1]) / 2)
    fans = wedge(path[:-1], path[1:])
    centre = complex((fans * (path[:-1] + path[1:])).sum() / (3 * fans.sum()))
    radii = np.abs(probes - centre)
    if radii.min() > (1 - facets) * radii.max():
        return PlanarShape(Circle(float(radii.max())), centre)
    # A box and a capsule both lie along their longest side.
    ways = np.diff(path)
    angle = (cmath.phase(ways[np.abs(ways).argmax()]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    for tilt in (0.0, angle):
        turn = cmath.rect(1, tilt)
        middle, half = _bounds(loop / turn)
        if signed_area(loop) > _SQUARE * 4 * half.real * half.imag:
            return PlanarShape(Box2((half.real, half.imag)), middle * turn, tilt)
        shape, _, lying = fit_planar_primitive("CAPSULE", loop / turn)
        assert isinstance(shape, Capsule2)
        upright = (probes / turn - middle) / cmath.rect(1, lying)
        radii = np.abs(upright - 1j * upright.imag.clip(-shape.half_height, shape.half_height))
        if np.abs(radii / shape.radius - 1).max() < facets:
            return PlanarShape(shape, middle * turn, tilt + lying)
    return None


def outline_points(shape: Circle | Capsule2 | Box2 | Polygon2 | Chain2, sides: int) -> Floats:
    """(n, 3), in order. A round shape gets so many `sides`."""
    if isinstance(shape, Circle | Capsule2):
        arch = shape.radius * np.exp(1j * np.linspace(0, np.pi, sides // 2 + 1))
        arch = arch + 1j * shape.half_height if isinstance(shape, Capsule2) else arch[:-1]
        points = as_pairs(np.append(arch, -arch))
    else:
        points = _SIGNS * shape.half if isinstance(shape, Box2) else np.asarray(shape.points)
    return np.pad(points, ((0, 0), (0, 1)))
