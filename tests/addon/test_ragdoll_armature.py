"""The armature must be the solver's figure, in any pose."""

from dataclasses import astuple

import bpy
import numpy as np
import pytest
from mathutils import Quaternion, Vector
from numpy.testing import assert_allclose

from panel_recorder import draw_panels
from scene_builder import (
    bake_spin,
    configure,
    empty,
    floor,
    key,
    play,
    ragdoll,
    shot,
    skin_points,
    world,
)
from tumble.addon import api
from tumble.solver import Box3, HingeJoint3, Layers, RagdollBone, RagdollSpec, ragdoll_parts


def turned(rotation, vector):
    return np.array(Quaternion(rotation) @ Vector(vector))


def test_the_operator_adds_a_skinned_figure_at_the_cursor(scene):
    scene.cursor.location = (1, 2, 3)
    rig = ragdoll(height=1.5, mass=50)
    (skin,) = rig.children
    assert set(scene.objects) == {rig, skin}
    assert bpy.context.selected_objects == [rig]
    assert (rig.mode, tuple(rig.location), len(rig.pose.bones)) == ("OBJECT", (1, 2, 3), 11)
    assert sum(bone.tumble.body.mass for bone in rig.pose.bones) == pytest.approx(50)
    heights = skin_points(skin)[:, 2]
    assert_allclose((heights.min(), heights.max()), (3, 4.5), atol=0.005)
    assert all(len(vertex.groups) == 1 for vertex in skin.data.vertices)
    assert not skin.data.validate()
    assert api.set_body_type([rig, skin], "ACTIVE") == []


def test_the_feet_fit_the_shins_capsules_and_so_stay_out_of_the_floor():
    rig = ragdoll()
    points, radius = skin_points(rig.children[0]), rig.pose.bones["shin.L"].tumble.collider.radius
    x, y, z = points[points[:, 2] < 0.3].T
    from_axis = np.linalg.norm([np.abs(x) - 0.1, y, np.minimum(z - radius, 0)], axis=0)
    assert from_axis.max() < radius + 0.008


def test_the_button_adds_hands_and_feet():
    draw_panels("TUMBLE_PT_set_up")
    assert bpy.context.window_manager.operator_properties_last("tumble.add_ragdoll").extremities
    assert len(ragdoll().pose.bones) == 11


def test_it_stands_on_its_feet(scene):
    scene.frame_end = 120
    floor()
    rig = ragdoll(extremities=True, height=1.5)
    mapping, standing = rig.tumble.ragdoll.mapping, skin_points(rig.children[0])
    assert (mapping.hand_l, mapping.foot_r, mapping.chest) == ("hand.L", "foot.R", "")
    assert_allclose((standing[:, 2].min(), standing[:, 2].max()), (0, 1.5), atol=0.002)
    assert np.ptp(standing[standing[:, 2] < 0.02, 1]) > 0.2
    rig.tumble.ragdoll.strength = 1

    api.bake(scene)

    scene.frame_set(120)
    assert np.abs(skin_points(rig.children[0]) - standing).max() < 0.03


def test_the_default_height_is_human_in_any_unit(scene):
    scene.unit_settings.scale_length = 0.01
    assert skin_points(ragdoll().children[0])[:, 2].max() == pytest.approx(180, abs=0.5)


@pytest.mark.parametrize("extremities", [False, True])
def test_the_captured_figure_is_the_spec(extremities):
    rotation = Quaternion((0.3, 0.5, -0.2))
    flags = [place == 31 for place in range(32)]
    ragdoll(
        height=2,
        friction=0.25,
        damping=2,
        thigh_length=0.75,
        head_radius=0.25,
        extremities=extremities,
        foot_length=0.4,
        layers=flags,
        location=(1, 2, 3),
        rotation=rotation.to_euler(),
    )
    spec = RagdollSpec(
        position=(1, 2, 3),
        rotation=tuple(rotation),
        height=2,
        thigh=RagdollBone(length=0.75),
        head=RagdollBone(radius=0.25),
        extremities=extremities,
        foot=RagdollBone(length=0.4),
    )
    taken = shot()
    names = [body.name.split("/")[1].lower().replace(".", "_") for body in taken.bodies]
    joints = {names[joint.b]: joint for joint in taken.joints}
    assert len(joints) == 10 + 4 * extremities
    for part in ragdoll_parts(spec):
        entry = taken.bodies[names.index(part.name)]
        collider, body = entry.collider, entry.body

        def assert_same(ours, theirs, entry=entry, part=part):
            assert_allclose(
                entry.position + turned(entry.rotation, ours),
                part.position + turned(part.rotation, theirs),
                atol=1e-5,
            )

        assert_same(collider.offset, part.collider.offset)
        assert_same(body.center_of_mass, part.body.center_of_mass)
        if isinstance(shape := part.collider.shape, Box3):
            assert_same(
                collider.offset + turned(collider.rotation, collider.shape.half), shape.half
            )
        else:
            assert astuple(collider.shape) == pytest.approx(astuple(shape), abs=1e-5)
        assert (collider.friction, collider.layers) == (0.25, Layers(1 << 31))
        assert (body.mass, body.angular_damping) == (pytest.approx(part.body.mass), 2)
        if part.joint is None:
            continue
        joint = joints[part.name]
        assert (names[joint.a], joint.tolerate_start) == (part.parent, True)
        assert joint.friction == pytest.approx(part.joint.friction)
        assert_same(joint.anchor_b, part.joint.anchor_b)
        for side, frame in (("axis_a", taken.bodies[joint.a]), ("axis_b", entry)):
            wanted = turned(part.rotation, getattr(part.joint, side) or (0, 1, 0))
            assert_allclose(turned(frame.rotation, getattr(joint, side)), wanted, atol=1e-5)
        if isinstance(joint, HingeJoint3):
            assert (joint.min_angle, joint.max_angle) == pytest.approx((0, 2.6))
        else:
            limits = (part.joint.cone_angle, part.joint.twist_angle or part.joint.max_twist)
            assert (joint.cone_angle, joint.max_twist) == pytest.approx(limits)
            assert joint.cone_reach() == pytest.approx(part.joint.cone_reach())
            if part.joint.side_angle:
                side = turned(taken.bodies[joint.a].rotation, joint.side_axis)
                assert side @ turned(part.rotation, part.joint.side_axis) > 0.97


def test_a_bones_own_settings_reach_its_joint():
    knee = ragdoll().pose.bones["shin.L"].tumble.joint
    configure(knee, friction=2, upper=1, tolerate_start=False)
    joint = next(joint for joint in shot().joints if joint.name == "Ragdoll/shin.L")
    assert (joint.friction, joint.max_angle, joint.tolerate_start) == (2, 1, False)


def test_limits_count_from_the_rest_pose():
    rig = ragdoll()
    standing = shot().joints
    for bone in rig.pose.bones:
        bone.rotation_quaternion = Quaternion((0.3, 0.1, 0))
    for before, after in zip(standing, shot().joints, strict=True):
        assert_allclose(after.rest_rotation, before.rest_rotation, atol=1e-6)
        assert_allclose(after.anchor_a, before.anchor_a, atol=1e-6)


@pytest.mark.parametrize("scale", [(0.5, 0.5, 0.5), (-2, 2, 2), (1, 1, 1.3)])
def test_bones_play_back_from_any_pose_scale_and_parent(scene, scale):
    mover = empty(rotation_euler=(0.4, 0, 1))
    key(mover, "location", {1: (0, 0, 1), 24: (3, 0, 0)})
    rig = configure(ragdoll(), parent=mover, scale=scale)
    bones = rig.pose.bones
    configure(bones["thigh.L"], rotation_mode="ZYX", rotation_euler=(-0.5, 0, 0.2))
    configure(bones["head"].bone, use_inherit_rotation=False, use_local_location=False)
    bones["spine"].rotation_quaternion = Quaternion((0.2, 0, 0.1))
    scene.frame_set(1)
    first = np.array([world(bone) for bone in bones])
    move = bake_spin(together=True)["Ragdoll/pelvis"]
    played, wanted = play(*bones), move[:, None] @ first
    assert_allclose(played[0], first, atol=1e-5)
    # Uneven scale cannot keep a limb's thickness, but it keeps the head, direction and length.
    columns = [1, 3] if len(set(map(abs, scale))) > 1 else [0, 1, 2, 3]
    assert_allclose(played[..., columns], wanted[..., columns], atol=1e-4)


def test_a_bad_spec_adds_nothing(scene):
    with pytest.raises(api.SceneError, match="height"):
        api.add_ragdoll(scene, RagdollSpec(height=-1))
    assert not bpy.data.objects
    assert not bpy.data.armatures
