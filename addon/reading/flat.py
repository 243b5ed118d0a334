"""All that an object shows in 2D: its faces, and also wires, strokes and cut-out pictures."""

from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ..basics.meshes import numbers_of
from ..basics.planes import plane_of
from ..properties.access import GEOMETRY_TYPES, PENCIL_TYPES, is_picture
from .alpha import cut_empty, cut_mesh, image_of
from .geometry import Geometry, GeometryReader
from .instances import may_instance
from .pencil import drawing_of


def reader_for(depsgraph: Depsgraph) -> GeometryReader:
    return (FlatReader if plane_of(depsgraph.scene) else GeometryReader)(depsgraph)


class FlatReader(GeometryReader):
    def _key(self, obj: Object) -> object:
        return super()._key(obj), image_of(obj)

    def _geometry(self, obj: Object) -> Geometry:
        evaluated: Any = obj.evaluated_get(self._depsgraph)
        if obj.type in PENCIL_TYPES:
            return drawing_of(obj, evaluated)
        if is_picture(obj):
            return Geometry.of(*cut_empty(obj))
        faces = super()._geometry(obj)
        if obj.type not in GEOMETRY_TYPES or may_instance(obj):
            return faces
        mesh = evaluated.to_mesh()
        try:
            if (image := image_of(obj)) and (cut := cut_mesh(obj, mesh, image)):
                return Geometry.of(*cut)
            loose = np.ones(len(mesh.edges), bool)
            loose[numbers_of(mesh.loops, "edge_index", 1, np.int32)] = False
            if not loose.any():
                return faces
            wires = numbers_of(mesh.edges, "vertices", 2, np.int32)[loose]
            return Geometry.of(faces.points, faces.triangles, wires)
        finally:
            evaluated.to_mesh_clear()
