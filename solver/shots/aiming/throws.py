"""Which of a shot's settings throw a body, and the shot with other values for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...algebra.arrays import Floats
from ...algebra.errors import PhysicsError
from ...world.body_arrays import BodyProperties
from ..shot import Rig, Shot, ShotVehicle, Track
from .records import Throw

_STEERING = 0.02
"""Of full lock: the change that counts as much as 1 m/s."""
_IN_METRES = ("velocity", "start_speed", "speed")


class Knob(NamedTuple):
    """A throw that a search may change."""

    throw: Throw
    rates: Floats
    """How much each of its numbers changes for 1 m/s. Zero for those that must stay."""

    def turned(self, speeds: Floats, metres: float) -> Throw:
        """Its value is one that Blender can hold, in a unit that is that many metres long."""
        unit = metres if self.throw.setting in _IN_METRES else 1.0
        value = ((self.throw.value + speeds * self.rates) / unit).astype(np.float32)
        if self.throw.setting == "steering":
            value = value.clip(-1, 1)
        return replace(self.throw, value=tuple((value.astype(float) * unit).tolist()))


def rig_of(shot: Shot, body: int) -> Rig | None:
    return next((rig for rig in shot.rigs if any(each.body == body for each in rig.limbs)), None)


def vehicle_of(shot: Shot, body: int) -> ShotVehicle | None:
    return next((each for each in shot.vehicles if each.chassis == body), None)


def members_of(shot: Shot, body: int) -> list[int]:
    if rig := rig_of(shot, body):
        return [each.body for each in rig.limbs]
    vehicle: Any = vehicle_of(shot, body)
    return [body, *(each.body for each in (vehicle.wheels if vehicle else ()))]


def knobs_of(shot: Shot, body: int, bodies: BodyProperties) -> list[Knob]:
    """Its first keyed push, or one where its animation lets it go, or else how it starts."""
    if vehicle := vehicle_of(shot, body):
        return _vehicle_knobs(shot, vehicle)
    members, own = members_of(shot, body), shot.bodies[body].body
    if own is None or own.kinematic or own.mass == 0:
        raise PhysicsError("it is not simulated, so it cannot be thrown")
    release, reach = _release_of(shot, body), bodies.reach[body]
    pushed = _pushes(shot, body, "impulse").any(1) | _pushes(shot, body, "angular_impulse").any(1)
    pushed[:release] = False
    linear, angular = bodies.free[:3, body], bodies.free[3:, body] / reach
    if release or pushed.any():
        frame = int(pushed.argmax()) if pushed.any() else release
        mass = float(bodies.mass[members].sum())
        rates = {"impulse": linear * mass, "angular_impulse": angular * 0.3 * mass * reach * reach}
        values = {name: _push_on(shot, body, name, frame) for name in rates}
    else:
        frame, rates = 0, {"velocity": linear, "angular_velocity": angular}
        values = {name: np.array(getattr(own, name), float) for name in rates}
    knobs = [
        Knob(Throw(body, name, frame, tuple(values[name].tolist())), rates[name]) for name in rates
    ]
    return knobs[:1] if rig_of(shot, body) else knobs


def _vehicle_knobs(shot: Shot, vehicle: ShotVehicle) -> list[Knob]:
    index = shot.vehicles.index(vehicle)
    keyed = {
        each.setting for each in shot.tracks if (each.target, each.index) == ("vehicle", index)
    }
    if vehicle.route is not None and vehicle.follow_path:
        if "speed" in keyed or (vehicle.marks is not None and len(vehicle.marks)):
            raise PhysicsError("its speed is keyed, so there is none to change")
        values = {"speed": (vehicle.speed, 1.0)}
    else:
        values = {"start_speed": (vehicle.spec.start_speed, 1.0)}
        if "steering" not in keyed and shot.plane is None:
            values["steering"] = vehicle.steering, _STEERING
    return [
        Knob(Throw(vehicle.chassis, name, 0, (value,)), np.array([rate]))
        for name, (value, rate) in values.items()
    ]


def _release_of(shot: Shot, body: int) -> int:
    """The frame on which a push first acts on it."""
    motion = shot.bodies[body].motion
    if rig := rig_of(shot, body):
        follow = next(each.follow for each in rig.limbs if each.body == body)
        is_free = np.broadcast_to(follow, shot.frame_count) < 0.5
    elif motion is None:
        return 0
    else:
        is_free = (
            np.zeros(1, bool) if motion.followed is None else ~np.asarray(motion.followed, bool)
        )
    if not is_free.any():
        raise PhysicsError("it follows its animation to the end, so it cannot be thrown")
    return int(is_free.argmax())


def _track_of(shot: Shot, body: int, setting: str) -> Track | None:
    wanted = "body", body, setting
    return next((t for t in shot.tracks if (t.target, t.index, t.setting) == wanted), None)


def _pushes(shot: Shot, body: int, setting: str) -> Floats:
    """(frames, 3): on all its members."""
    tracks = (_track_of(shot, each, setting) for each in members_of(shot, body))
    return sum(
        (np.asarray(each.values) for each in tracks if each), np.zeros((shot.frame_count, 3))
    )


def _shares(shot: Shot, body: int) -> dict[int, float]:
    """Of an impulse, for each of its members."""
    members = members_of(shot, body)
    bodies: list[Any] = [shot.bodies[each].body for each in members]
    masses = np.array([each.mass or 1.0 for each in bodies])
    return dict(zip(members, (masses / masses.sum()).tolist(), strict=True))


def _push_on(shot: Shot, body: int, setting: str, frame: int) -> Floats:
    """That on the whole. A blow to one limb is left as it is."""
    each_own = [
        (np.asarray(track.values[frame]) if (track := _track_of(shot, member, setting)) else 0)
        * np.ones(3)
        / share
        for member, share in _shares(shot, body).items()
    ]
    middle = np.sort(each_own, 0)[len(each_own) // 2]
    return middle.astype(np.float32).astype(float) if len(each_own) > 1 else middle


def with_throws(shot: Shot, throws: Sequence[Throw]) -> Shot:
    """The shot that is given is left as it is."""
    shot = replace(shot, bodies=[*shot.bodies], tracks=[*shot.tracks], vehicles=[*shot.vehicles])
    for throw in throws:
        if vehicle := vehicle_of(shot, throw.body):
            shot.vehicles[shot.vehicles.index(vehicle)] = _driven(vehicle, throw)
        elif throw.setting.endswith("impulse"):
            _set_push(shot, throw)
        else:
            for member in members_of(shot, throw.body):
                entry: Any = shot.bodies[member]
                body = replace(entry.body, **{throw.setting: throw.value})
                shot.bodies[member] = replace(entry, body=body)
    return shot


def _driven(vehicle: ShotVehicle, throw: Throw) -> ShotVehicle:
    changes: dict[str, Any] = {throw.setting: throw.value[0]}
    starts_at_speed = throw.setting == "speed" and vehicle.route and vehicle.route.limits_start
    if throw.setting == "start_speed" or starts_at_speed:
        changes["spec"] = replace(vehicle.spec, start_speed=throw.value[0])
        changes.pop("start_speed", None)
    return replace(vehicle, **changes)


def _set_push(shot: Shot, throw: Throw) -> None:
    before = _push_on(shot, throw.body, throw.setting, throw.frame)
    for member, share in _shares(shot, throw.body).items():
        values = np.zeros((shot.frame_count, 3))
        if track := _track_of(shot, member, throw.setting):
            values += track.values
            shot.tracks.remove(track)
        values[throw.frame] = values[throw.frame] - share * before + share * np.array(throw.value)
        shot.tracks.append(Track("body", member, throw.setting, values))
