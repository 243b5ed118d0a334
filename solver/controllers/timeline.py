"""From a shot's simulated seconds to its frames."""

from __future__ import annotations

from ..algebra.vec import clamp, greater
from ..compiling import Table, inline, kernel, record

SAME_TIME = 1e-9


@record
class Timeline:
    """After the last frame, time runs on at the frame rate."""

    times: Table[float]
    stops: Table[int]
    """For each frame, the last one up to it on which time starts again after standing, or 0."""
    rate: float


@kernel
def frames_until(timeline: Timeline, time: float) -> int:
    """How many are no later than that."""
    low, high = 0, len(timeline.times)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if timeline.times[middle] <= time else (low, middle)
    return low


@kernel
def frame_at(timeline: Timeline, time: float) -> float:
    """Between frames it is a fraction. Where time stands still, it is the last such frame."""
    times, frame = timeline.times, frames_until(timeline, time + SAME_TIME) - 1
    since = greater(time - times[frame], 0.0)
    if frame == len(times) - 1:
        return frame + since * timeline.rate
    return frame + since / (times[frame + 1] - times[frame])


@inline
def within(timeline: Timeline, frame: float) -> int:
    """The whole frame that holds then."""
    return int(clamp(frame, 0.0, len(timeline.times) - 1))


@inline
def around(timeline: Timeline, frame: float) -> tuple[int, int, float]:
    """The whole frames on each side, and how far between them."""
    before = within(timeline, frame)
    return before, within(timeline, before + 1), clamp(frame - before, 0.0, 1.0)


@kernel
def time_at(timeline: Timeline, frame: float) -> float:
    before, after, share = around(timeline, frame)
    return timeline.times[before] + share * (timeline.times[after] - timeline.times[before])


@inline
def last_stop(timeline: Timeline, start: float, end: float) -> int:
    """The frame on which time last starts again, after frame `start` and up to `end`; or 0."""
    stop = timeline.stops[within(timeline, end)]
    return stop if stop > start else 0
