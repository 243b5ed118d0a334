"""Ball joints with the ranges of motion of a body."""

import math

import numpy as np

from .....solver.algebra.arrays import Floats
from .....solver.rigs.ragdolls.joint_ranges import anatomical_ball
from ....blender.matrices import unit
from ...vector_math import perpendicular_to, rotate_between
from ..cones import Cone, smallest_cone, with_margin
from .plan import Joint

_ROOM = math.radians(4)
"""The rest pose is at least this far inside every limit."""


def anatomical_joint(
    name: str, along: Floats, neutral: Floats, forward: Floats, outward: Floats, share: float = 1.0
) -> Joint:
    """For a limb that rests `along` a direction. It gets a `share` of the range."""
    along, neutral = unit(along), unit(neutral)
    forward = perpendicular_to(forward, neutral)
    across = np.cross(neutral, forward)
    ball = anatomical_ball(
        name, across * math.copysign(1, across @ outward), neutral, forward, share
    )
    cone = Cone.of_joint(ball)
    if not cone.holds(resting := with_margin(along[None], _ROOM)):
        cone = smallest_cone(np.vstack([resting, cone.directions()]), cone.centre)
    # Twist counts from the rest pose as it is swung to the centre, which is not the neutral twist.
    wanted = rotate_between(forward, neutral, cone.centre)
    zero = rotate_between(rotate_between(forward, neutral, along), along, cone.centre)
    middle = math.atan2(np.cross(zero, wanted) @ cone.centre, zero @ wanted)
    lower, upper = middle + np.array([ball.min_twist, ball.max_twist])
    return Joint("BALL", along, min(lower, -_ROOM), max(upper, _ROOM), cone)
