"""Go to the first frame, move something, and bake again."""

import bpy
import pytest
from numpy.testing import assert_allclose

from stagehand import add, bake_spin, baked_path, key, play, ragdoll, world
from tumble.addon import api


def test_a_move_on_the_first_frame_is_the_new_start(scene):
    obj = add(location=(0, 0, 3))
    api.bake(scene)
    obj.location.x, obj.rotation_euler.z = 4, 0.5
    moved = world(obj)
    obj.tumble.collider.friction = 0.2
    add(body="PASSIVE")
    assert api.bake(scene).warnings == []
    assert_allclose(play(obj)[0, 0], moved, atol=1e-5)
    api.clear_bake(scene)
    assert_allclose(world(obj), moved, atol=1e-5)


def test_a_pose_on_the_first_frame_is_the_new_start(scene):
    scene.frame_end = 3
    bones = ragdoll(location=(3, 4, 5), rotation=(0.3, 0.2, 0.1)).pose.bones
    api.bake(scene)
    bones["thigh.L"].rotation_quaternion = (0.8, -0.6, 0, 0)
    bones["pelvis"].location.y = 1
    posed = world(bones["shin.L"])
    assert api.bake(scene).warnings == []
    assert_allclose(play(bones["shin.L"])[0, 0], posed, atol=1e-4)


def test_a_cancelled_bake_leaves_the_move_showing_and_clear_drops_it(scene):
    obj = add()
    api.bake(scene)
    obj.location.x = 4
    with pytest.raises(ZeroDivisionError):
        api.bake(scene, progress=lambda done, total: done / 0)
    assert world(obj)[0, 3] == 4
    api.clear_bake(scene)
    assert world(obj)[0, 3] == 0


@pytest.mark.parametrize("reason", ["later frame", "own keys", "constraint"])
def test_a_move_that_cannot_be_a_start_gets_a_warning(scene, reason):
    obj = add()
    if reason == "own keys":
        key(obj, "location", {1: (0, 0, 0)})
    elif reason == "constraint":
        obj.constraints.new("LIMIT_LOCATION")
    api.bake(scene)
    scene.frame_set(10 if reason == "later frame" else 1)
    obj.location.x = 4
    (warning,) = api.bake(scene).warnings
    assert '"Cube" was moved while baked' in warning
    assert_allclose(play(obj)[0, 0, :3, 3], 0, atol=1e-6)


def test_a_pose_left_over_from_another_frame_is_no_move(scene):
    shown, hidden = add(), add(location=(5, 0, 0))
    bake_spin()
    scene.frame_set(20)
    hidden.hide_viewport = True
    left_over = shown.location.copy()
    scene.frame_current = 1
    bpy.context.view_layer.update()
    shown.location = left_over
    assert_allclose(baked_path(shown)[0], 0, atol=1e-6)
    api.clear_bake(scene)
    assert tuple(hidden.location) == (5, 0, 0)


def test_a_bake_played_at_half_strength_is_no_move(scene):
    obj = add(location=(4, 0, 0))
    api.bake(scene)
    obj.animation_data.action_influence = 0.5
    scene.frame_set(1)
    assert_allclose(baked_path(obj)[0], (4, 0, 0), atol=1e-6)
