"""The other processes: Blender needs no thread for them, never waits, and outlives their faults."""

import _thread
import importlib.util
import os
import shutil
import stat
import subprocess
import sys
import tempfile
import threading

import pytest
from numpy.testing import assert_array_equal

from stagehand import add, shot
from tumble.addon import api
from tumble.addon.capture.concave import guard
from tumble.addon.tools.live import background_bake
from tumble.addon.tools.live.shared_run import Run
from tumble.addon.workers import launcher, simulator, worker_main
from tumble.solver import simulate
from tumble.solver.compiling.launching import command, launch


@pytest.fixture(autouse=True)
def temporary(scene, tmp_path, monkeypatch):
    scene.frame_end = 4
    add(location=(0, 0, 5))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield
    api.stop_live()
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def hand():
    found = simulator.Simulator()
    yield found
    found.close()


@pytest.fixture
def deaf(tmp_path_factory, monkeypatch):
    """Workers that start, and then read nothing."""
    script = tmp_path_factory.mktemp("deaf") / "worker.py"
    script.write_text("import time\ntime.sleep(600)\n")
    monkeypatch.setattr(worker_main, "__file__", str(script))


def finished(run):
    while run.is_running:
        run.advance()
    return run.recording.positions


def live(scene):
    api.start_live(scene)
    api.wait_for_live(scene)


def cut(scene):
    if importlib.util.find_spec("coacd") is None:
        pytest.skip("coacd is not installed")
    add("torus", make={"major_segments": 6, "minor_segments": 3}).tumble.collider.shape = "CONCAVE"
    assert api.cut_concave(scene)["Torus"] > 1


WORK = {
    "live": live,
    "bake": lambda scene: list(background_bake.bake_in_background(scene)),
    "takes": lambda scene: api.make_takes(scene, 2),
    "cut": cut,
}


@pytest.mark.parametrize("work", WORK)
def test_no_thread_is_started_in_blender(scene, monkeypatch, work):
    started, children, popen = [], [], launcher.subprocess.Popen

    def noted(*arguments, **options):
        children.append(popen(*arguments, **options))
        return children[-1]

    monkeypatch.setattr(launcher.subprocess, "Popen", noted)
    monkeypatch.setattr(threading.Thread, "start", lambda *job: started.append(job))
    monkeypatch.setattr(_thread, "start_new_thread", lambda *job: started.append(job))
    monkeypatch.setattr(simulator.Simulator, "_work", None)  # Nor does Blender simulate.
    WORK[work](scene)
    assert (started, bool(children)) == ([], True)


def test_a_worker_that_reads_nothing_does_not_hold_blender_up(deaf, hand):
    add("uv_sphere", "PASSIVE", make={"segments": 128}).tumble.collider.shape = "MESH"
    run = Run(shot(), hand)
    run.advance()
    assert (run.done, run.is_running) == (0, True)
    assert (hand.process.mail / "order-1").stat().st_size > 1 << 16  # More than a pipe holds.


@pytest.mark.skipif(os.name == "nt", reason="its temporary folder is the user's own")
def test_no_other_user_can_reach_the_messages(hand):
    hand.warm_up()
    assert stat.S_IMODE(hand.process.mail.stat().st_mode) == 0o700


def test_a_worker_tidies_up_when_blender_is_gone(hand):
    finished(Run(shot(), hand))
    hand.process.child.stdin.close()
    assert (hand.process.child.wait(60), hand.process.mail.exists()) == (0, False)


@pytest.mark.parametrize("fault", ["killed", "folder removed", "disk full"])
def test_the_run_goes_on_in_blender_after_a_fault(deaf, hand, monkeypatch, fault):
    def refuse(*_):
        raise OSError

    if fault == "disk full":
        monkeypatch.setattr(worker_main, "post", refuse)
    run = Run(shot(), hand)
    if fault == "killed":
        hand.process.child.kill()
    elif fault == "folder removed":
        shutil.rmtree(hand.process.mail)
    assert_array_equal(finished(run), simulate(shot()).positions)
    assert hand.process is None


def test_a_worker_that_is_lost_halfway_repeats_no_frames(scene, hand):
    scene.frame_end = 100
    run, whole = Run(shot(), hand), simulate(shot()).positions
    while not run.done:
        run.advance()
    hand.process.child.kill()
    while run.is_running:
        run.advance()
        if run.done:
            assert_array_equal(run.recording.positions, whole[: run.done])
    assert run.done == 100


def test_a_worker_that_is_stuck_in_a_frame_is_replaced(hand, monkeypatch):
    run = Run(shot(), hand)
    finished(run)
    stuck = hand.process
    monkeypatch.setattr(stuck, "order", lambda _: None)
    monkeypatch.setattr(simulator, "_PATIENCE", 0)
    Run(shot(), hand)
    assert_array_equal(finished(Run(shot(), hand)), run.recording.positions)
    assert (stuck.is_alive, hand.process.is_alive) == (False, True)


def test_a_worker_that_is_simulating_ends_when_blender_is_gone(scene, hand):
    scene.frame_end = 100_000
    scene.tumble.substeps = scene.tumble.bl_rna.properties["substeps"].hard_max
    run = Run(shot(), hand)
    while not run.done:
        run.advance()
    hand.process.child.stdout.close()
    assert (hand.process.child.wait(60), hand.process.mail.exists()) == (0, False)


@pytest.mark.skipif(os.name == "nt", reason="there a signal of 0 is Ctrl-C")
def test_a_cut_ends_when_blender_is_gone():
    endless = [
        sys.executable,
        "-c",
        "import os, time; print(os.getpid(), flush=True); time.sleep(600)",
    ]
    pipe = subprocess.PIPE
    with launch(command(guard.__file__, *endless), os.environ, stdin=pipe, stdout=pipe) as watching:
        cutting = int(watching.stdout.readline())
    with pytest.raises(ProcessLookupError):
        os.kill(cutting, 0)
