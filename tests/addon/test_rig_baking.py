"""Keys must put every bone of any rig where the simulation did, and keep the skin whole."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rig_builder import humanoid, skin_of
from rigger import (
    add_bones,
    animate,
    assert_same_poses,
    connect,
    constrain,
    degrees_apart,
    make_parts,
    person,
    rig_state,
)
from scene_builder import bake_spin, configure, empty, key, keys_of, play, reload, shot, skin_points
from tumble.addon import api


def awkward(rig):
    """Every way that Blender has of making a bone's keys mean something else."""
    bones = rig.pose.bones
    connect(rig, "spine", "spine2", "chest", "neck", "head", "forearm.L", "hand.L", "shin.R")
    for name in ("head", "neck", "toe.L", "upper_arm.R"):
        bones[name].bone.use_inherit_rotation = False
    for name in ("pelvis", "clavicle.L", "thigh.R"):
        bones[name].bone.use_local_location = False
    modes = ("NONE", "ALIGNED", "AVERAGE", "FIX_SHEAR", "NONE_LEGACY")
    for name, mode in zip(("shin.L", "foot.L", "forearm.R", "hand.R", "chest"), modes, strict=True):
        bones[name].bone.inherit_scale = mode
    for bone, mode in zip(bones, ["XYZ", "AXIS_ANGLE", "ZXY", "QUATERNION"] * 9, strict=False):
        bone.rotation_mode = mode
    animate(rig)
    key(bones["spine2"], "scale", {1: (1, 1, 1), 12: (1.2, 1.2, 1.2)})
    key(bones["thigh.L"], "scale", {1: (1, 1, 1), 12: (0.8, 0.8, 0.8)})
    key(bones["thigh.R"], "location", {1: (0, 0, 0), 12: (0.03 / rig.scale.x, 0, 0)})
    goal = empty()
    key(goal, "location", {1: (0.5, -0.2, 1.3), 12: (0.4, -0.3, 1.5)})
    constrain(bones["forearm.L"], "IK", goal, chain_count=3)
    constrain(bones["hand.R"], "COPY_ROTATION", goal, influence=0.5)
    return rig


@pytest.fixture(autouse=True)
def short(scene):
    scene.frame_end = 12


@pytest.mark.parametrize("scale", [1, 0.01])
def test_at_full_follow_every_bone_is_the_animation(scene, scale):
    rig = awkward(person(scale=scale, turn=(1.57, 0, 0.3), rolled=True))
    rig.parent = empty(rotation_euler=(0, 0, 1))
    key(rig, "location", {1: (0, 0, 0), 12: (1, 0, 0.2)})
    rig.tumble.ragdoll.follow = 1
    animated = play(*rig.pose.bones)
    api.bake(scene)
    assert_same_poses(play(*rig.pose.bones), animated)


def test_every_bone_goes_along_with_the_simulation(scene):
    rig = awkward(person(rolled=True))
    rig.tumble.ragdoll.follow = 1
    bones = [bone for bone in rig.pose.bones if bone.name != "root"]
    animated = play(*bones)
    move = bake_spin(together=True, led=True)["Rig/pelvis"]
    assert_same_poses(play(*bones), move[:, None] @ animated)


def test_a_limp_body_ignores_its_clip_but_toes_may_play_on(scene):
    rig = awkward(person())
    rig.pose.bones["foot.R"].tumble.use_relax = False
    bones, names = rig.pose.bones, rig.pose.bones.keys()
    body = [names.index(name) for name in names if not name.startswith(("root", "toe"))]
    animated = play(*bones)
    assert all(limb.anchors is None for limb in shot().rigs[0].limbs)
    assert all(each.motion is None for each in shot().bodies)
    move = bake_spin(together=True)["Rig/pelvis"]
    played = play(*bones)
    assert_same_poses(played[:, body], move[:, None] @ animated[:1, body])
    foot, toe = names.index("foot.R"), names.index("toe.R")
    before, after = (np.linalg.inv(each[:, foot]) @ each[:, toe] for each in (animated, played))
    assert degrees_apart(before[0], before[-1]) > 5
    assert_same_poses(after, before)


def test_the_skin_stays_whole_and_never_pops_through_a_release_and_a_recovery(scene):
    scene.frame_end = 30
    rig = person()
    animate(rig)
    scene.gravity.z, rig.tumble.ragdoll.align_recovery = -4, False
    key(rig.tumble.ragdoll, "follow", {4: 1, 6: 0, 16: 0, 28: 1})
    bones, names = rig.pose.bones, rig.pose.bones.keys()
    animated = play(*bones)
    anchors = [limb.anchors for limb in shot().rigs[0].limbs if limb.anchors is not None]
    assert len(anchors) == 4  # The chest, the head and the arms have a bone above that is no part.
    for path in anchors:
        assert not np.ptp(path[5:16], axis=0).max() > 1e-6
    api.bake(scene)
    played = play(*bones)
    assert_same_poses(played[[0, 3, 27, 29]], animated[[0, 3, 27, 29]])
    assert played[15, names.index("head"), 2, 3] < 1.2
    for bone in bones[2:]:
        pair = [names.index(bone.parent.name), names.index(bone.name)]
        local = np.linalg.inv(played[:, pair[0]]) @ played[:, pair[1]]
        assert np.ptp(local[:, :3, 3], axis=0).max() < 1e-4, bone.name
        if not bone.tumble.body.enabled:
            assert degrees_apart(local[1:], local[:-1]).max() < 3, bone.name


def test_an_arm_hangs_from_a_body_that_stays_animated(scene):
    rig = humanoid(skin=False)
    make_parts(rig, ["forearm.L", "hand.L"], free=False)
    animate(rig)
    connect(rig, "forearm.L", "hand.L")
    goal = empty(location=(0.5, -0.3, 1.4))
    constrain(rig.pose.bones["hand.L"], "IK", goal, chain_count=3)
    others = [bone for bone in rig.pose.bones if not bone.tumble.body.enabled]
    animated, hand = play(*others), play(rig.pose.bones["hand.L"])
    (scenery,) = [body for body in shot().bodies if body.body is None]
    assert (scenery.name, scenery.collider) == ("Rig/upper_arm.L", None)
    assert not any(limb.bears_weight for limb in shot().rigs[0].limbs)
    assert api.bake(scene).warnings == []
    assert_same_poses(play(*others), animated)
    assert play(rig.pose.bones["hand.L"])[:, 0, 2, 3].min() < hand[:, 0, 2, 3].min() - 0.1


def test_a_twist_bone_works_on_the_simulated_hand(scene):
    rig = person()
    add_bones(rig, twist=("forearm.L", (0.63, 0, 1.45), (0.76, 0, 1.45)))
    twist, hand = rig.pose.bones["twist"], rig.pose.bones["hand.L"]
    constrain(twist, "COPY_ROTATION", rig, subtarget="hand.L")
    bake_spin()
    played = play(twist, hand, hand.parent)
    assert degrees_apart(played[:, 0], played[:, 1]).max() < 0.1
    heads = (np.linalg.inv(played[:, 2]) @ played[:, 0])[:, :3, 3]
    assert np.ptp(heads, axis=0).max() < 1e-5


def test_a_flat_skeleton_that_copies_its_controls_is_carried_by_the_right_parts(scene):
    rig = person()
    controls = {
        f"c_{bone.name}": (
            bone.parent and f"c_{bone.parent.name}",
            bone.head_local.copy(),
            bone.tail_local.copy(),
        )
        for bone in rig.data.bones
    }
    add_bones(rig, deform=False, **controls)
    names = [name[2:] for name in controls]
    for name in names:
        bone = rig.pose.bones[name]
        above = [each.name for each in bone.parent_recursive if each.tumble.body.enabled]
        bone.tumble.joint.parent = above[0] if above else ""
        constrain(bone, "COPY_TRANSFORMS", rig, subtarget=f"c_{name}")
    bpy.ops.object.mode_set(mode="EDIT")
    for name in names[1:]:
        rig.data.edit_bones[name].parent = rig.data.edit_bones["root"]
    bpy.ops.object.mode_set(mode="OBJECT")
    bake_spin()
    for pair in (("foot.L", "toe.L"), ("chest", "clavicle.R"), ("spine", "spine2")):
        played = play(*(rig.pose.bones[name] for name in pair))
        local = np.linalg.inv(played[:, 0]) @ played[:, 1]
        if pair[0] == "spine":  # It shares the chest's bend.
            local[:, :3, :3] = np.eye(3)
        assert_same_poses(local, np.broadcast_to(local[0], local.shape))


def test_a_bendy_bones_handles_go_with_it(scene):
    rig = person(skin=True)
    ends = {
        "start": ("root", (0, 0.02, 1.18), (0, 0.1, 1.25)),
        "end": ("root", (0, 0, 1.33), (0.1, 0, 1.4)),
    }
    add_bones(rig, deform=False, **ends)
    for side in ends:
        setattr(rig.data.bones["spine2"], f"bbone_handle_type_{side}", "TANGENT")
        setattr(rig.data.bones["spine2"], f"bbone_custom_handle_{side}", rig.data.bones[side])
    rig.data.bones["spine2"].bbone_segments = 6
    animate(rig, ends, reach=0.5)
    first = skin_points(skin_of(rig))
    move = bake_spin(together=True)["Rig/pelvis"][-1]
    scene.frame_set(12)
    assert_allclose(skin_points(skin_of(rig)), first @ move[:3, :3].T + move[:3, 3], atol=1e-4)


def test_a_bone_that_is_scaled_to_nothing_stays_hidden(scene):
    rig = person()
    toe = rig.pose.bones["toe.L"]
    toe.bone.use_inherit_rotation = False
    key(toe, "scale", {1: (0, 0, 0), 4: (1, 1, 1), 8: (0, 0, 0)})
    bake_spin()
    played = play(toe)[:, 0]
    assert np.isfinite(played).all()
    assert_allclose(np.linalg.det(played[[0, 3, 11]]), (0, 1, 0), atol=1e-4)


def test_bones_above_the_root_part_go_with_it_when_they_must(scene):
    rig = person()
    add_bones(rig, hip=("root", (0, 0, 0.9), (0, 0, 0.95)))
    bpy.ops.object.mode_set(mode="EDIT")
    for name in ("pelvis", "spine"):
        rig.data.edit_bones[name].parent = rig.data.edit_bones["hip"]
    bpy.ops.object.mode_set(mode="OBJECT")
    bones = rig.pose.bones
    bones["spine"].tumble.body.enabled = False
    bones["chest"].tumble.joint.parent = "pelvis"
    body = [bone for bone in bones if bone.name != "root"]
    first, root = play(*body)[:1], play(bones["root"])
    move = bake_spin(together=True)["Rig/pelvis"]
    assert_same_poses(play(*body), move[:, None] @ first)
    assert_same_poses(play(bones["root"]), root)


@pytest.mark.parametrize("switch", ["keys", "nla", "driver"])
def test_a_constraint_that_is_switched_on_later_cannot_override_the_bake(scene, switch):
    rig = person()
    head = rig.pose.bones["head"]
    constraint = constrain(head, "COPY_ROTATION", empty(rotation_euler=(1, 0, 1)))
    if switch == "driver":
        constraint.driver_add("mute").driver.expression = "frame < 6"
    else:
        key(constraint, "enabled", {1: False, 6: True, 12: True})
    if switch == "nla":
        rig.animation_data.nla_tracks.new().strips.new("Look", 1, rig.animation_data.action)
        rig.animation_data.action = None
    animated, state = play(head), rig_state(rig)
    move = bake_spin(together=True)["Rig/pelvis"]
    assert_same_poses(play(head), move[:, None] @ animated[:1])
    api.clear_bake(scene)
    assert_same_poses(play(head), animated)
    assert rig_state(rig) == state


def test_a_clip_layered_over_the_nla_is_matched_and_left_untouched(scene):
    rig = person()
    animate(rig)
    animation = rig.animation_data
    animation.nla_tracks.new().strips.new("Clip", 1, animation.action)
    animation.action = None
    animate(rig, seed=5)
    configure(animation, action_blend_type="COMBINE", action_influence=0.5)
    rig.tumble.ragdoll.follow = 1
    animated, state = play(*rig.pose.bones), rig_state(rig)
    api.bake(scene)
    assert_same_poses(play(*rig.pose.bones), animated)
    api.clear_bake(scene)
    assert rig_state(rig) == state


def test_baking_again_cancelling_and_clearing_lose_nothing(scene):
    scene.frame_end = 6
    rig = awkward(person())
    key(rig.pose.bones["head"].tumble.body, "impulse", {3: (1, 0, 0)})
    scene.frame_set(1)
    state = rig_state(rig)
    api.bake(scene)
    first = keys_of(rig)
    with pytest.raises(ZeroDivisionError):
        api.bake(scene, progress=lambda done, total: 1 / 0)
    assert keys_of(rig) == first
    api.bake(scene)
    assert keys_of(rig) == first
    api.clear_bake(scene)
    assert rig_state(rig) == state


def test_a_copy_of_a_baked_rig_shares_its_data_and_clip_but_falls_by_itself(scene):
    rig = person()
    animate(rig)
    clip, keys = rig.animation_data.action, keys_of(rig)
    api.bake(scene)
    twin = configure(rig.copy(), location=(3, 0, 0))
    scene.collection.objects.link(twin)
    twin.tumble.ragdoll.follow = 1
    api.bake(scene)
    heads = play(rig.pose.bones["head"], twin.pose.bones["head"])
    assert heads[-1, 0, 2, 3] < 1
    api.clear_bake(scene)
    assert_same_poses(heads[:, 1:], play(twin.pose.bones["head"]))
    assert rig.animation_data.action == twin.animation_data.action == clip
    assert keys_of(rig) == keys


def test_an_override_keeps_its_bake_through_saving_and_clears(scene, tmp_path):
    rig = awkward(person())
    head = rig.pose.bones["head"]
    head.driver_add("location", 0).driver.expression = "0"
    rig.pose.bones["thigh.L"].driver_add("location", 0).driver.expression = "frame / 100"
    constrain(head, "COPY_ROTATION", empty()).driver_add("mute").driver.expression = "frame < 6"
    library = str(tmp_path / "library.blend")
    bpy.data.libraries.write(library, {rig})
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = configure(bpy.context.scene, frame_end=12)
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.objects = ["Rig"]
    rig = wanted.objects[0].override_create(remap_local_usages=True)
    scene.collection.objects.link(rig)
    rig.override_library.is_system_override = False
    rig.pose.bones["hand.L"].tumble.body.mass = 3
    animated = play(*rig.pose.bones)
    api.bake(scene)
    baked = play(*rig.pose.bones)
    scene = reload(tmp_path)
    rig = scene.objects["Rig"]
    assert rig.pose.bones["hand.L"].tumble.body.mass == 3
    assert_same_poses(play(*rig.pose.bones), baked)
    api.clear_bake(scene)
    assert_same_poses(play(*rig.pose.bones), animated)
