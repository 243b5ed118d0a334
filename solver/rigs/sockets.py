"""Let the limbs' joints take any pose that an animator gave them."""

from __future__ import annotations

import numpy as np

from ..algebra import rotations
from ..algebra.arrays import Flags, Floats, Z
from ..algebra.grouping import marked
from ..algebra.vectors import unit
from ..dynamics.stage import Stage
from ..joints.coordinates import Coordinates
from ..joints.rows import Coordinate, Role
from .anatomy import Anatomy

_AXIS = np.array(Z)[:, None]
_WAKING_RATE = 2.0
"""In rad/s. The friction that stills a limp limb fades by this, or muscles would stop short."""


class Sockets:
    """Limits open as far as the animation goes, and a hinge turns from wherever it was left.

    Arrays run over the limbs that have a joint.
    """

    def __init__(self, stage: Stage, anatomy: Anatomy) -> None:
        self._stage, joints, blocks = stage, stage.joints, stage.joint_blocks
        self._limbs = (anatomy.joint >= 0).nonzero()[0]
        self._joint = joint = anatomy.joint[self._limbs]
        self._frames = joints.frames.take(joint, -1)
        self._axes = rotations.rotate(self._frames, _AXIS[:, None])
        leaning = (blocks.coordinate == Coordinate.LEAN_X) & (blocks.role == Role.LOCK)
        self._is_hinge = marked(blocks.joint[leaning.any(0)], joints.capacity)[joint]
        self._is_hinge &= stage.bodies.space.plane is None  # A plane's pins lie along its depth.
        self._turns = np.zeros((3, len(joint)))
        self._pin = self._axes[:, 1]
        """The hinge's axis in the limb."""
        start = rotations.relative(
            *stage.bodies.rotation[:, joints.bodies[:, joint]].swapaxes(0, 1)
        )
        self._move_pins(start, joints.tolerant[joint] * 1.0)
        self.seat()

    def _move_pins(self, bend: Floats, share: Floats) -> None:
        wanted = rotations.rotate(rotations.inverse(bend), self._axes[:, 0])
        self._pin = unit(self._pin + (wanted - self._pin) * (share * self._is_hinge))
        swing = rotations.aligning(self._axes[:, 1], self._pin)
        self._seated = rotations.multiply(swing, self._frames[:, 1])

    def seat(self) -> None:
        """A joint forgets this whenever one of its settings changes."""
        self._stage.joints.frames[:, 1, self._joint] = self._seated

    def admit(self, bend: Floats, rate: Floats, led: Flags, duration: float) -> None:
        """`bend` (4, limb) is each limb's animated rotation in its parent.

        `rate` is how quickly it is drawn there, in rad/s. At zero the animation does not count.
        """
        joints, blocks = self._stage.joints, self._stage.joint_blocks
        bend, rate, led = bend.take(self._limbs, -1), rate[self._limbs], led[self._limbs]
        joints.slackness[self._joint] = np.exp(-rate / _WAKING_RATE)
        share = -np.expm1(-rate * duration)
        self._move_pins(bend, share)
        frames = np.stack([self._frames[:, 0], rotations.multiply(bend, self._seated)], 1)
        animated = Coordinates(frames, np.zeros((3, 2, len(share))), self._turns)
        self._turns = animated.turns
        joints.turns[:, self._joint[led]] = self._turns[:, led]

        owner = np.full(joints.capacity, -1)
        owner[self._joint] = np.arange(len(share))
        own = (owner[blocks.joint] >= 0).nonzero()[0]
        owner, role = owner[blocks.joint[own]], blocks.role[:, own]
        beyond = animated.values[blocks.coordinate[:, own], owner] - blocks.numbers[0][:, own]
        beyond *= ((role == Role.UPPER) * 1.0 - (role == Role.LOWER)) * (share[owner] > 0)
        # What was open stays so for as long as the limb is there, as for a starting pose.
        blocks.excess[:, own] = np.maximum(blocks.excess[:, own], blocks.room[:, own])
        blocks.room[:, own] = np.maximum(beyond, 0.0)
