"""Any number of threads gives the same bits, and each is safe beside other worlds."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from staging import X, Z, add_ball, add_box, turn, with_floor
from tumble.solver import BallJoint3, Body3, Capsule, Collider3, ConvexHull, SpringJoint3
from tumble.solver.compiling import wait_until_compiled
from tumble.solver.compiling.cores import share_of_threads, threads
from tumble.solver.dynamics.threads import pool_of

pytestmark = pytest.mark.skipif(not wait_until_compiled(), reason="only machine code has threads")


def busy_world(seed, count):
    """A pile of several regions with chains in it, and loose things and a paddle beside it."""
    world, random = with_floor(), np.random.default_rng(seed)
    world._registry.state.pool = pool_of(count)
    hull = Collider3(ConvexHull(random.uniform(-0.2, 0.2, (20, 3))), restitution=0.3)
    for x, y, z in np.ndindex(12, 12, 3):
        place = (0.401 * x + 0.2 * (z % 2), 0.401 * y + 0.2 * (z % 2), 0.2 + 0.4 * z)
        add_box(world, place, 0.2)
    for number in range(12):
        links = []
        for link in range(5):
            place = (0.3 * link + 9 * (number % 2), 0.4 * number, 1.4)
            body = world.add(
                Collider3(Capsule(0.05, 0.1)), Body3(), position=place, rotation=turn(Z, np.pi / 2)
            )
            if links:
                ends = {"anchor_a": (0, -0.15, 0), "anchor_b": (0, 0.15, 0)}
                world.add_joint(BallJoint3(links[-1], body, **ends, cone_angle=0.5))
            links.append(body)
        world.add_joint(SpringJoint3(links[0], links[-1], stiffness=50))
    for number in range(60):
        place = (3 + number % 6, 0.5 * (number // 6), 1.7)
        world.add(hull, Body3(angular_velocity=random.normal(0, 5, 3)), position=place)
    add_ball(world, (-1, 2, 0.7), 0.3, velocity=8 * X)
    add_box(world, (9, -1, 0.3), 0.3, kinematic=True, velocity=(0, 3, 0))
    return world


def history(seed, count):
    world, seen = busy_world(seed, count), []
    for _ in range(8):
        world.step(0.1)
        seen.append([(each.a.index, each.b.index, each.impulse) for each in world.collisions])
    return seen, world._registry.state.bodies.column("position").tobytes()


@pytest.mark.parametrize("count", [2, 5])
def test_more_threads_change_no_bit(count):
    assert history(count, count) == history(count, 1)


def test_worlds_that_step_at_once_share_the_threads():
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: history(0, 2), range(3))
    assert others == [first, first]


def test_runs_side_by_side_share_the_cores(monkeypatch):
    monkeypatch.setenv("TUMBLE_THREADS", "8")
    assert [share_of_threads(runs)["TUMBLE_THREADS"] for runs in (1, 3, 20)] == ["8", "2", "1"]
    monkeypatch.setenv("TUMBLE_THREADS", "many")
    with pytest.raises(ValueError, match="TUMBLE_THREADS"):
        threads()


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_helpers_end_by_themselves_and_outlast_a_fork():
    script = """if True:
        import os, time
        from test_threads import busy_world
        count = lambda: len(os.listdir("/proc/self/task"))
        world, before = busy_world(0, 3), count()
        world.step(0.05)
        if not (child := os.fork()):
            world.step(0.05)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        while count() > before:
            time.sleep(0.01)
        world.step(0.05)
    """
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=120)
