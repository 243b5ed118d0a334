"""A kinematic character that a script moves itself, between steps."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from ...algebra import checks
from ...algebra.arrays import Floats, Vector
from ...algebra.conversion import array_of, vec
from ...algebra.errors import naming
from ...controllers.characters.scripted_move import move_now
from ...controllers.characters.setup import up_of
from ...controllers.characters.state import Character
from ...shapes.collider import ALL_LAYERS
from ...world.entity import Entity
from ...world.world3 import World3
from ..members import entity_in, label_of
from .spec import KinematicWalk, walk_numbers


@dataclass(eq=False)
class Controller:
    """An upright capsule around an entity's origin. The other fields are a `KinematicWalk`'s.

    The entity needs no collider, and one that it has does not block it.
    """

    radius: float = 0.4
    half_height: float = 0.5
    """From the centre to the centre of each cap."""
    step_height: float = 0.0
    max_slope: float = math.pi / 4
    skin: float = 0.02
    mask: int = ALL_LAYERS
    push_force: float = KinematicWalk.push_force
    mass: float = KinematicWalk.mass
    grounded: bool = field(default=False, init=False)
    ground_normal: Floats = field(default_factory=lambda: np.zeros(3), init=False)

    def _move(self, world: World3, entity: Entity, velocity: Vector, duration: float) -> Floats:
        """Returns the ground's normal."""
        core = world.core
        with naming(label_of("Character", entity)):
            duration = checks.number(duration, "the move's duration", 0)
            checked = vec(checks.vector(velocity, "velocity"))
            character = self._character(entity.index)
        up = up_of(core.state, world.plane)
        move_now(core.state, core.crowd, character, up, checked, duration)
        self.grounded = character.grounded
        return array_of(character.ground_normal)

    def _character(self, body: int) -> Character:
        names = ("step_height", "max_slope", "skin", "mask", "push_force", "mass")
        character = Character()
        for name, number in walk_numbers(
            KinematicWalk(**{name: getattr(self, name) for name in names})
        ).items():
            setattr(character, name, number)
        character.radius = checks.positive(self.radius, "radius")
        character.stem = checks.number(self.half_height, "half_height", 0)
        character.body = body
        return character


class CharacterController3(Controller):
    """An upright capsule that a script moves through a `World3`."""

    def move(self, world: World3, entity: Entity, velocity: Vector, duration: float) -> None:
        """Go along `velocity`, in which any falling is the caller's, and with the ground."""
        self.ground_normal = self._move(world, entity_in(world, entity), velocity, duration)
