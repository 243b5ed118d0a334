"""A kinematic character that a script moves itself, between steps."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from ...algebra import checks
from ...algebra.arrays import Floats, Vector
from ...algebra.conversion import array_of, vec
from ...algebra.errors import naming
from ...algebra.vec import Pose, Quat, Vec, dot, inverse, reject, rotate, turn_between, turned
from ...controllers.characters.move_and_slide import move_and_slide
from ...controllers.characters.queries import QueryContext
from ...controllers.characters.state import Character
from ...controllers.tick import Core
from ...dynamics.bodies import origin_of, teleport
from ...dynamics.state import Mode, State
from ...shapes.collider import ALL_LAYERS
from ...world.entity import Entity
from ...world.world3 import World3
from ..members import entity_in, label_of
from .character import up_of
from .spec import KinematicWalk, walk_numbers


@dataclass(frozen=True)
class _Footing:
    """What it stands on, as that was at the end of the last move."""

    body: int
    point: Vec
    normal: Vec
    pose: Pose


class _Footings(dict[int, _Footing]):
    """By body. They are kept with the world's rigs, to be saved and restored with it."""

    def before_step(self, core: Core) -> None:
        """Only a script moves these characters."""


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
        registry, state, body = world._registry, world._registry.state, entity._row
        context, start = QueryContext(), Pose(origin_of(body), body.rotation)
        with naming(label_of("Character", entity)):
            duration = checks.number(duration, "the move's duration", 0)
            way = reject(vec(checks.vector(velocity, "velocity")) * duration, state.depth)
            character = self._character(entity.index, start.position)
        footings = registry.rigs.setdefault(_Footings, _Footings())
        assert isinstance(footings, _Footings)
        context.up, context.duration = up_of(registry), max(duration, 1e-9)
        rotation = _carry(
            state, context.up, footings.pop(character.body, None), character, start.rotation
        )
        move_and_slide(state, context, character, way)
        self.grounded, ground = character.grounded, state.bodies[character.ground]
        if character.grounded:
            pose = Pose(ground.position, ground.rotation)
            footings[character.body] = _Footing(
                character.ground, character.ground_point, character.ground_normal, pose
            )
        if Pose(character.centre, rotation) != start or not body.was_moved:
            body.was_moved = True
            teleport(state, character.body, character.centre, rotation)
        return array_of(character.ground_normal)

    def _character(self, body: int, position: Vec) -> Character:
        names = ("step_height", "max_slope", "skin", "mask", "push_force", "mass")
        character = Character()
        for name, number in walk_numbers(
            KinematicWalk(**{name: getattr(self, name) for name in names})
        ).items():
            setattr(character, name, number)
        character.radius = checks.positive(self.radius, "radius")
        character.stem = checks.number(self.half_height, "half_height", 0)
        character.body, character.centre, character.ground_point = body, position, position
        return character


class CharacterController3(Controller):
    """An upright capsule that a script moves through a `World3`."""

    def move(self, world: World3, entity: Entity, velocity: Vector, duration: float) -> None:
        """Go along `velocity`, in which any falling is the caller's, and with the ground."""
        self.ground_normal = self._move(world, entity_in(world, entity), velocity, duration)


def _carry(
    state: State, up: Vec, footing: _Footing | None, character: Character, rotation: Quat
) -> Quat:
    """Take it where its ground has gone since the last move. Returns its rotation there."""
    if footing is None or (ground := state.bodies[footing.body]).mode == Mode.ABSENT:
        return rotation
    character.grounded = True
    character.ground = footing.body
    character.ground_point = footing.point
    character.ground_normal = footing.normal
    if Pose(ground.position, ground.rotation) == footing.pose:
        return rotation
    sole = character.centre + up * dot(up, footing.point - character.centre)
    arm = rotate(ground.rotation * inverse(footing.pose.rotation), sole - footing.pose.position)
    carry = reject(ground.position + arm - sole, state.depth)
    character.centre, character.ground_point = character.centre + carry, footing.point + carry
    return turned(rotation, up * dot(up, turn_between(footing.pose.rotation, ground.rotation)))
