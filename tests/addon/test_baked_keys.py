"""Blender must play back the recording, whatever an object's transform is made of."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

from scene_builder import add, bake_spin, curves, empty, key, play, ragdoll, world
from tumble.addon import api
from tumble.addon.blender import actions
from tumble.addon.blender.rotation_modes import rotation_property

MODES = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "QUATERNION", "AXIS_ANGLE"]


def assert_plays_back(*objects, **spin):
    first = [world(obj) for obj in objects]
    moves = bake_spin(**spin)
    played = play(*objects)
    for column, obj in enumerate(objects):
        assert_allclose(played[0, column], first[column], atol=1e-5)
        assert_allclose(played[:, column], moves[obj.name] @ first[column], atol=1e-4)


def rotation_keys(obj):
    name = rotation_property(obj.rotation_mode)
    found = [curve for curve in curves(obj) if curve.data_path == name]
    return np.array([[point.co.y for point in curve.keyframe_points] for curve in found]).T


@pytest.mark.parametrize("mode", MODES)
def test_every_rotation_mode_plays_back_without_flips(scene, mode):
    scene.frame_end = 70
    obj = add(rotation_mode=mode, location=(1, 2, 3), rotation_euler=(7, -2, 0.5))
    obj.rotation_quaternion = (-0.5, 0.5, 0.5, -0.5)
    obj.rotation_axis_angle = (-8, 0, 0.6, 0.8)
    authored = tuple(getattr(obj, rotation_property(mode)))
    assert_plays_back(obj, spin=(0.05, 0.15, 0.03))
    assert obj.rotation_mode == mode
    assert_allclose(rotation_keys(obj)[0], authored, atol=1e-5)
    assert {key.interpolation for c in curves(obj) for key in c.keyframe_points} == {"LINEAR"}
    # A flip shows between the keys, as motion blur would find it.
    played = play(obj)[:, 0, :3, :3]
    for frame in range(1, 70):
        scene.frame_set(frame, subframe=0.5)
        assert_allclose(world(obj)[:3, :3], played[frame - 1 : frame + 1].mean(axis=0), atol=0.1)


@pytest.mark.parametrize("mode", ["XYZ", "AXIS_ANGLE"])
def test_turning_straight_through_a_singularity_stays_smooth(scene, mode):
    scene.frame_end = 40
    obj = add(rotation_mode=mode)
    assert_plays_back(obj, spin=(0, math.pi / 8, 0))
    turn = rotation_keys(obj)[:, 1 if mode == "XYZ" else 0]
    assert_allclose(turn, np.arange(40) * math.pi / 8, atol=1e-4)


@pytest.mark.parametrize("mode", ["ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_deltas_negative_scale_units_and_start_frame(scene, mode):
    scene.unit_settings.scale_length = 0.5
    scene.frame_end, scene.frame_start = 120, 100
    obj = add(rotation_mode=mode, scale=(1, -2, 3), delta_scale=(-2, -1, 1))
    obj.delta_rotation_quaternion = (0.6, 0, 0.8, 0)
    obj.delta_rotation_euler = (0.3, 0.2, 1)
    key(obj, "delta_location", {100: (1, 1, 1), 120: (5, 5, 5)})
    scene.frame_set(100)
    assert_plays_back(obj)


def test_children_of_moving_mirrored_and_simulated_parents_stay_parented(scene):
    mover = empty(scale=(-2, 2, 2))
    key(mover, "rotation_euler", {1: (0.2, 0, 0), 24: (1, 2, 3)})
    top = add(parent=mover, location=(1, 0, 0))
    top.matrix_parent_inverse = Matrix.Rotation(1, 4, "Y") @ Matrix.Translation((0, 1, 0))
    between = empty(parent=top)
    key(between, "location", {1: (0, 1, 0), 24: (0, 3, 0)})
    lowest = add(parent=between, rotation_euler=(1, 1, 0), scale=(1, 2, 3))
    scene.frame_set(1)
    assert_plays_back(top, lowest)
    assert (top.parent, lowest.parent) == (mover, between)


def test_a_child_of_a_simulated_bone_plays_back():
    prop = add(parent=ragdoll(), parent_type="BONE", parent_bone="forearm.L")
    first = world(prop)
    moves = bake_spin(together=True)
    assert_allclose(play(prop)[:, 0], moves[prop.name] @ first, atol=1e-4)


def test_an_unevenly_scaled_parent_is_set_aside_until_clear(scene):
    parent = empty(scale=(1, 2, 3), location=(1, 0, 0))
    obj = add(parent=parent, location=(0, 1, 0))
    obj.matrix_parent_inverse = Matrix.Translation((0, 0, 1))
    before = world(obj)
    assert_plays_back(obj)
    assert_plays_back(obj)
    api.clear_bake(scene)
    assert (obj.parent, tuple(obj.delta_scale)) == (parent, (1, 1, 1))
    assert (world(obj) == before).all()


def test_constraints_and_drivers_give_way_until_clear(scene):
    obj = add()
    constraint = obj.constraints.new("COPY_TRANSFORMS")
    constraint.target = empty(location=(1, 2, 3), scale=(2, 2, 2))
    unused = obj.constraints.new("LIMIT_LOCATION")
    unused.enabled = False
    driven = add()
    driver = driven.driver_add("location", 2)
    driver.driver.expression = "frame"
    before = play(obj, driven)
    assert_plays_back(obj, driven)
    constraint.name = "Renamed"
    api.clear_bake(scene)
    assert (constraint.enabled, unused.enabled, driver.mute) == (True, False, False)
    assert (play(obj, driven) == before).all()


def test_a_bake_leaves_frame_selection_and_mode_alone(scene):
    obj, other = add(), add()
    bpy.ops.object.mode_set(mode="EDIT")
    scene.frame_set(9, subframe=0.25)
    bake_spin()
    assert (scene.frame_current, scene.frame_subframe) == (9, 0.25)
    assert (obj.select_get(), other.select_get(), other.mode) == (False, True, "EDIT")


def test_baked_curves_are_smoothed_as_any_new_curve_is(scene):
    scene.frame_end = 5
    box, bat = add(location=(0, 0, 5)), add(body="PASSIVE", location=(5, 0, 0))
    bat.keyframe_insert("location")
    api.bake(scene)
    curves = [curve for obj in (box, bat) for curve in actions.all_played_fcurves(obj)]
    assert [curve.auto_smoothing for curve in curves] == ["CONT_ACCEL"] * 9
