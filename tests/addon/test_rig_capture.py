"""What a rig's settings, animation and attachments become in the shot."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rig_builder import activate, chain, humanoid
from rigger import animate, assert_same_poses, connect, make_parts, person
from scene_builder import (
    add,
    bake_spin,
    configure,
    empty,
    joint,
    key,
    play,
    ragdoll,
    shot,
    weight,
    world,
)
from tumble.addon import api
from tumble.solver import Box3, Sphere


@pytest.fixture(autouse=True)
def short(scene):
    scene.frame_end = 12


def limbs_of(taken):
    return {taken.bodies[limb.body].name.split("/")[1]: limb for limb in taken.rigs[0].limbs}


def body_of(taken, bone):
    return taken.bodies[limbs_of(taken)[bone].body]


def hang(obj, bone):
    """Parent an object to a bone, and leave it where it is."""
    bpy.context.view_layer.update()
    place = obj.matrix_world.copy()
    configure(obj, parent=bone.id_data, parent_type="BONE", parent_bone=bone.name)
    obj.matrix_world = place
    return obj


def test_follow_and_strength_are_the_rigs_or_the_bones_however_they_are_animated():
    rig = person()
    head, hand = rig.pose.bones["head"], rig.pose.bones["hand.L"]
    hand.name = 'a "hand"].'
    key(configure(head.tumble, use_follow=True), "follow", {1: 1, 5: 0})
    rig.animation_data.nla_tracks.new().strips.new("Let go", 1, rig.animation_data.action)
    rig.animation_data.action = None
    hand.tumble.use_strength = True
    rig.driver_add(f"{hand.path_from_id()}.tumble.strength").driver.expression = "frame - 3"
    rig.tumble.ragdoll.strength = 0.5
    limbs = limbs_of(shot())
    assert_allclose(limbs["head"].follow[:6], (1, 0.75, 0.5, 0.25, 0, 0))
    assert_allclose(limbs[hand.name].strength[:5], (0, 0, 0, 1, 2))
    assert (limbs["head"].strength, limbs[hand.name].follow) == (0.5, 0)


def test_only_parts_that_use_their_animation_carry_it():
    rig = person()
    animate(rig)
    configure(rig.pose.bones["hand.L"].tumble, use_strength=True, strength=1)
    assert {body.name for body in shot().bodies if body.motion} == {"Rig/hand.L", "Rig/forearm.L"}


@pytest.mark.parametrize("options", [{}, {"scale": 0.01, "turn": (np.pi / 2, 0, 0)}])
def test_legs_bear_weight_however_the_figure_starts(options):
    rig = person(arm_drop=1.4, **options)
    rig.rotation_euler = (2, 1, 0)
    bearers = {name for name, limb in limbs_of(shot()).items() if limb.bears_weight}
    assert bearers == {f"{limb}.{side}" for limb in ("thigh", "shin", "foot") for side in "LR"}


def test_only_overlaps_of_the_rest_pose_are_ignored():
    rig = person()
    for side in "LR":
        rig.pose.bones[f"thigh.{side}"].tumble.collider.radius = 0.105
    configure(rig.pose.bones["forearm.L"], rotation_mode="XYZ", location=(0, -0.55, 0))
    taken = shot()
    pairs = [{taken.bodies[index].name for index in pair} for pair in taken.ignored_pairs]
    assert pairs == [{"Rig/thigh.L", "Rig/thigh.R"}]


def test_shapes_turn_and_scale_with_the_armature():
    rig = person(scale=0.01)
    bones = rig.pose.bones
    configure(bones["head"].tumble.collider, shape="SPHERE", radius=10)
    configure(bones["chest"].tumble.collider, shape="BOX", size=(20, 40, 10), rotation=(0, 0, 1))
    head, chest = (body_of(shot(), name).collider for name in ("head", "chest"))
    assert (type(head.shape), type(chest.shape)) == (Sphere, Box3)
    assert_allclose([head.shape.radius, *chest.shape.half], (0.1, 0.1, 0.2, 0.05), atol=1e-6)
    assert_allclose(np.abs(chest.rotation), (np.cos(0.5), 0, 0, np.sin(0.5)), atol=1e-6)


def test_velocity_a_blast_and_a_punch_add_up_to_the_momentum(scene):
    scene.use_gravity = False
    rig = make_parts(chain(3, skin=False), ["link0", "link1", "link2"])
    bones = list(rig.pose.bones)
    bones[0].tumble.body.mass = 6
    rig.tumble.ragdoll.velocity = (0, 0, 1)
    key(rig.tumble.ragdoll, "impulse", {2: (20, 0, 0)})
    key(bones[2].tumble.body, "impulse", {4: (0, 5, 0)})
    api.bake(scene)
    middles = (play(*bones) @ (0, 0.1, 0, 1))[..., :3]
    momenta = np.diff(np.tensordot(middles, (6, 2, 2), (1, 0)), axis=0) * scene.render.fps
    assert_allclose(momenta[[0, 2, 10]], [(0, 0, 10), (20, 0, 10), (20, 5, 10)], atol=0.05)


def test_a_part_on_a_bone_adds_its_mass_and_a_passive_object_does_not():
    rig = person()
    sword = hang(weight(6, location=(0.3, 0, 1.45), scale=(0.1,) * 3), rig.pose.bones["clavicle.L"])
    sword.tumble.body.type = "PASSIVE"
    bare = body_of(shot(), "chest")
    assert (len(bare.collider.shape.parts), bare.body.mass) == (2, 2)
    sword.tumble.body.type = "PART"
    armed = body_of(shot(), "chest").body
    place = np.linalg.inv(world(rig.pose.bones["chest"])) @ world(sword)
    assert armed.mass == pytest.approx(8)
    wanted = (2 * bare.body.center_of_mass + 6 * place[:3, 3]) / 8
    assert_allclose(armed.center_of_mass, wanted, atol=1e-5)


def test_an_active_object_under_a_bone_is_keyed_where_it_was_simulated():
    rig = person()
    animate(rig)
    ball = hang(add(location=(1, 0, 1)), rig.pose.bones["toe.L"])
    first = play(ball)[0, 0]
    move = bake_spin()[ball.name]
    assert_same_poses(play(ball)[:, 0], move @ first)


def test_a_hand_holds_a_rail_and_lets_a_sword_go(scene):
    rig = person()
    left, right = rig.pose.bones["hand.L"], rig.pose.bones["hand.R"]
    joint("BALL", None, rig, left.tail)
    sword = weight(1, location=(-0.9, -0.3, 1.45), scale=(0.03, 0.5, 0.03))
    grip = joint("FIXED", rig, sword, (0, 0, 0), bone_a="hand.R")
    key(grip.tumble.joint, "enabled", {1: True, 7: False})
    api.bake(scene)
    played = play(left, right, sword)
    tips = played[:, 0] @ (0, left.length, 0, 1)
    assert np.ptp(tips, axis=0).max() < 0.002
    in_hand = (np.linalg.inv(played[:, 1]) @ played[:, 2])[:, :3, 3]
    assert played[5, 1, 2, 3] < 1.3
    assert np.ptp(in_hand[:6], axis=0).max() < 0.002
    assert np.abs(in_hand[-1] - in_hand[0]).max() > 0.05


@pytest.mark.parametrize("bone", ["hand.L", ""])
def test_an_object_hangs_from_a_bone_of_an_armature_that_is_only_animated(scene, bone):
    rig = humanoid(skin=False)
    animate(rig, reach=0.3)
    hand = rig.pose.bones["hand.L"]
    lamp = add(location=world(hand)[:3] @ (0, 0.1, 0, 1), scale=(0.1,) * 3)
    joint("FIXED", rig, lamp, lamp.location, bone_a=bone)
    api.bake(scene)
    played = play(hand, lamp)
    assert np.ptp(played[:, 1, :3, 3], axis=0).max() > 0.1
    assert np.ptp((np.linalg.inv(played[:, 0]) @ played[:, 1])[:, :3, 3], axis=0).max() < 0.003


def test_a_joint_on_a_bone_that_is_no_part_holds_the_part_that_carries_it():
    joint("BALL", None, person(), bone_b="toe.R")
    taken = shot()
    assert taken.bodies[taken.joints[-1].b].name == "Rig/foot.R"


def test_a_tail_hangs_from_the_body_that_its_armature_rides_on(scene):
    crate = add(location=(-0.6, 0, 2))
    crate.tumble.body.angular_velocity = (0, 0, 2)
    rig = make_parts(chain(2, skin=False), ["link0", "link1"], free=False)
    configure(rig, parent=crate, location=(0.6, 0, -2))
    api.bake(scene)
    played = play(crate, rig.pose.bones["link0"])
    assert played[-1, 0, 2, 3] < 1.2
    taken = shot()
    (holder,) = (each for each in taken.rigs if each.limbs[0].body == taken.joints[0].a)
    assert taken.bodies[holder.parent].name == crate.name
    assert np.ptp((np.linalg.inv(played[:, 0]) @ played[:, 1])[:, :3, 3], axis=0).max() < 1e-4


def test_the_join_button_takes_the_active_bone_or_the_nearest_part():
    rig = ragdoll()
    ball = add(body="NONE", location=(0, 0, 2), scale=(0.2,) * 3)
    rig.children[0].select_set(True)
    bpy.ops.tumble.add_joint()
    made, taken = bpy.context.object, shot()
    assert (made.tumble.joint.a, made.tumble.joint.b) == (ball, rig)
    assert taken.bodies[taken.joints[-1].b].name == "Ragdoll/head"
    activate(rig)
    ball.select_set(True)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="DESELECT")
    rig.data.bones.active = rig.data.bones["shin.L"]
    bpy.ops.tumble.add_joint(type="FIXED")
    made = bpy.context.object.tumble.joint
    assert (made.type, made.a, made.bone_a, made.b) == ("FIXED", rig, "shin.L", ball)
    assert rig.tumble.body.type == "NONE"


@pytest.mark.parametrize(
    ("parent", "message"), [("tail", "not one of its bones"), ("hand.L", "hangs from itself")]
)
def test_a_part_cannot_hang_from_nothing_or_from_itself(scene, parent, message):
    person().pose.bones["upper_arm.L"].tumble.joint.parent = parent
    with pytest.raises(api.SceneError, match=message):
        api.bake(scene)


def test_faults_of_bones_are_named(scene):
    rig = person()
    connect(rig, "hand.L")
    rig.pose.bones["hand.L"].tumble.joint.type = "NONE"
    scene.frame_end = 2
    assert ['"hand.L" of "Rig" is connected' in text for text in api.bake(scene).warnings] == [True]
    holder = configure(empty().tumble.joint, type="BALL", b=rig, bone_b="tail")
    with pytest.raises(api.SceneError, match='"tail", which is not a bone of "Rig"'):
        api.bake(scene)
    holder.bone_b = ""
    rig.pose.bones["head"].tumble.body.force = (np.nan, 0, 0)
    with pytest.raises(api.SceneError, match='bone "head" of "Rig" is not a number'):
        api.bake(scene)
