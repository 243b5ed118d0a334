"""How many cores there are to work on."""

import math
import os
from contextlib import suppress
from pathlib import Path

THREADS = "TUMBLE_THREADS"


def cores() -> int:
    """Those that this process may use, which a farm manager or a container may have narrowed."""
    allowed = getattr(os, "sched_getaffinity", None)
    count = len(allowed(0)) if allowed else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_bytes().split()
        count = min(count, math.ceil(int(quota) / int(period)))
    return count


def threads() -> int:
    """For one simulation."""
    chosen = os.environ.get(THREADS, "").strip() or str(cores())
    if not (chosen.isdecimal() and int(chosen)):
        raise ValueError(f"{THREADS} must be a whole number above 0, not {chosen!r}")
    return int(chosen)


def share_of_threads(runs: int) -> dict[str, str]:
    """The environment for each of that many processes that simulate side by side."""
    return {THREADS: str(max(threads() // runs, 1))}
