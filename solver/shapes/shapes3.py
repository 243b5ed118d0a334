"""The 3D shapes, as plain records. They are checked when a world first uses them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from numpy.typing import ArrayLike

from ..algebra.arrays import IDENTITY, ZERO, Quaternion, Vector
from .shapes2 import Shape2


@dataclass(frozen=True)
class Sphere:
    radius: float


@dataclass(frozen=True)
class Box3:
    half: Vector
    """Half the size along each local axis."""


@dataclass(frozen=True)
class Capsule:
    """Along local Y, 2 (half_height + radius) from tip to tip."""

    radius: float
    half_height: float


@dataclass(frozen=True)
class Cylinder:
    """Along local Y, 2 half_height long."""

    radius: float
    half_height: float


@dataclass(frozen=True)
class Cone:
    """Its base is at local Y = -half_height and its tip at +half_height."""

    radius: float
    half_height: float


@dataclass(frozen=True, eq=False)
class ConvexHull:
    """The convex volume around `points` (n, 3). Colliders that share one prepare it once."""

    points: ArrayLike


@dataclass(frozen=True, eq=False)
class MeshShape:
    """Triangles that collide from both sides, for static and kinematic bodies.

    `indices` is (n, 3), or flat. Colliders that share one mesh prepare it once.
    """

    vertices: ArrayLike
    indices: ArrayLike


@dataclass(frozen=True)
class Part3:
    """One shape of a compound. A material value left at None is the collider's."""

    shape: Shape3 | Shape2
    offset: Vector = ZERO
    rotation: Quaternion = IDENTITY
    friction: float | None = None
    restitution: float | None = None
    density: float | None = None
    """In kg/m³; None is the body's. A body with a set mass shares it out in these proportions."""
    fill: float = 1.0
    """Scales its mass, for a shape that stands in for a finer one."""


@dataclass(frozen=True, eq=False)
class Compound3:
    """Several shapes that move as one. They may overlap, and each adds its whole mass."""

    parts: Sequence[Part3]


Shape3: TypeAlias = Sphere | Box3 | Capsule | Cylinder | Cone | ConvexHull | MeshShape | Compound3
