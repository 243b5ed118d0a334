"""The joint whose six degrees of freedom are each locked, limited or free."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from enum import IntEnum

from ..algebra import checks
from ..algebra.arrays import IDENTITY, Floats, Quaternion
from ..algebra.errors import PhysicsError
from . import rows
from .joint import Joint3, Start, frames_from_a
from .rows import Row


class DofMode(IntEnum):
    LOCKED = 0
    LIMITED = 1
    FREE = 2


_MODES = tuple(DofMode)
_LOCKS = rows.locks(*rows.OFFSETS, *rows.TILTS)


@dataclass(frozen=True, kw_only=True)
class SixDofJoint3(Joint3):
    """Each list runs along X, Y, Z and then about X, Y, Z, in metres and radians.

    A list may be short: missing modes are locked and missing numbers are zero.
    """

    frame: Quaternion = IDENTITY
    """The joint's axes in A's frame."""
    dof: Sequence[DofMode] = ()
    lower: Sequence[float] = ()
    """Read only where the mode is LIMITED."""
    upper: Sequence[float] = ()
    stiffness: Sequence[float] = ()
    """Of springs towards zero, in N/m and N m/rad."""
    damping: Sequence[float] = ()
    motor_axis: int = 0
    """The place, in those lists, of the degree that the motor drives unless it is locked."""
    motor_speed: float = 0.0
    """In m/s or rad/s. With a target it is the top speed, and zero sets none."""
    max_motor_force: float = 0.0
    """In N or N m; zero is no motor."""
    motor_target: float | None = None
    """A travel or an angle to go to and hold."""

    def frames(self, rest: Floats) -> tuple[Floats, Floats]:
        return frames_from_a(checks.quaternion(self.frame, "frame"), rest)

    def rows(self, start: Start) -> list[Row]:
        modes, lower, upper, stiffness, damping = (
            _six(getattr(self, name), name)
            for name in ("dof", "lower", "upper", "stiffness", "damping")
        )
        moving = rows.OFFSETS + rows.TURNS
        if self.motor_axis not in range(6):
            raise PhysicsError(f"motor_axis is {self.motor_axis!r}, and must be from 0 to 5")
        driven = rows.OFFSETS + rows.SPINS if self.motor_target is None else moving
        result: list[Row] = []
        for axis, mode in enumerate(modes):
            if mode not in _MODES:
                raise PhysicsError(f"dof holds {mode!r}, which is not a DofMode")
            if mode == DofMode.LOCKED:
                result.append(_LOCKS[axis])
                continue
            if mode == DofMode.LIMITED:
                result += rows.limits(moving[axis], lower[axis], upper[axis])
            result += rows.spring(moving[axis], 0.0, stiffness[axis], damping[axis])
            result += rows.friction(self.friction, (rows.OFFSETS + rows.SPINS)[axis])
            if axis == self.motor_axis:
                result += rows.motor(
                    driven[axis], self.motor_speed, self.max_motor_force, self.motor_target
                )
        return result


def _six(values: Sequence[float], what: str) -> list[float]:
    if not isinstance(values, Sized):
        raise PhysicsError(f"{what} must be a list, with an entry for each degree")
    if len(values) > 6:
        raise PhysicsError(f"{what} has {len(values)} entries, and a joint has six degrees")
    return [*values, *[0] * (6 - len(values))]
