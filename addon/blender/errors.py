"""Errors and warnings about a scene, each with the object that it is about."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import bpy
from bpy.types import Object

from ...solver import PhysicsError

_MOST_SPELLED_OUT = 20


class SceneError(ValueError):
    """The scene cannot be used as it is. The message says where, and how to mend it."""

    def __init__(self, message: str, obj: Object | None = None) -> None:
        super().__init__(message)
        self.session_uid = obj.session_uid if obj else 0
        """Of the object that it is about. Unlike a reference, this outlives renaming and undo."""


@dataclass(frozen=True)
class Problem:
    severity: Literal["ERROR", "WARNING"]
    """An error stops a bake, and a warning does not."""
    message: str
    session_uid: int = field(default=0, repr=False)
    """The object's, or 0 for a problem of the scene's."""

    @property
    def object(self) -> Object | None:
        """None if the problem is the scene's, or the object has been deleted."""
        return next((obj for obj in bpy.data.objects if obj.session_uid == self.session_uid), None)


class ProblemsError(SceneError):
    """A check found errors. `problems` holds them all, and then the warnings."""

    def __init__(self, problems: list[Problem]) -> None:
        errors = [each.message for each in problems if each.severity == "ERROR"]
        if len(errors) > _MOST_SPELLED_OUT:
            errors[_MOST_SPELLED_OUT:] = [f"And {len(errors) - _MOST_SPELLED_OUT} more errors"]
        super().__init__("\n".join(errors))
        self.session_uid, self.problems = problems[0].session_uid, problems


class ProblemLog:
    """Collects the problems of one pass over a scene.

    An object with an error is left out from then on, and nothing more is said about it. What
    depends on it calls `require`, and is left out with no error of its own.
    """

    def __init__(self) -> None:
        self._errors: list[Problem] = []
        self._warnings: list[Problem] = []
        self._left_out: set[int] = set()

    def warn(self, obj: Object | None, *messages: str) -> None:
        uid = obj.session_uid if obj else 0
        self._warnings += [Problem("WARNING", message, uid) for message in messages]

    def add_error(self, error: SceneError, *objects: Object) -> None:
        """Leave out its object and these. An error with no object goes to the first of them."""
        uid = error.session_uid or (objects[0].session_uid if objects else 0)
        if uid not in self._left_out:
            self._errors.append(Problem("ERROR", str(error), uid))
        if uid:
            self._left_out.add(uid)
        self.leave_out(*objects)

    @contextmanager
    def collecting(self, *objects: Object) -> Iterator[None]:
        """A `SceneError` ends only the `with` block, and goes to `add_error`."""
        try:
            yield
        except SceneError as error:
            self.add_error(error, *objects)

    def leave_out(self, *objects: Object) -> None:
        self._left_out.update(obj.session_uid for obj in objects)

    def is_left_out(self, obj: Object) -> bool:
        return obj.session_uid in self._left_out

    def require(self, *objects: Object | None) -> None:
        for obj in objects if self._left_out else ():
            if obj is not None and self.is_left_out(obj):
                raise SceneError(f'"{obj.name}" is left out', obj)

    def sorted(self) -> list[Problem]:
        """The scene's own errors, those of objects, and then the warnings."""
        errors = sorted(self._errors, key=lambda each: each.session_uid != 0)
        warnings = (each for each in self._warnings if each.session_uid not in self._left_out)
        return [*errors, *dict.fromkeys(warnings)]

    def raise_errors(self) -> None:
        if self._errors:
            raise ProblemsError(self.sorted())


@contextmanager
def scene_errors() -> Iterator[None]:
    """Give callers one kind of error, whether the add-on or the solver found the fault."""
    try:
        yield
    except PhysicsError as error:
        raise SceneError(str(error)) from None
