"""Slow motion, the way back to an animation, deforming meshes, and waking by triggers."""

import numpy as np
import pytest

from staging import G, add_ball, add_box, turn, with_floor
from tumble.solver import (
    BallJoint3,
    Body3,
    Box3,
    Collider3,
    Deformation,
    FixedJoint3,
    HingeJoint3,
    MeshShape,
    Motion,
    PhysicsError,
    Shot,
    ShotBody,
    Simulation,
    Sphere,
    State,
    Track,
    World3,
    kinematic3,
    simulate,
    starting_overlaps,
)

CUBE, BALL = Collider3(Box3((0.5, 0.5, 0.5))), Collider3(Sphere(0.25))
FLOOR = ShotBody("floor", Collider3(Box3((20, 20, 0.5))), position=(0, 0, -0.5))


def along(path, **arguments):
    return Motion(path, np.tile((1.0, 0, 0, 0), (len(path), 1)), **arguments)


def test_a_time_scale_samples_the_same_motion_more_closely():
    bodies = [FLOOR, ShotBody("", CUBE, Body3(), position=(0, 0, 1), rotation=turn((1, 2, 0), 0.4))]
    normal = simulate(Shot(bodies, frame_count=13))
    scale = np.repeat([1, 0.5, 0, 2], [4, 8, 3, 3])
    slowed = simulate(Shot(bodies, frame_count=18, time_scale=scale))
    same = slowed.positions[[0, 4, 6, 12, 15, 16, 17]]
    np.testing.assert_allclose(same, normal.positions[[0, 4, 5, 8, 8, 10, 12]], atol=1e-9)
    assert slowed.times[-1] == pytest.approx(0.5)


def test_extreme_slow_motion_shows_a_bounce_at_the_floor():
    ball = Collider3(Sphere(0.25), restitution=1)
    bodies = [FLOOR, ShotBody("", ball, Body3(velocity=(0, 0, -10)), position=(0, 0, 0.38))]
    height = simulate(Shot(bodies, frame_count=30, time_scale=0.025)).positions[:, 1, 2] - 0.25
    np.testing.assert_allclose(height, np.abs(0.13 - np.arange(30) / 96), atol=0.004)


@pytest.mark.parametrize(("speed", "gap", "scale"), [(10, 0.13, 0.02), (300, 1.9, 0.002)])
def test_in_slow_motion_nothing_moves_before_it_is_hit(speed, gap, scale):
    bodies = [
        ShotBody("", CUBE, Body3(velocity=(speed, 0, 0)), position=(-1 - gap, 0, 0)),
        ShotBody("", CUBE, Body3()),
    ]
    recording = simulate(Shot(bodies, frame_count=120, time_scale=scale))
    way = speed * recording.times
    shared = 0.5 * np.maximum(way - gap, 0)  # Equal masses go on together at half the speed.
    wanted = np.column_stack([way - shared - 1 - gap, shared])
    np.testing.assert_allclose(recording.positions[..., 0], wanted, atol=0.004)


@pytest.mark.parametrize("joint", [FixedJoint3, BallJoint3])
def test_in_slow_motion_a_body_stays_joined_to_what_is_animated(joint):
    path = np.outer(0.1 * np.sin(np.arange(90) / 8), (1, 0, 0))
    bodies = [
        ShotBody("", BALL, motion=along(path)),
        ShotBody("", BALL, Body3(), position=(0, 0, -1)),
    ]
    shot = Shot(bodies, [joint(0, 1, (0, 0, 0), (0, 0, 1))], frame_count=90, time_scale=0.02)
    places = simulate(shot).positions
    offsets = places[:, 1] - places[:, 0]
    np.testing.assert_allclose(np.linalg.norm(offsets, axis=1), 1, atol=1e-3)
    if joint is FixedJoint3:
        np.testing.assert_allclose(offsets[:, 0], 0, atol=3e-3)  # A bend of 0.2°, at 300 g.


def test_what_is_animated_while_time_stands_still_flings_nothing():
    path = np.outer(np.clip(np.arange(12) - 3, 0, 3), (1.0, 0, 0))
    bodies = [
        ShotBody("", Collider3(Box3((9, 9, 0.5))), motion=along(path)),
        ShotBody("", CUBE, Body3(), position=(0, 0, 1)),
    ]
    scale = np.repeat([1.0, 0, 1], [3, 3, 6])
    recording = simulate(Shot(bodies, frame_count=12, time_scale=scale))
    np.testing.assert_allclose(recording.positions[-1], [(3, 0, 0), (0, 0, 1)], atol=1e-3)


@pytest.mark.parametrize("return_time", [None, 0.5])
def test_a_body_eases_back_to_its_animation(return_time):
    frames = np.arange(48)
    path, followed = np.outer(frames / 24, (2, 0, 0)), (frames < 4) | (frames >= 16)
    motion = along(path, followed=followed, return_time=return_time)
    spin = Track("body", 0, "angular_impulse", np.outer(frames == 5, (0, 500, 0)))
    recording = simulate(
        Shot([ShotBody("", CUBE, Body3(), motion=motion)], frame_count=48, tracks=[spin])
    )
    places, turns = recording.positions[:, 0], recording.rotations[:, 0]
    assert places[15, 2] == pytest.approx(-G / 8)
    assert places[16, 2] < places[15, 2]
    assert np.abs(np.diff(places, 2, axis=0)).max() < 0.13
    assert np.abs(np.diff(turns[6:], 2, axis=0)).max() < 0.07
    back = 27 if return_time else 39
    np.testing.assert_allclose(places[back:], path[back:], atol=1e-12)
    np.testing.assert_allclose(turns[back:, 0], 1, atol=1e-12)


def sheet(bend, frames, cells=12, size=6.0):
    """A grid whose (n, 3) vertices `bend(points, seconds)` moves."""
    x, y = np.meshgrid(*[np.linspace(-size, size, cells + 1)] * 2)
    points = np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()])
    corner = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()[:, None]
    triangles = np.add(corner, [0, 1, cells + 2, 0, cells + 2, cells + 1]).reshape(-1, 3)
    poses = np.array([bend(points, frame / 24) for frame in range(frames)], np.float32)
    return ShotBody(
        "sheet", Collider3(MeshShape(poses[0], triangles)), deformation=Deformation(poses)
    )


def test_a_deforming_mesh_lifts_carries_and_turns_what_lies_on_it():
    def bend(points, time):
        cosine, sine = np.cos(0.5 * time), np.sin(0.5 * time)
        return points @ [[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]] + (0, 0, 0.3 * time**2)

    boxes = [ShotBody("", CUBE, Body3(), position=(x, 0, 0.5)) for x in (0, 2)]
    recording = simulate(Shot([sheet(bend, 25), *boxes], frame_count=25))
    wanted = [(0, 0, 0.8), (2 * np.cos(0.5), 2 * np.sin(0.5), 0.8)]
    np.testing.assert_allclose(recording.positions[-1, 1:, 2], 0.8, atol=1e-3)
    np.testing.assert_allclose(recording.positions[-1, 1:], wanted, atol=0.12)  # It slips at first.
    np.testing.assert_allclose(recording.rotations[-1, 1], turn((0, 0, 1), 0.5), atol=0.02)


def test_a_fast_fold_throws_a_ball_and_lets_a_distant_box_sleep():
    def bend(points, time):
        return points + np.outer(points[:, 0] < 0, (0, 0, 24 * min(time, 1 / 12)))

    ball = ShotBody("", BALL, Body3(), position=(-3.3, 0.2, 0.25))
    box = ShotBody("", CUBE, Body3(start_asleep=True), position=(3, 0, 0.502))
    recording = simulate(Shot([sheet(bend, 7), ball, box], frame_count=7))
    assert recording.positions[6, 1, 2] == pytest.approx(2.25 + 24 / 6 - G / 72, abs=0.03)
    assert recording.positions[6, 2, 2] == 0.502


def test_a_mesh_may_fold_flat_and_a_bad_deformation_names_its_body():
    ball = ShotBody("", BALL, Body3(), position=(1.1, 1.1, 0.25))
    shrinking = sheet(lambda points, time: points * max(1 - 6 * time, 0), 12)
    assert simulate(Shot([shrinking, ball], frame_count=12)).positions[-1, 1, 2] < 0
    wrong = ShotBody("sea", shrinking.collider, deformation=Deformation(np.zeros((3, 5, 3))))
    with pytest.raises(PhysicsError, match='"sea"'):
        simulate(Shot([wrong]))


def test_a_trigger_wakes_what_it_reaches_and_nothing_else_wakes_what_waits():
    world = World3()
    sleeper = add_box(world, (2, 0, 0), start_asleep=True)
    waiter = add_box(world, (6, 0, 0), wait_for_trigger=True, velocity=(0, 3, 0))
    ball = add_ball(world, (6, 0, 0.7))
    world.add(Collider3(Sphere(1), trigger=True), kinematic3()).velocity = (5, 0, 0)
    world.step(0.8)
    assert sleeper.position[2] == pytest.approx(-G / 2 * 0.7**2, abs=0.1)
    assert waiter.position.tolist() == [6, 0, 0]
    np.testing.assert_allclose(ball.position, (6, 0, 0.6), atol=1e-3)
    world.step(0.3)
    np.testing.assert_allclose(waiter.position, (6, 0.6, -G / 2 * 0.2**2), atol=0.04)


def test_a_body_that_stops_colliding_falls_through_the_floor():
    world = with_floor()
    box = add_box(world, (0, 0, 0.5))
    world.step(1)
    box.collides = False
    world.step(0.5)
    assert box.position[2] == pytest.approx(0.5 - G / 8, abs=1e-3)


def test_starting_overlaps_lists_only_what_will_be_pushed_apart():
    places = [(0, 0, 0.5), (0.7, 0, 0.5), (5, 0, 0.4), (5.2, 0, 0.5)]
    bodies = [FLOOR, *(ShotBody("", CUBE, Body3(), position=place) for place in places)]
    found = starting_overlaps(Shot(bodies, ignored_pairs=[(3, 4)]))
    assert found[["a", "b"]].tolist() == [(1, 2), (0, 3)]
    np.testing.assert_allclose(found["share"], (0.3, 0.1))


def test_a_pre_roll_settles_the_scene_and_holds_back_all_that_would_set_off():
    bodies = [
        FLOOR,
        ShotBody("", CUBE, Body3(), position=(0, 0, 1)),
        ShotBody("", BALL, Body3(velocity=(2, 0, 0)), position=(3, 0, 5)),
        ShotBody("", CUBE, Body3(), position=(-3, 0, 3)),
    ]
    motor = HingeJoint3(None, 3, (-3, 0, 3), motor_speed=1, max_motor_torque=1e9)
    kick = Track("body", 1, "impulse", np.outer(np.arange(7) == 0, (0, 0, 3000)))
    recording = simulate(Shot(bodies, [motor], frame_count=7, pre_roll=0.5, tracks=[kick]))
    np.testing.assert_allclose(recording.positions[0, 1:3], [(0, 0, 0.5), (3, 0, 5)], atol=1e-3)
    wanted = [(0, 0, 1.25 - G / 32), (3.5, 0, 5 - G / 32)]
    np.testing.assert_allclose(recording.positions[6, 1:3], wanted, atol=2e-3)
    angles = 2 * np.arccos(recording.rotations[[0, 6], 3, 0])
    np.testing.assert_allclose(angles, (0, 0.25), atol=1e-3)
    assert len(recording.impacts) == 0


def test_a_running_simulation_shows_states_contacts_and_faults():
    bodies = [FLOOR, *(ShotBody("", CUBE, Body3(), position=(x, 0, 0.4)) for x in (0, 3))]
    rod = BallJoint3(1, 2, (1, 0, 0), (-1, 0, 0))
    run = Simulation(Shot(bodies, [rod], frame_count=30))
    assert [next(run), next(run)] == [1, 2]
    early = run.recording().positions.copy()
    assert list(run)[-1] == 30
    recording = run.recording()
    np.testing.assert_array_equal(recording.positions[:2], early)
    assert recording.states[[1, -1]].tolist() == [[0, State.AWAKE, 1], [0, State.ASLEEP, 2]]
    first, later = recording.faults[[1, 10]]
    assert first["overlap"] == pytest.approx(0.1 - 1 / 24, abs=2e-3)
    assert (first["gap"], first["joint"]) == (pytest.approx(1 - 10 / 24, abs=0.01), 0)
    assert max(later["overlap"], later["gap"]) < 1e-3
    touching = recording.contacts[recording.contacts["frame"] == 10]
    np.testing.assert_allclose(np.abs(touching["normal"]), [(0, 0, 1)] * 2, atol=1e-4)


def test_a_body_let_go_while_time_stands_still_stays_where_it_was_led():
    frames = np.arange(24)
    led = Motion(np.outer(frames, (0.1, 0, 0)), np.tile([1.0, 0, 0, 0], (24, 1)), frames <= 10)
    body = ShotBody("Ball", Collider3(Sphere(0.5)), Body3(), motion=led)
    shot = Shot([body], frame_count=24, time_scale=1.0 * ((frames < 4) | (frames >= 16)))
    expected = 0.1 * (np.minimum(frames, 10) + np.maximum(frames - 16, 0))
    np.testing.assert_allclose(simulate(shot).positions[:, 0, 0], expected, atol=1e-6)
