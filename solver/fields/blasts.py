"""How a blast throws bodies."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..algebra import checks
from ..algebra.arrays import Floats, Ints
from ..algebra.vectors import TINY, cross, length, unit
from .moments import checked_numbers
from .noise import scatter
from .records import Blast

_RIM_SPEED = 0.5
"""Of a thrown body's farthest point about its centre, as a share of the throw."""
_FASTEST_SPIN = 20.0
"""In rad/s. Small debris would otherwise turn too fast for keys to show."""


def checked_blast(blast: Blast, bodies: int) -> Blast:
    checks.number(blast.speed, "speed")
    checks.number(blast.lift, "lift", 0.0, 1.0)
    for name in ("frame", "radius", "falloff", "spin"):
        checks.number(getattr(blast, name), name, 0.0)
    return replace(
        blast,
        position=checks.vector(blast.position, "position"),
        body_weights=checked_numbers(blast.body_weights, "body_weights", 1, bodies).ravel(),
    )


def throw(blast: Blast, offset: Floats, reach: Floats, index: Ints, up: Floats) -> Floats:
    """(6, n): the velocity and spin gained by the bodies `index`, at `offset` from the centre."""
    distance = length(offset)
    left = np.maximum(1 - distance / (blast.radius + TINY), 0.0)
    speed = blast.speed * left**blast.falloff * (left > 0) * np.take(blast.body_weights, index)
    away = np.where(distance > 1e-6 * reach, unit(offset), up)
    heading = unit((1 - blast.lift) * np.sign(speed) * away + blast.lift * up)
    # Bodies go head over heels away from the centre, no two alike.
    axis = unit(0.7 * cross(up, heading) + scatter(index, 3, int(blast.frame)))
    spin = blast.spin * np.minimum(_RIM_SPEED * np.abs(speed) / reach, _FASTEST_SPIN)
    return np.concatenate([heading * np.abs(speed), axis * spin])
