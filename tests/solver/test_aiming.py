"""A search finds the throw, and a plain run of the shot with that throw repeats it."""

import math
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from aimed_shots import bank_shot, bottle, dice, jump, stair_fall, table
from staging import G, X, Y, Z, rotate
from tumble.solver import (
    Aim,
    AimSearch,
    Body3,
    Box3,
    Collider3,
    Motion,
    PhysicsError,
    Shot,
    ShotBody,
    Sphere,
    Track,
    simulate,
    with_throws,
)

BRICK = Collider3(Box3((0.1, 0.1, 0.02)))


def found(shot, aims, most=5000, **options):
    """The first attempt that hits, and a plain run of it."""
    attempt = next(each for each in islice(AimSearch(shot, aims, **options), most) if each.hit)
    return attempt, simulate(with_throws(shot, attempt.throws))


def check_rests_on_its_mark(recording, aim, tolerance, upright):
    end = recording.positions[-1, aim.body]
    assert np.linalg.norm((end - aim.position)[:2]) < tolerance
    assert np.linalg.norm(end - recording.positions[-2, aim.body]) < tolerance / 5
    assert aim.up is None or rotate(recording.rotations[-1, aim.body], aim.up)[2] > upright


@pytest.mark.parametrize("make", [dice, bottle, bank_shot])
def test_a_body_comes_to_rest_on_its_mark_the_right_way_up(make):
    shot, aims = make(seed=2)
    attempt, recording = found(shot, aims)
    check_rests_on_its_mark(recording, aims[0], 0.04 if make is bank_shot else 0.02, 0.99)
    assert np.array_equal(attempt.endings[0].path[-1], recording.positions[-1, aims[0].body])


def test_a_ball_that_can_rest_on_its_very_mark_is_brought_there():
    ball = Collider3(Sphere(0.2), rolling_resistance=0.1)
    shot = Shot([ShotBody("ball", ball, Body3(1), position=0.2 * Z), table()], frame_count=120)
    *_, attempt = AimSearch(shot, [Aim(0, 2 * X)])
    assert attempt.endings[0].distance < 0.025


def test_a_ball_that_lies_beside_its_mark_in_the_open_has_not_hit():
    ball = Collider3(Sphere(1), rolling_resistance=0.1)
    shot = Shot([ShotBody("ball", ball, Body3(1), position=Z), table()], frame_count=72)
    check_rests_on_its_mark(found(shot, [aim := Aim(0, 1.5 * X)])[1], aim, 0.02, 0)


def test_a_ball_that_nothing_stops_is_on_its_mark_on_the_last_frame():
    ball = ShotBody("ball", Collider3(Sphere(0.05)), Body3(1, velocity=X), position=0.05 * Z)
    _, recording = found(Shot([ball, table()], frame_count=48), [Aim(0, (2, 1, 0))], most=200)
    assert math.dist(recording.positions[-1, 0, :2], (2, 1)) < 0.02


@pytest.mark.parametrize("height", [0, 0.1], ids=["its floor", "near its rim"])
def test_a_ball_is_led_to_the_mouth_of_a_cup_and_hits_anywhere_in_it(height):
    shot, (aim,) = bank_shot(rolling_resistance=0)
    _, recording = found(shot, [Aim(0, aim.position + height * Z)], most=300)
    assert math.dist(recording.positions[-1, 0], aim.position + 0.02 * Z) < 0.035


def test_a_ball_that_lies_against_a_cup_has_not_hit():
    shot, (aim,) = bank_shot()
    shot.bodies[0] = replace(
        shot.bodies[0], body=Body3(1), position=aim.position + 0.079 * X + 0.02 * Z
    )
    assert not AimSearch(shot, [Aim(0, aim.position + 0.045 * X)]).best.hit


def test_a_throw_that_is_far_too_fast_is_slowed():
    brick = ShotBody("brick", BRICK, Body3(1, velocity=15 * X), position=0.02 * Z)
    _, recording = found(Shot([brick, table()], frame_count=96), [aim := Aim(0, 0.5 * X)], 1000)
    check_rests_on_its_mark(recording, aim, 0.02, 0)


def test_the_nearest_miss_is_how_a_plain_run_ends_though_it_is_moved_after_it_has_rested():
    places = np.outer(np.interp(np.arange(72), (40, 60), (-1, 1)), X) + 0.1 * Z
    motion = Motion(places, np.tile((1.0, 0, 0, 0), (72, 1)))
    broom = ShotBody("broom", Collider3(Box3((0.05, 50, 0.1))), position=places[0], motion=motion)
    brick = ShotBody("brick", BRICK, Body3(1), position=0.02 * Z)
    shot = Shot([brick, table(), broom], frame_count=72)
    *_, attempt = islice(AimSearch(shot, [Aim(0, 0.3 * X)]), 60)
    end = simulate(with_throws(shot, attempt.throws)).positions[-1, 0]
    assert np.array_equal(attempt.endings[0].path[-1], end)


def test_a_hit_that_does_not_hold_beside_the_others_is_searched_for_again():
    shot, aims = dice(2)
    search = AimSearch(shot, aims)
    for seeker in search._seekers:
        seeker.score = seeker.score._replace(ending=replace(seeker.score.ending, hit=True))
    assert any(each.hit for each in islice(search, 2000))


def test_five_dice_that_are_thrown_together_each_land_on_their_own_face():
    shot, aims = dice(5)
    _, recording = found(shot, aims)
    for aim in aims:
        check_rests_on_its_mark(recording, aim, 0.02, 0.99)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_ragdoll_ends_at_the_foot_of_the_stairs_face_up_or_down(seed):
    shot, aims = stair_fall(seed)
    check_rests_on_its_mark(found(shot, aims)[1], aims[0], 0.2, 0.7)


def test_a_cars_jump_lands_on_the_ramp():
    shot, aims = jump()
    attempt, recording = found(shot, aims)
    assert {each.setting for each in attempt.throws} == {"start_speed", "steering"}
    impacts = recording.impacts
    landing = impacts[(impacts["a"] == 7) | (impacts["b"] == 7)][0]
    assert np.linalg.norm((landing["point"] - aims[0].position)[:2]) < 2


def test_a_jump_is_the_one_by_the_mark_though_a_longer_fall_follows():
    shot, aims = jump()
    (ground,) = (each for each in shot.bodies if each.body is None and each.name == "ground")
    short = replace(ground, collider=Collider3(Box3((20, 58, 1))), position=-Z)
    shot.bodies[shot.bodies.index(ground)] = short
    attempt, recording = found(replace(shot, frame_count=200), aims, most=300)
    assert recording.positions[-1, 0, 2] < -30
    assert math.dist(attempt.endings[0].path[-1][:2], aims[0].position[:2]) < 0.5


def test_the_change_is_the_least_that_friction_allows():
    shot = Shot([ShotBody("brick", BRICK, Body3(1, velocity=2 * X), position=0.02 * Z), table()])
    *_, attempt = AimSearch(shot, [Aim(0, (0.5, 0, 0), tolerance=0.005)])
    assert attempt.hit
    assert attempt.change < 1.1 * (math.sqrt(2 * 0.5 * G * 0.5) - 2)


def test_a_throw_that_already_hits_is_left_as_it_is():
    shot = Shot([ShotBody("brick", BRICK, Body3(1), position=0.02 * Z), table()])
    (attempt,) = AimSearch(shot, [Aim(0, (0, 0, 0))])
    assert (attempt.hit, attempt.change) == (True, 0)


def test_a_keyed_push_is_changed_on_its_own_frame_and_so_is_a_release():
    kick = np.outer(np.arange(72) == 20, X)
    resting = ShotBody("brick", BRICK, Body3(1), position=0.02 * Z)
    kicked = Shot([resting, table()], frame_count=72, tracks=[Track("body", 0, "impulse", kick)])
    held = Motion(np.tile(0.3 * Z, (72, 1)), np.tile((1.0, 0, 0, 0), (72, 1)), np.arange(72) < 20)
    dropped = Shot([replace(resting, position=0.3 * Z, motion=held), table()], frame_count=72)
    for shot, frame in (kicked, 20), (dropped, 19):
        attempt, recording = found(shot, [aim := Aim(0, (0.3, 0.2, 0))])
        assert {(each.setting, each.frame) for each in attempt.throws} == {
            ("impulse", frame),
            ("angular_impulse", frame),
        }
        assert abs(recording.positions[19, 0, :2]).max() < 1e-9
        check_rests_on_its_mark(recording, aim, 0.02, 0)
    assert np.array_equal(kicked.tracks[0].values, kick)


def test_its_values_are_ones_that_blender_can_hold_and_a_plane_is_kept():
    shot = Shot([ShotBody("brick", BRICK, Body3(1), position=0.3 * Z), table()], plane="XZ")
    attempt, _ = found(shot, [Aim(0, (0.5, 3, 0))], metres=0.01)
    velocity, spin = (np.array(each.value) for each in attempt.throws)
    assert np.array_equal((velocity / 0.01).astype(np.float32).astype(float) * 0.01, velocity)
    assert velocity[1] == spin[0] == spin[2] == 0


def test_bystanders_do_not_change_the_answer():
    shot, aims = dice(seed=2)
    crowd = [ShotBody("brick", BRICK, Body3(1), position=(5 + k) * Y + Z) for k in range(20)]
    alone, among = found(shot, aims)[0], found(replace(shot, bodies=shot.bodies + crowd), aims)[0]
    assert alone.throws == among.throws


def test_a_mark_out_of_reach_gets_the_nearest_miss():
    lid = ShotBody("lid", Collider3(Box3((0.5, 0.5, 50))), position=2 * X)
    shot = Shot(
        [ShotBody("brick", BRICK, Body3(1), position=0.02 * Z), table(), lid], frame_count=60
    )
    *_, attempt = islice(AimSearch(shot, [Aim(0, 2 * X)]), 400)
    assert not attempt.hit
    assert 0.5 < attempt.endings[0].distance < 0.65


@pytest.mark.parametrize(
    ("aims", "message"),
    [
        ([], "nothing to aim"),
        ([Aim(7, X)], "body 7, which does not exist"),
        ([Aim(1, X)], '"table": it is not simulated'),
        ([Aim(0, X), Aim(0, Y)], '"ball": it is aimed twice'),
        ([Aim(0, (math.nan, 0, 0))], '"ball": its target'),
        ([Aim(0, X, tolerance=0)], '"ball": tolerance'),
    ],
)
def test_an_aim_that_makes_no_sense_is_refused(aims, message):
    shot = Shot([ShotBody("ball", Collider3(Sphere(0.1)), Body3(1), position=Z), table()])
    with pytest.raises(PhysicsError, match=message):
        AimSearch(shot, aims)
