"""A convex solid as vertices, faces and edges."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.vec import ZERO, Vec, cross, divide, dot, greater, highest, length, lesser, lowest
from ..algebra.vectors import TINY
from ..compiling import entry, kernel, value
from .geometry import Face, Geometry, bundle_hull
from .hull import Hull

CUBE = np.array([[(corner >> axis & 1) * 2.0 - 1 for corner in range(8)] for axis in range(3)])
"""(3, 8): the corners of a box whose half size is 1."""


@dataclass(frozen=True, eq=False)
class Polytope:
    """A hull's geometry, seen as arrays."""

    geometry: Geometry

    @cached_property
    def vertices(self) -> Floats:
        """(3, v)"""
        return self.geometry.vertices.array.T

    @property
    def planes(self) -> Floats:
        """(4, f): the outward normal and its level."""
        return self.geometry.faces.array.T

    @property
    def corners(self) -> Floats:
        """(3, c): each face's vertices in turn, anticlockwise from outside."""
        return self.geometry.corners.array.T

    @property
    def corner_counts(self) -> Ints:
        """(f,)"""
        return np.diff(self.geometry.face_starts.array)

    @property
    def links(self) -> Ints:
        """(2, c): which vertex each corner is, and which the next."""
        starts, bounds = self.geometry.corner_vertices.array, self.geometry.face_starts.array
        following = np.arange(1, len(starts) + 1)
        following[bounds[1:] - 1] = bounds[:-1]
        return np.array([starts, starts[following]])

    @cached_property
    def edges(self) -> Floats:
        """(3, 2, e): the two ends of each."""
        links = self.links
        return self.vertices[:, links[:, links[0] < links[1]]]


@value
class Extent:
    middle: Vec
    half: Vec
    reach: float
    thickness: float
    """Half its least width from a face."""


@entry
def fill_geometry(own: Geometry, hull: Hull) -> Extent:
    """The hull is moved so that the middle of its bounds is at the origin."""
    low, high, reach, width = hull.vertices[0], hull.vertices[0], 0.0, math.inf
    for index in range(len(hull.vertices)):
        low, high = lowest(low, hull.vertices[index]), highest(high, hull.vertices[index])
    middle = (low + high) * 0.5
    for index in range(len(hull.vertices)):
        hull.vertices[index] -= middle
        own.vertices.push(hull.vertices[index])
        reach = greater(reach, length(own.vertices[index]))
    for index in range(len(hull.corners)):
        own.corner_vertices.push(hull.corners[index])
        own.corners.push(own.vertices[hull.corners[index]])
    own.face_starts.push(len(own.faces))
    for index in range(len(hull.counts)):
        width = lesser(width, _add_face(own, hull.counts[index]))
    bundle_hull(own)
    return Extent(middle, (high - low) * 0.5, reach, width / 2)


@kernel
def _add_face(own: Geometry, count: int) -> float:
    """Of the next so many corners. Returns the hull's width from it."""
    first, normal, low, high = own.face_starts[len(own.faces)], ZERO, math.inf, -math.inf
    hub = own.corners[first]
    for place in range(first + 1, first + count - 1):
        normal += cross(own.corners[place] - hub, own.corners[place + 1] - hub)
    size = length(normal) + TINY
    normal = divide(normal, Vec(size, size, size))
    for index in range(len(own.vertices)):
        height = dot(own.vertices[index], normal)
        low, high = lesser(low, height), greater(high, height)
    own.faces.push(Face(normal, high + 0.0))  # Either zero may win a tie.
    own.face_starts.push(first + count)
    return high - low
