"""A hull whose faces are small still keeps its corners out of what it lands on."""

import numpy as np
import pytest

from staging import Y, rotate, trace, turn, with_floor
from tumble.solver import Body3, Collider3, ConvexHull


@pytest.mark.parametrize("seed", range(20))
def test_one_that_lands_on_its_end_does_not_slap_through_the_floor(seed):
    world, random = with_floor(), np.random.default_rng(seed)
    points = random.normal(size=(30, 3))
    points *= (0.1, 0.04, 0.02) / np.linalg.norm(points, axis=1, keepdims=True)
    hand = world.add(
        Collider3(ConvexHull(points)),
        Body3(0.4, velocity=(0, 0, -4)),
        position=(0, 0, random.uniform(0.15, 0.25)),
        rotation=turn(Y, random.uniform(0, 0.6)),
    )

    def lowest():
        return hand.position[2] + min(rotate(hand.rotation, each)[2] for each in points)

    assert trace(world, 0.08, lowest, rate=120).min() > -0.005
