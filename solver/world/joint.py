"""A script's handle on one joint in a world."""

from __future__ import annotations

import math
from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np

from ..algebra.arrays import Floats
from ..algebra.errors import PhysicsError, naming
from ..dynamics import state
from ..dynamics.joints import coordinate_of
from ..joints.joint import Joint3, JointRecord
from ..joints.rows import OFFSETS, TURNS, Coordinate, Row
from .handle import Handle
from .joint_tables import describe, rewrite_joint
from .registry import JointEntry

Record = TypeVar("Record", bound=JointRecord)


def changed(record: Record, settings: dict[str, Any]) -> Record:
    settable = {each.name for each in fields(record)} - {"a", "b"}
    if unknown := sorted(set(settings) - settable):
        raise PhysicsError(f"{unknown[0]} cannot be set on a {type(record).__name__}")
    return replace(record, **settings)


class Joint(Handle[JointEntry]):
    """Its record's fields can be read and set as attributes: `joint.motor_speed = 2`."""

    __slots__ = ()

    _NOUN = "Joint"

    def __getattr__(self, name: str) -> Any:
        if name in Handle.__slots__ or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.record, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in Handle.__slots__:
            object.__setattr__(self, name, value)
        else:
            self.set(**{name: value})

    def _lists(self) -> tuple[list[Joint], list[JointEntry | None]]:
        return self.world._joints, self.world._registry.joints

    @property
    def _row(self) -> state.Joint:
        _ = self._entry
        return self.world._registry.state.joints[self.index]

    @property
    def record(self) -> Joint3:
        return self._entry.record

    def set(self, **settings: Any) -> None:
        """Change several fields at once, such as both limits."""
        entry = self._entry
        with naming(self.label):
            entry = replace(entry, record=changed(entry.record, settings))
            rewrite_joint(self.world._registry, self.index, entry)
        self.name = settings.get("name", self.name)

    def rows_with(self, changes: dict[str, Any], settings: state.JointSettings) -> list[Row]:
        """Those that it would have if these fields were set. It also fills in `settings`."""
        entry = replace(self._entry, record=changed(self.record, changes))
        return describe(self.world._registry, entry, self.bodies, settings)

    @property
    def bodies(self) -> tuple[int, int]:
        """The indices of its two sides. The world is -1."""
        return self._row.a, self._row.b

    def _measure(self, coordinate: Coordinate) -> float:
        _ = self._entry
        return coordinate_of(self.world._registry.state, self.index, coordinate)

    @property
    def total_angle(self) -> float:
        """B's right-handed turn about the joint's axis, counting whole turns."""
        return self._measure(Coordinate.TURN_Z)

    @property
    def angle(self) -> float:
        """The same, within (-π, π]."""
        return math.pi - (math.pi - self.total_angle) % math.tau

    @property
    def angles(self) -> tuple[float, float]:
        """A ball's swing away from the centre of its cone, and its twist."""
        return self._measure(Coordinate.SWING), self.angle

    @property
    def translation(self) -> float:
        """A slider's or a wheel's travel."""
        return self._measure(self.record.TRAVEL)

    @property
    def distance(self) -> float:
        """Between the anchors."""
        return self._measure(Coordinate.DISTANCE)

    @property
    def coordinates(self) -> Floats:
        """The offset along X, Y, Z of the joint's frame, then the turn about each."""
        return np.array([self._measure(each) for each in (*OFFSETS, *TURNS)])

    @property
    def force(self) -> float:
        """What it bore in the last tick, in N."""
        return self._row.force

    @property
    def torque(self) -> float:
        return self._row.torque

    @property
    def broken(self) -> bool:
        """A broken joint stays broken."""
        return self._row.broken
