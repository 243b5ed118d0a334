"""Build the extension's zip, the same bytes for the same source.

Usage: build_zip.py FOLDER. It needs neither Blender nor anything installed.
"""

from __future__ import annotations

import re
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FILES = ("blender_manifest.toml", "__init__.py", "LICENSE")
PACKAGES = ("solver", "addon")


def contents() -> list[Path]:
    modules = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    return [ROOT / name for name in FILES] + sorted(modules)


def version() -> str:
    # tomllib would ask for Python 3.11, which building the zip does not otherwise need.
    manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    return str(re.findall(r'^version = "(.+)"$', manifest, re.MULTILINE)[0])


def build(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"tumble-{version()}.zip"
    draft = target.with_suffix(".part")
    with zipfile.ZipFile(draft, "w") as archive:
        for path in contents():
            # A bare ZipInfo carries a fixed date instead of the checkout's.
            entry = zipfile.ZipInfo(path.relative_to(ROOT).as_posix())
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    draft.replace(target)
    return target


if __name__ == "__main__":
    print(build(Path(sys.argv[1])))
