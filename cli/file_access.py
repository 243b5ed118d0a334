"""The command's files: a hint for one of the wrong kind, and output that is whole or absent."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..solver import FileError
from ..solver.shots.files import atomic_write
from . import interrupts
from .errors import CommandError

_USES = {
    ".blend": "To get a .blend's shot, use tumble bake with --out NAME.tumble",
    ".tumble": "To get a shot's recording, use tumble run",
    ".npz": "To key a recording, use tumble bake NAME.blend with --recording",
}


@contextmanager
def reading(path: Path, *wanted: str) -> Iterator[None]:
    """If the file is refused, and is named like one for another command, say which."""
    try:
        yield
    except (FileError, CommandError) as error:
        ending = path.suffix.lower()
        if ending in wanted or ending not in _USES or not path.is_file():
            raise
        raise type(error)(f"{error}. {_USES[ending]}") from error


def check_writable(target: Path) -> None:
    """Fail now rather than after a long bake."""
    with write_errors(target):
        atomic_write.check_writable(target)


def make_folder(folder: Path) -> None:
    with write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write. It becomes `target` if the block finishes, and is removed if not."""
    with write_errors(target), atomic_write.replacing(target, target.suffix.lower()) as temporary:
        try:
            yield temporary
            interrupts.check()
        finally:
            temporary.with_name(f"{temporary.name}@").unlink(missing_ok=True)  # Blender's own.


def write(target: Path, data: bytes) -> None:
    with write_errors(target), atomic_write.replacing(target) as temporary:
        temporary.write_bytes(data)


@contextmanager
def write_errors(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandError(f"cannot write {target}: {error.strerror or error}") from error
