"""Import bpy, open and save .blend files, and exit. bpy is imported late, since that is slow."""

import importlib
import os
import re
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from .errors import CommandError
from .interrupts import SIGNALLED

# What the Linux wheels link against and a server often lacks, by Debian's and Ubuntu's names.
SYSTEM_PACKAGES = (
    "libgl1 libgomp1 libsm6 libxext6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1"
)
_PLAIN = b"BLENDER"
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_GZIP = b"\x1f\x8b"


def require() -> None:
    """Import bpy, or say what to install."""
    try:
        importlib.import_module("bpy")
    except ImportError as error:
        raise CommandError(_remedy(error)) from error


def leave(status: int) -> NoReturn:
    """End the process. bpy 4.2 can crash, and 4.5 hang, while the interpreter shuts down."""
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    if bpy := sys.modules.get("bpy"):
        # Blender would have removed its session folder itself.
        session = Path(bpy.app.tempdir)
        if session.name.startswith("blender_"):
            shutil.rmtree(session, ignore_errors=True)
    if status > SIGNALLED and os.name == "posix":
        # A shell's loop over many files stops only if its command dies of the signal itself.
        signal.signal(status - SIGNALLED, signal.SIG_DFL)
        signal.raise_signal(status - SIGNALLED)
    os._exit(status)


def _remedy(error: ImportError) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == "bpy":
        return (
            "this needs Blender's Python module, bpy: under Python 3.11 or 3.13, "
            'run pip install ".[bpy]" in Tumble\'s folder'
        )
    if library := re.search(r"\blib[\w+-]+\.so[.\d]*", str(error)):
        return (
            f"bpy cannot load the system library {library[0]}; on Debian or Ubuntu, "
            f"run: sudo apt-get install {SYSTEM_PACKAGES}"
        )
    return f"bpy does not load: {error}"


def is_compressed(path: Path) -> bool:
    """Read the file's first bytes, and refuse it if they are not a .blend's."""
    try:
        with path.open("rb") as file:
            header = file.read(len(_PLAIN))
    except OSError as error:
        raise CommandError(f"cannot read {path}: {error.strerror}") from error
    if not header.startswith((_PLAIN, _ZSTANDARD, _GZIP)):
        raise CommandError(f"{path} is not a .blend file")
    return header != _PLAIN


def load(path: Path) -> list[str]:
    """Open the file without running its scripts. Returns warnings about what did not load."""
    import bpy

    try:
        bpy.ops.wm.open_mainfile(filepath=absolute(path), use_scripts=False)
    except RuntimeError as error:
        raise CommandError(
            f"cannot open {path}: it is damaged, or too new for bpy {bpy.app.version_string} "
            f"({reason(error)})"
        ) from error
    warnings = [
        f"the linked file {library.filepath} is missing"
        for library in bpy.data.libraries
        if library.is_missing
    ]
    major, minor, _ = bpy.data.version
    if (major, minor) > bpy.app.version[:2]:
        warnings.append(
            f"{path} is from Blender {major}.{minor}, "
            f"so bpy {bpy.app.version_string} may drop some of its data"
        )
    if bpy.app.autoexec_fail:
        warnings.append(f"scripts in the file were not run: {bpy.app.autoexec_fail_message}")
    return warnings


def save(path: Path, *, compress: bool) -> None:
    """Save a copy whose relative paths still lead to the same textures and libraries."""
    import bpy

    # A preview would go into the desktop's thumbnail cache under the temporary file's name.
    preferences: Any = bpy.context.preferences
    preferences.filepaths.file_preview_type = "NONE"
    bpy.ops.wm.save_as_mainfile(
        filepath=absolute(path), copy=True, relative_remap=True, compress=compress
    )


def absolute(path: Path) -> str:
    """The path for Blender, which reads a leading // and a .. after a link in its own way."""
    return os.fspath(path.parent.resolve() / path.name)


def reason(error: Exception) -> str:
    """The cause in an operator's report, which may hold a whole traceback and repeat the path."""
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location:")]
    return lines[-1].rpartition(": ")[2] if lines else "Blender gave no reason"
