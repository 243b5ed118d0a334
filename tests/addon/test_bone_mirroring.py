"""Mirrored parts have mirrored colliders and ranges in the world."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Vector
from numpy.testing import assert_allclose

import rig_builder
from joint_angles import frames_after, share_of_cone, swing_and_twist
from scene_builder import configure, play, shot
from tumble.addon import api
from tumble.addon.blender import matrices
from tumble.solver.algebra import rotations

ACROSS = np.diag([-1.0, 1, 1])
ASKEW = {"rolled": True, "astray": True, "turn": (0.4, 1.1, -0.7), "scale": 0.5}


def arms(convention="plain", **options):
    """A rig whose left arm alone is set up, unevenly in every way."""
    rig = rig_builder.humanoid(convention, arm_drop=0.5, bend=0.3, skin=False, **options)
    names = rig_builder.names(convention)
    bones = {role: rig.pose.bones[name] for role, name in names.items()}
    left = [bones[f"{limb}_l"] for limb in ("upper_arm", "forearm", "hand")]
    api.set_ragdoll_parts(rig, [bone.name for bone in left])
    upper, fore, hand = (bone.tumble for bone in left)
    upper.collider.rotation.x += 0.3
    upper.body.center_of_mass = (0.01, 0.02, -0.03)
    leaning = upper.joint.axis + Vector((0.2, 0, 0.1))
    configure(upper.joint, cone_axis=leaning, cone_angle=0.6, lower=-0.1, upper=0.4)
    configure(upper.joint, use_ellipse=True, side_angle=0.35, side_axis=(0.5, 0.1, 0.7))
    configure(fore.collider, shape="BOX", size=(0.05, 0.2, 0.1), rotation=(0.2, 0.5, 0.1))
    configure(fore.joint, type="HINGE", axis=(0.8, 0.1, 0.5), lower=-0.2, upper=0.7)
    configure(hand.collider, shape="HULL", size=(0.1, 0.15, 0.05), rotation=(0.3, -0.4, 0.9))
    for corner in np.random.default_rng(3).uniform(-0.5, 0.5, (8, 3)):
        hand.collider.points.add().co = corner
    hand.joint.parent = left[1].name
    return rig, bones


def in_world(bone):
    """A part's corners and its centre of mass, as the solver gets them."""
    body = next(each for each in shot().bodies if each.name.endswith(f"/{bone.name}"))
    settings, collider = bone.tumble.collider, body.collider
    if settings.shape == "HULL":
        corners = np.array(collider.shape.points)
    elif settings.shape == "BOX":
        corners = (np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1) * collider.shape.half
    else:
        corners = np.array([[0, 1, 0], [0, -1, 0]]) * collider.shape.half_height
    turn = matrices.from_quaternions(np.array(collider.rotation))
    points = np.vstack([corners @ turn.T + collider.offset, body.body.center_of_mass])
    return points @ matrices.from_quaternions(np.array(body.rotation)).T + body.position


@pytest.mark.parametrize("convention", [*rig_builder.CONVENTIONS, "anonymous"])
def test_colliders_are_mirror_images(convention):
    rig, bones = arms(convention, **ASKEW)
    assert (
        len(api.mirror_parts(rig, [b.name for b in rig.pose.bones if b.tumble.body.enabled])) == 3
    )
    for limb in ("upper_arm", "forearm", "hand"):
        left, right = in_world(bones[f"{limb}_l"]) @ ACROSS, in_world(bones[f"{limb}_r"])
        assert np.linalg.norm(left[:, None] - right, axis=2).min(1).max() < 1e-5
    assert bones["hand_r"].tumble.joint.parent == bones["forearm_r"].name


@pytest.mark.parametrize("gravity", [(0, 6, -8), (0, -6, 8)])
def test_mirrored_arms_fall_against_mirrored_limits(scene, gravity):
    _, bones = arms(**ASKEW)
    for bone in bones.values():  # Friction acts about each of a bone's axes, and so feels its roll.
        configure(bone.tumble.joint, use_bearing_friction=True, bearing_friction=0)
    bpy.ops.tumble.mirror_parts(source="LEFT")
    scene.gravity, scene.frame_end = gravity, 14
    api.bake(scene)
    poses = play(bones["forearm_l"], bones["forearm_r"])
    moves = poses @ np.linalg.inv(poses[0])
    assert np.linalg.norm(poses[-1, 0, :3, 3] - poses[0, 0, :3, 3]) > 0.1
    assert_allclose(poses[:, 0, :3, 3] @ ACROSS, poses[:, 1, :3, 3], atol=2e-3)
    assert_allclose(ACROSS @ moves[:, 0, :3, :3] @ ACROSS, moves[:, 1, :3, :3], atol=0.01)


def room_left(bone, turns):
    """The share of its cone and the room for its twist, after (4, n) turns in the world."""
    joint, frames = frames_after(shot(), bone, turns)
    ends = ("min_twist", "max_twist") if hasattr(joint, "min_twist") else ("min_angle", "max_angle")
    lower, upper = (getattr(joint, end) for end in ends)
    swing, twist = swing_and_twist(frames)
    swing = share_of_cone(joint, frames) if hasattr(joint, "cone_angle") else swing
    return swing, np.minimum(twist - lower, upper - twist)


@pytest.mark.parametrize("limb", ["upper_arm", "forearm", "hand"])
def test_mirrored_poses_are_as_far_from_their_limits(limb):
    rig, bones = arms(**ASKEW)
    api.mirror_parts(rig)
    turns = rotations.from_rotation_vector(np.random.default_rng(2).uniform(-1, 1, (3, 30)))
    images = turns * np.array([[1], [1], [-1], [-1]])
    left, right = room_left(bones[f"{limb}_l"], turns), room_left(bones[f"{limb}_r"], images)
    assert_allclose(left, right, atol=1e-4)


def test_a_shape_keeps_to_a_limb_that_rests_in_another_pose():
    rig, bones = arms(rolled=True)
    names = {role: bone.name for role, bone in bones.items()}
    bpy.ops.object.mode_set(mode="EDIT")
    edited = [rig.data.edit_bones[names[f"{limb}_r"]] for limb in ("upper_arm", "forearm", "hand")]
    pivot = Matrix.Translation(edited[0].head)
    drop = pivot @ Euler((0, -0.8, 0)).to_matrix().to_4x4() @ pivot.inverted()
    for bone, ends in [(bone, (drop @ bone.head, drop @ bone.tail)) for bone in edited]:
        bone.head, bone.tail = ends
    bpy.ops.object.mode_set(mode="OBJECT")
    api.mirror_parts(rig)
    for limb in ("upper_arm_r", "forearm_r"):
        bone = rig.pose.bones[names[limb]]
        assert_allclose(bone.tumble.collider.offset, (0, bone.length / 2, 0), atol=1e-4)


def test_mirroring_back_changes_nothing():
    rig, bones = arms(**ASKEW)
    api.mirror_parts(rig)
    before, joint = in_world(bones["hand_l"]), bones["forearm_l"].tumble.joint
    api.mirror_parts(rig, side="RIGHT")
    assert_allclose(in_world(bones["hand_l"]), before, atol=1e-5)
    assert_allclose((*joint.axis, joint.lower, joint.upper), (0.8, 0.1, 0.5, -0.2, 0.7), atol=1e-5)


def test_mirror_edits_passes_on_only_what_was_edited():
    rig, bones = arms(rolled=True)
    api.mirror_parts(rig)
    left, right = bones["upper_arm_l"].tumble, bones["upper_arm_r"].tumble
    right.body.mass = 9
    rig.tumble.ragdoll.use_mirror = True
    left.collider.radius, right.joint.upper = 0.125, 1.0
    assert (right.collider.radius, left.joint.lower) == (0.125, -1.0)
    rig.tumble.ragdoll.mass *= 2
    assert right.body.mass == pytest.approx(18)
    assert left.body.mass < 9


def test_the_button_copies_the_selected_bone_only():
    rig, bones = arms()
    rig.tumble.ragdoll.active_bone_index = rig.pose.bones.find(bones["forearm_l"].name)
    bpy.ops.tumble.mirror_parts()
    assert bones["forearm_r"].tumble.joint.type == "HINGE"
    assert not bones["hand_r"].tumble.body.enabled


@pytest.mark.parametrize("has_root", [False, True])
def test_a_small_unnamed_pair_is_found_across_any_axis(has_root):
    bpy.ops.object.armature_add(radius=9, enter_editmode=True)
    rig = bpy.context.object
    for name, side in (("one", 1), ("other", -1)):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = (0, 0.2 * side, 9), (0, 0.4 * side, 9)
        bone.parent = rig.data.edit_bones[0] if has_root else None
    bpy.ops.object.mode_set(mode="OBJECT")
    api.set_ragdoll_parts(rig, ["one"])
    assert api.mirror_parts(rig, ["one"]) == ["other"]


def test_a_bone_in_the_middle_has_no_opposite():
    rig, bones = arms()
    api.set_ragdoll_parts(rig, [bones["head"].name])
    with pytest.raises(api.SceneError, match="has an opposite"):
        api.mirror_parts(rig, [bones["head"].name])
    with pytest.raises(api.SceneError, match='no bone "wing"'):
        api.mirror_parts(rig, ["wing"])
