"""What a world offers to the rigs and shots that are built on it, beyond what scripts use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.errors import BlownUp
from ..algebra.graphs import components
from ..algebra.planes import Plane
from ..controllers.tick import Core
from ..dynamics.state import Mode
from ..joints.rows import Row
from ..shapes.planar_pieces import pieces_within
from ..shapes.shape_to_pieces import pieces_of
from ..shapes.shapes3 import Part3
from . import joint_tables
from .body_arrays import BodyProperties, body_properties
from .contents import WorldContents
from .joint import Joint
from .proximity import NearPairs, find_overlaps, near_pairs
from .redefine import redefine


class RigInterface(WorldContents):
    @property
    def plane(self) -> Plane | None:
        return self._registry.plane

    @property
    def core(self) -> Core:
        """What kernels are given. A rig fills its own controller's tables, and only passes `state`
        on. It is another after `restore_state`."""
        return self._registry.core

    @property
    def body_count(self) -> int:
        """With those that are removed or hidden."""
        return len(self._entities)

    def add_controlled_joint(self, a: int, b: int, rows: Sequence[Row]) -> int:
        """One that a controller enables and aims. `joints` leaves it out. Body -1 is the world."""
        index = joint_tables.add_controlled_joint(self._registry, (a, b), rows)
        self._joints.append(Joint(self, index, ""))
        return index

    def add_pieces(self, index: int, part: Part3) -> int:
        """Ones that a controller works. They add no mass. Returns the first one's proxy."""
        entity = self._entities[index]
        old = entity.definition
        pieces = pieces_within(self.plane, pieces_of(part), entity.rotation)
        redefine(self._registry, index, old, replace(old, pieces=[*old.pieces, *pieces]))
        return self._registry.state.bodies[index].first_proxy + len(old.pieces)

    def prepare(self) -> None:
        """Finish setting up what was added since the last step."""
        self._registry.prepare()

    def body_properties(self) -> BodyProperties:
        return body_properties(self._registry.state)

    def joined_pairs(self) -> Ints:
        """(2, joints): the bodies of each."""
        return np.array([self._registry.state.joints.column(side) for side in "ab"])

    def glued_pairs(self) -> Ints:
        return np.array([self.core.glue.bonds.column(side) for side in "ab"])

    def joined_to(self, body: int) -> Ints:
        """It and the dynamic bodies that joints and glue tie to it."""
        state, is_dynamic = (
            self._registry.state,
            np.append(self.body_properties().is_dynamic, False),
        )
        joints = self.joined_pairs()[:, state.joints.column("settings.enabled")]
        hosts = np.array([np.arange(self.body_count), state.bodies.column("host")])
        pairs = np.concatenate([joints, hosts], axis=1).astype(int)
        labels = components(pairs[:, is_dynamic[pairs].all(0)], self.body_count)
        found = np.flatnonzero(labels == labels[body])
        return found[[self._registry.entities[each] is not None for each in found]]

    def mark_sleepers_posed(self) -> None:
        """Those that wake in the next tick may stay in what they overlap."""
        column = self._registry.state.bodies.column
        column("newly_posed")[(column("mode") == Mode.DYNAMIC) & ~column("awake")] = True

    def near_pairs(self, gap: float) -> NearPairs:
        return near_pairs(self._registry.state, np.ones(self.body_count, bool), gap)

    def overlaps(self) -> Floats:
        """An OVERLAP for each pair that a tick would push apart, the greatest share first."""
        return find_overlaps(self._registry.state, self.glued_pairs())

    def check_range(self) -> None:
        """Raises if a body has left the range of numbers since the last call."""
        state = self._registry.state
        if (index := state.blown_up) >= 0:
            state.blown_up, state.clock = -1, 0
            # A cluster of add_bonds pieces goes by the name of one of them.
            index = index if self._registry.entities[index] else state.bodies[index].next_rider
            raise BlownUp(self._entities[index].label, index)
