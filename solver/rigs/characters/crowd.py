"""All the characters of a world, moved together before each tick."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Floats
from ...algebra.vectors import length
from ...dynamics.bodies import Mode
from ...dynamics.stage import Stage
from .floating import hover
from .kinematic import lead
from .senses import Senses
from .table import Characters

GAIT = np.dtype([("speed", "f8"), ("grounded", "?"), ("released", "?")])
"""A character's level speed over its ground, and whether it has become a ragdoll."""


class Crowd:
    def __init__(self, up: Floats) -> None:
        self.characters, self.up = Characters(), up

    def before_tick(self, stage: Stage, duration: float) -> None:
        characters, senses = self.characters, Senses(stage, self.up)
        mode = stage.bodies.mode[characters.body]
        for act, working in (
            (lead, ~characters.floats & (mode == Mode.KINEMATIC)),
            (hover, characters.floats & (mode == Mode.DYNAMIC)),
        ):
            if len(index := working.nonzero()[0]):
                act(characters, index, stage, senses, duration)
                characters.fresh[index] = False

    def velocities(self, stage: Stage) -> Floats:
        characters = self.characters
        of_bodies = stage.bodies.velocity[:3].take(characters.body, -1)
        return np.where(characters.floats, of_bodies, characters.travel)

    def speeds(self, stage: Stage) -> Floats:
        """Level, and over the ground."""
        characters, up = self.characters, self.up
        velocity = self.velocities(stage) - characters.ground_velocity
        return length(velocity - up[:, None] * (up @ velocity))[: characters.count]
