"""Turn characters to stand upright and face where they should."""

from __future__ import annotations

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats, Ints
from ...algebra.vectors import TINY, apply, clamp, cross, dot, length, unit
from .senses import Senses
from .table import Characters


def turn_left(characters: Characters, index: Ints, senses: Senses) -> Floats:
    """The angle about up from the way that each faces to the way that it should, if it has one."""
    matrix = senses.bodies.matrix.take(characters.body[index], -1)
    facing = apply(matrix, characters.own_forward.take(index, -1))
    wanted = characters.desired_forward.take(index, -1)
    wanted = wanted - senses.up * senses.height(wanted)
    angle = np.arctan2(senses.height(cross(facing, wanted)), dot(facing, wanted))
    return angle * (dot(wanted, wanted) > 1e-18)


def yaw(characters: Characters, index: Ints, senses: Senses, duration: float) -> Floats:
    """The angle about up for this tick. One with no way to face turns with its ground."""
    most = characters.turning_angvel[index] * duration
    turn = clamp(turn_left(characters, index, senses), -most, most)
    ridden = senses.height(senses.bodies.velocity[3:].take(characters.ground[index], -1)) * duration
    return np.where(characters.desired_forward.take(index, -1).any(0), turn, ridden)


def right(characters: Characters, index: Ints, senses: Senses, duration: float) -> None:
    """Stand floating characters up, and turn them."""
    bodies, body, up = senses.bodies, characters.body[index], senses.up
    own_up = apply(bodies.matrix.take(body, -1), characters.own_up.take(index, -1))
    tilt = rotations.to_rotation_vector(rotations.aligning(own_up, up.repeat(len(index), 1)))
    # Half of the way each tick, and no faster than it can brake from.
    angle, most = length(tilt), characters.tilt_offset_angacl[index]
    rate = np.minimum(
        np.minimum(angle / (2 * duration), np.sqrt(most * angle)),
        characters.tilt_offset_angvel[index],
    )
    spin = bodies.velocity[3:].take(body, -1)
    about_up = senses.height(spin)
    change = unit(tilt) * rate - (spin - up * about_up)
    change *= np.minimum(most * duration / (length(change) + TINY), 1.0)
    turn = yaw(characters, index, senses, duration)
    if not senses.from_aside:
        change += up * (turn / duration - about_up) * (characters.turning_angvel[index] > 0)
    elif turn.any():  # No 2D body can turn that way, but a capsule looks the same all round.
        bodies.turn_to(body, rotations.turned(bodies.rotation.take(body, -1), own_up * turn))
    bodies.velocity[3:, body] += change * bodies.free[3:].take(body, -1)
