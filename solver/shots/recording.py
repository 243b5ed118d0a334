"""What a simulation leaves behind."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from ..algebra.arrays import Floats, Ints
from ..controllers.activity import State as State
from ..rigs.vehicles.vehicle import DRIVE, WHEEL
from ..world.events import BREAK, CRACK, ENTRY, IMPACT

CONTACT = np.dtype([("frame", "i4"), ("point", "f4", 3), ("normal", "f4", 3)])
"""A place where an awake body touches another."""
FAULTS = np.dtype([("overlap", "f8"), ("a", "i4"), ("b", "i4"), ("gap", "f8"), ("joint", "i4")])
"""A frame's deepest overlap and widest joint gap among awake bodies, in metres. No index is -1."""
GAIT = np.dtype([("speed", "f8"), ("grounded", "?"), ("released", "?")])
"""A character's level speed over its ground, and whether it has become a ragdoll."""
RELEASE = np.dtype([("body", "i4"), ("frame", "i4"), ("end", "i4")])
"""A blow has a rig, whose first limb this is, off its animation from `frame` until `end`."""
LOOP = np.dtype([("body", "i4"), ("outcome", "i4"), ("laps", "i4"), ("turn", "f8")])
"""For a jointed group of a shot that loops: its first body, its `Looping`, the laps that it took,
and the most by which a joint's two ends were still apart, in radians."""

BY_FRAME = ("positions", "rotations", "wheels", "times", "states", "faults", "characters", "drives")
"""A recording's tables that have a row for each frame."""


class Looping(IntEnum):
    """What does not loop plays once, as it would in a shot that does not."""

    LOOPS = 0
    ONE_WAY = 1
    """It does not come back to where it began."""
    BREAKS = 2
    RELEASED = 3
    """It is let go or caught, and stays so."""
    NO_CYCLE = 4
    """The animation that it follows or hangs from is none."""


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
    states: Ints = field(default_factory=lambda: np.zeros((0, 0), np.int8))
    """(frames, bodies) of `State`."""
    contacts: Floats = field(default_factory=lambda: np.zeros(0, CONTACT))
    """In order of their frames. A frame with over 2,000 keeps an even sample."""
    faults: Floats = field(default_factory=lambda: np.zeros(0, FAULTS))
    """(frames,)"""
    characters: Floats = field(default_factory=lambda: np.zeros((0, 0), GAIT))
    """(frames, characters)"""
    releases: Floats = field(default_factory=lambda: np.zeros(0, RELEASE))
    loops: Floats = field(default_factory=lambda: np.zeros(0, LOOP))
    drives: Floats = field(default_factory=lambda: np.zeros((0, 0), DRIVE))
    """(frames, vehicles)"""

    def __post_init__(self) -> None:
        if len(self.times) != self.frame_count:
            self.times = np.arange(self.frame_count) / self.frame_rate

    @property
    def frame_count(self) -> int:
        return len(self.positions)

    def at(self, frames: Ints) -> Recording:
        """With only these frames, which must never fall, and the events up to the last."""
        tables = {name: table[frames] for name in BY_FRAME if len(table := getattr(self, name))}
        for name in (
            ("impacts", "entries", "breaks", "cracks") if frames[-1] + 1 < self.frame_count else ()
        ):
            events = getattr(self, name)
            tables[name] = events[events["time"] <= self.times[frames[-1]]]
        contacts = self.contacts[np.isin(self.contacts["frame"], frames)]
        contacts["frame"] = np.searchsorted(frames, contacts["frame"])
        return replace(self, contacts=contacts, **tables).with_releases_at(frames)

    def with_releases_at(self, moments: Floats | Ints) -> Recording:
        """For when its frames stand for these, of those in which its releases are counted."""
        releases = self.releases.copy()
        for name in ("frame", "end"):
            releases[name] = np.searchsorted(moments, releases[name])
        return replace(self, releases=releases[releases["frame"] < len(moments)])
