"""The 2D shapes, as plain records. Each lies in the X and Y of its own frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from numpy.typing import ArrayLike

from ..algebra.arrays import Vector
from ..tiles.maps import TileMap


@dataclass(frozen=True)
class Circle:
    radius: float


@dataclass(frozen=True)
class Box2:
    half: Vector
    """Half the width and the height."""

    @property
    def half_w(self) -> float:
        return float(self.half[0])

    @property
    def half_h(self) -> float:
        return float(self.half[1])


@dataclass(frozen=True)
class Capsule2:
    """Along local Y, 2 (half_height + radius) from tip to tip."""

    radius: float
    half_height: float


@dataclass(frozen=True, eq=False)
class Polygon2:
    """Convex, with `points` (n, 2) in either winding. Colliders that share one prepare it once."""

    points: ArrayLike


@dataclass(frozen=True)
class Edge2:
    """A line that collides from both sides, for static and kinematic bodies."""

    a: Vector
    b: Vector


@dataclass(frozen=True, eq=False)
class Chain2:
    """Edges through `points` (n, 2), on whose corners nothing snags. `loop` closes it."""

    points: ArrayLike
    loop: bool = False


@dataclass(frozen=True)
class Part2:
    """One shape of a compound. A material value left at None is the collider's."""

    shape: Shape2
    offset: Vector = (0.0, 0.0)
    rotation: float = 0.0
    friction: float | None = None
    restitution: float | None = None
    density: float | None = None
    """In kg/m²; None is the body's. A body with a set mass shares it out in these proportions."""


@dataclass(frozen=True, eq=False)
class Compound2:
    """Several shapes that move as one. They may overlap, and each adds its whole mass."""

    parts: Sequence[Part2]


Shape2: TypeAlias = Circle | Box2 | Capsule2 | Polygon2 | Edge2 | Chain2 | TileMap | Compound2
