"""The other processes: Blender needs no thread for them, never waits, and outlives their faults."""

import _thread
import importlib.util
import os
import shutil
import stat
import tempfile
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest
from numpy.testing import assert_array_equal

from scene_builder import add, shot
from tumble.addon import api
from tumble.addon.tools import background_bake
from tumble.addon.workers import launcher, simulator, worker_main
from tumble.addon.workers.simulator import BackgroundRun
from tumble.solver import simulate


@pytest.fixture(autouse=True)
def temporary(scene, tmp_path, monkeypatch):
    scene.frame_end = 4
    add(location=(0, 0, 5))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield
    api.stop_live()
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def runner():
    found = simulator.Simulator()
    yield found
    found.close()


@pytest.fixture
def deaf(tmp_path_factory, monkeypatch):
    """Workers that start, and then read nothing."""
    script = tmp_path_factory.mktemp("deaf") / "worker.py"
    script.write_text("import time\ntime.sleep(600)\n")
    monkeypatch.setattr(worker_main, "__file__", str(script))


@pytest.fixture
def start_job(tmp_path_factory):
    """Start a worker whose job has this source."""

    def start(source):
        script = tmp_path_factory.mktemp("job") / "job.py"
        script.write_text(source)
        return closing(launcher.Worker(SimpleNamespace(__file__=script)))

    return start


def finished(run):
    while run.is_running:
        run.advance()
    return run.recording.positions


def first_messages(worker):
    while not (messages := worker.poll()):
        pass
    return messages


def assert_ends_with_blender(worker):
    """However Blender ends, its pipes close."""
    for process in (worker.process, worker.watchdog):
        process.stdin.close()
    for process in (worker.process, worker.watchdog):
        process.wait(60)
    assert not worker.folder.exists()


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
    monkeypatch.setattr(simulator, "run_here", None)  # Nor does Blender simulate.
    WORK[work](scene)
    assert (started, bool(children)) == ([], True)


def test_a_worker_that_reads_nothing_does_not_hold_blender_up(deaf, runner):
    add("uv_sphere", "PASSIVE", make={"segments": 128}).tumble.collider.shape = "MESH"
    run = BackgroundRun(shot(), runner)
    run.advance()
    assert (run.done, run.is_running) == (0, True)
    assert (runner.worker.folder / "request-1").stat().st_size > 1 << 16  # More than a pipe holds.


@pytest.mark.skipif(os.name == "nt", reason="its temporary folder is the user's own")
def test_no_other_user_can_reach_the_messages(runner):
    runner.warm_up()
    assert stat.S_IMODE(runner.worker.folder.stat().st_mode) == 0o700


def test_a_worker_tidies_up_when_blender_is_gone(runner):
    finished(BackgroundRun(shot(), runner))
    assert_ends_with_blender(runner.worker)


@pytest.mark.parametrize("fault", ["killed", "folder removed", "disk full"])
def test_the_run_goes_on_in_blender_after_a_fault(deaf, runner, monkeypatch, fault):
    def refuse(*_):
        raise OSError

    if fault == "disk full":
        monkeypatch.setattr(worker_main, "post", refuse)
    run = BackgroundRun(shot(), runner)
    if fault == "killed":
        runner.worker.process.kill()
    elif fault == "folder removed":
        shutil.rmtree(runner.worker.folder)
    assert_array_equal(finished(run), simulate(shot()).positions)
    assert runner.worker is None


def test_a_worker_that_is_lost_halfway_repeats_no_frames(scene, runner):
    scene.frame_end = 100
    run, whole = BackgroundRun(shot(), runner), simulate(shot()).positions
    while not run.done:
        run.advance()
    runner.worker.process.kill()
    while run.is_running:
        run.advance()
        if run.done:
            assert_array_equal(run.recording.positions, whole[: run.done])
    assert run.done == 100


def test_a_worker_that_is_stuck_in_a_frame_is_replaced(runner, monkeypatch):
    run = BackgroundRun(shot(), runner)
    finished(run)
    stuck = runner.worker
    monkeypatch.setattr(stuck, "submit", lambda _: None)
    monkeypatch.setattr(simulator, "_TIMEOUT", 0)
    BackgroundRun(shot(), runner)
    assert_array_equal(finished(BackgroundRun(shot(), runner)), run.recording.positions)
    assert (stuck.is_alive, runner.worker.is_alive) == (False, True)


def test_a_worker_that_is_simulating_ends_when_blender_is_gone(scene, runner):
    scene.frame_end = 100_000
    scene.tumble.substeps = scene.tumble.bl_rna.properties["substeps"].hard_max
    run = BackgroundRun(shot(), runner)
    while not run.done:
        run.advance()
    assert_ends_with_blender(runner.worker)


def test_a_worker_in_a_native_call_ends_when_blender_is_gone(start_job):
    with start_job("def run(count):\n    yield 'begun'\n    sum(range(count))") as worker:
        worker.submit(10**15)
        assert first_messages(worker) == ["begun"]
        assert_ends_with_blender(worker)


def test_a_newer_request_ends_the_last_and_hides_its_messages(start_job):
    source = (
        "import time\ndef run(word):\n    while True:\n        yield word\n        time.sleep(0.01)"
    )
    with start_job(source) as worker:
        for word in ("first", "second"):
            worker.submit(word)
            assert set(first_messages(worker)) == {word}
            while not any(worker.folder.glob("reply-*[0-9]")):
                pass


def test_a_job_that_raises_says_why(start_job):
    with start_job("def run(key):\n    yield {}[key]") as worker:
        worker.submit("missing")
        with pytest.raises(ChildProcessError, match=r"^KeyError: 'missing'$"):
            first_messages(worker)


def test_many_shots_are_simulated_each_once_and_asked_for_only_when_a_core_is_free(monkeypatch):
    monkeypatch.setattr(simulator, "cores", lambda: 2)
    keys, ended = iter(range(5)), []
    for runs in simulator.simulate_many(((key, shot()) for key in keys), 5):
        ended += [(key, run.done) for key, run in runs.items() if run.is_finished]
        assert 5 - keys.__length_hint__() <= len(ended) + 2
    assert sorted(ended) == [(key, 4) for key in range(5)]
