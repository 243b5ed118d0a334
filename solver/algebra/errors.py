"""The errors that the solver raises, and how they name what they are about."""

from __future__ import annotations

from typing import Any


class PhysicsError(ValueError):
    """Input that cannot be simulated. The message names the body or joint."""

    subject: str | None = None
    """The name of the body, joint or field that it is about. A rig goes by its main body's."""


class BlownUp(PhysicsError):
    """A body left the range of numbers. `body` is its index.

    From a shot, `frame` is the first that is missing and `recording` holds those before it.
    """

    def __init__(
        self, label: str, body: int, frame: int | None = None, recording: Any = None
    ) -> None:
        super().__init__(label, body, frame)
        self.label = label
        self.body = body
        self.frame = frame
        self.recording = recording

    def __str__(self) -> str:
        when = "" if self.frame is None else f" on frame {self.frame}"
        return f"{self.label} left the range of numbers{when}; look at the forces and joints on it"


class naming:
    """Puts `label` in front of any error raised inside a `with`."""

    __slots__ = ("label", "subject")

    def __init__(self, label: str, subject: str | None = None) -> None:
        self.label, self.subject = label, subject

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, PhysicsError):
            named = PhysicsError(f"{self.label}: {error}")
            named.subject = self.subject or error.subject
            raise named from None
