"""Choose the keys of a recorded motion that are worth writing.

A stretch of rest keeps only its two ends. Given some slack, the rest of a motion is split at its
worst key until all of it fits (Douglas and Peucker 1973).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from ..algebra.arrays import Flags, Floats
from ..algebra.vec import Vec, absolute, greater, largest, length, root, squared, unit
from ..algebra.vectors import TINY
from ..compiling import Table, entry, inline, kernel, record, value

ROUNDING = 4e-7
"""Relative. Keys are stored and blended in single precision."""


class Measure(IntEnum):
    """What a key's numbers are."""

    DISTANCE = 0
    EULER = 1
    AXIS_ANGLE = 2
    QUATERNION = 3


@value
class Key:
    """Of up to four numbers."""

    head: float
    tail: Vec


@record
class Tracks:
    measure: int
    times: Table[float]
    keys: Table[Key]
    """Of each track in turn."""
    rests: Table[float]
    """For each track, the change that counts as rest."""
    slacks: Table[float]
    """And the error that is allowed."""
    kept: Table[bool]
    limits: Table[float]
    """For each key of the track at hand."""


def kept_keys(
    measure: Measure, tracks: Sequence[Floats], times: Floats, rests: Floats, slacks: Floats
) -> Flags:
    """(tracks, keys), of tracks that are each (keys, k)."""
    work = Tracks()
    work.measure = measure
    work.times.extend(times)
    work.rests.extend(rests)
    work.slacks.extend(slacks)
    work.keys.fill(len(tracks) * len(times))
    np.concatenate(tracks, out=work.keys.array[:, : tracks[0].shape[1]])
    _reduce(work)
    return work.kept.array.reshape(len(tracks), -1).copy()


@entry
def _reduce(work: Tracks) -> None:
    count = len(work.times)
    work.kept.resize(len(work.keys))
    work.limits.resize(count)
    for track in range(len(work.rests)):
        first, low = track * count, 0
        _mark_rests(work, first, work.rests[track], work.slacks[track])
        while low < count - 1:
            high, stirs = low, False
            while high == low or not work.kept[first + high]:
                stirs |= _step(work, first + high) != 0.0
                high += 1
            worst = _worst(work, first, low, high) if stirs else low
            work.kept[first + worst] = True
            low = high if worst == low else low


@inline
def _size(key: Key) -> float:
    return greater(abs(key.head), largest(absolute(key.tail)))


@inline
def _step(work: Tracks, index: int) -> float:
    before, after = work.keys[index], work.keys[index + 1]
    return _size(Key(after.head - before.head, after.tail - before.tail))


@kernel
def _mark_rests(work: Tracks, first: int, rest: float, slack: float) -> None:
    """Where a rest ends there is always a key, so that nothing creeps off before it is hit."""
    last, most = first + len(work.times) - 1, 0.0
    for index in range(first, last + 1):
        most = greater(most, _size(work.keys[index]))
    slack -= ROUNDING * most
    work.kept[first], work.kept[last] = True, True
    for index in range(first + 1, last):
        before, after = _step(work, index - 1) <= rest, _step(work, index) <= rest
        work.kept[index] = before != after if slack > rest else not (before and after)
        work.limits[index - first] = rest if before and after else greater(slack, rest)


@kernel
def _worst(work: Tracks, first: int, low: int, high: int) -> int:
    """The key between two that is furthest past its limit from what will play, or else `low`."""
    start, end, found, most = work.keys[first + low], work.keys[first + high], low, 0.0
    for place in range(low + 1, high):
        share = (work.times[place] - work.times[low]) / (work.times[high] - work.times[low])
        head = start.head + share * (end.head - start.head)
        played = Key(head, start.tail + (end.tail - start.tail) * share)
        excess = _error(work.measure, played, work.keys[first + place]) - work.limits[place]
        if excess >= most and excess > 0.0:
            found, most = place, excess
    return found


@inline
def _error(measure: int, played: Key, wanted: Key) -> float:
    """A distance, or no less than the angle between two rotations."""
    if measure == Measure.QUATERNION:
        share = 1.0 / (root(played.head * played.head + squared(played.tail)) + TINY)
        played = Key(played.head * share, played.tail * share)
    head, tail = abs(played.head - wanted.head), absolute(played.tail - wanted.tail)
    if measure == Measure.EULER:
        return head + tail.x + tail.y
    if measure == Measure.AXIS_ANGLE:
        return head + math.pi * length(unit(played.tail) - wanted.tail)
    distance = root(head * head + squared(tail))
    if measure == Measure.QUATERNION:
        return 4 * math.atan2(distance, root(4.0 - distance * distance))
    return distance
