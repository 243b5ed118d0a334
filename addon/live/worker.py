"""Simulate shots for the Blender that started this process. It needs NumPy, and no bpy.

Usage: worker.py SOLVER_MODULE SOLVER_FOLDER SEARCH_PATH...

Each message is a length and a pickle. In come (ticket, shot), where no shot means stop. Out go
(ticket, kind, content), of the kinds "begun", "more", "done" and "refused".
"""

import importlib
import os
import pickle
import queue
import signal
import sys
import threading
import time
from pathlib import Path
from types import ModuleType
from typing import IO, Any

_SHORTEST_GAP = 0.03
"""Seconds between two batches of frames."""
_HEADER = 8


def send(pipe: IO[bytes], message: bytes) -> None:
    for part in (len(message).to_bytes(_HEADER, "little"), message):
        left = memoryview(part)
        while left:
            left = left[pipe.write(left) :]


def receive(pipe: IO[bytes]) -> bytes:
    return _read(pipe, int.from_bytes(_read(pipe, _HEADER), "little"))


def _read(pipe: IO[bytes], size: int) -> bytes:
    found = bytearray()
    while len(found) < size:
        if not (part := pipe.read(min(size - len(found), 1 << 20))):
            raise EOFError
        found += part
    return bytes(found)


def _listen(orders: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes when Blender ends, however that happens."""
    try:
        with open(sys.stdin.fileno(), "rb", buffering=0) as pipe:  # noqa: PTH123
            while True:
                orders.put(receive(pipe))
    finally:
        os._exit(0)


def _import_solver(name: str, folder: Path) -> Any:
    """Under the name that it has in Blender, which the pickles use, without what is above it."""
    parts = name.split(".")
    for depth in range(1, len(parts)):
        package = sys.modules[".".join(parts[:depth])] = ModuleType(".".join(parts[:depth]))
        package.__path__ = [str(folder.parent)]
    return importlib.import_module(name)


def _run(solver: Any, shot: Any, tell: Any, orders: queue.SimpleQueue[bytes]) -> None:
    simulation, due = solver.Simulation(shot), 0.0
    sent: dict[str, int] = {}
    for done in simulation:
        if not orders.empty():
            return
        if done and (began := time.perf_counter()) >= due:
            fields = vars(simulation.recording())
            tables = {name: value for name, value in fields.items() if hasattr(value, "shape")}
            tell("more", {name: table[sent.get(name, 0) :] for name, table in tables.items()})
            sent = {name: len(table) for name, table in tables.items()}
            due = began + max(_SHORTEST_GAP, 20 * (time.perf_counter() - began))
    tell("done", simulation.recording())


def main(name: str, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the console is meant for Blender.
    pipe = open(os.dup(sys.stdout.fileno()), "wb", buffering=0)  # noqa: PTH123, SIM115
    sys.stdout = sys.stderr
    # First, since on Windows a library may not load while a thread waits on the standard input.
    solver = _import_solver(name, folder)
    orders: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(orders,), daemon=True).start()
    while True:
        ticket, shot = pickle.loads(orders.get())

        def tell(kind: str, content: Any, ticket: int = ticket) -> None:
            send(pipe, pickle.dumps((ticket, kind, content), pickle.HIGHEST_PROTOCOL))

        tell("begun", None)
        try:
            if shot is not None and orders.empty():
                _run(solver, shot, tell, orders)
        except solver.PhysicsError as error:
            tell("refused", error)


if __name__ == "__main__":
    sys.path[:] = sys.argv[3:]
    main(sys.argv[1], Path(sys.argv[2]))
