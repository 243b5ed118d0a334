"""Random shots run to their end in finite numbers. `make soak` runs a thousand."""

import os

import numpy as np
import pytest

from random_shots import random_shot
from tumble.solver import simulate


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(int(os.environ.get("TUMBLE_SOAK", "8"))))
def test_a_random_shot_stays_finite(seed):
    recording = simulate(random_shot(seed))
    assert np.isfinite(recording.positions).all()
    np.testing.assert_allclose(np.linalg.norm(recording.rotations, axis=2), 1, atol=1e-6)
