"""An object's evaluated vertices and triangles."""

import hashlib
from dataclasses import dataclass

import numpy as np
from bpy.types import Depsgraph, Object

from ...solver.algebra.arrays import Floats, Ints
from ..basics.errors import SceneError
from ..basics.meshes import mesh_arrays
from ..properties.access import GEOMETRY_TYPES


@dataclass(frozen=True, eq=False)
class Geometry:
    points: Floats
    """(n, 3), in the object's own space."""
    triangles: Ints
    """(m, 3)"""
    digest: bytes
    """Equal for equal geometry, whether or not it is one data-block."""


class GeometryReader:
    """Reads a mesh once, however many objects show it unchanged."""

    def __init__(self, depsgraph: Depsgraph) -> None:
        self._depsgraph = depsgraph
        self._known: dict[object, Geometry] = {}

    def read(self, obj: Object) -> Geometry:
        key = obj.data if obj.type == "MESH" and not obj.modifiers else obj
        if key not in self._known:
            self._known[key] = _evaluate(obj, self._depsgraph)
        return self._known[key]


def _evaluate(obj: Object, depsgraph: Depsgraph) -> Geometry:
    if obj.type not in GEOMETRY_TYPES:
        raise SceneError(
            f'"{obj.name}" is a body but has no surface to collide with. '
            "Give it parts or a collider size, or set its body type to None"
        )
    evaluated = obj.evaluated_get(depsgraph)
    mesh = evaluated.to_mesh()
    try:
        if mesh is None or not mesh.vertices:
            raise SceneError(
                f'"{obj.name}" has no vertices. Give it some, realize its instances, '
                "or set its body type to None"
            )
        points, triangles = mesh_arrays(mesh)
    finally:
        evaluated.to_mesh_clear()
    if not np.isfinite(points).all():
        raise SceneError(f'"{obj.name}" has a vertex whose position is not a number. Delete it')
    digest = hashlib.sha256(points.tobytes() + triangles.tobytes()).digest()
    return Geometry(points, triangles, digest)
