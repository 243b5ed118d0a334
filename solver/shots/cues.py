"""Play a shot's rigs: tell their limbs, tick by tick, what the animation asks of them."""

from __future__ import annotations

import numpy as np

from ..algebra import rotations
from ..algebra.arrays import Floats, Ints
from ..algebra.vectors import clamp
from ..dynamics.bodies import Mode
from ..rigs.anatomy import Anatomy
from ..rigs.puppets import Cue, Puppets
from ..world.world3 import World3
from .limbs import Limbs
from .motions import Motions


class Cues:
    """Poses are (k, frame, column), over the limbs and then their parents."""

    def __init__(self, limbs: Limbs, motions: Motions, world: World3) -> None:
        self._limbs, self._stage, clock = limbs, world._registry.stage, motions.clock
        anatomy = Anatomy(self._stage, limbs.body, limbs.joint, limbs.figure)
        guided = ((limbs.follow > 0) & (limbs.follow < 1)).any(0)
        self._puppets = Puppets(world, anatomy, guided, limbs.strength.any(0), limbs.bears_weight)
        self._busy = limbs.follow.any(1) | limbs.strength.any(1)
        if self._busy.any():
            posed, column = np.unique([limbs.body, anatomy.parent], return_inverse=True)
            self._own, self._parent = column.reshape(2, -1)
            self._positions, self._rotations = motions.poses_of(posed)
            self._arrivals = limbs.arrivals(clock.times)
            if clock.scales[0]:
                self._set_off(clock.rate / clock.scales[0])
        self._sliding = np.array(list(limbs.anchors), int)
        limp = limbs.joint[limbs.carried & ~limbs.strength.any(0)]
        self._carried = np.isin(self._sliding, limp)
        self._anchors = np.array(list(limbs.anchors.values())).T

    def _set_off(self, rate: float) -> None:
        """A figure that follows on the first frame is already moving with its animation."""
        position, rotation = self._poses(np.array([0.0, 1.0]))
        turn = rotations.turn_between(rotation[:, 0], rotation[:, 1])
        speed = np.concatenate([position[:, 1] - position[:, 0], turn])[:, self._own] * rate
        self._stage.bodies.velocity[:, self._limbs.body] += speed * self._limbs.follow[0]

    def _between(self, frames: Floats) -> tuple[Ints, Ints, Floats]:
        """The whole frames on each side, and how far between them."""
        last = len(self._busy) - 1
        before = np.minimum(frames.astype(int), last)
        return before, np.minimum(before + 1, last), clamp(frames - before, 0.0, 1.0)[:, None]

    def _poses(self, frames: Floats) -> tuple[Floats, Floats]:
        before, after, share = self._between(frames)
        position, rotation = self._positions[:, before], self._rotations[:, before]
        turn = rotations.turn_between(rotation, self._rotations[:, after])
        position += share * (self._positions[:, after] - position)
        return position, rotations.turned(rotation, share * turn)

    def rouse(self, frame: int) -> None:
        """Before the tick's length is chosen: limbs that are about to work need a shorter one."""
        frame, limbs = min(frame, len(self._busy) - 1), self._limbs
        if self._busy[frame] and self._puppets.limp:
            working = limbs.body[(limbs.follow[frame] > 0) | (limbs.strength[frame] > 0)]
            self._stage.bodies.wake(working)
            self._stage.bodies.limp[working] = False

    def aim(self, frames: Floats, time: float, duration: float, frame: int) -> None:
        """For the tick between two `frames`, which starts at `time`, on the way to `frame`."""
        frame = min(frame, len(self._busy) - 1)
        if self._busy[frame - 1 : frame + 1].any() or not self._puppets.limp:
            position, rotation = self._poses(frames)
            cue = Cue(
                position.take(self._own, -1),
                rotation.take(self._own, -1),
                rotation.take(self._parent, -1),
                self._limbs.follow[frame],
                self._limbs.strength[frame],
                np.maximum(self._arrivals[frame] - time, duration),
            )
            self._puppets.aim(cue, duration)
        self._puppets.sockets.seat()
        if len(self._sliding):
            self._slide_anchors(frames[1:])

    def _slide_anchors(self, frames: Floats) -> None:
        bodies, joints, sliding = self._stage.bodies, self._stage.joints, self._sliding
        before, after, share = self._between(frames)
        anchors = (self._anchors[:, before] * (1 - share) + self._anchors[:, after] * share)[:, 0]
        anchors -= bodies.centre[:, joints.bodies[0, sliding]]
        # Once a character is a limp ragdoll, its walk cycle must not go on tugging at the joints.
        held = self._carried & (bodies.mode[joints.bodies[1, sliding]] != Mode.ABSENT)
        anchors = np.where(held, joints.anchors[:, 0, sliding], anchors)
        moved = np.abs(anchors - joints.anchors[:, 0, sliding]) > 1e-9
        joints.anchors[:, 0, sliding] = anchors
        bodies.wake(joints.bodies[:, sliding[moved.any(0)]].ravel())
