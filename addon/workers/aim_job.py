"""The job that searches for a throw, and sends its best attempt as it goes."""

import importlib
import time
from collections.abc import Iterator
from typing import Any, Literal

# In a worker this file is in no package. In Blender it runs when there can be no worker.
solver: Any = importlib.import_module("...solver" if __package__ else "solver", __package__)

Message = tuple[Literal["more", "done", "refused"], Any, int]
"""With the best attempt or the error, and the number of trials."""

_GAP = 0.1
"""Seconds between two messages."""


def run(request: tuple[Any, ...]) -> Iterator[Message | None]:
    """Run a trial at each step. The request is a shot, aims, a seed, metres and a take."""
    *arguments, metres, take = request
    try:
        search, due = solver.AimSearch(*arguments, metres=metres, take=take), 0.0
        for best in search:
            if (now := time.perf_counter()) < due:
                yield None
                continue
            due = now + _GAP
            yield "more", best, search.trials
        yield "done", search.best, search.trials
    except solver.PhysicsError as error:
        yield "refused", error, 0
