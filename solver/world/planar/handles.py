"""A script's handles on the things in a 2D world. Each passes on to a 3D handle."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Generic, Protocol, TypeVar, overload

from ...algebra.arrays import Floats, Vector
from ...algebra.errors import naming
from ...shapes.collider import Layers
from ..drag import Drag
from ..entity import Entity
from ..joint import Joint, changed
from ..world3 import World3
from .conversion import lift, lift_angle, lift_spin, lower, lower_angle
from .joints import Joint2
from .records import Body2, Collider2, lift_collider, lift_locks

Value = TypeVar("Value")
Inner = TypeVar("Inner", Entity, Joint)


class Forwarded(Generic[Value]):
    """An attribute that has no dimension, and is that of the `_inner` object."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, outer: None, owner: type) -> Forwarded[Value]: ...
    @overload
    def __get__(self, outer: object, owner: type) -> Value: ...
    def __get__(self, outer: Any, owner: type) -> Any:
        return self if outer is None else getattr(outer._inner, self.name)

    def __set__(self, outer: Any, value: Value) -> None:
        setattr(outer._inner, self.name, value)


class Owner(Protocol):
    """A 2D world, as its handles know it."""

    world3: World3

    def handle_of(self, inner: Entity) -> Entity2: ...


class _Handle(Generic[Inner]):
    __slots__ = ("_inner", "world")

    index = Forwarded[int]()
    name = Forwarded[str]()
    label = Forwarded[str]()
    removed = Forwarded[bool]()

    def __init__(self, world: Owner, inner: Inner) -> None:
        self.world = world
        self._inner: Inner = inner

    def __repr__(self) -> str:
        return repr(self._inner)


class Entity2(_Handle[Entity]):
    """As `Entity`, with two coordinates. Angles, spin and torque are anticlockwise."""

    __slots__ = ()

    gravity_scale = Forwarded[float]()
    linear_damping = Forwarded[float]()
    angular_damping = Forwarded[float]()
    buoyancy = Forwarded[float]()
    kinematic = Forwarded[bool]()
    frozen = Forwarded[bool]()
    ccd = Forwarded[bool]()
    lock_rotation = Forwarded[bool]()
    friction = Forwarded[float]()
    restitution = Forwarded[float]()
    rolling_resistance = Forwarded[float]()
    trigger = Forwarded[bool]()
    collides = Forwarded[bool]()
    layers = Forwarded[Layers]()
    present = Forwarded[bool]()
    mass = Forwarded[float]()
    asleep = Forwarded[bool]()

    @property
    def collider(self) -> Collider2 | None:
        collider = self._inner.collider
        return None if collider is None else Collider2.of(collider)

    @collider.setter
    def collider(self, value: Collider2 | None) -> None:
        with naming(self.label):
            lifted = lift_collider(value)
        self._inner.collider = lifted

    @property
    def body(self) -> Body2:
        return Body2.of(self._inner.body)

    @property
    def surface_velocity(self) -> Vector:
        return lower(self._inner.surface_velocity)

    @surface_velocity.setter
    def surface_velocity(self, value: Vector) -> None:
        with naming(self.label):
            lifted = lift(value, "surface_velocity")
        self._inner.surface_velocity = lifted

    @property
    def lock_linear(self) -> tuple[bool, bool]:
        return self._inner.lock_linear[:2]

    @lock_linear.setter
    def lock_linear(self, value: tuple[bool, bool]) -> None:
        with naming(self.label):
            locks = lift_locks(value)
        self._inner.lock_linear = locks

    @property
    def position(self) -> Floats:
        return self._inner.position[:2]

    @position.setter
    def position(self, value: Vector) -> None:
        self.move_to(position=value)

    @property
    def rotation(self) -> float:
        """In radians, from -π to π."""
        return lower_angle(self._inner.rotation)

    @rotation.setter
    def rotation(self, value: float) -> None:
        self.move_to(rotation=value)

    def move_to(self, position: Vector | None = None, rotation: float | None = None) -> None:
        with naming(self.label):
            turn = None if rotation is None else lift_angle(rotation, "rotation")
        self._inner.move_to(self._place(position, "position"), turn)

    @property
    def velocity(self) -> Floats:
        return self._inner.velocity[:2]

    @velocity.setter
    def velocity(self, value: Vector) -> None:
        self._inner.velocity = self._vector(value, "velocity")

    @property
    def angular_velocity(self) -> float:
        return float(self._inner.angular_velocity[2])

    @angular_velocity.setter
    def angular_velocity(self, value: float) -> None:
        self._inner.angular_velocity = self._spin(value, "angular_velocity")

    @property
    def center_of_mass(self) -> Floats:
        return self._inner.center_of_mass[:2]

    @property
    def inertia(self) -> float:
        return float(self._inner.inertia[2, 2])

    def wake(self) -> None:
        self._inner.wake()

    def add_force(self, force: Vector, point: Vector | None = None) -> None:
        self._inner.add_force(self._vector(force, "force"), self._place(point, "point"))

    def add_torque(self, torque: float) -> None:
        self._inner.add_torque(self._spin(torque, "torque"))

    def add_impulse(self, impulse: Vector, point: Vector | None = None) -> None:
        self._inner.add_impulse(self._vector(impulse, "impulse"), self._place(point, "point"))

    def add_angular_impulse(self, impulse: float) -> None:
        self._inner.add_angular_impulse(self._spin(impulse, "angular impulse"))

    def _vector(self, value: Vector, what: str) -> Vector:
        with naming(self.label):
            return lift(value, what)

    def _place(self, value: Vector | None, what: str) -> Vector | None:
        return None if value is None else self._vector(value, what)

    def _spin(self, value: float, what: str) -> Vector:
        with naming(self.label):
            return lift_spin(value, what)


class PlanarJoint(_Handle[Joint]):
    """As `Joint`: its record's fields can be read and set as attributes."""

    __slots__ = ()

    angle = Forwarded[float]()
    total_angle = Forwarded[float]()
    translation = Forwarded[float]()
    distance = Forwarded[float]()
    force = Forwarded[float]()
    torque = Forwarded[float]()
    broken = Forwarded[bool]()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.record, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in (*_Handle.__slots__, "name"):
            object.__setattr__(self, name, value)
        else:
            self.set(**{name: value})

    @property
    def record(self) -> Joint2:
        record, entities = Joint2.of(self._inner.record), self.world.world3._entities
        a, b = (
            self.world.handle_of(entities[side.index]) if isinstance(side, Entity) else side
            for side in (record.a, record.b)
        )
        return replace(record, a=a, b=b)

    def set(self, **settings: Any) -> None:
        """Change several fields at once, such as both limits."""
        record = self.record
        with naming(self.label):
            lifted = changed(record, settings).lifted()
        self._inner.set(**{name: getattr(lifted, name) for name in settings})


def inner_of(item: object) -> Any:
    """Whatever is not a 2D handle is left for the inner world to judge."""
    return item._inner if isinstance(item, _Handle) else item


class Drag2:
    """As `Drag`, with two coordinates."""

    size = Forwarded[float]()
    strength = Forwarded[float]()

    def __init__(self, inner: Drag) -> None:
        self._inner = inner

    @property
    def point(self) -> Floats:
        return self._inner.point[:2]

    @property
    def target(self) -> Floats:
        return self._inner.target[:2]

    @target.setter
    def target(self, place: Vector) -> None:
        self._inner.target = lift(place, "the drag's target")

    def release(self) -> None:
        self._inner.release()
