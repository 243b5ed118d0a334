"""Make a virtual environment with a Python for which a bpy wheel exists.

Usage: make_venv.py FOLDER [VERSION]. Any Python from 3.8 can run this.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

# The `dev` extra pins one bpy for each. 3.11 comes first because it gets the LTS release.
VERSIONS = ("3.11", "3.13")
# Debian ships Python without ensurepip, and a venv cannot be made without it.
PROBE = "import ensurepip, sys; print('%d.%d' % sys.version_info[:2])"

ADVICE = """\
Blender's bpy module needs Python {any} with its venv module, and none was found.
Install one, for example with `sudo apt-get install python{first}-venv`,
`brew install python@{first}` or `uv python install {first}`.
If it is not on the PATH, run: make PYTHON=/path/to/python{first}"""
FETCHED = Path(__file__).resolve().parents[1] / "build"


def candidates(versions: Sequence[str]) -> Iterator[str]:
    yield sys.executable
    for version in versions:
        if found := shutil.which(f"python{version}"):
            yield found
        # pyenv's shims refuse to run a version that is installed but not selected.
        pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
        yield from map(str, sorted(pyenv.glob(f"versions/{version}.*/bin/python")))
    yield from fetched(versions[0])


def fetched(version: str) -> Iterator[str]:
    """The last resort: conda-forge's Python, if there is a program that can get it."""
    folder = FETCHED / f"python{version}"
    program = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if program and not folder.exists():
        print(f"Getting Python {version} into {folder}.", flush=True)
        options = ["--yes", "--quiet", "--override-channels", "--channel=conda-forge"]
        command = [program, "create", *options, "--prefix", str(folder), f"python={version}"]
        subprocess.run(command, check=False)
    yield from map(str, folder.glob("bin/python"))


def version_of(python: str) -> str:
    return subprocess.run([python, "-c", PROBE], capture_output=True, check=False).stdout.decode()


def main(folder: str, *versions: str) -> int:
    versions = versions or VERSIONS
    for python in candidates(versions):
        if version_of(python).strip() in versions:
            return subprocess.run([python, "-m", "venv", "--", folder], check=False).returncode
    print(ADVICE.format(any=" or ".join(versions), first=versions[0]), file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
