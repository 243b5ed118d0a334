"""Settings that name a bone go on meaning it when it is renamed."""

import bpy

import rig_builder as rigs
from scene_builder import joint, reload, shot
from tumble.addon import api


def held_by_the_hand():
    rig = rigs.humanoid(skin=False)
    api.fit_ragdoll(rig)
    rig.pose.bones["head"].tumble.joint.parent = "spine"
    return rig, joint("BALL", None, rig, (0.8, 0, 1.45), bone_b="hand.L").tumble.joint


def rename(rig, *pairs):
    for old, new in pairs:
        rig.data.bones[old].name = new


def test_a_bake_follows_renames_even_after_saving(tmp_path):
    rig, _ = held_by_the_hand()
    before = [(each.a, each.b) for each in shot().joints]
    rename(rig, ("hand.L", 'paw "L"'), ("spine", "waist"))
    objects = reload(tmp_path).objects

    assert [(each.a, each.b) for each in shot().joints] == before
    assert objects["Empty"].tumble.joint.bone_b == 'paw "L"'
    assert objects["Rig"].tumble.ragdoll.mapping.spine == "waist"
    assert objects["Rig"].pose.bones["head"].tumble.joint.parent == "waist"


def test_a_fit_follows_names_that_were_swapped():
    rig, grip = held_by_the_hand()
    rename(rig, ("hand.L", "spare"), ("hand.R", "hand.L"), ("spare", "hand.R"))

    api.fit_ragdoll(rig)

    mapping = rig.tumble.ragdoll.mapping
    assert (mapping.hand_l, mapping.hand_r, grip.bone_b) == ("hand.R", "hand.L", "hand.R")


def test_choosing_a_renamed_bone_again_mends_its_other_uses():
    rig, grip = held_by_the_hand()
    rename(rig, ("hand.L", "paw"))

    grip.bone_b = "paw"

    assert rig.tumble.ragdoll.mapping.hand_l == "paw"


def test_a_duplicated_bone_takes_nothing_over():
    rig, grip = held_by_the_hand()
    rigs.activate(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.armature.select_all(action="SELECT")
    bpy.ops.armature.duplicate()
    bpy.ops.object.mode_set(mode="OBJECT")

    shot()

    assert rig.tumble.ragdoll.mapping.hand_l == grip.bone_b == "hand.L"
