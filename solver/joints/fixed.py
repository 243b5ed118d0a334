"""The weld."""

from __future__ import annotations

from dataclasses import dataclass

from . import rows
from .joint import Joint3, Start
from .rows import Row

_LOCKS = rows.locks(*rows.OFFSETS, *rows.TILTS)


@dataclass(frozen=True, kw_only=True)
class FixedJoint3(Joint3):
    """The anchors meet, and the bodies keep their rotation against each other."""

    def rows(self, start: Start) -> list[Row]:
        return list(_LOCKS)
