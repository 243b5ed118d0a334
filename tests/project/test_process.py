"""The command as a process: terminals, signals, a full disk and a broken system library."""

import os
import re
import signal
import subprocess
import sys
from concurrent import futures
from contextlib import contextmanager, suppress

import bpy
import pytest

import falling_cube
from tumble.cli import file_access, interrupts, pools
from tumble.cli.console import Console

pty = pytest.importorskip("pty", reason="these tests need a Unix terminal")
resource = pytest.importorskip("resource")

BAKE = [sys.executable, "-m", "tumble.cli", "bake"]


@contextmanager
def on_terminal(*arguments):
    """Yield the running command, and the pieces of text that it writes to its terminal."""
    screen, terminal = pty.openpty()

    def pieces():
        with suppress(OSError):  # How Linux ends a terminal's output.
            while piece := os.read(screen, 4096):
                yield piece.decode()

    with subprocess.Popen(
        [*BAKE, *arguments],
        stdout=subprocess.PIPE,
        stderr=terminal,
        text=True,
        # A test run in the background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        os.close(terminal)
        try:
            yield process, pieces()
        finally:
            process.kill()
            os.close(screen)


def test_a_terminal_shows_a_bar_and_nothing_from_blender(shot):
    with on_terminal(shot, "--out", "clip.glb") as (process, pieces):
        shown = "".join(pieces)
        out, _ = process.communicate()

    assert process.returncode == 0
    assert re.fullmatch(r"Baked .*: clip\.glb\n", out)
    assert re.fullmatch(r"(\r\[#* *\] \d+/24 frames)+\r +\r", shown)
    assert f"[{'#' * 30}] 24/24" in shown


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_bake_and_keeps_the_old_output(cube_scene, tmp_path, number):
    # The bar of so long a bake fills the terminal's buffer, so it cannot finish while unread.
    bpy.context.scene.frame_end = 10_000
    source = falling_cube.save(tmp_path / "shot.blend")
    target = tmp_path / "old.blend"
    target.write_text("old")

    with on_terminal(source, "--out", target) as (process, pieces):
        shown = next(pieces)
        process.send_signal(number)
        shown += "".join(pieces)
        assert process.wait() == -number

    assert shown.endswith("\rtumble: error: interrupted\r\n")
    assert shown.count("\n") == 1
    assert target.read_text() == "old"
    assert set(tmp_path.iterdir()) == {source, target}


def test_a_signal_that_blender_swallows_still_keeps_the_old_output(tmp_path):
    target = tmp_path / "old.glb"
    target.write_text("old")

    def write():
        with interrupts.handled(), file_access.replacing(target) as temporary:
            temporary.write_text("half")
            with suppress(KeyboardInterrupt):
                signal.raise_signal(signal.SIGTERM)

    with pytest.raises(interrupts.Interrupted):
        write()

    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize("step", ["start", "wait", "result"])
def test_a_signal_lets_an_executor_let_go_of_its_locks(monkeypatch, step):
    future, finished = futures.Future(), []
    future.set_result(1)
    steps = {"start": lambda: future, "wait": futures.wait, "result": future.result}
    plain = steps[step]

    def signalled(*arguments):
        signal.raise_signal(signal.SIGTERM)
        finished.append(step)
        return plain(*arguments)

    steps[step] = signalled
    monkeypatch.setattr(futures, "wait", steps["wait"])
    future.result = steps["result"]

    with pytest.raises(interrupts.Interrupted), interrupts.handled():
        next(pools.outcomes({1: steps["start"]}, Console(), "takes"))

    assert finished == [step]


@pytest.mark.parametrize("name", ["old.blend", "old.glb"])
def test_a_write_that_fails_halfway_keeps_the_old_output(shot, name):
    target = shot.with_name(name)
    target.write_text("old")

    run = subprocess.run(
        [*BAKE, shot, "--out", name],
        capture_output=True,
        text=True,
        check=False,
        # Python would cut its own cached modules short, too.
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )

    assert (run.returncode, run.stdout) == (1, "")
    assert re.fullmatch(rf"tumble: error: cannot write {name}: .+\n", run.stderr)
    assert target.read_text() == "old"
    assert set(shot.parent.iterdir()) == {shot, target}


@pytest.mark.skipif(sys.platform != "linux", reason="only the Linux wheel needs system libraries")
def test_a_system_library_that_does_not_load_is_named_with_its_package(shot, tmp_path):
    (tmp_path / "libXi.so.6").touch()

    run = subprocess.run(
        [*BAKE, shot],
        capture_output=True,
        text=True,
        check=False,
        env={**os.environ, "LD_LIBRARY_PATH": str(tmp_path)},
    )

    assert run.returncode == 1
    assert re.fullmatch(r"tumble: error: .*libXi\.so\.6.*apt-get install .*libxi6.*\n", run.stderr)
