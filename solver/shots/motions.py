"""Lead bodies along their animation."""

from __future__ import annotations

import numpy as np

from ..algebra import checks, rotations
from ..algebra.arrays import Floats
from ..algebra.checks import PhysicsError, naming
from ..algebra.vectors import length
from ..dynamics.bodies import Mode
from ..world.entity import Entity
from ..world.world3 import World3
from .shot import Shot

_STILL = 1e-10
"""Metres or radians. A remainder below this is rounding, and must not keep neighbours awake."""


class Motions:
    """Arrays are (..., frame, body), over the bodies that have a motion."""

    def __init__(self, shot: Shot, world: World3) -> None:
        self.bodies, self.rate = world._registry.stage.bodies, shot.frame_rate
        self.registry = world._registry
        self.entities: list[Entity] = []
        count = sum(body.motion is not None for body in shot.bodies)
        self.positions = np.zeros((3, shot.frame_count, count))
        self.rotations = np.zeros((4, shot.frame_count, count))
        self.followed = np.ones((shot.frame_count, count), bool)
        for body, entity in zip(shot.bodies, world.entities, strict=True):
            if body.motion is None:
                continue
            column, frames = len(self.entities), shot.frame_count
            with naming(entity.label):
                positions = checks.finite_array(
                    body.motion.positions, "its motion's positions", (frames, 3)
                )
                turns = checks.finite_array(
                    body.motion.rotations, "its motion's rotations", (frames, 4)
                ).T
                if length(turns).min() < 1e-12:
                    raise PhysicsError("its motion's rotations must not be zero")
                if body.motion.followed is not None:
                    flags = checks.finite_array(
                        body.motion.followed, "its motion's followed", (frames,)
                    )
                    self.followed[:, column] = (flags != 0) | (entity.mass == 0) | entity.kinematic
            self.positions[..., column], self.rotations[..., column] = (
                positions.T,
                turns / length(turns),
            )
            self.entities.append(entity)
        self.index = np.array([entity.index for entity in self.entities], int)
        self._leading = np.zeros(count, bool)

    def aim(self, time: float, frame: int) -> None:
        """Give each led body the velocity that reaches its pose on `frame`."""
        if not len(self.index):
            return
        frame = min(frame, len(self.followed) - 1)
        followed, bodies = self.followed[frame], self.bodies
        for column in (followed != self._leading).nonzero()[0]:
            self.entities[column].kinematic = bool(followed[column])
        self._leading = followed
        away = followed & (bodies.mode[self.index] == Mode.ABSENT)
        if away.any():
            poses = self.positions[:, frame, away], self.rotations[:, frame, away]
            self.registry.teleport(self.index[away], *poses)
        led = followed & (bodies.mode[self.index] == Mode.KINEMATIC)
        index, rotation = self.index[led], self.rotations[:, frame, led]
        target = self.positions[:, frame, led] + rotations.rotate(rotation, bodies.centre[:, index])
        way = np.concatenate(
            [
                target - bodies.position[:, index],
                rotations.turn_between(bodies.rotation[:, index], rotation),
            ]
        )
        way[np.abs(way) < _STILL] = 0.0
        if frame / self.rate > time + 1e-9:
            bodies.velocity[:, index] = way / (frame / self.rate - time)

    def overwrite(self, positions: Floats, turns: Floats) -> None:
        """Followed frames of a recording (frame, body, ...) are the animation's, exactly."""
        frame, column = self.followed[: len(positions)].nonzero()
        positions[frame, self.index[column]] = self.positions[:, frame, column].T
        turns[frame, self.index[column]] = self.rotations[:, frame, column].T
