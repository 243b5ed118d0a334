"""Between the frames of a take and those of its retime."""

from typing import Any, NamedTuple

import numpy as np

from ...solver.algebra.arrays import Floats
from .actions import fcurves_and_drivers
from .errors import SceneError
from .time_slicing import Steps

_PATH = "tumble.retime.speed"
_MOST_FRAMES = 100_000
_ROUNDING = 1e-4
"""In frames. Blender's speeds are single precision, so ten tenths are not quite one."""


class TimeMap(NamedTuple):
    frames: range
    """Those of the retime. Both start on the same one."""
    steps: int
    """Samples to each."""
    moments: Floats
    """(samples,): the frame of the take that each shows. They never fall."""

    @property
    def times(self) -> Floats:
        """(samples,): the frames of the retime that they are on."""
        return self.frames.start + np.arange(len(self.moments)) / self.steps

    def shown_on(self, moments: Any) -> Floats:
        """The frames on which the retime first shows these. Beyond its ends, time runs on at 1."""
        own = np.clip(moments, self.moments[0], self.moments[-1])
        after = np.searchsorted(self.moments, own)
        gaps = self.moments[after] - self.moments[np.maximum(after - 1, 0)]
        early = (self.moments[after] - own) / np.where(gaps > 0, gaps, 1.0)
        return np.asarray(self.frames.start + (after - early) / self.steps + (moments - own))


def read_time_map(scene: Any, take: range, steps: int) -> Steps[TimeMap]:
    """A frame's speed holds until the next. It ends with the take, or where it stops for good.
    The scene is left on any frame."""
    curves = [each for each in fcurves_and_drivers(scene) if each.data_path == _PATH]
    last_change = max([take[-1], *(each.range()[1] for each in curves)])
    moments = [float(take.start)]
    while moments[-1] < take[-1] - _ROUNDING:
        frame = take.start + len(moments) - 1
        if curves:
            scene.frame_set(frame)
            yield
        speed = round(scene.path_resolve(_PATH), 6)
        if not speed > 0 and frame >= last_change:
            break
        if len(moments) >= _MOST_FRAMES:
            raise SceneError(f"The retime would have over {_MOST_FRAMES:,} frames. Raise its Speed")
        moments.append(moments[-1] + speed)
    if moments[-1] == take.start and len(take) > 1:
        raise SceneError("The retime would never leave the first frame. Raise its Speed")
    count = len(moments)
    fine = np.interp(np.arange((count - 1) * steps + 1) / steps, np.arange(count), moments)
    whole = np.rint(fine * steps) / steps
    fine = np.minimum(np.where(np.abs(fine - whole) < _ROUNDING, whole, fine), take[-1])
    return TimeMap(range(take.start, take.start + count), steps, fine)
