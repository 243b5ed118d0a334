"""A world's core, with the records from which its entities and joints were made."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..algebra.arrays import Floats
from ..algebra.conversion import quat, vec
from ..algebra.planes import Plane
from ..algebra.vec import AXES, STILL, ZERO, Spatial, row
from ..compiling import clone
from ..controllers.tick import Core
from ..controllers.vehicles.speed_plan import plan_routes
from ..controllers.vehicles.suspension import set_springs
from ..dynamics.bodies import refresh, teleport, wake_neighbours
from ..dynamics.body_settings import Body3
from ..dynamics.joints import JointUpdate
from ..dynamics.state import State
from ..dynamics.threads import usual_pool
from ..dynamics.world_settings import Settings3
from ..joints.joint import Joint3
from ..shapes.collider import Collider3
from ..shapes.piece import REMEMBERED
from .entity_definition import EntityDefinition
from .entity_tables import (
    Originals,
    append_body,
    append_copy,
    copy_key,
    keep_original,
    write_settings,
    write_shape,
)


@dataclass(frozen=True)
class JointEntry:
    record: Joint3
    rest_rotation: Floats
    start_distance: float


@dataclass
class Registry:
    """Entries never change in place, and a removed one leaves None, so indices stay good."""

    plane: Plane | None
    core: Core = field(default_factory=Core)
    entities: list[EntityDefinition | None] = field(default_factory=list)
    joints: list[JointEntry | None] = field(default_factory=list)
    ignored: set[int] = field(default_factory=set)
    settings: Settings3 = field(default_factory=Settings3)

    def __post_init__(self) -> None:
        self.state: State = self.core.state
        depth = ZERO if self.plane is None else row(AXES, self.plane.depth)
        self.state.pool = usual_pool()
        self.state.depth = self.state.colliders.work.narrow.depth = depth
        self.update, self._originals = JointUpdate(), Originals()
        self._known: dict[object, tuple[int, EntityDefinition]] = {}
        """By `copy_key`: the place among the originals, and the definition."""

    def copy(self) -> Registry:
        lists = self.entities.copy(), self.joints.copy()
        return Registry(
            self.plane,
            clone(self.core),
            *lists,
            set(self.ignored),
            self.settings,
        )

    def prepare(self) -> None:
        """Finish setting up what was added since the last step."""
        self.list_ignored()
        set_springs(self.core.state, self.core.fleet)
        plan_routes(self.core.state, self.core.fleet)

    def ignore(self, key: int, ignore: bool) -> None:
        (self.ignored.add if ignore else self.ignored.discard)(key)
        self.state.ignored.clear()
        self.state.filters += 1

    def list_ignored(self) -> None:
        if len(self.state.ignored) != len(self.ignored):
            self.state.ignored.extend(sorted(self.ignored))

    def add_body(self) -> int:
        self.entities.append(None)
        return append_body(self.state)

    def add_entity(
        self, collider: Collider3 | None, body: Body3 | None, position: Floats, rotation: Floats
    ) -> None:
        state, index, key = self.state, len(self.entities), copy_key(collider, body)
        if body is not None and key in self._known:
            original, definition = self._known[key]
            append_copy(state, self._originals, original)
            self.entities.append(
                EntityDefinition(
                    collider, body, definition.pieces, definition.solid, definition.volume
                )
            )
        else:
            whole = EntityDefinition.of(collider, body)
            self._write(definition := whole.within(self.plane, rotation))
            if key is not None and definition is whole and len(self._known) < REMEMBERED:
                self._known[key] = len(self._known), definition
                keep_original(self._originals, state, index)
        teleport(state, index, vec(position), quat(rotation))
        refresh(state, index)

    def _write(self, definition: EntityDefinition) -> None:
        state, index = self.state, self.add_body()
        body, self.entities[index] = state.bodies[index], definition
        write_shape(state, index, definition)
        write_settings(state, index, definition)
        body.held = Spatial(vec(definition.body.velocity), vec(definition.body.angular_velocity))
        if definition.body.wait_for_trigger and definition.solid is not None:
            body.waiting, body.launch, body.held = True, body.held, STILL

    def change_entity(self, index: int, definition: EntityDefinition) -> None:
        wake_neighbours(self.state, index)
        self.entities[index] = definition
        write_settings(self.state, index, definition)
        refresh(self.state, index)
