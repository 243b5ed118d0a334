"""From objects, animation and joints to a shot."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Quaternion, Vector
from numpy.testing import assert_allclose

from scene_builder import (
    add,
    bake_spin,
    configure,
    empty,
    joint,
    key,
    keys_of,
    shot,
    shot_body,
    world,
)
from tumble.addon import api
from tumble.addon.bake.scene_check import read_scene
from tumble.solver import BallJoint3, HingeJoint3


def test_settings_arrive_in_metres_and_seconds(scene):
    scene.unit_settings.scale_length = 0.01
    configure(scene.render, fps=30, fps_base=1.001)
    configure(scene, frame_start=10, frame_end=19, gravity=(0, 1, -2))
    configure(scene.tumble, substeps=2, iterations=3, use_sleep=False)
    obj = add(location=(100, 0, 0), scale=(50, 50, 50))
    configure(obj.tumble.body, use_density=False, mass=3, velocity=(200, 0, 0))
    configure(obj.tumble.body, angular_velocity=(0, 0, 2), linear_damping=0.25, angular_damping=1)
    configure(obj.tumble.collider, friction=0.75, restitution=0.5)
    taken = shot()
    (entry,) = taken.bodies
    assert (taken.frame_count, taken.frame_rate) == (10, pytest.approx(29.97, abs=1e-3))
    assert_allclose(taken.settings.gravity, (0, 1, -2))
    assert (taken.settings.substeps, taken.settings.iterations) == (2, 3)
    assert taken.settings.sleep_time == 0
    assert_allclose(entry.position, (1, 0, 0), atol=1e-6)
    assert_allclose(entry.collider.shape.half, [0.25] * 3, atol=1e-6)
    assert_allclose(entry.body.velocity, (2, 0, 0), atol=1e-6)
    assert_allclose(entry.body.angular_velocity, (0, 0, 2))
    assert (entry.body.mass, entry.body.linear_damping, entry.body.angular_damping) == (3, 0.25, 1)
    assert (entry.collider.friction, entry.collider.restitution) == (0.75, 0.5)


def test_keyed_gravity_becomes_a_track(scene):
    add()
    key(scene, "use_gravity", {1: False, 5: True})
    (track,) = shot().tracks
    assert_allclose(track.values[3:5, 2], (0, -9.81), atol=1e-6)


@pytest.mark.parametrize("means", ["keys", "parent", "constraint", "driver", "nla", "delta"])
def test_a_passive_object_moves_by_any_means(means):
    add()
    obj, mover = add("cube", "PASSIVE"), empty()
    path = {1: (0, 0, 0), 24: (23, 0, 0)}
    key(mover, "location", path)
    if means == "keys":
        key(obj, "location", path)
    elif means == "delta":
        key(obj, "delta_location", path)
    elif means == "parent":
        obj.parent = empty(parent=mover)
    elif means == "constraint":
        obj.constraints.new("COPY_LOCATION").target = mover
    elif means == "driver":
        obj.driver_add("location", 0).driver.expression = "frame - 1"
    else:
        strips = obj.animation_data_create().nla_tracks.new().strips
        strips.new("Move", 1, mover.animation_data.action)
    assert_allclose(shot_body(obj).motion.positions[:, 0], range(24), atol=1e-4)


def test_a_still_scene_is_not_played(scene):
    add()
    ground = add("cube", "PASSIVE")
    key(empty(), "location", {1: (0, 0, 0), 24: (1, 0, 0)})
    seen = set()

    def note(scene, _depsgraph):
        seen.add(scene.frame_current)

    bpy.app.handlers.frame_change_post.append(note)
    try:
        assert shot_body(ground).motion is None
    finally:
        bpy.app.handlers.frame_change_post.remove(note)
    assert seen == {1}


def test_animated_says_on_which_frames_the_motion_is_followed():
    obj = add()
    key(obj, "location", {1: (0, 0, 0), 24: (23, 0, 0)})
    assert shot_body(obj).motion is None
    key(obj.tumble.body, "animated", {1: True, 6: False})
    assert shot_body(obj).motion.followed.tolist() == [True] * 5 + [False] * 19


def test_a_passive_child_rides_on_its_simulated_parent():
    host = add(location=(0, 0, 5), rotation_euler=(0, 0, math.pi / 2), scale=(2, 2, 2))
    add("uv_sphere", "PASSIVE", parent=empty(parent=host), location=(1, 0, 0))
    (body,) = shot().bodies
    _, rider = body.collider.shape.parts
    assert_allclose(rider.offset, (2, 0, 0), atol=1e-5)
    assert (rider.shape.radius, rider.density) == pytest.approx((1, 0), abs=1e-5)


def test_following_a_simulated_body_by_constraint_warns(scene):
    add("cube", "PASSIVE", name="Follower").constraints.new("COPY_LOCATION").target = add()
    (warning,) = read_scene(scene).warnings
    assert '"Follower"' in warning


def test_a_joint_sits_on_its_empty_in_both_frames():
    a = add(location=(1, 2, 3), rotation_euler=(1, 0.5, 2), scale=(-2, 1, 3))
    b = add(location=(-1, 0, 3), rotation_euler=(0.2, 1.5, 0))
    hinge = joint("HINGE", a, b, (0, 1, 3), (0.3, 0.4, 0), use_limit=True, lower=-0.5, upper=1)
    hinge.parent = b
    joint("BALL", None, b, (4, 5, 6), use_cone=True, cone_angle=0.25, collide=True)
    taken, place = shot(), world(hinge)
    first, second = taken.joints
    assert isinstance(first, HingeJoint3)
    assert (first.min_angle, first.max_angle, first.collide) == (-0.5, 1, False)
    for side in "ab":
        body = taken.bodies[getattr(first, side)]
        turn = Quaternion(body.rotation)
        anchor = np.array(turn @ Vector(getattr(first, f"anchor_{side}"))) + body.position
        assert_allclose(anchor, place[:3, 3], atol=1e-5)
        assert_allclose(turn @ Vector(getattr(first, f"axis_{side}")), place[:3, 2], atol=1e-5)
    assert isinstance(second, BallJoint3)
    assert (second.a, second.cone_angle, second.min_twist, second.collide) == (
        None,
        0.25,
        None,
        True,
    )
    assert_allclose(second.anchor_a, (4, 5, 6))


def test_an_unfinished_joint_only_warns(scene):
    add()
    joint("BALL", None, None).name = "Loose"
    builder = read_scene(scene)
    assert not builder.shot.joints
    assert '"Loose"' in builder.warnings[0]


def solo_track():
    obj = add()
    obj.animation_data_create().nla_tracks.new().is_solo = True
    return obj


def emptied():
    obj = add()
    obj.data.clear_geometry()
    return obj


FAULTS = {
    "zero scale": lambda: add(scale=(1, 0, 1)),
    "no vertices": emptied,
    "no surface": lambda: configure(empty().tumble.body, type="ACTIVE").id_data,
    "solo track": solo_track,
    "joined to itself": lambda: joint("BALL", (obj := add()), obj),
    "joined to no body": lambda: joint("BALL", add(body="NONE"), add()),
    "crossed limits": lambda: joint("HINGE", None, add(), use_limit=True, lower=1, upper=0),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_names_its_object_and_keeps_the_old_bake(scene, fault):
    baked = add()
    bake_spin()
    scene.frame_set(7)
    before = keys_of(baked), world(baked).tolist(), set(bpy.data.actions)
    FAULTS[fault]().name = "Culprit"
    with pytest.raises(api.SceneError, match='"Culprit"'):
        api.bake(scene)
    assert (keys_of(baked), world(baked).tolist(), set(bpy.data.actions)) == before
    assert scene.frame_current == 7


def test_a_scene_with_nothing_active_is_refused(scene):
    add(body="PASSIVE")
    assert not bpy.ops.tumble.bake.poll()
    with pytest.raises(api.SceneError, match="Make an object active"):
        api.bake(scene)
