"""Where things are in the checkout."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def source_files(*folders):
    """Every file of the source in these folders, as a path from the root."""
    return {
        path.relative_to(ROOT).as_posix()
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }


def downloaded(wheels, wanted):
    """The files of these pins. `wheels` is that module of tools/."""
    found = [wheels.cached(each, ROOT / "build" / "wheels") for each in wanted]
    if None in found:
        pytest.skip("run make zip, which downloads the wheels")
    return found
