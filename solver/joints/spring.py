"""The spring between two points."""

from __future__ import annotations

from dataclasses import dataclass

from ..algebra import checks
from . import rows
from .joint import Joint3, Start
from .rows import Coordinate, Row


@dataclass(frozen=True, kw_only=True)
class SpringJoint3(Joint3):
    """Pulls or pushes the anchors towards a rest length."""

    rest_length: float | None = None
    """None is the distance when it is added."""
    stiffness: float = 10.0
    """In N/m."""
    damping: float = 0.0
    """In N s/m."""

    def rows(self, start: Start) -> list[Row]:
        rest = start.distance if self.rest_length is None else self.rest_length
        rest = checks.number(rest, "rest_length", 0, checks.FARTHEST)
        # With no length there is no direction, and the same force is one spring per axis.
        coordinates = (Coordinate.DISTANCE,) if rest > 0 else rows.OFFSETS
        springs = [rows.spring(each, rest, self.stiffness, self.damping) for each in coordinates]
        return [row for spring in springs for row in spring] + rows.friction(
            self.friction, *coordinates
        )
