"""What a reader accepts, and so what a writer may write."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ...algebra.errors import PhysicsError

MB = 1 << 20
TEXT_BYTES = 64 * MB
TEXT_VALUES = 5_000_000
"""In the JSON. Parsed, a value takes some thirty times the room of its text."""
DEPTH = 40
RECORDS = 2_000_000
"""Counting a shared one each time that it is used."""
POSE_BYTES = 57
"""Of one body on one frame of a recording."""
FRAME_BYTES = 200
"""Of a frame with no bodies, while it is simulated."""
_LIMIT = "TUMBLE_FILE_LIMIT_MB"
_LONGEST_MESSAGE = 400


class FileError(PhysicsError):
    """A shot or a recording that cannot be read or written. The message is one line."""


def unpacked_bytes() -> int:
    text = os.environ.get(_LIMIT) or "1024"
    if not (text.isascii() and text.isdecimal()):
        raise FileError(f"{_LIMIT} must be a whole number, not {text!r}")
    return int(text) * MB


def check_size(size: int, what: str) -> None:
    if size > (most := unpacked_bytes()):
        raise FileError(
            f"{what} {-(-size // MB):,} MB, past the limit of {most // MB:,} MB. "
            f"{_LIMIT} sets another"
        )


def check_version(found: object, known: int) -> None:
    if type(found) is not int or found < 1:
        raise FileError("it has no valid format version, which is a bare whole number such as 1")
    if found > known:
        raise FileError(
            f"it is of format {found}, from a newer Tumble; this one reads up to format {known}"
        )


@contextmanager
def explained(verb: str, path: object) -> Iterator[None]:
    """Whatever goes wrong with the file becomes one short line that names it."""
    try:
        yield
    except (PhysicsError, OSError, MemoryError) as error:
        reason = getattr(error, "strerror", None) or str(error) or "there is not enough memory"
        reason = " ".join(reason[:_LONGEST_MESSAGE].splitlines())
        raise FileError(f'cannot {verb} "{path}": {reason}') from None
