"""What a simulation leaves behind."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..algebra.arrays import Floats
from ..rigs.vehicles.readings import WHEEL
from ..world.events import BREAK, CRACK, ENTRY, IMPACT


@dataclass(eq=False)
class Recording:
    """Poses and events. Bodies and joints are numbered as in the shot; times are in seconds."""

    names: list[str]
    frame_rate: float
    positions: Floats
    """(frames, bodies, 3): each body's own origin, in world space."""
    rotations: Floats
    """(frames, bodies, 4), never changing sign from one frame to the next."""
    impacts: Floats = field(default_factory=lambda: np.zeros(0, IMPACT))
    """Each time that two bodies began to touch."""
    entries: Floats = field(default_factory=lambda: np.zeros(0, ENTRY))
    """Each time that a body entered a trigger."""
    breaks: Floats = field(default_factory=lambda: np.zeros(0, BREAK))
    wheels: Floats = field(default_factory=lambda: np.zeros((0, 0), WHEEL))
    """(frames, wheels), over the wheels of all vehicles in their order."""
    times: Floats = field(default_factory=lambda: np.zeros(0))
    """(frames,): the simulated second of each, which a time scale makes uneven."""
    cracks: Floats = field(default_factory=lambda: np.zeros(0, CRACK))
    """Each bond of glue that broke."""

    def __post_init__(self) -> None:
        if len(self.times) != self.frame_count:
            self.times = np.arange(self.frame_count) / self.frame_rate

    @property
    def frame_count(self) -> int:
        return len(self.positions)
