"""Build the extension's zips, the same bytes for the same source.

Usage: build_zip.py FOLDER [CACHE]. The plain zip needs neither Blender nor anything installed.
With CACHE, pip downloads the wheels of wheels.txt into that folder, and each platform gets a zip
that bundles its own, with their licences. Those for Windows also get Microsoft's C++ runtime.
"""

from __future__ import annotations

import re
import sys
import zipfile
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .licences import licence_files
    from .wheels import TEXTS, WHEELS, fetch
    from .windows_runtime import fetch_runtime, runtime_files
else:  # This runs as a script.
    from licences import licence_files
    from wheels import TEXTS, WHEELS, fetch
    from windows_runtime import fetch_runtime, runtime_files

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = "blender_manifest.toml"
FILES = (MANIFEST, "__init__.py", "LICENSE")
PACKAGES = ("solver", "addon")
_UNIX = 3
"""A zip notes the system that made it, and reads the permissions by that."""


def contents() -> list[Path]:
    modules = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    return [ROOT / name for name in FILES] + sorted(modules, key=lambda path: path.parts)


def version() -> str:
    # tomllib would ask for Python 3.11, which building the zip does not otherwise need.
    manifest = (ROOT / MANIFEST).read_text(encoding="utf-8")
    return str(re.findall(r'^version = "(.+)"$', manifest, re.MULTILINE)[0])


def place_of(wheel: Path) -> str:
    """Blender 4.2.0 ignores a wheel's Python, and installs the one whose name sorts last. A build
    number puts those for 3.13 before its own."""
    return "wheels/" + wheel.name.replace("-cp313-cp313-", "-0-cp313-cp313-")


def manifest_for(platform: str, wheels: list[Path]) -> bytes:
    """The checkout's lists no wheel, so that Blender can build from it as it is."""
    manifest = (ROOT / MANIFEST).read_text(encoding="utf-8")
    listed = "".join(f'    "./{place_of(wheel)}",\n' for wheel in wheels)
    added = f'platforms = ["{platform}"]\nwheels = [\n{listed}]\n\n'
    top, table, rest = manifest.partition("[permissions]")
    return (top + added + table + rest).encode()


def build(
    folder: Path, bundle: tuple[str, list[Path], Path] | None = None, runtime: Path | None = None
) -> Path:
    """`bundle` is one of Blender's platforms, the wheels for it, and that of licence texts."""
    files = {path.relative_to(ROOT).as_posix(): path.read_bytes() for path in contents()}
    name = f"tumble-{version()}"
    if bundle is not None:
        platform, wheels, texts = bundle
        name += f"-{platform.replace('-', '_')}"
        files[MANIFEST] = manifest_for(platform, wheels)
        files |= {place_of(wheel): wheel.read_bytes() for wheel in wheels}
        files |= licence_files(platform, wheels, texts)
        if runtime is not None:
            files |= runtime_files(platform, wheels, runtime)
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"{name}.zip"
    builder = target.with_suffix(".part")
    with zipfile.ZipFile(builder, "w") as archive:
        for path, data in files.items():
            # A bare ZipInfo carries a fixed date instead of the checkout's.
            entry = zipfile.ZipInfo(path)
            entry.create_system, entry.external_attr = _UNIX, 0o100644 << 16
            is_packed = path.endswith(".whl")
            archive.writestr(entry, data, zipfile.ZIP_STORED if is_packed else zipfile.ZIP_DEFLATED)
    builder.replace(target)
    return target


def main(folder: Path, cache: Path | None = None) -> None:
    print(build(folder))
    if cache is None:
        return
    # One from an earlier build would pass for this one's.
    for old in folder.glob(f"tumble-{version()}-*.zip"):
        old.unlink()
    missing, texts = [], fetch(TEXTS, cache)
    for platform, wanted in WHEELS.items():
        # Without a network, one failure is wait enough.
        fetched = (texts and fetch(each, cache) for each in wanted)
        wheels = list(filter(None, takewhile(bool, fetched)))
        is_whole, runtime = len(wheels) == len(wanted), None
        if is_whole and platform.startswith("windows"):
            is_whole = bool(runtime := fetch_runtime(cache))
        if texts and is_whole:
            print(build(folder, (platform, wheels, texts), runtime))
        else:
            missing.append(platform)
    if missing:
        print(
            f"No zip for {', '.join(missing)}: the pinned packages could not be downloaded. "
            "The plain zip simulates very slowly, and cannot cut Concave bodies.",
            file=sys.stderr,
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
