"""Cylinders and cones, which borrow the polytope kernels and still roll smoothly.

Turning such a shape about its own axis changes nothing, so its stand-in prism is turned until the
finely divided side faces the contact. The points are then moved into the plane through the axis,
where a true contact lies, so that spin about the axis meets no bumps.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.grouping import min_by, pick
from ..algebra.vectors import apply, apply_transposed, clamp, cross, dot, length, unit
from ..shapes.piece import Kind
from .kernel import Axis, Kernel, Points
from .library import Library
from .parts import Placed
from .rounds import nearest_on_stems
from .solids import PRISM_ANGLES, STRIP

_PASSES = 8
_ON_TARGET = np.sin(np.radians(0.2))
_FLAT_CAP = np.cos(np.radians(2.0))


def is_revolved(placed: Placed) -> bool:
    return placed.kind[0] in (Kind.CYLINDER, Kind.CONE)


def aiming(kernel: Kernel) -> Kernel:
    return Kernel(partial(_axis, kernel), partial(_points, kernel), partial(_axis, kernel))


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


def _bulge(placed: Placed, toward: Floats) -> Floats:
    """How much farther the true shape reaches than its prism."""
    if not is_revolved(placed):
        return np.zeros(len(placed))
    ahead, up, aside = apply_transposed(placed.matrix, toward) * placed.half
    rim = np.hypot(ahead, aside)
    corner = (np.cos(PRISM_ANGLES)[:, None] * ahead + np.sin(PRISM_ANGLES)[:, None] * aside).max(0)
    if placed.kind[0] == Kind.CONE:  # The tip may lead both.
        return np.maximum(rim, 2 * up) - np.maximum(corner, 2 * up)
    return rim - corner


def _first_guess(a: Placed, b: Placed) -> Floats:
    """Roughly the way from A to B."""
    if b.kind[0] <= Kind.CONE:
        stem_a = a.stem if a.kind[0] == Kind.ROUND else a.matrix[:, 1] * a.half[1]
        on_a, on_b = nearest_on_stems(a.position, stem_a, b.position, b.matrix[:, 1] * b.half[1])
        return on_b - on_a
    centre = apply_transposed(b.matrix, a.position - b.position)
    return apply(b.matrix, clamp(centre, -b.half, b.half) - centre)


def _axis(
    kernel: Kernel,
    library: Library,
    a: Placed,
    b: Placed,
    enough: Floats,
    hint: Floats | None = None,
) -> Axis:
    hint = np.zeros_like(a.position) if hint is None else hint
    is_ball = (a.kind == Kind.ROUND) & (a.half[1] == a.radius)
    if not is_ball.any():
        return _aimed_axis(kernel, library, a, b, enough, hint)
    result, rest = _ball_axis(a, b), (~is_ball).nonzero()[0]
    if len(rest):
        found = _aimed_axis(
            kernel, library, a.select(rest), b.select(rest), enough[rest], hint[:, rest]
        )
        result.replace(rest, found)
    return result


def _ball_axis(a: Placed, b: Placed) -> Axis:
    """Exact, in the plane through the axis: the way out is by a cap, the side, or a rim or tip."""
    x, y, z = apply_transposed(b.matrix, a.position - b.position)
    centre, angle = np.array([np.hypot(x, z), y]), np.arctan2(z, x)
    radial = b.matrix[:, 0] * np.cos(angle) + b.matrix[:, 2] * np.sin(angle)
    radius, height = b.half[:2]
    zero = np.zeros(len(b))
    foot, top = np.array([radius, -height]), np.array([radius * (b.kind == Kind.CYLINDER), height])
    side = top - foot
    away = centre - foot - side * clamp(dot(centre - foot, side) / dot(side, side), 0.0, 1.0)
    ways = unit(np.stack([[zero, -height], [zero, height], [side[1], -side[0]], away], 1))
    reach = np.maximum(dot(ways, foot[:, None]), dot(ways, top[:, None]))
    heights = dot(ways, centre[:, None]) - reach
    heights[3, (ways[0, 3] < 0) | (length(ways[:, 3]) < 0.5)] = -np.inf
    best = heights.argmax(0)
    normal = -apply(np.stack([radial, b.matrix[:, 1]], 1), pick(ways, best))
    return Axis(normal, pick(heights, best) - a.radius, a.position + normal * a.radius)


def _aimed_axis(
    kernel: Kernel, library: Library, a: Placed, b: Placed, enough: Floats, hint: Floats
) -> Axis:
    hinted = hint.any(0)
    guess = hint if hinted.all() else np.where(hinted, hint, _first_guess(a, b))
    if is_revolved(a) and is_revolved(b):  # Two prisms are dear, and many pairs are plainly apart.
        result = _plain_axis(a, b, guess)
        near = (result.separation < enough).nonzero()[0]
        if len(near):
            pair = a.select(near), b.select(near)
            result.replace(
                near, _searched_axis(kernel, library, *pair, enough[near], guess[:, near])
            )
        return result
    return _searched_axis(kernel, library, a, b, enough, guess)


def _plain_axis(a: Placed, b: Placed, guess: Floats) -> Axis:
    """The best of a few likely axes, between the cylinders that enclose the two."""
    offset, own, other = b.position - a.position, a.matrix[:, 1], b.matrix[:, 1]
    sides = [guess - axis * dot(guess, axis) for axis in (own, other)]
    ways = unit(np.stack([guess, offset, own, other, cross(own, other), *sides], 1))
    along = dot(ways, offset[:, None])
    gaps = np.abs(along)
    for placed in (a, b):
        lean = np.abs(dot(ways, placed.matrix[:, 1, None]))
        gaps -= placed.half[1] * lean + placed.radius * np.sqrt(np.maximum(1 - lean * lean, 0.0))
    best = gaps.argmax(0)
    return Axis(pick(ways * np.sign(along), best), pick(gaps, best), a.position.copy())


def _searched_axis(
    kernel: Kernel, library: Library, a: Placed, b: Placed, enough: Floats, guess: Floats
) -> Axis:
    result, lured = _take_aim(kernel, library, a, b, guess, enough)
    if len(lured):
        # With two ways out, the one at a coarse side always looks shorter. Backing halfway out
        # along the better one makes it the clear winner, and the aim can settle.
        best = result.select(lured)
        shift = best.normal * np.minimum(0.5 * best.separation, 0.0)
        a, b = a.select(lured).moved(shift), b.select(lured)
        found, _ = _take_aim(kernel, library, a, b, best.normal, enough[lured])
        found.separation += dot(found.normal, shift)
        found.witness -= shift
        better = found.separation > best.separation
        result.replace(lured[better], found.where(better))
    return result


def _take_aim(
    kernel: Kernel, library: Library, a: Placed, b: Placed, guess: Floats, enough: Floats
) -> tuple[Axis, Ints]:
    """The best axis found, and the pairs whose aim never settled."""
    a, b = _aimed(a, guess), _aimed(b, -guess)
    result = found = kernel.axis(library, a, b, enough)
    index = np.arange(len(a))
    for remaining in range(_PASSES, -1, -1):
        astray = _astray(a, found.normal) | _astray(b, -found.normal)
        if astray.any():
            found.separation -= _bulge(a, found.normal) + _bulge(b, -found.normal)
            astray &= found.separation < enough[index]
        if found is not result:
            better = ~astray | (found.separation > result.separation[index])
            result.replace(index[better], found.where(better))
        if not (remaining and astray.any()):
            break
        index, normal = index[astray], found.normal[:, astray]
        a, b = _aimed(a.where(astray), normal), _aimed(b.where(astray), -normal)
        found = kernel.axis(library, a, b, enough[index])
    return result, index[astray]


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
    # A tilted cap may also fall sideways. Spin cannot bring its two flanks down within a tick.
    flank = np.abs(aside) > (1 - STRIP) * placed.radius[pair]
    position = found.position - sideways * (aside * close)
    return Points(pair, position, found.separation).where(close | deepest | flank)
