"""What happened during a step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..compiling import Table
from ..controllers.tick import Core
from .entity import Entity
from .joint import Joint

HandleType = TypeVar("HandleType")

IMPACT = np.dtype(
    [
        ("time", "f8"),
        ("a", "i4"),
        ("b", "i4"),
        ("point", "f8", 3),
        ("normal", "f8", 3),
        ("depth", "f8"),
        ("impulse", "f8"),
    ]
)
"""Two bodies touch. The normal points from a to b."""
ENTRY = np.dtype([("time", "f8"), ("trigger", "i4"), ("other", "i4")])
"""A body is in a trigger."""
BREAK = np.dtype([("time", "f8"), ("joint", "i4"), ("force", "f8"), ("torque", "f8")])
"""A joint gave way."""
CRACK = np.dtype(
    [
        ("time", "f8"),
        ("a", "i4"),
        ("b", "i4"),
        ("point", "f8", 3),
        ("force", "f8"),
        ("torque", "f8"),
    ]
)
"""The glue between two bodies gave way."""


@dataclass(frozen=True, eq=False)
class Collision(Generic[HandleType]):
    """A pair that touched, as first seen in the step. `a` was added before `b`."""

    a: HandleType
    b: HandleType
    point: Floats
    normal: Floats
    """From a to b."""
    depth: float
    impulse: float
    """In N s: the whole blow of an impact, or one tick's push of a lasting contact."""
    began: bool
    """Whether they were apart before."""


@dataclass(frozen=True)
class Trigger(Generic[HandleType]):
    trigger: HandleType
    other: HandleType


class Collision3(Collision[Entity]):
    pass


class Trigger3(Trigger[Entity]):
    pass


@dataclass(frozen=True)
class JointBreak(Generic[HandleType]):
    joint: HandleType
    force: float
    torque: float


def clear_events(core: Core) -> None:
    events = core.state.events
    for table in (events.touches, events.overlaps, events.breaks, core.glue.cracks):
        table.clear()


def as_array(table: Table[Any], dtype: np.dtype[np.void]) -> Floats:
    """A copy of the fields that the two have in common."""
    result = np.zeros(len(table), dtype)
    for name in dtype.names or () if len(table) else ():
        result[name] = table.column(name).T
    return result


def in_time_order(events: Floats) -> Floats:
    """Islands note theirs one after another."""
    return events[np.argsort(events["time"], kind="stable")]


def impacts_of(core: Core) -> tuple[Floats, Flags]:
    """An IMPACT for each time that two bodies touched, and whether that was their touch's start.

    They may touch in several places: the impulses are added, and put at the hardest.
    """
    table = core.state.events.touches
    touches, began = as_array(table, IMPACT), table.column("began").copy()
    if not len(touches):
        return touches, began
    order = np.lexsort((-touches["impulse"], touches["b"], touches["a"], touches["time"]))
    touches, moment = touches[order], touches[["time", "a", "b"]][order]
    is_first = np.append(True, moment[1:] != moment[:-1])
    starts = is_first.nonzero()[0]
    merged = touches[starts]
    merged["impulse"] = np.bincount(is_first.cumsum() - 1, touches["impulse"])
    merged["depth"] = np.maximum.reduceat(touches["depth"], starts)
    return merged, began[order][starts]


def entries_of(core: Core) -> Floats:
    """An ENTRY for each time that a body was noted in a trigger, however many parts they have."""
    return np.unique(as_array(core.state.events.overlaps, ENTRY))


def breaks_of(core: Core) -> Floats:
    return as_array(core.state.events.breaks, BREAK)


def _first_of_each(a: Ints, b: Ints) -> Ints:
    return np.unique((a.astype(np.int64) << 32) + b, return_index=True)[1]


def collisions_in(core: Core, entities: Sequence[Entity]) -> list[Collision3]:
    impacts, began = impacts_of(core)
    first = _first_of_each(impacts["a"], impacts["b"])
    rows = impacts[first]
    a, b = (map(entities.__getitem__, rows[side].tolist()) for side in "ab")
    numbers = rows["depth"].tolist(), rows["impulse"].tolist(), began[first].tolist()
    return list(map(Collision3, a, b, rows["point"], rows["normal"], *numbers))


def triggers_in(core: Core, entities: Sequence[Entity]) -> list[Trigger3]:
    entries = entries_of(core)
    first = entries[_first_of_each(entries["trigger"], entries["other"])]
    return [Trigger3(entities[a], entities[b]) for _, a, b in first]


def breaks_in(core: Core, joints: Sequence[Joint]) -> list[JointBreak[Joint]]:
    found = in_time_order(breaks_of(core))
    return [JointBreak(joints[index], force, torque) for _, index, force, torque in found]
