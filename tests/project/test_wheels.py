"""What the pinned wheels hold and need, read from the wheels themselves, for every platform."""

import importlib
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from checkout import ROOT, downloaded
from tumble.solver.compiling import launching

PLATFORMS = ["linux-x64", "windows-x64", "windows-arm64", "macos-arm64", "macos-x64"]
BINARY = re.compile(r"\.(dll|pyd|dylib|so[.\d]*)$")
TRACES = {
    "OpenVDB": b"openvdb",
    "oneTBB": b"oneTBB",
    "Boost": b"5boost",
    "spdlog": b"spdlog",
    "fmt": b"format_error",
    "CDT": b"N3CDT",
    "nanoflann": b"nanoflann",
    "Sobol": b"I4_SOBOL",
    "libgomp": b"GOMP_parallel",
    "LLVM": b"LLVM ERROR",
    "zlib": b"invalid distance too far back",
    "zstd": b"Unsupported frame parameter",
    "Eigen": b"5Eigen",
    "Blosc": b"blosc_compress",
}
"""Text that each library leaves in a binary that it is linked into."""


def binaries(wheel):
    with zipfile.ZipFile(wheel) as archive:
        for name in filter(BINARY.search, archive.namelist()):
            yield Path(name).name.lower(), archive.read(name)


def for_python_313(wheels, platform):
    own = wheels.WHEELS[platform]
    return downloaded(wheels, [each for each in own if "3.13" in each or "coacd" in each])


@pytest.mark.parametrize("platform", PLATFORMS)
def test_each_library_inside_a_wheel_has_its_licence_in_the_zip(tools, platform):
    _, wheels = tools
    own, (texts,) = for_python_313(wheels, platform), downloaded(wheels, [wheels.TEXTS])
    files = importlib.import_module("licences").licence_files(platform, own, texts)
    notice = files["wheels/NOTICE"].decode()

    for wheel in own:
        name = wheel.name.partition("-")[0]
        assert len(files[f"wheels/LICENSE-{name}"]) > 1000
        if name in ("coacd", "llvmlite"):  # Numba lists what it holds by itself.
            code = b"".join(data for _, data in binaries(wheel))
            inside = {library for library, trace in TRACES.items() if trace in code}
            assert inside & {"OpenVDB", "LLVM"}
            assert inside <= set(re.findall(rf"^(\S+), in {name}$", notice, re.MULTILINE))
    for place in re.findall(r"licenses/\S+\.txt", notice):
        assert len(files[f"wheels/{place}"]) > 500
        assert b"spdx_license_key" not in files[f"wheels/{place}"]


def linker_version(binary):
    header = int.from_bytes(binary[60:64], "little")
    return tuple(binary[header + 26 : header + 28])


@pytest.mark.parametrize("platform", ["windows-x64", "windows-arm64"])
def test_a_worker_on_windows_finds_each_runtime_dll_that_the_wheels_need(
    tools, platform, tmp_path, monkeypatch
):
    build_zip, wheels = tools
    own, (texts,) = for_python_313(wheels, platform), downloaded(wheels, [wheels.TEXTS])
    runtime = importlib.import_module("windows_runtime")
    if not (packages := runtime.folder_in(ROOT / "build" / "wheels")).is_dir():
        pytest.skip("run make zip, which downloads the runtime")
    needed = set()
    for name, data in (binary for wheel in own for binary in binaries(wheel)):
        if platform == "windows-x64":
            assert linker_version(data) <= tuple(map(int, runtime.VERSION.split(".")[:2]))
        if not name.startswith("omppool"):  # Numba loads it only for parallel loops.
            names = re.findall(rb"(?:MSVCP|VCOMP|VCRUNTIME)140(?:_1)?\.(?:dll|DLL)", data)
            needed |= {name.decode().lower() for name in names}
    assert "msvcp140.dll" in needed
    assert ("vcomp140.dll" in needed) == (platform == "windows-x64")

    installed, added = tmp_path / "tumble", []
    with zipfile.ZipFile(build_zip.build(tmp_path, (platform, own, texts), packages)) as archive:
        archive.extractall(installed)
    (script := tmp_path / "script.py").touch()
    monkeypatch.setattr(launching, "ROOT", installed)
    monkeypatch.setattr(os, "add_dll_directory", added.append, raising=False)
    monkeypatch.setattr(sys, "argv", ["launching.py", str(script)])
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        launching.main()

    (folder,) = map(Path, added)
    # No Python starts without the first.
    assert needed <= {"vcruntime140.dll", *(each.name for each in folder.iterdir())}
    assert b"MICROSOFT SOFTWARE LICENSE TERMS" in (folder / "LICENSE.TXT").read_bytes()
    notice = (installed / "wheels" / "NOTICE").read_text()
    (terms,) = re.findall(r"Terms: (\S+DOCX)", notice)
    assert (installed / "wheels" / terms).is_file()


def test_without_the_runtime_there_is_no_windows_zip_and_the_reason_is_given(
    tools, tmp_path, monkeypatch, capsys
):
    build_zip, _ = tools
    failed = subprocess.CompletedProcess([], 1, b"", b"Traceback\nNo route\n")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: failed)
    monkeypatch.setattr(build_zip, "fetch", lambda wheel, cache: cache / wheel.name)
    monkeypatch.setattr(build_zip, "build", lambda _, bundle=("plain",), *__: bundle[0])

    build_zip.main(tmp_path, tmp_path)

    out, err = capsys.readouterr()
    assert out.split() == ["plain", "linux-x64", "macos-arm64", "macos-x64"]
    assert "C++ runtime: No route" in err
    assert "No zip for windows-x64, windows-arm64:" in err
    assert list(tmp_path.iterdir()) == []
