"""Run the add-on's tests inside a Blender executable, on its own Python and NumPy.

Usage: blender -b --python pytest_in_blender.py -- FOLDER [pytest's arguments]. FOLDER holds pytest.
"""

import importlib
import sys
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[1]


def main(packages: str, *arguments: str) -> None:
    sys.dont_write_bytecode = True
    sys.path.append(str(Path(packages).resolve()))
    # What pip would have installed: a namespace that holds the checkout's folders.
    sys.modules["tumble"] = package = ModuleType("tumble")
    package.__path__ = [str(ROOT)]
    sys.exit(importlib.import_module("pytest").main(list(arguments)))


if __name__ == "__main__":
    main(*sys.argv[sys.argv.index("--") + 1 :])
