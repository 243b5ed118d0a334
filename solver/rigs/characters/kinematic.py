"""Give kinematic characters the velocity that takes them through a tick's stride."""

from __future__ import annotations

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats, Ints
from ...algebra.vectors import apply
from ...dynamics.stage import Stage
from .feel import Feel
from .senses import Senses
from .settling import settle
from .spec import least_rise
from .stride import walk
from .striders import Striders
from .table import Characters
from .turning import yaw

_STILL = 1e-9
"""A shorter way is rounding, and must not keep its neighbours awake."""


def lead(
    characters: Characters, index: Ints, stage: Stage, senses: Senses, duration: float
) -> None:
    feel, striders = Feel(senses, duration, duration), _striders(characters, index, stage)
    start = striders.centre.copy()
    if (fresh := characters.fresh[index]).any():
        _find_footing(senses, striders, fresh.nonzero()[0])
        characters.air_time[index[fresh & ~striders.grounded]] = np.inf
    standing = striders.grounded & (not senses.from_above)
    drift = np.where(
        standing, _drift(senses, striders, duration), characters.ground_velocity.take(index, -1)
    )
    characters.ground_velocity[:, index] = drift

    gravity = -senses.height(senses.gravity(striders.body))
    jump = characters.take_off(index, np.maximum(gravity, 0.0))
    striders.grounded = standing = standing & (jump == 0)
    striders.carry = np.where(standing, drift, senses.level(drift)) * duration
    rising = np.where(jump > 0, jump + senses.height(drift), characters.rising[index])
    climb = (rising - 0.5 * gravity * duration) * duration
    climb = np.where(standing, np.minimum(climb, 0.0), climb)
    before = senses.height(striders.centre)
    way = senses.level(characters.desired_velocity.take(index, -1)) * duration + senses.up * climb
    walk(feel, striders, way)

    climbed, rising = senses.height(striders.centre) - before, rising - gravity * duration
    balked = np.abs(climbed) < 0.1 * np.abs(climb)
    # On the ground it is its own speed downhill, as far as gravity could have given it that.
    sinking = np.minimum(np.maximum(climbed / duration, rising), 0.0) * standing
    flying = np.where(standing, rising + senses.height(drift), rising * ~balked)
    characters.rising[index] = np.where(striders.grounded, sinking, flying)
    if senses.from_above:
        striders.grounded[:], striders.ground_normal[:] = True, senses.up
    _note_footing(characters, index, striders, duration)
    _set_off(characters, index, stage, senses, striders.centre + striders.carry - start, duration)


def _find_footing(senses: Senses, striders: Striders, index: Ints) -> None:
    """Those that are new take any ground within a step, before anything has moved."""
    own = striders.select(index)
    reach = own.step_height + own.skin + own.touch
    settle(Feel(senses, 0.0, 0.0), own, reach, reach, senses.height(own.centre))
    striders.adopt(index, own)


def _note_footing(characters: Characters, index: Ints, striders: Striders, duration: float) -> None:
    characters.jumping[index] &= ~striders.grounded
    characters.air_time[index] = np.where(
        striders.grounded, 0.0, characters.air_time[index] + duration
    )
    characters.grounded[index], characters.ground[index] = striders.grounded, striders.ground
    characters.ground_point[:, index] = striders.ground_point + striders.carry
    characters.ground_normal[:, index] = striders.ground_normal


def _set_off(
    characters: Characters, index: Ints, stage: Stage, senses: Senses, way: Floats, duration: float
) -> None:
    """Each turns about its capsule, wherever its body's origin is."""
    bodies, body = stage.bodies, characters.body[index]
    turn = senses.up * yaw(characters, index, senses, duration)
    arm = apply(bodies.matrix.take(body, -1), stage.parts.offset.take(characters.part[index], -1))
    swing = rotations.rotate(rotations.from_rotation_vector(turn), arm) - arm
    motion = np.concatenate([way - bodies.space.flat(swing), turn])
    characters.travel[:, index] = way / duration
    bodies.velocity[:, body] = motion * (np.abs(motion) > _STILL) / duration


def _striders(characters: Characters, index: Ints, stage: Stage) -> Striders:
    shared = "skin", "step_height", "push_force", "mass"
    footing = "grounded", "ground", "ground_point", "ground_normal"
    return Striders(
        **vars(characters.capsules(stage, index)),
        **{name: getattr(characters, name).take(index, -1) for name in (*shared, *footing)},
        least_rise=least_rise(characters.max_slope[index]),
        carry=np.zeros((3, len(index))),
    )


def _drift(senses: Senses, striders: Striders, duration: float) -> Floats:
    """The mean velocity of the ground under each in a tick: on an arc, or it would spiral off."""
    bodies, ground = senses.bodies, striders.ground
    sole = senses.level(striders.centre) + senses.up * senses.height(striders.ground_point)
    motion = bodies.velocity.take(ground, -1) * duration
    arm = sole - bodies.position.take(ground, -1)
    turned = rotations.rotate(rotations.from_rotation_vector(motion[3:]), arm)
    flow = senses.flow(ground, striders.ground_point)
    return bodies.space.flat((motion[:3] + turned - arm) / duration + flow)
