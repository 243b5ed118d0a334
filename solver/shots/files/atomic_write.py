"""Files that are written whole or not at all."""

from __future__ import annotations

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def check_writable(target: Path) -> None:
    """Raise an OSError now, rather than after long work."""
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "it is not an ordinary file")
    # Renaming would replace a read-only file all the same, but it was locked for a reason.
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    probe = _draft_for(target, "")
    probe.touch(exist_ok=False)
    probe.unlink()


@contextmanager
def replacing(target: Path, ending: str = ".part", *, hidden: bool = True) -> Iterator[Path]:
    """Yield a path to write. It becomes `target` if the block finishes, and is removed if not."""
    check_writable(target)
    draft = _draft_for(target, ending, hidden)
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _draft_for(target: Path, ending: str, hidden: bool = True) -> Path:
    # In the same folder, a rename is atomic and relative paths inside the file stay right.
    return target.with_name(f"{'.' * hidden}tumble-{secrets.token_hex(6)}{ending}")
