"""How many cores there are to work on."""

import os


def cores() -> int:
    """Those that this process may use, which a farm manager may have narrowed."""
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1
