"""Run the add-on's tests inside a Blender executable, on its own Python and NumPy.

Usage: blender -b --python pytest_in_blender.py -- FOLDER [pytest's arguments]. FOLDER holds pytest,
and Numba in a folder named by the version of Python, such as 3.11.
"""

import importlib
import sys
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[1]


def main(packages: str, *arguments: str) -> None:
    sys.dont_write_bytecode = True
    folder, (major, minor, *_) = Path(packages).resolve(), sys.version_info
    sys.path += [str(folder), str(folder / f"{major}.{minor}")]
    # What pip would have installed: a namespace that holds the checkout's folders.
    sys.modules["tumble"] = package = ModuleType("tumble")
    package.__path__ = [str(ROOT)]
    sys.exit(importlib.import_module("pytest").main(list(arguments)))


if __name__ == "__main__":
    main(*sys.argv[sys.argv.index("--") + 1 :])
