"""What a simulation leaves behind."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..algebra.arrays import Floats

IMPACT = np.dtype(
    [
        ("time", "f8"),
        ("a", "i4"),
        ("b", "i4"),
        ("point", "f8", 3),
        ("normal", "f8", 3),
        ("depth", "f8"),
        ("impulse", "f8"),
    ]
)
"""Two bodies began to touch. The normal points from a to b."""
ENTRY = np.dtype([("time", "f8"), ("trigger", "i4"), ("other", "i4")])
"""A body entered a trigger."""
BREAK = np.dtype([("time", "f8"), ("joint", "i4"), ("force", "f8"), ("torque", "f8")])
"""A joint gave way."""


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
    entries: Floats = field(default_factory=lambda: np.zeros(0, ENTRY))
    breaks: Floats = field(default_factory=lambda: np.zeros(0, BREAK))

    @property
    def frame_count(self) -> int:
        return len(self.positions)
