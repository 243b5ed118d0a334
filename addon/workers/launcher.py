"""Start a background process, hand it work, poll it and stop it.

Blender supports no Python threads, so nothing here waits for the work. A job is a script with a
generator `run(request)`. What that yields comes back from `poll`, except for None. A newer request
ends it at its next yield.

    with closing(Worker(simulation_job)) as worker:
        worker.submit(shot)
        ...
        messages = worker.poll()
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from ...solver.compiling import provider
from ...solver.compiling.cores import share_of_threads
from ...solver.compiling.launching import command, launch
from . import watchdog, worker_main

_SLICE = 0.05
"""Seconds of a job's work in Blender itself."""


class Worker:
    """A process that runs one job's requests in turn, until it is closed or Blender ends.

    Any of its work raises OSError if the process cannot be started, or has been lost.
    """

    def __init__(self, job: ModuleType, sharers: int = 1) -> None:
        """`sharers` is how many workers share the cores."""
        self._requests = self._replies = 0
        environment = provider.environment() | share_of_threads(sharers)
        with ExitStack() as stack:
            self.folder = Path(tempfile.mkdtemp(prefix="tumble-"))  # Only this user can open it.
            stack.callback(shutil.rmtree, self.folder, ignore_errors=True)
            words = command(worker_main.__file__, str(job.__file__), self.folder)
            with (self.folder / "errors").open("wb") as errors:
                self.process = _start(stack, words, environment, stderr=errors)
            # It needs no packages, and its own session spares it whatever signal ends Blender.
            words = [sys.executable, "-I", "-S", "-B", watchdog.__file__]
            words += [str(self.process.pid), str(self.folder)]
            self.watchdog = _start(stack, words, environment, start_new_session=True)
            self._resources = stack.pop_all()

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    @property
    def has_replied(self) -> bool:
        return self._replies > 0

    def submit(self, request: object) -> None:
        """In place of whatever it is doing. None leaves it idle."""
        self._requests += 1
        worker_main.post(self.folder / f"request-{self._requests}", request)
        self.process.stdin.write(b"\n")

    def poll(self) -> list[Any]:
        """The new messages of the last request."""
        was_alive, messages = self.is_alive, []
        with suppress(FileNotFoundError):
            while True:
                number, message = worker_main.collect(self.folder / f"reply-{self._replies + 1}")
                self._replies += 1
                if number == self._requests:
                    messages.append(message)
        if not messages and not (was_alive and self.folder.is_dir()):
            errors = (self.folder / "errors").read_text(encoding="utf-8", errors="replace")
            raise ChildProcessError(errors.strip().rpartition("\n")[2] or "it stopped early")
        return messages

    def close(self) -> None:
        """End it at once, whatever it is doing."""
        self._resources.close()


def run_here(job: Iterator[Any]) -> list[Any]:
    """In place of `poll`, where there is no worker: a slice of the job, and its messages."""
    until, messages = time.perf_counter() + _SLICE, []
    for message in job:
        messages += [message] if message else []
        if time.perf_counter() > until:
            break
    return messages


def _start(stack: ExitStack, words: list[str], environment: dict[str, str], **options: Any) -> Any:
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    process = stack.enter_context(launch(words, environment, bufsize=0, **streams, **options))
    stack.callback(process.kill)
    return process
