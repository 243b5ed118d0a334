"""The largest shot that is taken. Beyond these, it would only fill the memory, or never end."""

from __future__ import annotations

from ..algebra import checks
from ..algebra.errors import PhysicsError
from ..algebra.tolerances import LONGEST_RUN

MOST_BODIES = 1_000_000
MOST_FRAMES = 1_000_000
MOST_POSES = 500_000_000
"""Bodies times frames. A recording of so many takes 28 GB."""
LONGEST_FRAME = 1000.0
"""In simulated seconds. A run can be cancelled only between frames."""
FRAME_RATES = 1 / LONGEST_FRAME, 1e6


def check_size(bodies: int, frames: int) -> None:
    for count, most, what in (
        (bodies, MOST_BODIES, "bodies"),
        (frames, MOST_FRAMES, "frames"),
        (bodies * frames, MOST_POSES, f"poses ({bodies:,} bodies on {frames:,} frames)"),
    ):
        if count > most:
            raise PhysicsError(f"it has {count:,} {what}, and the limit is {most:,}")


def check_rate(rate: float, what: str) -> float:
    return checks.positive(rate, what, *FRAME_RATES)


def check_time(seconds: float, longest_frame: float) -> None:
    for span, most, what in (
        (longest_frame, LONGEST_FRAME, "one frame"),
        (seconds, LONGEST_RUN, "it"),
    ):
        if span > most:
            raise PhysicsError(
                f"at its frame rate and time scale {what} lasts {span:,.0f} simulated seconds, "
                f"and the limit is {most:,.0f}"
            )
