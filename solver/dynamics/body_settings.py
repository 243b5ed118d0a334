"""The record that makes an entity move."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from numpy.typing import ArrayLike

from ..algebra.arrays import ZERO, Vector
from ..shapes.shapes3 import ConvexHull, MeshShape

Locks = tuple[bool, bool, bool]
UNLOCKED: Locks = (False, False, False)


@dataclass(frozen=True)
class Body3:
    """How an entity moves. One without a body, or with a mass of zero, is static."""

    mass: float | None = None
    """In kg; None takes it from `density` and the collider's volume."""
    _: KW_ONLY
    density: float = 1000.0
    """In kg/m³."""
    velocity: Vector = ZERO
    """Of the centre of mass at the start, in world space, in m/s."""
    angular_velocity: Vector = ZERO
    """About the world's axes, in rad/s."""
    linear_damping: float = 0.0
    """Speed decays as exp(-damping t)."""
    angular_damping: float = 0.0
    gravity_scale: float = 1.0
    buoyancy: float = 1.0
    """Multiplies the volume of fluid that it displaces."""
    displaces: ConvexHull | MeshShape | None = None
    """In the body's frame, what displaces fluid in place of its collider, in 3D. A mesh must be
    closed. A hull keeps what is in it dry, as a boat's does."""
    kinematic: bool = False
    """Moves by its velocity, and pushes others without being pushed."""
    center_of_mass: Vector | None = None
    """In the body's frame; None is the collider's true centre."""
    inertia: ArrayLike | None = None
    """About the centre of mass, in kg m²: three moments about the body's axes, or a 3 x 3
    tensor. None is the collider's."""
    lock_rotation: bool = False
    lock_linear: Locks = UNLOCKED
    """World axes along which it cannot move."""
    lock_angular: Locks = UNLOCKED
    """World axes about which it cannot turn."""
    gyroscopic: bool = True
    """Whether an uneven body wobbles and flips as it spins."""
    ccd: bool = True
    """Continuous collision: whether it looks ahead along its motion."""
    start_asleep: bool = False
    """Stays put until something touches it."""
    frozen: bool = False
    """Held still like scenery. It goes on with its old velocity when thawed."""
    wait_for_trigger: bool = False
    """Stays put, whatever hits it, until a trigger overlaps it."""


def dynamic3(mass: float) -> Body3:
    return Body3(mass=mass)


def kinematic3() -> Body3:
    return Body3(kinematic=True)
