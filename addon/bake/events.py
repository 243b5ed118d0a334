"""A bake's events, as one table. The report, the markers and the event files all read its rows.

`frame` is the first that shows the event, and `time` is in seconds of playback from the bake's
first frame.
"""

import base64
import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...solver import Recording, Shot
from ...solver.algebra.arrays import Flags, Floats, Ints
from ...solver.world.entity_definition import EntityDefinition
from ..blender import matrices
from ..blender.time_map import TimeMap
from ..capture.shot_builder import ShotBuilder
from ..properties.access import tumble_of

KINDS = ("impact", "trigger", "break", "crack")
IMPACT, TRIGGER, BREAK, CRACK = range(4)
_HEAD = [("kind", "u1"), ("frame", "<i4"), ("a", "<i4"), ("b", "<i4"), ("time", "<f8")]
_SHAPES = {"point": (3,), "normal": (3,), "speed": (), "impulse": (), "force": (), "torque": ()}
_ROW = np.dtype([*_HEAD, *((name, "f8", size) for name, size in _SHAPES.items()), ("depth", "f8")])
_STORED_ROW = np.dtype([*_HEAD, *((name, "<f4", size) for name, size in _SHAPES.items())])
_OBJECT_FIELDS = {"a": "a", "b": "b", "trigger": "a", "other": "b", "joint": "a"}
_BONE_FIELDS = {"bone_a": "a", "bone_b": "b", "bone": "b"}
_MOST_IMPACTS = 100_000
"""The hardest are stored. More would only make the file and each undo step heavy."""


class Impact(NamedTuple):
    """Two bodies began to touch."""

    frame: int
    time: float
    a: str
    b: str
    point: tuple[float, float, float]
    """In world space and scene units."""
    normal: tuple[float, float, float]
    """From a to b."""
    depth: float
    """In scene units."""
    impulse: float
    """In N s."""
    bone_a: str
    """Empty unless `a` is a ragdoll."""
    bone_b: str


class TriggerEntry(NamedTuple):
    frame: int
    time: float
    trigger: str
    other: str
    bone: str
    """Empty unless `other` is a ragdoll."""


class Break(NamedTuple):
    frame: int
    time: float
    joint: str
    force: float
    """In N."""
    torque: float
    """In N m."""


class Crack(NamedTuple):
    """The glue between two bodies gave way."""

    frame: int
    time: float
    a: str
    b: str
    point: tuple[float, float, float]
    """In world space and scene units."""
    force: float
    """In N."""
    torque: float
    """In N m."""


@dataclass(frozen=True, eq=False)
class EventTable:
    rows: Floats
    """Of `_ROW`, or of `_STORED_ROW` once a scene has kept them. Each kind is in order of time."""
    names: list[tuple[str, str]]
    """The object and bone that a row's `a` and `b` stand for."""
    first_frame: int
    frame_rate: float

    def column(self, field: str, rows: Floats) -> list[Any]:
        """Of some of its rows, as plain values, with names in place of indices."""
        if field in _OBJECT_FIELDS:
            return [self.names[index][0] for index in rows[_OBJECT_FIELDS[field]].tolist()]
        if field in _BONE_FIELDS:
            return [self.names[index][1] for index in rows[_BONE_FIELDS[field]].tolist()]
        values = rows[field].tolist()
        return list(map(tuple, values)) if rows[field].ndim > 1 else values

    def of_kind(self, kind: int, event: Any) -> list[Any]:
        """Each as an `event`, which is one of the named tuples above."""
        rows = self.rows[self.rows["kind"] == kind]
        return list(map(event, *(self.column(field, rows) for field in event._fields)))

    def faster_than(self, speed: float) -> Floats:
        """All rows but those of slower impacts."""
        return self.rows[(self.rows["kind"] != IMPACT) | (self.rows["speed"] >= speed)]

    def involving(self, objects: set[str]) -> Flags:
        named = np.array([name in objects for name, _ in self.names], bool)
        return named[self.rows["a"]] | named[self.rows["b"]]


def recorded_events(builder: ShotBuilder, recording: Recording) -> EventTable:
    samples, shot = builder.samples, builder.shot
    sources = recording.impacts, recording.entries, recording.breaks, recording.cracks
    impacts, entries, breaks, cracks = tables = [_as_type(each, _ROW) for each in sources]
    for kind, rows in enumerate(tables):
        rows["kind"] = kind
        rows["frame"], rows["time"] = event_moments(builder, recording, rows)
    impacts["speed"] = _impact_speeds(shot, recording, samples.index_of(impacts["frame"]))
    entries["a"], entries["b"] = recording.entries["trigger"], recording.entries["other"]
    entries["point"] = recording.positions[samples.index_of(entries["frame"]), entries["b"]]
    names = [(builder.name_of(index), node.bone) for index, node in enumerate(builder.nodes)]
    for row, index in zip(breaks, recording.breaks["joint"].tolist(), strict=True):
        joint: Any = shot.joints[index]
        row["a"] = row["b"] = len(names)
        names.append((builder.joint_placements[index].empty.name, ""))
        row["point"] = joint.anchor_a
        if joint.a is not None:
            before = int(row["time"] * shot.frame_rate), joint.a
            turn = matrices.from_quaternions(recording.rotations[before])
            row["point"] = recording.positions[before] + turn @ joint.anchor_a
    rows = np.concatenate([impacts, entries, cracks, breaks])
    rows["point"] /= samples.metres
    rows["depth"] /= samples.metres
    return EventTable(rows, names, samples.frames.start, shot.frame_rate / samples.steps)


def pack_events(
    scene: Scene, builder: ShotBuilder, table: EventTable, times: TimeMap | None = None
) -> str:
    """The text for the scene to keep. What the bake leaves alone keeps its earlier events, which
    are moved to the `times` of a retime."""
    rows, names = _as_type(table.rows, _STORED_ROW), table.names
    kept, impacts = np.ones(len(rows), bool), np.flatnonzero(rows["kind"] == IMPACT)
    kept[impacts[np.argsort(-rows["speed"][impacts], kind="stable")[_MOST_IMPACTS:]]] = False
    alone = {obj.name for obj in builder.led}
    baked = {builder.name_of(index) for index in range(len(builder.nodes)) if builder.moves(index)}
    baked -= alone
    rows = rows[kept & (table.involving(baked) | ~table.involving(alone))]
    world = tumble_of(scene)
    own_speed = world.retime.stash if world.retime.stash.is_set else world.output
    if alone and (earlier := _unpack(own_speed.events)):
        old = earlier.rows[earlier.involving(alone) & ~earlier.involving(baked)]
        old["a"] += len(names)
        old["b"] += len(names)
        frames = old["time"] * earlier.frame_rate + earlier.first_frame
        if times is not None:
            frames = times.shown_on(frames)
            old["frame"] = np.ceil(frames - 1e-6)
        old["time"] = (frames - table.first_frame) / table.frame_rate
        rows, names = np.concatenate([rows, old]), names + earlier.names
    return _pack(replace(table, rows=rows, names=names))


def keep_events(scene: Scene, objects: Iterable[Object]) -> None:
    """Drop those that are of none of these."""
    if table := stored_events(scene):
        rows = table.rows[table.involving({obj.name for obj in objects})]
        tumble_of(scene).output.events = _pack(replace(table, rows=rows))


def _pack(table: EventTable) -> str:
    rows, names = table.rows, table.names
    used, sides = np.unique([rows["a"], rows["b"]], return_inverse=True)
    rows["a"], rows["b"] = sides.reshape(2, -1)
    raw = rows[np.argsort(rows["time"], kind="stable")].tobytes()
    packed = base64.b64encode(zlib.compress(raw, 1)).decode()
    return json.dumps([packed, [names[each] for each in used], table.first_frame, table.frame_rate])


def stored_events(scene: Scene) -> EventTable | None:
    """In order of time. Damaged text counts as none."""
    return _unpack(tumble_of(scene).output.events)


def _unpack(text: str) -> EventTable | None:
    try:
        packed, pairs, first_frame, frame_rate = json.loads(text)
        most = 100 * _MOST_IMPACTS * _STORED_ROW.itemsize
        raw = zlib.decompressobj().decompress(base64.b64decode(packed), most)
        rows: Floats = np.frombuffer(raw, _STORED_ROW)
        names = [(str(name), str(bone)) for name, bone in pairs]
        table = EventTable(rows, names, int(first_frame), float(frame_rate))
        table.involving(set())
    except (ValueError, TypeError, IndexError, OverflowError, RecursionError, zlib.error):
        return None
    return table if (rows["kind"] < len(KINDS)).all() and table.frame_rate > 0 else None


def event_moments(builder: ShotBuilder, recording: Recording, table: Floats) -> tuple[Ints, Floats]:
    """Each event's frame and time."""
    times, rate = recording.times, builder.shot.frame_rate
    # The solver's last tick may end a little after the last frame.
    simulated = np.minimum(table["time"], times[-1])
    steps = np.searchsorted(times, simulated - 1e-6 / rate)
    gaps = times[steps] - times[np.maximum(steps - 1, 0)]
    early = np.divide(times[steps] - simulated, gaps, out=np.zeros(len(steps)), where=gaps > 0)
    return builder.samples.frame_of(steps), (steps - early) / rate


def _as_type(source: Floats, row_type: Any) -> Floats:
    """With each column that both have, and zeros in the rest."""
    rows = np.zeros(len(source), row_type)
    for name in set(row_type.names).intersection(source.dtype.names or ()):
        rows[name] = source[name]
    return rows


def _impact_speeds(shot: Shot, recording: Recording, frames: Ints) -> Floats:
    """How much each impact changed the speed between its two bodies. `frames` are the recorded
    ones that first show them."""
    impacts = recording.impacts
    sides = np.array([impacts["a"], impacts["b"]])
    speeds = impacts["impulse"] * _inverse_masses(shot, sides, frames).sum(axis=0)
    # A hand takes the blow for its whole ragdoll, so its own mass makes far too much of it.
    held = _is_attached(shot)[sides].any(axis=0)
    seen = _speed_ranges(shot, recording, impacts[held], frames[held])
    speeds[held] = np.minimum(speeds[held], seen)
    return speeds


def _inverse_masses(shot: Shot, sides: Ints, frames: Ints) -> Floats:
    """Zero for scenery, and for a body while its animation leads it."""
    inverses, led = np.zeros(len(shot.bodies)), np.zeros((len(shot.bodies), shot.frame_count), bool)
    weighed: dict[tuple[int, float], float] = {}
    for index in np.unique(sides).tolist():
        each = shot.bodies[index]
        if each.body is None or each.collider is None:
            continue
        alike = id(each.collider.shape), each.body.density
        if each.body.mass is None and alike not in weighed:
            solid = EntityDefinition.of(each.collider, each.body).solid
            weighed[alike] = solid.mass if solid else 0.0
        mass = weighed[alike] if each.body.mass is None else each.body.mass
        inverses[index] = 1 / mass if mass else 0.0
        if each.motion is not None:
            led[index] = True if each.motion.followed is None else each.motion.followed
    released = {each.rig for each in shot.characters}  # Their limbs touch nothing until then.
    for place, rig in enumerate(shot.rigs):
        for limb in rig.limbs:
            led[limb.body] = place not in released and np.asarray(limb.follow) >= 1
    return np.where(led[sides, frames], 0.0, inverses[sides])


def _wheels(shot: Shot) -> list[Any]:
    return [wheel.body for vehicle in shot.vehicles for wheel in vehicle.wheels]


def _is_attached(shot: Shot) -> Flags:
    """By body: whether a joint, an axle or glue ties it to another."""
    tied: list[Any] = [
        side for joint in shot.joints for side in (joint.a, joint.b) if side is not None
    ]
    tied += _wheels(shot) + [body for glue in shot.glues for body in glue.bodies]
    return np.isin(np.arange(len(shot.bodies)), np.array(tied, int))


def _speed_ranges(shot: Shot, recording: Recording, impacts: Floats, frames: Ints) -> Floats:
    """The range of the closing speed, over the frame of each impact and those on either side."""
    around = np.clip(frames + np.arange(-2, 2)[:, None], 0, recording.frame_count - 1)
    a, b = (_trace(shot, recording, impacts[side], impacts["point"], around) for side in "ab")
    steps = np.einsum("fnk,nk->fn", np.diff(b - a, axis=0), impacts["normal"])
    gaps = np.diff(recording.times[around], axis=0)
    closing = np.divide(steps, gaps, out=np.zeros_like(steps), where=gaps > 0)
    start = np.array([each.body.velocity if each.body else (0, 0, 0) for each in shot.bodies])
    thrown = ((start[impacts["b"]] - start[impacts["a"]]) * impacts["normal"]).sum(axis=1)
    closing[0] = np.where(frames < 2, thrown, closing[0])
    return np.ptp(closing, axis=0)


def _trace(shot: Shot, recording: Recording, bodies: Ints, points: Floats, around: Ints) -> Floats:
    """(4, n, 3): where a point that each body has on the third frame is on all four."""
    origins = recording.positions[around, bodies]
    turns = matrices.from_quaternions(recording.rotations[around, bodies])
    own = np.einsum("nji,nj->ni", turns[2], points - origins[2])
    own[np.isin(bodies, _wheels(shot))] = 0.0  # Rolling brings a tyre no nearer.
    return origins + np.einsum("fnij,nj->fni", turns, own)
