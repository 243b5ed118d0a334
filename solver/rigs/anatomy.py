"""The limbs of all figures in a world: what hangs from what, and how heavy that is."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..algebra.grouping import split_by
from ..algebra.vectors import length
from ..dynamics.bodies import WORLD
from ..dynamics.stage import Stage


class Anatomy:
    """Arrays run over limbs. A joint of -1 is none, and its side A is then the world.

    Distances are along the limbs, so they do not depend on the pose. `below` and `beyond` are the
    two sides of each limb's joint as (2, n): the sums of mass times distance, and of inertia.
    """

    def __init__(self, stage: Stage, body: Ints, joint: Ints, figure: Ints) -> None:
        self.body, self.joint, self.figure = body, joint, figure
        self.parent = np.where(joint < 0, WORLD, stage.joints.bodies[0, joint])
        self.mass, self.moment = stage.bodies.mass[body], stage.bodies.moments.max(0)[body]
        self.below, self.beyond = np.zeros((2, 2, len(body)))
        self.spread = np.zeros(len(body))
        """The square of the whole figure's radius of gyration about each limb."""
        levers = length(stage.bodies.space.flat(stage.joints.levers(stage.bodies, joint)))
        for limbs in split_by(figure):
            self._weigh(limbs, levers[:, limbs])

    def __len__(self) -> int:
        return len(self.body)

    def _weigh(self, limbs: Ints, levers: Floats) -> None:
        places = {body: place for place, body in enumerate(self.body[limbs])}
        parents = [places.get(parent) for parent in self.parent[limbs]]
        hangs_from = np.eye(len(limbs), dtype=bool)
        for place in range(len(limbs)):
            above = parents[place]
            while above is not None and not hangs_from[place, above]:
                hangs_from[place, above], above = True, parents[above]
        # The way between two limbs crosses each joint that just one of them hangs from.
        crossed = hangs_from * (levers.sum(0) * [above is not None for above in parents])
        apart = crossed @ ~hangs_from.T + ~hangs_from @ crossed.T
        is_below = hangs_from.T
        distance = np.abs(apart + np.where(is_below, 1, -1) * levers[1][:, None])
        mass, moment = self.mass[limbs], self.moment[limbs]
        sums = np.array([mass * distance, mass * distance**2 + moment])
        self.below[:, limbs] = (sums * is_below).sum(2)
        self.beyond[:, limbs] = (sums * ~is_below).sum(2)
        self.spread[limbs] = (mass * apart**2 + moment).sum(1) / mass.sum()
