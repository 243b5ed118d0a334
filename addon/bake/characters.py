"""Key how each character walks, for drivers."""

from typing import Any

import numpy as np

from ...solver import Recording
from ..blender import actions
from ..blender.fcurves import fill_corners
from ..capture.shot_builder import ShotBuilder
from ..properties.characters import GAIT_PATHS, add_gait

_STRAIGHT = 1e-9


def write_gaits(builder: ShotBuilder, recording: Recording) -> int:
    """The characters must be playing their bake. Returns the number of keys."""
    samples, count = builder.samples, 0
    frames = samples.frames.start + np.arange(samples.count) / samples.steps
    for entry, gait in zip(builder.shot.characters, recording.characters.T, strict=False):
        obj: Any = builder.nodes[entry.body].obj
        add_gait(obj)
        curves = actions.played_channelbag(obj.animation_data)
        speed = gait["speed"] / samples.metres
        strides = np.diff(recording.times) * (speed[1:] + speed[:-1]) / 2
        series = (speed, np.append(0.0, strides.cumsum()), gait["grounded"], gait["released"])
        for path, values in zip(GAIT_PATHS.values(), series, strict=True):
            curve = actions.ensure_fcurve(curves, path, group="Walk")
            count += fill_corners(curve, frames, values, _STRAIGHT)
    return count
