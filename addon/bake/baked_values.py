"""Key how each character walks and how far each track runs, for drivers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...solver import Recording
from ...solver.algebra.arrays import Floats
from ..blender import actions
from ..blender.fcurves import GENERATED, fill_corners, set_key_types
from ..capture.shot_builder import ShotBuilder
from ..properties.baked_values import GAIT, TRACK_TRAVEL, add_baked_values, path_of

_STRAIGHT = 1e-9


def write_baked_values(builder: ShotBuilder, recording: Recording) -> int:
    """Their objects must be playing their bake. Returns the number of keys."""
    samples, count = builder.samples, 0
    frames = samples.frames.start + np.arange(samples.count) / samples.steps
    for body, group, names, series in _values(builder, recording):
        obj: Any = builder.nodes[body].obj
        if obj in builder.locked:
            continue
        add_baked_values(obj, names)
        curves = actions.played_channelbag(obj.animation_data)
        for name, values in zip(names, series, strict=True):
            curve = actions.ensure_fcurve(curves, path_of(name), group=group)
            count += fill_corners(curve, frames, values, _STRAIGHT)
            set_key_types(curve, GENERATED)
    return count


def _values(
    builder: ShotBuilder, recording: Recording
) -> Iterator[tuple[int, str, dict[str, str], Sequence[Floats]]]:
    metres = builder.samples.metres
    for entry, gait in zip(builder.shot.characters, recording.characters.T, strict=False):
        speed = gait["speed"] / metres
        strides = np.diff(recording.times) * (speed[1:] + speed[:-1]) / 2
        series = (speed, np.append(0.0, strides.cumsum()), gait["grounded"], gait["released"])
        yield entry.body, "Walk", GAIT, series
    for vehicle, drive in zip(builder.shot.vehicles, recording.drives.T, strict=False):
        if vehicle.spec.tracked:
            yield (
                vehicle.chassis,
                "Tracks",
                TRACK_TRAVEL,
                [drive[f"{side}_track"] / metres for side in ("left", "right")],
            )
