"""The wheels for each of Blender's platforms, fetched with pip and checked."""

from __future__ import annotations

import hashlib
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Wheel(NamedTuple):
    name: str
    version: str
    python: str
    tag: str
    """The platform, as pip names it."""
    sha256: str


def _pinned() -> dict[str, list[Wheel]]:
    found: dict[str, list[Wheel]] = {}
    for line in Path(__file__).with_name("wheels.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            platform, *words = line.split()
            found.setdefault(platform, []).append(Wheel(*words))
    return found


WHEELS = _pinned()
(TEXTS,) = WHEELS.pop("licences")


def cached(wheel: Wheel, cache: Path) -> Path | None:
    for path in sorted(cache.glob(f"{wheel.name}-{wheel.version}-*.whl")):
        if hashlib.sha256(path.read_bytes()).hexdigest() == wheel.sha256:
            return path
    return None


def fetch(wheel: Wheel, cache: Path) -> Path | None:
    """None if it cannot be had, as with no network or no pip."""
    if found := cached(wheel, cache):
        return found
    command = [
        *(sys.executable, "-m", "pip", "download", f"{wheel.name}=={wheel.version}"),
        *("--dest", str(cache), "--no-deps", "--only-binary=:all:"),
        *(f"--python-version={wheel.python}", f"--platform={wheel.tag}"),
        *("--retries=1", "--timeout=10", "--disable-pip-version-check", "--no-input"),
    ]
    subprocess.run(command, capture_output=True, check=False)
    return cached(wheel, cache)
