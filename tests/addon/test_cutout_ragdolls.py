"""Ragdolls in a 2D scene."""

import bpy
import numpy as np
import pytest

import flat_builder
import rig_builder
from cutouts import hang, in_2d, laid, person, polygon, puppet, rig, seen, strip
from overlay_reader import lines
from scene_builder import play, shot, world
from test_bone_panels import drawn
from tumble.addon import api
from tumble.addon.blender.errors import SceneError
from tumble.addon.blender.scene_settings import plane_of


def motion(armature):
    """After a bake: every bone's matrices, (frames, 4, 4) by name."""
    assert api.bake(bpy.context.scene).warnings == []
    scene, bones, poses = bpy.context.scene, armature.pose.bones, []
    for frame in range(1, scene.frame_end + 1):
        scene.frame_set(frame)
        poses.append([armature.matrix_world @ bone.matrix for bone in bones])
    return dict(zip(bones.keys(), np.array(poses).swapaxes(0, 1), strict=True))


def turns(poses):
    """Anticlockwise on the screen, from the first frame."""
    return np.unwrap(np.angle([seen(pose[:, 1]) / seen(poses[0, :, 1]) for pose in poses]))


def check_fall(poses, rests=True):
    """It stays in its layers, and ends with its hips below where its knees were."""
    plane, poses = plane_of(bpy.context.scene), np.array(list(poses.values()))
    assert np.ptp(poses[:, :, plane.depth], axis=1).max() < 1e-4
    assert poses[:, :, plane.up, 3].min() > 0
    assert poses[0, -1, plane.up, 3] < 0.5
    assert not rests or np.abs(poses[:, -1] - poses[:, -4]).max() < 1e-3


def reach(armature, bone):
    """A hinge's limits, anticlockwise on the screen."""
    plane, joint = plane_of(bpy.context.scene), armature.pose.bones[bone].tumble.joint
    axis = world(armature.pose.bones[bone])[:3, :3] @ joint.axis
    sense = axis[plane.depth] * plane.hand / np.linalg.norm(axis)
    assert (joint.type, abs(sense)) == ("HINGE", pytest.approx(1, abs=1e-4))
    return sorted([sense * joint.lower, sense * joint.upper])


def has_knees(armature, way, shin="shin.L", forearm="forearm.R"):
    back, forth = sorted([0, -2.6 * way]), sorted([0, 2.6 * way])
    return [*reach(armature, shin), *reach(armature, forearm)] == pytest.approx(
        [*back, *forth], abs=0.02
    )


def size_of(armature, bone):
    return armature.pose.bones[bone].tumble.collider.size[:2]


@pytest.mark.parametrize(("plane", "way", "skinned"), [("XZ", 1, 0), ("XY", -1, 1)])
def test_a_side_view_folds_as_a_person_does(plane, way, skinned):
    in_2d(plane, 72)
    armature = puppet(person(way), skinned=skinned)
    armature.location = laid(0.02j, 3)
    report = api.fit_ragdoll(armature)
    assert (report.kind, len(report.parts)) == ("HUMANOID", 15)
    assert report.mass == pytest.approx(70, rel=0.02)
    assert has_knees(armature, way)
    assert size_of(armature, "thigh.L") == pytest.approx((0.14, 0.42), abs=1e-4)
    poses = motion(armature)
    check_fall(poses)
    knee = way * (turns(poses["shin.L"]) - turns(poses["thigh.L"]))
    assert -2.61 < knee.min() < -0.5
    assert knee.max() < 0.05


def test_a_front_view_bends_either_way():
    in_2d(frames=48)
    armature = puppet(person(0))
    armature.location.z = 0.02
    api.fit_ragdoll(armature)
    assert reach(armature, "shin.L") == pytest.approx([-2.6, 2.6])
    assert reach(armature, "upper_arm.L")[1] > 2
    assert reach(armature, "upper_arm.R")[0] < -2
    check_fall(motion(armature), rests=False)


@pytest.mark.parametrize("sides", [("_near", "_far"), ("", ".001"), None])
def test_limbs_are_found_without_left_and_right(sides):
    in_2d()
    bones = person(-1, sides or ("", ".001"))
    names = {name: name if sides else f"Bone.{number:03}" for number, name in enumerate(bones)}
    armature = puppet(bones, names)
    assert api.fit_ragdoll(armature).kind == "HUMANOID"
    ending = sides[0] if sides else ""
    assert has_knees(armature, -1, names["shin" + ending], names["forearm" + ending])


def test_a_rig_that_was_turned_into_the_plane_and_shrunk_is_a_cut_out(scene):
    in_2d()
    armature = puppet(person(-1))
    armature.rotation_euler.x, armature.scale, scene.tumble.plane = -np.pi / 2, (0.1,) * 3, "XY"
    api.fit_ragdoll(armature)
    assert has_knees(armature, -1)


def test_the_artist_can_say_which_way_it_faces():
    in_2d()
    armature = rig({name: bone for name, bone in person().items() if "foot" not in name})
    api.fit_ragdoll(armature)
    assert has_knees(armature, 1)
    bpy.ops.tumble.fit_ragdoll(facing="LEFT")
    assert has_knees(armature, -1)
    with pytest.raises(SceneError, match='"Puppet" cannot face'):
        api.fit_ragdoll(armature, facing="UP")


def test_a_mirrored_figure_keeps_its_knees():
    in_2d(frames=20)
    armature = puppet(person())
    api.fit_ragdoll(armature)
    armature.scale.x, armature.location.z = -1, 0.02
    poses = motion(armature)
    knee = turns(poses["shin.L"]) - turns(poses["thigh.L"])
    assert knee.min() > -0.05
    assert knee.max() > 0.5


CHAIN = {"a": (None, 2j, 1.5j, 0.1, 0), "b": ("a", 1.5j, 1j, 0.1, 0), "c": ("b", 1j, 0.5j, 0.1, 0)}


def test_pictures_drawings_and_curves_give_their_outlines():
    in_2d(frames=60)
    armature, alpha = rig(CHAIN), np.zeros((20, 20))
    alpha[5:10, 9:11] = 1
    corners = [(-0.1, 0), (0.1, 0), (0.1, -0.5), (-0.1, -0.5)]
    hang(flat_builder.picture_plane(flat_builder.image(alpha), "NONE", (0, 2)), armature, "a")
    hang(flat_builder.pencil(corners, "NONE", (0, 1.5), 1, filled=True), armature, "b")
    hang(flat_builder.curve(corners, "NONE", (0, 1), -1, filled=True), armature, "c")
    assert api.fit_ragdoll(armature).parts == ["a", "b", "c"]
    for name in CHAIN:
        assert size_of(armature, name) == pytest.approx((0.2, 0.5), abs=0.005)
    armature.rotation_euler.y = 0.4
    assert len(shot().bodies) == 4  # The picture's clear margin is no prop.
    check_fall(motion(armature))


@pytest.mark.parametrize("kind", ["picture", "drawing"])
def test_one_skinned_sheet_is_shared_among_the_bones(kind):
    in_2d()
    armature, alpha = rig(CHAIN), np.zeros((20, 20))
    alpha[5:, 9:11] = 1
    if kind == "picture":
        sheet = flat_builder.picture_plane(flat_builder.image(alpha), "NONE", (0, 1))
        bpy.context.view_layer.objects.active = sheet
        cuts = sheet.modifiers.new("Cuts", "SUBSURF")
        cuts.subdivision_type, cuts.levels = "SIMPLE", 5
        bpy.ops.object.modifier_apply(modifier="Cuts")
        for name, low in (("a", 0.5), ("b", 0), ("c", -1)):
            own = [v.index for v in sheet.data.vertices if v.co.y > low - 0.01 and not v.groups]
            sheet.vertex_groups.new(name=name).add(own, 1, "REPLACE")
        sheet.modifiers.new("Armature", "ARMATURE").object = armature
    else:
        corners = [(-0.1, 2), (0.1, 2), (0.1, 0.5), (-0.1, 0.5)]
        sheet = flat_builder.pencil(corners, "NONE", filled=True)
        if sheet.type == "GPENCIL":
            sheet.grease_pencil_modifiers.new("Armature", "GP_ARMATURE").object = armature
        else:
            sheet.modifiers.new("Armature", "GREASE_PENCIL_ARMATURE").object = armature
    api.fit_ragdoll(armature)
    for name in CHAIN:
        assert size_of(armature, name) == pytest.approx((0.2, 0.5), abs=0.07)


@pytest.mark.parametrize("extremities", [False, True])
def test_an_added_ragdoll_stands_in_profile_and_falls(extremities):
    in_2d("YZ", 72)
    bpy.ops.tumble.add_ragdoll(extremities=extremities)
    armature = bpy.context.object
    assert seen(world(armature)[:, 1]) == pytest.approx(-1, abs=1e-6)
    assert seen(world(armature)[:, 2]) == pytest.approx(1j, abs=1e-6)
    poses = motion(armature)
    check_fall(poses)
    assert (turns(poses["shin.L"]) - turns(poses["thigh.L"])).max() < 0.05


@pytest.mark.parametrize("turn", [0, np.pi / 2])
def test_a_solid_humanoid_falls_in_the_plane_from_any_side(scene, turn):
    in_2d(frames=48)
    armature = rig_builder.humanoid()
    armature.rotation_euler.z = turn
    api.fit_ragdoll(armature)
    assert armature.pose.bones[armature.tumble.ragdoll.mapping.head].tumble.joint.type == "BALL"
    poses = motion(armature)
    parts = [bone.name for bone in armature.pose.bones if bone.tumble.body.enabled]
    check_fall({name: poses[name] for name in parts}, rests=False)


def test_it_follows_an_animation_out_of_the_plane_and_is_let_go(scene):
    in_2d(frames=48)
    armature = puppet(person())
    api.fit_ragdoll(armature)
    arm, ragdoll = armature.pose.bones["upper_arm.L"], armature.tumble.ragdoll
    arm.rotation_mode = "XYZ"
    for frame, share in ((1, 0), (12, 1)):
        arm.rotation_euler, armature.location = (share, 0.6 * share, 0), (share, share / 2, 0.05)
        ragdoll.follow = 1
        arm.keyframe_insert("rotation_euler", frame=frame)
        armature.keyframe_insert("location", frame=frame)
        ragdoll.keyframe_insert("follow", frame=frame)
    ragdoll.follow = 0
    ragdoll.keyframe_insert("follow", frame=13)
    wanted = play(armature.pose.bones["hand.L"])[:12, 0]
    poses = motion(armature)
    assert poses["hand.L"][:12] == pytest.approx(wanted, abs=1e-4)
    check_fall({name: each[13:] for name, each in poses.items()}, rests=False)


@pytest.mark.parametrize(("setting", "value"), [("strength", 1), ("follow", 0.6)])
def test_effort_keeps_it_standing(setting, value):
    in_2d("XY", 36)
    armature = puppet(person())
    api.fit_ragdoll(armature)
    setattr(armature.tumble.ragdoll, setting, value)
    assert seen(motion(armature)["head"][-1, :, 3]) == pytest.approx(1.52j, abs=0.08)


def test_a_flat_sword_is_a_prop_and_a_shield_may_be_a_collider():
    in_2d(frames=2)
    armature = puppet(person())
    hang(polygon(strip(0.85j, 1 + 0.85j, 0.02), name="Sword"), armature, "hand.R")
    shield = polygon(strip(0.8j, 1.4j, 0.2), name="Shield")
    hang(shield, armature, "forearm.L")
    shield.tumble.body.type = "PART"
    api.fit_ragdoll(armature)
    assert max(size_of(armature, "hand.R")) == pytest.approx(0.12, abs=1e-4)
    assert [each.name for each in shot().bodies if "props" in each.name] == ["Puppet/hand.R props"]
    assert len(motion(armature)["hand.R"]) == 2


def test_an_animal_bends_each_leg_the_way_it_is_drawn():
    in_2d(frames=60)
    bones = {"a": (None, 0.6j, 0.8 + 0.6j, 0.12, 0), "b": ("a", 0.8 + 0.6j, 1.1 + 0.8j, 0.08, 0)}
    for number, (x, knee) in enumerate([(0, 0.1), (0, 0.1), (0.8, -0.1), (0.8, -0.1)]):
        bones[f"c{number}"] = ("a", x + 0.6j, x + knee + 0.3j, 0.04, 0)
        bones[f"d{number}"] = (f"c{number}", x + knee + 0.3j, x + 0.03j, 0.03, 0)
    armature = puppet(bones)
    report = api.fit_ragdoll(armature)
    assert (report.kind, len(report.parts)) == ("GENERIC", 10)
    assert reach(armature, "d0") == pytest.approx([-1.92, 0.64], abs=0.02)
    assert reach(armature, "d3") == pytest.approx([-0.64, 1.92], abs=0.02)
    assert motion(armature)["a"][-1, 2, 3] < 0.35


@pytest.mark.parametrize(("plane", "solid"), [("XY", False), ("XZ", True)])
def test_the_overlay_draws_it_in_the_plane(scene, plane, solid):
    in_2d(plane).tumble.body.type = "NONE"
    if solid:
        api.add_ragdoll(scene)
    else:
        api.fit_ragdoll(puppet(person()))
    scene.tumble.overlay.use_active_only = False
    shown, depth = lines(), plane_of(scene).depth
    for layer in ("limits", "awake"):
        assert np.ptp(shown[layer][..., depth], axis=1).max() < 1e-5
    assert len(shown["limits"]) > 100


def test_it_is_exported_as_it_was_baked(scene, tmp_path):
    in_2d("XY", 24)
    armature = puppet(person(), skinned=False)
    api.fit_ragdoll(armature)
    piece = next(obj for obj in armature.children if obj.parent_bone == "head")
    piece.name = "Face"
    api.bake(scene)
    scene.frame_set(24)
    wanted = world(piece) @ (*laid(1.8j), 1)
    api.export(scene, tmp_path / "puppet.glb")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "puppet.glb"))
    bpy.context.scene.frame_set(round(bpy.data.actions[0].frame_range[1]))
    assert world(bpy.data.objects["Face"]) @ (0, 1.8, 0, 1) == pytest.approx(wanted, abs=2e-3)
    assert wanted[1] < 1


def test_a_flat_hinge_shows_no_axis():
    in_2d()
    armature = puppet(person())
    api.fit_ragdoll(armature)
    armature.data.bones.active = armature.data.bones["shin.L"]
    assert {"axis", "lower"} & set(drawn().shown) == {"lower"}
