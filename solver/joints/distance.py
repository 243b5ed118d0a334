"""The distance joint: a rod or a rope."""

from __future__ import annotations

from dataclasses import dataclass

from ..algebra import checks
from . import rows
from .joint import Joint3, Start
from .rows import Coordinate, Row


@dataclass(frozen=True, kw_only=True)
class DistanceJoint3(Joint3):
    """Holds the anchors `length` apart or, given `min` or `max`, within that range."""

    length: float | None = None
    """None is the distance when it is added."""
    min: float | None = None
    max: float | None = None

    def rows(self, start: Start) -> list[Row]:
        if self.min is None and self.max is None:
            length = start.distance if self.length is None else self.length
            shortest = longest = checks.number(length, "length", 0)
        else:
            shortest = checks.number(self.min or 0.0, "min", 0)
            longest = checks.number(
                float("inf") if self.max is None else self.max, "max", 0, endless=True
            )
        if shortest == longest == 0:  # No length has no direction to pull in.
            return rows.locks(*rows.OFFSETS)
        return [
            *rows.limits(Coordinate.DISTANCE, shortest or None, longest),
            *rows.friction(self.friction, Coordinate.DISTANCE),
        ]
