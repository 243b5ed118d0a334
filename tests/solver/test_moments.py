"""A shot that is shown between its frames is the very same simulation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from random_shots import random_shot
from tumble.solver import Body3, Box3, Collider3, PhysicsError, Shot, ShotBody, Sphere, simulate
from tumble.solver.shots.simulate import simulate_moments


def shown_at(shot, moments):
    steps = simulate_moments(shot, moments)
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


@pytest.mark.parametrize("seed", range(30))
def test_more_moments_change_no_frame(seed):
    shot = random_shot(seed, frames=12)
    whole, fine = simulate(shot), shown_at(shot, np.arange(11 * 7 + 1) / 7)
    assert_array_equal(fine.positions[::7], whole.positions)
    assert_array_equal(np.abs(fine.rotations[::7]), np.abs(whole.rotations))
    assert_array_equal(fine.impacts, whole.impacts)


def bounce(frame_rate, frame_count):
    floor = ShotBody("Floor", Collider3(Box3((5, 5, 0.5)), restitution=0.8), position=(0, 0, -0.5))
    ball = ShotBody("Ball", Collider3(Sphere(0.1), restitution=0.8), Body3(1), position=(0, 0, 1))
    return Shot([floor, ball], frame_rate=frame_rate, frame_count=frame_count)


def test_a_moment_is_what_a_higher_frame_rate_shows():
    fine = shown_at(bounce(24, 25), np.arange(24 * 16 + 1) / 16)
    assert_allclose(fine.positions, simulate(bounce(24 * 16, 24 * 16 + 1)).positions, atol=1e-12)


def test_a_moment_may_be_held_and_the_last_may_come_early():
    held = shown_at(bounce(24, 25), [0, 2.5, 2.5, 3])
    assert_allclose(held.positions[:, 1, 2], 1 - 9.81 / 2 * held.times**2, atol=2e-3)
    assert_allclose(held.times * 24, [0, 2.5, 2.5, 3])
    assert not len(held.impacts)


@pytest.mark.parametrize("moments", [[], [-1], [2, 1], [25], [np.nan]])
def test_moments_must_rise_within_the_shot(moments):
    with pytest.raises(PhysicsError, match="moments"):
        shown_at(bounce(24, 25), moments)
