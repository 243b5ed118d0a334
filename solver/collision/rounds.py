"""Spheres and capsules against each other and against every solid."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats
from ..algebra.grouping import pick
from ..algebra.vectors import (
    TINY,
    apply,
    apply_transposed,
    clamp,
    closest_on_segments,
    cross,
    dot,
    length,
    tangents,
    unit,
)
from .clipping import clip, leading_face
from .kernel import Axis, Kernel, Points
from .library import Library
from .parts import Placed
from .solids import solid_of

_SIDE_BY_SIDE = 0.9
"""The squared cosine above which two capsules may rest on each other at two points."""
_SAME_POINT = 0.02
"""In radii."""


def nearest_on_stems(a: Floats, stem_a: Floats, b: Floats, stem_b: Floats) -> tuple[Floats, Floats]:
    """The nearest points of two segments, each given by its middle and its half."""
    on_a, on_b = closest_on_segments(a - stem_a, 2 * stem_a, b - stem_b, 2 * stem_b)
    return a + stem_a * (2 * on_a - 1), b + stem_b * (2 * on_b - 1)


def _round_axis(library: Library, a: Placed, b: Placed, enough: Floats) -> Axis:
    core_a, core_b = nearest_on_stems(a.position, a.stem, b.position, b.stem)
    offset = core_b - core_a
    distance = length(offset)
    normal = offset / (distance + TINY)
    crossing = distance < 1e-9 * (a.radius + b.radius)
    if crossing.any():  # The cores meet, so only a direction across both will part them.
        along = np.where(a.half[1] > a.radius, a.matrix[:, 1], b.matrix[:, 1])
        across = cross(a.stem, b.stem)
        skew = length(across) > 1e-9 * a.half[1] * b.half[1]
        normal = np.where(crossing, np.where(skew, unit(across), tangents(along)[1]), normal)
    return Axis(normal, distance - a.radius - b.radius, core_a + normal * a.radius)


def _round_points(library: Library, a: Placed, b: Placed, axis: Axis, slop: Floats) -> Points:
    nearest = Points(np.arange(len(a)), axis.witness, axis.separation)
    stem_a, stem_b = a.stem, b.stem
    square_a, square_b = dot(stem_a, stem_a), dot(stem_b, stem_b)
    parallel = dot(stem_a, stem_b) ** 2 > _SIDE_BY_SIDE * square_a * square_b
    if not parallel.any():
        return nearest
    offset, stem_a, stem_b = (b.position - a.position)[:, None], stem_a[:, None], stem_b[:, None]
    ends = offset + stem_b * np.array([[-1.0], [1.0]])
    on_a = stem_a * clamp(dot(ends, stem_a) / (square_a + TINY), -1.0, 1.0)
    on_b = offset + stem_b * clamp(dot(on_a - offset, stem_b) / (square_b + TINY), -1.0, 1.0)
    outward = unit(on_b - on_a + (1e-6 * a.radius * axis.normal)[:, None])  # The cores may meet.
    position = a.position[:, None] + on_a + outward * a.radius
    distinct = length(position - axis.witness[:, None]) > _SAME_POINT * a.radius
    end, pair = (distinct & parallel).nonzero()
    separation = length(on_b - on_a) - a.radius - b.radius
    return Points.joined([nearest, Points(pair, position[:, end, pair], separation[end, pair])])


def _solid_axis(library: Library, a: Placed, b: Placed, enough: Floats) -> Axis:
    """The nearest feature is a face under one end of the segment, or else an edge."""
    solid = solid_of(b)
    centre = apply_transposed(b.matrix, a.position - b.position)
    stem = apply_transposed(b.matrix, a.stem)
    vertices, normals, levels = solid.surface(library, b)
    rise = dot(normals, stem[:, None])
    heights = dot(normals, centre[:, None]) - np.abs(rise) - levels
    face = heights.argmax(0)
    face_height = pick(heights, face)

    start, along = solid.edges(library, b)[:, :2].swapaxes(0, 1)
    tail, span = (centre - stem)[:, None], 2 * stem[:, None]
    on_core, on_edge = closest_on_segments(tail, span, start, along)
    offsets = tail + span * on_core - start - along * on_edge
    edge = dot(offsets, offsets).argmin(0)
    offset = pick(offsets, edge)
    distance = length(offset)
    away = offset / (distance + TINY)
    edge_height = dot(away, centre) - np.abs(dot(away, stem)) - dot(vertices, away[:, None]).max(0)
    by_edge = (edge_height > face_height) & (distance > 1e-20)
    # On a tie the edge is the safer witness: the lower end may hang beyond the face.
    on_rim = by_edge | (distance < face_height + 1e-10 * a.half[1])

    outward = np.where(by_edge, away, pick(normals, face))
    height = np.where(by_edge, edge_height, face_height)
    where = np.where(on_rim, 2 * pick(on_core, edge) - 1, -np.sign(pick(rise, face)))
    deep = ((height <= 0) & (a.half[1] > a.radius)).nonzero()[0]
    if len(deep):
        arrays = (array.take(deep, -1) for array in (centre, stem, vertices, along))
        sideways, side_height, side_where = _across_edges(*arrays)
        better = side_height > height[deep]
        under, deep = deep[~better], deep[better]
        outward[:, deep], height[deep] = sideways[:, better], side_height[better]
        where[deep] = side_where[better]
        lifted = (centre - outward * height).take(under, -1)
        room = levels.take(under, -1) - dot(normals.take(under, -1), lifted[:, None])
        where[under] = _within_planes(where[under], rise.take(under, -1), room, a.half[1, under])
    normal = -apply(b.matrix, outward)
    return Axis(normal, height - a.radius, a.position + a.stem * where + normal * a.radius)


def _within_planes(where: Floats, rise: Floats, room: Floats, size: Floats) -> Floats:
    """A sunken segment that lies level with a face is as deep everywhere, even beyond the face."""
    steep = np.abs(rise) > 1e-9 * size
    limit = room / np.where(steep, rise, 1.0)
    low = np.where(steep & (rise < 0), limit, -1.0).max(0)
    high = np.where(steep & (rise > 0), limit, 1.0).min(0)
    return clamp(clamp(where, low, high), -1.0, 1.0)


def _across_edges(
    centre: Floats, stem: Floats, vertices: Floats, along: Floats
) -> tuple[Floats, Floats, Floats]:
    """The shortest way out sideways, for a segment that passes through the solid."""
    along = np.concatenate([along, -along], 1)
    axes = cross(unit(along), unit(stem)[:, None])
    usable = length(axes) > 1e-6
    axes = unit(axes)
    heights = dot(axes[:, None], (centre[:, None] - vertices)[:, :, None])
    best = np.where(usable, heights.min(0), -np.inf).argmax(0)
    heights, edge = pick(heights, best), pick(along, best)
    corner = pick(vertices, heights.argmin(0))
    on_core, _ = closest_on_segments(centre - stem, 2 * stem, corner - edge, 2 * edge)
    return pick(axes, best), heights.min(0), 2 * on_core - 1


def _solid_points(library: Library, a: Placed, b: Placed, axis: Axis, slop: Floats) -> Points:
    """The nearest point, and the ends of the part of a capsule that lies over the face."""
    nearest = Points(np.arange(len(a)), axis.witness, axis.separation)
    long = a.half[1] > a.radius
    if not long.any():
        return nearest
    face, face_normal = leading_face(library, b, -axis.normal)
    ends = a.position[:, None] + a.stem[:, None] * np.array([[-1.0], [1.0]])
    found = clip(face, face_normal, ends, None, -axis.normal, slop)
    pair, radius = found.pair, a.radius[found.pair]
    found.position += axis.normal.take(pair, -1) * radius
    # Past its rim a steep face would seem to go on rising. A hidden seam has no separation.
    least = np.where(axis.separation < np.inf, axis.separation, -np.inf)
    found.separation = np.maximum(found.separation - radius, least[pair])
    distinct = length(found.position - axis.witness.take(pair, -1)) > _SAME_POINT * radius
    # Going along the segment and back finds each clipped end twice, and the first two suffice.
    distinct[2:] &= pair[2:] != pair[:-2]
    return Points.joined([nearest, found.where(distinct & long[pair])])


ROUND_ROUND = Kernel(_round_axis, _round_points)
ROUND_SOLID = Kernel(_solid_axis, _solid_points)
