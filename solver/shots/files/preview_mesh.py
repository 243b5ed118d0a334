"""Coarse triangles of each body, with which a recording can be drawn without its shot."""

from __future__ import annotations

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats, Ints
from ...algebra.grouping import spans
from ...shapes.collider import Collider3
from ...shapes.piece import Kind, Piece
from ...shapes.polytope import Polytope
from ...shapes.shape_to_pieces import pieces_of
from ...shapes.shapes3 import Part3
from ...shapes.triangles import TriangleMesh
from ...world.world3 import World3
from ..shot import Shot
from .digests import Digests

_SIDES = 12
_MOST_TRIANGLES = 5000
"""Of one mesh."""


class PreviewMesh(NamedTuple):
    triangles: Floats
    """(n, 3 corners, 3), in their bodies' frames. One whose last two corners are one is a line."""
    spans: Ints
    """(bodies, 2): each one's first triangle, and how many it has. Equal bodies share theirs."""


def preview_mesh_of(shot: Shot) -> PreviewMesh:
    digests, known, pieces, total = Digests(), {}, [np.zeros((0, 3, 3))], 0
    table = np.zeros((len(shot.bodies), 2), np.int64)
    for index, collider in enumerate(each.collider for each in shot.bodies):
        if collider is None or collider.trigger:
            continue
        key = digests.of((collider.shape, collider.offset, collider.rotation))
        if key not in known:
            pieces.append(_outline(shot, index) if shot.plane else _surface(collider))
            known[key] = total, len(pieces[-1])
            total += len(pieces[-1])
        table[index] = known[key]
    return PreviewMesh(np.concatenate(pieces).astype(np.float32), table)


def _outline(shot: Shot, index: int) -> Floats:
    world, body = World3(plane=shot.plane), shot.bodies[index]
    entity = world.add(body.collider, rotation=body.rotation)
    lines = world.debug_lines().segments @ rotations.to_matrix(np.asarray(entity.rotation))
    return lines[:, [0, 1, 1]]


def _surface(collider: Collider3) -> Floats:
    pieces = pieces_of(Part3(collider.shape, collider.offset, collider.rotation))
    return np.concatenate([_triangles(each) @ each.matrix.T + each.offset for each in pieces])


def _triangles(piece: Piece) -> Floats:
    if isinstance(mesh := piece.geometry, TriangleMesh):
        return _coarse(mesh.vertices.T, mesh.triangles.T)
    if isinstance(hull := piece.geometry, Polytope):
        firsts = hull.corner_counts.cumsum() - hull.corner_counts
        seconds, face = spans(firsts + 1, hull.corner_counts - 2)
        return hull.corners.T[np.stack([firsts[face], seconds, seconds + 1], 1)]
    if piece.kind == Kind.BOX:
        return _box() * piece.half
    radius, height = piece.half[:2]
    if piece.kind != Kind.ROUND:
        top = [(radius, height)] if piece.kind == Kind.CYLINDER else []
        return _turned(np.array([(0, -height), (radius, -height), *top, (0, height)]))
    angles = np.linspace(0, np.pi / 2, 4)
    cap = np.stack([radius * np.cos(angles), height - radius + radius * np.sin(angles)], 1)
    return _turned(np.concatenate([cap[::-1] * (1, -1), cap]))


@cache
def _box() -> Floats:
    square = np.array([(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)], float)[
        [[0, 1, 2], [0, 2, 3]]
    ]
    faces = [np.roll(side * square, axis, -1) for axis, side in product(range(3), (1, -1))]
    return np.concatenate(faces)


def _turned(profile: Floats) -> Floats:
    """About Y, from (radius, height) rows."""
    angles = np.linspace(0, 2 * np.pi, _SIDES + 1)
    radius, height = profile.T[..., None]
    grid = np.stack([radius * np.cos(angles), height + 0 * angles, radius * np.sin(angles)], -1)
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    found = np.stack([np.stack([a, b, c], -2), np.stack([a, c, d], -2)]).reshape(-1, 3, 3)
    areas = np.abs(np.cross(found[:, 1] - found[:, 0], found[:, 2] - found[:, 0])).sum(1)
    return found[areas > 1e-9 * areas.max()]


def _coarse(points: Floats, triangles: Ints) -> Floats:
    """Vertices are merged on ever wider grids, until few enough triangles are left."""
    cells = 96
    while len(triangles) > _MOST_TRIANGLES:
        places = ((points - points.min(0)) * (cells / np.ptp(points, axis=0).max())).astype(int)
        keys = places @ np.array([1, 1 << 10, 1 << 20])
        _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
        triangles = np.sort(first[merged][triangles], 1)
        triangles = np.unique(triangles[(np.diff(triangles) > 0).all(1)], axis=0)
        cells = cells * 2 // 3
    return points[triangles]
