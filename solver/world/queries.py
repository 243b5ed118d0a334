"""Ask a world what is where."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..algebra import checks
from ..algebra.arrays import IDENTITY, Quaternion, Vector
from ..algebra.conversion import array_of, vec
from ..algebra.errors import PhysicsError, naming
from ..collision.queries import Query, cast, cast_rays, find_near, find_nearest, probe_with_point
from ..shapes.collider import ALL_LAYERS
from ..shapes.planar_pieces import pieces_within
from ..shapes.shape_to_pieces import pieces_of
from ..shapes.shapes2 import Shape2
from ..shapes.shapes3 import Box3, Part3, Shape3, Sphere
from .contents import WorldContents
from .entity import Entity
from .entity_tables import write_convex
from .query_types import Hit3, Hits3, Ray3, ray_of

Found = TypeVar("Found")


class QueriesInto(ABC, Generic[Found]):
    """Each adds its query's hits to the end of `out`, and returns that."""

    @abstractmethod
    def raycast_all(self, origin: Any, delta: Any = None) -> list[Found]: ...

    @abstractmethod
    def overlap_shape(self, shape: Any, position: Vector) -> list[Found]: ...

    def raycast_all_into(self, out: list[Found], *query: Any, **options: Any) -> list[Found]:
        """After `out` come the arguments of `raycast_all`."""
        checks.expect(out, list, "out").extend(self.raycast_all(*query, **options))
        return out

    def overlap_shape_into(self, out: list[Found], *query: Any, **options: Any) -> list[Found]:
        """After `out` come the arguments of `overlap_shape`."""
        checks.expect(out, list, "out").extend(self.overlap_shape(*query, **options))
        return out


class Queries(WorldContents, QueriesInto[Hit3]):
    """A query meets the colliders whose layer shares a bit with its `mask`.

    It passes through the entities in `ignore`, and through triggers unless `triggers` is set.
    """

    def raycast(
        self,
        origin: Vector | Ray3,
        delta: Vector | None = None,
        mask: int = ALL_LAYERS,
        *,
        ignore: Iterable[Entity] = (),
        triggers: bool = False,
    ) -> Hit3 | None:
        """The first hit from `origin` to `origin + delta`. A shape around the origin is passed."""
        return next(self._hits(self._ray(origin, delta, mask, ignore, triggers)), None)

    def raycast_all(
        self,
        origin: Vector | Ray3,
        delta: Vector | None = None,
        mask: int = ALL_LAYERS,
        *,
        ignore: Iterable[Entity] = (),
        triggers: bool = False,
    ) -> list[Hit3]:
        """The first hit on each entity, nearest first."""
        return list(self._hits(self._ray(origin, delta, mask, ignore, triggers)))

    def _ray(
        self, origin: Any, delta: Any, mask: int, ignore: Iterable[Entity], triggers: bool
    ) -> Query:
        origin, delta, mask = ray_of(Ray3, origin, delta, mask)
        start, motion = checks.vector(origin, "origin"), checks.vector(delta, "delta")
        query = self._query(mask, ignore, triggers)
        probe_with_point(query, vec(start))
        cast(self._registry.state.colliders, query, vec(motion))
        return query

    def raycast_many(
        self,
        origins: ArrayLike,
        deltas: ArrayLike,
        mask: int = ALL_LAYERS,
        *,
        ignore: Iterable[Entity] = (),
        triggers: bool = False,
    ) -> Hits3:
        """The first hit of each of n rays. Either argument may be one vector for all."""
        starts = checks.vectors(origins, "origins")
        motion = checks.vectors(deltas, "deltas")
        if 1 not in (starts.shape[1], motion.shape[1]) and starts.shape != motion.shape:
            raise PhysicsError(f"there are {starts.shape[1]} origins but {motion.shape[1]} deltas")
        query = self._query(mask, ignore, triggers)
        starts, motion = np.broadcast_arrays(starts, motion)
        query.origins.extend(starts.T)
        query.motions.extend(motion.T)
        cast_rays(self._registry.state.colliders, query)
        return _table(query)

    def shape_cast(
        self,
        shape: Shape3 | Shape2,
        position: Vector,
        delta: Vector,
        rotation: Quaternion = IDENTITY,
        mask: int = ALL_LAYERS,
        *,
        ignore: Iterable[Entity] = (),
        triggers: bool = False,
    ) -> Hit3 | None:
        """The first thing that a shape meets on its way. One that starts in overlap hits at 0."""
        motion = vec(checks.vector(delta, "delta"))
        query = self._query(mask, ignore, triggers)
        for _ in self._each_piece(query, Part3(shape, position, rotation)):
            cast(self._registry.state.colliders, query, motion)
        return next(self._hits(query), None)

    def overlap_shape(
        self,
        shape: Shape3 | Shape2,
        position: Vector,
        rotation: Quaternion = IDENTITY,
        mask: int = ALL_LAYERS,
        *,
        ignore: Iterable[Entity] = (),
        triggers: bool = False,
    ) -> list[Hit3]:
        """Each entity that the shape touches, deepest first."""
        query = self._query(mask, ignore, triggers)
        for _ in self._each_piece(query, Part3(shape, position, rotation)):
            find_near(self._registry.state.colliders, query, 0.0)
        return list(self._hits(query, -1.0))

    def overlap_sphere(
        self,
        center: Vector,
        radius: float,
        mask: int = ALL_LAYERS,
        *,
        ignore: Iterable[Entity] = (),
        triggers: bool = False,
    ) -> list[Hit3]:
        return self.overlap_shape(
            Sphere(radius), center, mask=mask, ignore=ignore, triggers=triggers
        )

    def overlap_box(
        self,
        center: Vector,
        half: Vector,
        rotation: Quaternion = IDENTITY,
        mask: int = ALL_LAYERS,
        *,
        ignore: Iterable[Entity] = (),
        triggers: bool = False,
    ) -> list[Hit3]:
        return self.overlap_shape(
            Box3(half), center, rotation, mask, ignore=ignore, triggers=triggers
        )

    def nearest(
        self,
        point: Vector,
        radius: float,
        mask: int = ALL_LAYERS,
        *,
        ignore: Iterable[Entity] = (),
        triggers: bool = False,
    ) -> Hit3 | None:
        """The closest surface within `radius`. The gap is negative for a point inside."""
        at = [checks.vector(point, "point")]
        found = self.nearest_many(at, radius, mask, ignore=ignore, triggers=triggers)
        if not found.hit[0]:
            return None
        entity = self._entities[found.index[0]]
        return Hit3(entity, found.point[0], found.normal[0], float(found.distance[0]))

    def nearest_many(
        self,
        points: ArrayLike,
        radius: float,
        mask: int = ALL_LAYERS,
        *,
        ignore: Iterable[Entity] = (),
        triggers: bool = False,
    ) -> Hits3:
        """The same for (n, 3) points at once."""
        places = checks.vectors(points, "points")
        radius = checks.number(radius, "radius", 0, endless=True)
        query = self._query(mask, ignore, triggers)
        query.origins.extend(places.T)
        find_nearest(self._registry.state.colliders, query, radius)
        return _table(query)

    def _query(self, mask: int, ignore: Iterable[Entity], triggers: bool) -> Query:
        with naming("The query's ignore"):
            if not isinstance(ignore, Iterable):
                raise PhysicsError(f"it must be a list of bodies, not {ignore!r}")
            ignored = [self.entity(each, or_removed=True).index for each in ignore]
        query = Query()
        query.mask, query.meets_triggers = checks.bits(mask, "mask"), bool(triggers)
        for index in ignored:
            query.ignored.push(index)
        return query

    def _each_piece(self, query: Query, part: Part3) -> Iterator[None]:
        """Makes each the query's probe in turn."""
        with naming("The query's shape"):
            pieces = pieces_within(self._registry.plane, pieces_of(part), IDENTITY)
        for piece in pieces:
            write_convex(query.probe, piece)
            yield

    def _hits(self, query: Query, sign: float = 1.0) -> Iterator[Hit3]:
        """The least find on each entity, the least first."""
        finds, seen = query.finds, set()
        order = finds.column("measure").argsort(kind="stable") if len(finds) > 1 else None
        for index in range(len(finds)) if order is None else order.tolist():
            find = finds[index]
            if (body := find.body) not in seen:
                seen.add(body)
                point, normal = array_of(find.point), array_of(find.normal)
                yield Hit3(self._entities[body], point, normal, sign * find.measure)


def _table(query: Query) -> Hits3:
    names = "body", "point", "normal", "measure"
    return Hits3(*(query.finds.column(name).T.copy() for name in names))
