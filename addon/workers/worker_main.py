"""Simulate shots for the Blender that started this process. It needs NumPy, and no bpy.

Usage: worker.py MAIL_FOLDER

Messages are numbered files in a private folder, since a pipe would make Blender wait. An order is
a shot, or None to stop, and a byte on the standard input announces it. A reply is the number of
its order and a `Report`, and a byte on the standard output goes before it. Both pipes close when
Blender ends, however that happens, so the worker notices whether it is waiting or simulating.
"""

import importlib
import os
import pickle
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import IO, Any

Report = tuple[str, Any]
"""One of: "begun", None; "more", new rows of a recording's tables; "done", the whole recording;
"refused", the error."""

_SHORTEST_GAP = 0.03
"""Seconds between two batches of frames."""
_THRIFT = 20
"""Batches are given only one part in this many of the time."""


class _Unpickler(pickle.Unpickler):
    """The solver's package has one name in Blender and another in the worker."""

    def __init__(self, file: IO[bytes], solver: Any) -> None:
        super().__init__(file)
        self._package = solver.__name__

    def find_class(self, module: str, name: str) -> Any:
        _, is_ours, inner = f".{module}".rpartition(".solver.")
        return super().find_class(f"{self._package}.{inner}" if is_ours else module, name)


def post(path: Path, message: object) -> None:
    """It appears whole or not at all."""
    part = path.with_suffix(".part")
    part.write_bytes(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    part.replace(path)


def collect(path: Path, solver: Any) -> Any:
    with path.open("rb") as file:
        message = _Unpickler(file, solver).load()
    with suppress(OSError):  # On Windows, a virus scanner may hold it.
        path.unlink()
    return message


def reports(solver: Any, shot: Any) -> Iterator[Report | None]:
    """Simulate a frame at each step. One with nothing to report gives None."""
    yield "begun", None
    if shot is None:
        return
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
            due = began + max(_SHORTEST_GAP, _THRIFT * (time.perf_counter() - began))
        yield "done", simulation.recording()
    except solver.PhysicsError as error:
        yield "refused", error


def _serve(mail: Path, solver: Any) -> None:
    tickets, replies = count(1), count(1)
    while os.read(sys.stdin.fileno(), 1):
        ticket = next(tickets)
        newer = mail / f"order-{ticket + 1}"
        for report in reports(solver, collect(mail / f"order-{ticket}", solver)):
            if newer.exists():
                break
            if report is not None:
                os.write(sys.stdout.fileno(), b"\n")
                post(mail / f"reply-{next(replies)}", (ticket, report))


def main(mail: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the console is meant for Blender.
    # Blender has gone, or else the disk is full or the folder gone, and it goes on by itself.
    with suppress(OSError):
        _serve(mail, importlib.import_module("solver"))
    shutil.rmtree(mail, ignore_errors=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
