"""A limb or a wheel is a solid, of which a 2D scene sees only the outline."""

import numpy as np

from ...solver import Capsule2, Circle, Collider3, Part3
from ...solver.algebra import rotations
from ...solver.algebra.arrays import Floats
from ...solver.algebra.planes import Plane
from ...solver.shapes.flat_pieces import silhouette
from ...solver.shapes.outline import Outline
from ...solver.shapes.pieces import pieces_of
from ...solver.shapes.shapes3 import Compound3
from ..capture.rest_pose import is_solid
from . import glyphs
from .outlines import outline


def seen_outline(collider: Collider3, turn: Floats, plane: Plane | None) -> Floats:
    """In the frame of its body, which has this `turn` (3, 3)."""
    whole = Part3(collider.shape, collider.offset, collider.rotation)
    if plane is None:
        return outline(whole)
    if is_solid(whole.shape):
        return _flattened(whole, turn, plane)
    if not isinstance(whole.shape, Compound3) or not any(
        is_solid(p.shape) for p in whole.shape.parts
    ):
        return outline(whole)
    # A limb with outlines that ride on it.
    return np.concatenate(
        [_flattened(p, turn, plane) if is_solid(p.shape) else outline(p) for p in whole.shape.parts]
    )


def _flattened(solid: Part3, turn: Floats, plane: Plane) -> Floats:
    found, facing = [], turn.T @ rotations.to_matrix(np.array(plane.rotation))
    for piece in (silhouette(each, turn, plane) for each in pieces_of(solid)):
        radius, height, _ = piece.half.tolist()
        if isinstance(piece.geometry, Outline):
            ends = piece.geometry.sides[:2].T
            lines = np.stack([ends.real, ends.imag, np.zeros(ends.shape)], -1) @ piece.matrix.T
        elif height > radius:
            lines = outline(Part3(Capsule2(radius, height - radius))) @ piece.matrix.T
        else:
            lines = outline(Part3(Circle(radius))) @ facing.T
        found.append(lines + piece.offset)
    return np.concatenate([glyphs.NOTHING, *found])
