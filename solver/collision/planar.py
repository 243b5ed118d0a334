"""The 2D kernel. As in Box2D, every shape is a convex polygon grown by a radius.

A circle has one corner, a capsule or a line two. Points are complex, and arrays are (side, n).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..algebra.arrays import Flags, Floats
from ..algebra.grouping import pick
from ..algebra.planes import Plane, wedge
from ..algebra.vectors import TINY, clamp
from ..shapes.piece import Kind
from .kernel import Axis, Kernel, Points
from .library import Library
from .parts import Placed

_CORNERS = np.array([[-1 - 1j], [1 - 1j], [1 + 1j], [-1 + 1j]])
_SQUARE_NORMALS = np.array([[-1j], [1], [1j], [-1]])
_BOTH_WAYS = np.array([[1.0], [-1.0]])
_LEVEL = 1e-3
"""In radians: the fold below which two links of a chain are one line."""


class Sides(NamedTuple):
    start: Floats
    end: Floats
    normal: Floats
    radius: Floats | float
    before: Floats | None = None
    """Of a chain's link; see `Outline.sides`."""


def sides_of(library: Library, placed: Placed, origin: Floats) -> Sides:
    """Along the plane's axes, and from `origin` (3, n)."""
    plane, kind, half = _plane(library), placed.kind[0], placed.half
    right = plane.seen(placed.matrix[:, 0]) + 1e-15  # Animation can turn a shape edge-on.
    right /= np.abs(right)
    offset = plane.seen(placed.position - origin)
    if kind == Kind.ROUND:
        stem = half[1] - half[0]
        normal = _BOTH_WAYS[: 1 + bool(stem.any())] * right
        tip = normal * (1j * stem)
        return Sides(offset - tip, offset + tip, normal, half[0])
    if kind == Kind.BOX:
        start = (_CORNERS.real * half[0] + _CORNERS.imag * (1j * half[1])) * right + offset
        return Sides(start, start[[1, 2, 3, 0]], _SQUARE_NORMALS * right, 0.0)
    local = library.outlines.padded(placed.geometry)
    face_down = wedge(right, plane.seen(placed.matrix[:, 1])) < 0
    if face_down.any():
        local = np.where(face_down, local.conj(), local)
    local *= right
    before = local[3] + offset if kind == Kind.EDGE else None
    return Sides(local[0] + offset, local[1] + offset, local[2], 0.0, before)


def _plane(library: Library) -> Plane:
    assert library.plane is not None
    return library.plane


def _axis(library: Library, a: Placed, b: Placed, enough: Floats) -> Axis:
    """The best of both shapes' normals, and for a round one the way between the nearest corners."""
    own, other = sides_of(library, a, a.position), sides_of(library, b, a.position)
    offsets = other.start - own.start[:, None]
    normals = [own.normal, -other.normal]
    gaps = [
        (offsets * normals[0].conj()[:, None]).real.min(1),
        (offsets * normals[1].conj()).real.min(0),
    ]
    if a.kind[0] == Kind.ROUND:
        offsets = offsets.reshape(-1, len(a))
        nearest = pick(offsets, np.abs(offsets).argmin(0))
        distance = np.abs(nearest)
        normals.append(nearest[None] / (distance + TINY))
        between = (offsets * normals[2].conj()).real.min(0, keepdims=True)
        gaps.append(np.where(distance > 1e-20, between, -np.inf))
    every = np.concatenate(gaps)
    best = every.argmax(0)
    normal = _plane(library).laid(pick(np.concatenate(normals), best))
    return Axis(normal, pick(every, best) - own.radius - other.radius, a.position.copy())


def _points(library: Library, a: Placed, b: Placed, axis: Axis, slop: Floats) -> Points:
    """The two ends of the stretch over which the leading sides face each other."""
    if a.kind[0] == Kind.ROUND and b.kind[0] != Kind.EDGE and not (a.half[1] > a.radius).any():
        return Points(np.arange(len(a)), a.position + axis.normal * a.radius, axis.separation)
    plane = _plane(library)
    up = plane.seen(axis.normal)
    own, other = sides_of(library, a, a.position), sides_of(library, b, a.position)
    # From here on, the real part is along the normal and the imaginary part across it.
    side_a, side_b = _leading(own, up), -_leading(other, -up)
    low = np.maximum(side_a.imag.min(0), side_b.imag.min(0))
    high = np.minimum(side_a.imag.max(0), side_b.imag.max(0))
    across = np.array([low, high])
    height = _height(side_a, across, slop) + own.radius
    gap = _height(side_b, across, slop) - other.radius - height
    deeper = gap[1] < gap[0]
    facing = (low <= high + 0.01 * slop) | (axis.separation < 0)
    wanted = (np.array([~deeper, deeper]) | (high - low > slop)) & facing
    pair, end = wanted.T.nonzero()
    position = plane.laid(((height + 1j * across) * up)[end, pair])
    return Points(pair, position + a.position.take(pair, -1), gap[end, pair])


def _leading(sides: Sides, toward: Floats) -> Floats:
    """(2, n): the ends of the side that faces that way, turned so that it is the real axis."""
    turn = toward.conj()
    side = (sides.normal * turn).real.argmax(0)
    ends = np.array([pick(sides.start, side), pick(sides.end, side)]) * turn
    return np.where(ends[0].real >= ends[1].real, ends, ends[::-1])


def _height(side: Floats, across: Floats, slop: Floats) -> Floats:
    """A side that is seen end-on has the height of its first end, which leads."""
    along = side[1] - side[0]
    share = (across - side[0].imag) * along.imag / (along.imag**2 + (1e-6 * slop) ** 2)
    return side[0].real + clamp(share, 0.0, 1.0) * along.real


def hide_corners(library: Library, a: Placed, links: Placed, axis: Axis) -> Flags:
    """Give a link's own normal to contacts on a corner that its neighbour covers.

    This is `meshes.hide_seams` for a chain, and also returns those that lie on a fold.
    """
    plane, link = _plane(library), sides_of(library, links, a.position)
    assert link.before is not None
    outward = -plane.seen(axis.normal)
    first = ((link.start[0] - link.start[1]) * outward.conj()).real / links.half[0]
    ends = np.array([link.start, link.end, link.before])
    corner, far, before = np.where(first > 0, ends[:, 0], ends[:, 1])
    wing = before - corner
    hidden = (np.abs(first) > 2e-7) & ((wing * outward.conj()).real > 1e-5 * np.abs(wing))
    if not hidden.any():
        return hidden
    level = np.abs(wedge(wing, far - corner)) <= _LEVEL * np.abs(wing * (far - corner))
    # Seen from inside a cliff's edge, it is the neighbour that A lies against. A is at the origin.
    shielded = ~level & (wedge(wing, -corner) * wedge(wing, far - corner) < 0)
    shielded &= wedge(far - corner, -corner) * wedge(far - corner, wing) > 0
    along = np.where(shielded, wing, far - corner)
    normal = 1j * along / np.abs(along) * np.copysign(1.0, wedge(along, corner))
    axis.normal = np.where(hidden, plane.laid(normal), axis.normal)
    axis.separation = np.where(hidden, np.inf, axis.separation)
    return hidden & ~level


PLANAR = Kernel(_axis, _points)
