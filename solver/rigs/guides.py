"""Guides: springs from the world that lead each limb to its animated place."""

from __future__ import annotations

import numpy as np

from ..algebra import rotations
from ..algebra.arrays import Floats, Ints
from ..algebra.grouping import max_by
from ..algebra.vectors import TINY
from ..dynamics.bodies import WORLD
from ..joints.rows import OFFSETS, SPINS
from ..world.world3 import World3
from .anatomy import Anatomy
from .drives import Drives

_HALFWAY_RATE = 10.0
"""In rad/s, at a follow of one half."""


def guide_rate(follow: Floats) -> Floats:
    """Nothing at 0 and without bound at 1, so that neither end is a step."""
    return _HALFWAY_RATE * follow / np.maximum(1 - follow, 1e-4)


class Guides:
    def __init__(self, world: World3, anatomy: Anatomy, limbs: Ints) -> None:
        self.limbs, self._anatomy, self._stage = limbs, anatomy, world._registry.stage
        pairs = np.array([np.full(len(limbs), WORLD), anatomy.body[limbs]])
        self._drives = Drives(world, pairs, (*OFFSETS, *SPINS))

    def aim(
        self, position: Floats, rotation: Floats, follow: Floats, time_left: Floats, duration: float
    ) -> None:
        """Poses are (k, 2, limb): of the centres of mass, now and after `duration`.

        `time_left` is until a rising follow reaches 1, or else infinite.
        """
        anatomy, limbs, bodies = self._anatomy, self.limbs, self._stage.bodies
        position, rotation = position.take(limbs, -1), rotation.take(limbs, -1)
        carried, follow, time_left = self._carried(follow)[limbs], follow[limbs], time_left[limbs]
        body, mass = anatomy.body[limbs], anatomy.mass[limbs] + carried
        inertia = anatomy.moment[limbs] + carried * anatomy.spread[limbs]
        heft = np.array([mass, inertia]).repeat(3, 0)
        way = rotations.rotate(rotations.inverse(rotation[:, 0]), position[:, 1] - position[:, 0])
        turn = rotations.to_rotation_vector(rotations.relative(rotation[:, 0], rotation[:, 1]))
        rate = guide_rate(follow)
        self._drives.aim(rotation[:, 0], position[:, 0])
        # The gains in `time_left` trace the cubic that arrives on time and at the right speed.
        self._drives.pull(
            (follow > 0) & (follow < 1),
            np.concatenate([way, turn]) / duration,
            heft * np.maximum(rate**2, 6 / time_left**2),
            heft * np.maximum(2 * rate, 4 / time_left),
        )
        borne = follow * mass * bodies.gravity_scale[body]
        bodies.load[:3, body] -= self._stage.gravity[:, None] * borne

    def _carried(self, follow: Floats) -> Floats:
        """The mass that follows less, shared among the limbs that follow most."""
        figure, mass = self._anatomy.figure, self._anatomy.mass
        keenness = follow / (max_by(figure, follow, figure.max() + 1)[figure] + TINY)
        share = mass * keenness**4
        slack = np.bincount(figure, mass * (1 - keenness)) / (np.bincount(figure, share) + TINY)
        return share * slack[figure]
