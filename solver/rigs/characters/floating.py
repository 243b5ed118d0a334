"""Hold floating characters up, drive them and keep them upright.

This is the floating capsule of Toyful Games' "Very Very Valet", with the settings of Tnua.
"""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Flags, Floats, Ints
from ...algebra.grouping import sum_by
from ...algebra.vectors import TINY, clamp, cross, dot, length, unit
from ...dynamics.bodies import WORLD, Bodies
from ...dynamics.stage import Stage
from .senses import Senses, Surfaces
from .sensors import banks, look_down, walls
from .sliding import slide
from .spec import least_rise
from .striders import TOUCH, UPRIGHT
from .table import Characters
from .turning import right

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
    capsules, gravity = characters.capsules(stage, index), senses.gravity(body)
    velocity = bodies.velocity[:3].take(body, -1)
    desired = senses.level(characters.desired_velocity.take(index, -1))
    stride = (desired + up * senses.height(velocity)) * duration
    ground, toe = look_down(characters, index, capsules, senses, stride)
    under = senses.velocities(ground)
    rise = clamp(senses.height(ground.normal), 1e-3, 1.0)
    # Its speed away from the ground, measured upright, so that a slope is followed without lag.
    leaving = dot(velocity - under, ground.normal) / rise
    sag = characters.float_height[index] - ground.measure
    held = _is_held(characters, index, sag, leaving, duration)
    stands = held & (rise >= least_rise(characters.max_slope[index]))
    _note_footing(characters, index, ground, under, held, stands, duration)

    jump = characters.take_off(index, np.maximum(-senses.height(gravity), 0.0))
    under = characters.ground_velocity.take(index, -1)
    bodies.velocity[:3, body] += up * ((jump + senses.height(under - velocity)) * (jump > 0))
    held &= jump == 0
    characters.grounded[index] = stands = stands & held
    sag = np.where(held, sag, 0.0)

    relative = senses.level(velocity - under)
    # Walls are felt from the height at which it should be, so that stairs do not stop it.
    capsules.centre += up * np.maximum(sag, 0.0)
    within = np.maximum(length(relative), length(desired)) * duration + TOUCH
    barriers = Surfaces.joined(
        [
            walls(characters, index, capsules, senses, within),
            banks(characters, index, capsules, senses, toe),
        ]
    )
    desired, stop = _barred(senses, barriers, desired, relative, under, duration)
    stop *= stands
    bodies.velocity[:3, body] += stop

    slips, downhill = held & ~stands, unit(senses.level(ground.normal))
    slipping = np.maximum(dot(relative, downhill), 0.0) - dot(desired, downhill)
    desired += downhill * (slipping * slips)
    most = np.where(held, characters.acceleration[index], characters.air_acceleration[index])
    change = _towards(relative + stop, desired, most * duration)
    change -= downhill * (senses.height(gravity) * rise * np.sqrt(1 - rise**2) * slips * duration)

    follow = -dot(change + stop, ground.normal) / rise
    lift = follow + _spring(characters, index, sag, leaving, duration)
    extra = characters.free_fall_extra_gravity[index] * ~characters.jumping[index]
    extra *= gravity.any(0)
    push = change / duration + np.where(held, up * lift / duration - gravity, -up * extra)
    bodies.load[:3, body] += push * bodies.mass[body]
    _weigh(bodies, ground, gravity, bodies.mass[body] * held)
    right(characters, index, senses, duration)


def _spring(
    characters: Characters, index: Ints, sag: Floats, leaving: Floats, duration: float
) -> Floats:
    """The change of upward speed in a tick. It is implicit, and so stable at any strength."""
    spring = characters.spring_strength[index] * duration
    damper = (_DAMPER * characters.spring_dampening[index] + spring) * duration
    return (spring * sag - damper * leaving) / (1 + damper)


def _barred(
    senses: Senses, walls: Surfaces, desired: Floats, moving: Floats, under: Floats, duration: float
) -> tuple[Floats, Floats]:
    """The desired velocity along the walls, and the change that keeps it from riding up them.

    Pressed against a wall, it would be held by friction.
    """
    if not len(walls):
        return desired, np.zeros_like(desired)
    outward = senses.level(walls.normal)
    sine = length(outward)
    closing = dot(senses.velocities(walls) - under.take(walls.who, -1), outward)
    need = np.minimum(closing - np.maximum(walls.measure, 0.0) / duration, 0.0) / sine
    outward /= sine
    leans = np.abs(senses.height(walls.normal)) > UPRIGHT
    kept = slide(moving, walls.who[leans], outward[:, leans], need[leans])
    return slide(desired, walls.who, outward, need), kept - moving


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
    since[characters.fresh[index]] = np.inf
    characters.air_time[index] = np.where(stands, 0.0, since)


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
