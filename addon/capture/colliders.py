"""Choose and build an object's collision shape."""

import numpy as np
from bpy.types import Depsgraph, Object

from ...solver import ConvexHull, MeshShape
from ...solver.algebra.arrays import Floats, Ints
from ..basics import matrices
from ..basics.errors import SceneError
from .geometry import GeometryReader
from .primitives import Fit, fit_bounds, recognise

_FLAT = 1e-4
"""A side shorter than this share of the longest counts as having no thickness."""
_THICKNESS_SHARE = 0.01
_MOST_THICKNESS = 0.004
"""In metres. A sheet lying on the floor must not be seen to float."""


class Shapes:
    """Objects of equal geometry and scale get one shape, which the solver prepares once."""

    def __init__(self, depsgraph: Depsgraph) -> None:
        self._reader = GeometryReader(depsgraph)
        self._known: dict[tuple[object, ...], Fit] = {}

    def fit(self, obj: Object, kind: str, stretch: Floats, *, dynamic: bool) -> Fit:
        """`stretch` (3, 3) takes the object's coordinates to its body's."""
        geometry = self._reader.read(obj)
        # Equal scales differ in their last digits once they have been through a rotation.
        size = np.abs(stretch).max()
        scale = (f"{size:.5e}", (np.round(stretch / size, 5) + 0.0).tobytes())
        key = (geometry.digest, scale, kind, dynamic)
        if key not in self._known:
            points, triangles = geometry.points @ stretch.T, geometry.triangles
            if not np.ptp(points, axis=0).any():
                raise SceneError(f'"{obj.name}" is a single point. Give it a size')
            if kind == "MESH" and not len(triangles):
                raise SceneError(f'"{obj.name}" has no faces. Add some, or choose another shape')
            if matrices.is_mirrored(stretch):
                triangles = triangles[:, ::-1]
            self._known[key] = _fit(kind, points, triangles, dynamic)
        return self._known[key]


def _fit(kind: str, points: Floats, triangles: Ints, dynamic: bool) -> Fit:
    if kind == "MESH":
        return Fit(MeshShape(points, triangles))
    solid = _thickened(points, None if dynamic else triangles)
    if kind == "HULL":
        return Fit(ConvexHull(solid))
    if kind != "AUTO":
        return fit_bounds(kind, solid)
    if dynamic or not len(triangles):
        return recognise(solid) or Fit(ConvexHull(solid))
    primitive = recognise(points, triangles) if solid is points else None
    return primitive or Fit(MeshShape(points, triangles))


def _thickened(points: Floats, triangles: Ints | None) -> Floats:
    """The points, doubled along any direction in which they are flat.

    With `triangles` all the thickness goes behind them, so that a floor stays where it is seen.
    """
    offsets = points - points.mean(axis=0)
    directions = np.linalg.eigh(offsets.T @ offsets)[1]
    sizes = np.ptp(offsets @ directions, axis=0)
    thickness = min(_THICKNESS_SHARE * sizes.max(), _MOST_THICKNESS)
    facing = np.zeros(3)
    flat = directions.T[sizes < min(_FLAT * sizes.max(), thickness)]
    if len(flat) and triangles is not None:
        a, b, c = points[triangles].swapaxes(0, 1)
        facing = np.cross(b - a, c - a).sum(axis=0)
    for direction in flat:
        step = direction * thickness / 2
        middle = points - step * np.sign(facing @ direction)
        points = np.concatenate([middle + step, middle - step])
    return points
