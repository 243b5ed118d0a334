"""From a shot's frames to simulated seconds, and back."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

import numpy as np

from ..algebra import checks
from ..algebra.checks import PhysicsError, naming
from .limits import check_size
from .shot import Shot

SAME_TIME = 1e-9
_FASTEST = 1e4


class Clock:
    """A frame's time scale holds until the next frame. After the last one, time runs on at 1."""

    def __init__(self, shot: Shot) -> None:
        count = shot.frame_count
        with naming("Shot"):
            checks.positive(shot.frame_rate, "frame_rate")
            if not isinstance(count, int | np.integer) or count < 1:
                raise PhysicsError(f"frame_count must be a whole number from 1, not {count}")
            check_size(len(shot.bodies), int(count))
            checks.number(shot.pre_roll, "pre_roll", 0)
            shape = (count,) if np.ndim(shot.time_scale) else ()
            scales = checks.finite_array(shot.time_scale, "time_scale", shape)
            for extreme in (scales.min(), scales.max()):
                checks.number(extreme, "time_scale", 0, _FASTEST)
        self.rate, self.scales = shot.frame_rate, np.broadcast_to(scales, count)
        self.times = np.append(0.0, self.scales[:-1].cumsum()) / self.rate
        self._times: list[float] = self.times.tolist()
        self._stops = (np.diff(self.times) <= SAME_TIME).nonzero()[0].tolist()

    def frame_at(self, time: float) -> float:
        """Between frames it is a fraction. Where time stands still, it is the last such frame."""
        frame = self.frame_after(time) - 1
        since = max(time - self._times[frame], 0.0)
        if frame == len(self._times) - 1:
            return frame + since * self.rate
        return frame + since / (self._times[frame + 1] - self._times[frame])

    def frame_after(self, time: float) -> int:
        """The first that is later, which may be one past the last."""
        return bisect_right(self._times, time + SAME_TIME)

    def frame_reaching(self, time: float) -> int:
        """The first that is no earlier, which may be one past the last."""
        return bisect_left(self._times, time - SAME_TIME)

    def last_stop(self, start: float, end: float) -> int | None:
        """The frame on which time last starts again, after frame `start` and up to `end`."""
        before = bisect_right(self._stops, end - 1)
        stop = self._stops[before - 1] + 1 if before else None
        return stop if stop is not None and stop > start else None

    def longest_tick(self, frame: int) -> float:
        """Slow motion would show the straight lines within a tick, so each frame gets its own."""
        scale = self.scales[min(frame, len(self.scales)) - 1]
        return scale / self.rate if 0 < scale < 1 else np.inf
