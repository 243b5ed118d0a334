"""How the add-on refuses."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...solver import PhysicsError


class SceneError(ValueError):
    """The scene cannot be used as it is. The message says where, and how to mend it."""


@contextmanager
def scene_errors() -> Iterator[None]:
    """Give callers one kind of error, whether the add-on or the solver found the fault."""
    try:
        yield
    except PhysicsError as error:
        raise SceneError(str(error)) from None
