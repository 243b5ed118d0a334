"""Hold floating characters up, drive them and keep them upright.

This is the floating capsule of Toyful Games' "Very Very Valet", with the settings of Tnua.
"""

from __future__ import annotations

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Flags, Floats, Ints
from ...algebra.grouping import sum_by
from ...algebra.vectors import TINY, apply, clamp, cross, dot, length, unit
from ...dynamics.bodies import WORLD, Bodies
from ...dynamics.stage import Stage
from ..vehicles.footing import velocity_at
from .senses import Senses, Surfaces
from .sensors import look
from .table import Characters
from .turning import yaw

_DAMPER = 60.0
"""Per second, for each unit of dampening."""
_HEAVIEST = 100.0
"""The most times its own mass with which a loose footing is weighed down."""
_STANDING_SPEED = 1e-3


def hover(
    characters: Characters, index: Ints, stage: Stage, senses: Senses, duration: float
) -> None:
    bodies, body, up = stage.bodies, characters.body[index], senses.up
    bodies.wake(body)
    gravity = stage.gravity[:, None] * bodies.gravity_scale[body]
    desired = senses.level(characters.desired_velocity.take(index, -1))
    ground, wall = look(characters, index, stage, senses, desired, duration)
    velocity = bodies.velocity[:3].take(body, -1)
    under = bodies.space.flat(velocity_at(bodies, ground.body, ground.point))
    rise = clamp(senses.height(ground.normal), 1e-3, 1.0)
    # Its speed away from the ground, measured upright, so that a slope is followed without lag.
    leaving = dot(velocity - under, ground.normal) / rise
    sag = characters.float_height[index] - ground.measure
    held = _is_held(characters, index, sag, leaving, duration)
    stands = held & (rise >= np.cos(characters.max_slope[index]) - 1e-6)
    _note_footing(characters, index, ground, under, held, stands, duration)

    jump = characters.take_off(index, np.maximum(-senses.height(gravity), 0.0))
    under = characters.ground_velocity.take(index, -1)
    bodies.velocity[:3, body] += up * ((jump + senses.height(under - velocity)) * (jump > 0))
    held &= jump == 0
    characters.grounded[index] = stands = stands & held

    relative, downhill = senses.level(velocity - under), unit(senses.level(ground.normal))
    desired -= wall * np.minimum(dot(desired, wall), 0.0)
    slips = held & ~stands
    slipping = np.maximum(dot(relative, downhill), 0.0) - dot(desired, downhill)
    desired += downhill * (slipping * slips)
    most = np.where(held, characters.acceleration[index], characters.air_acceleration[index])
    change = _towards(relative, desired, most * duration)
    change -= downhill * (senses.height(gravity) * rise * np.sqrt(1 - rise**2) * slips * duration)

    follow = -dot(change, ground.normal) / rise
    spring = characters.spring_strength[index] * duration
    damper = (_DAMPER * characters.spring_dampening[index] + spring) * duration
    lift = follow + (spring * np.where(held, sag, 0.0) - damper * leaving) / (1 + damper)
    extra = characters.free_fall_extra_gravity[index] * ~characters.jumping[index]
    push = change / duration + np.where(held, up * lift / duration - gravity, -up * extra)
    bodies.load[:3, body] += push * bodies.mass[body]
    _weigh(bodies, ground, gravity, bodies.mass[body] * held)
    _right(characters, index, senses, duration)


def _is_held(
    characters: Characters, index: Ints, sag: Floats, leaving: Floats, duration: float
) -> Flags:
    """On the ground it clings. From the air it must first come down to its height."""
    was = (characters.ground[index] != WORLD) & ~characters.jumping[index] | characters.fresh[index]
    lands = (sag - leaving * duration >= 0) & ((leaving <= 0) | ~characters.jumping[index])
    return lands | (was & (-sag <= characters.cling_distance[index]))


def _note_footing(
    characters: Characters,
    index: Ints,
    ground: Surfaces,
    velocity: Floats,
    held: Flags,
    stands: Flags,
    duration: float,
) -> None:
    own = index[held]
    characters.ground[index] = np.where(held, ground.body, WORLD)
    characters.ground_normal[:, index] = ground.normal * held
    characters.ground_point[:, own] = ground.point[:, held]
    characters.ground_velocity[:, own], characters.jumping[own] = velocity[:, held], False
    # Its footing went at some moment within the last tick.
    since = np.where(
        characters.grounded[index], duration / 2, characters.air_time[index] + duration
    )
    characters.air_time[index] = since * ~stands


def _towards(velocity: Floats, desired: Floats, most: Floats) -> Floats:
    """The change of velocity, with up to twice the `most` the more it is turning back."""
    agreement = np.where(
        length(velocity) > _STANDING_SPEED, dot(unit(velocity), unit(desired)), 1.0
    )
    change = desired - velocity
    return change * np.minimum(most * (1.5 - 0.5 * agreement) / (length(change) + TINY), 1.0)


def _weigh(bodies: Bodies, ground: Surfaces, gravity: Floats, mass: Floats) -> None:
    """With its weight alone. The damper's force would shake a light footing to pieces."""
    index = (bodies.movable()[ground.body] & (mass > 0)).nonzero()[0]
    if len(index):
        body = ground.body[index]
        force = gravity[:, index] * np.minimum(
            mass[index], _HEAVIEST * bodies.mass[bodies.host[body]]
        )
        torque = cross(ground.point[:, index] - bodies.position[:, body], force)
        bodies.load += sum_by(body, np.concatenate([force, torque]), bodies.capacity)
        bodies.wake(body)


def _right(characters: Characters, index: Ints, senses: Senses, duration: float) -> None:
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
    if bodies.space.plane is None:
        change += up * (turn / duration - about_up) * (characters.turning_angvel[index] > 0)
    elif turn.any():  # No 2D body can turn that way, but a capsule looks the same all round.
        bodies.turn_to(body, rotations.turned(bodies.rotation.take(body, -1), own_up * turn))
    bodies.velocity[3:, body] += change * bodies.free[3:].take(body, -1)
