"""The simplest shape that would lie on a floor as a part's skin does.

The gap under the skin is the difference between how far the two reach downward. So shapes are
fitted and judged by their reach in many directions.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from ....solver.algebra.arrays import Floats
from ...basics.matrices import unit
from .lines import frame_along, length, spread_directions
from .parts import Part, Shape

_DIRECTIONS = np.concatenate([np.eye(3), -np.eye(3), spread_directions(250)])
_BOX = np.array(list(product((-0.5, 0.5), repeat=3)))
_CORNER_COUNTS = (12, 16, 24)
_THINNEST = 0.08
"""Of a shape's longest side."""


class Outline:
    """How far a part's skin reaches, in the directions that its neighbours leave open."""

    def __init__(self, part: Part, points: Floats) -> None:
        self.axes = frame_along(part.end - part.start, part.across)
        self.directions = _DIRECTIONS @ self.axes.T
        heights = points @ self.directions.T
        self.reach, self.extremes = heights.max(0), points[heights.argmax(0)]
        along = _DIRECTIONS[:, 1]
        is_long = length(part.end - part.start) > (self.reach[0] + self.reach[3]) and part.joint
        covered = (along < -0.7) | ((along > 0.7) & (not part.is_end))
        self.open = ~(covered & bool(is_long) & (not part.is_flat))

    def misfit(self, shape: Shape) -> float:
        gaps = np.abs(shape.support(self.directions) - self.reach)
        return float(np.quantile(gaps[self.open], 0.98))


def fit_shape(part: Part, outline: Outline, tolerance: float) -> Shape:
    box = _box(outline)
    tolerance = min(tolerance, 0.45 * float(box.size.min()))
    rounds = [_capsule(outline, outline.axes[:, axis]) for axis in (1, 0, 2)]
    capsule = min(rounds, key=outline.misfit)
    if outline.misfit(box) < (tolerance if part.is_flat else 0.5 * outline.misfit(capsule)):
        simple = box
    else:
        simple = capsule
    if outline.misfit(simple) <= tolerance and (simple is box or not part.is_flat):
        return simple
    if box.size.min() <= 1.01 * _THINNEST * box.size.max() and outline.misfit(box) <= tolerance:
        return box
    for count in _CORNER_COUNTS:
        hull = _hull(outline, count)
        if outline.misfit(hull) <= 0.5 * tolerance:
            break
    spread = np.linalg.svd(hull.corners - hull.corners.mean(0), compute_uv=False)
    if len(spread) < 3 or spread[2] < 0.02 * spread[0]:
        return box
    return min(hull, simple, key=outline.misfit) if not part.is_flat else hull


def bare_shape(part: Part) -> Shape:
    """From the bones alone."""
    axes, span = frame_along(part.end - part.start, part.across), length(part.end - part.start)
    middle, (width, depth) = (part.start + part.end) / 2, part.girth
    if part.is_flat:
        return Shape("BOX", middle + _BOX * (2 * width, span, 2 * depth) @ axes.T, axes)
    if width > 1.2 * depth:
        # A trunk lies on its back, so it is a slab with its edges taken off.
        ring = [(x * width, z * depth) for x, z in ((1, 0), (0.6, 1), (-0.6, 1))]
        ring += [(-x, -z) for x, z in ring]
        corners = np.array([(x, y * span, z) for x, z in ring for y in (-0.5, 0.5)])
        return Shape("HULL", middle + corners @ axes.T, axes)
    inset = depth if part.is_end else 0.4 * depth
    return _rounded(middle, axes, max(span / 2 - inset, 0), depth)


def above_ground(shape: Shape, up: Floats, ground: float) -> Shape:
    """With nothing below the soles, or the figure would jump on its first frame."""
    depth = np.maximum(ground - (shape.corners @ up - shape.radius), 0)
    if not depth.any():
        return shape
    if shape.type == "HULL":
        return replace(shape, corners=shape.corners + depth[:, None] * up)
    if shape.type == "CAPSULE" and abs(shape.axes[:, 1] @ up) > 0.5:
        low, high = shape.corners[np.argsort(shape.corners @ up)]
        rise = (high - low) @ up
        if rise > depth.max():
            return replace(shape, corners=np.array([low + (high - low) * depth.max() / rise, high]))
    return replace(shape, corners=shape.corners + depth.max() * up)


def _rounded(middle: Floats, axes: Floats, half: float, radius: float) -> Shape:
    if half < 0.1 * radius:
        return Shape("SPHERE", middle[None], axes, radius + half / 2)
    return Shape("CAPSULE", middle + np.outer((-half, half), axes[:, 1]), axes, radius)


def _capsule(outline: Outline, axis: Floats) -> Shape:
    """Reach is linear in the two ends and the radius, once each direction has chosen its end."""
    directions, reach = outline.directions, outline.reach
    weights = np.where(outline.open, 1.0, 0.2)
    for _ in range(3):
        ahead = (directions @ axis > 0)[:, None]
        terms = np.hstack([directions * ~ahead, directions * ahead, np.ones((len(reach), 1))])
        found = np.linalg.lstsq(terms * weights[:, None], reach * weights, rcond=None)[0]
        start, end, radius = found[:3], found[3:6], found[6]
        half = max((end - start) @ axis / 2, 0)
        if half > 0.1 * radius:
            axis = unit(end - start)
    radius = max(radius, 0.1 * _THINNEST * half, 1e-3 * length(np.ptp(outline.extremes, axis=0)))
    return _rounded((start + end) / 2, frame_along(axis, outline.axes[:, 0]), half, radius)


def _box(outline: Outline) -> Shape:
    high, low = outline.reach[:3], -outline.reach[3:6]
    size = np.maximum(high - low, _THINNEST * (high - low).max())
    return Shape("BOX", ((high + low) / 2 + _BOX * size) @ outline.axes.T, outline.axes)


def _hull(outline: Outline, count: int) -> Shape:
    """Take the corner that is most missed each time. Then let each settle among its directions."""
    directions, reach = outline.directions, outline.reach
    corners = outline.extremes[:1]
    while len(corners) < count:
        gaps = reach - (corners @ directions.T).max(0)
        if gaps.max() < 1e-3 * (reach[1] + reach[4]):
            break
        corners = np.vstack([corners, outline.extremes[gaps.argmax()]])
    for _ in range(12):
        heights = corners @ directions.T
        nearest, gaps = heights.argmax(0), reach - heights.max(0)
        pull = np.zeros(corners.shape)
        # A hull comes to rest on a face, just where it falls shortest of the skin.
        weights = 1 + 30 * (np.maximum(gaps, 0) / (np.abs(gaps).max() + 1e-30)) ** 2
        np.add.at(pull, nearest, directions * (gaps * weights)[:, None])
        corners = corners + pull / np.maximum(np.bincount(nearest, weights, len(pull)), 1)[:, None]
    return Shape("HULL", corners, outline.axes)
