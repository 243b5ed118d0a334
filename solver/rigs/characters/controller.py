"""A kinematic character that a script moves itself, between steps."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from ...algebra import checks, rotations
from ...algebra.arrays import Floats, Vector
from ...algebra.checks import naming
from ...dynamics.bodies import WORLD, Mode
from ...shapes.collider import ALL_LAYERS
from ...world.entity import Entity
from ...world.world3 import World3
from .character import label_of
from .senses import Senses, up_of
from .spec import KinematicWalk, checked
from .stride import walk
from .striders import Feel, Striders


@dataclass(frozen=True)
class _Footing:
    """What it stands on, as that was at the end of the last move."""

    body: int
    point: Floats
    position: Floats
    rotation: Floats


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
    _footing: _Footing | None = field(default=None, init=False, repr=False)

    def _move(self, world: World3, entity: Entity, velocity: Vector, duration: float) -> Floats:
        """Returns the ground's normal."""
        stage, body = world._registry.stage, entity.index
        with naming(label_of(entity)):
            duration = checks.number(duration, "the move's duration", 0)
            way = stage.bodies.space.flat(checks.vector(velocity, "velocity") * duration)
            senses = Senses(stage, up_of(stage))
            position, rotation = self._carried(senses, entity.position, entity.rotation)
            striders = self._striders(position, body)
        walk(Feel(senses, max(duration, 1e-9), 0.0), striders, way[:, None])
        self.grounded = bool(striders.grounded[0])
        bodies, ground = stage.bodies, int(striders.ground[0])
        pose = bodies.position[:, ground].copy(), bodies.rotation[:, ground].copy()
        self._footing = (
            _Footing(ground, striders.ground_point[:, 0], *pose) if self.grounded else None
        )
        if (striders.centre[:, 0] != entity.position).any() or (rotation != entity.rotation).any():
            entity.move_to(striders.centre[:, 0], rotation)
        return striders.ground_normal[:, 0]

    def _carried(self, senses: Senses, position: Floats, rotation: Floats) -> tuple[Floats, Floats]:
        """Where the ground has taken it since the last move."""
        bodies, footing, up = senses.bodies, self._footing, senses.up[:, 0]
        if (
            footing is None
            or footing.body >= bodies.count
            or bodies.mode[footing.body] == Mode.ABSENT
        ):
            return position, rotation
        now, turned = bodies.position[:, footing.body], bodies.rotation[:, footing.body]
        if (now == footing.position).all() and (turned == footing.rotation).all():
            return position, rotation
        turn = rotations.turn_between(footing.rotation, turned)
        sole = position + up * (up @ (footing.point - position))
        arm = rotations.rotate(rotations.from_rotation_vector(turn), sole - footing.position)
        carry = bodies.space.flat(now + arm - sole)
        self._footing = _Footing(footing.body, footing.point + carry, now, turned)
        return position + carry, rotations.turned(rotation, up * (up @ turn))

    def _striders(self, position: Floats, body: int) -> Striders:
        names = ("step_height", "max_slope", "skin", "mask", "push_force", "mass")
        numbers = checked(KinematicWalk(**{name: getattr(self, name) for name in names}))
        footing = self._footing
        values = (
            position,
            checks.positive(self.radius, "radius"),
            checks.number(self.half_height, "half_height", 0),
            body,
            *(numbers[name] for name in ("mask", "skin", "step_height")),
            math.cos(numbers["max_slope"]),
            numbers["push_force"],
            numbers["mass"],
            np.zeros(3),
            footing is not None,
            WORLD if footing is None else footing.body,
            position if footing is None else footing.point,
            np.zeros(3),
        )
        return Striders(*(np.array(value)[..., None] for value in values))


class CharacterController3(Controller):
    """An upright capsule that a script moves through a `World3`."""

    def move(self, world: World3, entity: Entity, velocity: Vector, duration: float) -> None:
        """Go along `velocity`, in which any falling is the caller's, and with the ground."""
        body = checks.expect(world, World3, "the world")._index_of(entity)
        self.ground_normal = self._move(world, world._entities[body], velocity, duration)
