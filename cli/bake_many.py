"""Bake each .blend in a process of its own, so that one that crashes Blender stops no other."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..solver import wait_until_compiled
from ..solver.algebra.cores import cores, share_of_threads
from . import spreading
from .bake_one import Order
from .console import Console

_children: set[subprocess.Popen[bytes]] = set()


def bake_many(
    orders: list[Order], jobs: int | None, scheduler: str | None, console: Console
) -> Generator[tuple[Order, dict[str, Any]]]:
    """Each order as it ends, with what `tumble bake --json` said of it."""
    if scheduler is None:
        wait_until_compiled()  # Here, where the user is told of it, and only once.
    with (
        _threads(jobs or cores()) if scheduler is None else spreading.cluster(scheduler, console)
    ) as crew:
        tasks = {
            order: partial(
                crew.executor.submit,
                bake_in_process,
                (order if scheduler is None else _anchored(order)).arguments(),
                min(jobs or cores(), len(orders)) if scheduler is None else 1,
            )
            for order in orders
        }
        for order, said, failure in spreading.outcomes(tasks, console, "files"):
            yield order, said or {"ok": False, "warnings": [], "errors": [failure]}


def _anchored(order: Order) -> Order:
    """A worker has another current folder."""
    paths: Any = {
        name: each.absolute() for name, each in vars(order).items() if isinstance(each, Path)
    }
    return replace(order, **paths)


@contextmanager
def _threads(count: int) -> Iterator[spreading.Crew]:
    pool = ThreadPoolExecutor(count)
    try:
        yield spreading.Crew(pool)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for child in list(_children):
            child.terminate()
        pool.shutdown()


def bake_in_process(arguments: list[str], runs: int = 1) -> dict[str, Any]:
    """`runs` is how many such share the cores."""
    # -P keeps the current folder, which may hold anybody's scripts, off the search path.
    command = [sys.executable, "-P", "-m", __package__, "bake", "--json", *arguments]
    pipe, environment = subprocess.PIPE, os.environ | share_of_threads(runs)
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, env=environment
    ) as child:
        _children.add(child)
        try:
            out, err = child.communicate()
        finally:
            _children.discard(child)
    try:
        return json.loads(out.splitlines()[-1])
    except (IndexError, ValueError):
        last_words = "".join(f": {each}" for each in err.decode(errors="replace").splitlines()[-1:])
        raise RuntimeError(f"Blender crashed with status {child.returncode}{last_words}") from None
