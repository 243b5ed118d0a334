"""Forces, kicks and waking, which reach the solver only as tracks."""

import numpy as np
from bpy.types import Object

from ...solver.algebra.arrays import Floats
from ..basics.actions import key_values
from .draft import Draft
from .samples import Samples


def add_pushes(draft: Draft, obj: Object, index: int) -> None:
    for name in ("force", "torque", "wake", "impulse", "angular_impulse"):
        path = f"tumble.body.{name}"
        values = draft.samples.series(obj, path)
        if name.endswith("impulse") and (len(values) > 1 or values.any()):
            values = _kicks(draft.samples, obj, path)
        if values.any():
            draft.add_track("body", index, name, values)


def _kicks(samples: Samples, obj: Object, path: str) -> Floats:
    """(frames, 3). A curve holds its value between keys, so only the keys themselves count."""
    played = samples.setting(obj, path)
    kicks, keyed = np.zeros_like(played), np.zeros(3, bool)
    for frame, axis, value in key_values(obj, path):
        keyed[axis] = True
        if round(frame) in samples.frames:
            kicks[round(frame) - samples.frames.start, axis] += value
    kicks[0, ~keyed] = played[0, ~keyed]
    for curve in obj.animation_data.drivers if obj.animation_data else ():
        if curve.data_path == path and not curve.mute:
            kicks[:, curve.array_index] = played[:, curve.array_index]
    return kicks
