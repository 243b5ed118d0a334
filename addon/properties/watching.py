"""Tell the layers above when a part's settings are edited, so that they can mirror them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .flags import STEADY

watchers: list[Callable[[Any], None]] = []
"""Each is called with the group of settings that has changed."""


@contextmanager
def unwatched() -> Iterator[None]:
    """For tools that set up both sides of a rig themselves. It also serves as a decorator."""
    resting = watchers[:]
    watchers.clear()
    try:
        yield
    finally:
        watchers.extend(resting)


def edited(group: Any, _context: object) -> None:
    for watcher in watchers[:]:
        watcher(group)


WATCHED: dict[str, Any] = {**STEADY, "update": edited}
