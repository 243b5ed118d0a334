"""Forks, mudguards and callipers steer and spring with their wheel, and do not spin."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scene_builder import configure, key, play, world
from tumble.addon import api
from tumble.addon.blender import matrices
from vehicle_builder import BIKE, CAR, RADIUS, box, make, model, road

HUB = np.array([0, -0.7, RADIUS])
RAKE = 0.45
HEAD = HUB + 0.8 * np.array([0, np.sin(RAKE), np.cos(RAKE)])


def carried(poses, point):
    """Where a point that starts at `point` goes."""
    return (poses @ np.linalg.inv(poses[0]) @ (*point, 1))[:, :3]


@pytest.mark.parametrize(("stretch", "armature"), [(1, False), (2, False), (1, True)])
def test_a_motorcycles_front_end_turns_about_its_fork(scene, stretch, armature):
    scene.frame_end = 14
    road()
    body, wheels = model(BIKE, width=0.12, size=(0.3, 0.8 / stretch, 0.4))
    body.scale.y = stretch
    fork = configure(box((0.2, 0.04, 0.8), (HUB + HEAD) / 2), rotation_euler=(-RAKE, 0, 0))
    bars = box((0.7, 0.04, 0.04), HEAD)
    guard = box((0.14, 0.4, 0.02), HUB + np.array([0, 0, 0.36]))
    tank = box((0.3, 0.4, 0.2), (0, -0.1, 0.85))
    parts = [body, wheels[0], fork, bars, guard, tank]
    before = [world(obj) for obj in parts]
    vehicle = make(*parts, wheels[1]).tumble.vehicle
    assert [obj.tumble.mount.wheel for obj in parts[2:]] == [wheels[0]] * 3 + [None]
    key(configure(vehicle, throttle=0.3, use_armature=armature), "steering", {1: 0, 8: 0.7})
    api.bake(scene)
    api.bake(scene)
    poses = play(*parts)
    assert_allclose(poses[0], before, atol=1e-4)
    of_body, of_wheel, of_fork, of_bars, of_guard, _ = poses.swapaxes(0, 1)
    assert_allclose(carried(of_guard, HUB), carried(of_wheel, HUB), atol=1e-3)
    assert_allclose(carried(of_fork, HUB), carried(of_wheel, HUB), atol=0.01)
    assert_allclose(carried(of_bars, HEAD), carried(of_body, HEAD), atol=2e-3)
    turns = matrices.rotation_of(poses[-1])
    body_x, axle, fork_x, bars_x, guard_x, _ = turns[:, :, 0]
    assert body_x @ axle < np.cos(0.25)
    assert_allclose([fork_x, bars_x, guard_x], [axle] * 3, atol=1e-3)
    assert_allclose(turns[4], turns[3], atol=1e-3)
    api.clear_bake(scene)
    assert_allclose([world(obj) for obj in parts], before, atol=1e-5)
    assert fork.animation_data is None


def test_a_cars_callipers_follow_but_its_wings_do_not():
    body, wheels = model()
    x, y = CAR[0]
    calliper = box((0.06, 0.08, 0.14), (x - 0.08, y + 0.16, RADIUS))
    wing = box((0.25, 0.5, 0.02), (x, y, 2 * RADIUS + 0.1))
    make(body, *wheels, calliper, wing)
    assert (calliper.tumble.mount.wheel, wing.tumble.mount.wheel) == (wheels[0], None)
    calliper.tumble.mount.wheel = None
    make(body)
    assert calliper.tumble.mount.wheel is None
