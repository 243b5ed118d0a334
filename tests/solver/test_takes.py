"""A take differs a little from its shot, and starts as cleanly."""

from dataclasses import replace

import numpy as np
import pytest

from shot_builder import CUBE, FLOOR, assert_same, dice, random_shot
from tumble.solver import (
    BallJoint3,
    Body3,
    Box2,
    Collider3,
    FloatingWalk,
    HingeJoint3,
    Motion,
    PhysicsError,
    Settings3,
    Shot,
    ShotBody,
    ShotCharacter,
    Sphere,
    Take,
    final_distance,
    load_shot,
    save_shot,
    simulate,
    starting_overlaps,
    take_of,
)


def cube(*position, name="Cube", **body):
    return ShotBody(name, CUBE, Body3(**body), position=position)


def test_take_1_is_the_shot_and_any_other_is_made_again_from_its_number():
    shot = dice()

    assert take_of(shot, 1) is take_of(shot, Take(5, variation=0)) is shot
    assert_same(take_of(shot, 5), take_of(dice(), Take(5)))
    assert_same(shot, dice())
    takes = (Take(1), Take(2), Take(3), Take(2, seed=1), Take(2, variation=2))
    assert len({tuple(simulate(take_of(shot, each)).positions[-1, 1]) for each in takes}) == 5


def test_pose_velocity_and_friction_change_a_little_and_scenery_not_at_all():
    takes = [take_of(dice(), number) for number in range(2, 30)]
    dies, die = [each.bodies[1] for each in takes], dice().bodies[1]
    shifts = np.linalg.norm([np.subtract(each.position, die.position) for each in dies], axis=1)
    pushes = [np.subtract(each.body.velocity, die.body.velocity) for each in dies]
    frictions = np.array([each.collider.friction for each in dies]) / 0.5

    assert all(each.bodies[0] is FLOOR for each in takes)
    assert 0 < shifts.min() < 0.002 < shifts.max() < 0.005
    assert all(0.9999 < each.rotation[0] < 1 for each in dies)
    assert 0.05 < np.linalg.norm(pushes, axis=1).max() < 0.14
    assert 0.9 < frictions.min() < 0.95 < 1.05 < frictions.max() < 1.1


def test_another_body_far_away_does_not_change_a_take():
    shot = dice()
    shot.bodies.insert(0, cube(9, 9, 9))

    assert_same(take_of(shot, 4).bodies[2], take_of(dice(), 4).bodies[1])


def test_what_rests_stays_at_rest_and_clear_of_its_neighbours():
    tower = [cube(0, 0, 0.25 + level / 2) for level in range(3)]
    row = [cube(2 + place * 0.504, 0, 0.25) for place in range(4)]
    ball = ShotBody("Ball", Collider3(Sphere(0.3)), Body3(), position=(0, 3, 0.3))
    door, hinge = cube(0, -3, 1), HingeJoint3(None, 9, (0.3, -3, 1), (0.3, 0, 0), axis_a=(0, 0, 1))
    shot = Shot([FLOOR, *tower, *row, ball, door], [hinge], frame_count=12)

    for number in (2, 3):
        take = take_of(shot, Take(number, variation=10))
        positions = simulate(take).positions
        assert not len(starting_overlaps(take))
        assert np.ptp(positions, axis=0).max() < 1e-3
        assert np.linalg.norm(positions[0, 8] - ball.position) > 0.005


def test_jointed_bodies_move_as_one():
    joint = BallJoint3(0, 1, (0.5, 0, 0), (-0.5, 0, 0))
    shot = Shot([cube(0, 0, 0), cube(1, 0, 0)], [joint], frame_count=2)

    a, b = take_of(shot, Take(2, variation=10)).bodies

    assert np.linalg.norm(a.position) > 0.005
    assert np.linalg.norm(np.subtract(a.position, b.position)) == pytest.approx(1, abs=1e-12)
    assert a.rotation == b.rotation


def test_locked_axes_planes_and_sleepers_are_respected():
    locked = cube(0, 0, 0, lock_linear=(False, True, False), lock_rotation=True)
    shot = take_of(Shot([locked, cube(3, 0, 0, start_asleep=True)], frame_count=4), 2)
    square = ShotBody("Square", Collider3(Box2((1, 1))), Body3(), position=(0, 0, 2))
    flat = take_of(Shot([square], plane="XY", settings=Settings3((0, -9.81, 0))), 2).bodies[0]

    recording = simulate(shot)
    assert recording.positions[0, 0, 0] != 0
    assert not recording.positions[:, 0, 1].any()
    assert (recording.rotations == (1, 0, 0, 0)).all()
    assert (recording.positions[:, 1] == (3, 0, 0)).all()
    assert (flat.position[2], flat.body.velocity[2], *flat.rotation[1:3]) == (2, 0, 0, 0)
    assert flat.position[0] * flat.rotation[3] != 0


def test_a_character_starts_where_it_stands_and_walks_from_its_file(tmp_path):
    walker = ShotCharacter(1, FloatingWalk(), velocity=(1, 0, 0))
    ball = ShotBody("Walker", Collider3(Sphere(0.3)), Body3(), position=(0, 0, 1))
    shot = Shot([FLOOR, ball], frame_count=8, characters=[walker])
    save_shot(shot, tmp_path / "a.tumble")

    recording = simulate(take_of(load_shot(tmp_path / "a.tumble"), 2))

    assert recording.positions[0, 1].tolist() == [0, 0, 1]
    assert recording.characters["speed"][-1, 0] == pytest.approx(1, abs=0.05)


def test_a_keyed_throw_is_followed_exactly_and_differs_once_let_go():
    way = np.outer(np.arange(12) / 24, (6, 0, 0))
    motion = Motion(way, np.tile((1.0, 0, 0, 0), (12, 1)), np.arange(12) < 5)
    shot = Shot([replace(cube(0, 0, 0), motion=motion)], frame_count=12)

    plain, varied = (simulate(take_of(shot, number)).positions[:, 0] for number in (1, 2))

    assert np.array_equal(varied[:5], way[:5])
    assert 0.001 < np.linalg.norm(varied[-1] - plain[-1]) < 0.02 * 6 * 7 / 24


@pytest.mark.parametrize("seed", range(5))
def test_any_shot_has_takes(seed):
    shot = random_shot(seed)

    plain, varied = (simulate(take_of(shot, number)).positions for number in (1, 2))

    assert np.abs(varied[0] - plain[0]).max() < 0.01


def test_the_distance_to_a_point_or_a_body():
    recording = simulate(Shot([cube(3, 0, 0, name="Hero/pelvis"), cube(0, 4, 0)], frame_count=1))

    assert final_distance(recording, "Hero", "Cube") == 5
    assert final_distance(recording, "Cube", (0, 4, 2)) == 2
    with pytest.raises(PhysicsError, match=r'no body is named "Cub". The nearest is "Cube"'):
        final_distance(recording, "Cub", "Hero")


@pytest.mark.parametrize("values", [(0,), (1.5,), (2, -1), (2, 0, np.nan), (2, 0, 21)])
def test_a_take_that_cannot_be(values):
    with pytest.raises(PhysicsError, match="a take's"):
        Take(*values)
