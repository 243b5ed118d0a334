"""Takes and files on a real Dask cluster, on loopback."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import falling_cube
from aimed_shots import sliding_brick
from shot_builder import dice
from tumble.solver import load_shot, save_shot, simulate

TAKES = 8


@contextmanager
def started(*arguments, **options):
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def cluster(tmp_path_factory):
    """Its address, a client, and two workers by name, which share no folder with the command."""
    folder = tmp_path_factory.mktemp("workers")
    with ExitStack() as stack:
        local = LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        )
        address = stack.enter_context(local).scheduler_address
        client = stack.enter_context(Client(address, set_as_default=False))
        command = ["distributed.cli.dask_worker", address, "--host=127.0.0.1", "--nthreads=1"]
        command += ["--no-nanny", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command += [f"--local-directory={folder}"]
        workers = {
            name: stack.enter_context(started(*command, f"--name={name}", cwd=folder))
            for name in ("one", "two")
        }
        client.wait_for_workers(2, timeout=120)
        yield address, client, workers


def busy(client):
    names = {key: each["name"] for key, each in client.scheduler_info()["workers"].items()}
    return [names[key] for key, tasks in client.processing().items() if tasks]


def test_every_take_arrives_though_a_worker_is_killed(cluster, tumble, shot):
    address, client, workers = cluster
    save_shot(dice(), "dice.tumble")
    command = "run", "dice.tumble", "--takes", TAKES
    remote = "--out", "remote", "--scheduler", address, "--json"

    with started("tumble.cli", *command, *remote, stdout=subprocess.PIPE) as run:
        while not (list(Path("remote").glob("*.npz")) and (names := busy(client))):
            assert run.poll() is None
            time.sleep(0.005)
        workers[names[0]].kill()
        arrived = len(list(Path("remote").glob("*.npz")))
        outcome = json.loads(run.communicate(timeout=120)[0])

    assert (run.returncode, outcome["errors"], outcome["warnings"]) == (0, [], [])
    assert arrived < TAKES
    assert len(client.nthreads()) == 1
    assert tumble(*command, "--out", "local")[0] == 0
    here, there = (
        {path.name: path.read_bytes() for path in Path(folder).iterdir()}
        for folder in ("local", "remote")
    )
    assert len(here) == TAKES
    assert there == here

    assert tumble("bake", shot.name, "--format", "glb", "--scheduler", address)[0] == 0
    assert falling_cube.clips(Path("shot.glb")) == [{"Cube"}]


def test_a_throw_is_aimed_on_every_worker_and_all_stop_with_it(cluster, tumble, shot):
    address, client, _ = cluster
    save_shot(sliding_brick(), "brick.tumble")
    command = "aim", "brick.tumble", "--body", "brick", "--scheduler", address, "--json"

    def searches():
        from tumble.cli import aim_searches

        return aim_searches._searches.cache_info().currsize

    status, printed, _ = tumble(*command, "--target", "900,0,0", "--seconds", 5)
    assert (status, json.loads(printed)["hit"]) == (1, False)
    assert list(client.run(searches).values()) == [1, 1]
    assert tumble(*command, "--target", "0.5,0.2,0")[0] == 0
    end = simulate(load_shot("brick_aimed.tumble")).positions[-1, 0]
    assert end[:2] == pytest.approx((0.5, 0.2), abs=0.02)
    deadline = time.monotonic() + 30
    while busy(client):
        assert time.monotonic() < deadline
