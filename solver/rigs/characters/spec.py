"""How a character walks."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields

from ...algebra import checks
from ...shapes.collider import ALL_LAYERS


@dataclass(frozen=True, kw_only=True)
class KinematicWalk:
    """For a kinematic body, which goes at just the velocity asked for wherever there is room."""

    step_height: float = 0.0
    """The tallest ledge that it climbs, and the deepest that it steps down."""
    max_slope: float = math.pi / 4
    """The steepest ground that it stands on, in radians."""
    skin: float = 0.02
    """The gap that it keeps from every surface."""
    mask: int = ALL_LAYERS
    """The layers that block it."""
    push_force: float = 8000.0
    """In N: the most with which it shoves a prop."""
    mass: float = 70.0
    """It shoves what is lighter aside sooner than it steps onto it."""
    coyote_time: float = 0.15
    """For this many seconds after losing its footing it can still jump."""
    turning_angvel: float = 10.0
    """In rad/s."""


@dataclass(frozen=True, kw_only=True)
class FloatingWalk:
    """For a dynamic body that a spring holds above the ground. Its strengths are accelerations."""

    float_height: float | None = None
    """Of its centre of mass above the ground. None is the height that clears it by 0.3 m."""
    cling_distance: float = 1.0
    """How far the ground may drop below that and still draw it down."""
    spring_strength: float = 400.0
    """In m/s² for each metre."""
    spring_dampening: float = 1.2
    """Sixty times this is the damper, in m/s² for each m/s."""
    acceleration: float = 60.0
    """In m/s². It is half as much again when stopping, and double when reversing."""
    air_acceleration: float = 20.0
    coyote_time: float = 0.15
    free_fall_extra_gravity: float = 60.0
    """In m/s², added in a fall that no jump began."""
    tilt_offset_angvel: float = 5.0
    """In rad/s: the fastest that it rights itself."""
    tilt_offset_angacl: float = 500.0
    turning_angvel: float = 10.0
    max_slope: float = math.pi / 2
    """It slips down anything steeper."""
    mask: int = ALL_LAYERS
    """The layers that it can stand on."""


def walk_numbers(walk: KinematicWalk | FloatingWalk) -> dict[str, float]:
    """Its numbers by name, without those left at None."""
    values = {each.name: getattr(walk, each.name) for each in fields(walk)}
    mask = checks.bits(values.pop("mask"), "mask")
    checks.number(walk.max_slope, "max_slope", 0, math.pi / 2 + 1e-6)
    numbers = {
        name: checks.number(value, name, 0)
        for name, value in values.items()
        if (name, value) != ("float_height", None)
    }
    return numbers | {"mask": mask}
