"""Check a shot's motions, and lay them out for playing."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..algebra import checks
from ..algebra.arrays import Floats
from ..algebra.checks import PhysicsError, naming
from ..algebra.converting import array_of
from ..algebra.vectors import length
from ..controllers.clock import SAME_TIME
from ..controllers.motions import Leads
from ..dynamics.bodies import origin_of
from ..world.entity import Entity
from ..world.world3 import World3
from .clock import Clock
from .limbs import Limbs
from .shot import Motion, Shot


class Motions:
    """`poses` is (body, frame, 7) and `followed` (body, frame), over the bodies with a motion."""

    def __init__(self, shot: Shot, world: World3, limbs: Limbs, clock: Clock, leads: Leads) -> None:
        self._world, self.clock, frames = world, clock, shot.frame_count
        moved = [
            pair
            for pair in zip(_motions(shot, world, limbs), world.entities, strict=True)
            if pair[0]
        ]
        self.entities = [entity for _, entity in moved]
        self._columns = {entity.index: column for column, entity in enumerate(self.entities)}
        leads.poses.resize(len(moved) * frames)
        leads.followed.fill(len(moved) * frames)
        self.poses = leads.poses.array.reshape(-1, frames, 7)
        self.followed = leads.followed.array.reshape(-1, frames)
        for column, (motion, entity) in enumerate(moved):
            assert motion is not None
            with naming(entity.label):
                self._read(column, motion, entity)
            led = leads.bodies.append()
            led.body, led.first = entity.index, column * frames
            led.return_time = -1.0 if motion.return_time is None else motion.return_time

    def _read(self, column: int, motion: Motion, entity: Entity) -> None:
        frames = self.poses.shape[1]
        positions = checks.coordinates(motion.positions, "its motion's positions", (frames, 3))
        turns = checks.finite_array(motion.rotations, "its motion's rotations", (frames, 4)).T
        if length(turns).min() < 1e-12:
            raise PhysicsError("its motion's rotations must not be zero")
        if motion.return_time is not None:
            checks.number(motion.return_time, "its motion's return_time", 0)
        self.poses[column] = np.c_[positions, (turns / length(turns)).T]
        self.followed[column] = True
        if motion.followed is not None:
            flags = checks.finite_array(motion.followed, "its motion's followed", (frames,))
            self.followed[column] = (flags != 0) | (entity.mass == 0) | entity.kinematic

    def poses_of(self, index: int) -> tuple[Floats, Floats]:
        """(k, frame): a body's origin and rotation, animated or not."""
        if index in self._columns:
            poses = self.poses[self._columns[index]].T
            return poses[:3], poses[3:]
        body = self._world._registry.state.bodies[index]
        held = np.ones(self.poses.shape[1])
        return np.outer(array_of(origin_of(body)), held), np.outer(array_of(body.rotation), held)

    def overwrite(self, positions: Floats, turns: Floats) -> None:
        """Followed frames of a recording (frame, body, ...) are the animation's, exactly."""
        frames, times = np.arange(len(positions)), self.clock.times
        last = np.maximum.accumulate(np.where(self.followed[:, frames], frames, -1), 1)
        # While time stands still, what was let go stays where it was last led.
        column, frame = ((last >= 0) & (times[frames] - times[last] <= SAME_TIME)).nonzero()
        poses = self.poses[column, last[column, frame]]
        body = np.array(list(self._columns), int)[column]
        positions[frame, body], turns[frame, body] = poses[:, :3], poses[:, 3:]


def _motions(shot: Shot, world: World3, limbs: Limbs) -> list[Motion | None]:
    """Each body's. A limb is led where its follow is 1."""
    motions = [body.motion for body in shot.bodies]
    for index, followed in zip(limbs.body, limbs.follow.T >= 1, strict=True):
        motion, entity = motions[index], world._entities[index]
        if motion is not None:
            motions[index] = replace(motion, followed=followed, return_time=0.0)
        elif followed.any():
            held = np.ones((len(followed), 1))
            motions[index] = Motion(held * entity.position, held * entity.rotation, followed)
    return motions
