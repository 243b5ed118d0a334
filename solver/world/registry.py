"""A world's scene, with the records from which its entities and joints were made."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from ..algebra.arrays import Floats
from ..algebra.converting import quat, vec
from ..algebra.planes import Plane
from ..algebra.vec import AXES, STILL, ZERO, Spatial, row
from ..compiling import clone
from ..controllers.tick import Scene
from ..dynamics.bodies import disturb, refresh, teleport
from ..dynamics.body import Body3
from ..dynamics.joints import JointDraft
from ..dynamics.settings import Settings3
from ..dynamics.state import State
from ..dynamics.workers import usual_pool
from ..joints.joint import Joint3
from ..shapes.collider import Collider3
from ..shapes.piece import REMEMBERED
from .blueprint import Blueprint
from .copies import Originals, append_copy, keep_original, likeness
from .writing import append_body, write_settings, write_shape

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class JointEntry:
    record: Joint3
    rest_rotation: Floats
    start_distance: float


class Rigs(Protocol):
    """What set-up keeps for all rigs of one kind. It must not refer to its world, to be copied."""

    def before_step(self, scene: Scene) -> None: ...


@dataclass
class Registry:
    """Entries never change in place, and a removed one leaves None, so indices stay good."""

    plane: Plane | None
    scene: Scene = field(default_factory=Scene)
    entities: list[Blueprint | None] = field(default_factory=list)
    joints: list[JointEntry | None] = field(default_factory=list)
    ignored: set[int] = field(default_factory=set)
    rigs: dict[type, Rigs] = field(default_factory=dict)
    settings: Settings3 = field(default_factory=Settings3)

    def __post_init__(self) -> None:
        self.state: State = self.scene.state
        depth = ZERO if self.plane is None else row(AXES, self.plane.depth)
        self.state.pool = usual_pool()
        self.state.depth = self.state.colliders.work.narrow.depth = depth
        self.draft, self._originals = JointDraft(), Originals()
        self._known: dict[object, tuple[int, Blueprint]] = {}
        """By likeness: the place among the originals, and the blueprint."""

    def copy(self) -> Registry:
        lists = self.entities.copy(), self.joints.copy()
        return Registry(
            self.plane,
            clone(self.scene),
            *lists,
            set(self.ignored),
            copy.deepcopy(self.rigs),
            self.settings,
        )

    def rigs_of(self, kind: type[Kind]) -> Kind | None:
        rigs = self.rigs.get(kind)
        return rigs if isinstance(rigs, kind) else None

    def prepare(self) -> None:
        """Finish setting up what was added since the last step."""
        self.list_ignored()
        for rigs in self.rigs.values():
            rigs.before_step(self.scene)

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
        state, index, key = self.state, len(self.entities), likeness(collider, body)
        if body is not None and key in self._known:
            original, plan = self._known[key]
            append_copy(state, self._originals, original)
            self.entities.append(Blueprint(collider, body, plan.pieces, plan.solid))
        else:
            whole = Blueprint.of(collider, body)
            self._write(plan := whole.within(self.plane, rotation))
            if key is not None and plan is whole and len(self._known) < REMEMBERED:
                self._known[key] = len(self._known), plan
                keep_original(self._originals, state, index)
        teleport(state, index, vec(position), quat(rotation))
        refresh(state, index)

    def _write(self, plan: Blueprint) -> None:
        state, index = self.state, self.add_body()
        body, self.entities[index] = state.bodies[index], plan
        write_shape(state, index, plan)
        write_settings(state, index, plan)
        body.held = Spatial(vec(plan.body.velocity), vec(plan.body.angular_velocity))
        if plan.body.wait_for_trigger and plan.solid is not None:
            body.waiting, body.launch, body.held = True, body.held, STILL

    def change_entity(self, index: int, plan: Blueprint) -> None:
        disturb(self.state, index)
        self.entities[index] = plan
        write_settings(self.state, index, plan)
        refresh(self.state, index)
