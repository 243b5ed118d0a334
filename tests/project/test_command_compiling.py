"""What the command says when the solver has to be compiled, or cannot be."""

import os
import shutil
import signal
import subprocess
import sys

import bpy
import pytest

import falling_cube
from tumble.addon import api
from tumble.solver.compiling import loading

COMMAND = """
import sys
from tumble.solver.compiling import providing
from tumble.cli.main import run
providing.SCRIPT = "compile.py"
if __name__ == "__main__":
    run()
"""

# It goes on once the command has spoken, and takes the code from the tests' own cache.
COMPILE = """
import os, shutil, sys, time
while not os.path.exists("go"):
    time.sleep(0.01)
if os.path.exists("fail"):
    print("Numba needs another NumPy")
else:
    shutil.copy({code!r}, sys.argv[1])
"""

WORK = {
    "bake": ["bake", "a.blend"],
    "many files": ["bake", "a.blend", "b.blend", "--jobs", "1"],
    "takes": ["run", "a.tumble", "--takes", "2", "--jobs", "1"],
}


@pytest.fixture
def begin(cube_scene, tmp_path):
    """Start the command with an empty cache, and return it once it says that it compiles."""
    bpy.context.scene.frame_end = 3
    api.save_shot(bpy.context.scene, tmp_path / "a.tumble")
    shutil.copy(falling_cube.save(tmp_path / "a.blend"), "b.blend")
    (tmp_path / "compile.py").write_text(COMPILE.format(code=str(loading.cache_path())), "utf-8")

    def start(words):
        process = subprocess.Popen(
            [sys.executable, "-c", COMMAND, *words],
            env={**os.environ, "TUMBLE_CACHE": str(tmp_path / "cache")},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        assert process.stderr.readline().startswith("tumble: compiling the solver")
        return process

    yield start
    (tmp_path / "go").touch()


@pytest.mark.parametrize("work", WORK)
def test_it_says_once_that_it_compiles(begin, tmp_path, work):
    with begin(WORK[work]) as process:
        (tmp_path / "go").touch()
        assert process.stderr.read() == ""
    assert process.returncode == 0


@pytest.mark.parametrize("work", WORK)
def test_it_says_once_that_it_is_slow_and_workers_do_not_try_again(begin, tmp_path, work):
    with begin(WORK[work]) as process:
        (tmp_path / "fail").touch()
        (tmp_path / "go").touch()
        (line,) = process.stderr.readlines()

    assert process.returncode == 0
    assert line.startswith("tumble: warning: The solver runs uncompiled")
    assert "another NumPy. Install Numba" in line
    assert list((tmp_path / "cache").iterdir()) == []


@pytest.mark.skipif(os.name != "posix", reason="it sends a Unix signal")
def test_ctrl_c_ends_the_wait_without_a_traceback(begin):
    # A test run in the background would pass on its deafness to Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with begin(WORK["bake"]) as process:
            process.send_signal(signal.SIGINT)
            assert process.stderr.read() == "tumble: error: interrupted\n"
    finally:
        signal.signal(signal.SIGINT, before)
    assert process.returncode == -signal.SIGINT
