"""The operators that work on the selection."""

import bpy
from numpy.testing import assert_allclose

from stagehand import add, empty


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
    assert not bpy.ops.tumble.add_joint.poll()
    door.select_set(True)
    bpy.ops.tumble.add_joint(type="HINGE")
    joint = bpy.context.object.tumble.joint
    assert (joint.type, joint.a, joint.b) == ("HINGE", post, door)
    assert (post.tumble.body.type, door.tumble.body.type) == ("PASSIVE", "ACTIVE")
    assert_allclose(bpy.context.object.location, (0.55, 0, 1), atol=1e-6)
