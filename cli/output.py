"""Files that are written whole or not at all."""

from __future__ import annotations

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import interrupts
from .errors import CommandError


def check_writable(target: Path) -> None:
    """Fail now rather than after a long bake."""
    with _explained(target):
        if target.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        # Renaming would replace a read-only file all the same, but it was locked for a reason.
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        probe = _draft_for(target)
        probe.touch(exist_ok=False)
        probe.unlink()


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write. It becomes `target` if the block finishes, and is removed if not."""
    draft = _draft_for(target)
    with _explained(target):
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            interrupts.check()
            draft.replace(target)
        finally:
            # Blender keeps a draft of its own, under our name plus "@".
            for leftover in target.parent.glob(f"{draft.name}*"):
                leftover.unlink()


def _draft_for(target: Path) -> Path:
    # In the same folder, a rename is atomic and relative paths inside the file stay right.
    return target.with_name(f".tumble-{secrets.token_hex(6)}{target.suffix.lower()}")


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandError(f"cannot write {target}: {error.strerror or error}") from error
