"""Each setting of a body, baked and checked against physics."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scene_builder import add, baked_path, configure, floor, key, play, shot_body, tracks, weight
from tumble.addon import api

G = 9.81


@pytest.fixture(autouse=True)
def one_second(scene):
    scene.frame_end = 25


def heading(obj):
    """(frames,): the turn about Z."""
    matrices = play(obj)[:, 0]
    return np.unwrap(np.arctan2(matrices[:, 1, 0], matrices[:, 0, 0]))


def test_force_and_torque_accelerate(scene):
    scene.use_gravity = False
    obj = weight(6)
    configure(obj.tumble.body, force=(12, 0, 0), torque=(0, 0, 1))
    assert baked_path(obj)[-1, 0] == pytest.approx(1, rel=0.02)
    assert heading(obj)[-1] == pytest.approx(0.5, rel=0.02)


@pytest.mark.parametrize("in_nla", [False, True])
def test_each_key_of_an_impulse_is_one_kick(scene, in_nla):
    scene.use_gravity = False
    obj, early = weight(6), 4 * in_nla
    key(obj.tumble.body, "impulse", {7 - early: (12, 0, 0), 19 - early: (12, 0, 0)})
    key(obj.tumble.body, "angular_impulse", {13 - early: (0, 0, 2)})
    if in_nla:
        animation = obj.animation_data
        animation.nla_tracks.new().strips.new("Kicks", 7, animation.action)
        animation.action = None
    for _ in range(2):
        assert_allclose(baked_path(obj)[[6, 18, 24], 0], (0, 1, 2), atol=0.02)
    assert_allclose(heading(obj)[[12, 24]], (0, 1), atol=0.02)


def test_an_impulse_without_keys_comes_first_and_a_driven_one_whenever_it_is_set():
    obj = add()
    obj.tumble.body.impulse = (3, 0, 0)
    obj.tumble.body.driver_add("impulse", 2).driver.expression = "5 if frame == 4 else 0"
    expected = np.zeros((25, 3))
    expected[0, 0], expected[3, 2] = 3, 5
    assert_allclose(tracks()["impulse"], expected)


def test_gravity_scale_and_locks(scene):
    balloon, bead, top = (add(location=(x, 0, 0)) for x in (0, 5, 10))
    balloon.tumble.body.gravity_scale = -0.5
    configure(bead.tumble.body, lock_linear=(False, True, True), velocity=(1, 1, 1))
    configure(bead.tumble.body, lock_rotation=True, angular_velocity=(0, 0, 1))
    configure(top.tumble.body, lock_angular=(True, True, False), angular_velocity=(1, 1, 1))
    assert baked_path(balloon)[-1, 2] == pytest.approx(G / 4, rel=0.02)
    assert_allclose(play(bead)[-1, 0, :3], np.column_stack([np.eye(3), (6, 0, 0)]), atol=1e-4)
    assert (heading(top)[-1], play(top)[-1, 0, 2, 2]) == pytest.approx((1, 1), abs=1e-3)


@pytest.mark.parametrize("name", ["frozen", "enabled", "wake"])
def test_a_body_is_let_go_on_a_frame(name):
    obj = add()
    obj.tumble.body.start_asleep = name == "wake"
    key(obj.tumble.body, name, {1: name == "frozen", 13: name != "frozen"})
    heights = baked_path(obj)[:, 2]
    assert_allclose(heights[:13], 0, atol=1e-4)
    assert heights[-1] == pytest.approx(-G / 8, rel=0.04)


def test_a_sleeper_with_keyed_settings_stays_put():
    obj = add()
    obj.tumble.body.start_asleep = True
    key(obj.tumble.collider, "friction", {20: 0.5, 25: 1.0})
    assert_allclose(baked_path(obj)[:18], 0, atol=1e-6)


def test_a_floor_taken_out_of_the_simulation_drops_its_load(scene):
    scene.frame_end = 37
    key(floor().tumble.body, "enabled", {1: True, 25: False})
    heights = baked_path(add(location=(0, 0, 0.5)))[:, 2]
    assert heights[24] == pytest.approx(0.5, abs=1e-3)
    assert heights[-1] == pytest.approx(0.5 - G / 8, abs=0.05)


def test_a_moving_obstacle_appears_where_it_is_seen(scene):
    scene.use_gravity = False
    plough = add(body="PASSIVE")
    key(plough, "location", {1: (0, 0, 0), 25: (10, 0, 0)})
    key(plough.tumble.body, "enabled", {1: False, 13: True})
    passed, ahead = (add(location=(x, 0, 0)) for x in (2.5, 8))
    assert_allclose(baked_path(passed)[-1], (2.5, 0, 0), atol=1e-4)
    assert play(ahead)[-1, 0, 0, 3] == pytest.approx(11, abs=0.05)


def test_keyed_friction_stops_a_slide():
    floor()
    obj = add(location=(0, 0, 0.5))
    obj.tumble.body.velocity = (1, 0, 0)
    key(obj.tumble.collider, "friction", {12: 0.0, 13: 0.5})
    assert baked_path(obj)[-1, 0] == pytest.approx(11.3 / 24 + 1 / G, abs=0.015)


def test_rolling_resistance_holds_a_ball_on_a_slope(scene):
    scene.gravity = (1, 0, -10)
    floor()
    held, free = (add("uv_sphere", location=(0, y, 0.5)) for y in (0, 3))
    held.tumble.collider.rolling_resistance = 0.12
    assert abs(baked_path(held)[-1, 0]) < 0.003
    assert play(free)[-1, 0, 0, 3] == pytest.approx(5 / 14, rel=0.03)


def test_a_cylinder_rolls_smoothly(scene):
    scene.gravity = (1, 0, -10)
    floor()
    path = baked_path(add("cylinder", location=(0, 0, 1), rotation_euler=(math.pi / 2, 0, 0)))
    assert path[-1, 0] == pytest.approx(1 / 3, rel=0.03)
    assert_allclose(path[:, 2], 1, atol=1e-3)


def test_a_body_turns_about_the_centre_and_with_the_inertia_that_it_is_given(scene):
    scene.use_gravity = False
    obj = add(scale=(2, 2, 2))
    configure(obj.tumble.body, use_center_of_mass=True, center_of_mass=(0.5, 0, 0))
    configure(obj.tumble.body, use_inertia=True, inertia=(3, 3, 2), angular_impulse=(0, 0, math.pi))
    assert_allclose(baked_path(obj)[-1], (1, -1, 0), atol=0.01)


def test_a_bullet_does_not_pass_a_sheet(scene):
    scene.frame_end = 6
    floor()
    bullet = add("uv_sphere", location=(0, 0, 3), scale=[0.02] * 3)
    bullet.tumble.body.velocity = (0, 0, -300)
    assert baked_path(bullet)[:, 2].min() > 0


def test_layers_let_one_body_through():
    floor().tumble.collider.layers = [index == 31 for index in range(32)]
    ghost, solid = (add(location=(x, 0, 0.5)) for x in (0, 3))
    ghost.tumble.collider.mask[31] = False
    assert baked_path(ghost)[-1, 2] == pytest.approx(0.5 - G / 2, rel=0.02)
    assert play(solid)[-1, 0, 2, 3] == pytest.approx(0.5, abs=1e-3)


def test_the_report_has_impacts_and_entries_in_scene_units(scene):
    scene.unit_settings.scale_length = 0.5
    configure(scene, frame_end=125, frame_start=101)
    floor().name = 'The "floor"/1'
    weight(2, "uv_sphere", name="=Ball", location=(3, 0, 4.5))
    gate = add(body="PASSIVE", name="Gate", location=(3, 0, 1.7))
    gate.tumble.collider.trigger = True
    report = api.bake(scene)
    (entry,), (impact,) = report.entries, report.impacts
    assert (entry.trigger, entry.other, entry.frame) == ("Gate", "=Ball", 112)
    assert (impact.a, impact.b, impact.frame) == ('The "floor"/1', "=Ball", 117)
    assert_allclose([impact.point, impact.normal], [(3, 0, 0), (0, 0, 1)], atol=0.03)
    assert impact.time == pytest.approx(math.sqrt(4 / G), abs=0.02)
    assert impact.impulse == pytest.approx(2 * math.sqrt(4 * G), rel=0.05)
    assert impact.depth < 0.002


def test_a_number_that_is_none_names_its_object(scene):
    obj = add(name="Culprit")
    obj.tumble.collider.offset[1] = math.nan
    with pytest.raises(api.SceneError, match='Offset of "Culprit"'):
        shot_body(obj)
