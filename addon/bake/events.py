"""A bake's events as one table, which the scene keeps as packed text.

`frame` is the first that shows the event, and `time` is in seconds of playback from the bake's
first frame.
"""

import base64
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...solver import Recording, Shot
from ...solver.algebra.arrays import Flags, Floats, Ints
from ...solver.world.entity_definition import EntityDefinition
from ..blender import matrices
from ..capture.shot_builder import ShotBuilder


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


def impacts(builder: ShotBuilder, recording: Recording) -> list[Impact]:
    metres, result = builder.samples.metres, []
    for frame, time, a, b, point, normal, depth, impulse in _rows(
        builder, recording, recording.impacts, "a", "b", "point", "normal", "depth", "impulse"
    ):
        (first, bone_a), (second, bone_b) = builder.nodes[a], builder.nodes[b]
        place = (point[0] / metres, point[1] / metres, point[2] / metres)
        blow = (place, tuple(normal), depth / metres, impulse)
        result.append(Impact(frame, time, first.name, second.name, *blow, bone_a, bone_b))
    return result


def entries(builder: ShotBuilder, recording: Recording) -> list[TriggerEntry]:
    nodes = builder.nodes
    return [
        TriggerEntry(frame, time, nodes[trigger].obj.name, nodes[other].obj.name, nodes[other].bone)
        for frame, time, trigger, other in _rows(
            builder, recording, recording.entries, "trigger", "other"
        )
    ]


def breaks(builder: ShotBuilder, recording: Recording) -> list[Break]:
    return [
        Break(frame, time, builder.shot.joints[joint].name, force, torque)
        for frame, time, joint, force, torque in _rows(
            builder, recording, recording.breaks, "joint", "force", "torque"
        )
    ]


def cracks(builder: ShotBuilder, recording: Recording) -> list[Crack]:
    nodes, metres, result = builder.nodes, builder.samples.metres, []
    for frame, time, a, b, (x, y, z), force, torque in _rows(
        builder, recording, recording.cracks, "a", "b", "point", "force", "torque"
    ):
        names, place = (nodes[a].obj.name, nodes[b].obj.name), (x / metres, y / metres, z / metres)
        result.append(Crack(frame, time, *names, place, force, torque))
    return result


def moments(builder: ShotBuilder, recording: Recording, table: Floats) -> tuple[Ints, Floats]:
    """Each event's frame and time."""
    times, rate = recording.times, builder.shot.frame_rate
    # The solver's last tick may end a little after the last frame.
    simulated = np.minimum(table["time"], times[-1])
    steps = np.searchsorted(times, simulated - 1e-6 / rate)
    gaps = times[steps] - times[np.maximum(steps - 1, 0)]
    early = np.divide(times[steps] - simulated, gaps, out=np.zeros(len(steps)), where=gaps > 0)
    return builder.samples.frame_of(steps), (steps - early) / rate


def _rows(
    builder: ShotBuilder, recording: Recording, table: Floats, *columns: str
) -> Iterator[tuple[Any, ...]]:
    """Each event's frame and time, then its `columns`."""
    values = [*moments(builder, recording, table), *(table[name] for name in columns)]
    return zip(*(each.tolist() for each in values), strict=True)


def impact_speeds(shot: Shot, recording: Recording, frames: Ints) -> Floats:
    """`frames` are the recorded ones that first show each impact."""
    impacts = recording.impacts
    sides = np.array([impacts["a"], impacts["b"]])
    speeds = impacts["impulse"] * _inverse_masses(shot, sides, frames).sum(axis=0)
    # A hand takes the blow for its whole figure, so its own mass makes far too much of it.
    held = _held(shot)[sides].any(axis=0)
    seen = _seen_change(shot, recording, impacts[held], frames[held])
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


def _held(shot: Shot) -> Flags:
    """By body: whether a joint, an axle or glue ties it to another."""
    tied: list[Any] = [
        side for joint in shot.joints for side in (joint.a, joint.b) if side is not None
    ]
    tied += _wheels(shot) + [body for glue in shot.glues for body in glue.bodies]
    return np.isin(np.arange(len(shot.bodies)), np.array(tied, int))


def _seen_change(shot: Shot, recording: Recording, impacts: Floats, frames: Ints) -> Floats:
    """The range of the closing speed, over the frame of each impact and those on either side."""
    around = np.clip(frames + np.arange(-2, 2)[:, None], 0, recording.frame_count - 1)
    a, b = (_places(shot, recording, impacts[side], impacts["point"], around) for side in "ab")
    steps = np.einsum("fnk,nk->fn", np.diff(b - a, axis=0), impacts["normal"])
    gaps = np.diff(recording.times[around], axis=0)
    closing = np.divide(steps, gaps, out=np.zeros_like(steps), where=gaps > 0)
    start = np.array([each.body.velocity if each.body else (0, 0, 0) for each in shot.bodies])
    thrown = ((start[impacts["b"]] - start[impacts["a"]]) * impacts["normal"]).sum(axis=1)
    closing[0] = np.where(frames < 2, thrown, closing[0])
    return np.ptp(closing, axis=0)


def _places(shot: Shot, recording: Recording, bodies: Ints, points: Floats, around: Ints) -> Floats:
    """(4, n, 3): where a point that each body has on the third frame is on all four."""
    origins = recording.positions[around, bodies]
    turns = matrices.from_quaternions(recording.rotations[around, bodies])
    own = np.einsum("nji,nj->ni", turns[2], points - origins[2])
    own[np.isin(bodies, _wheels(shot))] = 0.0  # Rolling brings a tyre no nearer.
    return origins + np.einsum("fnij,nj->fni", turns, own)


KINDS = ("impact", "trigger", "break", "crack")
IMPACT, TRIGGER, BREAK, CRACK = range(4)
ROW = np.dtype(
    [
        ("kind", "u1"),
        *[(name, "<i4") for name in ("frame", "a", "b")],
        ("time", "<f8"),
        *[(name, "<f4", 3) for name in ("point", "normal")],
        *[(name, "<f4") for name in ("speed", "impulse", "force", "torque")],
    ]
)
_MOST_IMPACTS = 100_000
"""The hardest are kept. More would only make the file and each undo step heavy."""


@dataclass(frozen=True, eq=False)
class EventTable:
    rows: Floats
    """Of `ROW`, in order of time."""
    names: list[tuple[str, str]]
    """The object and bone that a row's `a` and `b` stand for."""
    first_frame: int
    frame_rate: float

    def packed(self) -> str:
        rows = base64.b64encode(zlib.compress(self.rows.tobytes(), 1)).decode()
        return json.dumps([rows, self.names, self.first_frame, self.frame_rate])

    def involving(self, objects: set[str]) -> Flags:
        named = np.array([name in objects for name, _ in self.names], bool)
        return named[self.rows["a"]] | named[self.rows["b"]]


def unpacked(text: str) -> EventTable | None:
    """Damaged text counts as none."""
    try:
        packed, pairs, first_frame, frame_rate = json.loads(text)
        most = 100 * _MOST_IMPACTS * ROW.itemsize
        raw = zlib.decompressobj().decompress(base64.b64decode(packed), most)
        rows: Floats = np.frombuffer(raw, ROW)
        names = [(str(name), str(bone)) for name, bone in pairs]
        table = EventTable(rows, names, int(first_frame), float(frame_rate))
        table.involving(set())
    except (ValueError, TypeError, IndexError, OverflowError, RecursionError, zlib.error):
        return None
    return table if (rows["kind"] < len(KINDS)).all() and table.frame_rate > 0 else None


def table_of(builder: ShotBuilder, recording: Recording, earlier: EventTable | None) -> EventTable:
    """What the bake leaves alone keeps its `earlier` events."""
    names = [(node.obj.name, node.bone) for node in builder.nodes]
    parts = [
        _impacts(builder, recording),
        _entries(builder, recording),
        _cracks(builder, recording),
    ]
    parts.append(_breaks(builder, recording, names))
    first, rate = builder.samples.frames.start, builder.shot.frame_rate / builder.samples.steps
    rows = np.concatenate(parts)
    rows["point"] /= builder.samples.metres
    if builder.alone:
        baked = {node.obj.name for node in builder.samples.world if node.obj not in builder.alone}
        rows = rows[EventTable(rows, names, first, rate).involving(baked)]
        if earlier is not None:
            kept = earlier.rows[~earlier.involving(baked)]
            kept["a"] += len(names)
            kept["b"] += len(names)
            kept["time"] = (kept["time"] * earlier.frame_rate + earlier.first_frame - first) / rate
            rows, names = np.concatenate([rows, kept]), names + earlier.names
    used, sides = np.unique([rows["a"], rows["b"]], return_inverse=True)
    rows["a"], rows["b"] = sides.reshape(2, -1)
    rows = rows[np.argsort(rows["time"], kind="stable")]
    return EventTable(rows, [names[index] for index in used], first, rate)


def joint_owner(builder: ShotBuilder, joint: int) -> tuple[str, str]:
    """Its Empty, or its armature and bone."""
    if joint in builder.joint_placements:
        return builder.joint_placements[joint].empty.name, ""
    side: Any = builder.shot.joints[joint].b
    return builder.nodes[side].obj.name, builder.nodes[side].bone


def _started(kind: int, builder: ShotBuilder, recording: Recording, source: Floats) -> Floats:
    """Rows with their moments, and with each column that the source has too."""
    rows = np.zeros(len(source), ROW)
    for name in set(ROW.names or ()).intersection(source.dtype.names or ()):
        rows[name] = source[name]
    rows["kind"] = kind
    rows["frame"], rows["time"] = moments(builder, recording, source)
    return rows


def _impacts(builder: ShotBuilder, recording: Recording) -> Floats:
    rows = _started(IMPACT, builder, recording, recording.impacts)
    rows["speed"] = impact_speeds(builder.shot, recording, _recorded(builder, rows["frame"]))
    return rows[np.sort(np.argsort(-rows["speed"], kind="stable")[:_MOST_IMPACTS])]


def _entries(builder: ShotBuilder, recording: Recording) -> Floats:
    rows = _started(TRIGGER, builder, recording, recording.entries)
    rows["a"], rows["b"] = recording.entries["trigger"], recording.entries["other"]
    rows["point"] = recording.positions[_recorded(builder, rows["frame"]), rows["b"]]
    return rows


def _cracks(builder: ShotBuilder, recording: Recording) -> Floats:
    return _started(CRACK, builder, recording, recording.cracks)


def _breaks(builder: ShotBuilder, recording: Recording, names: list[tuple[str, str]]) -> Floats:
    """Their joints are added to `names`."""
    rows = _started(BREAK, builder, recording, recording.breaks)
    before = (rows["time"] * builder.shot.frame_rate).astype(int)
    for row, index, frame in zip(rows, recording.breaks["joint"].tolist(), before, strict=True):
        joint: Any = builder.shot.joints[index]
        row["a"] = row["b"] = len(names)
        names.append(joint_owner(builder, index))
        row["point"] = joint.anchor_a
        if joint.a is not None:
            turn = matrices.from_quaternions(recording.rotations[frame, joint.a])
            row["point"] = recording.positions[frame, joint.a] + turn @ joint.anchor_a
    return rows


def _recorded(builder: ShotBuilder, frames: Ints) -> Ints:
    return (frames - builder.samples.frames.start) * builder.samples.steps
