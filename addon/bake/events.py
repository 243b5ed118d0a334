"""A recording's events, by object name and frame, in order of time.

`frame` is the first that shows the event, and `time` is in seconds of playback from the bake's
first frame.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...solver import Recording
from ...solver.algebra.arrays import Floats, Ints
from ..capture.draft import Draft


class Impact(NamedTuple):
    """Two bodies began to touch."""

    frame: int
    time: float
    a: str
    b: str
    point: tuple[float, float, float]
    """In world space and scene units."""
    normal: tuple[float, float, float]
    """From a to b."""
    depth: float
    """In scene units."""
    impulse: float
    """In N s."""
    bone_a: str
    """Empty unless `a` is a ragdoll."""
    bone_b: str


class TriggerEntry(NamedTuple):
    frame: int
    time: float
    trigger: str
    other: str
    bone: str
    """Empty unless `other` is a ragdoll."""


class Break(NamedTuple):
    frame: int
    time: float
    joint: str
    force: float
    """In N."""
    torque: float
    """In N m."""


class Crack(NamedTuple):
    """The glue between two bodies gave way."""

    frame: int
    time: float
    a: str
    b: str
    point: tuple[float, float, float]
    """In world space and scene units."""
    force: float
    """In N."""
    torque: float
    """In N m."""


def impacts(draft: Draft, recording: Recording) -> list[Impact]:
    metres, result = draft.samples.metres, []
    for frame, time, a, b, point, normal, depth, impulse in _rows(
        draft, recording, recording.impacts, "a", "b", "point", "normal", "depth", "impulse"
    ):
        (first, bone_a), (second, bone_b) = draft.nodes[a], draft.nodes[b]
        place = (point[0] / metres, point[1] / metres, point[2] / metres)
        blow = (place, tuple(normal), depth / metres, impulse)
        result.append(Impact(frame, time, first.name, second.name, *blow, bone_a, bone_b))
    return result


def entries(draft: Draft, recording: Recording) -> list[TriggerEntry]:
    nodes = draft.nodes
    return [
        TriggerEntry(frame, time, nodes[trigger].obj.name, nodes[other].obj.name, nodes[other].bone)
        for frame, time, trigger, other in _rows(
            draft, recording, recording.entries, "trigger", "other"
        )
    ]


def breaks(draft: Draft, recording: Recording) -> list[Break]:
    return [
        Break(frame, time, draft.shot.joints[joint].name, force, torque)
        for frame, time, joint, force, torque in _rows(
            draft, recording, recording.breaks, "joint", "force", "torque"
        )
    ]


def cracks(draft: Draft, recording: Recording) -> list[Crack]:
    nodes, metres, result = draft.nodes, draft.samples.metres, []
    for frame, time, a, b, (x, y, z), force, torque in _rows(
        draft, recording, recording.cracks, "a", "b", "point", "force", "torque"
    ):
        names, place = (nodes[a].obj.name, nodes[b].obj.name), (x / metres, y / metres, z / metres)
        result.append(Crack(frame, time, *names, place, force, torque))
    return result


def moments(draft: Draft, recording: Recording, table: Floats) -> tuple[Ints, Floats]:
    """Each event's frame and time."""
    times, rate = recording.times, draft.shot.frame_rate
    # The solver's last tick may end a little after the last frame.
    simulated = np.minimum(table["time"], times[-1])
    steps = np.searchsorted(times, simulated - 1e-6 / rate)
    gaps = times[steps] - times[np.maximum(steps - 1, 0)]
    early = np.divide(times[steps] - simulated, gaps, out=np.zeros(len(steps)), where=gaps > 0)
    return draft.samples.frame_of(steps), (steps - early) / rate


def _rows(
    draft: Draft, recording: Recording, table: Floats, *columns: str
) -> Iterator[tuple[Any, ...]]:
    """Each event's frame and time, then its `columns`."""
    values = [*moments(draft, recording, table), *(table[name] for name in columns)]
    return zip(*(each.tolist() for each in values), strict=True)
