"""The 2D world."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ...algebra.arrays import Floats, Vector
from ...algebra.checks import expect
from ...algebra.errors import PhysicsError, naming
from ..body_arrays import BodyStates
from ..debug_draw import DebugColors, DebugLines
from ..entity import Entity
from ..events import Collision, JointBreak, Trigger
from ..glue import Bonding
from ..joint import Joint
from ..world3 import World3, WorldState
from .conversion import ORIGIN, lift, lift_angle, lower_angle
from .handles import Drag2, Entity2, Forwarded, PlanarJoint, inner_of
from .joints import Joint2
from .queries import Queries2
from .records import Body2, Collider2, Settings2, lift_collider


class Collision2(Collision[Entity2]):
    pass


class Trigger2(Trigger[Entity2]):
    pass


class World2(Queries2):
    """As `World3`, with two coordinates. Y is up, and angles are anticlockwise, in radians."""

    time = Forwarded[float]()
    tick_length = Forwarded[float]()

    def __init__(self, gravity: Vector | None = None, *, settings: Settings2 | None = None) -> None:
        self._inner = self.world3 = World3(plane="XY")
        self._entities: dict[Entity, Entity2] = {}
        self._joints: dict[Joint, PlanarJoint] = {}
        self.settings = settings or Settings2()
        if gravity is not None:
            self.gravity = gravity

    @property
    def settings(self) -> Settings2:
        return Settings2.of(self._inner.settings)

    @settings.setter
    def settings(self, settings: Settings2) -> None:
        with naming("World"):
            lifted = expect(settings, Settings2, "the settings").lifted()
        self._inner.settings = lifted

    @property
    def gravity(self) -> Floats:
        return self._inner.gravity[:2]

    @gravity.setter
    def gravity(self, gravity: Vector) -> None:
        self.settings = replace(self.settings, gravity=gravity)

    @property
    def entities(self) -> list[Entity2]:
        return [self.handle_of(each) for each in self._inner.entities]

    @property
    def joints(self) -> list[PlanarJoint]:
        return [self._joint(each) for each in self._inner.joints]

    def add(
        self,
        collider: Collider2 | None,
        body: Body2 | None = None,
        *,
        position: Vector = ORIGIN,
        rotation: float = 0.0,
        name: str = "",
    ) -> Entity2:
        """Without a body it is static scenery."""
        with naming(Entity(self._inner, self._inner.body_count, name).label):
            records = (
                lift_collider(collider),
                None if body is None else expect(body, Body2, "the body").lifted(),
            )
            at, turn = lift(position, "position"), lift_angle(rotation, "rotation")
        return self.handle_of(self._inner.add(*records, position=at, rotation=turn, name=name))

    def add_joint(self, joint: Joint2) -> PlanarJoint:
        if not isinstance(joint, Joint2) or type(joint) is Joint2:
            raise PhysicsError(f"{type(joint).__name__} is not a 2D joint")
        with naming(Joint(self._inner, len(self._inner._joints), joint.name).label):
            lifted = replace(joint.lifted(), a=inner_of(joint.a), b=inner_of(joint.b))
        return self._joint(self._inner.add_joint(lifted))

    def glue(
        self,
        entities: Sequence[Entity2 | int],
        strength: ArrayLike | None = None,
        *,
        gap: float | None = None,
        ductility: ArrayLike = 0.0,
        holds_weight: bool | None = None,
    ) -> Bonding:
        """A seam counts as deep as its pieces are wide."""
        return self._inner.glue(
            [inner_of(each) for each in entities],
            strength,
            gap=gap,
            ductility=ductility,
            holds_weight=holds_weight,
        )

    def drag(
        self, entity: Entity2 | int, point: Vector | None = None, *, holds_rotation: bool = False
    ) -> Drag2:
        place = None if point is None else lift(point, "point")
        return Drag2(self._inner.drag(inner_of(entity), place, holds_rotation=holds_rotation))

    def remove(self, item: Entity2 | PlanarJoint) -> None:
        self._inner.remove(inner_of(item))

    def ignore_collisions(self, a: Entity2 | int, b: Entity2 | int, *, ignore: bool = True) -> None:
        self._inner.ignore_collisions(inner_of(a), inner_of(b), ignore=ignore)

    def step(self, duration: float) -> None:
        self._inner.step(duration)

    @property
    def collisions(self) -> list[Collision2]:
        return [
            Collision2(
                self.handle_of(each.a),
                self.handle_of(each.b),
                each.point[:2],
                each.normal[:2],
                each.depth,
                each.impulse,
                each.began,
            )
            for each in self._inner.collisions
        ]

    @property
    def triggers(self) -> list[Trigger2]:
        return [
            Trigger2(self.handle_of(each.trigger), self.handle_of(each.other))
            for each in self._inner.triggers
        ]

    @property
    def breaks(self) -> list[JointBreak[PlanarJoint]]:
        return [
            JointBreak(self._joint(each.joint), each.force, each.torque)
            for each in self._inner.breaks
        ]

    def body_states(self) -> BodyStates:
        """Of all entities at once, which is far quicker than asking each."""
        whole = self._inner.body_states()
        angles = np.array(list(map(lower_angle, whole.rotation.tolist())))
        places, speeds, spins = whole.position, whole.velocity, whole.angular_velocity
        return BodyStates(places[:, :2], angles, speeds[:, :2], spins[:, 2], whole.asleep)

    def debug_lines(self, colors: DebugColors | None = None) -> DebugLines:
        """With segments (n, 2, 2)."""
        lines = self._inner.debug_lines(colors)
        return replace(lines, segments=lines.segments[..., :2])

    def save_state(self) -> WorldState:
        return self._inner.save_state()

    def restore_state(self, state: WorldState) -> None:
        self._inner.restore_state(state)

    def handle_of(self, inner: Entity) -> Entity2:
        if inner not in self._entities:
            self._entities[inner] = Entity2(self, inner)
        return self._entities[inner]

    def _joint(self, inner: Joint) -> PlanarJoint:
        if inner not in self._joints:
            self._joints[inner] = PlanarJoint(self, inner)
        return self._joints[inner]
