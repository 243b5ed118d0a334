"""Refuse a face or a closed curve that crosses itself, since it has no inside."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from mathutils import geometry

from ....solver.algebra.arrays import Floats
from ...basics.errors import SceneError
from ...basics.meshes import numbers_of
from ...reading.lines import any_crosses

_FACING = 1e-3
"""Of its size. A twisted face of a 3D model may well be seen to cross itself."""


def check_uncrossed(obj: Any, into: Floats) -> None:
    """`into` (3, 3) takes its coordinates to right, up and depth."""
    reader = {"MESH": _faces, "CURVE": _splines}.get(obj.type)
    for loops in reader(obj.data) if reader else ():
        seen = loops @ into.T
        sizes = np.ptp(seen, axis=1)
        seen = seen[sizes[:, 2] <= _FACING * sizes.max(1)]
        if len(seen) and any_crosses(seen @ np.array([1, 1j, 0])):
            raise SceneError(
                f'The outline of "{obj.name}" crosses itself. '
                "Untangle it, or set its shape to Convex Hull"
            )


def _faces(mesh: Any) -> Iterator[Floats]:
    """(faces, corners, 3) for each number of corners."""
    points = numbers_of(mesh.vertices, "co", 3, np.float32).astype(float)
    corners = numbers_of(mesh.loops, "vertex_index", 1, np.int32)[:, 0]
    starts = numbers_of(mesh.polygons, "loop_start", 1, np.int32)
    counts = numbers_of(mesh.polygons, "loop_total", 1, np.int32)[:, 0]
    for count in np.unique(counts[counts > 3]):
        yield points[corners[starts[counts == count] + np.arange(count)]]


def _splines(curve: Any) -> Iterator[Floats]:
    if curve.bevel_depth or curve.bevel_object:  # A tube may cross itself, as a pretzel does.
        return
    between: Any = geometry.interpolate_bezier
    for spline in (each for each in curve.splines if each.use_cyclic_u):
        knots = list(spline.bezier_points)
        points = np.array([point.co[:3] for point in spline.points])
        if knots:
            arcs = (
                between(a.co, a.handle_right, b.handle_left, b.co, 9)[:-1]
                for a, b in zip(knots, [*knots[1:], knots[0]], strict=True)
            )
            points = np.array([point[:] for arc in arcs for point in arc])
        for _ in range(2 if spline.type == "NURBS" else 0):  # Cut corners tend to the curve.
            step = (np.roll(points, -1, 0) - points) / 4
            points = np.stack([points + step, points + 3 * step], 1).reshape(-1, 3)
        if len(points) > 3:
            yield points[None]
