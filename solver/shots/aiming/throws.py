"""Which of a shot's settings throw a body, and the shot with other values for them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats
from ...algebra.errors import PhysicsError
from ...world.body_arrays import BodyProperties
from ..run import Run
from ..shot import Rig, Shot, ShotVehicle, Track
from .records import Throw

_STEERING = 0.02
"""Of full lock: the change that counts as much as 1 m/s."""
IN_METRES = ("velocity", "start_speed", "speed")
"""The settings that Blender holds in the scene's unit of length."""


class Knob(NamedTuple):
    """A throw that a search may change."""

    throw: Throw
    rates: Floats
    """How much each of its numbers changes for 1 m/s. Zero for those that must stay."""

    @property
    def speed(self) -> float:
        """That which its own value gives, in m/s."""
        is_free = self.rates != 0
        return math.hypot(*np.array(self.throw.value)[is_free] / self.rates[is_free])

    def turned(self, speeds: Floats, metres: float) -> Throw:
        """Its value is one that Blender can hold, in a unit that is that many metres long."""
        unit = metres if self.throw.setting in IN_METRES else 1.0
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
    pushed[: release or 0] = False
    linear, angular = bodies.free[:3, body], bodies.free[3:, body] / reach
    if release is not None or pushed.any():
        frame = int(pushed.argmax()) if pushed.any() else release or 0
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
    follows = vehicle.route is not None and vehicle.follow_path
    if follows or (vehicle.route is not None and vehicle.route.limits_start):
        if "speed" in keyed or (vehicle.marks is not None and len(vehicle.marks)):
            raise PhysicsError("its speed is keyed, so there is none to change")
        values = {"speed": (vehicle.speed, 1.0)}
    else:
        values = {"start_speed": (vehicle.spec.start_speed, 1.0)}
    if not follows and "steering" not in keyed and shot.plane is None:
        values["steering"] = vehicle.steering, _STEERING
    return [
        Knob(Throw(vehicle.chassis, name, 0, (value,)), np.array([rate]))
        for name, (value, rate) in values.items()
    ]


def _release_of(shot: Shot, body: int) -> int | None:
    """The frame on which a push first acts on it in full. None if it starts free."""
    motion = shot.bodies[body].motion
    if rig := rig_of(shot, body):
        follow = next(each.follow for each in rig.limbs if each.body == body)
    elif motion is None:
        return None
    else:
        follow = 1.0 if motion.followed is None else motion.followed
    shares = np.broadcast_to(np.asarray(follow, float), shot.frame_count)
    is_free = (shares < 0.5) & (np.diff(shares, append=1) >= 0)
    if not is_free.any():
        raise PhysicsError("it follows its animation to the end, so it cannot be thrown")
    # A body is let go on the last frame that it follows, and a rig's Follow fades to the next.
    return None if is_free[0] else int(is_free.argmax()) - (rig is None)


def _track_of(shot: Shot, body: int, setting: str) -> Track | None:
    wanted = "body", body, setting
    return next((t for t in shot.tracks if (t.target, t.index, t.setting) == wanted), None)


def _pushes(shot: Shot, body: int, setting: str) -> Floats:
    """(frames, 3): on all its members."""
    tracks = (_track_of(shot, each, setting) for each in members_of(shot, body))
    return sum(
        (np.asarray(each.values) for each in tracks if each), np.zeros((shot.frame_count, 3))
    )


def impulse_shares(shot: Shot, body: int) -> dict[int, float]:
    """By mass, for each of its members."""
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
        for member, share in impulse_shares(shot, body).items()
    ]
    middle = np.sort(each_own, 0)[len(each_own) // 2]
    return middle.astype(np.float32).astype(float) if len(each_own) > 1 else middle


def with_throws(shot: Shot, throws: Sequence[Throw]) -> Shot:
    """The shot that is given is left as it is."""
    shot = replace(shot, bodies=[*shot.bodies], tracks=[*shot.tracks], vehicles=[*shot.vehicles])
    # Vehicles first, since cargo that is thrown as well has a velocity of its own.
    for throw in sorted(throws, key=lambda each: vehicle_of(shot, each.body) is None):
        if vehicle := vehicle_of(shot, throw.body):
            _set_control(shot, vehicle, throw)
        elif throw.setting.endswith("impulse"):
            _set_push(shot, throw)
        else:
            for member in members_of(shot, throw.body):
                _set_start(shot, member, throw.setting, throw.value)
    return shot


def _set_start(shot: Shot, body: int, setting: str, value: Any) -> None:
    entry: Any = shot.bodies[body]
    kind: Any = np.array if isinstance(getattr(entry.body, setting), np.ndarray) else tuple
    shot.bodies[body] = replace(entry, body=replace(entry.body, **{setting: kind(value)}))


def heading_of(shot: Shot, vehicle: ShotVehicle) -> Floats:
    """The way that it faces at the start."""
    turn = np.array(shot.bodies[vehicle.chassis].rotation, float)
    return rotations.rotate(turn, np.array(vehicle.spec.forward, float))


def _set_control(shot: Shot, vehicle: ShotVehicle, throw: Throw) -> None:
    changes: dict[str, Any] = {throw.setting: throw.value[0]}
    starts_at_speed = throw.setting == "speed" and vehicle.route and vehicle.route.limits_start
    if throw.setting == "start_speed" or starts_at_speed:
        changes["spec"] = replace(vehicle.spec, start_speed=throw.value[0])
        changes.pop("start_speed", None)
        _speed_cargo(shot, vehicle.spec.start_speed, throw.value[0])
    shot.vehicles[shot.vehicles.index(vehicle)] = replace(vehicle, **changes)


def _speed_cargo(shot: Shot, before: float, speed: float) -> None:
    """Cargo is known by having the very velocity of a vehicle, which may be a trailer."""
    for heading in [heading_of(shot, each) for each in shot.vehicles if before]:
        carried = (heading * before).tolist()
        for index, each in enumerate(shot.bodies):
            if each.body is not None and list(each.body.velocity) == carried:
                _set_start(shot, index, "velocity", heading * speed)


def _set_push(shot: Shot, throw: Throw) -> None:
    before = _push_on(shot, throw.body, throw.setting, throw.frame)
    for member, share in impulse_shares(shot, throw.body).items():
        values, place = np.zeros((shot.frame_count, 3)), len(shot.tracks)
        if track := _track_of(shot, member, throw.setting):
            values += track.values
            place = shot.tracks.index(track)
        # A blow that Blender holds must come out of the sum without rounding.
        blow = values[throw.frame] - share * before
        held = blow.astype(np.float32).astype(float)
        blow = np.where(held + share * before == values[throw.frame], held, blow)
        values[throw.frame] = blow + share * np.array(throw.value)
        shot.tracks[place : place + 1] = [Track("body", member, throw.setting, values)]


def throws_of(shot: Shot, bodies: Iterable[int]) -> list[Throw]:
    """What a search could change, of those that can be thrown. A rig counts once."""
    properties, found, seen = Run(shot).first_frame().body_properties(), [], set[int]()
    for body in bodies:
        if body not in seen:
            seen.update(members_of(shot, body))
            with suppress(PhysicsError):
                found += [knob.throw for knob in knobs_of(shot, body, properties)]
    return found


def in_plain_order(shot: Shot) -> Shot:
    """One that plays the same, and has the same digest however it came by its pushes."""
    tracks = [
        replace(each, values=np.asarray(each.values) + 0.0)
        for each in sorted(shot.tracks, key=lambda each: (each.target, each.index, each.setting))
        if not each.setting.endswith("impulse") or np.any(each.values)
    ]
    return replace(shot, tracks=tracks)
