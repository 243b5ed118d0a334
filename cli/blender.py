"""Getting into the bpy module, and out of it again."""

from __future__ import annotations

import importlib
import os
import re
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from .errors import CommandError
from .interrupts import SIGNALLED

# What the Linux wheels link against and a server often lacks, by Debian's and Ubuntu's names.
SYSTEM_PACKAGES = (
    "libgl1 libgomp1 libsm6 libxext6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1"
)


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
