"""Colliders and contacts as line segments."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..algebra import checks
from ..algebra.arrays import Floats, Ints
from ..algebra.conversion import array_of
from ..algebra.vec import ZERO, Vec
from ..algebra.vectors import dot
from ..collision.convex_support import Convex
from ..collision.narrow_phase import NarrowPhase
from ..collision.planar import outline_of
from ..dynamics.proximity import ProximityQuery, list_touches
from ..dynamics.state import Mode
from ..shapes.piece import Kind, Piece
from ..shapes.polytope import CUBE, Polytope
from ..shapes.triangles import TriangleMesh
from .registry import Registry

Color = tuple[float, float, float, float]

_SEGMENTS = 32
_NORMAL_LENGTH = 0.5
"""Of the smaller body's reach."""


@dataclass(frozen=True)
class DebugColors:
    """Red, green, blue and alpha. Kinematic bodies count as awake."""

    awake: Color = (1.0, 0.55, 0.1, 1.0)
    asleep: Color = (0.5, 0.5, 0.5, 1.0)
    static: Color = (0.2, 0.45, 1.0, 1.0)
    contacts: Color = (1.0, 0.1, 0.1, 1.0)


@dataclass(frozen=True, eq=False)
class DebugLines:
    segments: Floats
    """(n, 2, 3), in world space."""
    colors: Floats
    """(n, 4)"""
    index: Ints
    """(n,): the `index` of the entity that a line outlines, or -1 for a contact's normal."""


def debug_lines(registry: Registry, colors: DebugColors) -> DebugLines:
    names = "awake", "asleep", "static", "contacts"
    palette = np.array([checks.finite_array(getattr(colors, name), name, (4,)) for name in names])
    state, query = registry.state, ProximityQuery()
    list_touches(state, query)
    a, b, point, normal, touching = map(
        query.touches.column, ("a", "b", "point", "normal", "began")
    )
    reach = state.bodies.column("reach")
    tips = point + normal * _NORMAL_LENGTH * np.minimum(reach[a], reach[b])
    normals = np.stack([point, tips], 1)[..., touching]
    lines, owners = _outlines(registry)
    modes = state.bodies.column("mode")
    awake, waiting, pinned = map(state.bodies.column, ("awake", "waiting", "pinned"))
    is_asleep = (modes == Mode.DYNAMIC) & ~(awake | waiting | pinned)
    looks = np.append(np.where(modes == Mode.STATIC, 2, is_asleep), 3)
    owners = np.append(np.full(normals.shape[-1], -1), owners)
    return DebugLines(np.concatenate([normals, lines], -1).T.copy(), palette[looks[owners]], owners)


def _outlines(registry: Registry) -> tuple[Floats, Ints]:
    """All colliders' segments (3, 2, n) in the world, and the body of each."""
    bodies, proxies, plane = registry.state.bodies, registry.state.colliders.proxies, registry.plane
    firsts, present = bodies.column("first_proxy").tolist(), bodies.column("present").tolist()
    outline, found = cache(piece_lines), {}
    for definition, first, is_present in zip(registry.entities, firsts, present, strict=True):
        for proxy, piece in enumerate(
            definition.pieces if definition and is_present else (), first
        ):
            found[proxy] = (
                _flat_outline(proxies[proxy].shape, registry.state.depth)
                if plane
                else outline(piece)
            )
    own = np.array(list(found), int).repeat([each.shape[-1] for each in found.values()])
    lines = np.concatenate([np.zeros((3, 2, 0)), *found.values()], -1)
    if plane is None:
        lines = dot(proxies.column("shape.axes").take(own, -1)[:, :, None], lines)
    return lines + proxies.column("shape.position")[:, None, own], proxies.column("body")[own]


def piece_lines(piece: Piece) -> Floats:
    """Segments (3, 2, n) in its own frame."""
    if isinstance(piece.geometry, TriangleMesh):
        corners = piece.geometry.vertices[:, piece.geometry.triangles]
        return np.stack([corners, np.roll(corners, 1, 1)], 1).reshape(3, 2, -1)
    if isinstance(piece.geometry, Polytope):
        return piece.geometry.edges
    if piece.kind == Kind.ROUND:
        return _round_lines(piece.half[:1], piece.half[1:2] - piece.half[0])[..., 0]
    if piece.kind == Kind.BOX:
        ends = np.array([(at, at | bit) for bit in (1, 2, 4) for at in range(8) if not at & bit])
        return CUBE[:, ends.T] * piece.half[:, None, None]
    return _revolved_lines(1.0 if piece.kind == Kind.CYLINDER else 0.0) * piece.half[:, None, None]


def _flat_outline(shape: Convex, depth: Vec) -> Floats:
    """Segments (3, 2, n) along the world's axes."""
    outline_of(shape, depth, ZERO, corners := NarrowPhase().face_a)
    points, normal = corners.array.T, array_of(depth)
    if shape.kind != Kind.ROUND:
        return np.stack([points, np.roll(points, -1, 1)], 1)
    tip, side = points[:, -1], array_of(shape.axes.x)
    side = side - normal * (side @ normal)
    up = tip if tip.any() else np.cross(normal, side)
    right, up = (each * (shape.half.x / (np.linalg.norm(each) + 1e-30)) for each in (side, up))
    cosine, sine = _circle()
    caps = np.multiply.outer(right, cosine) + np.multiply.outer(up, sine)
    caps += np.multiply.outer(tip, np.sign(sine.sum(0)))[:, None]
    # The last is a spoke, which shows it turn.
    flanks = [[right - tip, right + tip], [-right - tip, tip - right], [tip, tip + right]]
    return np.concatenate([caps, np.transpose(flanks)], -1)


def _circle() -> tuple[Floats, Floats]:
    """The cosine and sine (2, segments) at both ends of each segment."""
    angles = (np.arange(_SEGMENTS) + np.array([[0], [1]])) * (2 * np.pi / _SEGMENTS)
    return np.cos(angles), np.sin(angles)


def _revolved_lines(top_radius: float) -> Floats:
    x, z = _circle()
    base = np.array([x, -np.ones_like(x), z])
    top = np.array([top_radius * x, np.ones_like(x), top_radius * z])
    quarters = slice(None, None, _SEGMENTS // 4)
    sides = np.stack([base[:, 0, quarters], top[:, 0, quarters]], 1)
    return np.concatenate([base, sides, top] if top_radius else [base, sides], -1)


def _round_lines(radius: Floats, stem: Floats) -> Floats:
    """A cylinder's lines, with an arch over each cap in two planes."""
    tube = _revolved_lines(1.0)[..., None] * np.array([radius, stem, radius])[:, None, None]
    across, up = (each[..., None] * radius for each in _circle())
    up = up + np.sign(up.sum(0)) * stem
    nothing = np.zeros_like(up)
    return np.concatenate([tube, [across, up, nothing], [nothing, up, across]], 2)
