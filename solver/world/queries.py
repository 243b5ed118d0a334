"""Ask a world what is where."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic

import numpy as np
from numpy.typing import ArrayLike

from ..algebra import checks
from ..algebra.arrays import IDENTITY, Flags, Floats, Ints, Quaternion, Vector
from ..algebra.checks import PhysicsError, naming
from ..collision.parts import Placed
from ..collision.probes import Finds, Prober, points_as_probes
from ..shapes.collider import ALL_LAYERS
from ..shapes.pieces import pieces_of
from ..shapes.shapes2 import Shape2
from ..shapes.shapes3 import Box3, Part3, Shape3, Sphere
from .entity import Entity
from .events import Handle
from .placed_shape import parts_of
from .registry import Registry


@dataclass(frozen=True)
class Ray3:
    """From `origin` to `origin + dir`."""

    origin: Vector
    dir: Vector


@dataclass(frozen=True, eq=False)
class Hit(Generic[Handle]):
    entity: Handle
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


class Queries:
    """A query meets the colliders whose layer shares a bit with its `mask`.

    It passes through the entities in `ignore`, and through triggers unless `triggers` is set.
    """

    _registry: Registry
    _entities: list[Entity]
    _probed: tuple[int, Prober] | None = None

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
        hits = self.raycast_all(origin, delta, mask, ignore=ignore, triggers=triggers)
        return hits[0] if hits else None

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
        if isinstance(origin, Ray3):
            delta, origin = origin.dir, origin.origin
        elif hasattr(origin, "dir"):
            checks.expect(origin, Ray3, "the ray")
        start, motion = (
            checks.vector(origin, "origin")[:, None],
            checks.vector(delta, "delta")[:, None],
        )
        eligible = self._eligible(mask, ignore, triggers)
        return self._hits(self._prober.casts(points_as_probes(start), motion, eligible))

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
        starts, motion = checks.vectors(origins, "origins"), checks.vectors(deltas, "deltas")
        if 1 not in (starts.shape[1], motion.shape[1]) and starts.shape != motion.shape:
            raise PhysicsError(f"there are {starts.shape[1]} origins but {motion.shape[1]} deltas")
        starts, motion = map(np.array, np.broadcast_arrays(starts, motion))
        eligible = self._eligible(mask, ignore, triggers)
        found = self._prober.casts(points_as_probes(starts), motion, eligible)
        return self._table(found, starts.shape[1])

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
        probes = self._probes(shape, position, rotation)
        motion = checks.vector(delta, "delta")[:, None].repeat(len(probes), 1)
        hits = self._hits(
            self._prober.casts(probes, motion, self._eligible(mask, ignore, triggers))
        )
        return hits[0] if hits else None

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
        probes, eligible = (
            self._probes(shape, position, rotation),
            self._eligible(mask, ignore, triggers),
        )
        found = self._prober.separations(probes, np.zeros(len(probes)), eligible)
        return self._hits(found, -1.0)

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
        probes = points_as_probes(checks.vectors(points, "points"))
        radius = checks.number(radius, "radius", 0, endless=True)
        found = self._prober.nearest(probes, radius, self._eligible(mask, ignore, triggers))
        return self._table(found, len(probes))

    @property
    def _prober(self) -> Prober:
        stage = self._registry.stage
        stage.place_new_parts()
        if (
            self._probed is None
            or self._probed[0] != stage.version
            or self._probed[1].parts is not stage.parts
        ):
            self._probed = stage.version, Prober(stage.library, stage.parts)
        return self._probed[1]

    def _eligible(self, mask: int, ignore: Iterable[Entity], triggers: bool) -> Flags:
        parts = self._registry.stage.parts
        wanted = (parts.layer & checks.bits(mask, "mask")) != 0
        return (
            wanted
            & (triggers | ~parts.trigger)
            & ~np.isin(parts.body, [each.index for each in ignore])
        )

    def _probes(self, shape: Shape3 | Shape2, position: Vector, rotation: Quaternion) -> Placed:
        with naming("The query's shape"):
            parts = parts_of(
                self._registry.stage.library, pieces_of(Part3(shape, position, rotation))
            )
        return parts.placed(np.arange(parts.count))

    def _hits(self, found: Finds, sign: float = 1.0) -> list[Hit3]:
        body = self._registry.stage.parts.body
        found = found.least(body[found.part])
        return [
            Hit3(
                self._entities[body[found.part[i]]],
                found.point[:, i],
                found.normal[:, i],
                sign * float(found.measure[i]),
            )
            for i in np.argsort(found.measure, kind="stable")
        ]

    def _table(self, found: Finds, count: int) -> Hits3:
        found = found.least(found.probe)
        hits = Hits3(
            np.full(count, -1), np.zeros((count, 3)), np.zeros((count, 3)), np.full(count, np.inf)
        )
        hits.index[found.probe] = self._registry.stage.parts.body[found.part]
        hits.point[found.probe], hits.normal[found.probe] = found.point.T, found.normal.T
        hits.distance[found.probe] = found.measure
        return hits
