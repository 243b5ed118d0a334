"""What must not change a take by a single bit. `make soak` tries many more shots."""

import os
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from random_shots import random_shot
from shot_builder import CUBE, FLOOR
from tumble.solver import (
    Body3,
    Box3,
    Collider3,
    ConvexHull,
    Shot,
    ShotBody,
    Sphere,
    World3,
    load_recording,
    save_shot,
    simulate,
)
from tumble.solver.compiling import provider

SEEDS = range(int(os.environ.get("TUMBLE_SOAK", "12")))
CHIP = Collider3(Box3((0.025, 0.01, 0.02)))
SPINNING = Body3(angular_velocity=(200, 150, 100))


def hull_pile(count, frames):
    rng = np.random.default_rng(3)
    hulls = [
        ShotBody(
            "Rock",
            Collider3(ConvexHull(rng.normal(0, 0.12, (14, 3)))),
            Body3(),
            position=(index % 2 * 0.5, index // 2 % 2 * 0.5, 0.4 + index // 4 * 0.55),
            rotation=rng.normal(size=4),
        )
        for index in range(count)
    ]
    return Shot([FLOOR, *hulls], frame_count=frames)


def assert_same_motion(one, other, bodies=slice(None)):
    assert_array_equal(one.positions, other.positions[:, bodies])
    assert_array_equal(one.rotations, other.rotations[:, bodies])


@pytest.mark.parametrize("seed", SEEDS)
def test_bodies_that_never_come_near_change_nothing(seed):
    shot = random_shot(seed, 12)
    shot.fields = [each for each in shot.fields if each.kind != "harmonic"]  # It draws all in.
    alone, count = simulate(shot), len(shot.bodies)
    shot.bodies.append(ShotBody("Chip", CHIP, SPINNING, position=(1e6, 1e6, 1e6)))
    shot.bodies += [ShotBody("Post", CUBE, position=(2e6 + x, 2e6, 2e6)) for x in range(40)]
    assert_same_motion(alone, simulate(shot), slice(count))


@pytest.mark.parametrize("count", [12, 100])
def test_a_small_cube_across_the_floor_does_not_change_a_pile(count):
    shot = hull_pile(count, 72)
    alone = simulate(shot)
    shot.bodies.insert(0, ShotBody("Chip", CHIP, SPINNING, position=(18, 18, 1)))
    assert_same_motion(alone, simulate(shot), slice(1, None))


def test_a_spinning_chip_takes_its_short_steps_alone():
    world = World3()
    world.add(CHIP, SPINNING, position=(25, 0, 0))
    world.add(CUBE, Body3())
    world.step(1 / 120)
    chip, crate = (body.step.duration for body in world._registry.state.bodies)
    assert chip < 1 / 400
    assert crate == pytest.approx(1 / 120)


def skittles(**timing):
    boxes = [
        ShotBody("Box", CUBE, Body3(), position=(0, 0.52 * column, 0.25 + 0.5 * row))
        for row, column in np.ndindex(4, 4)
    ]
    thrown = Body3(400, velocity=(9, 0, 2))
    ball = ShotBody("Ball", Collider3(Sphere(0.4)), thrown, position=(-3, 0.7, 0.9))
    return simulate(Shot([FLOOR, *boxes, ball], **timing))


@pytest.mark.parametrize(
    "timing",
    [
        {"frame_count": 400, "time_scale": np.repeat([1, 0.1, 1], [5, 100, 295])},
        {"frame_count": 400, "time_scale": np.repeat([1, 0, 0.37, 1], [9, 7, 60, 324])},
        {"frame_count": 375, "frame_rate": 29.97},
    ],
)
def test_slow_motion_and_the_frame_rate_do_not_change_where_things_end(timing):
    plain, retimed = skittles(frame_count=300), skittles(**timing)
    assert np.abs(plain.positions[-1, 1:-1] - plain.positions[0, 1:-1]).max() > 1
    assert_array_equal(plain.positions[-1, :-1], retimed.positions[-1, :-1])


@pytest.mark.parametrize("seed", [0, 2, 3, 4, 6, 7, 10, 11, 15, 16, 17, 19])
def test_uncompiled_it_gives_the_same_bits(seed, monkeypatch):
    """These are the shots that take under a second that way."""
    shot = random_shot(seed, 3)
    compiled = simulate(shot)
    monkeypatch.setattr(provider, "code", None)
    assert_same_motion(compiled, simulate(shot))


def test_the_kernels_of_numpy_and_blas_decide_nothing(tmp_path):
    """Another build of NumPy differs in just these."""
    shots = [hull_pile(20, 24), *(random_shot(seed) for seed in SEEDS)]
    for index, shot in enumerate(shots):
        save_shot(shot, tmp_path / f"{index}.tumble")
    script = (
        "import pathlib, sys; from tumble.solver import *\n"
        "for path in pathlib.Path(sys.argv[1]).glob('*.tumble'):\n"
        "    save_recording(simulate(load_shot(path)), path.with_suffix('.take'))"
    )
    core = "_core" if np.lib.NumpyVersion(np.__version__) >= "2.0.0" else "core"
    built = import_module(f"numpy.{core}._multiarray_umath")
    features = [name for name in built.__cpu_dispatch__ if built.__cpu_features__[name]]
    plain = {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": " ".join(features)}
    subprocess.run([sys.executable, "-c", script, tmp_path], env=os.environ | plain, check=True)
    for index, shot in enumerate(shots):
        assert_same_motion(simulate(shot), load_recording(tmp_path / f"{index}.take"))
