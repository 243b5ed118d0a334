"""Blender's end of the worker process. Its threads only move bytes, and never touch Blender."""

import pickle
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ... import solver
from . import worker

LOST = "lost"
"""The kind of message that says that the process has ended."""


class Process:
    def __init__(self) -> None:
        """Raises OSError if it cannot be started."""
        search_path = [str(Path(entry).resolve()) for entry in sys.path if entry]
        home = [solver.__name__, str(Path(solver.__file__).parent)]
        self._child: Any = subprocess.Popen(
            [sys.executable or "", "-I", "-B", worker.__file__, *home, *search_path],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.ticket = 0
        """Of the last order. Messages about earlier ones are dropped."""
        self._unheeded_since: float | None = None
        self._has_spoken = False
        self._orders: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._threads = [
            threading.Thread(target=job, name="Tumble", daemon=True)
            for job in (self._write, self._read)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    @property
    def seconds_deaf(self) -> float:
        """For how long a slow frame has kept it from taking up the last order."""
        since = self._unheeded_since
        return time.perf_counter() - since if since and self._has_spoken else 0.0

    def order(self, shot: solver.Shot | None) -> None:
        """Drop whatever it is doing."""
        self.ticket += 1
        self._unheeded_since = time.perf_counter()
        self._orders.put(pickle.dumps((self.ticket, shot), pickle.HIGHEST_PROTOCOL))

    def news(self, wait: float = 0.0) -> list[tuple[str, Any]]:
        found = []
        with suppress(queue.Empty):
            reply = self._replies.get(timeout=wait)
            while reply is not None:
                ticket, kind, content = pickle.loads(reply)
                if ticket == self.ticket:
                    self._unheeded_since, self._has_spoken = None, True
                    found.append((kind, content))
                reply = self._replies.get_nowait()
            found.append((LOST, None))
        return found

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        self._orders.put(None)
        for thread in self._threads:
            thread.join()
        self._child.stdin.close()
        self._child.stdout.close()

    def _write(self) -> None:
        with suppress(OSError):
            while (order := self._orders.get()) is not None:
                worker.send(self._child.stdin, order)

    def _read(self) -> None:
        with suppress(OSError, EOFError):
            while True:
                self._replies.put(worker.receive(self._child.stdout))
        self._replies.put(None)
