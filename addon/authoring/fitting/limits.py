"""Joints whose limits are the same in the body, whatever its rest pose."""

import math

import numpy as np

from ....solver.algebra.arrays import Floats
from ...basics.matrices import unit
from .lines import angle_between, square_to
from .parts import Joint

_FULL_BEND = 2.5
_UNLOCKED = 0.04
"""A knee that is bent at rest does not quite straighten, so it cannot lock and bear the body."""
CLEARLY_BENT = math.radians(18)


def ball(along: Floats, cone: float, twist: float, centre: Floats | None = None) -> Joint:
    """The cone moves if need be, so that the rest pose is inside it."""
    along = unit(along)
    centre = along if centre is None else unit(centre)
    room = 0.9 * cone
    if angle_between(along, centre) > room:
        centre = along * math.cos(room) + square_to(centre, along) * math.sin(room)
    return Joint("BALL", along, -twist, twist, centre, cone)


def hinge(upper: Floats, lower: Floats, toward: Floats) -> Joint:
    """From straight to fully bent. The lower bone folds `toward` a side of the upper one."""
    upper, lower = unit(upper), unit(lower)
    axis = unit(np.cross(upper, square_to(toward, upper)))
    bend, plane = angle_between(upper, lower), unit(np.cross(upper, lower))
    # A slight bend may be a knock knee or a slip of the hand. A strong one shows the true plane.
    if bend > 2 * CLEARLY_BENT or (bend > CLEARLY_BENT and plane @ axis > 0.6):
        axis = plane
    bend = math.atan2(np.cross(upper, lower) @ axis, upper @ lower)
    return Joint("HINGE", axis, min(_UNLOCKED - bend, 0.0), max(_FULL_BEND - bend, 0.1))
