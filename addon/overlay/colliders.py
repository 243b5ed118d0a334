"""The solver's shapes as line segments, (segments, 2, 3)."""

from weakref import WeakKeyDictionary

import numpy as np

from ...solver import Collider3, Compound3, MeshShape, Part3
from ...solver.algebra import rotations
from ...solver.algebra.arrays import Floats, Ints
from ...solver.algebra.planes import Plane
from ...solver.shapes.outline import Outline
from ...solver.shapes.planar_pieces import silhouette
from ...solver.shapes.shape_to_pieces import pieces_of
from ...solver.shapes.shapes2 import Box2, Capsule2, Chain2, Circle, Polygon2, Shape2
from ...solver.shapes.shapes3 import Shape3, Sphere
from ...solver.world.debug_draw import piece_lines
from ..blender import matrices
from ..blender.tri_mesh import TriMesh
from ..capture.planar.primitives import outline_points
from ..capture.ragdolls.rest_pose import is_3d_shape
from . import glyphs

MOST_TRIANGLES = 20_000
"""A mesh with more is drawn as contours, since its edges would only fill it with colour."""
_CONTOURS = 40
_MOST_CONTOUR_SEGMENTS = 200_000
_SIDES = 32
_RING = glyphs.arc(1.0)

_mesh_cache: WeakKeyDictionary[MeshShape, Floats] = WeakKeyDictionary()


def collider_lines(placed: Collider3 | Part3) -> Floats:
    """In the frame that holds it."""
    turn = matrices.from_quaternions(matrices.unit(np.array(placed.rotation, float)))
    lines = _lines(placed.shape)
    return (lines.reshape(-1, 3) @ turn.T + np.array(placed.offset)).reshape(-1, 2, 3)


def _lines(shape: Shape3 | Shape2) -> Floats:
    if isinstance(shape, Compound3):
        return np.concatenate([collider_lines(part) for part in shape.parts])
    if isinstance(shape, Circle | Capsule2 | Box2 | Polygon2 | Chain2):
        return _planar_lines(shape)
    if isinstance(shape, MeshShape):
        if shape not in _mesh_cache:
            _mesh_cache[shape] = _mesh_lines(shape)
        return _mesh_cache[shape]
    if isinstance(shape, Sphere):
        return shape.radius * np.concatenate([np.roll(_RING, step, -1) for step in range(3)])
    (piece,) = pieces_of(Part3(shape))
    return piece_lines(piece).T + piece.offset


def _planar_lines(shape: Circle | Capsule2 | Box2 | Polygon2 | Chain2) -> Floats:
    points = outline_points(shape, _SIDES)
    if not isinstance(shape, Chain2) or shape.loop:
        points = np.vstack([points, points[0]])
    if isinstance(shape, Circle):  # The spoke shows it turning.
        points = np.vstack([points, np.zeros(3)])
    return glyphs.polyline(points)


def _mesh_lines(shape: MeshShape) -> Floats:
    points, triangles = np.asarray(shape.vertices), np.reshape(shape.indices, (-1, 3))
    if len(triangles) > MOST_TRIANGLES:
        return _contours(points, triangles)
    # All edges but those within a flat side.
    mesh = TriMesh(points, triangles)
    uses, level = np.bincount(mesh.twins), np.bincount(mesh.twins, mesh.level_edges)
    return points[mesh.edges.T[np.flatnonzero((uses > 0) & ((uses != 2) | (level < 2)))]]


def _contours(points: Floats, triangles: Ints) -> Floats:
    """Where evenly spaced planes across each axis cut the faces."""
    spacing, found = np.ptp(points, axis=0).max() / _CONTOURS, []
    for heights in ((points - points.min(0)) / spacing + 0.5).T:
        a, b, c = heights.astype(np.int8)[triangles].T
        cut = triangles[(a != b) | (b != c)]
        cut = cut[:: 1 + 3 * len(cut) // _MOST_CONTOUR_SEGMENTS]
        cut = np.take_along_axis(cut, heights[cut].argsort(axis=1), axis=1)
        # A large face meets several planes.
        levels = heights[cut].astype(int)
        counts = levels[:, 2] - levels[:, 0]
        low, middle, high = cut.repeat(counts, axis=0).T
        level = (levels[:, 2] + counts.cumsum() - counts).repeat(counts) - np.arange(len(low))
        below = heights[middle] < level
        starts = np.stack([low, np.where(below, middle, low)], axis=1)
        ends = np.stack([high, np.where(below, high, middle)], axis=1)
        share = (level[:, None] - heights[starts]) / (heights[ends] - heights[starts])
        found.append(points[starts] + share[..., None] * (points[ends] - points[starts]))
    return np.concatenate(found)


def projected_collider_lines(collider: Collider3, turn: Floats, plane: Plane | None) -> Floats:
    """In the frame of its body, which has this `turn` (3, 3)."""
    whole = Part3(collider.shape, collider.offset, collider.rotation)
    if plane is None:
        return collider_lines(whole)
    if is_3d_shape(whole.shape):
        return _silhouette_lines(whole, turn, plane)
    children = whole.shape.parts if isinstance(whole.shape, Compound3) else ()
    solids = [child for child in children if is_3d_shape(child.shape)]
    if not solids:
        return collider_lines(whole)
    # A limb with outlines that ride on it.
    outlines = [collider_lines(child) for child in children if not is_3d_shape(child.shape)]
    return np.concatenate([*(_silhouette_lines(each, turn, plane) for each in solids), *outlines])


def _silhouette_lines(solid: Part3, turn: Floats, plane: Plane) -> Floats:
    found, facing = [], turn.T @ rotations.to_matrix(np.array(plane.rotation))
    for piece in (silhouette(each, turn, plane) for each in pieces_of(solid)):
        radius, height, _ = piece.half.tolist()
        if isinstance(piece.geometry, Outline):
            ends = piece.geometry.sides[:2].T
            lines = np.stack([ends.real, ends.imag, np.zeros(ends.shape)], -1) @ piece.matrix.T
        elif height > radius:
            lines = collider_lines(Part3(Capsule2(radius, height - radius))) @ piece.matrix.T
        else:
            lines = collider_lines(Part3(Circle(radius))) @ facing.T
        found.append(lines + piece.offset)
    return np.concatenate([glyphs.NOTHING, *found])
