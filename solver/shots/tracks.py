"""Check a shot's keyed settings, and lay them out for playing."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from ..algebra import checks
from ..algebra.arrays import Floats
from ..algebra.errors import PhysicsError, naming
from ..controllers.tracks import Keys, Setting
from ..rigs.vehicles.vehicle import CONTROLS, Vehicle3
from ..world.entity import Entity
from ..world.entity_definition import check_behaviour, check_surface
from ..world.glue import MORTAR, checked_strengths
from ..world.joint import Joint
from ..world.joint_tables import write_rows
from ..world.world3 import World3
from .shot import Shot, Track

_VECTORS = ("gravity", "force", "torque", "impulse", "angular_impulse", "surface_velocity")
_OF_BODY = ("gravity_scale", "linear_damping", "angular_damping")
_OF_COLLIDER = ("friction", "restitution", "rolling_resistance", "collides")
_KEYABLE = {
    "world": _VECTORS[:1],
    "body": (*_VECTORS[1:], *_OF_BODY, *_OF_COLLIDER, "frozen", "present", "wake"),
    "vehicle": CONTROLS,
}
_FLAGS = ("frozen", "collides", "present", "wake", "enabled", "collide", "follow_path")
_LENGTHS = "length", "rest_length", "min", "max"
_INSIDE = 1e-9
"""Of a frame. On the frame itself a joint may have other rows, as when its motor is just off."""


def add_tracks(shot: Shot, world: World3, vehicles: list[Vehicle3], keys: Keys) -> dict[Track, int]:
    """Returns where each track begins among the keys' values, unless it is a joint's."""
    firsts = {}
    subjects: dict[str, Any] = {"body": world.entities, "joint": world.joints, "vehicle": vehicles}
    channels, of_joints = [], defaultdict[Joint, dict[str, Floats]](dict)
    for track in shot.tracks:
        subject = _subject(track, world, subjects)
        name = getattr(subject.chassis if isinstance(subject, Vehicle3) else subject, "name", None)
        with naming("World" if isinstance(subject, World3) else subject.label, name):
            values = _checked(track, subject, shot.frame_count)
        if isinstance(subject, Joint):
            of_joints[subject][track.setting] = values
        else:
            channels.append((Setting[track.setting.upper()], track, values))
    for setting, track, values in sorted(channels, key=lambda each: each[0] >= Setting.FORCE):
        channel = keys.channels.append()
        channel.setting, channel.index, channel.is_flag = (
            setting,
            0 if track.target == "world" else track.index,
            track.setting in _FLAGS,
        )
        channel.first = firsts[track] = keys.values.extend(
            values if values.ndim > 1 else np.outer(values, (1, 0, 0))
        )
    for joint, tracks in of_joints.items():
        with naming(joint.label, joint.name):
            _add_joint_keys(keys, joint, tracks, shot.frame_count)
    return firsts


def _subject(track: Track, world: World3, subjects: dict[str, Any]) -> Any:
    if track.target == "world":
        return world
    items = subjects.get(track.target, ())
    if not 0 <= track.index < len(items):
        raise PhysicsError(
            f"A track keys {track.setting} on {track.target} {track.index}, which does not exist"
        )
    return items[track.index]


def _checked(track: Track, subject: Any, frames: int) -> Floats:
    setting = track.setting
    if setting not in _KEYABLE.get(track.target, (setting,)):
        raise PhysicsError(f"{setting} cannot be keyed")
    shape = (frames, 3) if setting in _VECTORS else (frames,)
    if isinstance(subject, Joint) and np.ndim(track.values) == 2:
        shape = frames, -1
    # A load that is too much names its body and frame. The rest are checked below, or with rows.
    most = checks.FARTHEST if setting == "gravity" else checks.ANY
    values = checks.finite_array(track.values, f"the keyed {setting}", shape, most)
    for extreme in (values.min(), values.max()):
        if isinstance(subject, Vehicle3):
            checks.number(extreme, setting, *vars(Vehicle3)[setting].range)
        elif isinstance(subject, Entity) and setting == "surface_velocity":
            checks.signed(extreme, setting)
        elif isinstance(subject, Entity) and setting in _OF_BODY:
            check_behaviour(replace(subject.body, **{setting: extreme}))
        elif isinstance(subject, Entity) and setting in _OF_COLLIDER:
            if subject.collider is None:
                raise PhysicsError("it has no collider")
            check_surface(replace(subject.collider, **{setting: extreme}))
    return values


def _add_joint_keys(keys: Keys, joint: Joint, tracks: dict[str, Floats], frames: int) -> None:
    """A joint's record knows its rows, so those are worked out for both ends of every frame."""
    made = {}

    def key_at(frame: int, share: float) -> tuple[int, list[Any]]:
        settings = {}
        for name, values in tracks.items():
            now, then = values[frame], values[min(frame + 1, frames - 1)]
            settings[name] = bool(now) if name in _FLAGS else (now + share * (then - now)).tolist()
        if (text := repr(settings)) not in made:
            key = keys.joint_keys.append()
            rows = joint.rows_with(settings, key.settings)
            key.first_row, key.row_count = len(keys.joint_rows), len(rows)
            write_rows(keys.joint_rows, rows)
            made[text] = len(keys.joint_keys) - 1, [row[:2] for row in rows]
        return made[text]

    channel = keys.joints.append()
    channel.joint, channel.first = joint.index, len(keys.spans)
    channel.grab.is_wanted = bool(joint.record.grabs) and joint.record.CAN_GRAB
    lengths = [getattr(joint.record, name, None) for name in _LENGTHS]
    given = [each for each in lengths if each is not None]
    is_as_found = not given or np.isclose(given, joint.distance, 1e-4, 0).any()
    if is_as_found and tracks.keys().isdisjoint(_LENGTHS):
        channel.grab.start_length = joint.distance
    flat = np.column_stack(list(tracks.values()))
    changes = np.append((flat[1:] != flat[:-1]).any(1), False)
    spans = np.zeros((frames, 2), int)
    is_busy = changes | np.append(True, changes[:-1])
    for frame in is_busy.nonzero()[0].tolist():
        start, kinds = key_at(frame, _INSIDE)
        end, later_kinds = key_at(frame, 1 - _INSIDE)
        spans[frame] = (start, end) if kinds == later_kinds else key_at(frame, 0.5)[0]
    keys.spans.extend(spans[np.maximum.accumulate(np.arange(frames) * is_busy)].ravel())


def add_glue(shot: Shot, world: World3, keys: Keys) -> None:
    """A frame's strength holds until the next frame."""
    for glue in shot.glues:
        given = MORTAR if glue.strength is None else glue.strength
        holds = glue.strength is None if glue.holds_weight is None else glue.holds_weight
        strengths = checked_strengths(given, (shot.frame_count, len(glue.bodies)))
        bonding = world.glue(
            glue.bodies,
            strengths[0],
            gap=glue.gap,
            ductility=glue.ductility,
            holds_weight=holds,
        )
        if (strengths != strengths[0]).any():
            channel = keys.glues.append()
            channel.first_bond, channel.end_bond = bonding.bond_range.start, bonding.bond_range.stop
            channel.first = keys.strengths.extend(bonding.by_bond(strengths).ravel())
