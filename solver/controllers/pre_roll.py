"""Let a shot's first frame settle before time starts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ..dynamics.bodies import wake
from ..dynamics.joint_rows import is_driving
from ..dynamics.state import Mode
from ..joints.rows import Role
from .tick import Core

_JUST_BEGUN = 1e-12
"""A time of zero would mean that the world is still being set up."""


@contextmanager
def pre_rolling(core: Core) -> Iterator[None]:
    """Meanwhile motors stand, vehicles are parked, and what starts with a velocity waits."""
    state = core.state
    velocity, waiting, awake = map(state.bodies.column, ("velocity", "waiting", "awake"))
    speeds = state.joint_rows.column("speed")
    motors = state.joint_rows.column("role") == Role.MOTOR
    start = velocity.copy()
    kept_speeds = speeds[motors]
    was_awake = awake.copy()
    moving = velocity.any(0)
    thrown = (
        moving & (state.bodies.column("mode") == Mode.DYNAMIC) & (state.bodies.column("family") < 0)
    )
    velocity[:], speeds[motors], waiting[thrown], awake[thrown] = 0.0, 0.0, True, False
    with _parked(core):
        yield
    speeds[motors], velocity[:, moving], waiting[thrown] = kept_speeds, start[:, moving], False
    state.bodies.column("revision")[thrown] += 1
    for joint in (state.joints[index] for index in range(len(state.joints))):
        if joint.settings.enabled and is_driving(state, joint):
            wake(state, joint.a)
            wake(state, joint.b)
    for index in (moving & was_awake).nonzero()[0]:
        wake(state, index)
    state.time, state.stale = _JUST_BEGUN, True
    # Of its events only the breaks are kept, as of the start.
    state.events.touches.clear()
    state.events.overlaps.clear()
    state.events.breaks.column("time")[:] = core.glue.cracks.column("time")[:] = 0.0
    state.events.reports_overlaps = True


@contextmanager
def _parked(core: Core) -> Iterator[None]:
    cars = core.fleet.cars
    kept = {
        name: cars.column(name).copy() for name in ("throttle", "brake", "follow_path", "started")
    }
    for name, value in zip(kept, (0.0, 1.0, False, True), strict=True):
        cars.column(name)[:] = value
    yield
    for name, values in kept.items():
        cars.column(name)[:] = values
    for chassis in cars.column("chassis"):
        wake(core.state, chassis)
