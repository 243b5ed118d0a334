"""Gravity, as any controller meets it."""

from __future__ import annotations

from ..algebra.vec import Vec, Z, length
from ..compiling import inline


@inline
def upward(gravity: Vec) -> Vec:
    """Without any, Z is up."""
    strength = length(gravity)
    return Z if strength == 0.0 else gravity * (-1.0 / strength)
