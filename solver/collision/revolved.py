"""Cylinders and cones, which borrow the polytope kernels and still roll smoothly.

Turning such a shape about its own axis changes nothing, so its stand-in prism is turned until the
finely divided side faces the contact. The points are then moved into the plane through the axis,
where a true contact lies, so that spin about the axis meets no bumps.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from ..algebra.arrays import Flags, Floats
from ..algebra.grouping import min_by
from ..algebra.vectors import apply, apply_transposed, clamp, cross, dot, length
from ..shapes.pieces import Kind
from .kernel import Axis, Kernel, Points
from .library import Library
from .parts import Placed
from .rounds import nearest_on_stems
from .solids import STRIP

_PASSES = 8
_ON_TARGET = np.sin(np.radians(0.2))
_FLAT_CAP = np.cos(np.radians(2.0))


def is_revolved(placed: Placed) -> bool:
    return placed.kind[0] in (Kind.CYLINDER, Kind.CONE)


def aiming(kernel: Kernel) -> Kernel:
    return Kernel(partial(_axis, kernel), partial(_points, kernel))


def _aimed(placed: Placed, toward: Floats) -> Placed:
    if not is_revolved(placed):
        return placed
    axis = placed.matrix[:, 1]
    radial = toward - axis * dot(toward, axis)
    size = length(radial)
    clear = size > 1e-5 * length(toward)
    radial = np.where(clear, radial / np.where(clear, size, 1.0), placed.matrix[:, 0])
    matrix = np.stack([radial, axis, cross(radial, axis)], 1)
    return Placed(placed.kind, placed.position, matrix, placed.half, placed.geometry)


def _astray(placed: Placed, toward: Floats) -> Flags:
    if not is_revolved(placed):
        return np.zeros(len(placed), bool)
    ahead, _, aside = apply_transposed(placed.matrix, toward)
    return np.abs(aside) > _ON_TARGET * ahead + 1e-5


def _first_guess(a: Placed, b: Placed) -> Floats:
    """Roughly the way from A to B."""
    if b.kind[0] <= Kind.CONE:
        stem_a = a.stem if a.kind[0] == Kind.ROUND else a.matrix[:, 1] * a.half[1]
        on_a, on_b = nearest_on_stems(a.position, stem_a, b.position, b.matrix[:, 1] * b.half[1])
        return on_b - on_a
    centre = apply_transposed(b.matrix, a.position - b.position)
    return apply(b.matrix, clamp(centre, -b.half, b.half) - centre)


def _axis(kernel: Kernel, library: Library, a: Placed, b: Placed, enough: Floats) -> Axis:
    guess = _first_guess(a, b)
    a, b = _aimed(a, guess), _aimed(b, -guess)
    result = found = kernel.axis(library, a, b, enough)
    index = np.arange(len(a))
    for _ in range(_PASSES):
        astray = (_astray(a, found.normal) | _astray(b, -found.normal)).nonzero()[0]
        if not len(astray):
            break
        index, normal = index[astray], found.normal[:, astray]
        a, b = _aimed(a.select(astray), normal), _aimed(b.select(astray), -normal)
        found = kernel.axis(library, a, b, enough[index])
        result.replace(index, found)
    return result


def _points(
    kernel: Kernel, library: Library, a: Placed, b: Placed, axis: Axis, slop: Floats
) -> Points:
    a, b = _aimed(a, axis.normal), _aimed(b, -axis.normal)
    found = kernel.points(library, a, b, axis, slop)
    for placed, toward in ((a, axis.normal), (b, -axis.normal)):
        if is_revolved(placed):
            found = _in_axial_plane(found, placed, toward)
    return found


def _in_axial_plane(found: Points, placed: Placed, toward: Floats) -> Points:
    lean = dot(toward, placed.matrix[:, 1])
    on_cap = (lean < -_FLAT_CAP) | ((lean > _FLAT_CAP) & (placed.kind == Kind.CYLINDER))
    pair = found.pair
    sideways = placed.matrix[:, 2].take(pair, -1)
    aside = dot(found.position - placed.position.take(pair, -1), sideways) * ~on_cap[pair]
    close = np.abs(aside) < 1.5 * STRIP * placed.radius[pair]
    deepest = found.separation <= min_by(pair, found.separation, len(placed))[pair]
    position = found.position - sideways * (aside * close)
    return Points(pair, position, found.separation).where(close | deepest)
