"""Turn characters to face where they should."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Floats, Ints
from ...algebra.vectors import apply, clamp, cross, dot
from .senses import Senses
from .table import Characters


def yaw(characters: Characters, index: Ints, senses: Senses, duration: float) -> Floats:
    """The angle about up for this tick. One with no way to face turns with its ground."""
    bodies, up = senses.bodies, senses.up
    matrix = bodies.matrix.take(characters.body[index], -1)
    facing = apply(matrix, characters.own_forward.take(index, -1))
    wanted = characters.desired_forward.take(index, -1)
    wanted = wanted - up * senses.height(wanted)
    angle = np.arctan2(senses.height(cross(facing, wanted)), dot(facing, wanted))
    most = characters.turning_angvel[index] * duration
    ridden = senses.height(bodies.velocity[3:].take(characters.ground[index], -1)) * duration
    return np.where(dot(wanted, wanted) > 1e-18, clamp(angle, -most, most), ridden)
