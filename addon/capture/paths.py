"""A curve object to the line that a driver or a character follows."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...solver import Route
from ...solver.algebra.arrays import Floats
from ..blender import matrices
from ..blender.errors import SceneError
from ..blender.meshes import points_of, read_array
from ..blender.polygons import polylines_of
from .nodes import Node
from .shot_builder import ShotBuilder

_RESOLUTION = 64
"""Points for each segment. The curve's own may be as coarse as the viewport likes."""
_JOINED = 1e-4
"""Ends closer than this share of the length make a lap."""


def route_along(builder: ShotBuilder, curve: Object | None, follower: Object) -> Route | None:
    if curve is None:
        return None
    label = f'"{curve.name}", the path of "{follower.name}",'
    if curve.type != "CURVE":
        raise SceneError(f"{label} is not a curve. Convert it to one, or choose another", follower)
    if not curve.users_collection and curve.library is None:
        raise SceneError(f"{label} has been deleted. Choose another, or none", follower)
    builder.problems.require(curve)
    world = builder.samples.world[Node(curve)][0] * builder.samples.metres
    lines = [matrices.transform(world, points) for points in _lines(curve)]
    lines = [line for line in lines if 0 < _length(line) < np.inf]
    if not lines:
        raise SceneError(f"{label} has no length. Give it two points or more", curve)
    if len(lines) > 1:
        builder.warn(curve, f"{label} has {len(lines)} splines. The longest is followed")
    if builder.samples.moves(Node(curve)) or builder.host(Node(curve)):
        builder.warn(curve, f"{label} moves, but is followed where it is on the first frame")
    points = max(lines, key=_length)
    closed = bool(np.linalg.norm(points[0] - points[-1]) < _JOINED * _length(points))
    return Route(points[:-1] if closed else points, closed)


def _length(points: Floats) -> float:
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def _lines(curve: Object) -> list[Floats]:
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
        while not (lines := _wires(copy)) and copy.modifiers:
            copy.modifiers.remove(copy.modifiers[-1])
        return lines
    finally:
        bpy.data.objects.remove(copy)
        bpy.data.curves.remove(data)


def _wires(obj: Object) -> list[Floats]:
    """A loop ends on its first point. There are none if a modifier has given it faces."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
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
