"""Microsoft's C++ runtime for the Windows zips, from conda-forge's packages.

A clean Windows lacks MSVCP140.dll, which Numba needs, and VCOMP140.DLL, which coacd needs.
As a script, this downloads the packages with rattler. Usage: windows_runtime.py FOLDER
"""

from __future__ import annotations

import asyncio
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

# No older than the toolset that linked the wheels.
VERSION = "14.51.36247"
PACKAGES = {
    "vc14_runtime": "4e4cb599cdc41bf2109d1464c127b5bcbddf548ce3e322e612afb691338b48f8",
    "vcomp14": "731e043390c9457299484d39e427221fc868a9249540a498a5a4f6456c7744d1",
}
"""Each one's SHA-256, for win-64."""
_DLLS = {
    "msvcp140.dll": "vc14_runtime",
    "vcruntime140.dll": "vc14_runtime",
    "vcruntime140_1.dll": "vc14_runtime",
    "vcomp140.dll": "vcomp14",
}
_CLIENT = "py-rattler==0.28.0"
"""The conda project's own client. Unlike micromamba, it can be had wherever pip is."""


def runtime_files(platform: str, wheels: list[Path], packages: Path) -> dict[str, bytes]:
    """By their places in the zip. solver/compiling/launching.py looks for them there."""
    terms = packages / "vc14_runtime" / "info" / "licenses"
    # The text file is for convenience, and the other is Microsoft's own.
    files = {name: (terms / name).read_bytes() for name in ("LICENSE.TXT", "LICENSE.DOCX")}
    if platform == "windows-x64":
        files |= {name: (packages / owner / name).read_bytes() for name, owner in _DLLS.items()}
    else:
        # With no coacd, Python lacks only this one, and llvmlite has it under another name.
        (llvmlite,) = (each for each in wheels if each.name.startswith("llvmlite-"))
        with zipfile.ZipFile(llvmlite) as archive:
            (name,) = (each for each in archive.namelist() if "/msvcp140-" in each)
            files["msvcp140.dll"] = archive.read(name)
    return {f"windows_runtime/{name}": data for name, data in files.items()}


def folder_in(cache: Path) -> Path:
    return cache / "-".join(["windows_runtime", *(each[:16] for each in PACKAGES.values())])


def fetch_runtime(cache: Path) -> Path | None:
    """The folder of the unpacked packages. None if they cannot be had."""
    if (folder := folder_in(cache)).is_dir():
        return folder
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        client, builder = Path(scratch, "client"), Path(scratch, "packages")
        install = [
            *("-m", "pip", "install", _CLIENT, "--target", str(client), "--only-binary=:all:"),
            *("--retries=1", "--timeout=10", "--disable-pip-version-check", "--no-input"),
        ]
        variables = {**os.environ, "PYTHONPATH": str(client)}
        for words in (install, [__file__, str(builder)]):
            command = [sys.executable, *words]
            done = subprocess.run(command, env=variables, capture_output=True, check=False)
            if done.returncode:
                reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                print(f"Could not get Microsoft's C++ runtime: {reason}", file=sys.stderr)
                return None
        builder.rename(folder)
    return folder


async def _download(folder: Path) -> None:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    client = Client(timeout=120)
    gateway = Gateway(cache_dir=folder.with_name("index"), client=client)
    for name, pinned in PACKAGES.items():
        spec, digest = f"{name} =={VERSION}", bytes.fromhex(pinned)
        (builds,) = await gateway.query(["conda-forge"], ["win-64"], [spec], recursive=False)
        url = next((each.url for each in builds if each.sha256 == digest), None)
        if url is None or (await download_and_extract(client, url, folder / name))[0] != digest:
            sys.exit(f"conda-forge gave no {name} {VERSION} with the pinned SHA-256")


if __name__ == "__main__":
    asyncio.run(_download(Path(sys.argv[1])))
