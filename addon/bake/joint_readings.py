"""Measure each joint on every frame of a bake, and keep that on its Empty."""

import base64
import math
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...solver import Plane, Recording
from ...solver.algebra import rotations
from ...solver.algebra.arrays import IDENTITY, Floats
from ...solver.algebra.vectors import dot, length
from ..blender import matrices
from ..blender.time_slicing import Steps
from ..capture.shot_builder import JointPlacement, ShotBuilder
from ..properties.access import tumble_of
from ..properties.joints import forget_readings
from .events import event_moments
from .spins import Spin, find_spins

_STORED = np.dtype("<f4")
_BATCH = 8000
"""Readings at a time, which keeps the working arrays small."""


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
    row = np.clip(frame - stored.first_frame, 0, len(table) - 1)
    angle, swing, travel, length = table[row].tolist()
    return JointReading(angle, swing, travel, length, stored.broke and frame >= stored.break_frame)


def write_readings(scene: Scene, builder: ShotBuilder, recording: Recording) -> Steps[None]:
    tables: list[Floats] = []
    placements, size = list(builder.joint_placements.values()), _BATCH // recording.frame_count + 1
    spins = find_spins(builder, recording)
    for first in range(0, len(placements), size):
        batch = _measure(placements[first : first + size], recording, builder.plane, spins)
        tables += list(batch[:, :: builder.samples.steps])
        yield
    break_frames, _ = event_moments(builder, recording, recording.breaks)
    forget_readings(scene, builder.led)
    for placement, table in zip(placements, tables, strict=True):
        if placement.empty in builder.led_after:
            continue
        table[:, 2:] /= builder.samples.metres
        stored = tumble_of(placement.empty).readings
        stored.first_frame = builder.samples.frames.start
        stored.table = base64.b64encode(table.astype(_STORED).tobytes()).decode()
    for index, frame in zip(recording.breaks["joint"].tolist(), break_frames, strict=True):
        if (empty := builder.joint_placements[index].empty) not in builder.led_after:
            stored = tumble_of(empty).readings
            stored.broke, stored.break_frame = True, int(frame)


def _measure(
    placements: list[JointPlacement],
    recording: Recording,
    plane: Plane | None,
    spins: dict[int, Spin],
) -> Floats:
    """(joints, frames, 4), in a reading's order."""
    (on_a, turn_a), (on_b, turn_b) = (_poses(recording, placements, side) for side in (0, 1))
    way, back = on_b - on_a, rotations.inverse(turn_a)
    if plane is not None:
        way[plane.depth] = 0.0
    w, x, y, z = rotations.multiply(back, turn_b)
    angle = 2 * np.arctan2(z, w)
    surplus = np.diff(angle)
    for row, each in enumerate(placements):
        for sense, side, frame in zip((-1, 1), each.sides, each.frames, strict=True):
            if side in spins:
                surplus[row] -= (
                    sense * spins[side].steps * (spins[side].frame[:3, 2] @ frame[:3, 2])
                )
    angle[:, 1:] -= math.tau * np.rint(surplus / math.tau).cumsum(axis=1)
    swing = 2 * np.arctan2(np.sqrt(x * x + y * y), np.sqrt(w * w + z * z))
    span = length(way)
    axes = np.array([np.zeros(3) if each.travel is None else each.travel for each in placements]).T
    along = dot(axes[..., None], rotations.rotate(back, way))
    travel = np.where(axes.any(axis=0)[:, None], along, span - span[:, :1])
    return np.stack([angle - angle[:, :1], swing, travel, span], axis=-1)


def _poses(recording: Recording, joints: list[JointPlacement], side: int) -> tuple[Floats, Floats]:
    """The (3, joints, frames) places and (4, joints, frames) turns of their frames in one side."""
    frames = np.array([each.frames[side] for each in joints])
    place, turn = frames[:, :3, 3].T[..., None], matrices.to_quaternions(frames).T[..., None]
    bodies = [each.sides[side] or 0 for each in joints]
    origins = recording.positions[:, bodies].T.copy()
    turns = recording.rotations[:, bodies].T.copy()
    in_world = [each.sides[side] is None for each in joints]
    origins[:, in_world], turns[:, in_world] = 0.0, np.reshape(IDENTITY, (4, 1, 1))
    return origins + rotations.rotate(turns, place), rotations.multiply(turns, turn)
