"""A cylinder against a box or a triangle, as a wheel meets the road.

Each pair of features gives one axis, and the true shapes are measured along all of them at once.
"""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats
from ..algebra.grouping import pick
from ..algebra.vectors import TINY, apply, apply_transposed, dot, length, transposed_product, unit
from .kernel import Axis
from .library import Library
from .parts import Placed
from .polytopes import FACE_PREFERENCE
from .solids import solid_of

_NEWTON_STEPS = 5
_FLATTEST = 1e-7
"""In radii: the least that an ellipse's minor axis, or a height above its major one, may be."""


def cylinder_axis(library: Library, a: Placed, b: Placed, enough: Floats) -> Axis:
    """Works in the cylinder's frame, where Y is its axis. Arrays are (3, feature, n)."""
    solid, (radius, height) = solid_of(b), a.half[:2]
    turn = transposed_product(a.matrix, b.matrix)[:, :, None]
    offset = apply_transposed(a.matrix, b.position - a.position)[:, None]
    corners, faces, _ = solid.surface(library, b)
    start, along = solid.edges(library, b)[:, :2].swapaxes(0, 1)
    corners, start = apply(turn, corners) + offset, apply(turn, start) + offset
    flats = np.concatenate([apply(turn, faces), np.zeros_like(offset)], 1)
    flats[1, -1] = 1.0
    axes = np.concatenate(
        [
            flats,
            *_corner_axes(corners, radius, height),
            *_edge_axes(start, unit(apply(turn, along)), radius, height),
        ],
        1,
    )
    sizes = length(axes)
    axes /= sizes + TINY
    heights = np.einsum("ikn,ivn->vkn", axes, corners)
    ahead, behind = heights.min(0), -heights.max(0)
    gaps = (
        np.maximum(ahead, behind) - radius * np.hypot(axes[0], axes[2]) - height * np.abs(axes[1])
    )
    score = np.where(sizes > 1e-20, gaps, -np.inf)
    score[: flats.shape[1]] += FACE_PREFERENCE * np.minimum(radius, height)
    best = score.argmax(0)
    normal = pick(np.where(ahead >= behind, axes, -axes), best)
    return Axis(apply(a.matrix, normal), pick(gaps, best), a.position.copy())


def _corner_axes(corners: Floats, radius: Floats, height: Floats) -> tuple[Floats, Floats]:
    """From the side, and from the nearer rim."""
    from_side = corners * np.array([1.0, 0.0, 1.0])[:, None, None]
    from_rim: Floats = corners - radius * unit(from_side)
    from_rim[1] -= np.copysign(height, corners[1])
    return from_side, from_rim


def _edge_axes(start: Floats, along: Floats, radius: Floats, height: Floats) -> list[Floats]:
    """Seen along an edge, it is a point, and the cylinder is two half ellipses and their sides."""
    x, y, z = along
    sine = np.hypot(x, z) + TINY
    across = np.array([-z, np.zeros_like(y), x]) / sine
    upward = np.array([-x * y / sine, sine, -z * y / sine])
    aside, above = dot(start, across), dot(start, upward)
    wide, high = _ellipse_normal(
        np.abs(aside) / radius, (np.abs(above) - height * sine) / radius, np.abs(y)
    )
    return [across, upward, across * np.copysign(wide, aside) + upward * np.copysign(high, above)]


def _ellipse_normal(x: Floats, y: Floats, minor: Floats) -> tuple[Floats, Floats]:
    """At the nearest point to (x, y) of an ellipse whose major axis is 1 (David Eberly, 2013).

    Newton's method on the reciprocal of the equation closes in from one side, and quickly.
    """
    y, minor = np.maximum(y, _FLATTEST), np.maximum(minor, _FLATTEST)
    focus, rise = 1 - minor * minor, minor * y
    root = np.maximum(rise, x - focus)
    for _ in range(_NEWTON_STEPS):
        shifted = root + focus
        first, second = (x / shifted) ** 2, (rise / root) ** 2
        both = first + second
        root = root + (np.sqrt(both) - 1) * both / (first / shifted + second / root)
    return x / (root + focus), y / root
