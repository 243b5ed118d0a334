"""Give kinematic characters the velocity that takes them through a tick's stride."""

from __future__ import annotations

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats, Ints
from ...algebra.vectors import apply
from ...dynamics.bodies import Bodies
from ...dynamics.stage import Stage
from .senses import Senses
from .stride import walk
from .striders import Feel, Striders
from .table import Characters
from .turning import yaw

_STILL = 1e-9
"""A shorter way is rounding, and must not keep its neighbours awake."""


def lead(
    characters: Characters, index: Ints, stage: Stage, senses: Senses, duration: float
) -> None:
    bodies, body, up = stage.bodies, characters.body[index], senses.up
    gravity = -float(senses.height(stage.gravity)) * bodies.gravity_scale[body]
    striders = _striders(characters, index, stage)
    start, standing = striders.centre.copy(), striders.grounded.copy()
    sole = senses.level(start) + up * senses.height(striders.ground_point)
    carry = _carried(bodies, striders.ground, sole, duration) / duration
    drift = np.where(standing, carry, characters.ground_velocity.take(index, -1))
    characters.ground_velocity[:, index] = drift

    jump = characters.take_off(index, np.maximum(gravity, 0.0))
    flying = (jump > 0) | ~standing
    rising = np.where(jump > 0, jump + senses.height(drift), characters.rising[index])
    striders.carry = np.where(flying, senses.level(drift), drift) * duration
    striders.grounded = ~flying
    climb = (rising - 0.5 * gravity * duration) * duration * flying
    if (fresh := characters.fresh[index] & (jump == 0)).any():
        striders.grounded |= fresh
        striders.ground_point = np.where(fresh, start - up * 1e9, striders.ground_point)
    way = senses.level(characters.desired_velocity.take(index, -1)) * duration + up * climb
    walk(Feel(senses, duration, duration), striders, way)

    way = striders.centre - start
    balked = np.abs(senses.height(way)) < 0.1 * np.abs(climb) - 1e-4
    rising = np.where(flying, rising - gravity * duration, senses.height(drift))
    characters.rising[index] = rising * ~balked
    characters.jumping[index] &= ~striders.grounded
    characters.air_time[index] = (characters.air_time[index] + duration) * ~striders.grounded
    characters.grounded[index], characters.ground[index] = striders.grounded, striders.ground
    characters.ground_point[:, index] = striders.ground_point + striders.carry
    characters.ground_normal[:, index] = striders.ground_normal

    turn = up * yaw(characters, index, senses, duration)
    arm = apply(bodies.matrix.take(body, -1), stage.parts.offset.take(characters.part[index], -1))
    swing = rotations.rotate(rotations.from_rotation_vector(turn), arm) - arm
    motion = np.concatenate([way + striders.carry - bodies.space.flat(swing), turn])
    bodies.velocity[:, body] = motion * (np.abs(motion) > _STILL) / duration


def _striders(characters: Characters, index: Ints, stage: Stage) -> Striders:
    return Striders(
        *vars(characters.capsules(stage, index)).values(),
        characters.skin[index],
        characters.step_height[index],
        np.cos(characters.max_slope[index]),
        characters.push_force[index],
        characters.mass[index],
        np.zeros((3, len(index))),
        characters.grounded[index],
        characters.ground[index],
        characters.ground_point.take(index, -1),
        characters.ground_normal.take(index, -1),
    )


def _carried(bodies: Bodies, ground: Ints, point: Floats, duration: float) -> Floats:
    """How far these points of the ground go in a tick: on an arc, or a rider would spiral off."""
    motion = bodies.velocity.take(ground, -1) * duration
    arm = point - bodies.position.take(ground, -1)
    turned = rotations.rotate(rotations.from_rotation_vector(motion[3:]), arm)
    return bodies.space.flat(motion[:3] + turned - arm)
