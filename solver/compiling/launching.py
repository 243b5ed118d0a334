"""Run one of Tumble's scripts in another Python, which finds the packages that this one does.

There the solver is the top-level package `solver`, whatever its name is here. As a script, this
file is what that Python begins with. Usage: launching.py SCRIPT ARGUMENT...
"""

from __future__ import annotations

import os
import re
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


def dll_advice(reason: str) -> str | None:
    """What to do, if this is how Python, ctypes or llvmlite says that Windows lacks a DLL.

    None of them names the DLL. A clean Windows lacks Numba's MSVCP140 and CoACD's VCOMP140.
    """
    if re.search(r"DLL load failed|Could not find.*\.dll'", reason):
        return "A DLL is missing. Install Microsoft's latest Visual C++ Redistributable"
    return None


def main() -> None:
    # Only the Windows zips have this folder. Blender's own copies serve only blender.exe.
    if sys.platform == "win32" and (runtime := ROOT / "windows_runtime").is_dir():
        os.add_dll_directory(str(runtime))
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
