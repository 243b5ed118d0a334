"""The one team of threads that all worlds in a process share."""

from __future__ import annotations

from functools import cache

from ..algebra.cores import threads
from ..compiling import Team
from ..compiling.memory import keep_for_ever
from ..compiling.teams import MOST_THREADS


@cache
def team() -> Team:
    made = Team()
    made.size = min(threads(), MOST_THREADS)
    keep_for_ever(made)
    return made
