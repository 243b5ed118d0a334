"""Tell the user when the solver has to be compiled, or cannot be."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ..solver.compiling import provider
from .console import Console


@contextmanager
def announced(console: Console) -> Iterator[None]:
    def on_wait() -> None:
        console.note("compiling the solver, which happens once and takes about a minute")

    def on_failure(message: str) -> None:
        console.warning(message)
        os.environ.update(provider.environment())  # A pool's workers can be given no other.

    before = provider.on_wait, provider.on_failure
    provider.on_wait, provider.on_failure = on_wait, on_failure
    try:
        yield
    finally:
        provider.on_wait, provider.on_failure = before
