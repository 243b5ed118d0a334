"""Where machine code is kept between runs. A file is named by its source and its processor."""

from __future__ import annotations

import hashlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_CHECK = hashlib.sha256().digest_size
_LIFETIME = 30 * 24 * 3600
"""Seconds for which a file is kept after its last use."""
_OURS = f"core-{'[0-9a-f]' * 16}-{'[0-9a-f]' * 16}.*"


class NoFolder(Exception):
    """There is none that this user, and no other, can write."""


def source_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("[!.]*.py"), key=Path.as_posix):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


_IMPORTED = source_digest()
"""Taken now, since an update may replace the files while this process runs the old ones."""


def path_for(machine: str) -> Path:
    """In the first folder that is safe, and that holds the code or can take it."""
    name = f"core-{_IMPORTED}-{hashlib.sha256(machine.encode()).hexdigest()[:16]}.bin"
    for find in (_usual_folder, _temporary_folder):
        with suppress(OSError, RuntimeError):  # The second is for having no home.
            folder = find().absolute()
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if _is_private(folder) and (os.access(folder, os.W_OK) or read(folder / name)):
                return folder / name
    raise NoFolder


def _usual_folder() -> Path:
    if chosen := os.environ.get("TUMBLE_CACHE"):
        return Path(chosen)
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home()) / "Tumble" / "Cache"
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Caches" / "Tumble"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tumble"


def _temporary_folder() -> Path:
    user = "" if sys.platform == "win32" else f"-{os.geteuid()}"
    return Path(tempfile.gettempdir()) / f"tumble_cache{user}"


def _is_private(folder: Path) -> bool:
    """Whoever can write machine code here can run it as this user."""
    if sys.platform == "win32":  # Python cannot read access lists, but a profile is private.
        return folder.resolve().is_relative_to(Path.home().resolve())
    return folder.lstat().st_uid in (0, os.geteuid()) and _is_ours(folder.stat())


def _is_ours(status: os.stat_result) -> bool:
    if sys.platform == "win32":
        return True
    return status.st_uid in (0, os.geteuid()) and not status.st_mode & 0o022


def _check(path: Path, code: bytes) -> bytes:
    """Of the name too, so that another version's file cannot pass for this one."""
    return hashlib.sha256(path.name.encode() + code).digest()


def read(path: Path) -> bytes | None:
    """None if it is missing or damaged, or if another user could have written it."""
    try:
        with path.open("rb") as file:
            whole = file.read() if _is_ours(os.fstat(file.fileno())) else b""
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)  # Its age counts from its last use.
    return whole[_CHECK:] if whole[:_CHECK] == _check(path, whole[_CHECK:]) else None


def write(path: Path, code: bytes) -> None:
    """It appears whole or not at all, so two processes may write it at once."""
    shutil.rmtree(path, ignore_errors=True)  # A file cannot replace a folder.
    with tempfile.TemporaryDirectory(prefix=f"{path.stem}.", dir=path.parent) as private:
        part = Path(private) / path.name
        part.write_bytes(_check(path, code) + code)
        part.chmod(0o644)
        part.replace(path)


def remove_old(folder: Path) -> None:
    for path in folder.glob(_OURS):
        with suppress(OSError):
            if path.lstat().st_mtime < time.time() - _LIFETIME:
                (shutil.rmtree if path.is_dir() else os.remove)(path)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for the turn to make this file. The system frees the lock however its holder ends."""
    descriptor = None
    with suppress(OSError):  # On a disk without locks, two compiles only waste time.
        descriptor = os.open(path.with_suffix(".lock"), os.O_RDWR | os.O_CREAT, 0o600)
        _lock(descriptor)
    try:
        yield
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        while True:
            with suppress(PermissionError):
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
                return
            time.sleep(0.2)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX)
