"""Blender's end of a worker process. It polls, because Blender supports no Python threads."""

import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from ... import solver
from ...solver.compiling import provider
from ...solver.compiling.cores import share_of_threads
from ...solver.compiling.launching import command, launch
from . import worker_main
from .worker_main import Report


class Worker:
    """Any of its work raises OSError if the process cannot be started, or has been lost."""

    def __init__(self, runs: int = 1) -> None:
        """`runs` is how many such share the cores."""
        self.mail = Path(tempfile.mkdtemp(prefix="tumble-"))  # Only this user can open it.
        try:
            self.child: Any = launch(
                command(worker_main.__file__, self.mail),
                provider.environment() | share_of_threads(runs),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        except OSError:
            self.mail.rmdir()
            raise
        self._orders = self._replies = 0

    @property
    def is_alive(self) -> bool:
        return self.child.poll() is None

    @property
    def has_spoken(self) -> bool:
        return self._replies > 0

    def order(self, shot: solver.Shot | None) -> None:
        """Drop whatever it is doing."""
        self._orders += 1
        worker_main.post(self.mail / f"order-{self._orders}", shot)
        self.child.stdin.write(b"\n")

    def news(self) -> list[Report]:
        """Of the last order only."""
        was_alive, found = self.is_alive, []
        with suppress(FileNotFoundError):
            while True:
                ticket, report = worker_main.collect(
                    self.mail / f"reply-{self._replies + 1}", solver
                )
                self.child.stdout.read(1)  # It was written first, so this does not wait.
                self._replies += 1
                found += [report] if ticket == self._orders else []
        if not found and not (was_alive and self.mail.is_dir()):
            raise ChildProcessError
        return found

    def close(self) -> None:
        self.child.kill()
        self.child.wait()
        self.child.stdin.close()
        self.child.stdout.close()
        shutil.rmtree(self.mail, ignore_errors=True)
