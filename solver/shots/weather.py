"""Play a shot's force fields and blasts."""

from __future__ import annotations

from ..world.world3 import World3
from .shot import Shot


class Weather:
    def __init__(self, shot: Shot, world: World3) -> None:
        pass

    def apply(self, start: float, end: float, time: float, duration: float) -> None:
        """For the tick from frame `start` to frame `end`, which need not be whole."""
