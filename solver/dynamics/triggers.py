"""Wake what a trigger reaches."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Ints
from ..collision.broad_phase import pair_keys
from .bodies import Mode
from .stage import Stage


def wake_triggered(stage: Stage, before: Ints) -> None:
    """`before` is the last tick's overlaps. What fell asleep in a trigger is left to sleep."""
    bodies, inside = stage.bodies, stage.overlaps[1]
    released = inside[bodies.waiting[inside]]
    bodies.waiting[released] = False
    stage.stale |= bool(len(released))
    released = released[bodies.mode[released] == Mode.DYNAMIC]
    bodies.velocity[:, released] = bodies.launch[:, released]
    bodies.wake(released)
    if stage.time and bodies.asleep()[inside].any():
        bodies.wake(inside[~np.isin(pair_keys(stage.overlaps), pair_keys(before))])
