"""What a world keeps of a character."""

from __future__ import annotations

import math

from ...algebra.vec import ZERO, Pose, Vec, greater, lesser
from ...compiling import inline, record, value

UPRIGHT = 0.02
"""A wall that leans back by less than this bears nothing."""


@value
class SurfaceHit:
    """What a character has found. A ray that misses measures infinity."""

    body: int
    proxy: int
    triangle: int
    point: Vec
    normal: Vec
    """Out of the surface."""
    measure: float
    """A capsule's gap, or a ray's fraction."""


NOTHING = SurfaceHit(-1, -1, -1, ZERO, ZERO, math.inf)


@record
class Character:
    """Most fields are those of `KinematicWalk` and `FloatingWalk`."""

    body: int = -1
    proxy: int = -1
    floats: bool
    own_up: Vec
    """This and the next are in the body's frame."""
    own_forward: Vec
    mask: int
    max_slope: float
    coyote_time: float
    turning_angvel: float
    step_height: float
    skin: float
    push_force: float
    mass: float
    float_height: float
    cling_distance: float
    spring_strength: float
    spring_dampening: float
    acceleration: float
    air_acceleration: float
    free_fall_extra_gravity: float
    tilt_offset_angvel: float
    tilt_offset_angacl: float
    desired_velocity: Vec
    desired_forward: Vec
    """Zero leaves it facing as it does."""
    jump_height: float
    """Of the jump that it is to make in the next tick, if it can."""
    grounded: bool
    ground: int = -1
    ground_proxy: int = -1
    ground_triangle: int = -1
    ground_point: Vec
    ground_normal: Vec
    ground_velocity: Vec
    """Of what it last stood on."""
    air_time: float
    jumping: bool
    fresh: bool = True
    """It has not had a tick yet, and takes any ground within reach as its footing."""
    sag: float
    """How far a floating one is under its height."""
    travel: Vec
    """The velocity of a kinematic one's capsule. Its body's origin may swing about that."""
    rising: float
    """A kinematic one's upward speed."""
    centre: Vec
    """Of its upright capsule, in the course of a move."""
    radius: float
    stem: float
    carry: Vec
    """How far the ground will take it after this move."""


@record
class Footing:
    """What a script's character stood on at the end of its last move, and where that was."""

    body: int = -1
    point: Vec
    normal: Vec
    pose: Pose


@inline
def touch_of(character: Character) -> float:
    """The gap, beyond any skin, within which a surface is touched."""
    return lesser(character.radius / 250.0, 1e-3)


@inline
def least_rise(character: Character) -> float:
    """The upward part of the steepest ground's normal, with room for rounding."""
    return math.cos(character.max_slope) - 1e-6


@inline
def can_jump(character: Character) -> bool:
    return character.air_time <= character.coyote_time + 1e-9 and not character.jumping


@inline
def take_off(character: Character, gravity: float) -> float:
    """The upward speed of its jump. It is zero if it makes none, or cannot."""
    speed = (
        math.sqrt(2.0 * greater(gravity, 0.0) * character.jump_height)
        if can_jump(character)
        else 0.0
    )
    character.jumping, character.jump_height = character.jumping or speed > 0.0, 0.0
    return speed


@inline
def stand_on(character: Character, floor: SurfaceHit) -> None:
    character.ground, character.ground_proxy, character.ground_triangle = (
        floor.body,
        floor.proxy,
        floor.triangle,
    )
    character.grounded, character.ground_point, character.ground_normal = (
        True,
        floor.point,
        floor.normal,
    )


@inline
def leave_ground(character: Character) -> None:
    character.grounded, character.ground, character.ground_normal = False, -1, ZERO
