"""A hull, a mesh or an outline as kernels read it. All that have one shape share it."""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np

from ..algebra.vec import Vec, highest, lowest
from ..compiling import Table, entry, inline, record, value
from .outline import Outline
from .polytope import Polytope
from .tree import Box, Tree, build, union
from .triangles import TriangleMesh


@value
class Face:
    normal: Vec
    level: float


@record
class Geometry:
    """In its piece's frame. An outline has only vertices, and a chain's link its neighbours'."""

    vertices: Table[Vec]
    faces: Table[Face]
    corners: Table[Vec]
    """Of each face in turn, anticlockwise from outside."""
    face_starts: Table[int]
    triangles: Table[int]
    """Three vertices each."""
    wings: Table[int]
    """The far vertex of the neighbour across each edge, or the edge's own start."""
    velocities: Table[Vec]
    """Of the vertices, if it deforms."""
    tree: Tree


@record
class Boxes:
    boxes: Table[Box]


_made: WeakKeyDictionary[Polytope | TriangleMesh | Outline, Geometry] = WeakKeyDictionary()


def geometry_of(source: Polytope | TriangleMesh | Outline) -> Geometry:
    if (geometry := _made.get(source)) is not None:
        return geometry
    geometry = Geometry()
    if isinstance(source, Outline):
        start, _, _, before = np.stack(
            [source.sides.real, source.sides.imag, 0 * source.sides.real], -1
        )
        geometry.vertices.extend(start)
        geometry.corners.extend(before)
    elif isinstance(source, Polytope):
        geometry.vertices.extend(source.vertices.T)
        geometry.faces.extend(source.planes.T)
        geometry.corners.extend(source.corners.T)
        geometry.face_starts.extend(np.append(0, source.corner_counts.cumsum()))
    else:
        geometry.vertices.extend(source.vertices.T)
        geometry.triangles.extend(source.triangles.T.ravel())
        geometry.wings.extend(source.wings.T.ravel())
        geometry.tree.order.extend(np.arange(source.triangles.shape[1]))
        _build_tree(geometry, Boxes())
    _made[source] = geometry
    return geometry


@inline
def triangle_box(mesh: Geometry, triangle: int) -> Box:
    a = mesh.vertices[mesh.triangles[3 * triangle]]
    b = mesh.vertices[mesh.triangles[3 * triangle + 1]]
    c = mesh.vertices[mesh.triangles[3 * triangle + 2]]
    return union(Box(lowest(a, b), highest(a, b)), Box(c, c))


@entry
def _build_tree(mesh: Geometry, work: Boxes) -> None:
    work.boxes.resize(len(mesh.tree.order))
    for triangle in range(len(work.boxes)):
        work.boxes[triangle] = triangle_box(mesh, triangle)
    build(mesh.tree, work.boxes)
