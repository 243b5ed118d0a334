"""The coacd wheel for each of Blender's platforms, fetched with pip and checked."""

from __future__ import annotations

import hashlib
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Wheel(NamedTuple):
    version: str
    tag: str
    """The platform, as pip names it."""
    sha256: str


WHEELS = {
    "linux-x64": Wheel(
        "1.0.14",
        "manylinux2014_x86_64",
        "6c135b717af096523bbebf1fd8d326e8950c024237fe9806ad46dedd8b4c31f0",
    ),
    "windows-x64": Wheel(
        "1.0.14",
        "win_amd64",
        "6b548f44d9a4694cde594dc8cc8fefa678fb7c88153583be4e8b2c707de8fbbd",
    ),
    "macos-arm64": Wheel(
        "1.0.14",
        "macosx_11_0_arm64",
        "4cd9e1f327af766f6364e79e384ebfe152780a3d8dbbd09ce0756ec14f9e1256",
    ),
    # The last release that was built for Intel Macs.
    "macos-x64": Wheel(
        "1.0.7",
        "macosx_11_0_x86_64",
        "dd823f968ade4ead1f8ea579d6317c39eaa12e0f14031b3bcb6ea43a9d92c3b6",
    ),
}


def cached(wheel: Wheel, cache: Path) -> Path | None:
    for path in sorted(cache.glob(f"coacd-{wheel.version}-*.whl")):
        if hashlib.sha256(path.read_bytes()).hexdigest() == wheel.sha256:
            return path
    return None


def fetch(wheel: Wheel, cache: Path) -> Path | None:
    """None if it cannot be had, as with no network or no pip."""
    if found := cached(wheel, cache):
        return found
    command = [
        *(sys.executable, "-m", "pip", "download", f"coacd=={wheel.version}", "--dest", str(cache)),
        *("--no-deps", "--only-binary=:all:", "--python-version=3.11", f"--platform={wheel.tag}"),
        *("--retries=1", "--timeout=10", "--disable-pip-version-check", "--no-input"),
    ]
    subprocess.run(command, capture_output=True, check=False)
    return cached(wheel, cache)
