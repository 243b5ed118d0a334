"""Crossed planks give each body many contacts, which is hard on an iterative solver."""

import numpy as np
import pytest

from shot_builder import FLOOR
from tumble.solver import Body3, Box3, Collider3, Shot, ShotBody, State, simulate


@pytest.mark.parametrize(("size", "friction"), [(1, 0.5), (2, 1.0), (10, 0.5), (10, 5.0)])
def test_a_tall_tower_of_crossed_planks_stands_and_sleeps(size, friction):
    rng, bodies = np.random.default_rng(1), [FLOOR]
    for level in range(60):
        order = [1, 0, 2] if level % 2 else [0, 1, 2]
        plank = Collider3(Box3(size * np.array((0.012, 0.06, 0.004))[order]), friction=friction)
        for offset in 0.03 * (np.arange(4) - 1.5) + rng.normal(0, 0.001, 4):
            place = size * np.array((offset, 0, 0.004 + 0.008 * level))[order]
            bodies.append(ShotBody("", plank, Body3(), position=place))
    recording = simulate(Shot(bodies, frame_count=144))
    assert np.abs(recording.positions - recording.positions[0]).max() < 0.004
    assert (recording.states[-1, 1:] == State.ASLEEP).all()
