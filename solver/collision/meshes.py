"""What is special to triangle meshes: finding the triangles, and not feeling their seams."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.vectors import NEXT, apply, apply_transposed, dot, length, transposed_product
from ..shapes.piece import Kind
from ..shapes.tree import boxes_from
from .kernel import Axis
from .library import Library
from .parts import Placed
from .solids import triangle_normal

_LEVEL = 1e-3
"""In radians: the fold below which two triangles are one plane."""


def into_triangles(
    library: Library, a: Placed, b: Placed, motion: Floats, margin: Floats
) -> tuple[Ints, Placed, Placed]:
    """Replace each pair whose B is a mesh by one pair per triangle near A's path.

    Also returns the pair that each new one came from.
    """
    is_mesh = b.kind == Kind.MESH
    if not is_mesh.any():
        return np.arange(len(a)), a, b
    index = is_mesh.nonzero()[0]
    mesh, local = b.select(index), a.select(index)
    local.position = apply_transposed(mesh.matrix, local.position - mesh.position)
    local.matrix = transposed_product(mesh.matrix, local.matrix)
    extents = local.extents() + margin[index]
    query, triangle = library.meshes.tree.search(
        boxes_from(local.position - extents, local.position + extents),
        library.meshes.roots[mesh.geometry],
        apply_transposed(mesh.matrix, motion.take(index, -1)),
    )
    source = np.concatenate([index[query], (~is_mesh).nonzero()[0]])
    b = b.select(source)
    b.geometry[: len(triangle)] = triangle
    return source, a.select(source), b


def triangle_steps(library: Library, placed: Placed) -> tuple[Floats, Floats]:
    """How far its mesh's bending takes each triangle in this tick, and its corners beyond that."""
    meshes, is_triangle = library.meshes, placed.kind == Kind.MESH
    corners = meshes.triangles.take(placed.geometry * is_triangle, -1)
    steps = meshes.velocities.take(corners, -1) * (library.horizon * is_triangle)
    mean = steps.mean(1)
    return apply(placed.matrix, mean), length(steps - mean[:, None]).max(0)


def hide_seams(library: Library, a: Placed, triangles: Placed, axis: Axis) -> Flags:
    """Give the face's normal to contacts on an edge or corner that a neighbour covers.

    The normal of a real contact has the whole surface around that place behind it. The changed
    ones lose their witness. Returns those among them that lie on a fold.
    """
    meshes = library.meshes
    corners = meshes.corners(triangles.geometry)
    outward = apply_transposed(triangles.matrix, -axis.normal)
    heights = dot(corners, outward[:, None])
    lengths = length(corners.take(NEXT, 1) - corners)
    top = heights.max(0)
    leading = (heights > top - 1e-7 * lengths.max(0)).astype(int)
    touched = leading + leading[NEXT] == leading.sum(0)
    wings = meshes.vertices.take(meshes.wings.take(triangles.geometry, -1), -1)
    hidden = (touched & (dot(wings, outward[:, None]) > top + 1e-5 * lengths)).any(0)
    # Around a corner in a flat sheet, the part that rises may be beyond the two neighbours.
    normal, spans = triangle_normal(corners), wings - corners
    level = np.abs(dot(spans, normal[:, None])) < _LEVEL * length(spans)
    in_sheet = (level | ~touched).all(0) & touched.any(0)
    hidden |= in_sheet & (np.abs(dot(normal, outward)) < 1 - 1e-12)
    if hidden.any():
        centre = apply_transposed(triangles.matrix, a.position - triangles.position)
        normal *= np.copysign(1.0, dot(normal, corners[:, 0] - centre))
        axis.normal = np.where(hidden, apply(triangles.matrix, normal), axis.normal)
        axis.witness = np.where(hidden, a.position, axis.witness)
        axis.separation = np.where(hidden, np.inf, axis.separation)
    return hidden & ~in_sheet
