"""Opening and saving .blend files. bpy is imported late, so that a bad file is refused at once."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from .errors import CommandError

PLAIN = b"BLENDER"
ZSTANDARD = b"\x28\xb5\x2f\xfd"
GZIP = b"\x1f\x8b"


def is_compressed(path: Path) -> bool:
    """Read the file's first bytes, and refuse it if they are not a .blend's."""
    try:
        with path.open("rb") as file:
            header = file.read(len(PLAIN))
    except OSError as error:
        raise CommandError(f"cannot read {path}: {error.strerror}") from error
    if not header.startswith((PLAIN, ZSTANDARD, GZIP)):
        raise CommandError(f"{path} is not a .blend file")
    return header != PLAIN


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

    # A preview would go into the desktop's thumbnail cache under the draft's name.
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
