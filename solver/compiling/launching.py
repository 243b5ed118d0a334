"""Run one of Tumble's scripts in another Python, which finds the packages that this one does.

There the solver is the top-level package `solver`, whatever its name is here. As a script, this
file is what that Python begins with. Usage: launching.py SCRIPT ARGUMENT...
"""

from __future__ import annotations

import os
import runpy
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

ROOT = Path(__file__).absolute().parents[2]


def command(script: str | Path, *arguments: str | Path) -> list[str]:
    # Neither a script's folder nor the user's site adds modules, and no bytecode is written.
    return [sys.executable or "", "-P", "-s", "-B", *map(str, (__file__, script, *arguments))]


def launch(
    words: list[str], environment: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    """Start a `command`. Python's own variables are left out: they were meant for this process."""
    folders = [str(Path(entry).resolve()) for entry in (str(ROOT), *sys.path) if entry]
    # PYTHONPATH cannot quote its separator, so a folder with one in its name is seen from inside.
    inside = folders[0] if os.pathsep in folders[0] else None
    folders = [os.path.relpath(each, inside) if os.pathsep in each else each for each in folders]
    variables = {key: value for key, value in environment.items() if not key.startswith("PYTHON")}
    variables["PYTHONPATH"] = os.pathsep.join(each for each in folders if os.pathsep not in each)
    hidden = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    return subprocess.Popen(words, cwd=inside, env=variables, creationflags=hidden, **options)


def runtime_folders() -> set[Path]:
    """Where the msvc-runtime wheel has its DLLs, which pip and Blender put in different places.

    A clean Windows lacks MSVCP140, which Numba needs, and VCOMP140, which CoACD needs. Blender's
    own copies serve only blender.exe.
    """
    from importlib import metadata  # It is slow to import.

    wheels = metadata.distributions(name="msvc_runtime")
    files = (file for wheel in wheels for file in wheel.files or () if file.suffix == ".dll")
    return {path.parent for file in files if (path := Path(file.locate()).resolve()).is_file()}


def main() -> None:
    if sys.platform == "win32":
        for folder in sorted(runtime_folders()):
            os.add_dll_directory(str(folder))
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
