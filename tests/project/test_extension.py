"""The zip: what it holds, and that Blender installs it and bakes as the command does."""

import hashlib
import importlib
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest

import falling_cube
from checkout import ROOT, downloaded, source_files
from tumble.cli.main import main

BLENDER = os.environ.get("BLENDER")

INSTALL_IN_BPY = """
import os, runpy, sys
import bpy

archive, shot, script, use_live = sys.argv[1:5]
sys.modules["tumble"] = None  # Only the installed extension may do the work.
bpy.ops.extensions.package_install_files(
    filepath=archive, repo="user_default", enable_on_install=True
)
bpy.ops.wm.open_mainfile(filepath=shot)
runpy.run_path(use_live)
runpy.run_path(script)
os._exit(0)
"""

# Live starts a process, which must find its way inside the installed folder.
USE_LIVE = """
import importlib, sys, time
import bpy

def refuse_network(event, _):
    assert not event.startswith("socket."), event

sys.addaudithook(refuse_network)
api = importlib.import_module("bl_ext.user_default.tumble.addon.api")
workers = importlib.import_module("bl_ext.user_default.tumble.addon.workers")
read_scene = importlib.import_module("bl_ext.user_default.tumble.addon.bake.scene_check").read_scene
scene = bpy.context.scene
worker, kinds = workers.launcher.Worker(workers.simulation_job), []
worker.submit(read_scene(scene).shot)
while not {"done", "refused"} & set(kinds):
    time.sleep(0.01)
    kinds += [kind for kind, _ in worker.poll()]
worker.close()
assert kinds[-1] == "done", kinds

api.start_live(scene)
api.wait_for_live(scene)
scene.frame_set(scene.frame_end)
cube = scene.objects["Cube"].evaluated_get(bpy.context.evaluated_depsgraph_get())
assert abs(cube.matrix_world.translation.z - 0.5) < 0.005
api.stop_live()
scene.frame_set(1)
"""

BAKE_COMPILED = """
import numba
from bl_ext.user_default.tumble.solver import wait_until_compiled

exec(open("falling_cube.py", "rb").read())
build()
assert bpy.ops.tumble.bake() == {"FINISHED"}
assert wait_until_compiled()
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
def use_live(tmp_path):
    path = tmp_path / "use_live.py"
    path.write_text(USE_LIVE, encoding="utf-8")
    return path


@pytest.fixture
def run(tmp_path):
    """Run a program with an empty Blender profile that lasts for the test."""
    profile = tmp_path / "profile"
    profile.mkdir()
    env = {**os.environ, "BLENDER_USER_RESOURCES": str(profile)}
    env.pop("OCIO", None)  # bpy 5 sets it to a file that an older Blender cannot read.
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


def test_a_platform_zip_bundles_the_pinned_wheels_and_the_rest_are_reported(
    tools, tmp_path, monkeypatch, capsys
):
    build_zip, wheels = tools
    pinned, contents = [], []
    for each in wheels.WHEELS["linux-x64"]:
        python = f"cp{each.python.replace('.', '')}"
        wheel = tmp_path / f"{each.name}-{each.version}-{python}-{python}-{each.tag}.whl"
        with zipfile.ZipFile(wheel, "w") as opened:
            opened.writestr(f"{wheel.stem}.dist-info/licenses/LICENSE", f"Terms of {each.name}")
        assert wheels.cached(each, tmp_path) is None  # Its hash is wrong.
        contents.append(wheel.read_bytes())
        pinned.append(each._replace(sha256=hashlib.sha256(contents[-1]).hexdigest()))
    monkeypatch.setitem(wheels.WHEELS, "linux-x64", pinned)
    texts = tmp_path / f"{wheels.TEXTS.name}-{wheels.TEXTS.version}-py3-none-any.whl"
    linked = sum(importlib.import_module("licences").LINKED.values(), ())
    with zipfile.ZipFile(texts, "w") as opened:
        for key in {key for each in linked for key in each.licences.split()}:
            opened.writestr(f"licensedcode/data/licenses/{key}.LICENSE", f"---\na: b\n---\n{key}")
    digest = hashlib.sha256(texts.read_bytes()).hexdigest()
    monkeypatch.setattr(build_zip, "TEXTS", wheels.TEXTS._replace(sha256=digest))
    monkeypatch.setattr(wheels.subprocess, "run", lambda *_, **__: None)  # pip gets nothing.

    build_zip.main(tmp_path / "dist", tmp_path)

    bundled, _plain = sorted((tmp_path / "dist").iterdir())
    with zipfile.ZipFile(bundled) as opened:
        manifest = tomllib.loads(opened.read("blender_manifest.toml").decode())
        assert manifest["platforms"] == ["linux-x64"]
        assert [opened.read(name[2:]) for name in manifest["wheels"]] == contents
        for name in ("coacd", "llvmlite", "numba"):
            # The one that Blender 4.2.0 installs.
            assert "-cp311-" in max(each for each in manifest["wheels"] if f"/{name}-" in each)
            assert opened.read(f"wheels/LICENSE-{name}").decode() == f"Terms of {name}"
        cited = set(re.findall(r"licenses/(\S+)\.txt", opened.read("wheels/NOTICE").decode()))
        assert {"mpl-2.0", "gcc-exception-3.1", "llvm-exception"} < cited
        for key in cited:
            assert opened.read(f"wheels/licenses/{key}.txt").decode() == f"{key}\n"
    missing = "windows-x64, windows-arm64, macos-arm64, macos-x64"
    assert f"No zip for {missing}:" in capsys.readouterr().err


def test_the_zips_have_numba_for_each_python_at_the_versions_that_are_tested(tools):
    _, wheels = tools
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    dev, concave = (
        {pin.split(";")[0] for pin in project["optional-dependencies"][extra]}
        for extra in ("dev", "concave")
    )
    bundled = {f"{each.name}=={each.version}" for own in wheels.WHEELS.values() for each in own}

    assert bundled == concave | {pin for pin in dev if pin.startswith(("numba", "llvmlite"))}
    for platform, own in wheels.WHEELS.items():
        pythons = ["3.13"] if platform == "windows-arm64" else ["3.11", "3.13"]
        for name in ("numba", "llvmlite"):
            assert [each.python for each in own if each.name == name] == pythons


def test_extension_and_package_agree(archive):
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]

    assert manifest["version"] == project["version"]
    assert manifest["license"] == [f"SPDX:{project['license']}"]
    assert "wheels" not in manifest
    assert archive.name == f"tumble-{project['version']}.zip"


def test_bpy_installs_the_zip_and_bakes(run, archive, shot, script, use_live):
    baked = shot.with_name("baked.blend")

    run(sys.executable, "-c", INSTALL_IN_BPY, archive, shot, script, use_live, "--", baked)

    assert_same_as_the_command(shot, baked)


@pytest.mark.skipif(not BLENDER, reason="set BLENDER to a Blender executable")
def test_blender_installs_the_zip_and_bakes(run, archive, shot, script, use_live):
    extension = [BLENDER, "--command", "extension"]
    strict = ["--python-exit-code", "1"]
    # The executable makes its own scene, because it may be too old to read this bpy's files.
    make_scene = f"exec(open('falling_cube.py', 'rb').read()); build(); save({str(shot)!r})"
    shutil.copy(falling_cube.__file__, shot.parent)

    run(*extension, "validate", archive)
    run(*extension, "install-file", "-r", "user_default", "-e", archive)
    run(BLENDER, "-b", *strict, "--python-expr", make_scene)
    run(BLENDER, "-b", "--offline-mode", shot, *strict, "--python", use_live)
    for name in ("baked.blend", "-a clip.glb"):
        run(BLENDER, "-b", shot, *strict, "--python", script, "--", name)

    assert_same_as_the_command(shot, shot.with_name("baked.blend"))
    assert falling_cube.clips(shot.with_name("-a clip.glb")) == [{"Cube"}]


@pytest.mark.skipif(not BLENDER or sys.platform != "linux", reason="set BLENDER, on Linux")
def test_blender_installs_the_platform_zip_and_bakes_compiled(run, tools, tmp_path):
    build_zip, wheels = tools
    *found, texts = downloaded(wheels, [*wheels.WHEELS["linux-x64"], wheels.TEXTS])
    archive = build_zip.build(tmp_path, ("linux-x64", found, texts))
    shutil.copy(falling_cube.__file__, tmp_path)

    run(BLENDER, "--command", "extension", "install-file", "-r", "user_default", "-e", archive)
    run(BLENDER, "-b", "--python-exit-code", "1", "--python-expr", BAKE_COMPILED)
