"""Contact points from two faces: the corners of their overlap, seen along the contact normal."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats
from ..algebra.grouping import marked, pick
from ..algebra.vectors import TINY, apply, apply_transposed, closest_on_segments, dot, tangents
from ..shapes.piece import Kind
from .kernel import Axis, Points
from .library import Library
from .parts import Placed
from .solids import solid_of

_EDGE_ON = 0.05
"""A face less aligned with the normal than this has no usable height."""


def leading_face(library: Library, placed: Placed, toward: Floats) -> tuple[Floats, Floats]:
    """Corners (3, k, n) and normal, in world space."""
    local = apply_transposed(placed.matrix, toward)
    corners, normal = solid_of(placed).face(library, placed, local)
    corners = apply(placed.matrix[:, :, None], corners) + placed.position[:, None]
    return corners, apply(placed.matrix, normal)


def face_points(library: Library, a: Placed, b: Placed, axis: Axis, slop: Floats) -> Points:
    """The better-aligned face of the two is the reference, and the other is clipped to it."""
    face_a, normal_a = leading_face(library, a, axis.normal)
    face_b, normal_b = leading_face(library, b, -axis.normal)
    if face_a.shape != face_b.shape:
        steps = np.arange(max(face_a.shape[1], face_b.shape[1]))
        face_a, face_b = face_a.take(steps, 1, mode="clip"), face_b.take(steps, 1, mode="clip")
    a_leads = dot(normal_a + normal_b, axis.normal) > 0
    found = clip(
        np.where(a_leads, face_a, face_b),
        np.where(a_leads, normal_a, normal_b),
        np.where(a_leads, face_b, face_a),
        np.where(a_leads, normal_b, normal_a),
        np.where(a_leads, axis.normal, -axis.normal),
        0.01 * slop,
    )
    found.position -= (axis.normal * a_leads).take(found.pair, -1) * found.separation
    # Clipping can lose the deepest point: both faces may be edge-on, like crossed blades, and a
    # round rim bulges past the polygon that stands in for it.
    curved = a.kind[0] in (Kind.CYLINDER, Kind.CONE)
    held = found.pair[found.separation < (axis.separation + 0.2 * slop)[found.pair]]
    touching = axis.separation < slop * curved
    lost = (touching & ~marked(held, len(a))).nonzero()[0]
    if not len(lost):
        return found
    axis = axis.select(lost)
    position, gap = _nearest_on_rims(face_a.take(lost, -1), face_b.take(lost, -1), axis)
    return Points.joined([found, Points(lost, position, axis.separation if curved else gap)])


def _nearest_on_rims(face_a: Floats, face_b: Floats, axis: Axis) -> tuple[Floats, Floats]:
    """The point of A's outline that meets B's once the gap is closed, and the gap there."""
    start_a, along_a = face_a[:, :, None], (_following(face_a) - face_a)[:, :, None]
    start_b = (face_b - (axis.normal * axis.separation)[:, None])[:, None]
    along_b = (_following(face_b) - face_b)[:, None]
    share_a, share_b = closest_on_segments(start_a, along_a, start_b, along_b)
    on_a = (start_a + along_a * share_a).reshape(3, -1, len(axis))
    offsets = (start_b + along_b * share_b).reshape(on_a.shape) - on_a
    nearest = dot(offsets, offsets).argmin(0)
    return pick(on_a, nearest), axis.separation + dot(pick(offsets, nearest), axis.normal)


def clip(
    reference: Floats,
    reference_normal: Floats,
    incident: Floats,
    incident_normal: Floats | None,
    up: Floats,
    margin: Floats,
) -> Points:
    """Points on the incident polygon, and their heights along `up` above the reference face.

    Polygons are (3, corners, n). The incident one may be a segment, which has no normal.
    """
    frame = np.array([*tangents(up), up])
    origin = incident[:, 0]
    outline = apply(frame[:, :, None], reference - origin[:, None])
    polygon = apply(frame[:, :, None], incident - origin[:, None])
    enter, leave = _spans_inside(outline, polygon, margin)
    along = _following(polygon) - polygon
    crosses = enter <= leave
    candidates = [
        polygon + along * np.minimum(enter, 1.0),
        polygon + along * np.maximum(leave, 0.0),
    ]
    valid = [crosses, crosses & (leave < 1)]
    if incident_normal is not None:
        slope = apply(frame, incident_normal)
        covered = (_insides(polygon, along, outline) <= 0).all(0) & (slope[2] < -_EDGE_ON)
        height = -dot(slope[:2, None], outline[:2]) / np.minimum(slope[2], -_EDGE_ON)
        candidates.append(np.array([outline[0], outline[1], height]))
        valid.append(covered)
    slope = apply(frame, reference_normal)
    pair, slot = (np.concatenate(valid) & (slope[2] > _EDGE_ON)).T.nonzero()
    local = np.concatenate(candidates, 1)[:, slot, pair]
    slope = slope.take(pair, -1)
    separation = dot(slope, local - outline[:, 0].take(pair, -1)) / slope[2]
    position = apply_transposed(frame.take(pair, -1), local) + origin.take(pair, -1)
    return Points(pair, position, separation)


def _following(polygon: Floats) -> Floats:
    return np.concatenate([polygon[:, 1:], polygon[:, :1]], 1)


def _insides(start: Floats, along: Floats, points: Floats) -> Floats:
    """(edges, points, n): how far each point is to the left of each edge, times its length."""
    level = along[0] * start[1] - along[1] * start[0]
    return along[0, :, None] * points[1] - along[1, :, None] * points[0] - level[:, None]


def _spans_inside(outline: Floats, polygon: Floats, margin: Floats) -> tuple[Floats, Floats]:
    """The fractions at which each edge of `polygon` enters and leaves `outline` (Cyrus-Beck)."""
    sides = _following(outline) - outline
    start = _insides(outline, sides, polygon) + (margin * np.hypot(sides[0], sides[1]))[:, None]
    end = _following(start)
    change = start - end
    enter = (np.minimum(start, 0.0) / np.minimum(change, -TINY)).max(0)
    return enter, 1 + (np.minimum(end, 0.0) / np.maximum(change, TINY)).min(0)
