"""The job that simulates a shot, and sends its frames as they come."""

import importlib
import time
from collections.abc import Iterator
from typing import Any, Literal

# In a worker this file is in no package. In Blender it runs when there can be no worker.
solver: Any = importlib.import_module("...solver" if __package__ else "solver", __package__)

Message = tuple[Literal["begun", "more", "done", "refused"], Any]
"""With nothing, new rows of the recording's tables, the whole recording, and the error."""

_SHORTEST_GAP = 0.03
"""Seconds between two batches of frames."""
_GAP_FACTOR = 20
"""The gap is at least this many times as long as a batch takes to send."""


def run(shot: Any) -> Iterator[Message | None]:
    """Simulate a frame at each step."""
    yield "begun", None
    due, sent = 0.0, dict[str, int]()
    try:
        simulation = solver.Simulation(shot)
        for done in simulation:
            if not done or (began := time.perf_counter()) < due:
                yield None
                continue
            fields = vars(simulation.recording())
            tables = {name: value for name, value in fields.items() if hasattr(value, "shape")}
            yield "more", {name: table[sent.get(name, 0) :] for name, table in tables.items()}
            sent = {name: len(table) for name, table in tables.items()}
            due = began + max(_SHORTEST_GAP, _GAP_FACTOR * (time.perf_counter() - began))
        yield "done", simulation.recording()
    except solver.PhysicsError as error:
        yield "refused", error
