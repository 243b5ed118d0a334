"""Units, frame ranges, slow motion, and settings that are keyed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scene_builder import add, baked_path, configure, floor, key, play, shot_body, world
from tumble.addon import api
from tumble.addon.bake.scene_check import read_scene


def test_gravity_is_read_in_metres_or_in_scene_units(scene):
    scene.frame_end, scene.unit_settings.scale_length = 25, 0.01
    obj = add(scale=(100, 100, 100))
    assert baked_path(obj)[-1, 2] == pytest.approx(-490.5, rel=0.01)
    scene.gravity.z = -981
    (warning,) = read_scene(scene).warnings
    assert "100 times" in warning
    scene.tumble.gravity_units = "SCENE"
    assert api.bake(scene).warnings == []
    assert play(obj)[-1, 0, 2, 3] == pytest.approx(-490.5, rel=0.01)


def test_a_bake_can_start_before_frame_zero(scene):
    configure(scene.tumble, use_frame_range=True, frame_start=-12, frame_end=12)
    falling, thrown = add(), add(location=(0, 5, 0))
    key(thrown, "location", {-12: (0, 5, 0), 12: (24, 5, 0)})
    key(thrown.tumble.body, "animated", {-12: True, -5: False})
    assert api.bake(scene).frames == 25
    scene.frame_set(-12)
    assert_allclose(world(falling), np.eye(4), atol=1e-6)
    scene.frame_set(12)
    assert world(falling)[2, 3] == pytest.approx(-9.81 / 2, rel=0.01)
    assert world(thrown)[0, 3] == pytest.approx(24, abs=0.01)


def test_a_keyed_time_scale_slows_and_stops_a_fall_and_its_events(scene):
    floor()
    obj = add(location=(0, 0, 0.5 + 9.81 / 2 * (9.25 / 24) ** 2))
    key(scene.tumble, "time_scale", {1: 1, 4: 1, 5: 0, 8: 0, 9: 0.5})
    (impact,) = api.bake(scene).impacts
    heights = play(obj)[:, 0, 2, 3]
    seconds = np.concatenate([range(5), [4] * 4, 4 + np.arange(1, 11) / 2]) / 24
    assert_allclose(heights[0] - heights[:19], 9.81 / 2 * seconds**2, atol=0.02)
    assert impact.frame == 20
    assert impact.time * 24 == pytest.approx(18.5, abs=0.5)


def test_animated_off_and_on_again_keeps_speed_and_spin_and_does_not_pop(scene):
    scene.frame_end = 48
    obj = add()
    key(obj, "location", {1: (0, 0, 0), 49: (4.8, 0, 0)})
    key(obj, "rotation_euler", {1: (0, 0, 0), 49: (0, 0, 2.4)})
    key(obj.tumble.body, "animated", {1: True, 6: False, 18: True})
    obj.tumble.body.angular_damping = 0
    assert shot_body(obj).motion.return_time is None
    configure(obj.tumble.body, use_return_time=True, return_time=1)
    authored = play(obj)[:, 0]
    api.bake(scene)
    played = play(obj)[:, 0]
    assert_allclose(played[:, :2], authored[:, :2], atol=0.01)
    assert played[17, 2, 3] < -1
    assert np.abs(np.diff(played[:, 2, 3], 2)).max() < 0.07
    assert_allclose(played[42:], authored[42:], atol=1e-5)


def test_friction_damping_gravity_and_collision_are_keyable(scene):
    floor()
    slider, ghost = add(location=(0, 0, 0.5)), add(location=(0, 3, 0.5))
    damped, held = add(location=(0, 6, 9)), add(location=(0, 9, 9))
    slider.tumble.body.velocity = damped.tumble.body.velocity = (1, 0, 0)
    key(slider.tumble.collider, "friction", {12: 0, 13: 0.5})
    key(ghost.tumble.collider, "enabled", {1: True, 12: False})
    key(damped.tumble.body, "linear_damping", {12: 0, 13: 10})
    key(held.tumble.body, "gravity_scale", {12: 0, 13: 1})
    api.bake(scene)
    places = play(slider, ghost, damped, held)[..., :3, 3]
    assert_allclose(places[11, (0, 2), 0], 11 / 24, atol=1e-3)
    assert_allclose(places[11, (1, 3), 2], (0.5, 9), atol=1e-3)
    # A pair's friction is a square root, so it comes in a third of the way through its frame.
    stops = (11 + 1 / 3) / 24 + 1 / 9.81, 11.5 / 24 + 1 / 10
    assert_allclose(places[-1, (0, 2), 0], stops, atol=0.01)
    falls = 9.81 / 2 * (np.array([12, 11.5]) / 24) ** 2
    assert_allclose(places[-1, (1, 3), 2], (0.5, 9) - falls, atol=0.05)
