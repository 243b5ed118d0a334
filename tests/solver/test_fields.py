"""Force fields and blasts, against the motion that their laws give."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tumble.solver import (
    Blast,
    Body3,
    Box3,
    Collider3,
    FixedJoint3,
    ForceField,
    Glue,
    PhysicsError,
    Settings3,
    Shot,
    ShotBody,
    Sphere,
    simulate,
)

X = (1, 0, 0)
FLOOR = ShotBody("Floor", Collider3(Box3((50, 50, 0.5))), position=(0, 0, -0.5))


def ball(mass, position=(0, 0, 0), **body):
    return ShotBody("Ball", Collider3(Sphere(0.1)), Body3(mass, **body), position=position)


def box(mass, position, **body):
    return ShotBody("Box", Collider3(Box3((0.5,) * 3)), Body3(mass, **body), position=position)


def paths(bodies, *fields, gravity=0.0, rate=24, seconds=1, **more):
    settings, count = Settings3((0, 0, -gravity)), round(rate * seconds) + 1
    shot = Shot(
        bodies, frame_count=count, frame_rate=rate, settings=settings, fields=[*fields], **more
    )
    return simulate(shot).positions


@pytest.mark.parametrize("rate", [12, 60])
def test_wind_with_flow_moves_any_mass_by_its_law_at_any_frame_rate(rate):
    masses = np.array([1e-6, 1e-2, 1.0, 100.0])
    balls = [ball(mass, (0, row, 0)) for row, mass in enumerate(masses)]
    end = paths(balls, ForceField("wind", 6.0, axis=X, flow=2.0), rate=rate)[-1, :, 0]
    lag = masses / 2
    assert_allclose(end, 3 * (1 + lag * np.expm1(-1 / lag)), rtol=5e-3)


def test_any_mass_falls_at_its_terminal_speed_in_quadratic_drag():
    masses = np.array([1e-6, 1e-3, 0.1, 10.0])
    balls = [ball(mass, (0, row, 0)) for row, mass in enumerate(masses)]
    drag = ForceField("drag", quadratic_drag=2.0)
    heights = paths(balls, drag, gravity=10.0)
    terminal = np.sqrt(masses * 10 / 2)
    fallen = terminal**2 / 10 * (np.logaddexp(10 / terminal, -10 / terminal) - np.log(2))
    assert_allclose(-heights[12, :2, 2], terminal[:2] / 2, rtol=0.03)
    assert_allclose(-heights[-1, 2:, 2], fallen[2:], rtol=5e-3)


def test_a_harmonic_field_is_a_spring_however_stiff():
    masses = [1.0, 1e-2, 1e-3, 3e-4, 1e-5]
    balls = [ball(mass, (1, row, 0)) for row, mass in enumerate(masses)]
    path = paths(balls, ForceField("harmonic", 25.0, axis=X, shape="plane"))
    assert_allclose(path[:, 0, 0], np.cos(5 * np.arange(25) / 24), atol=5e-3)
    assert np.abs(path[..., 0]).max() < 1.01


def test_noise_differs_between_bodies_but_not_between_frame_rates():
    balls, wind = [ball(1.0), ball(1.0, (0, 1, 0))], ForceField("wind", axis=X, noise=5.0)
    slow, fast = (paths(balls, wind, rate=rate)[-1, :, 0] for rate in (12, 60))
    assert_allclose(slow, fast, atol=1e-3)
    assert abs(slow[0] - slow[1]) > 0.01


def test_only_a_change_that_matters_wakes_a_body():
    bodies = [
        box(10.0, (0, 0, 5), start_asleep=True),
        box(1e5, (0, 3, 5), start_asleep=True),
        box(10.0, (0, 6, 5), wait_for_trigger=True),
    ]
    strength = np.where(np.arange(25) < 12, 20.0, 120.0)
    path = paths(bodies, ForceField("wind", strength, axis=X), gravity=10.0)
    moved = (path - path[0]).any(2)
    assert moved[:, 0].argmax() == 12
    assert not moved[:, 1:].any()


def test_a_pile_sleeps_in_a_steady_breeze():
    pile = [FLOOR, box(10.0, (0, 0, 0.51)), box(10.0, (0, 0, 1.52))]
    wind = ForceField("wind", 5.0, axis=X, flow=1.0, noise=3.0)
    path = paths(pile, wind, gravity=10.0, seconds=1.5)
    assert (path[-1] == path[-5]).all()


def test_a_blast_throws_any_mass_alike_and_fades_with_distance():
    bodies = [
        ball(0.01, (2, 0, 0), start_asleep=True),
        ball(1000.0, (0, 2, 0)),
        ball(1.0, (-6, 0, 0)),
        ball(1.0, (0, -9, 0)),
    ]
    path = paths(bodies, blasts=[Blast(12, speed=8, radius=8)])
    assert_allclose(path[12], path[0], atol=1e-9)
    assert_allclose(path[-1] - path[0], [(3, 0, 0), (0, 3, 0), (-1, 0, 0), (0, 0, 0)], atol=1e-6)


def test_a_blast_breaks_a_joint_that_it_pulls_apart():
    bodies = [box(10.0, (-0.6, 0, 0)), box(10.0, (0.6, 0, 0))]
    joint = FixedJoint3(0, 1, (0.6, 0, 0), (-0.6, 0, 0), break_force=500.0)
    path = paths(bodies, joints=[joint], blasts=[Blast(2)], seconds=0.5)
    assert path[-1, 1, 0] - path[-1, 0, 0] > 5


@pytest.mark.parametrize(
    "fault", [{"strength": np.nan}, {"flow": -1.0}, {"parent": 3}, {"weight": np.ones(2)}]
)
def test_a_faulty_field_is_named(fault):
    with pytest.raises(PhysicsError, match='Field "Fan"'):
        paths([ball(1.0)], ForceField("wind", name="Fan", **fault))


def test_glue_stands_a_breeze_and_not_a_blast():
    wall = [FLOOR, *(box(500.0, (x, 2, z + 0.5)) for x in (-1, 0, 1) for z in (0, 1))]
    wind, glue = ForceField("wind", 100.0, axis=X), Glue(range(len(wall)), strength=1e4)
    path = paths(wall, wind, gravity=10.0, seconds=0.5, glues=[glue], blasts=[Blast(4)])
    assert_allclose(path[4], path[0], atol=1e-3)
    assert (path[-1, 1:, 1] > 2.5).all()
    assert np.linalg.norm(path[-1, 1] - path[-1, 5]) > 2.5  # Held together, they stay 2 apart.
