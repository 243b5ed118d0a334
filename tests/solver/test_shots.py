"""Shots, their motions and tracks, and their recordings."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from staging import G, X, Z, rotate, turn
from tumble.solver import (
    Body3,
    Box3,
    Cancelled,
    Collider3,
    FixedJoint3,
    HingeJoint3,
    Motion,
    PhysicsError,
    PrismaticJoint3,
    RagdollSpec,
    Settings3,
    Shot,
    ShotBody,
    Sphere,
    Track,
    add_limbs,
    ragdoll_parts,
    simulate,
    simulate_frames,
)

BALL = Collider3(Sphere(0.1))
FLOOR = ShotBody("Floor", Collider3(Box3((20, 20, 0.5))), position=(0, 0, -0.5))


def gliding(frames, velocity, followed=None, rate=24):
    positions = np.arange(frames)[:, None] / rate * np.asarray(velocity)
    return Motion(positions, np.tile((1.0, 0, 0, 0), (frames, 1)), followed)


def falling_ragdoll(rate, frames):
    parts = ragdoll_parts(RagdollSpec(position=(0, 0, 0.5), rotation=turn((1, 0.3, 0), 1)))
    shot = Shot(frame_count=frames, frame_rate=rate)
    add_limbs(shot, parts)
    shot.bodies.append(FLOOR)
    return shot


@pytest.mark.parametrize("rate", [24, 25, 29.97, 500])
def test_frames_sample_the_parabola(rate):
    recording = simulate(
        Shot([ShotBody("Ball", BALL, Body3(velocity=X))], frame_count=30, frame_rate=rate)
    )
    time = np.arange(30) / rate
    assert recording.names == ["Ball"]
    assert_allclose(
        recording.positions[:, 0], np.outer(time, X) - np.outer(G * time**2 / 2, Z), atol=1e-9
    )


def test_the_frame_rate_does_not_change_a_chaotic_motion():
    slow, shot = simulate(falling_ragdoll(24, 25)), falling_ragdoll(50, 51)
    fast = simulate(shot)
    assert_array_equal(slow.positions[::12], fast.positions[::25])
    for joint in shot.joints:
        ends = [
            [
                p + rotate(q, anchor)
                for p, q in zip(fast.positions[:, side], fast.rotations[:, side], strict=True)
            ]
            for side, anchor in (
                (joint.a, np.array(joint.anchor_a)),
                (joint.b, np.array(joint.anchor_b)),
            )
        ]
        assert_allclose(*ends, atol=2e-4)


def test_rotations_never_change_sign():
    rotations = simulate(
        Shot([ShotBody("Top", BALL, Body3(angular_velocity=100 * Z))], frame_count=20)
    ).rotations[:, 0]
    assert ((rotations[1:] * rotations[:-1]).sum(1) > 0).all()


def test_progress_and_cancelling():
    shot, seen = Shot([ShotBody("Ball", BALL, Body3())], frame_count=10), []
    with pytest.raises(Cancelled) as stopped:
        simulate(shot, progress=lambda *step: seen.append(step), cancel=lambda: len(seen) == 4)
    assert seen == [(1, 10), (2, 10), (3, 10), (4, 10)]
    assert_array_equal(stopped.value.recording.positions, simulate(shot).positions[:4])


def test_a_run_as_a_generator_counts_its_frames_and_returns_the_recording():
    shot = Shot([ShotBody("Ball", Collider3(Sphere(1)), Body3())], frame_count=3)
    frames = simulate_frames(shot)
    assert [next(frames) for _ in range(3)] == [1, 2, 3]
    with pytest.raises(StopIteration) as end:
        next(frames)
    assert_array_equal(end.value.value.positions, simulate(shot).positions)


def test_an_empty_shot_and_a_single_frame():
    assert simulate(Shot(frame_count=3)).positions.shape == (3, 0, 3)
    assert_allclose(simulate(Shot([FLOOR], frame_count=1)).positions, [[(0, 0, -0.5)]])


@pytest.mark.parametrize("rate", [24, 25])
def test_moving_scenery_carries_a_body(rate):
    lift = ShotBody(
        "Lift", Collider3(Box3((2, 2, 0.1))), motion=gliding(rate + 1, (0.5, 0, 0.2), rate=rate)
    )
    crate = ShotBody("Crate", Collider3(Box3((0.2,) * 3)), Body3(), position=(0, 0, 0.3))
    path = simulate(Shot([lift, crate], frame_count=rate + 1, frame_rate=rate)).positions
    assert_array_equal(path[:, 0], lift.motion.positions)
    assert_allclose((path[-1, 1] - path[-2, 1]) * rate, (0.5, 0, 0.2), atol=1e-3)
    assert_allclose(path[:, 1, 2] - path[:, 0, 2], 0.3, atol=1e-3)


def test_a_released_body_keeps_its_velocity():
    ball = ShotBody("Ball", BALL, Body3(), motion=gliding(37, (2, 0, 3), np.arange(37) <= 12))
    path = simulate(Shot([ball], frame_count=37)).positions[:, 0]
    assert_allclose(path[36], (3, 0, 4.5 - G / 2), atol=1e-6)


def test_keyed_forces_impulses_and_gravity():
    frames = np.arange(49)
    tracks = [
        Track("body", 0, "force", np.outer(frames / 24, X)),
        Track("body", 1, "impulse", np.outer(frames == 24, 4 * X)),
        Track("world", 0, "gravity", np.outer(frames / 24, -Z)),
    ]
    bodies = [ShotBody(str(y), BALL, Body3(2), position=(0, y, 0)) for y in (0, 1)]
    path = simulate(Shot(bodies, frame_count=49, tracks=tracks)).positions
    assert_allclose(path[-1], [(8 / 12, 0, -8 / 6), (2, 1, -8 / 6)], atol=1e-3)
    assert path[24, 1, 0] == 0


def test_keyed_flags_hold_from_their_frame():
    late = np.arange(25) >= 12
    bodies = [
        ShotBody(str(y), BALL, Body3(start_asleep=y == 2), position=(0, y, 0)) for y in range(4)
    ]
    tracks = [
        Track("body", 0, "frozen", ~late),
        Track("body", 1, "present", late),
        Track("body", 2, "wake", late),
        Track("body", 2, "friction", np.full(25, 0.3)),
        Track("joint", 0, "enabled", ~late),
    ]
    shot = Shot(bodies, [FixedJoint3(None, 3, (0, 3, 0))], frame_count=25, tracks=tracks)
    heights = simulate(shot).positions[..., 2]
    assert_allclose(heights[12], 0, atol=1e-5)
    assert_allclose(heights[24], -G / 8, atol=1e-4)


def test_a_keyed_motor():
    shot = Shot(
        [ShotBody("Wheel", BALL, Body3())],
        [HingeJoint3(None, 0, axis_b=Z, max_motor_torque=100)],
        frame_count=25,
    )
    shot.tracks.append(Track("joint", 0, "motor_speed", np.linspace(0, 4, 25)))
    assert_allclose(simulate(shot).rotations[-1, 0], turn(Z, 2), atol=1e-3)


def test_events_are_recorded_once_each():
    zone = ShotBody("Zone", Collider3(Box3((1, 1, 0.2)), trigger=True), position=(0, 0, 1))
    ball = ShotBody("Ball", BALL, Body3(2), position=(0, 0, 2.1))
    thread = FixedJoint3(None, 2, (0, 0, 2.1), break_force=5)
    recording = simulate(Shot([FLOOR, zone, ball], [thread], frame_count=48))
    (impact,), (entry,), (snap,) = recording.impacts, recording.entries, recording.breaks
    assert (impact["a"], impact["b"], entry["trigger"], entry["other"], snap["joint"]) == (
        0,
        2,
        1,
        2,
        0,
    )
    assert_allclose(
        [snap["time"], entry["time"], impact["time"]], np.sqrt(np.array([0, 1.6, 4]) / G), atol=0.02
    )
    assert impact["impulse"] == pytest.approx(2 * np.sqrt(4 * G), rel=0.03)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frame_rate": 0}, "Shot: frame_rate"),
        ({"frame_count": 0}, "Shot: frame_count"),
        ({"tracks": [Track("body", 3, "friction", np.zeros(5))]}, "body 3, which does not exist"),
        ({"tracks": [Track("body", 0, "mass", np.zeros(5))]}, 'Body "Ball": mass cannot be keyed'),
        ({"tracks": [Track("body", 0, "force", np.zeros((4, 3)))]}, 'Body "Ball": the keyed force'),
        (
            {"bodies": [ShotBody("Lift", BALL, motion=gliding(5, (np.nan, 0, 0)))]},
            'Body "Lift": its motion',
        ),
    ],
)
def test_a_bad_shot_says_what_is_wrong(change, message):
    with pytest.raises(PhysicsError, match=message):
        simulate(replace(Shot([ShotBody("Ball", BALL, Body3())], frame_count=5), **change))


def test_substeps_shorten_the_tick():
    def lead(substeps):
        """A slide runs ahead of its parabola by half a tick."""
        slider = PrismaticJoint3(None, 0, axis=(1, 0, -1))
        settings = Settings3(substeps=substeps)
        shot = Shot([ShotBody("Bead", BALL, Body3())], [slider], frame_count=25, settings=settings)
        return simulate(shot).positions[-1, 0, 0] - G / 4

    assert_allclose([lead(1), lead(3)], G / 4 / np.array([120, 360]), rtol=0.01)
