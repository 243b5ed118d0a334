"""An absurd number is refused at once and by name, or else does no harm."""

import re
import time
from dataclasses import replace

import numpy as np
import pytest

from absurd_numbers import places, subjects
from shot_builder import dice
from tumble.solver import (
    BlownUp,
    Body3,
    Collider3,
    HingeJoint3,
    PhysicsError,
    Shot,
    ShotBody,
    Sphere,
    TileMap,
    World3,
    simulate,
    tiles,
)

SUBJECTS = list(subjects())
LOADS = re.compile(r"add_|Track\.values|\.strength|\.inertia|\.density|angular_velocity")
"""What these do depends on other masses and on joints, so one may be taken, and then fling its
body away. That error names the body and the frame."""


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "value", "run"), SUBJECTS, ids=[each[0] for each in SUBJECTS])
def test_no_number_hangs_or_raises_another_kind_of_error(name, value, run):
    assert np.isfinite(run(value)).all()
    found = list(places(value))
    assert found
    for path, numbers, put in found:
        for number in numbers:
            began, case = time.process_time(), f"{path} = {number}"
            try:
                assert np.isfinite(run(put(number))).all(), case
            except BlownUp:
                assert LOADS.search(name + path), case
            except PhysicsError:
                pass
            assert time.process_time() - began < 5, case


def ball(radius=1.0, **placing):
    return Shot([ShotBody("Ball", Collider3(Sphere(radius)), Body3(), **placing)])


@pytest.mark.parametrize(
    ("shot", "words"),
    [
        (replace(ball(), frame_rate=1e-6), "Shot: frame_rate must be at least 0.001, not 1e-06"),
        (replace(ball(), frame_rate=1e300), "Shot: frame_rate must be at most"),
        (replace(ball(), frame_rate=0.01, time_scale=100.0), "one frame lasts 10,000 simulated"),
        (replace(ball(), frame_rate=0.01, frame_count=10**5), "it lasts 9,999,900 simulated"),
        (replace(ball(), pre_roll=1e9), "Shot: pre_roll must be at most"),
        (ball(1e300), 'Body "Ball": radius must be at most'),
        (ball(10**400), 'Body "Ball": radius must be at most'),
        (ball(1e-300), 'Body "Ball": radius must be at least'),
        (ball(position=(0, 0, 1e200)), 'Body "Ball": position must be within'),
    ],
)
def test_the_error_names_the_thing(shot, words):
    with pytest.raises(PhysicsError, match=words):
        simulate(shot)


def test_a_step_or_a_sweep_without_end_is_refused():
    with pytest.raises(PhysicsError, match="the step's duration must be at most"):
        World3().step(1e12)
    with pytest.raises(PhysicsError, match="the sweep's end is too far"):
        tiles.sweep(TileMap("#"), (0, 500), (1e11, 500), 100)
    with pytest.raises(PhysicsError, match="the number of cells from low to high"):
        TileMap.from_grid(lambda _: 0, (0, 0), (10**9, 10**9))


def test_a_limit_that_is_absurdly_high_is_no_limit():
    def swung(limit):
        hinge = HingeJoint3(None, 1, max_angle=limit, break_force=limit)
        return simulate(replace(dice(9), joints=[hinge])).positions

    assert (swung(1e38) == swung(np.inf)).all()
