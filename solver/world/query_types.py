"""What a query is given, and what it finds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from ..algebra import checks
from ..algebra.arrays import Flags, Floats, Ints, Vector
from ..algebra.errors import PhysicsError
from .entity import Entity
from .events import HandleType


@dataclass(frozen=True)
class Ray3:
    """From `origin` to `origin + dir`."""

    origin: Vector
    dir: Vector


@dataclass(frozen=True, eq=False)
class Hit(Generic[HandleType]):
    entity: HandleType
    point: Floats
    """On the entity's surface."""
    normal: Floats
    """Out of the entity."""
    distance: float
    """The fraction of a cast, the depth of an overlap, or the gap to the nearest surface."""

    @property
    def fraction(self) -> float:
        return self.distance


@dataclass(frozen=True, eq=False)
class Hits:
    """One row for each ray or point. A miss has the index -1 and an infinite distance."""

    index: Ints
    """Each entity's `index`."""
    point: Floats
    normal: Floats
    distance: Floats

    @property
    def hit(self) -> Flags:
        return self.index >= 0

    @property
    def fraction(self) -> Floats:
        return self.distance


class Hit3(Hit[Entity]):
    pass


class Hits3(Hits):
    pass


def ray_of(kind: type[Any], origin: Any, delta: Any, mask: int) -> tuple[Vector, Vector, int]:
    """The origin, the delta and the mask. A ray of this `kind` stands for the first two."""
    if not hasattr(origin, "dir"):
        return origin, delta, mask
    ray = checks.expect(origin, kind, "the ray")
    if not isinstance(delta, int | np.integer | None):
        raise PhysicsError("a ray has its own delta; only a mask may follow it")
    return ray.origin, ray.dir, mask if delta is None else checks.bits(delta, "mask")
