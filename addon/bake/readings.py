"""Measure each joint on every frame of a bake, and keep that on its Empty."""

import base64
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...solver import Plane, Recording
from ...solver.algebra import rotations
from ...solver.algebra.arrays import Floats
from ...solver.algebra.vectors import length
from ..basics import matrices
from ..basics.steps import Steps
from ..capture.draft import Draft, JointSite
from ..properties.access import tumble_of
from ..properties.readings import forget_readings
from . import events

_STORED = np.dtype("<f4")


class JointReading(NamedTuple):
    """Body B against Body A. Lengths are in scene units."""

    angle: float
    """The right-handed turn about the axis or axle since the start, counting whole turns."""
    swing: float
    """How far the axis has tipped."""
    travel: float
    """Along the axis or suspension since the start. Of a joint with two ends, its stretch."""
    length: float
    """Between the joint's two ends."""
    broken: bool


def read_joint(scene: Scene, empty: Object, frame: int | None = None) -> JointReading | None:
    """On the scene's current frame unless one is given. None if no bake has had this joint."""
    stored = tumble_of(empty).readings
    if not stored.table:
        return None
    frame = scene.frame_current if frame is None else frame
    table = np.frombuffer(base64.b64decode(stored.table), _STORED).reshape(-1, 4)
    angle, swing, travel, length = table[
        np.clip(frame - stored.first_frame, 0, len(table) - 1)
    ].tolist()
    return JointReading(angle, swing, travel, length, stored.broke and frame >= stored.break_frame)


def write(scene: Scene, draft: Draft, recording: Recording) -> Steps[None]:
    tables = []
    for site in draft.sites.values():
        tables.append(_measure(site, recording, draft.plane)[:: draft.samples.steps])
        yield
    breaks = events.breaks(draft, recording)
    forget_readings(scene, draft.alone)
    for site, table in zip(draft.sites.values(), tables, strict=True):
        table[:, 2:] /= draft.samples.metres
        stored = tumble_of(site.empty).readings
        stored.first_frame = draft.samples.frames.start
        stored.table = base64.b64encode(table.astype(_STORED).tobytes()).decode()
    for index, event in zip(recording.breaks["joint"].tolist(), breaks, strict=True):
        stored = tumble_of(draft.sites[index].empty).readings
        stored.broke, stored.break_frame = True, event.frame


def _measure(site: JointSite, recording: Recording, plane: Plane | None) -> Floats:
    """(frames, 4), in a reading's order."""
    (on_a, turn_a), (on_b, turn_b) = (
        _poses(recording, side, frame) for side, frame in zip(site.sides, site.frames, strict=True)
    )
    way, back = on_b - on_a, rotations.inverse(turn_a)
    if plane is not None:
        way[plane.depth] = 0.0
    w, x, y, z = rotations.multiply(back, turn_b)
    angle = np.unwrap(2 * np.arctan2(z, w))
    swing = 2 * np.arctan2(np.hypot(x, y), np.hypot(w, z))
    span = length(way)
    travel = span - span[0] if site.travel is None else site.travel @ rotations.rotate(back, way)
    return np.array([angle - angle[0], swing, travel, span]).T


def _poses(recording: Recording, side: int | None, frame: Floats) -> tuple[Floats, Floats]:
    """The (3, frames) places and (4, frames) turns of a frame that is fixed in a side."""
    place, turn = frame[:3, 3], matrices.to_quaternions(frame)
    if side is None:
        return place[:, None], turn[:, None]
    turns = recording.rotations[:, side].T.copy()
    places = recording.positions[:, side].T + rotations.rotate(turns, place)
    return places, rotations.multiply(turns, turn)
