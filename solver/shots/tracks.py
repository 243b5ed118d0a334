"""Play a shot's keyed settings into a world."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..algebra import checks
from ..algebra.arrays import Floats
from ..algebra.checks import PhysicsError, naming
from ..rigs.vehicles.vehicle import CONTROLS, Vehicle3
from ..world.entity import Entity
from ..world.joint import Joint
from ..world.world3 import World3
from .shot import Shot, Track


def _wake(entity: Entity, wanted: bool) -> None:
    if wanted:
        entity.wake()


_LOADS: dict[str, Callable[[Entity, Any], None]] = {
    "force": Entity.add_force,
    "torque": Entity.add_torque,
    "wake": _wake,
}
_KICKS = {"impulse": Entity.add_impulse, "angular_impulse": Entity.add_angular_impulse}
_BODY_SETTINGS = (
    *("gravity_scale", "linear_damping", "angular_damping"),
    *("friction", "restitution", "rolling_resistance", "collides", "frozen", "present"),
)
_KEYABLE = {"world": ("gravity",), "body": (*_LOADS, *_KICKS, *_BODY_SETTINGS), "vehicle": CONTROLS}
_FLAGS = ("frozen", "collides", "present", "wake", "enabled", "collide", "follow_path")


class _Channel:
    def __init__(self, track: Track, subject: Any, frames: int) -> None:
        self.setting, self.subject = track.setting, subject
        with naming("World" if isinstance(subject, World3) else subject.label):
            if track.setting not in _KEYABLE.get(track.target, (track.setting,)):
                raise PhysicsError(f"{track.setting} cannot be keyed")
            shape = (frames, -1) if np.ndim(track.values) == 2 else (frames,)
            self.values = checks.finite_array(track.values, f"the keyed {track.setting}", shape)
        flat = self.values.reshape(frames, -1)
        if track.setting in _LOADS | _KICKS:
            busy = flat.any(1)
            self.busy = busy | np.append(busy[1:], False)
        else:
            changes = (flat[1:] != flat[:-1]).any(1)
            self.busy = np.append(True, changes) | np.append(changes, False)
        self.applied: Any = None

    def at(self, frame: int, share: float) -> Any:
        now, following = self.values[frame], self.values[min(frame + 1, len(self.values) - 1)]
        if self.setting in _FLAGS:
            return bool(now)
        return (now + share * (following - now)).tolist()


class Tracks:
    def __init__(self, shot: Shot, world: World3, vehicles: list[Vehicle3]) -> None:
        self.channels = [
            _Channel(track, _subject(track, world, vehicles), shot.frame_count)
            for track in shot.tracks
        ]
        self.busy: Floats = np.array([channel.busy for channel in self.channels]).reshape(
            -1, shot.frame_count
        )
        self.last_frame = -1

    def apply_settings(self) -> None:
        """Those of the first frame, without its forces and kicks."""
        self.apply(0.0, pushing=False)
        self.last_frame = -1

    def apply(self, position: float, *, pushing: bool = True) -> None:
        """Set everything for the tick whose middle is on that frame. Idle channels cost nothing."""
        if not self.channels:
            return
        frame = min(int(position), self.busy.shape[1] - 1)
        entered = slice(self.last_frame + 1, frame + 1)
        self.last_frame = frame
        joint_changes: dict[Joint, dict[str, Any]] = {}
        pushes: list[tuple[Callable[[Entity, Any], None], Entity, Any]] = []
        for index in (self.busy[:, frame] | self.busy[:, entered].any(1)).nonzero()[0]:
            channel = self.channels[index]
            subject, setting = channel.subject, channel.setting
            value = channel.at(frame, position - frame)
            if setting in _KICKS:
                pushes.append((_KICKS[setting], subject, channel.values[entered].sum(0)))
            elif setting in _LOADS:
                pushes.append((_LOADS[setting], subject, value))
            elif value != channel.applied:
                channel.applied = value
                if isinstance(subject, Joint):  # Both limits must move together.
                    joint_changes.setdefault(subject, {})[setting] = value
                else:
                    setattr(subject, setting, value)
        for joint, changes in joint_changes.items():
            joint.set(**changes)
        # Last, so that a body thawed on this frame feels them.
        for push, entity, value in pushes if pushing else ():
            push(entity, value)


def _subject(track: Track, world: World3, vehicles: list[Vehicle3]) -> Any:
    if track.target == "world":
        return world
    lists: dict[str, Any] = {"body": world._entities, "joint": world._joints, "vehicle": vehicles}
    items = lists.get(track.target, ())
    if not 0 <= track.index < len(items):
        raise PhysicsError(
            f"A track keys {track.setting} on {track.target} {track.index}, which does not exist"
        )
    return items[track.index]
