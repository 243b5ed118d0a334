"""Keep NumPy's linear algebra on one thread while the solver runs.

OpenBLAS factors a matrix in a different order for each number of threads, so the same shot would
end differently in, say, a farm's worker. On matrices this small its threads only spin, too.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from itertools import product
from pathlib import Path

import numpy as np


def cores() -> int:
    """Those that this process may use, which a farm manager may have narrowed."""
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


@cache
def _controls() -> tuple[Callable[[], int], Callable[[int], None]] | None:
    """OpenBLAS's getter and setter, if that is what NumPy has loaded."""
    # A module finds the symbols of what it links, except on Windows, where wheels bundle the DLL.
    package = Path(np.__file__).parent
    paths = [
        getattr(import_module("numpy.linalg._umath_linalg"), "__file__", None),
        *package.parent.glob("numpy.libs/*openblas*.dll"),
        *package.glob(".libs/*openblas*.dll"),
    ]
    for path, prefix, suffix in product(filter(None, paths), ("scipy_", ""), ("64_", "")):
        try:
            library = ctypes.CDLL(str(path))
            return (
                library[f"{prefix}openblas_get_num_threads{suffix}"],
                library[f"{prefix}openblas_set_num_threads{suffix}"],
            )
        except (OSError, AttributeError):
            continue
    return None


@contextmanager
def one_thread() -> Iterator[None]:
    controls = _controls()
    if controls is None or (before := controls[0]()) == 1:
        yield
        return
    controls[1](1)
    try:
        yield
    finally:
        controls[1](before)
