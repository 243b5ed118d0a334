"""Necks and spines that share a bend, and fingers that relax with their limb."""

import math
from dataclasses import replace

import numpy as np
import pytest
from mathutils import Quaternion
from numpy.testing import assert_allclose

import rig_builder as rigs
from rigger import (
    add_bones,
    animate,
    assert_same_poses,
    connect,
    constrain,
    degrees_apart,
    rig_state,
)
from scene_builder import add, configure, floor, joint, key, play, shot, skin_points, world
from tumble.addon import api
from tumble.addon.bake.pipeline import write_bake
from tumble.addon.bake.scene_check import read_scene
from tumble.solver import State, simulate

IMPORTED = {"scale": 0.01, "turn": (math.pi / 2, 0, 0), "rolled": True, "astray": True}
FINGERS = ["index1.L", "index2.L"]
EXTRAS = [
    rigs.Bone("index1.L", "hand.L", (0.85, 0, 1.45), (0.89, 0, 1.45)),
    rigs.Bone("index2.L", "index1.L", (0.89, 0, 1.45), (0.93, 0, 1.45)),
    rigs.Bone("jaw", "head", (0, -0.02, 1.64), (0, -0.08, 1.6)),
    rigs.Bone("slider", "head", (0.2, 0, 1.7), (0.2, 0, 1.75)),
    rigs.Bone("forearm_twist.L", "forearm.L", (0.63, 0, 1.45), (0.76, 0, 1.45)),
]


def figure(bones=None, **options):
    rig = rigs.build(bones or [*rigs.human_bones(), *EXTRAS], **{"skin": False} | options)
    api.fit_ragdoll(rig)
    return rig


def locals_of(rig, *names):
    """(frames, bones, 4, 4): each against its parent, from the rest pose."""
    bones = [rig.pose.bones[name] for name in names]
    rests = [bone.bone.matrix_local.inverted() @ bone.parent.bone.matrix_local for bone in bones]
    return np.array(rests) @ np.linalg.inv(play(*(each.parent for each in bones))) @ play(*bones)


def bends(rig, *names):
    return degrees_apart(locals_of(rig, *names), np.eye(4))


def bow(scene, rig, names, gravity):
    """Everything above the pelvis sags. Returns how far each part's head is from the solver's."""
    scene.frame_end, scene.gravity = 24, gravity
    configure(rig.pose.bones[names["pelvis"]].tumble, use_follow=True, follow=1)
    builder = read_scene(scene)
    write_bake(scene, builder, recording := simulate(builder.shot))
    played = play(*(node.owner for node in builder.simulated))[..., :3, 3]
    bodies = [builder.indices[node] for node in builder.simulated]
    gaps = np.linalg.norm(played - recording.positions[:, bodies], axis=-1).max(0)
    return {node.bone: gap for node, gap in zip(builder.simulated, gaps, strict=True)}


@pytest.mark.parametrize("gravity", [(0, -7, -7), (9, 0, -3)])
@pytest.mark.parametrize(
    ("convention", "options"), [("plain", {}), ("mixamo", IMPORTED), ("anonymous", {})]
)
def test_a_neck_and_a_back_curve_and_the_parts_keep_their_places(
    scene, convention, options, gravity
):
    rig, names = figure(rigs.human_bones(convention), **options), rigs.names(convention)
    if not options:
        connect(rig, *(names[role] for role in rigs.TRUNK[1:]))
    gaps = bow(scene, rig, names, gravity)
    roles = "spine2", "chest", "neck", "head", "clavicle_l"
    middle, chest, neck, head, collar = bends(rig, *(names[role] for role in roles))[-1]
    assert neck + head > 35
    assert neck == pytest.approx(head, abs=1)
    assert 0.7 * chest < middle < 1.5 * chest > 8
    assert collar < 0.01
    assert gaps.pop(names["head"]) < 0.1 * 0.08  # A tenth of the neck.
    assert max(gaps.values()) < 0.001
    shifts = locals_of(rig, *(names[role] for role in rigs.TRUNK[1:]))[..., :3, 3]
    assert np.abs(shifts).max() * rig.scale.x < 1e-5


def test_a_back_that_is_curved_at_rest_straightens_without_a_jump(scene):
    bones = [
        replace(each, head=(0, 0.012, each.head[2])) if each.name == "spine2" else each
        for each in rigs.human_bones()
    ]
    rig = figure(bones)
    scene.render.fps = 60
    gaps = bow(scene, rig, rigs.names(), (0, 9, 0))
    middle, chest = bends(rig, "spine2", "chest").T
    assert (middle + chest).max() > 10
    assert np.abs(np.diff(middle)).max() < np.abs(np.diff(middle + chest)).max() * 1.2
    assert gaps["chest"] < 0.002


def test_collar_bones_that_hang_from_the_neck_stay_with_the_chest(scene):
    bones = [replace(b, parent="neck") if "clav" in b.name else b for b in rigs.human_bones()]
    gaps = bow(scene, rig := figure(bones), rigs.names(), (9, 0, 0))
    assert bends(rig, "neck")[-1] > 15
    assert max(gaps["hand.L"], gaps["hand.R"]) < 0.001


def test_a_bendy_neck_does_not_bend_the_chests_skin_out_of_its_shape(scene):
    bones = [replace(b, parent="nape") if b.name == "head" else b for b in rigs.human_bones()]
    bones.insert(6, rigs.Bone("nape", "neck", (0, 0, 1.54), (0, 0, 1.58)))
    rig = figure([replace(b, tail=(0, 0, 1.54)) if b.name == "neck" else b for b in bones])
    skin = rigs.add_skin(rig, [each for each in bones if each.name == "chest"])
    connect(rig, "neck", "nape", "head")
    for name in ("chest", "neck", "nape"):
        rig.data.bones[name].bbone_segments = 8
    scene.frame_end, scene.gravity, rig.tumble.ragdoll.follow = 24, (0, -9, 0), 1
    configure(rig.pose.bones["head"].tumble, use_follow=True)
    resting = skin_points(skin)
    api.bake(scene)
    assert bends(rig, "nape")[-1] > 40
    scene.frame_set(24)
    assert np.abs(skin_points(skin) - resting).max() < 0.001


def test_a_head_turns_half_on_its_neck(scene):
    rig = figure()
    scene.frame_end, rig.tumble.ragdoll.follow, scene.use_gravity = 12, 1, False
    configure(rig.pose.bones["head"].tumble, use_follow=True).body.torque = (0, 0, 3)
    api.bake(scene)
    assert_allclose(bends(rig, "spine2", "neck", "head")[-1], (0, 35, 35), atol=1)


def test_a_figure_that_follows_closely_has_its_joints_where_its_animation_does(scene):
    rig = figure()
    scene.frame_end, scene.use_gravity = 30, False
    animate(rig, ["spine2", "chest", "neck", "head"], reach=0.2)
    configure(rig.tumble.ragdoll, follow=0.9)
    taken = shot()
    limb = next(each for each in taken.rigs[0].limbs if taken.bodies[each.body].name == "Rig/head")
    chest, head = play(rig.pose.bones["chest"], rig.pose.bones["head"]).swapaxes(0, 1)
    pivot = np.linalg.inv(chest) @ head @ (*taken.joints[limb.joint].anchor_b, 1)
    assert_allclose(limb.anchors, pivot[:, :3], atol=1e-5)


def dancer(scene, **options):
    """Its fingers, jaw and slider move throughout, from a fist."""
    scene.frame_end, rig = 40, figure(**options)
    rig.data.bones["slider"].use_deform = False
    for name in (*FINGERS, "jaw", "slider", "toe.L"):
        turns = {frame: Quaternion((1, 0, 0), 0.6 + frame % 3 / 5) for frame in range(1, 42, 4)}
        key(rig.pose.bones[name], "rotation_quaternion", turns)
    key(rig.tumble.ragdoll, "follow", {10: 1, 11: 0})
    floor()
    return rig


@pytest.mark.parametrize("options", [{}, IMPORTED])
def test_fingers_and_toes_open_a_face_stops_and_a_slider_plays_on(scene, options):
    rig, names = dancer(scene, **options), (*FINGERS, "toe.L", "jaw", "slider")
    animated, state = bends(rig, *names), rig_state(rig)
    api.bake(scene)
    baked = bends(rig, *names)
    assert_allclose(baked[:10], animated[:10], atol=0.1)
    assert -8 < np.diff(baked[9:, :3], axis=0).min() < np.diff(baked[9:, :3], axis=0).max() < 0.01
    assert baked[21:, :3].max() < 0.01
    assert_allclose(baked[10:, 3], animated[9, 3], atol=0.1)
    assert_allclose(baked[:, 4], animated[:, 4], atol=0.1)
    api.clear_bake(scene)
    assert rig_state(rig) == state


@pytest.mark.parametrize("cause", ["strength", "switch"])
def test_they_play_on_with_strength_or_when_told_to(scene, cause):
    rig = dancer(scene)
    hand = rig.pose.bones["hand.L"].tumble
    configure(hand, use_strength=cause == "strength", strength=0.2, use_relax=cause != "switch")
    animated = locals_of(rig, *FINGERS)
    api.bake(scene)
    assert_same_poses(locals_of(rig, *FINGERS), animated)
    assert bends(rig, "toe.L")[-1] < 0.01


def test_they_take_up_their_animation_again(scene):
    rig = dancer(scene)
    key(rig.tumble.ragdoll, "follow", {25: 0, 35: 1})
    animated = bends(rig, *FINGERS)
    api.bake(scene)
    baked = bends(rig, *FINGERS)
    assert baked[23].max() < 0.01
    assert np.abs(np.diff(baked, axis=0)).max() < 15
    assert_allclose(baked[34:], animated[34:], atol=0.1)


def test_a_hit_lets_them_go(scene):
    rig = dancer(scene)
    key(rig.tumble.ragdoll, "follow", {10: 1, 11: 1})
    key(configure(rig.tumble.ragdoll, release_on_hit=True), "impulse", {12: (0, 200, 0)})
    api.bake(scene)
    baked = bends(rig, *FINGERS)
    assert baked[:11].min() > 30
    assert baked[26:].max() < 0.01


def test_after_a_hit_the_collar_bones_clip_does_not_keep_it_awake(scene):
    rig = dancer(scene)
    scene.frame_end = 120
    shrugs = {frame: (0.3 * (frame % 12 > 5), 0, 0) for frame in range(1, 121, 6)}
    key(configure(rig.pose.bones["clavicle.L"], rotation_mode="XYZ"), "rotation_euler", shrugs)
    key(configure(rig.tumble.ragdoll, release_on_hit=True, follow=1), "impulse", {12: (0, 200, 0)})
    played = shot()
    assert any(limb.anchors is not None for limb in played.rigs[0].limbs)
    assert simulate(played).states[-1, played.rigs[0].limbs[0].body] == State.ASLEEP


@pytest.mark.parametrize("held", ["prop", "joint", "pin"])
def test_a_hand_that_holds_something_keeps_its_grip(scene, held):
    rig = dancer(scene)
    hand = rig.pose.bones["hand.L"]
    if held == "prop":
        sword = add(body="NONE", scale=(0.02, 0.4, 0.02))
        configure(sword, parent=rig, parent_type="BONE", parent_bone=hand.name)
    elif held == "joint":
        joint("BALL", None, rig, hand.head, bone_b=hand.name)
    else:
        hand.tumble.pin = 1
    animated = bends(rig, *FINGERS)
    api.bake(scene)
    assert np.abs(bends(rig, *FINGERS)[10:] - animated[9]).max() < 0.1


@pytest.mark.parametrize(("follow", "left"), [(0, 1), (1, 0)])
def test_a_posed_fist_opens_only_if_the_figure_goes_limp(scene, follow, left):
    scene.frame_end, rig = 20, figure()
    rig.pose.bones["index1.L"].rotation_quaternion = Quaternion((1, 0, 0), 1)
    key(rig.tumble.ragdoll, "follow", {2: follow, 3: 0})
    api.bake(scene)
    assert_allclose(np.radians(bends(rig, "index1.L")[[0, -1], 0]), (1, left), atol=1e-3)


def test_a_twist_bone_goes_on_reading_its_hand(scene):
    rig = dancer(scene)
    twist = rig.pose.bones["forearm_twist.L"]
    spaces = {"target_space": "LOCAL", "owner_space": "LOCAL", "influence": 0.5}
    constrain(twist, "COPY_ROTATION", rig, subtarget="hand.L", **spaces)
    animate(rig, ["hand.L"])
    api.bake(scene)
    half, whole = bends(rig, twist.name, "hand.L").T
    assert whole.max() > 10
    assert_allclose(2 * half, whole, atol=1)


def test_a_finger_that_copies_its_controls_relaxes_to_its_tip(scene):
    rig = dancer(scene)
    points = [(x, 0, 1.5) for x in (0.85, 0.89, 0.93)]
    controls = {"c1": ("hand.L", *points[:2]), "c2": ("c1", *points[1:])}
    add_bones(rig, deform=False, **controls)
    for name, control in zip(FINGERS, controls, strict=True):
        constrain(rig.pose.bones[name], "COPY_ROTATION", rig, subtarget=control)
    animate(rig, ["c1"], reach=0.8)
    rig.tumble.ragdoll.bake_to = "BONES"
    api.bake(scene)
    baked = bends(rig, *FINGERS)
    assert baked[0, 0] > 20
    assert baked[21:].max() < 0.01


def test_live_shows_what_the_bake_will(scene):
    rig = dancer(scene)
    bones = [rig.pose.bones[name] for name in ("index2.L", "neck", "spine2")]
    api.start_live(scene)
    api.wait_for_live(scene)
    scene.frame_set(30)
    shown = np.array([world(bone) for bone in bones])
    api.stop_live()
    api.bake(scene)
    assert_same_poses(play(*bones)[29], shown)
