"""When what is thrown strikes something, and when a vehicle's jumps end."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...algebra.arrays import Floats
from ..recording import Recording

_LEAST_FLIGHT = 0.25
"""In seconds: a shorter one is a bump."""


def impact_frame(recording: Recording, members: list[int], since: int) -> float:
    """That of their first impact after this frame, with its fraction, or else the last frame."""
    impacts, times = recording.impacts, recording.times
    sides = (np.array([impacts["a"], impacts["b"]])[..., None] == members).any(2)
    is_later = (sides[0] != sides[1]) & (impacts["time"] > times[min(since, len(times) - 1)])
    time = impacts["time"][is_later].min(initial=math.inf)
    return float(np.interp(time, times, np.arange(len(times))))


def take_offs(recording: Recording, members: list[int]) -> Iterator[int]:
    """The last frame on its wheels before each jump. To bounce after one is no other."""
    own, times = np.isin(recording.wheels["body"][0], members), recording.times
    grounded = np.append(0, (recording.wheels["load"][:, own] > 0).any(1).nonzero()[0])
    flights, landed, before = np.diff(times[grounded], append=times[-1]), 0.0, 0.0
    for frame, flight in zip(grounded.tolist(), flights.tolist(), strict=True):
        if flight > _LEAST_FLIGHT:
            if flight > before or times[frame] - landed > before / 2:
                before = flight
                yield frame
            landed = times[frame] + flight


def place_on(path: Floats, frame: float) -> Floats:
    last = int(frame)
    return path[last] + (frame - last) * (path[min(last + 1, len(path) - 1)] - path[last])
