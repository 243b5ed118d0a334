"""A shot that loops: what settles, what is closed, and what is left to play once."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ragdoll_shots import figure_shot, ramp, running
from tumble.solver import (
    BallJoint3,
    Body3,
    Box3,
    Collider3,
    DistanceJoint3,
    HingeJoint3,
    Looping,
    Motion,
    Shot,
    ShotBody,
    Simulation,
    load_recording,
    load_shot,
    save_recording,
    save_shot,
    simulate,
)
from tumble.solver.algebra import rotations
from tumble.solver.shots.loops.closing import poses_of
from tumble.solver.shots.loops.poses import point_of, relative, way_between

LINK = 0.2
NO_TWIST = {"axis_a": (0, 0, 1), "axis_b": (0, 0, 1), "twist_angle": 0.0}
FLOOR = ShotBody("floor", Collider3(Box3((50, 50, 1))), position=(0, 0, -1))


def about(axis, angles):
    return rotations.from_rotation_vector(np.multiply.outer(np.array(axis, float), angles)).T


def chain(laps=1, *, count=25, rate=24.0, travel=0.0, turn=0.0, tip=0.0, damping=30.0, **limits):
    """Four links under an arm that sways once in a lap. It may go straight on, or round a bend."""
    share = np.arange((count - 1) * laps + 1) / (count - 1)
    sway = np.array([0.1 * np.sin(2 * np.pi * share) + 2, travel * share, 2 + 0 * share])
    heading = about((0, 0, 1), turn * share)
    turns = rotations.multiply(heading.T, about((1, 0, 0), tip * share).T).T
    motion = Motion(rotations.rotate(heading.T, sway).T, turns)
    shot = Shot(frame_count=len(share), frame_rate=rate, loop=laps == 1)
    shot.bodies.append(ShotBody("arm", None, position=(2, 0, 2), motion=motion))
    body = Body3(1.0, angular_damping=damping)
    for index in range(4):
        box, place = Collider3(Box3((0.03, 0.02, 0.08))), (2, 0, 2 - LINK * (index + 0.5))
        shot.bodies.append(ShotBody(f"link{index}", box, body, position=place))
        above = (0, 0, -LINK / 2 if index else 0)
        shot.joints.append(BallJoint3(index, index + 1, above, (0, 0, LINK / 2), **limits))
    return shot


def sign(kind=HingeJoint3, count=49, **settings):
    """Let go at 40 degrees, under a hook at the origin."""
    turn = about((0, 1, 0), np.radians(40))
    place = rotations.rotate(turn, np.array([0, 0, -0.5]))
    box = Collider3(Box3((0.02, 0.3, 0.2)))
    board = ShotBody("sign", box, Body3(2.0, angular_damping=0.5), position=place, rotation=turn)
    if kind is HingeJoint3:
        joint = kind(None, 0, anchor_b=(0, 0, 0.5), axis_a=(0, 1, 0), **settings)
    else:
        joint = kind(None, 0, anchor_b=(0, 0, 0.2), **settings)
    return Shot([board], [joint], frame_count=count, loop=True)


def seen_from(recording, frame):
    poses = poses_of(recording)
    return relative(poses[:, [frame]], poses[:, :-1])


def assert_loops(poses, metres=1e-6):
    gap = way_between(poses[..., 0], poses[..., -1])
    assert np.abs(gap[:3]).max() < metres
    assert np.degrees(np.linalg.norm(gap[3:], axis=0)).max() < 0.01
    steps = way_between(poses[..., :-1], poses[..., 1:])
    for part in (steps[:3], steps[3:]):
        changes = np.linalg.norm(part - np.roll(part, 1, -1), axis=0)
        assert (changes[:, 0] <= 1.1 * changes[:, 1:].max(1) + 1e-7).all()


def spans(shot, recording):
    """(joints, frames): between each joint's anchors."""
    poses = poses_of(recording)

    def anchor(side, point):
        return point_of(poses[:, -1 if side is None else side], np.array(point, float))

    ends = [anchor(each.a, each.anchor_a) - anchor(each.b, each.anchor_b) for each in shot.joints]
    return np.linalg.norm(ends, axis=1)


def assert_plays_once(shot, outcome, bodies=slice(None)):
    looped, plain = simulate(shot), simulate(replace(shot, loop=False))
    assert outcome in looped.loops["outcome"]
    assert_array_equal(looped.positions[:, bodies], plain.positions[:, bodies])
    return looped


@pytest.mark.parametrize(
    "options",
    [{}, {"travel": 1.5}, {"turn": 0.6, **NO_TWIST}, {"rate": 25.0, "count": 24}],
    ids=str,
)
def test_a_loop_is_the_motion_that_many_cycles_come_to(options):
    shot = chain(**options)
    looped, long = simulate(shot), simulate(chain(60, **options))
    poses = seen_from(looped, 0)
    assert_loops(poses)
    settled = seen_from(long, 0)[..., -shot.frame_count :]
    assert_allclose(poses[:3], settled[:3], atol=0.003)
    assert spans(shot, looped).max() < 5e-4
    assert_array_equal(looped.positions[:, 0], shot.bodies[0].motion.positions)
    assert_array_equal(looped.times, long.times[: shot.frame_count])
    with pytest.raises(AssertionError):
        assert_loops(seen_from(simulate(replace(shot, loop=False)), 0))


def test_a_chain_that_does_not_turn_with_its_arm_loops_all_the_same():
    shot = chain(turn=1.5)
    looped = simulate(shot)
    assert_loops(seen_from(looped, 0))
    assert spans(shot, looped).max() < 5e-4


@pytest.mark.parametrize("count", [4, 13, 20, 37])
def test_a_chain_with_no_damping_loops_and_stays_whole(count):
    shot = chain(count=count, damping=0.0)
    looped = simulate(shot)
    poses = seen_from(looped, 0)
    assert np.abs(way_between(poses[..., 0], poses[..., -1])).max() < 1e-6
    assert spans(shot, looped).max() < 2e-3


@pytest.mark.parametrize("kind", [HingeJoint3, DistanceJoint3])
@pytest.mark.parametrize("count", [40, 49, 55, 100])
def test_a_sign_that_nothing_drives_keeps_swinging(kind, count):
    shot = sign(kind, count)
    looped = simulate(shot)
    assert_loops(seen_from(looped, -1), 1e-4)
    assert np.ptp(looped.positions[:, 0, 0]) > 0.35
    assert np.ptp(spans(shot, looped)) < 5e-4
    assert np.abs(looped.positions[:, 0, 1]).max() < 1e-6


def test_a_hammock_stays_on_both_hooks():
    shot = Shot(frame_count=60, loop=True)
    points = np.array([(0.3 * x, 0, 0.04 * x * (x - 6)) for x in range(7)])
    middles = (points[1:] + points[:-1]) / 2
    body = Body3(1.0, velocity=(0.3, 1, 0), inertia=(0.01,) * 3)
    for place in middles:
        shot.bodies.append(ShotBody("link", Collider3(Box3((0.05,) * 3)), body, position=place))
    sides, origins = [None, *range(6), None], [(0, 0, 0), *middles, (0, 0, 0)]
    for at, point in enumerate(points):
        shot.joints.append(BallJoint3(*sides[at : at + 2], *(point - origins[at : at + 2])))
    looped = simulate(shot)
    assert_loops(seen_from(looped, -1), 1e-4)
    assert np.ptp(looped.positions[..., 1], axis=0).max() > 0.15
    assert spans(shot, looped).max() < 1e-3


def test_a_motor_makes_whole_turns_unless_it_is_far_too_slow():
    motor = {"max_motor_torque": 1e3}
    looped = simulate(sign(motor_speed=6.0, **motor))
    steps = rotations.turn_between(looped.rotations[:-1, 0].T, looped.rotations[1:, 0].T)
    assert_allclose(np.abs(steps[1]), 4 * np.pi / 48, rtol=0.01)
    assert_plays_once(sign(motor_speed=0.3, **motor), Looping.ONE_WAY)


def test_a_crate_falls_once_beside_a_chain_that_loops_as_it_does_alone():
    shot, box = chain(), Collider3(Box3((0.2,) * 3))
    shot.bodies += [
        ShotBody("falls", box, Body3(), position=(-3, 0, 2)),
        ShotBody("rests", box, Body3(), position=(-5, 0, 0.201)),
        FLOOR,
    ]
    looped = assert_plays_once(shot, Looping.ONE_WAY, 5)
    outcomes = dict(looped.loops[["body", "outcome"]].tolist())
    assert outcomes == {1: Looping.LOOPS, 5: Looping.ONE_WAY, 6: Looping.LOOPS}
    assert_array_equal(looped.positions[:, :5], simulate(chain()).positions)
    assert_allclose(looped.positions[:, 6, 2], 0.2, atol=3e-4)


def test_what_breaks_shuts_or_hangs_from_no_cycle_plays_once():
    assert_plays_once(sign(break_force=20.0), Looping.BREAKS)
    assert_plays_once(sign(min_angle=-0.3, max_angle=0.3), Looping.ONE_WAY)
    assert_plays_once(chain(tip=1.2), Looping.NO_CYCLE)


def jogger(follow, strength=0.3):
    stride = 2 * np.pi / 8
    shot, index = figure_shot(running, stride, follow=follow, strength=strength, rate=20 / stride)
    return replace(shot, loop=True), index


@pytest.mark.parametrize(
    "follow", [0.6, lambda _time, name: float("arm" not in name)], ids=["loosely", "limp arms"]
)
def test_a_running_figure_loops_in_its_own_frame(follow):
    shot, _ = jogger(follow)
    looped = simulate(shot)
    assert not looped.loops["outcome"].any()
    poses = poses_of(looped)[:, :-2]
    poses[1] += 3 * looped.times
    assert_loops(poses)
    assert spans(shot, looped).max() < 2e-3


def test_a_figure_that_falls_plays_once():
    whole = {"time_scale": 1.0, "frame_rate": 24.0}
    assert_plays_once(replace(jogger(ramp((0.2, 1), (0.3, 0)))[0], **whole), Looping.RELEASED)
    assert_plays_once(replace(jogger(0.0)[0], **whole), Looping.ONE_WAY)


def test_saved_and_watched_shots_loop_alike(tmp_path):
    looped = simulate(chain())
    save_shot(chain(), tmp_path / "a.tumble")
    simulation = Simulation(load_shot(tmp_path / "a.tumble"))
    assert all(simulation.recording().frame_count == done for done in simulation)
    save_recording(simulation.recording(), tmp_path / "a.npz")
    loaded = load_recording(tmp_path / "a.npz")
    assert_array_equal(loaded.rotations, looped.rotations)
    assert_array_equal(loaded.loops, looped.loops)


@pytest.mark.parametrize("changes", [{"frame_count": 1}, {"frame_count": 2}, {"time_scale": 0.0}])
def test_a_shot_too_short_to_loop_is_played(changes):
    shot = replace(sign(), **changes)
    assert simulate(shot).frame_count == shot.frame_count
    assert simulate(Shot(loop=True, frame_count=3)).frame_count == 3
