"""Run a shot."""

from __future__ import annotations

from collections.abc import Callable, Generator

from .recording import Recording
from .shot import Shot


class Cancelled(Exception):  # noqa: N818
    """The caller stopped the run. `recording` holds the frames that were finished."""

    def __init__(self, recording: Recording) -> None:
        super().__init__(f"Cancelled after {recording.frame_count} frames")
        self.recording = recording


def simulate_frames(shot: Shot) -> Generator[int, None, Recording]:
    """Yield the number of finished frames after each one, and return the recording."""
    raise NotImplementedError


def simulate(
    shot: Shot,
    progress: Callable[[int, int], object] | None = None,
    cancel: Callable[[], bool] | None = None,
) -> Recording:
    """`progress(done, total)` is called after each frame; a true `cancel()` raises Cancelled."""
    raise NotImplementedError
