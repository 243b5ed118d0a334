"""What the pinned wheels hold and need, read from the wheels themselves, for every platform."""

import importlib
import os
import re
import runpy
import sys
import zipfile
from pathlib import Path

import bpy
import pytest

from checkout import downloaded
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


@pytest.mark.parametrize("platform", ["windows-x64", "windows-arm64"])
def test_a_worker_on_windows_finds_each_runtime_dll_that_the_wheels_need(
    tools, platform, tmp_path, monkeypatch
):
    own = for_python_313(list(tools)[1], platform)
    (runtime,) = [each for each in own if each.name.startswith("msvc_runtime")]
    needed = set()
    for wheel in set(own) - {runtime}:
        for _, data in binaries(wheel):
            names = re.findall(rb"(?:MSVCP|VCOMP|VCRUNTIME)140(?:_1)?\.(?:dll|DLL)", data)
            needed |= {name.decode().lower() for name in names}
    assert {"msvcp140.dll", "vcomp140.dll"} <= needed

    scripts = Path(bpy.utils.system_resource("SCRIPTS"))
    (manager,) = scripts.rglob("wheel_manager.py")
    errors, site, added = [], tmp_path / "lib" / "site-packages", []
    apply = runpy.run_path(str(manager))["apply_action"]
    callbacks = {"error_fn": errors.append, "remove_error_fn": print, "debug": False}
    apply(
        local_dir=str(tmp_path),
        local_dir_site_packages=str(site),
        wheel_list=[("tumble", [str(runtime)])],
        **{name: each for name, each in callbacks.items() if name in apply.__code__.co_varnames},
    )
    (script := tmp_path / "script.py").touch()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(os, "add_dll_directory", added.append, raising=False)
    monkeypatch.setattr(sys, "argv", ["launching.py", str(script)])
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        launching.main()

    assert errors == []
    assert needed <= {each.name for folder in added for each in Path(folder).iterdir()}
