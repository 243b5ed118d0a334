"""Make a virtual environment with a Python for which a bpy wheel exists.

Usage: make_venv.py FOLDER. Any Python from 3.8 can run this.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# The `dev` extra pins one bpy for each. 3.11 comes first because it gets the LTS release.
VERSIONS = ("3.11", "3.13")
# Debian ships Python without ensurepip, and a venv cannot be made without it.
PROBE = "import ensurepip, sys; print('%d.%d' % sys.version_info[:2])"

ADVICE = f"""\
Blender's bpy module needs Python {" or ".join(VERSIONS)} with its venv module, and none was found.
Install one, for example with `sudo apt-get install python3.11-venv`, `brew install python@3.11`
or `uv python install 3.11`. If it is not on the PATH, run: make PYTHON=/path/to/python3.11"""


def candidates() -> Iterator[str]:
    yield sys.executable
    for version in VERSIONS:
        if found := shutil.which(f"python{version}"):
            yield found
        # pyenv's shims refuse to run a version that is installed but not selected.
        pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
        yield from map(str, sorted(pyenv.glob(f"versions/{version}.*/bin/python")))


def suits(python: str) -> bool:
    probe = subprocess.run([python, "-c", PROBE], capture_output=True, text=True, check=False)
    return probe.stdout.strip() in VERSIONS


def main(folder: str) -> int:
    python = next(filter(suits, candidates()), None)
    if python is None:
        print(ADVICE, file=sys.stderr)
        return 1
    return subprocess.run([python, "-m", "venv", "--", folder], check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
