"""Glue a shot's bodies, and play the glue's keyed strength."""

from __future__ import annotations

import numpy as np

from ..world.glue import checked_strengths
from ..world.world3 import World3
from .shot import Shot


class Gluing:
    def __init__(self, shot: Shot, world: World3) -> None:
        self._keyed = []
        for glue in shot.glues:
            strengths = checked_strengths(glue.strength, (shot.frame_count, len(glue.bodies)))
            bonding = world.glue(glue.bodies, strengths[0], gap=glue.gap)
            if (strengths != strengths[0]).any():
                self._keyed.append((bonding, strengths))
        self._frame = 0

    def apply(self, frame: int) -> None:
        """A frame's strength holds until the next frame."""
        for bonding, strengths in self._keyed:
            now, before = strengths.take([frame, self._frame], 0, mode="clip")
            if not np.array_equal(now, before):
                bonding.set_strength(now)
        self._frame = frame
