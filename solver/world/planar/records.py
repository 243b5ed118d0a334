"""What a 2D world is made of. A field without a note is as in the record's 3D form."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from ...algebra import checks
from ...algebra.arrays import Vector
from ...dynamics.body_settings import Body3
from ...dynamics.world_settings import Settings3
from ...shapes.collider import Collider3, ColliderSettings
from ...shapes.shapes2 import Shape2
from .conversion import (
    ORIGIN,
    lift,
    lift_angle,
    lift_spin,
    lower,
    lower_angle,
    planar_shape,
    recast,
)


@dataclass(frozen=True)
class Settings2:
    gravity: Vector = (0.0, Settings3.gravity[2])
    _: KW_ONLY
    substeps: int = Settings3.substeps
    iterations: int = Settings3.iterations
    sleep_time: float = Settings3.sleep_time
    sleep_threshold: float | None = None

    def lifted(self) -> Settings3:
        return recast(self, Settings3, gravity=lift(self.gravity, "gravity"))

    @classmethod
    def of(cls, settings: Settings3) -> Settings2:
        return recast(settings, cls, gravity=lower(settings.gravity))


@dataclass(frozen=True)
class Collider2(ColliderSettings):
    """A shape, placed in its body's frame, and its surface."""

    shape: Shape2
    offset: Vector = ORIGIN
    _: KW_ONLY
    rotation: float = 0.0
    surface_velocity: Vector = ORIGIN

    def lifted(self) -> Collider3:
        return recast(
            self,
            Collider3,
            shape=planar_shape(self.shape),
            offset=lift(self.offset, "offset"),
            surface_velocity=lift(self.surface_velocity, "surface_velocity"),
            rotation=lift_angle(self.rotation, "rotation"),
        )

    @classmethod
    def of(cls, collider: Collider3) -> Collider2:
        offset, rotation = lower(collider.offset), lower_angle(collider.rotation)
        running = lower(collider.surface_velocity)
        return recast(collider, cls, offset=offset, rotation=rotation, surface_velocity=running)


@dataclass(frozen=True)
class Body2:
    """How an entity moves. One without a body, or with a mass of zero, is static."""

    mass: float | None = None
    """In kg; None takes it from `density` and the collider's area."""
    _: KW_ONLY
    density: float = Body3.density
    """In kg/m²."""
    velocity: Vector = ORIGIN
    angular_velocity: float = 0.0
    """Anticlockwise, in rad/s."""
    linear_damping: float = 0.0
    angular_damping: float = 0.0
    gravity_scale: float = 1.0
    buoyancy: float = 1.0
    kinematic: bool = False
    center_of_mass: Vector | None = None
    inertia: float | None = None
    """About the centre of mass, in kg m². None is the collider's."""
    lock_rotation: bool = False
    lock_linear: tuple[bool, bool] = (False, False)
    ccd: bool = True
    start_asleep: bool = False
    frozen: bool = False
    wait_for_trigger: bool = False

    def lifted(self) -> Body3:
        centre, inertia = self.center_of_mass, self.inertia
        return recast(
            self,
            Body3,
            velocity=lift(self.velocity, "velocity"),
            angular_velocity=lift_spin(self.angular_velocity, "angular_velocity"),
            center_of_mass=None if centre is None else lift(centre, "center_of_mass"),
            inertia=None if inertia is None else (checks.positive(inertia, "inertia"),) * 3,
            lock_linear=lift_locks(self.lock_linear),
            gyroscopic=False,
        )

    @classmethod
    def of(cls, body: Body3) -> Body2:
        centre, moments = body.center_of_mass, body.inertia
        return recast(
            body,
            cls,
            velocity=lower(body.velocity),
            angular_velocity=body.angular_velocity[2],
            center_of_mass=None if centre is None else lower(centre),
            inertia=moments[2] if isinstance(moments, tuple) else None,
            lock_linear=body.lock_linear[:2],
        )


def lift_collider(collider: Collider2 | None) -> Collider3 | None:
    return None if collider is None else checks.expect(collider, Collider2, "the collider").lifted()


def lift_locks(locks: tuple[bool, bool]) -> tuple[bool, bool, bool]:
    x, y, _ = lift(locks, "lock_linear")
    return bool(x), bool(y), False


def dynamic2(mass: float) -> Body2:
    return Body2(mass=mass)


def kinematic2() -> Body2:
    return Body2(kinematic=True)
