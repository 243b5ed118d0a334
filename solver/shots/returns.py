"""The way back to its animation of a body that was let go."""

from __future__ import annotations

import numpy as np

from ..algebra import rotations
from ..algebra.arrays import Floats
from ..algebra.vectors import length
from ..dynamics.bodies import Bodies

_PULL = 30.0
"""In m/s²: the acceleration from which an automatic time follows."""
_QUICKEST, _SLOWEST = 0.25, 1.0


def way_back(
    bodies: Bodies,
    index: int,
    origins: Floats,
    turns: Floats,
    times: Floats,
    duration: float | None,
) -> tuple[Floats, Floats]:
    """The animation's poses (k, frame), eased so that they begin as the body now moves.

    `times` count from now. The difference from the animation fades along a Hermite curve, so
    neither end has a jump in speed.
    """
    centre = bodies.centre[:, index, None]
    positions = origins + rotations.rotate(turns, centre)
    speed, spin = np.zeros((2, 3))
    if len(times) > 1 and times[1] > times[0]:
        speed = (positions[:, 1] - positions[:, 0]) / (times[1] - times[0])
        spin = rotations.turn_between(turns[:, 0], turns[:, 1]) / (times[1] - times[0])
    offset = bodies.position[:, index] - (positions[:, 0] - speed * times[0])
    turn_now = rotations.turned(turns[:, 0], -spin * times[0])
    twist = rotations.turn_between(turn_now, bodies.rotation[:, index])
    drift = bodies.velocity[:3, index] - speed
    whirl = bodies.velocity[3:, index] - rotations.rotate(
        rotations.from_rotation_vector(twist), spin
    )
    if duration is None:
        distance = length(offset) + length(twist) * bodies.reach[index]
        least = _QUICKEST * (1 + length(twist) / 2)
        duration = float(np.clip(np.sqrt(6 * distance / _PULL), least, _SLOWEST))
    easing = times < duration
    share = times[easing] / duration
    fading, coasting = (1 - share) ** 2 * (1 + 2 * share), (1 - share) ** 2 * share * duration
    eased = rotations.turned(turns[:, easing], twist[:, None] * fading)
    eased = rotations.turned(eased, whirl[:, None] * coasting)
    path = positions[:, easing] + offset[:, None] * fading + drift[:, None] * coasting
    origins, turns = origins.copy(), turns.copy()
    origins[:, easing], turns[:, easing] = path - rotations.rotate(eased, centre), eased
    return origins, turns
