"""A rope in a world."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...algebra import checks
from ...algebra.arrays import Floats
from ...world.entity import Entity
from ...world.joint import Joint
from ...world.world3 import World3
from ..members import entity_in, remove_all
from .spec import RopeSpec, close_pairs, rope_links
from .ties import Holder, knots_of, tie


class Rope3:
    """Its `links`, from the first of its points on, and the `joints` between them."""

    def __init__(self, world: World3, spec: RopeSpec) -> None:
        self.world = checks.expect(world, World3, "a rope's world")
        self._records = records = rope_links(spec, planar=world.plane is not None)
        self.links = [
            world.add(each.collider, each.body, position=each.position, rotation=each.rotation)
            for each in records
        ]
        self.joints = [
            world.add_joint(replace(each.joint, a=a, b=b))
            for each, a, b in zip(records, self.links, self.links[1:], strict=False)
        ]
        indices = [link.index for link in self.links]
        for pair in close_pairs(indices, records[0].length, records[0].thickness):
            world.ignore_collisions(*pair)

    @property
    def knots(self) -> Floats:
        """(links + 1, 3): its ends and its joints, as they now are."""
        positions = np.array([link.position for link in self.links])
        return knots_of(positions, self.links[-1].rotation, self._records[-1].length)

    def tie(self, knot: int, to: Entity | int | None = None) -> Joint:
        """Tie a knot, where it now is, to an entity or to the world. The ends are 0 and -1."""
        other = None if to is None else entity_in(self.world, to)
        holder = (
            Holder() if other is None else Holder(other.collider, other.position, other.rotation)
        )
        now = [
            each._replace(position=link.position, rotation=link.rotation)
            for each, link in zip(self._records, self.links, strict=True)
        ]
        plane = self.world.plane
        link, joint, buried = tie(now, knot, holder, plane.name if plane else None)
        for place in buried:
            assert other is not None
            self.world.ignore_collisions(other, self.links[place])
        return self.world.add_joint(replace(joint, a=other, b=self.links[link]))

    def despawn(self) -> None:
        """Take every link and joint out of the world."""
        remove_all(self.world, self.links)
        self.links, self.joints = [], []
