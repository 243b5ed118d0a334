"""Gravity, as any controller meets it."""

from __future__ import annotations

from ..algebra.vec import Vec, Z, is_zero, length
from ..compiling import inline


@inline
def upward(gravity: Vec) -> Vec:
    """Without any, Z is up."""
    return Z if is_zero(gravity) else gravity * (-1.0 / length(gravity))
