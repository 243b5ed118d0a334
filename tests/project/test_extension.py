"""The zip: what it holds, and that Blender installs it and bakes as the command does."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest

import falling_cube
from checkout import ROOT, source_files
from tumble.cli.main import main

BLENDER = os.environ.get("BLENDER")

INSTALL_IN_BPY = """
import os, runpy, sys
import bpy

archive, shot, script = sys.argv[1:4]
sys.modules["tumble"] = None  # Only the installed extension may do the work.
bpy.ops.extensions.package_install_files(
    filepath=archive, repo="user_default", enable_on_install=True
)
bpy.ops.wm.open_mainfile(filepath=shot)
runpy.run_path(script)
os._exit(0)
"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / "tools" / "build_zip.py", folder], check=True)
    (built,) = folder.iterdir()
    return built


@pytest.fixture
def script(tmp_path):
    """The script that the manual gives for `blender -b`."""
    manual = (ROOT / "docs" / "command.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    path = tmp_path / "bake.py"
    path.write_text(code, encoding="utf-8")
    return path


@pytest.fixture
def run(tmp_path):
    """Run a program with an empty Blender profile that lasts for the test."""
    profile = tmp_path / "profile"
    profile.mkdir()
    env = {**os.environ, "BLENDER_USER_RESOURCES": str(profile)}
    return lambda *command: subprocess.run(command, cwd=tmp_path, env=env, check=True)


def assert_same_as_the_command(shot, baked):
    assert main(["bake", str(shot), "--out", "command.blend"]) == 0
    expected = falling_cube.heights(shot.with_name("command.blend"))
    assert expected[-1] == pytest.approx(falling_cube.RESTING_HEIGHT, abs=0.005)
    assert falling_cube.heights(baked) == pytest.approx(expected, abs=1e-4)


def test_zip_holds_the_extension_and_nothing_else(archive):
    with zipfile.ZipFile(archive) as opened:
        names = opened.namelist()

    root_files = {"blender_manifest.toml", "__init__.py", "LICENSE"}
    assert sorted(names) == sorted(root_files | source_files("solver", "addon"))


def test_extension_and_package_agree(archive):
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]

    assert manifest["version"] == project["version"]
    assert manifest["license"] == [f"SPDX:{project['license']}"]
    assert archive.name == f"tumble-{project['version']}.zip"


def test_bpy_installs_the_zip_and_bakes(run, archive, shot, script):
    baked = shot.with_name("baked.blend")

    run(sys.executable, "-c", INSTALL_IN_BPY, archive, shot, script, "--", baked)

    assert_same_as_the_command(shot, baked)


@pytest.mark.skipif(not BLENDER, reason="set BLENDER to a Blender executable")
def test_blender_installs_the_zip_and_bakes(run, archive, shot, script):
    extension = [BLENDER, "--command", "extension"]
    strict = ["--python-exit-code", "1"]
    # The executable makes its own scene, because it may be too old to read this bpy's files.
    make_scene = f"exec(open('falling_cube.py').read()); build(); save({str(shot)!r})"
    shutil.copy(falling_cube.__file__, shot.parent)

    run(*extension, "validate", archive)
    run(*extension, "install-file", "-r", "user_default", "-e", archive)
    run(BLENDER, "-b", *strict, "--python-expr", make_scene)
    for name in ("baked.blend", "-a clip.glb"):
        run(BLENDER, "-b", shot, *strict, "--python", script, "--", name)

    assert_same_as_the_command(shot, shot.with_name("baked.blend"))
    assert falling_cube.clips(shot.with_name("-a clip.glb")) == [{"Cube"}]
