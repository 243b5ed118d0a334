"""The largest shot that is taken. Beyond these, it would only fill the memory."""

from __future__ import annotations

from ..algebra.checks import PhysicsError

MOST_BODIES = 1_000_000
MOST_FRAMES = 1_000_000
MOST_POSES = 500_000_000
"""Bodies times frames. A recording of so many takes 28 GB."""


def check_size(bodies: int, frames: int) -> None:
    for count, most, what in (
        (bodies, MOST_BODIES, "bodies"),
        (frames, MOST_FRAMES, "frames"),
        (bodies * frames, MOST_POSES, f"poses ({bodies:,} bodies on {frames:,} frames)"),
    ):
        if count > most:
            raise PhysicsError(f"it has {count:,} {what}, and the limit is {most:,}")
