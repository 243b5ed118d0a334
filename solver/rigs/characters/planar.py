"""Characters in a 2D world. Each passes on to its 3D form."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...algebra.arrays import Floats, Vector
from ...algebra.checks import expect
from ...algebra.errors import PhysicsError, naming
from ...world.planar.conversion import lift
from ...world.planar.handles import Entity2, Forwarded, inner_of
from ...world.planar.world2 import World2
from ..members import entity_in, label_of
from .character import Character3
from .controller import Controller
from .spec import FloatingWalk, KinematicWalk


@dataclass(eq=False)
class CharacterController2(Controller):
    """As `CharacterController3`, with two coordinates."""

    ground_normal: Floats = field(default_factory=lambda: np.zeros(2), init=False)

    def move(self, world: World2, entity: Entity2, velocity: Vector, duration: float) -> None:
        inner = expect(world, World2, "the world").world3
        mover = entity_in(inner, inner_of(entity))
        with naming(label_of("Character", mover)):
            lifted = lift(velocity, "velocity")
        self.ground_normal = self._move(inner, mover, lifted, duration)[:2]


class Character2:
    """As `Character3`, on a `Capsule2` or a `Circle`.

    Without gravity a circle is seen from above: it goes any way, and can turn from its `forward`.
    """

    __slots__ = ("_inner", "entity", "world")

    label = Forwarded[str]()
    grounded = Forwarded[bool]()
    speed = Forwarded[float]()
    vertical_velocity = Forwarded[float]()
    is_airborne = Forwarded[bool]()
    walk = Forwarded[KinematicWalk | FloatingWalk]()
    proximity_sensor_cast_range = Forwarded[float]()

    def __init__(
        self,
        world: World2,
        entity: Entity2 | int,
        walk: KinematicWalk | FloatingWalk,
        *,
        forward: Vector = (1.0, 0.0),
    ) -> None:
        self.world = expect(world, World2, "the world")
        body = entity_in(world.world3, inner_of(entity))
        with naming(label_of("Character", body)):
            facing = lift(forward, "forward")
        self._inner = Character3(world.world3, body, walk, forward=facing)
        self.entity = world.handle_of(self._inner.entity)

    def __repr__(self) -> str:
        return repr(self._inner)

    def change_walk(self, walk: KinematicWalk | FloatingWalk) -> None:
        self._inner.change_walk(walk)

    @property
    def desired_velocity(self) -> Floats:
        return self._inner.desired_velocity[:2]

    @desired_velocity.setter
    def desired_velocity(self, value: Vector) -> None:
        with naming(self.label):
            lifted = lift(value, "desired_velocity")
        self._inner.desired_velocity = lifted

    @property
    def desired_forward(self) -> Floats | None:
        forward = self._inner.desired_forward
        return None if forward is None else forward[:2]

    @desired_forward.setter
    def desired_forward(self, value: Vector | None) -> None:
        seen_from_above = self._inner.up.z
        with naming(self.label):
            if value is not None and not seen_from_above:
                raise PhysicsError("seen from the side it cannot turn; mirror its picture instead")
            lifted = None if value is None else lift(value, "desired_forward")
        self._inner.desired_forward = lifted

    def jump(self, height: float) -> None:
        self._inner.jump(height)

    @property
    def ground(self) -> Entity2 | None:
        ground = self._inner.ground
        return None if ground is None else self.world.handle_of(ground)

    @property
    def ground_normal(self) -> Floats:
        return self._inner.ground_normal[:2]

    @property
    def effective_velocity(self) -> Floats:
        return self._inner.effective_velocity[:2]

    @property
    def displacement(self) -> Floats | None:
        displacement = self._inner.displacement
        return None if displacement is None else displacement[:2]

    def spring_force(self, spring_offset: float) -> Floats:
        return self._inner.spring_force(spring_offset)[:2]

    def violate_coyote_time(self) -> None:
        self._inner.violate_coyote_time()

    def neutralize(self) -> None:
        self._inner.neutralize()
