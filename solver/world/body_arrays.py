"""All of a world's bodies at once, as arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..algebra.arrays import Flags, Floats
from ..algebra.vectors import dot
from ..dynamics.state import Mode, State


@dataclass(frozen=True, eq=False)
class BodyStates:
    """A row for each entity's `index`, with what the entity's own property of that name gives."""

    position: Floats
    rotation: Floats
    velocity: Floats
    angular_velocity: Floats
    asleep: Flags


@dataclass(frozen=True, eq=False)
class BodyProperties:
    """For setting things up. The last axis runs over the bodies."""

    is_dynamic: Flags
    is_awake: Flags
    mass: Floats
    """Infinite for what cannot be pushed."""
    gravity_scale: Floats
    center_of_mass: Floats
    """In the world, and the next in the body's own frame."""
    local_center: Floats
    reach: Floats
    """From the centre of mass to the farthest point."""
    thickness: Floats
    """Half of the least width."""
    free: Floats
    """(6, bodies): zero on each locked axis."""


def body_states(state: State) -> BodyStates:
    column = state.bodies.column
    origins = column("position") - dot(column("axes"), column("centre"))
    rest = column("rotation"), *np.split(column("velocity"), 2)
    asleep = (column("mode") == Mode.DYNAMIC) & ~column("awake")
    position, rotation, velocity, spin = (each.T.copy() for each in (origins, *rest))
    return BodyStates(position, rotation, velocity, spin, asleep)


def body_properties(state: State) -> BodyProperties:
    names = "awake", "mass", "gravity_scale", "position", "centre", "reach", "thickness", "free"
    column = state.bodies.column
    return BodyProperties(column("mode") == Mode.DYNAMIC, *(column(name).copy() for name in names))
