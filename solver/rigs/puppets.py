"""Figures that keep to an animation as far as they are told to, all in one batch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..algebra import rotations
from ..algebra.arrays import Flags, Floats
from ..algebra.vectors import clamp
from ..world.world3 import World3
from .anatomy import Anatomy
from .guides import Guides, guide_rate
from .muscles import MUSCLE_RATE, Muscles
from .sockets import Sockets

_STILL = 1e-7
_LEEWAY = 3.0
"""In reaches: how far a limb may pass into things as its follow nears 1."""


@dataclass(frozen=True)
class Cue:
    """What the limbs are asked to do in one tick. Poses are (k, 2, limb): at its start and end."""

    position: Floats
    """Of the centres of mass."""
    rotation: Floats
    parent_rotation: Floats
    follow: Floats
    strength: Floats
    time_left: Floats
    """Until a rising follow reaches 1, or else infinite."""


class Puppets:
    """A limb whose follow is 1 must be led by the caller, as a kinematic body.

    `guided` and `muscled` mark the limbs that will ever need a guide or a muscle.
    """

    def __init__(
        self, world: World3, anatomy: Anatomy, guided: Flags, muscled: Flags, bears_weight: Flags
    ) -> None:
        self._anatomy, self._stage = anatomy, world._registry.stage
        self.sockets = Sockets(self._stage, anatomy)
        self._guides = Guides(world, anatomy, guided.nonzero()[0])
        jointed = anatomy.joint >= 0
        self._muscles = Muscles(world, anatomy, (muscled & jointed).nonzero()[0], bears_weight)
        self._efforts = np.zeros((2, len(anatomy)))
        bodies = self._stage.bodies
        bodies.figure[anatomy.body] = anatomy.body[anatomy.figure.searchsorted(anatomy.figure)]
        bodies.newly_posed[anatomy.body] = True

    @property
    def limp(self) -> bool:
        return not self._efforts.any()

    def aim(self, cue: Cue, duration: float) -> None:
        bodies, body, follow = self._stage.bodies, self._anatomy.body, cue.follow
        bend = rotations.relative(cue.parent_rotation, cue.rotation)
        if len(self._guides.limbs):
            self._guides.aim(cue.position, cue.rotation, follow, cue.time_left, duration)
        if len(self._muscles.limbs):
            self._muscles.aim(bend, cue.strength, duration)
        rate = guide_rate(follow) + 4 / cue.time_left + MUSCLE_RATE * np.sqrt(cue.strength)
        self.sockets.admit(bend[:, 1], rate, follow >= 1, duration)

        bodies.newly_posed[body] |= (self._efforts[0] >= 1) & (follow < 1)
        # A limb caught behind something would otherwise jump when its follow reaches 1.
        leeway = _LEEWAY * bodies.reach[body] * clamp(2 * follow - 1, 0.0, 1.0) ** 2 * (follow < 1)
        bodies.leeway[:, body] = leeway, leeway * np.isfinite(cue.time_left)

        efforts = np.array([follow, cue.strength])
        restless = (efforts != self._efforts).any(0) | ((cue.strength > 0) & _moves(bend))
        restless |= (follow > 0) & (_moves(cue.position) | _moves(cue.rotation))
        self._efforts = efforts
        bodies.wake(body[restless])


def _moves(poses: Floats) -> Flags:
    return np.abs(poses[:, 1] - poses[:, 0]).max(0) > _STILL
