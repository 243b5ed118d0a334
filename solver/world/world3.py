"""The 3D world."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from numpy.typing import ArrayLike

from ..algebra import checks
from ..algebra.arrays import IDENTITY, ZERO, Floats, Quaternion, Vector
from ..algebra.conversion import array_of, vec
from ..algebra.errors import PhysicsError, naming
from ..algebra.planes import plane_named
from ..algebra.tolerances import LONGEST_RUN
from ..collision.broad_phase import pair_key
from ..controllers.tick import run_ticks, tick_length
from ..dynamics.bodies import clear_loads, set_gravity, wake
from ..dynamics.body_settings import Body3
from ..dynamics.state import WORLD
from ..dynamics.world_settings import Settings3
from ..joints.description import JointDesc
from ..joints.joint import Joint3
from ..shapes.collider import Collider3
from . import joint_tables
from .body_arrays import BodyStates, body_states
from .debug_draw import DebugColors, DebugLines, debug_lines
from .drag import Drag
from .entity import Entity
from .events import (
    Collision3,
    JointBreak,
    Trigger3,
    breaks_in,
    clear_events,
    collisions_in,
    triggers_in,
)
from .glue import Bonding, add_bonds
from .joint import Joint
from .queries import Queries
from .registry import Registry
from .rig_interface import RigInterface

_TICKS_AT_ONCE = 8
"""Between these, Python gets to notice an interrupt."""


@dataclass(frozen=True)
class WorldState:
    """A moment that a world can go back to, any number of times."""

    _registry: Registry
    _entities: tuple[Entity, ...]
    _joints: tuple[Joint, ...]


class World3(Queries, RigInterface):
    """Rigid bodies and joints. Bad input raises `PhysicsError` and changes nothing.

    With a `plane` ("XY", "XZ" or "YZ") it runs the 2D solver. Bodies then keep their depth, which
    collisions and joints ignore, and a 3D shape collides as its outline when it is added.
    """

    def __init__(
        self,
        gravity: Vector | None = None,
        *,
        settings: Settings3 | None = None,
        plane: str | None = None,
    ) -> None:
        settings = settings or Settings3()
        with naming("World"):
            self._registry = Registry(plane_named(plane))
        self._entities, self._joints = [], []
        self.settings = settings
        if gravity is not None:
            self.gravity = gravity

    @property
    def settings(self) -> Settings3:
        return self._registry.settings

    @settings.setter
    def settings(self, settings: Settings3) -> None:
        with naming("World"):
            checks.expect(settings, Settings3, "the settings")
            settings.check()
        self._registry.settings = replace(settings, gravity=tuple(map(float, settings.gravity)))
        state, threshold = self._registry.state, settings.sleep_threshold
        state.substeps = int(settings.substeps)
        state.iterations = int(settings.iterations)
        state.sleep_time = float(settings.sleep_time)
        state.sleep_threshold = -1.0 if threshold is None else float(threshold)
        set_gravity(state, vec(settings.gravity))

    @property
    def gravity(self) -> Floats:
        return array_of(self._registry.state.gravity)

    @gravity.setter
    def gravity(self, gravity: Vector) -> None:
        self.settings = replace(self.settings, gravity=gravity)

    @property
    def time(self) -> float:
        return self._registry.state.time

    def add(
        self,
        collider: Collider3 | None,
        body: Body3 | None = None,
        *,
        position: Vector = ZERO,
        rotation: Quaternion = IDENTITY,
        name: str = "",
    ) -> Entity:
        """Without a body it is static scenery."""
        entity = Entity(self, len(self._entities), name)
        with naming(entity.label, entity.name):
            at = checks.vector(position, "position")
            turn = checks.quaternion(rotation, "rotation")
            self._registry.add_entity(collider, body, at, turn)
        self._entities.append(entity)
        return entity

    def add_joint(self, joint: Joint3 | JointDesc) -> Joint:
        if not isinstance(joint, Joint3 | JointDesc):
            raise PhysicsError(f"{type(joint).__name__} is not a 3D joint")
        handle = Joint(self, len(self._joints), joint.name)
        with naming(handle.label, handle.name):
            record = joint.to_joint() if isinstance(joint, JointDesc) else joint
            a, b = self._index_of(record.a), self._index_of(record.b)
            if a == b:
                both = "the world" if a == WORLD else self._entities[a].label
                raise PhysicsError(f"both sides are {both}; a joint needs two different ones")
            joint_tables.add_joint(self._registry, record, (a, b))
        self._joints.append(handle)
        return handle

    def glue(
        self,
        entities: Sequence[Entity | int],
        strength: ArrayLike | None = None,
        *,
        gap: float | None = None,
        ductility: ArrayLike = 0.0,
        holds_weight: bool | None = None,
    ) -> Bonding:
        """Bond each two that now touch. `gap` is the widest to bridge; None suits their sizes.

        A bond bends by `ductility` radians before it breaks. With `holds_weight`, those that
        could not bear the weight of what is glued are made strong enough. That is so by default
        unless a strength is given; with none it is that of mortar.
        """
        return add_bonds(
            self, entities, strength, gap, ductility=ductility, holds_weight=holds_weight
        )

    def drag(
        self, entity: Entity | int, point: Vector | None = None, *, holds_rotation: bool = False
    ) -> Drag:
        """Take hold of a body at a point in the world, by default its centre of mass."""
        return Drag(self, self.entity(entity), point, bool(holds_rotation))

    def remove(self, item: Entity | Joint) -> None:
        """An entity takes its joints with it. Whatever rested on it wakes."""
        if not isinstance(item, Entity | Joint):
            raise PhysicsError(f"only an entity or a joint can be removed, not {item!r}")
        if item.world is not self or item.removed:
            raise PhysicsError(f"{item.label} is not in this world")
        registry = self._registry
        if isinstance(item, Joint):
            joint_tables.remove_joint(registry, item.index)
            return
        item.present = False
        for index in joint_tables.joints_on(registry.state, item.index):
            if registry.joints[index] is not None:
                joint_tables.remove_joint(registry, index)
        registry.entities[item.index] = None

    def ignore_collisions(self, a: Entity | int, b: Entity | int, *, ignore: bool = True) -> None:
        """Let two bodies pass through each other, or collide again."""
        state, pair = self._registry.state, (self._index_of(a), self._index_of(b))
        self._registry.ignore(pair_key(*pair), ignore)
        for index in pair if state.time else ():
            wake(state, index)

    @property
    def tick_length(self) -> float:
        """The longest step that is taken as one tick, in seconds."""
        return tick_length(self._registry.state)

    def step(self, duration: float) -> None:
        """Advance by any time, in equal ticks."""
        duration = checks.number(duration, "the step's duration", 0, LONGEST_RUN)
        core = self._registry.core
        ticks = max(math.ceil(duration / self.tick_length - 1e-6), 1) if duration > 1e-9 else 0
        clear_events(core)
        self.prepare()
        core.state.events.reports_all = True
        try:
            for done in range(0, ticks, _TICKS_AT_ONCE):
                run_ticks(core, duration / ticks, min(ticks - done, _TICKS_AT_ONCE))
                self.check_range()
        finally:
            clear_loads(core.state)

    @property
    def collisions(self) -> list[Collision3]:
        """Each pair that touched in the last step. Pairs that lie asleep are left out."""
        return collisions_in(self._registry.core, self._entities)

    @property
    def triggers(self) -> list[Trigger3]:
        """Each overlap of a trigger in the last step. Two triggers each report the other."""
        return triggers_in(self._registry.core, self._entities)

    @property
    def breaks(self) -> list[JointBreak[Joint]]:
        """The joints that gave way in the last step."""
        return breaks_in(self._registry.core, self._joints)

    def body_states(self) -> BodyStates:
        """Of all entities at once, which is far quicker than asking each."""
        return body_states(self._registry.state)

    def debug_lines(self, colors: DebugColors | None = None) -> DebugLines:
        """The colliders' outlines and the last tick's contacts, to draw."""
        return debug_lines(self._registry, colors or DebugColors())

    def save_state(self) -> WorldState:
        return WorldState(self._registry.copy(), tuple(self._entities), tuple(self._joints))

    def restore_state(self, state: WorldState) -> None:
        """From here it goes on exactly as it did. Handles from before the save stay good."""
        checks.expect(state, WorldState, "the state")
        if state._registry.plane != self._registry.plane:
            raise PhysicsError("the state is from a world of another dimension or plane")
        self._registry = state._registry.copy()
        self._entities = [
            each if each.world is self else Entity(self, each.index, each.name)
            for each in state._entities
        ]
        self._joints = [
            each if each.world is self else Joint(self, each.index, each.name)
            for each in state._joints
        ]
        clear_events(self._registry.core)
