"""Keep an object's pieces in the .blend, as JSON, with a signature of what they were cut from."""

import json
from functools import lru_cache
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ....solver.algebra.arrays import Floats, Ints
from ...properties.access import tumble_of
from ..primitives import bounds
from .cutting import Piece

_FORMAT = 1


class Signature(NamedTuple):
    """Not a hash, since modifiers round differently from one machine or Blender to the next."""

    values: Floats
    slack: Floats

    def matches(self, values: Floats) -> bool:
        alike = values.shape == self.values.shape
        return alike and bool((np.abs(values - self.values) <= self.slack).all())


def signature_of(points: Floats, triangles: Ints, tolerance: float, most: int) -> Signature:
    middle, half = bounds(points)
    size = half.max()
    standard = (points - middle) / size
    rounding = 3e-7 * (1 + np.abs(middle).max() / size)
    # Each vertex has its own weights, so moving any one shows in these sums.
    sums = (np.cos(np.outer((1.0, 2.3), np.arange(len(points)))) @ standard).ravel()
    # Areas tell of faces that have changed, but hardly of how a quad is split.
    a, b, c = standard[triangles].swapaxes(0, 1)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    faces = (areas.sum(), *(areas @ (a + b + c) / 3))
    groups = (
        ((_FORMAT, len(points), len(triangles), most, tolerance), 1e-7),
        ((*middle, size), 4 * rounding * size),
        (sums, 4 * rounding * np.sqrt(len(points))),
        (faces, 1e-3 * areas.sum()),
    )
    return Signature(
        np.concatenate([values for values, _ in groups]),
        np.concatenate([np.full(len(values), slack) for values, slack in groups]),
    )


def save(obj: Object, signature: Signature, pieces: list[Piece]) -> None:
    rows = [[piece.fill, *piece.points.ravel().tolist()] for piece in pieces]
    short = [[float(f"{number:.8g}") for number in row] for row in rows]
    text = json.dumps([signature.values.tolist(), *short], separators=(",", ":"))
    if tumble_of(obj).concave.pieces != text:
        tumble_of(obj).concave.pieces = text


def load(obj: Object, signature: Signature) -> list[Piece] | None:
    """The object's pieces, unless they are of another mesh or other settings."""
    saved = _parsed(tumble_of(obj).concave.pieces)
    return saved[1] if saved and signature.matches(saved[0]) else None


def find(obj: Object, signature: Signature) -> list[Piece] | None:
    """The same, or else those of any object in the file with an equal mesh."""
    for holder in (obj, *bpy.data.objects):
        if (pieces := load(holder, signature)) is not None:
            return pieces
    return None


@lru_cache(maxsize=64)
def _parsed(text: str) -> tuple[Floats, list[Piece]] | None:
    """Damaged text counts as none."""
    try:
        values, *rows = (np.array(row, float) for row in json.loads(text))
        pieces = [Piece(row[1:].reshape(-1, 3), float(row[0])) for row in rows]
    except (ValueError, TypeError, IndexError, OverflowError, RecursionError):
        return None
    finite = all(np.isfinite(row).all() for row in rows)
    solid = all(len(piece.points) >= 4 and piece.fill > 0 for piece in pieces)
    return (values, pieces) if pieces and finite and solid else None
