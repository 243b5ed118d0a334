"""Spread work over this machine's cores, or over a Dask cluster. Both are `Executor`s."""

import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent import futures
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from ..solver.compiling.cores import share_of_threads
from . import interrupts
from .console import Console
from .errors import CommandError, optional

Key = TypeVar("Key")
DIED = "a worker died, perhaps for lack of memory"
_CONNECTING = 10
"""Seconds."""
_POLL_INTERVAL = 0.25
"""The longest wait for a result, in seconds, before Ctrl-C is heard."""
_MOST_PROCESSES = 61 if os.name == "nt" else 4096
"""Windows can wait for no more."""


class Pool(NamedTuple):
    executor: Executor
    share: Callable[[bytes], Any] = bytes
    """Gives what to pass to many tasks in place of large data."""
    workers: Callable[[], Mapping[Any, Executor]] = dict
    """For each that it has just now, where to send a task to keep that one busy."""


@contextmanager
def processes(count: int) -> Iterator[Pool]:
    """They are started afresh, as they must be on Windows and macOS, and end with the block."""
    others = set(multiprocessing.active_children())
    pool = futures.ProcessPoolExecutor(
        min(count, _MOST_PROCESSES), multiprocessing.get_context("spawn"), _start_worker, (count,)
    )
    try:
        yield Pool(pool, workers=lambda: dict.fromkeys(range(min(count, _MOST_PROCESSES)), pool))
    finally:
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
        pool.shutdown(cancel_futures=True)


def _start_worker(count: int) -> None:
    os.environ.update(share_of_threads(count))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The command ends its workers itself.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def cluster(address: str, console: Console) -> Iterator[Pool]:
    distributed = optional("distributed", "Dask", "cluster")
    if not address.strip():  # Dask would start a cluster of its own.
        raise CommandError("the scheduler's address is empty")
    with warnings.catch_warnings(action="ignore"):
        try:
            client = distributed.Client(address, timeout=_CONNECTING, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise CommandError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        try:
            if not client.nthreads():
                console.warning(f"{address} has no workers yet; waiting for one")
            # Unlike scattered data, a task's result is made again if its worker dies.
            yield Pool(
                client.get_executor(pure=False),
                lambda data: client.submit(bytes, data),
                lambda: _workers_of(client),
            )
        finally:
            client.close(timeout=_CONNECTING)


def _workers_of(client: Any) -> dict[str, Executor]:
    """Left to itself, Dask sends short tasks only to the worker that has their data."""
    return {
        address: client.get_executor(pure=False, workers=[address], allow_other_workers=True)
        for address in client.nthreads()
    }


def outcomes(
    tasks: Mapping[Key, Callable[[], Future[Any]]], console: Console, unit: str
) -> Iterator[tuple[Key, Any, str | None]]:
    """Start each task, and yield its result, or why there is none, as soon as it ends."""
    waiting = {}
    for key, start in tasks.items():
        try:
            with interrupts.deferred():
                waiting[start()] = key
        except futures.BrokenExecutor:
            yield key, None, DIED
    while waiting:
        console.progress(len(tasks) - len(waiting), len(tasks), unit)
        with interrupts.deferred():
            done, _ = futures.wait(waiting, _POLL_INTERVAL, futures.FIRST_COMPLETED)
            ended = []
            for future in done:
                failure = failure_of(future)
                ended.append((waiting.pop(future), None if failure else future.result(), failure))
        yield from ended


def failure_of(future: Future[Any]) -> str | None:
    if future.cancelled():
        return "the cluster dropped it, or its scheduler has gone"
    if (error := future.exception()) is None:
        return None
    if isinstance(error, futures.BrokenExecutor) or type(error).__name__ == "KilledWorker":
        return DIED
    if isinstance(error, ImportError):
        return f"its worker lacks this version of Tumble ({error})"
    return str(error) or type(error).__name__
