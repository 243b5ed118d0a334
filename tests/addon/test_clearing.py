"""Nothing of the artist's is lost."""

import bpy
import pytest
from numpy.testing import assert_allclose

from scene_builder import (
    add,
    bake_spin,
    configure,
    curves,
    key,
    keys_of,
    play,
    ragdoll,
    reload,
    world,
)
from tumble.addon import api
from tumble.addon.blender import actions

NAME = 'Bob\'s "box"] \\ 箱'


def animated_box():
    obj = add(name=NAME, rotation_euler=(0.1, 0.2, 7))
    key(obj, "location", {1: (0, 0, 1), 24: (5, 0, 1)})
    strip_action = obj.animation_data.action
    obj.animation_data.nla_tracks.new().strips.new("Walk", 1, strip_action)
    obj.animation_data.action = None
    key(obj, "location", {1: (0, 1, 0), 24: (0, 2, 0)})
    key(obj, "hide_render", {1: False, 10: True})
    configure(obj.animation_data, action_blend_type="ADD", action_extrapolation="NOTHING")
    return obj


def state(obj):
    animation = obj.animation_data
    return (
        animation.action.name,
        actions.slot_handle(animation),
        (animation.action_blend_type, animation.action_extrapolation),
        [strip.action.name for track in animation.nla_tracks for strip in track.strips],
        keys_of(obj),
        tuple(obj.rotation_euler),
        play(obj).tolist(),
    )


def test_clear_leaves_no_trace_on_a_plain_object(scene):
    obj = add(location=(0.1, 0.2, 0.3), rotation_euler=(1, 2, 9))
    before = tuple(obj.location), tuple(obj.rotation_euler)
    bake_spin()
    scene.frame_set(12)
    assert bpy.ops.tumble.clear_bake() == {"FINISHED"}
    assert (tuple(obj.location), tuple(obj.rotation_euler)) == before
    assert obj.animation_data is None
    assert not bpy.data.actions
    assert not api.is_baked(scene)
    assert bpy.ops.tumble.clear_bake() == {"FINISHED"}


def test_clear_restores_actions_and_nla_after_rename_and_reload(tmp_path):
    obj = animated_box()
    before, names = state(obj), set(bpy.data.actions.keys())
    bake_spin()
    obj.name = "Renamed"
    bpy.context.scene.frame_set(15)
    api.clear_bake(reload(tmp_path))
    assert state(bpy.data.objects["Renamed"]) == before
    assert set(bpy.data.actions.keys()) == names


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_of_a_baked_object_clears_too(scene, linked):
    obj = animated_box()
    before, names = state(obj), set(bpy.data.actions.keys())
    bake_spin()
    bpy.ops.object.duplicate(linked=linked)
    twin = bpy.context.object
    bake_spin()
    assert (play(twin)[-1] != play(obj)[-1]).any()
    api.clear_bake(scene)
    assert state(obj) == before
    assert play(twin).tolist() == before[-1]
    assert not [name for name in set(bpy.data.actions.keys()) - names if "Tumble" in name]


def test_baking_again_starts_from_the_authored_state(scene):
    obj, dropped, deleted = animated_box(), add(), add()
    bake_spin()
    first, names = keys_of(obj), set(bpy.data.actions.keys())
    scene.frame_set(20)
    bake_spin()
    assert (keys_of(obj), set(bpy.data.actions.keys())) == (first, names)
    dropped.tumble.body.type = "NONE"
    bpy.data.objects.remove(deleted)
    bake_spin()
    assert dropped.animation_data is None
    assert all(action.users for action in bpy.data.actions)


def test_other_channels_keep_playing_and_their_edits_survive(scene):
    obj = add()
    obj[NAME] = 0.0
    path = f'["{bpy.utils.escape_identifier(NAME)}"]'
    obj.keyframe_insert(path, frame=1)
    curves(obj)[0].modifiers.new("NOISE").strength = 3
    key(obj, "scale", {1: (1, 1, 1), 24: (2, 2, 2)})
    key(obj, "hide_render", {1: False, 10: True})
    key(obj, "pass_index", {1: 0, 24: 9})
    scene.frame_set(24)
    noise, own = obj[NAME], obj.animation_data.action
    bake_spin()
    scene.frame_set(1)
    scene.frame_set(24)
    assert (tuple(obj.scale), obj.hide_render, obj[NAME]) == ((2, 2, 2), True, noise)

    key(obj, "scale", {24: (3, 3, 3)})
    key(obj.tumble.body, "animated", {1: True, 5: False})
    for frame in (1, 24):
        obj.keyframe_delete("pass_index", frame=frame)
    edited = {name: keys for name, keys in keys_of(obj).items() if len(keys) < 24}
    bake_spin()
    api.clear_bake(scene)
    assert obj.animation_data.action == own
    assert keys_of(obj) == edited


def test_keys_first_made_after_a_bake_get_an_action_of_their_own(scene):
    obj = add()
    bake_spin()
    key(obj, "hide_render", {1: False, 10: True})
    api.clear_bake(scene)
    assert list(keys_of(obj)) == [("hide_render", 0)]
    assert len(bpy.data.actions) == 1


def test_edits_through_another_user_of_the_action_are_not_undone(scene):
    obj = add()
    key(obj, "scale", {1: (1, 1, 1), 24: (2, 2, 2)})
    other = obj.copy()
    other.tumble.body.type = "NONE"
    scene.collection.objects.link(other)
    bake_spin()
    key(other, "scale", {24: (5, 5, 5)})
    api.clear_bake(scene)
    scene.frame_set(24)
    assert tuple(obj.scale) == (5, 5, 5)


def test_an_action_put_in_the_bakes_place_stays_and_the_old_one_is_kept(scene):
    obj = add()
    key(obj, "scale", {1: (1, 1, 1), 24: (2, 2, 2)})
    old = obj.animation_data.action
    bake_spin()
    obj.animation_data.action = new = bpy.data.actions.new("New")
    api.clear_bake(scene)
    assert obj.animation_data.action == new
    assert old.use_fake_user


def test_a_rotation_mode_changed_after_the_bake_is_kept(scene):
    obj = add(rotation_euler=(0.3, 0.2, 0.1))
    before = world(obj)
    bake_spin()
    scene.frame_set(10)
    obj.rotation_mode = "QUATERNION"
    bake_spin()
    api.clear_bake(scene)
    assert obj.rotation_mode == "QUATERNION"
    assert_allclose(world(obj), before, atol=1e-6)


def test_bones_keep_their_animation_through_a_rename(scene):
    rig = ragdoll()
    head, shin = rig.pose.bones["head"], rig.pose.bones["shin.L"]
    head.tumble.body.enabled = False
    for bone in head.parent_recursive:
        bone.tumble.use_relax = False  # Or the head would stop with the limp part that carries it.
    for bone in (head, shin):
        key(bone, "rotation_quaternion", {1: (1, 0, 0, 0), 24: (0.8, 0.6, 0, 0)})
    before = play(head, shin)
    bake_spin(together=True)
    scene.frame_set(24)
    assert_allclose(head.rotation_quaternion, (0.8, 0.6, 0, 0), atol=1e-6)
    head.name, shin.name = NAME, f"{NAME} 2"
    api.clear_bake(scene)
    assert (play(head, shin) == before).all()
    assert len(curves(rig)) == 8
