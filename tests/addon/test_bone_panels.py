"""What the ragdoll's panels show."""

import bpy
import pytest

import rig_builder
from panel_recorder import draw_panels
from scene_builder import add, ragdoll
from tumble.addon import api


def drawn(tab="physics"):
    return draw_panels("TUMBLE_PT_bone" if tab == "bone" else "TUMBLE_PT_ragdoll")


def test_an_armature_offers_a_fit_and_its_skin_leads_to_it():
    rig = rig_builder.humanoid()
    assert drawn().shown[0] == "tumble.fit_ragdoll"
    assert "follow" not in drawn().shown
    api.fit_ragdoll(rig)
    assert drawn().shown[:2] == ["follow", "strength"]
    bpy.context.view_layer.objects.active = rig_builder.skin_of(rig)
    assert drawn().shown == ["tumble.select_rig", "tumble.go_limp", "tumble.knock_down"]


def test_a_missing_or_renamed_role_is_marked():
    rig = rig_builder.humanoid(skin=False)
    api.fit_ragdoll(rig)
    assert drawn().alarms == []
    mapping = rig.tumble.ragdoll.mapping
    mapping.shin_l = mapping.hand_l = ""
    rig.data.bones[mapping.head].name = "skull"
    assert drawn().alarms == ["head", "shin_l"]


@pytest.mark.parametrize("tab", ["physics", "bone"])
def test_a_bone_shows_only_what_applies(tab):
    rig = ragdoll()
    optional = {"length", "size", "cone_angle", "lower", "tumble_impulse"}

    def shown(name):
        rig.data.bones.active = rig.data.bones[name]
        return optional.intersection(drawn(tab).shown)

    assert shown("head") == optional - {"size"}
    assert shown("shin.L") == optional - {"size", "cone_angle"}
    rig.pose.bones["pelvis"].tumble.collider.shape = "BOX"
    assert shown("pelvis") == {"size", "tumble_impulse"}
    api.set_ragdoll_parts(rig, ["head"], enabled=False)
    assert shown("head") == set()


def test_an_animated_bone_shows_its_shape_for_as_long_as_it_collides():
    rig = rig_builder.quadruped()
    api.fit_ragdoll(rig, bones=["Tail1", "Tail2"])
    rig.data.bones.active = rig.data.bones["Head"]
    wanted = {"use_animated_colliders", "tumble.set_animated_colliders", "shape"}
    assert (wanted | {"center_of_mass"}).intersection(drawn().shown) == wanted
    api.set_animated_colliders(rig, ["Head"], enabled=False)
    assert wanted.difference(drawn().shown) == {"shape"}
    api.fit_ragdoll(rig)
    assert wanted.intersection(drawn().shown) == {"shape"}


def test_an_armature_may_hang_under_its_own_skin():
    rig, skin = ragdoll(), add(body="NONE")
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    rig.parent = skin
    bpy.context.view_layer.objects.active = rig
    assert drawn().shown[0] == "follow"
