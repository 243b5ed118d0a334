"""A hull, a mesh or an outline as kernels read it. All that have one shape share it."""

from __future__ import annotations

import math
from weakref import WeakKeyDictionary

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.vec import Vec, highest, lowest
from ..compiling import Table, entry, inline, kernel, record, value
from ..compiling.layout import LANES
from ..compiling.simd import Pack, if_less, label_of_highest, spread
from .aabb_tree import Box, Tree, build, union
from .outline import Outline
from .triangles import TriangleMesh


@value
class Face:
    normal: Vec
    level: float


@record
class SimdBlock:
    """Several of a hull's vertices or faces side by side, to search among."""

    x: Pack
    y: Pack
    z: Pack
    index: Pack
    level: Pack


@record
class Geometry:
    """In its piece's frame. An outline has only vertices, and a chain's link its neighbours'."""

    vertices: Table[Vec]
    vertex_bundles: Table[SimdBlock]
    face_bundles: Table[SimdBlock]
    faces: Table[Face]
    corners: Table[Vec]
    """Of each face in turn, anticlockwise from outside."""
    corner_vertices: Table[int]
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


_made: WeakKeyDictionary[TriangleMesh | Outline, Geometry] = WeakKeyDictionary()


def geometry_of(source: TriangleMesh | Outline) -> Geometry:
    if (geometry := _made.get(source)) is not None:
        return geometry
    geometry = Geometry()
    if isinstance(source, Outline):
        start, _, _, before = np.stack(
            [source.sides.real, source.sides.imag, 0 * source.sides.real], -1
        )
        geometry.vertices.extend(start)
        geometry.corners.extend(before)
    else:
        write_triangles(geometry, source.vertices.T, source.triangles.T)
        geometry.wings.extend(source.wings.T.ravel())
    _made[source] = geometry
    return geometry


def write_triangles(geometry: Geometry, vertices: Floats, triangles: Ints) -> None:
    """Both are (n, 3)."""
    geometry.vertices.extend(vertices)
    geometry.triangles.extend(triangles.ravel())
    geometry.tree.order.extend(np.arange(len(triangles)))
    _build_tree(geometry, Boxes())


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


@kernel
def bundle_hull(hull: Geometry) -> None:
    for index in range(len(hull.vertices)):
        _add_to_bundle(hull.vertex_bundles, index, hull.vertices[index], 0.0)
    for index in range(len(hull.faces)):
        _add_to_bundle(hull.face_bundles, index, hull.faces[index].normal, hull.faces[index].level)


@kernel
def _add_to_bundle(bundles: Table[SimdBlock], index: int, vector: Vec, level: float) -> None:
    """It also fills the spare lanes."""
    own = bundles[index // LANES] if index % LANES else bundles.append()
    for lane in range(index % LANES, LANES):
        own.x[lane], own.y[lane], own.z[lane] = vector.x, vector.y, vector.z
        own.index[lane], own.level[lane] = float(index), level


@inline
def leading_vertex(hull: Geometry, toward: Vec) -> Vec:
    x, y, z = spread(toward.x), spread(toward.y), spread(toward.z)
    best, top = spread(0.0), spread(-math.inf)
    for index in range(len(hull.vertex_bundles)):
        own = hull.vertex_bundles[index]
        height = own.x.all * x + own.y.all * y + own.z.all * z
        best, top = if_less(top, height, own.index.all, best), if_less(top, height, height, top)
    return hull.vertices[label_of_highest(top, best)]


@inline
def facing_at(hull: Geometry, vertex: Vec, toward: Vec, leeway: float) -> int:
    """The best aligned among the faces that hold the vertex. Single precision tells near normals
    apart by their distance, and not by their cosine."""
    best, top = spread(0.0), spread(-math.inf)
    for index in range(len(hull.face_bundles)):
        own = hull.face_bundles[index]
        x, y, z = own.x.all, own.y.all, own.z.all
        height = x * spread(vertex.x) + y * spread(vertex.y) + z * spread(vertex.z)
        x, y, z = x - spread(toward.x), y - spread(toward.y), z - spread(toward.z)
        score = if_less(own.level.all - height, spread(leeway), spread(0.0), spread(-4.0))
        score -= x * x + y * y + z * z
        best, top = if_less(top, score, own.index.all, best), if_less(top, score, score, top)
    return label_of_highest(top, best)
