"""Choose the length of the next tick from the sizes and speeds in the world."""

from __future__ import annotations

import math

import numpy as np

from ..algebra.arrays import Flags
from ..algebra.vectors import length
from .detection import surface_speeds
from .stage import Stage

SLOWEST_RATE = 60
MOST_HALVINGS = 5
CROWD = 150
"""With more awake bodies than this, a tick's sweeps have substeps of their own."""
_FALL, _EASY_FALL = 0.012, 0.03
"""Of its reach: how far gravity may carry a body from rest within a tick."""
_SMALLEST_FALL_TICK = 1 / 480
_CALM_TIME = 0.1
_SPIN = 0.5
"""Radians a tick, beyond which a corner's path is too curved for a contact to foresee."""
_SWING = 0.3
"""The same for a joint."""


def shortest_tick(stage: Stage) -> float:
    return 1 / (SLOWEST_RATE * 2**MOST_HALVINGS * int(stage.settings.substeps))


def tick_length(stage: Stage) -> float:
    """A sixtieth of a second, halved as often as needed."""
    bodies, parts = stage.bodies, stage.parts
    stage.place_new_parts()
    moving = bodies.awake | bodies.driven()
    if not moving.any():
        return 1 / (SLOWEST_RATE * int(stage.settings.substeps))
    awake = int(bodies.awake.sum())
    easy = awake > CROWD or _is_forgiving(stage, moving)
    longest = (1 if easy else 0.5) / SLOWEST_RATE
    gravity = float(length(stage.gravity))
    if awake and gravity:
        fall = math.sqrt(
            (_EASY_FALL if easy else _FALL) * bodies.reach[bodies.awake].min() / gravity
        )
        longest = min(longest, max(fall, _SMALLEST_FALL_TICK))
    index = ((moving & bodies.ccd)[parts.body] & parts.present).nonzero()[0]
    spin = np.max(surface_speeds(stage, index) / bodies.reach[parts.body[index]], initial=0.0)
    rate = max(1 / longest, spin / _SPIN, stage.joint_pace / _SWING)
    halvings = min(math.ceil(math.log2(rate / SLOWEST_RATE) - 1e-9), MOST_HALVINGS)
    return 1 / (SLOWEST_RATE * 2**halvings * int(stage.settings.substeps))


def _is_forgiving(stage: Stage, moving: Flags) -> bool:
    """Whether all that moves is at rest, limp or walking, and so has no swing to get right."""
    bodies = stage.bodies
    moving = moving & ~bodies.walking
    if (moving & ~bodies.awake).any():
        return False
    return bool(((bodies.rest_time > _CALM_TIME) | bodies.limp | bodies.watching)[moving].all())
