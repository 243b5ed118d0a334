"""Tell the layers above when a part's settings are edited, so that they can mirror them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

watchers: list[Callable[[Any], None]] = []
"""Each is called with the group of settings that has changed."""


@contextmanager
def unwatched() -> Iterator[None]:
    """For tools that set up both sides of a rig themselves. It also serves as a decorator."""
    paused = watchers[:]
    watchers.clear()
    try:
        yield
    finally:
        watchers.extend(paused)


def notify_watchers(group: Any, _context: object) -> None:
    for watcher in watchers[:]:
        watcher(group)
