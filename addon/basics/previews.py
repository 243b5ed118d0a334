"""Let the tools that read a scene take the live preview off it first."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

hiders: list[Callable[[], AbstractContextManager[None]]] = []
"""There is one while Live is on."""


@contextmanager
def without_preview() -> Iterator[None]:
    with ExitStack() as stack:
        for hidden in hiders[:]:
            stack.enter_context(hidden())
        yield
