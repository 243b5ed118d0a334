"""The limbs of all figures in a world: what hangs from what, and how heavy that is."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Floats, Ints
from ...algebra.grouping import split_by
from ...algebra.vec import Vec, combine, length, reject
from ...algebra.vectors import total
from ...dynamics.state import State


class Anatomy:
    """Arrays run over limbs. A joint of -1 is none, and its side A is then the world.

    Distances are along the limbs, so they do not depend on the pose. `below` and `beyond` are the
    two sides of each limb's joint as (2, n): the sums of mass times distance, and of inertia.
    """

    def __init__(self, state: State, body: Ints, joint: Ints, ragdoll: Ints) -> None:
        self.body, self.joint, self.ragdoll = body, joint, ragdoll
        joints = [state.joints[index] for index in joint]
        self.parent = np.array([each.a for each in joints], int)
        self.mass = state.bodies.column("mass")[body]
        self.moment = state.bodies.column("moments").max(0)[body]
        self.below, self.beyond = np.zeros((2, 2, len(body)))
        self.spread = np.zeros(len(body))
        """The square of the whole figure's radius of gyration about each limb."""

        def lever(side: int, anchor: Vec) -> float:
            return length(reject(combine(state.bodies[side].axes, anchor), state.depth))

        levers = np.array(
            [
                [lever(each.a, each.settings.anchor_a), lever(each.b, each.settings.anchor_b)]
                for each in joints
            ]
        ).T
        for limbs in split_by(ragdoll):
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
        crossed = hangs_from * ((levers[0] + levers[1]) * [above is not None for above in parents])
        apart = total(crossed[:, None] * ~hangs_from)
        apart = apart + apart.T
        is_below = hangs_from.T
        distance = np.abs(apart + np.where(is_below, 1, -1) * levers[1][:, None])
        mass, moment = self.mass[limbs], self.moment[limbs]
        sums = np.array([mass * distance, mass * distance**2 + moment])
        self.below[:, limbs] = total(sums * is_below)
        self.beyond[:, limbs] = total(sums * ~is_below)
        self.spread[limbs] = total(mass * apart**2 + moment) / total(mass)
