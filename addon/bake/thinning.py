"""Leave out the keys that are not worth writing."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...solver.shots.key_reduction import ROUNDING, Measure, kept_keys
from ..basics.steps import Steps
from ..capture.nodes import Node
from .channels import Channels

_AT_REST = 5e-6
"""In metres or radians: what a resting body stirs by, until it falls asleep."""
_MEASURES = {
    "rotation_euler": Measure.EULER,
    "rotation_axis_angle": Measure.AXIS_ANGLE,
    "rotation_quaternion": Measure.QUATERNION,
}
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
            measure = _MEASURES.get(name, Measure.DISTANCE)
            found = kept_keys(measure, [item.values[name] for item in items], times, rest, slack)
            for item, kept in zip(items, found, strict=True):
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
    return ROUNDING * np.abs(item.values[name]).min(), 0.0
