"""The line along the middle of a curve object, and places along it."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...solver.algebra.arrays import Floats
from . import matrices
from .meshes import points_of, read_array
from .polygons import polylines_of

_RESOLUTION = 64
"""Points for each segment. The curve's own may be as coarse as the viewport likes."""
_JOINED = 1e-4
"""Ends closer than this share of the length make a lap."""


def longest_first(lines: list[Floats], world: Floats) -> list[Floats]:
    """Those that have a length, moved by a matrix."""
    lines = [matrices.transform(world, points) for points in lines]
    lines = [line for line in lines if 0 < line_length(line) < np.inf]
    return sorted(lines, key=line_length, reverse=True)


def is_lap(line: Floats) -> bool:
    return bool(np.linalg.norm(line[0] - line[-1]) < _JOINED * line_length(line))


def lengths_along(line: Floats) -> Floats:
    return np.append(0.0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())


def point_at(line: Floats, share: float) -> Floats:
    """At a share of its length. A lap repeats."""
    along = lengths_along(line)
    distance = along[-1] * (share % 1 if is_lap(line) else share)
    return np.array([np.interp(distance, along, column) for column in line.T])


def nearest_shares(line: Floats, point: Floats, slack: float) -> Floats:
    """Of its length, for each time that it passes within `slack` of its nearest to a point."""
    along, legs = lengths_along(line), np.diff(line, axis=0)
    spans = np.diff(along)
    into = np.clip(((point - line[:-1]) * matrices.unit(legs)).sum(axis=1), 0, spans)
    gaps = np.linalg.norm(line[:-1] + matrices.unit(legs) * into[:, None] - point, axis=1)
    is_near = gaps <= gaps.min() + slack
    passes = (~is_near).cumsum()
    if is_lap(line):  # One that spans the join is the first.
        passes[passes == passes[-1]] = 0
    nearest = [
        np.where(passes == each, gaps, np.inf).argmin() for each in np.unique(passes[is_near])
    ]
    return (along[:-1] + into)[nearest] / float(along[-1])


def line_length(points: Floats) -> float:
    return float(lengths_along(points)[-1])


def centre_lines(curve: Object) -> list[Floats]:
    """Blender evaluates a bare copy: with the modifiers that bend it, but with no surface."""
    copy: Any = curve.copy()
    data = copy.data = copy.data.copy()
    try:
        data.bevel_object = data.taper_object = None
        data.bevel_depth = data.extrude = data.offset = 0.0
        data.bevel_factor_start, data.bevel_factor_end = 0.0, 1.0
        data.animation_data_clear()
        if data.dimensions == "2D":
            data.fill_mode = "NONE"
        data.resolution_u = _RESOLUTION
        for spline in data.splines:
            spline.resolution_u = _RESOLUTION
        copy.hide_viewport = False
        assert bpy.context.scene is not None
        bpy.context.scene.collection.objects.link(copy)
        while (
            not (lines := wires_of(copy, bpy.context.evaluated_depsgraph_get())) and copy.modifiers
        ):
            copy.modifiers.remove(copy.modifiers[-1])
        return lines
    finally:
        bpy.data.objects.remove(copy)
        bpy.data.curves.remove(data)


def wires_of(obj: Object, depsgraph: Depsgraph) -> list[Floats]:
    """A loop ends on its first point. There are none if a modifier has given it faces."""
    evaluated = obj.evaluated_get(depsgraph)
    mesh = evaluated.to_mesh()
    try:
        if mesh is None or mesh.polygons:
            return []
        points = points_of(mesh).astype(float)
        lines = polylines_of(read_array(mesh.edges, "vertices", 2, np.int32))
    finally:
        evaluated.to_mesh_clear()
    # Vertices are numbered along the curve, so that gives a loop its direction.
    return [points[min(line, line[::-1])] for line in lines]
