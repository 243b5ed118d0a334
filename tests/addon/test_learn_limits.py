"""Limits learned from a rig's clips."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Quaternion, Vector
from numpy.testing import assert_allclose

from joint_angles import frames_after, share_of_cone, swing_and_twist
from scene_builder import configure, empty, key, keys_of, play, ragdoll, shot
from tumble.addon import api
from tumble.addon.blender import actions, matrices
from tumble.solver.algebra import rotations

MARGIN = math.radians(5)


def clip(rig, name, bone, turns):
    """A new action, in which a bone goes through some rotation vectors."""
    rig.animation_data_create().action = None
    values = {1 + 5 * index: Quaternion(Vector(turn)) for index, turn in enumerate(turns)}
    key(rig.pose.bones[bone], "rotation_quaternion", values)
    return configure(rig.animation_data.action, name=name)


def stash(rig):
    animation = rig.animation_data
    track = animation.nla_tracks.new()
    track.strips.new("Clip", 100, animation.action)
    track.mute, animation.action = True, None


def test_a_ball_holds_its_clip_as_the_solver_measures_it():
    rig = ragdoll(rotation=(0.3, 0.2, 1))
    clip(rig, "Wave", "upper_arm.L", [(0.9, 0.5, 0), (1.6, -0.4, -0.8), (0.3, 0.9, -1.2)])
    key(rig.pose.bones["spine"], "rotation_quaternion", {1: (1, 0, 0, 0), 9: (0.9, 0.2, 0.3, 0)})
    learned = api.learn_limits(rig, replace=True)
    assert (learned.clips, learned.bones) == (["Wave"], ["spine", "upper_arm.L"])

    joint = next(each for each in shot().joints if each.name.endswith("upper_arm.L"))
    poses = matrices.to_quaternions(play(*map(rig.pose.bones.get, ("spine", "upper_arm.L")))).T
    sides = joint.frames(np.array(joint.rest_rotation))
    frames = np.stack([rotations.multiply(poses[:, i], sides[i][:, None]) for i in (0, 1)], 1)
    swing, twist = swing_and_twist(frames)
    seen = (twist.min() - MARGIN, twist.max() + MARGIN)
    assert_allclose((joint.min_twist, joint.max_twist), seen, atol=1e-4)
    # The margin is all round each pose, and no more than that.
    compass = np.linspace(0, math.tau, 32)
    nudges = rotations.from_rotation_vector(
        MARGIN * np.array([np.cos(compass), np.sin(compass), 0 * compass])
    )
    nudged = [
        np.stack([frames[:, 0], rotations.multiply(frames[:, 1], nudge[:, None])], 1)
        for nudge in nudges.T
    ]
    assert max(share_of_cone(joint, each).max() for each in nudged) == pytest.approx(1, abs=1e-3)
    limbs = rotations.rotate(rotations.relative(poses[:, 0], poses[:, 1]), np.eye(3)[:, 1:2])
    widest = math.acos((limbs.T @ limbs).min())
    assert swing.max() < 0.6 * widest


@pytest.mark.parametrize("tilt", [0, 0.6, 2])
def test_a_ball_learns_the_smallest_ellipse_and_its_direction(tilt):
    rig, compass = ragdoll(), np.linspace(0, math.tau, 25)
    long, short = np.array([[np.cos(tilt), 0, np.sin(tilt)], [-np.sin(tilt), 0, np.cos(tilt)]])
    clip(
        rig, "Stir", "head", np.outer(np.cos(compass), long) + np.outer(np.sin(compass), short) / 4
    )
    api.learn_limits(rig, replace=True, margin=0)
    joint = rig.pose.bones["head"].tumble.joint
    assert joint.use_ellipse
    assert (joint.cone_angle, joint.side_angle) == pytest.approx((1, 0.25), abs=0.01)
    # A turn about the long way's axis swings along the short way.
    assert_allclose((*joint.cone_axis, abs(long @ joint.side_axis)), (0, 1, 0, 1), atol=0.01)


def test_a_hinge_finds_its_axis_though_the_limb_rolls():
    rig, axis = ragdoll(), Vector((0.8, 0, 0.6))
    turns = [Quaternion(axis, bend) @ Quaternion((0, 1, 0), bend / 3) for bend in (0.2, 1, 1.8)]
    clip(rig, "Kick", "shin.L", [turn.to_exponential_map() for turn in turns])
    assert api.learn_limits(rig, replace=True, margin=0.1).warnings == []
    joint = rig.pose.bones["shin.L"].tumble.joint
    assert_allclose((*joint.axis, joint.lower, joint.upper), (*axis, 0.1, 1.9), atol=0.02)


def test_widening_keeps_all_that_was_allowed_and_settles():
    rig = ragdoll()
    clip(rig, "Nod", "head", [(0, 0, 0), (1.2, 0, 0)])
    joint, knee = (rig.pose.bones[name].tumble.joint for name in ("head", "shin.L"))
    old, twist, bend = joint.cone_angle, joint.upper, knee.upper
    bpy.ops.tumble.learn_limits()
    assert joint.cone_angle * joint.side_angle < 0.8 * ((old + 1.2 + MARGIN) / 2) ** 2
    rim = [(old * math.cos(way), old * math.sin(way), 0) for way in range(44)]
    turns = rotations.from_rotation_vector(np.array([*rim, (1.2 + MARGIN, 0, 0)]).T)
    shares = share_of_cone(*frames_after(shot(), rig.pose.bones["head"], turns))
    assert (shares[:-1].max(), shares[-1]) == pytest.approx((1, 1), abs=1e-3)
    assert (joint.upper, knee.upper) == (twist, bend)
    once = (joint.cone_angle, *joint.cone_axis)
    bpy.ops.tumble.learn_limits()
    assert (joint.cone_angle, *joint.cone_axis) == once


def test_stashed_clips_count_and_loose_ones_on_request():
    rig = ragdoll()
    clip(rig, "Loose", "shin.L", [(0, 0, 0), (2, 0, 0)])
    clip(rig, "Stashed", "shin.L", [(0, 0, 0), (1, 0, 0)])
    stash(rig)
    clip(rig, "Active", "shin.L", [(0, 0, 0), (-0.5, 0, 0)])
    other = ragdoll()
    other.data.bones["head"].name = "tail"
    clip(other, "Foreign", "tail", [(0, 0, 0), (1, 0, 0)])
    joint = rig.pose.bones["shin.L"].tumble.joint
    assert api.learn_limits(rig, replace=True, margin=0).clips == ["Active", "Stashed"]
    assert_allclose((joint.lower, joint.upper), (-0.5, 1), atol=1e-4)
    assert api.learn_limits(rig, all_actions=True, margin=0).clips == ["Active", "Stashed", "Loose"]
    assert_allclose((joint.lower, joint.upper), (-0.5, 2), atol=1e-4)


def test_inverse_kinematics_counts():
    rig = ragdoll()
    goal = empty(parent=rig)
    key(goal, "location", {1: (0.1, 0.2, 0.2), 12: (0.1, 0, 0.45)})
    shin = rig.pose.bones["shin.L"]
    shin.rotation_quaternion = Quaternion((1, 0, 0), 0.3)
    reach = shin.constraints.new("IK")
    reach.target, reach.chain_count = goal, 2
    assert api.learn_limits(rig, replace=True, margin=0).bones == ["thigh.L", "shin.L"]
    assert shin.tumble.joint.upper == pytest.approx(math.radians(120), abs=0.02)


def test_a_bake_is_not_learned_and_everything_is_left_as_it_was(scene):
    rig = ragdoll()
    clip(rig, "Kick", "shin.L", [(0.2, 0, 0), (1, 0, 0)])
    rig.pose.bones["head"].tumble.body.impulse = (0, 30, 0)
    scene.frame_end = 6
    api.bake(scene)
    scene.frame_set(4, subframe=0.5)
    rig.pose.bones["head"].location.x = 0.25  # Not keyed, so a change of frame would drop it.

    def state():
        animation = rig.animation_data
        blocks = (bpy.data.actions, bpy.data.objects, bpy.data.scenes, bpy.data.armatures)
        return (
            (animation.action, actions.slot_handle(animation), scene.frame_current_final),
            [[(each.name, each.users) for each in kind] for kind in blocks],
            [bone.matrix_basis.copy() for bone in rig.pose.bones],
            keys_of(rig),
        )

    before = state()
    learned = api.learn_limits(rig, all_actions=True, replace=True)
    assert (learned.clips, learned.bones) == (["Kick"], ["shin.L"])
    assert state() == before
    api.clear_bake(scene)
    assert rig.animation_data.action.name == "Kick"


def test_a_rig_without_clips_is_told_what_to_do():
    rig = ragdoll()
    with pytest.raises(RuntimeError, match=r'"Ragdoll" has no clips.*All Actions'):
        bpy.ops.tumble.learn_limits()
    assert rig.animation_data is None
