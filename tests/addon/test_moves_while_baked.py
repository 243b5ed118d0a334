"""Go to the first frame, move something, and bake again."""

import bpy
import pytest
from numpy.testing import assert_allclose

from scene_builder import (
    add,
    bake_spin,
    baked_path,
    key,
    keys_of,
    play,
    ragdoll,
    skin_points,
    world,
)
from tumble.addon import api
from tumble.addon.bake.artist_state.ownership import BAKE_MARK
from tumble.addon.blender import actions
from vehicle_builder import car, select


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


def test_a_cancelled_bake_leaves_the_move_showing_and_clear_keeps_it(scene):
    obj = add()
    api.bake(scene)
    obj.location.x = 4
    with pytest.raises(ZeroDivisionError):
        api.bake(scene, progress=lambda done, total: done / 0)
    assert world(obj)[0, 3] == 4
    api.clear_bake(scene)
    assert world(obj)[0, 3] == 4


@pytest.mark.parametrize("reason", ["later frame", "own keys", "driver"])
def test_a_move_that_cannot_be_a_start_gets_a_warning(scene, reason):
    obj = add()
    if reason == "own keys":
        key(obj, "location", {1: (0, 0, 0)})
    elif reason == "driver":
        obj.driver_add("location", 0).driver.expression = "0"
    api.bake(scene)
    scene.frame_set(10 if reason == "later frame" else 1)
    obj.location.x = 4
    (warning,) = api.bake(scene).warnings
    assert '"Cube" was moved while baked' in warning
    assert_allclose(play(obj)[0, 0, :3, 3], 0, atol=1e-6)
    assert warning.endswith('kept in the action "Tumble Edits"')
    ((_, kept),) = actions.channelbags_by_slot(bpy.data.actions["Tumble Edits"])
    assert kept.fcurves.find("location").evaluate(10 if reason == "later frame" else 1) == 4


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


@pytest.mark.parametrize("kind", ["ACTIVE", "PASSIVE"])
@pytest.mark.parametrize("turn", [0, 0.5])
def test_a_child_that_the_bake_unparented_is_moved_once_with_its_parent(scene, kind, turn):
    scene.frame_end = 2
    parent = add(body=kind, scale=(2, 1, 0.5))
    child = hung(add(location=(1, 0, 3)), parent)
    api.bake(scene)
    assert child.parent is None
    bpy.ops.transform.translate(value=(3, 0, 0))
    bpy.ops.transform.rotate(value=turn, orient_axis="Z")
    shown = world(child)
    assert api.bake(scene).warnings == []
    assert_allclose(play(child)[0, 0], shown, atol=1e-5)
    api.clear_bake(scene)
    assert child.parent == parent
    assert_allclose(world(child), shown, atol=1e-5)


def test_a_copied_vehicles_armature_is_the_bakes_and_its_move_is_a_new_start(scene):
    scene.frame_end = 2
    body, wheels = car(use_armature=True)
    api.bake(scene)
    select(body.parent, body, *wheels)
    bpy.ops.object.duplicate()
    bpy.context.object.location.x += 5
    copies = [obj for obj in bpy.context.selected_objects if obj.type == "MESH"]
    shown = [world(obj) for obj in copies]
    assert api.bake(scene).warnings == []
    assert len(bpy.data.armatures) == 2
    api.clear_bake(scene)
    assert not bpy.data.armatures
    assert_allclose([world(obj) for obj in copies], shown, atol=1e-4)


def test_a_shared_bake_that_blender_4_2_plays_on_everything_is_no_edit(scene):
    scene.frame_end = 2
    first, second = add(), add(location=(5, 0, 0))
    key(second, "color", {1: (1, 0, 0, 1)})
    own = keys_of(second)
    api.bake(scene)
    shared = first.animation_data.action
    if actions.HAS_SLOTS:
        assert shared[BAKE_MARK] == 2
    else:  # As such a file opens here.
        shared[BAKE_MARK], second.animation_data.action = 2, shared
        scene.frame_set(1)
        with pytest.raises(api.SceneError, match=r"needs Blender 4\.4"):
            api.finalize(scene)
    api.bake(scene)
    api.clear_bake(scene)
    assert (second.location.x, keys_of(second)) == (5, own)


def hung(child, parent):
    select(parent, child)
    bpy.ops.object.parent_set()
    return child


@pytest.mark.parametrize("kind", ["ACTIVE", "PASSIVE"])
@pytest.mark.parametrize("both", [False, True])
def test_a_child_stays_when_scale_is_applied_to_the_parent_that_the_bake_took_off(
    scene, kind, both
):
    scene.frame_end = 2
    shelf = add(body=kind, location=(1, 0, 1), scale=(4, 2, 0.2))
    child = hung(add(location=(2, 0, 2), scale=(0.5,) * 3), shelf)
    before = skin_points(child)
    api.bake(scene)
    select(shelf, *[child] * both)
    bpy.ops.object.transform_apply(location=False, rotation=False)
    for step in (api.check, api.bake, api.clear_bake):
        step(scene)
        assert_allclose(skin_points(child), before, atol=1e-5)
    assert child.parent == shelf


def test_a_grandchild_is_moved_once_with_its_grandparent(scene):
    scene.frame_end = 2
    top, middle, last = (add(location=(0, 0, 2 * z), scale=(z + 2, 1, 0.5)) for z in range(3))
    hung(last, hung(middle, top))
    api.bake(scene)
    top.location.y = last.location.y = 5
    assert api.bake(scene).warnings == []
    assert world(last)[1, 3] == pytest.approx(5)


def test_a_bone_that_is_deleted_while_baked_leaves_no_keys(scene):
    scene.frame_end, rig = 2, ragdoll()
    api.bake(scene)
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.remove(rig.data.edit_bones["head"])
    bpy.ops.object.mode_set(mode="OBJECT")
    api.clear_bake(scene)
    assert rig.animation_data is None
