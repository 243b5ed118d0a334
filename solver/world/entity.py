"""A script's handle on one thing in a world."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Generic, TypeVar, overload

import numpy as np

from ..algebra import checks
from ..algebra.arrays import Floats, Quaternion, Vector
from ..algebra.conversion import array_of, matrix_of, quat, vec
from ..algebra.errors import PhysicsError, naming
from ..algebra.vec import ZERO, Mat, Spatial, Vec, cross, is_still, masked
from ..algebra.vectors import product
from ..dynamics.bodies import origin_of, set_present, teleport, wake
from ..dynamics.body_settings import Body3
from ..dynamics.solver_bodies import add_impulse
from ..dynamics.state import Body, Mode, State
from ..shapes.collider import Collider3, Layers
from .entity_definition import EntityDefinition, check_behaviour, check_surface
from .handle import Handle
from .redefine import redefine

Value = TypeVar("Value")


class _Setting(Generic[Value]):
    """A field of the entity's body or collider that may change during a run."""

    def __init__(self, record: str) -> None:
        self.record = record

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, entity: None, owner: type) -> _Setting[Value]: ...
    @overload
    def __get__(self, entity: Entity, owner: type) -> Value: ...
    def __get__(self, entity: Entity | None, owner: type) -> Any:
        return self if entity is None else getattr(self._record_of(entity), self.name)

    def __set__(self, entity: Entity, value: Value) -> None:
        entry = entity._entry
        record = replace(self._record_of(entity), **{self.name: value})
        with naming(entity.label):
            (check_behaviour if self.record == "body" else check_surface)(record)
            if self.name == "kinematic" and not value and entry.solid is None:
                raise PhysicsError("it was added without a mass, so it cannot become dynamic")
        entity.world._registry.change_entity(entity.index, replace(entry, **{self.record: record}))

    def _record_of(self, entity: Entity) -> Any:
        record = getattr(entity._entry, self.record)
        if record is None:
            raise PhysicsError(f"{entity.label} has no collider")
        return record


class Entity(Handle[EntityDefinition]):
    """Vectors are in world space, and are returned as copies. Any change wakes it."""

    __slots__ = ()

    _NOUN = "Body"

    gravity_scale = _Setting[float]("body")
    linear_damping = _Setting[float]("body")
    angular_damping = _Setting[float]("body")
    buoyancy = _Setting[float]("body")
    kinematic = _Setting[bool]("body")
    frozen = _Setting[bool]("body")
    ccd = _Setting[bool]("body")
    gyroscopic = _Setting[bool]("body")
    lock_rotation = _Setting[bool]("body")
    lock_linear = _Setting[tuple[bool, bool, bool]]("body")
    lock_angular = _Setting[tuple[bool, bool, bool]]("body")
    friction = _Setting[float]("collider")
    restitution = _Setting[float]("collider")
    rolling_resistance = _Setting[float]("collider")
    surface_velocity = _Setting[Vector]("collider")
    trigger = _Setting[bool]("collider")
    collides = _Setting[bool]("collider")
    layers = _Setting[Layers]("collider")

    def _lists(self) -> tuple[list[Entity], list[EntityDefinition | None]]:
        return self.world._entities, self.world._registry.entities

    @property
    def _state(self) -> State:
        _ = self._entry
        return self.world._registry.state

    @property
    def _row(self) -> Body:
        return self._state.bodies[self.index]

    @property
    def definition(self) -> EntityDefinition:
        """Its pieces and its mass properties."""
        return self._entry

    @property
    def axes(self) -> Mat:
        """Its own, by rows."""
        return self._row.axes

    def mark_posed(self) -> None:
        """What it now overlaps may stay so, and throws nothing apart."""
        self._row.newly_posed = True

    def set_family(self, index: int) -> None:
        """Bodies of one family are never eased out of each other."""
        self._row.family = index

    @property
    def collider(self) -> Collider3 | None:
        return self._entry.collider

    @collider.setter
    def collider(self, value: Collider3 | None) -> None:
        entry, registry = self._entry, self.world._registry
        with naming(self.label):
            definition = entry.with_collider(value)
            definition = definition.within(registry.plane, self.rotation)
            redefine(registry, self.index, entry, definition)

    @property
    def body(self) -> Body3:
        """Its present settings. Scenery has a mass of zero."""
        return self._entry.body

    @property
    def position(self) -> Floats:
        """Of its own origin."""
        return array_of(origin_of(self._row))

    @position.setter
    def position(self, value: Vector) -> None:
        self.move_to(position=value)

    @property
    def rotation(self) -> Floats:
        return array_of(self._row.rotation)

    @rotation.setter
    def rotation(self, value: Quaternion) -> None:
        self.move_to(rotation=value)

    def move_to(self, position: Vector | None = None, rotation: Quaternion | None = None) -> None:
        """Put it somewhere at once, keeping its velocity."""
        at, turn = self.position, self.rotation
        with naming(self.label):
            at = at if position is None else checks.vector(position, "position")
            turn = turn if rotation is None else checks.quaternion(rotation, "rotation")
        teleport(self._state, self.index, vec(at), quat(turn))

    @property
    def velocity(self) -> Floats:
        """Of its centre of mass."""
        return array_of(self._row.velocity.linear)

    @velocity.setter
    def velocity(self, value: Vector) -> None:
        self._set_velocity(self._checked(value, "velocity"), None)

    @property
    def angular_velocity(self) -> Floats:
        return array_of(self._row.velocity.angular)

    @angular_velocity.setter
    def angular_velocity(self, value: Vector) -> None:
        self._set_velocity(None, self._checked(value, "angular_velocity"))

    def _set_velocity(self, linear: Vec | None, angular: Vec | None) -> None:
        body = self._row
        name = "held" if body.mode in (Mode.STATIC, Mode.ABSENT) else "velocity"
        name = "launch" if self._is_dynamic and body.waiting else name
        new = Spatial(linear or getattr(body, name).linear, angular or getattr(body, name).angular)
        setattr(body, name, masked(new, body.free) if self._is_dynamic else new)
        self.wake()

    @property
    def _is_dynamic(self) -> bool:
        return self._row.mode == Mode.DYNAMIC

    @property
    def present(self) -> bool:
        """While false it is out of the world with its joints, and waits where it was."""
        return self._row.present

    @present.setter
    def present(self, value: bool) -> None:
        set_present(self._state, self.index, bool(value))

    @property
    def mass(self) -> float:
        """Zero for what cannot be pushed."""
        solid = self._entry.solid
        return 0.0 if solid is None else solid.mass

    @mass.setter
    def mass(self, value: float) -> None:
        entry = self._entry
        with naming(self.label):
            redefine(self.world._registry, self.index, entry, entry.with_mass(value))

    @property
    def center_of_mass(self) -> Floats:
        return array_of(self._row.position)

    @property
    def inertia(self) -> Floats:
        """The (3, 3) tensor about its centre of mass, along the world's axes."""
        solid, matrix = self._entry.solid, matrix_of(self._row.axes)
        return (
            np.zeros((3, 3)) if solid is None else product(product(matrix, solid.inertia), matrix.T)
        )

    @property
    def asleep(self) -> bool:
        return self._is_dynamic and not self._row.awake

    def wake(self) -> None:
        wake(self._state, self.index)

    def add_force(self, force: Vector, point: Vector | None = None) -> None:
        """Acts throughout the next `step`, at `point` or else at the centre of mass."""
        self._load(self._wrench(force, point, "force"))

    def add_torque(self, torque: Vector) -> None:
        """Acts throughout the next `step`."""
        self._load(Spatial(ZERO, self._checked(torque, "torque", checks.LARGEST)))

    def add_impulse(self, impulse: Vector, point: Vector | None = None) -> None:
        add_impulse(self._state, self.index, self._wrench(impulse, point, "impulse"))

    def add_angular_impulse(self, impulse: Vector) -> None:
        twist = self._checked(impulse, "angular impulse", checks.LARGEST)
        add_impulse(self._state, self.index, Spatial(ZERO, twist))

    def _checked(self, value: Vector, what: str, most: float = checks.FARTHEST) -> Vec:
        with naming(self.label):
            return vec(checks.vector(value, what, most))

    def _wrench(self, push: Vector, point: Vector | None, what: str) -> Spatial:
        linear = self._checked(push, what, checks.LARGEST)
        arm = ZERO if point is None else self._checked(point, "point") - self._row.position
        return Spatial(linear, cross(arm, linear))

    def _load(self, wrench: Spatial) -> None:
        if self._is_dynamic and not is_still(wrench):
            body = self._row
            body.load = body.applied = body.applied + wrench
            self.wake()
