"""How the add-on refuses."""

from collections.abc import Iterator
from contextlib import contextmanager

from bpy.types import Object

from ...solver import PhysicsError


class SceneError(ValueError):
    """The scene cannot be used as it is. The message says where, and how to mend it."""

    def __init__(self, message: str, obj: Object | None = None) -> None:
        super().__init__(message)
        self.session_uid = obj.session_uid if obj else 0
        """Of the object that it is about. Unlike a reference, this outlives renaming and undo."""


@contextmanager
def scene_errors() -> Iterator[None]:
    """Give callers one kind of error, whether the add-on or the solver found the fault."""
    try:
        yield
    except PhysicsError as error:
        raise SceneError(str(error)) from None
