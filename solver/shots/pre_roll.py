"""Let a shot's first frame settle before time starts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..dynamics.bodies import Mode
from ..joints.rows import Role
from ..rigs.vehicles.fleet import Fleet
from ..world.registry import Registry

_JUST_BEGUN = 1e-12
"""A time of zero would mean that the world is still being set up."""


@contextmanager
def held_back(registry: Registry) -> Iterator[None]:
    """Meanwhile motors stand, vehicles are parked, and what starts with a velocity waits."""
    stage = registry.stage
    bodies, blocks = stage.bodies, stage.joint_blocks
    velocity, speeds = bodies.velocity.copy(), blocks.numbers[1].copy()
    thrown = velocity.any(0) & (bodies.mode == Mode.DYNAMIC) & (bodies.figure < 0)
    moving, was_awake, motors = velocity.any(0), bodies.awake.copy(), blocks.role == Role.MOTOR
    bodies.velocity[:], blocks.numbers[1][motors] = 0.0, 0.0
    bodies.waiting[thrown], bodies.awake[thrown] = True, False
    with _parked(registry):
        yield
    blocks.numbers[1][motors] = speeds[motors]
    bodies.velocity[:, moving], bodies.waiting[thrown] = velocity[:, moving], False
    bodies.awake[thrown] = was_awake[thrown]
    bodies.wake(stage.joints.bodies[:, blocks.joint[blocks.is_driving()]].ravel())
    bodies.wake((moving & was_awake).nonzero()[0])
    stage.time = _JUST_BEGUN
    stage.changed()


@contextmanager
def _parked(registry: Registry) -> Iterator[None]:
    fleet = registry.rigs.get(Fleet)
    if not isinstance(fleet, Fleet):
        yield
        return
    cars = fleet.cars
    kept = {name: getattr(cars, name).copy() for name in ("throttle", "brake", "follow_path")}
    cars.throttle[:], cars.brake[:], cars.follow_path[:], cars.started[:] = 0.0, 1.0, False, True
    yield
    vars(cars).update(kept, started=np.zeros_like(cars.started))
    registry.stage.bodies.wake(cars.chassis[: cars.count])
