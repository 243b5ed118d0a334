"""Motions with cuts and with poses between frames, and the speed that joined bodies start with."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tumble.solver import (
    BallJoint3,
    Body3,
    Collider3,
    DistanceJoint3,
    FixedJoint3,
    HingeJoint3,
    Motion,
    PhysicsError,
    Settings3,
    Shot,
    ShotBody,
    Sphere,
    load_shot,
    save_shot,
    simulate,
)

BALL, UPRIGHT = Collider3(Sphere(0.1)), (1.0, 0, 0, 0)
WEIGHTLESS = Settings3((0, 0, 0))


def hook(way, between=((6, 0, 0, 0, *UPRIGHT),)):
    """It is cut on frame 6 of 12."""
    places = np.outer(np.arange(12) >= 6, way)
    motion = Motion(places, np.tile(UPRIGHT, (12, 1)), between=np.array(between, float))
    return ShotBody("Hook", None, motion=motion)


def ball(x, **settings):
    return ShotBody("Ball", BALL, Body3(1, **settings), position=(x, 0, 0))


@pytest.mark.parametrize("time_scale", [1, 0.37, 0.02, 7, np.repeat([1, 0, 1], 4)])
def test_a_pendulum_swings_on_through_a_cut(time_scale, tmp_path):
    def swing(way):
        joints = [BallJoint3(0, 1, anchor_b=(-1, 0, 0))]
        shot = Shot([hook(way), ball(1)], joints, frame_count=12, time_scale=time_scale)
        save_shot(shot, tmp_path / "cut.tumble")
        positions = simulate(load_shot(tmp_path / "cut.tumble")).positions
        return positions[:, 1] - positions[:, 0]

    assert_allclose(swing((10, -4, 3)), swing((0, 0, 0)), atol=1e-4)


def test_what_something_else_holds_is_not_taken_along():
    ropes = [DistanceJoint3(0, 1, max=20), BallJoint3(None, 1, (1, 0, 0))]
    recording = simulate(Shot([hook((10, 0, 0)), ball(1)], ropes, frame_count=12))
    assert_allclose(recording.positions[:, 1], [(1, 0, 0)] * 12, atol=1e-4)


@pytest.mark.parametrize("frames", [[0], [11.5], [3, 3], [4, 2], [np.nan]])
def test_poses_between_frames_must_be_in_order(frames):
    body = hook((0, 0, 0), [(frame, 0, 0, 0, *UPRIGHT) for frame in frames])
    with pytest.raises(PhysicsError, match=r"Hook.*between"):
        simulate(Shot([body], frame_count=12))


def first_speeds(bodies, joints):
    positions = simulate(Shot(bodies, joints, frame_count=2, settings=WEIGHTLESS)).positions
    return (positions[1] - positions[0]) * 24


@pytest.mark.parametrize(("length", "speed"), [(2, 5), (3, 0)])
def test_only_a_taut_rope_shares_a_starting_speed(length, speed):
    speeds = first_speeds(
        [ball(0), ball(2, velocity=(5, 0, 0))], [DistanceJoint3(0, 1, max=length)]
    )
    assert_allclose(speeds[:, 0], (speed, 5), atol=1e-6)


def test_a_flywheel_does_not_turn_its_frame():
    bodies = [ball(0), ball(2, angular_velocity=(0, 9, 0))]
    assert_allclose(first_speeds(bodies, [HingeJoint3(0, 1, (2, 0, 0))]), 0, atol=1e-3)


def test_a_joint_that_is_off_shares_nothing():
    bodies = [ball(0), ball(2, velocity=(5, 0, 0))]
    assert_allclose(first_speeds(bodies, [FixedJoint3(0, 1, enabled=False)])[:, 0], (0, 5))
