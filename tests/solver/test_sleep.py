"""A long row of crates sleeps and wakes as one."""

from dataclasses import replace

import numpy as np
import pytest

from tumble.solver import Body3, Box3, Collider3, Sphere, World3, kinematic3


@pytest.fixture(scope="module")
def resting():
    """A row of 130 crates that touch, with a ball rolling slowly along the top."""
    world = World3()
    world.add(Collider3(Box3((90, 5, 0.5))), position=(0, 0, -0.5))
    crate = Collider3(Box3((0.25, 0.25, 0.25)))
    crates = [world.add(crate, Body3(20), position=(0.5 * i, 0, 0.25)) for i in range(130)]
    rolling = Body3(2, velocity=(0.5, 0, 0), angular_velocity=(0, 2.5, 0))
    ball = world.add(Collider3(Sphere(0.2)), rolling, position=(0, 0, 0.7))
    world.step(1.2)
    return world, world.save_state(), crates, ball


@pytest.fixture
def row(resting):
    world, state, crates, ball = resting
    world.restore_state(state)
    return world, crates, ball


def test_the_ball_rolls_on_as_it_would_if_nothing_slept(row):
    world, crates, ball = row
    start = world.save_state()
    world.settings = replace(world.settings, sleep_time=0)
    world.step(1.5)
    with_all_awake = ball.position
    world.restore_state(start)
    world.step(1.5)
    assert ball.position == pytest.approx(with_all_awake, abs=0.01)
    assert ball.position[0] > 1.3
    assert np.abs([crate.position[0] - 0.5 * i for i, crate in enumerate(crates)]).max() < 1e-3


def test_a_push_on_one_crate_wakes_the_row(row):
    world, crates, ball = row
    world.remove(ball)
    world.step(1)
    assert all(crate.asleep for crate in crates)
    crates[1].add_impulse((40, 0, 0))
    world.step(1 / 60)
    assert not any(crate.asleep for crate in crates)


def test_a_slow_ram_moves_the_whole_row(row):
    world, crates, _ = row
    ram = world.add(Collider3(Box3((0.25, 0.25, 0.2))), kinematic3(), position=(-0.51, 0, 0.25))
    ram.velocity = (0.1, 0, 0)
    world.step(0.6)
    assert crates[-1].position[0] - 64.5 > 0.02
