"""The operators that work on the selection."""

import bpy
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

from scene_builder import add, bake_spin, baked_path, empty
from tumble.addon import api


def test_bodies_go_on_whatever_in_the_selection_can_be_one():
    meshes, other = [add(body="NONE"), add(body="NONE")], empty()
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.tumble.set_body_type(type="PASSIVE")
    assert [obj.tumble.body.type for obj in (*meshes, other)] == ["PASSIVE", "PASSIVE", "NONE"]
    bpy.ops.object.select_all(action="DESELECT")
    assert not bpy.ops.tumble.set_body_type.poll()


def test_a_joint_goes_where_two_objects_meet():
    door = add(body="NONE", location=(2.6, 0, 1), scale=(4, 1, 1))
    post = add(body="PASSIVE", location=(0, 0, 1))
    door.select_set(True)
    bpy.ops.tumble.add_joint(type="HINGE")
    joint = bpy.context.object.tumble.joint
    assert (joint.type, joint.a, joint.b) == ("HINGE", post, door)
    assert (post.tumble.body.type, door.tumble.body.type) == ("PASSIVE", "ACTIVE")
    assert_allclose(bpy.context.object.location, (0.55, 0, 1), atol=1e-6)


def test_a_joint_goes_where_they_meet_at_the_start_whatever_frame_shows(scene):
    a, b = add(), add(location=(1, 0, 0))
    bake_spin()
    scene.frame_set(20)
    assert_allclose(api.add_joint(scene, a, b).location, (0.5, 0, 0), atol=1e-6)
    assert scene.frame_current == 20


def test_one_object_is_pinned_to_the_world_at_its_origin():
    door = add(body="NONE", location=(1, 2, 3))
    door.data.transform(Matrix.Translation((0.5, 0, 0)))
    bpy.ops.tumble.add_joint(type="HINGE")
    joint = bpy.context.object.tumble.joint
    assert (joint.a, joint.b, door.tumble.body.type) == (None, door, "ACTIVE")
    joint.use_motor = True
    assert_allclose(baked_path(door) - (1, 2, 3), 0, atol=1e-3)
    bpy.context.scene.frame_set(13)
    assert door.rotation_euler.z == pytest.approx(0.5, abs=0.03)


def test_one_object_hangs_below_a_rod():
    bob = add(location=(1, 2, 3))
    bpy.ops.tumble.add_joint(type="DISTANCE")
    assert_allclose(bpy.context.object.location, (1, 2, 5))
    assert_allclose(baked_path(bob)[-1], (1, 2, 3), atol=1e-3)


def test_joining_takes_a_selection(scene):
    add().select_set(False)
    assert not bpy.ops.tumble.add_joint.poll()
    with pytest.raises(api.SceneError, match="world to itself"):
        api.add_joint(scene, None, None)
