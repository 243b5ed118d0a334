"""Adding, weighing, selecting and removing a ragdoll's parts."""

import bpy
import numpy as np
import pytest

import rig_builder
from scene_builder import play, ragdoll, reload, shot, tracks
from tumble.addon import api
from tumble.addon.authoring.ragdolls.selection import selected_bones


@pytest.mark.parametrize("scale", [1, 0.01])
def test_a_part_made_by_hand_suits_its_bone(scene, scale):
    rig = rig_builder.chain(3, skin=False, scale=scale, astray=True, rolled=True)
    bpy.ops.tumble.set_ragdoll_parts(bone="link1")
    bone, tip = rig.pose.bones["link1"], rig.pose.bones["link2"]
    middle = rig.matrix_world @ bone.matrix @ bone.tumble.collider.offset
    assert middle[:] == pytest.approx((0.3, 0, 2), abs=1e-5)
    assert bone.tumble.collider.length * scale == pytest.approx(0.2, abs=1e-5)
    assert bone.tumble.body.mass == pytest.approx(0.87, abs=0.01)
    api.bake(scene)
    x, _, z = play(tip)[-1, 0, :3, 3] - (0.2, 0, 2)
    assert np.degrees(np.arctan2(-z, x)) == pytest.approx(45, abs=2)


def test_a_part_turned_off_and_on_keeps_its_settings():
    rig = ragdoll()
    part = rig.pose.bones["shin.L"].tumble
    mass = part.body.mass
    api.set_ragdoll_parts(rig, ["shin.L"], enabled=False)
    assert rig.tumble.ragdoll.mass == pytest.approx(70 - mass)
    api.set_ragdoll_parts(rig, ["shin.L"])
    assert (part.body.mass, part.joint.type) == (mass, "HINGE")


def test_the_total_mass_scales_the_parts():
    rig = ragdoll()
    head = rig.pose.bones["head"].tumble.body
    before = head.mass
    rig.tumble.ragdoll.mass = 35
    assert head.mass == pytest.approx(before / 2)
    with pytest.raises(api.SceneError, match="above zero"):
        api.set_ragdoll_mass(rig, 0)


def test_an_override_keeps_the_masses_it_was_given(tmp_path):
    ragdoll()
    library = str(tmp_path / "library.blend")
    bpy.ops.wm.save_as_mainfile(filepath=library)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.objects = ["Ragdoll"]
    rig = wanted.objects[0].override_create()
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.update()
    api.set_ragdoll_mass(rig, 140)
    rig.pose.bones["shin.L"].tumble.body.mass = 20
    api.mirror_parts(rig)
    masses = [bone.tumble.body.mass for bone in rig.pose.bones]
    rig = reload(tmp_path).objects["Ragdoll"]
    assert [bone.tumble.body.mass for bone in rig.pose.bones] == pytest.approx(masses)
    assert sum(masses) > 150


def test_hidden_parts_are_shown_and_selected():
    rig = ragdoll()
    api.set_ragdoll_parts(rig, ["head"], enabled=False)
    deform = rig.data.collections.new("Deform")
    for bone in rig.data.bones:
        deform.assign(bone)
    deform.is_visible = False
    bpy.ops.tumble.select_ragdoll_parts()
    shown = {bone.name for bone in bpy.context.selected_pose_bones}
    assert shown == set(selected_bones(rig)) == set(rig.data.bones.keys()) - {"head"}


def test_a_skin_leads_to_its_armature():
    rig = ragdoll()
    assert not bpy.ops.tumble.select_rig.poll()
    bpy.context.view_layer.objects.active = rig.children[0]
    rig.hide_set(True)
    bpy.ops.tumble.select_rig()
    assert bpy.context.selected_objects == [rig] == [bpy.context.object]


def test_removing_leaves_a_plain_armature_whose_bake_can_be_cleared(scene):
    rig = ragdoll()
    rig.tumble.ragdoll.mapping.head, scene.frame_end = "head", 4
    rig.pose.bones["head"].tumble.use_follow = True
    api.bake(scene)
    bpy.ops.tumble.remove_ragdoll()
    settings, head = rig.tumble.ragdoll, rig.pose.bones["head"].tumble
    assert (settings.enabled, settings.mass, settings.mapping.head) == (False, 0, "")
    assert (head.use_follow, head.joint.type) == (False, "NONE")
    assert not bpy.ops.tumble.learn_limits.poll()
    api.clear_bake(scene)
    assert rig.animation_data is None


def test_keys_made_in_the_bone_panel_reach_the_shot():
    rig = ragdoll()
    rig.data.bones["head"].name = 'the "head"'
    head = rig.pose.bones['the "head"']
    head.tumble.use_follow = head.tumble.use_strength = True
    keys = {"follow": {1: 1.0, 11: 0.0}, "strength": {1: 0.0, 11: 1.0}, "impulse": {5: (0, 9, 0)}}
    for name, values in keys.items():
        for frame, value in values.items():
            setattr(head, f"tumble_{name}", value)
            head.keyframe_insert(f"tumble_{name}", frame=frame)
    assert head.tumble.body.impulse.y == 9
    taken = shot()
    limb = next(limb for limb in taken.rigs[0].limbs if "head" in taken.bodies[limb.body].name)
    assert limb.follow[[0, 5, 10]] == pytest.approx([1, 0.5, 0])
    assert limb.strength[[0, 5, 10]] == pytest.approx([0, 0.5, 1])
    assert np.flatnonzero(tracks()["impulse"].any(axis=1)).tolist() == [4]
