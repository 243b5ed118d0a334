"""Spare each tick the cost of asking the system for its memory again."""

from __future__ import annotations

from functools import cache

import numpy as np


@cache
def keep_freed_memory() -> None:
    """glibc hands freed memory back unless it is under twice the largest block that it has freed.

    A pile's tick then spends a fifth of its time on page faults. This frees one large block, which
    is never touched, and so costs nothing anywhere else.
    """
    np.empty(30 << 20, np.uint8)
