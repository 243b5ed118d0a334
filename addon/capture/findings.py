"""What a check finds, and the object that each finding is about."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import bpy
from bpy.types import Object, Scene

from ..blender.errors import SceneError

Severity = Literal["ERROR", "WARNING"]
_MOST_SPELLED_OUT = 20


@dataclass(frozen=True)
class Problem:
    severity: Severity
    """An error stops a bake, and a warning does not."""
    message: str
    session_uid: int = field(default=0, repr=False, compare=False)
    """The object's. Unlike its name or a reference to it, this outlives renaming and undo."""

    @property
    def object(self) -> Object | None:
        """None if the problem is the scene's, or the object has been deleted."""
        return object_with(self.session_uid)


class ProblemsError(SceneError):
    """A check found errors. `problems` holds them all, and then the warnings."""

    def __init__(self, problems: list[Problem]) -> None:
        errors = [each.message for each in problems if each.severity == "ERROR"]
        if len(errors) > _MOST_SPELLED_OUT:
            errors[_MOST_SPELLED_OUT:] = [f"And {len(errors) - _MOST_SPELLED_OUT} more errors"]
        super().__init__("\n".join(errors))
        self.problems = problems


class TooLargeError(SceneError):
    """A limit is passed. A check stops here, and does not play the scene to look for more."""


def object_with(session_uid: int) -> Object | None:
    return next((obj for obj in bpy.data.objects if obj.session_uid == session_uid), None)


class Culprits:
    """Every message names its object first, in double quotes."""

    def __init__(self, scene: Scene) -> None:
        # A linked object may share its name with another, so the scene's own come last.
        self._objects = {obj.name: obj for obj in (*bpy.data.objects, *scene.objects)}

    def of(self, message: str) -> Object | None:
        # A name may hold quotes itself, and the solver calls a bone "Armature/bone".
        ends = [place for place, letter in enumerate(message) if letter in '"/']
        for start in ends:
            if message[start] != '"' or message[:start].lower().endswith(("bone ", "scene ")):
                continue
            for end in reversed(ends):
                if end > start and (found := self._objects.get(message[start + 1 : end])):
                    return found
        return None

    def problems(self, severity: Severity, messages: Iterable[str]) -> list[Problem]:
        named = ((message, self.of(message)) for message in dict.fromkeys(messages))
        return [Problem(severity, text, obj.session_uid if obj else 0) for text, obj in named]


_last: dict[int, list[Problem]] = {}
"""By the scene's `session_uid`. Kept out of the file, which a check must not change."""


def remember(scene: Scene, problems: list[Problem]) -> None:
    _last[scene.session_uid] = list(problems)


def last_problems(scene: Scene) -> list[Problem] | None:
    """None if the scene has not been checked since it was opened."""
    return _last.get(scene.session_uid)
