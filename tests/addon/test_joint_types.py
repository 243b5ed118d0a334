"""Each joint, baked and checked against physics."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scene_builder import add, baked_path, configure, empty, floor, joint, key, play, reload, weight
from tumble.addon import api

G = 9.81
SAG = G / (math.tau * 2) ** 2
"""Of any load on a spring at the default 2 Hz."""
ABOUT_Y = (-math.pi / 2, 0, 0)


@pytest.fixture(autouse=True)
def two_seconds(scene):
    scene.frame_end = 49


def readings(scene, obj, name):
    frames = range(scene.frame_start, scene.frame_end + 1)
    return np.array([getattr(api.read_joint(scene, obj, frame), name) for frame in frames])


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_slider_runs_down_its_axis_to_its_limit(scene, unit):
    scene.unit_settings.scale_length = unit
    obj = add(scale=[1 / unit] * 3)
    rail = joint("SLIDER", None, obj, rotation=(0, math.pi / 3, 0), use_limit=True, lower=-2 / unit)
    assert_allclose(baked_path(obj)[-1] * unit, (-math.sqrt(3), 0, -1), atol=0.002)
    assert_allclose(readings(scene, rail, "travel")[[12, -1]] * unit, (-G / 16, -2), rtol=0.04)


@pytest.mark.parametrize("mass", [0.01, 1e5])
def test_a_motor_lifts_any_load(scene, mass):
    arm, lift = weight(mass, location=(2, 0, 0)), weight(mass, location=(0, 5, 0))
    hinge = joint("HINGE", None, arm, rotation=ABOUT_Y, use_motor=True, motor_speed=-2)
    joint("SLIDER", None, lift, (0, 5, 0), use_motor=True)
    assert baked_path(lift)[-1, 2] == pytest.approx(2, rel=0.01)
    assert_allclose(play(arm)[-1, 0, :3, 3], (2 * math.cos(4), 0, 2 * math.sin(4)), atol=0.03)
    assert api.read_joint(scene, hinge, 49).angle == pytest.approx(-4, rel=0.01)


def test_a_weak_motor_gives_only_its_strength(scene):
    hinge = joint("HINGE", None, weight(6), use_motor=True, motor_speed=50)
    configure(hinge.tumble.joint, use_motor_strength=True, motor_strength=2)
    api.bake(scene)
    assert readings(scene, hinge, "angle")[-1] == pytest.approx(4, rel=0.02)


def test_a_motor_is_keyed_on_and_goes_to_keyed_targets(scene):
    scene.use_gravity = False
    obj = add()
    rail = joint("SLIDER", None, obj, motor_mode="TARGET", motor_speed=2)
    key(rail.tumble.joint, "use_motor", {1: False, 7: True})
    key(rail.tumble.joint, "motor_travel_target", {30: 1.0, 31: 0.5})
    assert_allclose(baked_path(obj)[[6, 12, 24, -1], 2], (0, 0.5, 1, 0.5), atol=0.03)


def test_limits_and_enabled_are_keyable(scene):
    obj, dropped = add(), add(location=(5, 0, 0))
    rail = joint("SLIDER", None, obj).tumble.joint
    key(rail, "lower_travel", {1: 0.0, 13: -0.1})
    key(rail, "use_limit", {1: True, 37: False})
    key(joint("FIXED", None, dropped, (5, 0, 0)).tumble.joint, "enabled", {1: True, 37: False})
    assert_allclose(baked_path(obj)[[6, 36], 2], (-0.05, -0.1), atol=0.005)
    assert_allclose(play(obj, dropped)[-1, :, 2, 3], (-0.1 - G / 8, -G / 8), atol=0.05)


def test_friction_slows_a_slider():
    obj = weight(2)
    joint("SLIDER", None, obj, friction=2 * (G - 1))
    assert baked_path(obj)[-1, 2] == pytest.approx(-2, rel=0.02)


@pytest.mark.parametrize("mass", [0.01, 1e5])
@pytest.mark.parametrize("kind", ["SPRING", "SLIDER", "SIX_DOF"])
def test_a_spring_holds_any_load(kind, mass):
    hook, load = weight(mass / 10, location=(0, 0, -2)), weight(mass, location=(0, 0, -4))
    joint("FIXED", hook, load, (0, 0, -3))
    joint(kind, None, hook, use_spring=True, linear_z="FREE")
    assert baked_path(load)[-1, 2] == pytest.approx(-4 - SAG, abs=0.002)


def test_a_spring_in_newtons_has_its_period():
    obj = weight(2, location=(0, 0, -2))
    joint("SPRING", None, obj, use_stiffness=True, stiffness=2 * math.tau**2, damping=0)
    expected = -2 - G / math.tau**2 * (1 - np.cos(math.tau * np.arange(49) / 24))
    assert_allclose(baked_path(obj)[:, 2], expected, atol=0.015)


def test_a_turning_spring_has_its_frequency(scene):
    obj = add(location=(1, 0, 0))
    configure(obj.tumble.body, velocity=(0, 1, 0), angular_velocity=(0, 0, 1))
    pivot = joint("SIX_DOF", None, obj, angular_z="FREE", use_spring=True, frequency=1)
    pivot.tumble.joint.damping_ratio = 0
    api.bake(scene)
    expected = np.sin(math.tau * np.arange(49) / 24) / math.tau
    assert_allclose(readings(scene, pivot, "angle"), expected, atol=0.008)


def test_six_degrees_follow_the_emptys_axes(scene):
    scene.gravity = (1, 3, -G)
    obj = add(rotation_euler=(0.3, 0.2, 0.1))
    joint("SIX_DOF", None, obj, rotation=(0, 0, math.pi / 2), linear_x="LIMITED", linear_y="FREE")
    assert_allclose(baked_path(obj)[-1], (2, 0.5, 0), atol=0.03)


def test_a_rod_joins_two_centres_wherever_its_empty_is():
    post, bob = add(body="PASSIVE", location=(1, 0, 5)), add(location=(4, 0, 5))
    joint("DISTANCE", post, bob)
    path = baked_path(bob) - (1, 0, 5)
    assert_allclose(np.linalg.norm(path, axis=1), 3, atol=1e-3)
    assert path[:, 2].min() < -2.95


def test_a_rope_goes_taut_and_winches(scene):
    obj = add(location=(0, 0, -1.5))
    rope = joint("DISTANCE", None, obj, use_rope=True, use_length=True)
    rope.tumble.joint.end_b = empty(parent=obj, location=(0, 0, 0.5), hide_viewport=True)
    key(rope.tumble.joint, "length", {25: 3.0, 49: 2.5})
    assert_allclose(baked_path(obj)[[12, 22, -1], 2], (-1.5 - G / 8, -3.5, -3), atol=0.03)
    assert api.read_joint(scene, rope, 23).length == pytest.approx(3, abs=0.002)


@pytest.mark.parametrize(
    ("heading", "aim"), [(0, (0, 0, 0)), (0.6, (0, 0, 0)), (0, (0, math.pi / 2, 0))]
)
def test_a_cart_drives_on_its_suspension(scene, heading, aim):
    floor()
    yard = empty(rotation_euler=(0, 0, heading))
    cart = weight(400, parent=yard, location=(0, 0, 0.6), scale=(1.4, 3, 0.3))
    for x, y in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        wheel = weight(10, "cylinder", parent=yard, location=(x, y, 0.4), scale=(0.4, 0.4, 0.1))
        wheel.rotation_euler.y = x * math.pi / 2
        play(wheel)
        hub = joint("WHEEL", cart, wheel, wheel.matrix_world.translation, aim, use_motor=True)
    path = baked_path(cart)
    assert_allclose(
        path[-1] - path[-13], (0.2 * math.sin(heading), -0.2 * math.cos(heading), 0), atol=0.004
    )
    assert path[-1, 2] == pytest.approx(0.6 - SAG, abs=0.003)
    reading = api.read_joint(scene, hub, 49)
    assert (reading.travel, reading.angle) == pytest.approx((SAG, 2), rel=0.04)


@pytest.mark.parametrize(
    ("name", "load"), [("force", G * 10), ("torque", G * 20), ("impulse", G / 6)]
)
def test_a_joint_breaks_just_below_its_load(scene, tmp_path, name, load):
    for y, margin, label in ((0, 1.05, "Strong"), (3, 0.95, 'We"ak')):
        weld = joint("FIXED", None, weight(10, location=(2, y, 0)), (0, y, 0))
        weld.name = label
        setattr(weld.tumble.joint, f"use_break_{name}", True)
        key(weld.tumble.joint, f"break_{name}", {12: load * 2, 13: load * margin})
    (event,) = api.bake(scene).breaks
    assert (event.joint, event.frame) in (('We"ak', 13), ('We"ak', 14))
    assert (event.force, event.torque) == pytest.approx((G * 10, G * 20), rel=0.02)
    scene = reload(tmp_path)
    weak = scene.objects['We"ak']
    assert readings(scene, weak, "broken").argmax() + 1 == event.frame
    api.clear_bake(scene)
    assert api.read_joint(scene, weak) is None


@pytest.mark.parametrize(
    "kind", ["BALL", "HINGE", "SLIDER", "WHEEL", "DISTANCE", "SPRING", "FIXED", "SIX_DOF"]
)
def test_every_type_from_the_join_button_bakes_with_either_side_the_world(scene, kind):
    scene.frame_end = 7
    post, obj = add(body="PASSIVE", location=(0, 0, 2)), add(body="NONE")
    made = api.add_joint(scene, post, obj, kind).tumble.joint
    fall = {"SLIDER": G / 32, "WHEEL": 1.37 * SAG, "SPRING": 1.37 * SAG}.get(kind, 0)
    assert baked_path(obj)[-1, 2] == pytest.approx(-fall, rel=0.08, abs=1e-3)
    made.a, made.b = obj, None
    assert baked_path(obj)[-1, 2] == pytest.approx(-fall, rel=0.08, abs=1e-3)


def test_crossed_limits_of_one_degree_name_the_joint(scene):
    crossed = joint("SIX_DOF", None, add(), angular_y="LIMITED", angular_lower=(0, 1, 0))
    crossed.name = "Culprit"
    with pytest.raises(api.SceneError, match='"Culprit"'):
        api.bake(scene)


@pytest.mark.parametrize("kind", ["HINGE", "BALL"])
def test_bearing_friction_is_chosen_unless_it_is_set(scene, kind):
    setups = [
        {},
        {"use_bearing_friction": True, "bearing_friction": 0},
        {"use_bearing_friction": True, "bearing_friction": 0.6},
    ]
    bobs = [add(location=(1, 3 * place, 0)) for place in range(3)]
    limits = {"use_limit": True, "lower": -3.5, "upper": 3.5}
    for bob, setup in zip(bobs, setups, strict=True):
        joint(kind, None, bob, (0, bob.location.y, 0), ABOUT_Y, **limits, **setup)
    api.bake(scene)
    chosen, free, stiff = play(*bobs)[20:, :, 2, 3].max(axis=0)
    assert (chosen, free) == pytest.approx((0, 0), abs=0.02)  # The limits are never reached.
    assert stiff < -0.1
