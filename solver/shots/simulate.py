"""Run a shot."""

from __future__ import annotations

from collections.abc import Callable, Generator

import numpy as np

from ..algebra import checks
from ..algebra.arrays import Floats
from ..algebra.errors import PhysicsError
from .limits import check_size
from .loops.laps import Laps
from .recording import Recording
from .run import Run
from .shot import Shot


class Cancelled(Exception):
    """The caller stopped the run. `recording` holds the frames that were finished."""

    def __init__(self, recording: Recording) -> None:
        super().__init__(f"Cancelled after {recording.frame_count} frames")
        self.recording = recording


def _player(shot: Shot | Run) -> Run | Laps:
    run = shot if isinstance(shot, Run) else Run(shot)
    return Laps(run) if run.shot.loop and run.clock.times[-1] > 0 else run


def simulate(
    shot: Shot,
    progress: Callable[[int, int], object] | None = None,
    cancel: Callable[[], bool] | None = None,
) -> Recording:
    """`progress(done, total)` is called after each frame; a true `cancel()` raises Cancelled."""
    run = _player(shot)
    for done in run.frames():
        if progress is not None:
            progress(done, shot.frame_count)
        if cancel is not None and done < shot.frame_count and cancel():
            raise Cancelled(run.recording(done))
    return run.recording(shot.frame_count)


class Simulation:
    """A run that can be looked at while it goes on. Iterating yields the frames done so far."""

    def __init__(self, shot: Shot | Run) -> None:
        self._run, self.done = _player(shot), 0
        self._frames = self._run.frames()

    def __iter__(self) -> Simulation:
        return self

    def __next__(self) -> int:
        self.done = next(self._frames)
        return self.done

    def recording(self) -> Recording:
        """Of the finished frames, which later ones never change."""
        return self._run.recording(self.done)


def simulate_frames(shot: Shot) -> Generator[int, None, Recording]:
    """Yield the number of finished frames after each one, and return the recording."""
    run = _player(shot)
    yield from run.frames()
    return run.recording(shot.frame_count)


def simulate_moments(shot: Shot, moments: Floats) -> Generator[int, None, Recording]:
    """The same, for a recording with a frame for each moment. They count in the shot's frames, may
    lie between two, and must never fall. The motion is the very one that `simulate` gives."""
    moments = checks.finite_array(moments, "moments", (-1,))
    if not len(moments) or (np.diff(moments, prepend=0, append=shot.frame_count - 1) < 0).any():
        raise PhysicsError(f"moments must rise, from 0 to at most {shot.frame_count - 1}")
    if shot.loop:
        raise PhysicsError("a shot that loops is known only on its frames")
    check_size(len(shot.bodies), len(moments))
    run = Run(shot, between=moments.tolist())
    for done in run.frames():
        yield int(np.searchsorted(moments, run.moments[done - 1], "right")) if done else 0
    recording = run.recording(len(run.moments)).with_releases_at(run.moments)
    return recording.at(np.searchsorted(run.moments, moments))
