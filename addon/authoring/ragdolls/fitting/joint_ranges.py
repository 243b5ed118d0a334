"""Ball joints with the ranges of motion of a body."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from .....solver.algebra.arrays import Floats
from ....blender.matrices import unit
from ...vector_math import perpendicular_to, rotate_between
from ..cones import Cone, from_map, smallest_cone, with_margin
from .plan import Joint

_ROOM = math.radians(4)
"""The rest pose is at least this far inside every limit."""


class Range(NamedTuple):
    """In degrees from the neutral pose. The cone is the smallest that allows all its swings."""

    forward: float
    backward: float
    outward: float
    inward: float
    twist: float
    diagonals: tuple[tuple[float, float], ...] = ()
    """More swings, each as its outward and its forward component."""


# Rounded from the clinical tables for adults. Neutral is upright, with the arms hanging.
RANGES = {
    "back": Range(70, 30, 35, 35, 35),
    "neck": Range(50, 60, 40, 40, 70),
    # The diagonals are the level arm, 40° across the chest and 35° behind the shoulders.
    "shoulder": Range(180, 60, 180, 10, 90, ((-58, 69), (74, -52))),
    "wrist": Range(25, 25, 75, 75, 45),  # The thumb is forward.
    "hip": Range(120, 30, 45, 25, 40),
    "ankle": Range(25, 50, 20, 30, 17),
    # An animal's, from how it stands.
    "leg": Range(80, 80, 45, 45, 35),
    "paw": Range(45, 45, 20, 20, 17),
}


def anatomical_joint(
    name: str, along: Floats, neutral: Floats, forward: Floats, outward: Floats, share: float = 1.0
) -> Joint:
    """For a limb that rests `along` a direction. It gets a `share` of the range."""
    along, neutral = unit(along), unit(neutral)
    forward = perpendicular_to(forward, neutral)
    across = np.cross(neutral, forward)
    frame = np.stack([across * math.copysign(1, across @ outward), neutral, forward], axis=1)
    cone = _neutral_cone(name, share).turned(frame)
    if not cone.holds(resting := with_margin(along[None], _ROOM)):
        cone = smallest_cone(np.vstack([resting, cone.directions()]), cone.centre)
    # Twist counts from the rest pose as it is swung to the centre, which is not the neutral twist.
    wanted = rotate_between(forward, neutral, cone.centre)
    zero = rotate_between(rotate_between(forward, neutral, along), along, cone.centre)
    middle = math.atan2(np.cross(zero, wanted) @ cone.centre, zero @ wanted)
    twist = share * math.radians(RANGES[name].twist)
    return Joint("BALL", along, min(middle - twist, -_ROOM), max(middle + twist, _ROOM), cone)


@cache
def _neutral_cone(name: str, share: float) -> Cone:
    """X is outward, Y neutral and Z forward."""
    forward, backward, outward, inward, _, diagonals = RANGES[name]
    swings = [(0, forward), (0, -backward), (outward, 0), (-inward, 0), *diagonals]
    directions = from_map(share * np.radians(swings), np.eye(3))
    middle = share * np.radians([[outward - inward, forward - backward]]) / 2
    return smallest_cone(directions, from_map(middle, np.eye(3))[0])
