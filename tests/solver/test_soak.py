"""Random shots run to their end in finite numbers. `make soak` runs 100,000."""

import os

import numpy as np
import pytest

from random_shots import random_shot
from soak import fault_of
from tumble.solver import (
    BlownUp,
    Body3,
    Box3,
    Collider3,
    MeshShape,
    PhysicsError,
    Shot,
    ShotBody,
    Sphere,
    Track,
    simulate,
)

SHOTS = int(os.environ.get("TUMBLE_SOAK", "100"))
BATCH = 10 if SHOTS < 1000 else 100


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("first", range(0, SHOTS, BATCH))
def test_random_shots_stay_finite_lose_no_body_and_make_no_energy(first):
    faults = {seed: fault_of(seed) for seed in range(first, first + BATCH)}
    assert {seed: fault for seed, fault in faults.items() if fault} == {}


@pytest.mark.parametrize(
    "seed",
    [
        *(333, 496, 944, 1172, 1279, 1375, 2763, 3494, 6381, 7335, 7429),
        *(14047, 64848, 73756, 86204, 89042, 96608),
    ],
)
def test_shots_that_strain_each_safeguard(seed):
    assert fault_of(seed) is None


@pytest.mark.parametrize("seed", [524, 532])
def test_joints_that_contradict_each_other_do_not_blow_up(seed):
    assert np.abs(simulate(random_shot(seed, 24)).positions).max() < 1e3


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("force", [1e30, 1e308])
def test_a_body_that_blows_up_is_named_with_its_frame_and_the_frames_before_are_kept(force):
    floor = ShotBody("Floor", Collider3(Box3((5, 5, 1))), position=(0, 0, -1))
    balls = [
        ShotBody(name, Collider3(Sphere(0.5)), Body3(1e-3), position=(x, 0, 0.5))
        for x, name in ((0, "Calm"), (2, "Wild"))
    ]
    shove = Track("body", 2, "force", np.outer(np.arange(12) >= 6, (force, 0, 0)))
    with pytest.raises(BlownUp, match=r'Body "Wild" .* on frame 6') as caught:
        simulate(Shot([floor, *balls], frame_count=12, tracks=[shove]))
    assert caught.value.recording.positions[:, 2, 0].tolist() == pytest.approx([2] * 6)


@pytest.mark.parametrize(
    ("bodies", "frames", "reason"),
    [(1, 10**9, "1,000,000,000 frames"), (10**6 + 1, 1, "bodies"), (10**5, 10**4, "poses")],
)
def test_a_shot_beyond_the_limits_is_refused_at_once(bodies, frames, reason):
    with pytest.raises(PhysicsError, match=f"Shot: it has .*{reason}.* the limit is"):
        simulate(Shot([ShotBody("Ball", None)] * bodies, frame_count=frames))


def test_a_mesh_beyond_the_limit_is_refused_at_once():
    mesh = MeshShape(np.eye(3), np.broadcast_to(np.arange(3), (10**9, 3)))
    with pytest.raises(PhysicsError, match=r'"Land": .*1,000,000,000 triangles'):
        simulate(Shot([ShotBody("Land", Collider3(mesh))]))


@pytest.mark.parametrize("mass", [1e-300, 1e308])
def test_a_mass_beyond_the_limits_is_refused(mass):
    with pytest.raises(PhysicsError, match='"Star": mass must be at'):
        simulate(Shot([ShotBody("Star", Collider3(Sphere(1)), Body3(mass))]))
