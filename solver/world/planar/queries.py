"""Ask a 2D world, or a shape on its own, what is where."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from numpy.typing import ArrayLike

from ...algebra.arrays import Quaternion, Vector
from ...algebra.errors import naming
from ...algebra.planes import PLANES
from ...shapes.collider import ALL_LAYERS
from ...shapes.shapes2 import Box2, Circle, Shape2
from ...shapes.shapes3 import Part3
from ..entity import Entity
from ..placed_shape import PlacedShape
from ..queries import QueriesInto
from ..query_types import Hit, Hit3, Hits, Hits3, ray_of
from ..world3 import World3
from .conversion import ORIGIN, lift, lift_angle, lift_many, planar_shape
from .handles import Entity2, inner_of


@dataclass(frozen=True)
class Ray2:
    """From `origin` to `origin + dir`."""

    origin: Vector
    dir: Vector


class Hit2(Hit[Entity2]):
    pass


class Hits2(Hits):
    pass


class Filters(TypedDict, total=False):
    ignore: Iterable[Entity2]
    triggers: bool


class Queries2(QueriesInto[Hit2]):
    """Each is as in `Queries`, and takes `ignore` and `triggers` too."""

    _inner: World3

    @abstractmethod
    def handle_of(self, inner: Entity) -> Entity2:
        """The one 2D handle on an entity."""

    def raycast(
        self,
        origin: Vector | Ray2,
        delta: Vector | None = None,
        mask: int = ALL_LAYERS,
        **passing: Unpack[Filters],
    ) -> Hit2 | None:
        return next(iter(self.raycast_all(origin, delta, mask, **passing)), None)

    def raycast_all(
        self,
        origin: Vector | Ray2,
        delta: Vector | None = None,
        mask: int = ALL_LAYERS,
        **passing: Unpack[Filters],
    ) -> list[Hit2]:
        origin, delta, mask = ray_of(Ray2, origin, delta, mask)
        ray = lift(origin, "origin"), lift(delta, "delta")
        return self._hits(self._inner.raycast_all(*ray, mask, **_lifted(passing)))

    def raycast_many(
        self,
        origins: ArrayLike,
        deltas: ArrayLike,
        mask: int = ALL_LAYERS,
        **passing: Unpack[Filters],
    ) -> Hits2:
        rays = lift_many(origins, "origins"), lift_many(deltas, "deltas")
        return _table(self._inner.raycast_many(*rays, mask, **_lifted(passing)))

    def shape_cast(
        self,
        shape: Shape2,
        position: Vector,
        delta: Vector,
        rotation: float = 0.0,
        mask: int = ALL_LAYERS,
        **passing: Unpack[Filters],
    ) -> Hit2 | None:
        shape, at, turn = _placed(shape, position, rotation, "The query's shape")
        motion = lift(delta, "delta")
        hit = self._inner.shape_cast(shape, at, motion, turn, mask, **_lifted(passing))
        return None if hit is None else self._hits([hit])[0]

    def overlap_shape(
        self,
        shape: Shape2,
        position: Vector,
        rotation: float = 0.0,
        mask: int = ALL_LAYERS,
        **passing: Unpack[Filters],
    ) -> list[Hit2]:
        placed = _placed(shape, position, rotation, "The query's shape")
        return self._hits(self._inner.overlap_shape(*placed, mask, **_lifted(passing)))

    def overlap_circle(
        self, center: Vector, radius: float, mask: int = ALL_LAYERS, **passing: Unpack[Filters]
    ) -> list[Hit2]:
        return self.overlap_shape(Circle(radius), center, 0.0, mask, **passing)

    def overlap_box(
        self,
        center: Vector,
        half: Vector,
        rotation: float = 0.0,
        mask: int = ALL_LAYERS,
        **passing: Unpack[Filters],
    ) -> list[Hit2]:
        return self.overlap_shape(Box2(half), center, rotation, mask, **passing)

    def nearest(
        self, point: Vector, radius: float, mask: int = ALL_LAYERS, **passing: Unpack[Filters]
    ) -> Hit2 | None:
        hit = self._inner.nearest(lift(point, "point"), radius, mask, **_lifted(passing))
        return None if hit is None else self._hits([hit])[0]

    def nearest_many(
        self, points: ArrayLike, radius: float, mask: int = ALL_LAYERS, **passing: Unpack[Filters]
    ) -> Hits2:
        lifted = lift_many(points, "points")
        return _table(self._inner.nearest_many(lifted, radius, mask, **_lifted(passing)))

    def _hits(self, hits: list[Hit3]) -> list[Hit2]:
        return [
            Hit2(self.handle_of(hit.entity), hit.point[:2], hit.normal[:2], hit.distance)
            for hit in hits
        ]


class PlacedShape2(PlacedShape):
    """Edges, chains and tile maps have no inside."""

    def __init__(self, shape: Shape2, position: Vector = ORIGIN, rotation: float = 0.0) -> None:
        super().__init__(Part3(*_placed(shape, position, rotation, "Placed shape")), PLANES["XY"])


def _lifted(passing: Filters) -> dict[str, Any]:
    ignore = passing.get("ignore", ())
    return {**passing, "ignore": map(inner_of, ignore) if isinstance(ignore, Iterable) else ignore}


def _placed(
    shape: Shape2, position: Vector, rotation: float, subject: str
) -> tuple[Shape2, Vector, Quaternion]:
    with naming(subject):
        return planar_shape(shape), lift(position, "position"), lift_angle(rotation, "rotation")


def _table(hits: Hits3) -> Hits2:
    return Hits2(hits.index, hits.point[:, :2], hits.normal[:, :2], hits.distance)
