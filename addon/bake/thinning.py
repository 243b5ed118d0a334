"""Choose the keys that are worth writing.

A stretch of rest keeps only its two ends. Given an allowance, the rest of a motion is split at its
worst key until all of it fits (Douglas and Peucker 1973), for many tracks at once.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...solver.algebra.arrays import Flags, Floats
from ...solver.algebra.vectors import length, unit
from ..basics.steps import Steps
from ..capture.nodes import Node
from .channels import Channels

_AT_REST = 5e-6
"""In metres or radians: what a resting body stirs by, until it falls asleep."""
_ROUNDING = 4e-7
"""Relative. Blender stores and blends keys in single precision."""
_BATCH = 30_000
"""Keys at a time, which keeps the working arrays small."""


class Allowance(NamedTuple):
    """How far a node's own keys may be off."""

    distance: float
    """In the units of its location."""
    angle: float


def thin(
    channels: list[Channels], allowances: Mapping[Node, Allowance], metres: float
) -> Steps[None]:
    """Fill in each one's `kept`."""
    alike: dict[tuple[str, int, int], list[Channels]] = defaultdict(list)
    for item in channels:
        for name, values in item.values.items():
            if len(values) > 2:
                alike[name, len(values), 0 if item.times is None else id(item)].append(item)
    for (name, count, _), group in alike.items():
        size = _BATCH // count + 1
        for items in (group[first : first + size] for first in range(0, len(group), size)):
            rest, slack = np.array([_limits(item, name, allowances, metres) for item in items]).T
            times = np.arange(count, dtype=float) if items[0].times is None else items[0].times
            values = np.array([item.values[name].T for item in items]).swapaxes(0, 1).copy()
            for item, kept in zip(items, _kept(name, values, times, rest, slack), strict=True):
                item.kept[name] = kept
            yield


def _limits(
    item: Channels, name: str, allowances: Mapping[Node, Allowance], metres: float
) -> tuple[float, float]:
    """The change that counts as rest, and the error that is allowed."""
    distance, angle = allowances.get(item.node, (0.0, 0.0))
    if name == "location":
        return _AT_REST / (item.unit * metres), distance
    if name.startswith("rotation"):
        return _AT_REST, angle
    return _ROUNDING * np.abs(item.values[name]).min(), 0.0


def _kept(name: str, values: Floats, times: Floats, rest: Floats, slack: Floats) -> Flags:
    """(tracks, keys), of (k, tracks, keys) values."""
    steps = np.abs(np.diff(values)).max(axis=0)
    still = steps <= rest[:, None]
    before, after = still[:, :-1], still[:, 1:]
    if slack.any():
        slack = slack - _ROUNDING * np.abs(values).max(axis=(0, 2))
    kept = np.ones(values.shape[1:], bool)
    # Where a rest ends there is always a key, so that nothing creeps off before it is hit.
    kept[:, 1:-1] = np.where((slack > rest)[:, None], before != after, ~(before & after))
    # Most rests are exact, and need no second look.
    resting = np.zeros_like(kept)
    resting[:, 1:-1] = before & after
    runs = np.cumsum(kept.ravel()).reshape(kept.shape)
    stirs = np.zeros(runs[-1, -1] + 1, bool)
    stirs[runs[:, :-1][steps != 0]] = True
    limits = np.where(resting, rest[:, None], np.maximum(slack, rest)[:, None])
    _split(name, values, times, kept, stirs[runs] & ~kept, limits)
    return kept


def _split(
    name: str, values: Floats, times: Floats, kept: Flags, doubtful: Flags, limits: Floats
) -> None:
    """Keep more keys, until no `doubtful` one is further than its limit from what will play."""
    keys, marks = values.reshape(len(values), -1), kept.reshape(-1)
    clock, ends = np.tile(times, len(kept)), np.flatnonzero(marks)
    places = np.flatnonzero(doubtful)
    following = np.searchsorted(ends, places)
    low, high = ends[following - 1], ends[following]
    while len(places):
        share = (clock[places] - clock[low]) / (clock[high] - clock[low])
        first = keys.take(low, 1)
        played = first + share * (keys.take(high, 1) - first)
        excess = _errors(name, played, keys.take(places, 1)) - limits.ravel()[places]
        is_first = np.diff(low, prepend=-1) != 0
        starts, stretch = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        worst = np.maximum.reduceat(excess, starts)[stretch]
        cuts = np.maximum.reduceat(np.where(excess == worst, places, 0), starts)[stretch]
        marks[cuts[worst > 0]] = True
        low, high = np.where(places > cuts, cuts, low), np.where(places < cuts, cuts, high)
        left = (worst > 0) & (places != cuts)
        places, low, high = places[left], low[left], high[left]


def _errors(name: str, played: Floats, wanted: Floats) -> Floats:
    """A distance, or no less than the angle between two rotations."""
    if name == "rotation_euler":
        return np.abs(played - wanted).sum(axis=0)
    if name == "rotation_axis_angle":
        return np.abs(played[0] - wanted[0]) + np.pi * length(unit(played[1:]) - wanted[1:])
    if name == "rotation_quaternion":
        return 4 * np.arcsin(np.minimum(length(unit(played) - wanted) / 2, 1))
    return length(played - wanted)
