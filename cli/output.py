"""The command's files, which are written whole or not at all."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..solver.files import whole
from . import interrupts
from .errors import CommandError


def check_writable(target: Path) -> None:
    """Fail now rather than after a long bake."""
    with explained(target):
        whole.check_writable(target)


def make_folder(folder: Path) -> None:
    with explained(folder):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write. It becomes `target` if the block finishes, and is removed if not."""
    with explained(target), whole.replacing(target, target.suffix.lower()) as draft:
        try:
            yield draft
            interrupts.check()
        finally:
            draft.with_name(f"{draft.name}@").unlink(missing_ok=True)  # Blender's own draft.


def write(target: Path, data: bytes) -> None:
    with explained(target), whole.replacing(target) as draft:
        draft.write_bytes(data)


@contextmanager
def explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandError(f"cannot write {target}: {error.strerror or error}") from error
