"""From a shot's frames to simulated seconds."""

from __future__ import annotations

import numpy as np

from ..algebra import checks
from ..algebra.errors import PhysicsError, naming
from ..algebra.tolerances import LONGEST_RUN
from ..controllers.timeline import SAME_TIME, Timeline
from .limits import check_rate, check_size, check_time
from .shot import Shot

_FASTEST = 1e4


class FrameTimes:
    """A frame's time scale holds until the next frame. After the last one, time runs on at 1."""

    def __init__(self, shot: Shot) -> None:
        count = shot.frame_count
        with naming("Shot"):
            rate = check_rate(shot.frame_rate, "frame_rate")
            if not isinstance(count, int | np.integer) or count < 1:
                raise PhysicsError(f"frame_count must be a whole number from 1, not {count}")
            check_size(len(shot.bodies), int(count))
            checks.number(shot.pre_roll, "pre_roll", 0, LONGEST_RUN)
            shape = (count,) if np.ndim(shot.time_scale) else ()
            scales = checks.finite_array(shot.time_scale, "time_scale", shape)
            for extreme in (scales.min(), scales.max()):
                checks.number(extreme, "time_scale", 0, _FASTEST)
            scales = np.where(scales < 1 / checks.LARGEST, 0.0, scales)  # Speeds divide by it.
            self.rate, self.scales = rate, np.broadcast_to(scales, count)
            self.times = np.append(0.0, self.scales[:-1].cumsum()) / rate
            check_time(self.times[-1], self.scales[:-1].max(initial=0) / rate)

    def write(self, timeline: Timeline) -> None:
        timeline.rate = self.rate
        timeline.times.extend(self.times)
        starts_again = np.append(False, np.diff(self.times) <= SAME_TIME)
        timeline.stops.extend(np.maximum.accumulate(np.arange(len(self.times)) * starts_again))
