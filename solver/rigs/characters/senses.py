"""What characters find around them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...algebra.arrays import Flags, Floats, Ints, Z
from ...algebra.batches import Batch
from ...algebra.vectors import cross, dot, length, tangents
from ...collision.parts import Placed
from ...collision.probes import Finds, Prober, points_as_probes
from ...dynamics.bodies import WORLD
from ...dynamics.stage import Stage
from ...shapes.piece import Kind
from ..vehicles.footing import velocity_at


@dataclass
class Capsules(Batch):
    """Upright ones."""

    centre: Floats
    radius: Floats
    stem: Floats
    body: Ints
    mask: Ints


@dataclass
class Surfaces(Batch):
    who: Ints
    body: Ints
    point: Floats
    normal: Floats
    """Out of the surface."""
    measure: Floats
    """A capsule's gap, or a ray's fraction."""


def up_of(stage: Stage) -> Floats:
    """Against gravity, or without any the world's or the plane's own up."""
    plane, gravity = stage.library.plane, stage.bodies.space.flat(stage.gravity.copy())
    if gravity.any():
        return -gravity / length(gravity)
    return np.array(Z) if plane is None else np.eye(3)[plane.up]


class Senses:
    """Of the world as it stands now. No character finds itself, or what its mask leaves out."""

    def __init__(self, stage: Stage, up: Floats) -> None:
        stage.place_new_parts()
        self.bodies, self.up = stage.bodies, up[:, None]
        self._parts, self._prober = stage.parts, Prober(stage.library, stage.parts)
        self._solid = stage.parts.present & ~stage.parts.trigger
        plane = stage.library.plane
        across = tangents(up)[0] if plane is None else cross(up, np.eye(3)[plane.depth])
        self.axes = np.array([across, up, cross(across, up)]).T

    def height(self, vectors: Floats) -> Floats:
        return self.up[:, 0] @ vectors

    def level(self, vectors: Floats) -> Floats:
        """Without their upward part, and in 2D without their depth."""
        return self.bodies.space.flat(vectors - self.up * self.height(vectors))

    def around(self, capsules: Capsules, within: Floats) -> Surfaces:
        """Every convex piece or triangle at most that far from each capsule."""
        count, radius = len(capsules), capsules.radius
        probes = Placed(
            np.full(count, int(Kind.ROUND)),
            self.bodies.space.flat(capsules.centre.copy()),
            self.axes[..., None].repeat(count, -1),
            np.array([radius, radius + capsules.stem, radius]),
            np.zeros(count, int),
        )
        found = self._prober.separations(probes, within, self._solid)
        return self._surfaces(found.where(self._wanted(found, capsules)))

    def rays(
        self, capsules: Capsules, origins: Floats, deltas: Floats, least_reach: float = 0.0
    ) -> Surfaces:
        """Each capsule casts k rays, and arrays are (..., k, n). A miss measures infinity.

        They pass loose things whose reach is under `least_reach` of its radius.
        """
        shape, flat = origins.shape[1:], self.bodies.space.flat
        owner = np.tile(np.arange(shape[1]), shape[0])
        probes = points_as_probes(flat(origins.reshape(3, -1).copy()))
        motion = flat(np.broadcast_to(deltas, origins.shape).reshape(3, -1).copy())
        found, casters = self._prober.casts(probes, motion, self._solid), capsules.select(owner)
        body = self._parts.body[found.part]
        small = self.bodies.reach[body] < least_reach * casters.radius[found.probe]
        found = found.where(self._wanted(found, casters) & ~(small & self.bodies.movable()[body]))
        hits, count = self._surfaces(found.least(found.probe)), len(owner)
        point, normal = np.zeros((2, 3, count))
        every = Surfaces(owner, np.full(count, WORLD), point, normal, np.full(count, np.inf))
        for name in ("body", "point", "normal", "measure"):
            getattr(every, name)[..., hits.who] = getattr(hits, name)
        return Surfaces(*(each.reshape(*each.shape[:-1], *shape) for each in vars(every).values()))

    def _wanted(self, found: Finds, casters: Capsules) -> Flags:
        parts = self._parts
        foreign = parts.body[found.part] != casters.body[found.probe]
        return foreign & ((parts.layer[found.part] & casters.mask[found.probe]) != 0)

    def _surfaces(self, found: Finds) -> Surfaces:
        body = self._parts.body[found.part]
        return Surfaces(found.probe, body, found.point, found.normal, found.measure)

    def closing_speeds(self, surfaces: Surfaces) -> Floats:
        """How fast each surface comes on."""
        return dot(velocity_at(self.bodies, surfaces.body, surfaces.point), surfaces.normal)
