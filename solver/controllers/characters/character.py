"""What a world keeps of a character."""

from __future__ import annotations

import math

from ...algebra.vec import ZERO, Vec, greater, lesser
from ...compiling import inline, record, value

UPRIGHT = 0.02
"""A wall that leans back by less than this bears nothing."""


@value
class Surface:
    """What a character has found. A ray that misses measures infinity."""

    body: int
    part: int
    triangle: int
    point: Vec
    normal: Vec
    """Out of the surface."""
    measure: float
    """A capsule's gap, or a ray's fraction."""


NOTHING = Surface(-1, -1, -1, ZERO, ZERO, math.inf)


@record
class Character:
    """Most fields are those of `KinematicWalk` and `FloatingWalk`."""

    body: int = -1
    part: int = -1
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
    ground_part: int = -1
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


@inline
def touch_of(me: Character) -> float:
    """The gap, beyond any skin, within which a surface is touched."""
    return lesser(me.radius / 250.0, 1e-3)


@inline
def least_rise(me: Character) -> float:
    """The upward part of the steepest ground's normal, with room for rounding."""
    return math.cos(me.max_slope) - 1e-6


@inline
def can_jump(me: Character) -> bool:
    return me.air_time <= me.coyote_time + 1e-9 and not me.jumping


@inline
def take_off(me: Character, gravity: float) -> float:
    """The upward speed of its jump. It is zero if it makes none, or cannot."""
    speed = math.sqrt(2.0 * greater(gravity, 0.0) * me.jump_height) if can_jump(me) else 0.0
    me.jumping, me.jump_height = me.jumping or speed > 0.0, 0.0
    return speed


@inline
def stand_on(me: Character, floor: Surface) -> None:
    me.ground, me.ground_part, me.ground_triangle = floor.body, floor.part, floor.triangle
    me.grounded, me.ground_point, me.ground_normal = True, floor.point, floor.normal


@inline
def lose_footing(me: Character) -> None:
    me.grounded, me.ground, me.ground_normal = False, -1, ZERO
