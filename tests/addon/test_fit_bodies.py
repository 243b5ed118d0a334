"""The shapes, masses and joints that a fit gives, and how the figure then falls."""

import math
from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import rig_builder as rigs
import scene_builder
from rig_builder import Bone
from tumble.addon import api
from tumble.addon.authoring.vector_math import spread_directions

FORWARD, UP = np.array([0, -1.0, 0]), np.array([0, 0, 1.0])
DIRECTIONS = np.vstack([-UP, spread_directions(60)])


def parts(rig):
    return [bone for bone in rig.pose.bones if bone.tumble.body.enabled]


def reach(bone, directions=DIRECTIONS):
    """How far a bone's collider goes along each direction of the world."""
    collider, radius = bone.tumble.collider, 0.0
    if collider.shape == "HULL":
        corners = np.array([point.co for point in collider.points]) * collider.size
    elif collider.shape == "BOX":
        corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * collider.size
    else:
        half = collider.length / 2 - collider.radius if collider.shape == "CAPSULE" else 0
        corners, radius = np.outer((-half, half), (0, 1, 0)), collider.radius
    matrix = scene_builder.world(bone)
    corners = corners @ np.array(collider.rotation.to_matrix()).T + collider.offset
    corners = corners @ matrix[:3, :3].T + matrix[:3, 3]
    return (corners @ directions.T).max(0) + radius * np.linalg.norm(matrix[:3, 0])


def reaches(rig):
    return np.array([reach(bone) for bone in parts(rig)])


def in_world(bone, direction):
    vector = scene_builder.world(bone)[:3, :3] @ np.array(direction)
    return vector / np.linalg.norm(vector)


def total_mass(rig):
    return sum(bone.tumble.body.mass for bone in parts(rig))


def fitted(rig, **options):
    api.fit_ragdoll(rig, **options)
    return rig


@pytest.mark.parametrize("convention", ["plain", "anonymous"])
@pytest.mark.parametrize(("arm_drop", "bend"), [(0, 0), (0.8, 0.4), (1.5, 0.15)])
def test_knees_and_elbows_bend_from_straight_the_right_way(convention, arm_drop, bend):
    odd = {"rolled": True, "astray": True, "turn": (math.pi / 2, 0, 2)}
    rig = fitted(rigs.humanoid(convention, arm_drop=arm_drop, bend=bend, **odd))
    name = rigs.names(convention)

    for lower, end, folds in (("forearm", "hand", FORWARD), ("shin", "foot", -FORWARD)):
        for side in "lr":
            bone, below = (rig.pose.bones[name[f"{role}_{side}"]] for role in (lower, end))
            joint = bone.tumble.joint
            along = (scene_builder.world(below) - scene_builder.world(bone))[:3, 3]
            moves = np.cross(in_world(bone, joint.axis), along / np.linalg.norm(along))
            assert joint.type == "HINGE"
            assert moves @ folds > 0.9
            assert joint.lower == pytest.approx(-bend, abs=0.05)
            assert joint.upper == pytest.approx(2.6 - bend, abs=0.01)


def test_shoulders_and_hips_have_the_same_cones_in_any_rest_pose():
    cones = []
    for arm_drop in (0, 0.8, 1.5):
        rig = fitted(rigs.humanoid(arm_drop=arm_drop, rolled=True))
        bones = [rig.pose.bones[name] for name in ("upper_arm.L", "thigh.R")]
        cones.append([in_world(bone, bone.tumble.joint.cone_axis) for bone in bones])

    assert np.ptp(cones, axis=0).max() < 1e-4
    (shoulder, hip), limit = cones[0], math.cos(bones[1].tumble.joint.cone_angle)
    assert shoulder @ (1, 0, 0) > 0.5
    assert hip @ FORWARD > limit > hip @ -FORWARD


def test_a_figure_that_faces_backward_is_known_by_its_feet():
    def turned(point):
        return (point[0], -point[1], point[2])

    bones = [replace(b, head=turned(b.head), tail=turned(b.tail)) for b in rigs.human_bones()]
    shin = fitted(rigs.build(bones)).pose.bones["shin.L"]

    assert np.cross(in_world(shin, shin.tumble.joint.axis), -UP) @ FORWARD > 0.99


@pytest.mark.parametrize("skin", [True, False])
def test_colliders_stand_on_the_soles_and_weigh_as_a_person(skin):
    rig = fitted(rigs.humanoid(skin=skin, scale=0.01, rolled=True))
    mass = {bone.name: bone.tumble.body.mass for bone in parts(rig)}

    assert -0.005 < reaches(rig)[:, 0].max() < 1e-5
    assert total_mass(rig) == pytest.approx(70, abs=3)
    assert mass["thigh.L"] == mass["thigh.R"] > mass["shin.L"] > mass["foot.L"] > mass["hand.L"]


def test_colliders_keep_to_the_skin():
    rig = fitted(rigs.humanoid(arm_drop=0.7, astray=True))
    skin = (scene_builder.skin_points(rigs.skin_of(rig)) @ DIRECTIONS.T).max(0)

    assert np.abs(reaches(rig).max(0) - skin).max() < 0.01


def test_mass_follows_size_and_units_unless_it_is_given(scene):
    rig = rigs.humanoid()
    person = total_mass(fitted(rig))
    rig.scale = (10, 10, 10)
    assert 500 * person < total_mass(fitted(rig)) < 1000 * person
    scene.unit_settings.scale_length = 0.1
    assert total_mass(fitted(rig)) == pytest.approx(person)
    assert total_mass(fitted(rig, mass=12)) == pytest.approx(12)


def test_what_is_held_or_worn_does_not_swell_the_colliders():
    tail = rigs.chain_bones(4, (0, 0.1, 0.95), (0, 0.2, 0), "pelvis", "extra")
    plain = reaches(fitted(rigs.humanoid()))
    rig = rigs.build(rigs.human_bones() + tail)
    things = [
        Bone("hand.R", None, (-0.85, 0.1, 1.45), (-0.85, -1.0, 1.45), (0.03, 0.01)),
        Bone("forearm.L", None, (0.62, 0, 1.52), (0.62, 0, 1.54), (0.3, 0.3)),
        Bone("chest", None, (0, 0.17, 1.5), (0, 0.22, 0.9), (0.25, 0.005)),
        Bone("shin.L", None, (0.3, 0, 1.5), (0.32, 0, 1.5), (0.01, 0.01)),
    ]
    rigs.add_skin(rig, things, name="Things")

    body = [reach(bone) for bone in parts(fitted(rig)) if not bone.name.startswith("extra")]
    assert np.abs(body - plain).max() < 0.02


def test_a_helmet_that_is_parented_to_a_bone_counts():
    rig = rigs.humanoid()
    helmet = scene_builder.add("uv_sphere", "NONE", make={"radius": 0.17}, location=(0, 0, 1.7))
    place = Matrix(scene_builder.world(helmet).tolist())
    helmet.parent, helmet.parent_type, helmet.parent_bone = rig, "BONE", "head"
    bpy.context.view_layer.update()
    helmet.matrix_world = place
    rig.pose.bones["spine"].rotation_quaternion = (0.8, 0.6, 0, 0)

    fitted(rig).pose.bones["spine"].rotation_quaternion = (1, 0, 0, 0)

    ball = DIRECTIONS @ (0, 0, 1.7) + 0.17
    assert np.abs(reach(rig.pose.bones["head"]) - ball).max() < 0.02


def test_half_a_skin_with_a_mirror_modifier_is_a_whole_skin():
    plain = reaches(fitted(rigs.humanoid()))
    rig = rigs.humanoid(skin=False)
    skin = rigs.add_skin(rig, [b for b in rigs.human_bones() if not b.name.endswith(".R")])
    for group in list(skin.vertex_groups):
        if group.name.endswith(".L"):
            skin.vertex_groups.new(name=group.name[:-1] + "R")
    skin.modifiers.new("Mirror", "MIRROR").use_mirror_merge = False
    skin.modifiers.move(1, 0)

    assert np.abs(reaches(fitted(rig)) - plain).max() < 0.02


def test_an_animal_gets_hinges_where_its_legs_are_bent():
    rig = fitted(rigs.quadruped(rolled=True, astray=True))
    bones = rig.pose.bones

    assert len(parts(rig)) == len(bones)
    assert [bones[n].tumble.joint.type for n in ("Hips", "Spine", "Tail2")] == [
        "NONE",
        *["BALL"] * 2,
    ]
    for name, side in (("LeftForeArm", -1), ("RightLeg", 1)):
        joint = bones[name].tumble.joint
        assert joint.type == "HINGE"
        assert in_world(bones[name], joint.axis) @ (side, 0, 0) > 0.99
    assert 20 < total_mass(rig) < 40


def test_a_chain_keeps_its_links_and_merges_tiny_ones():
    links = rigs.chain_bones(30, step=(0.1, 0, 0))
    tiny = rigs.chain_bones(2, (3, 0, 2), (0.005, 0, 0), "link29", "bit")
    rig = fitted(rigs.build(links + tiny))

    assert [bone.name for bone in parts(rig)] == [bone.name for bone in links]


def test_a_spider_is_generic():
    bones = [Bone("body", None, (0, 0.2, 0.3), (0, -0.2, 0.3), (0.12, 0.1))]
    for pair, y in enumerate((-0.2, -0.07, 0.07, 0.2)):
        for x in (-0.1, 0.1):
            bones += rigs.chain_bones(3, (x, y, 0.3), (2 * x, y, -0.09), "body", f"{x}{pair}", 0.02)

    report = api.fit_ragdoll(rigs.build(bones))

    assert (report.kind, len(report.parts)) == ("GENERIC", 25)


@pytest.mark.parametrize("build", [rigs.humanoid, rigs.quadruped])
def test_the_skin_comes_to_rest_on_the_floor(scene, build):
    scene.frame_end = 72
    rig = fitted(build(scale=0.01, turn=(math.pi / 2, 0, 0), rolled=True))
    skin = rigs.skin_of(rig)
    scene_builder.floor()
    standing = scene_builder.skin_points(skin)

    api.bake(scene)

    seen = {}
    for frame in (1, 2, 66, 72):
        scene.frame_set(frame)
        seen[frame] = scene_builder.skin_points(skin)
    assert np.abs(seen[1] - standing).max() < 1e-4
    assert seen[2][:, 2].mean() < standing[:, 2].mean()
    assert np.abs(seen[72] - seen[66]).max() < 0.002
    assert abs(seen[72][:, 2].min()) < 0.01
    assert seen[72][:, 2].max() < 0.5
