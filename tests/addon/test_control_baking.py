"""A bake on a rig's own controls must show the skin that a bake on its bones does."""

import bpy
import numpy as np
import pytest

from control_rigs import LIMBS, ik_person
from rig_builder import humanoid, rigify_human, skin_of
from rigger import animate, constrain, rig_state
from scene_builder import add, configure, empty, floor, key, keys_of, reload, skin_points
from tumble.addon import api
from tumble.addon.bake.artist_state.nla_layer import layer_strip
from tumble.addon.bake.report import report_lines
from tumble.addon.blender.actions import active_curves


def skin_frames(rig):
    scene, points = bpy.context.scene, []
    for frame in range(scene.frame_end, 0, -1):
        scene.frame_set(frame)
        points.append(skin_points(skin_of(rig)))
    return np.array(points[::-1])


def apart(one, other):
    return np.linalg.norm(one - other, axis=-1).max()


def switched_off(rig):
    """The bones with a constraint that is off, and the drivers that are."""
    bones = {bone.name for bone in rig.pose.bones for each in bone.constraints if not each.enabled}
    return bones | {curve.data_path for curve in rig.animation_data.drivers if curve.mute}


def keyed_bones(rig):
    return {path.split('"')[1] for path, _ in active_curves(rig) if path.startswith("pose.")}


def falling(rig, controls=()):
    """It follows its animation up to frame 4."""
    bpy.context.scene.frame_end = 16
    api.fit_ragdoll(rig)
    floor()
    if controls:
        animate(rig, controls, reach=0.3)
    key(rig.tumble.ragdoll, "follow", {4: 1, 5: 0})
    key(rig.tumble.ragdoll, "impulse", {5: (90, -70, 0)})
    bpy.context.scene.frame_set(1)
    return rig


def bake_both_ways(rig):
    """Leaves it baked to its controls."""
    rig.tumble.ragdoll.bake_to = "BONES"
    api.bake(bpy.context.scene)
    simulated = skin_frames(rig)
    rig.tumble.ragdoll.bake_to = "AUTO"
    report = api.bake(bpy.context.scene)
    assert apart(simulated[0], simulated[-1]) > 0.3
    assert apart(skin_frames(rig), simulated) < 0.01
    return report


def key_switch(owner, name, values):
    for frame, value in values.items():
        owner[name] = value
        owner.keyframe_insert(f'["{name}"]', frame=frame)


def moves_skin(rig, control):
    bpy.context.scene.frame_set(12)
    before = skin_points(skin_of(rig))
    rig.pose.bones[control].location.x += 0.1 / rig.scale.x
    return apart(skin_points(skin_of(rig)), before) > 0.03


def check_controls(scene, rig, wanted, control):
    state, off, animated = rig_state(rig), switched_off(rig), skin_frames(rig)
    own = {at: [c.evaluate(f) for f in range(1, 5)] for at, c in active_curves(rig).items()}
    report = bake_both_ways(rig)
    assert report.fallbacks == report.warnings == []
    assert switched_off(rig) == off
    assert keyed_bones(rig) >= wanted
    assert "root" not in keyed_bones(rig)
    for address, curve in active_curves(rig).items():
        values = [curve.evaluate(frame) for frame in range(1, 17)]
        assert address not in own or values[:4] == own[address], address
        assert "rotation" not in address[0] or np.abs(np.diff(values)).max() < 0.8, address
    assert api.bake_status(scene) == "BAKED"
    assert api.clear_bake(scene) == []
    assert rig_state(rig) == state
    assert apart(skin_frames(rig), animated) == 0
    api.bake(scene)
    api.finalize(scene)
    assert moves_skin(rig, control)


@pytest.mark.parametrize(
    "options",
    [{}, {"poles": False}, {"straight": True}, {"scale": 0.01, "turn": (1.57, 0, 0), "rolled": 1}],
    ids=["poles", "no poles", "straight", "imported"],
)
def test_a_hand_made_ik_rig_is_baked_to_its_controls(scene, options):
    rig = falling(ik_person(**options), ["cog", "chest", "goal_arm_L"])
    check_controls(scene, rig, {"cog", *(f"goal_{limb}" for limb in LIMBS)}, "goal_leg_R")


def test_a_keyed_switch_gets_keys_on_both_chains(scene):
    rig = falling(ik_person(switch=True), ["cog", "fk_forearm.L"])
    rig["leg_R"] = 1.0
    key_switch(rig, "arm_L", {7: 0.0, 12: 1.0})
    rig.update_tag()
    scene.frame_set(1)
    check_controls(scene, rig, {"goal_arm_L", "fk_upper_arm.L", "fk_thigh.R"}, "fk_thigh.R")
    assert keyed_bones(rig).isdisjoint({"goal_leg_R", "fk_thigh.L", "thigh.R"})


@pytest.mark.generates_rigify
def test_rigify_is_baked_to_its_controls_in_whichever_mode_each_limb_is(scene):
    rig = falling(rigify_human(), ["chest", "hips", "hand_ik.R", "foot_heel_ik.L"])
    bones = rig.pose.bones
    bones["upper_arm_parent.L"]["IK_FK"], bones["thigh_parent.L"]["pole_vector"] = 1.0, True
    key_switch(bones["thigh_parent.R"], "IK_FK", {7: 0.0, 12: 1.0})
    rig.update_tag()
    scene.frame_set(1)
    wanted = "torso head upper_arm_fk.L hand_ik.R thigh_ik_target.L foot_ik.R thigh_fk.R"
    check_controls(scene, rig, set(wanted.split()), "hand_ik.R")
    assert not any(name.startswith(("DEF", "ORG", "MCH")) for name in keyed_bones(rig))


def test_a_rig_with_no_controls_gets_the_same_keys_either_way(scene):
    rig = falling(humanoid("mixamo"), ["mixamorig:Spine"])
    assert api.bake(scene).fallbacks == []
    keys, rig.tumble.ragdoll.bake_to = keys_of(rig), "BONES"
    api.bake(scene)
    assert keys_of(rig) == keys


@pytest.mark.parametrize("leader", ["an empty", "a body"])
def test_only_a_limb_that_no_control_can_lead_falls_back_to_its_bones(scene, leader):
    rig = falling(ik_person())
    held = empty() if leader == "an empty" else add(location=(3, 0, 2))
    constrain(rig.pose.bones["hand.L"], "COPY_ROTATION", held)
    scene.frame_set(1)
    state = rig_state(rig)
    report = bake_both_ways(rig)
    (fallback,) = report.fallbacks
    assert fallback[:2] == ("Rig", ("upper_arm.L", "forearm.L", "hand.L"))
    assert '"hand.L"' in fallback.reason
    assert report.warnings[-1] == fallback.text
    assert scene.tumble.output.report.rows[-1].reason == fallback.reason
    assert switched_off(rig) == {"forearm.L", "hand.L"}
    api.clear_bake(scene)
    assert rig_state(rig) == state


def test_a_rig_that_only_empties_lead_is_reported(scene):
    rig = falling(humanoid())
    constrain(rig.pose.bones["forearm.L"], "IK", empty(location=(0.6, -0.2, 1.4)), chain_count=2)
    report = api.bake(scene)
    assert "other objects" in report_lines(report, 1.0)[-1]


def test_reduced_keys_keep_the_skin_near(scene):
    scene.tumble.output.use_reduction = True
    bake_both_ways(falling(ik_person()))


@pytest.mark.parametrize("bake_to", ["AUTO", "BONES"])
def test_a_layer_blends_the_bake_with_the_animation(scene, tmp_path, bake_to):
    rig = falling(ik_person(), ["cog", "chest"])
    rig.pose.bones["goal_arm_L"].location.z = 0.1  # Posed, with no key.
    settings = configure(rig.tumble.ragdoll, bake_to=bake_to)
    state, animated, count = rig_state(rig), skin_frames(rig), len(bpy.data.actions)
    api.bake(scene)
    simulated, settings.use_layer = skin_frames(rig), True
    api.bake(scene)
    assert apart(skin_frames(rig), simulated) < 1e-4

    def check_blend(rig):
        shown = skin_frames(rig)
        assert apart(shown[:10], simulated[:10]) < 1e-4
        assert min(apart(shown[11], each[11]) for each in (animated, simulated)) > 0.05
        assert apart(shown[13:], animated[13:]) < 1e-4

    for frame, weight in {10: 1, 14: 0}.items():
        configure(layer_strip(rig), influence=weight).keyframe_insert("influence", frame=frame)
    check_blend(rig)
    assert api.bake_status(scene) == "BAKED"
    scene = reload(tmp_path)
    rig = scene.objects["Rig"]
    assert api.check(scene) == []
    assert api.bake(scene).warnings == []
    check_blend(rig)
    assert api.clear_bake(scene) == []
    assert rig_state(rig)[:2] == state[:2]
    assert (len(rig.animation_data.nla_tracks), len(bpy.data.actions)) == (0, count)
    api.bake(scene)
    for frame, weight in {10: 1, 14: 0}.items():
        configure(layer_strip(rig), influence=weight).keyframe_insert("influence", frame=frame)
    api.finalize(scene)
    check_blend(rig)
