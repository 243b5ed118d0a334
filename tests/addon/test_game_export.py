"""The selected figures and vehicles, exported for a game, play as they do in Blender."""

import math
import subprocess
import sys

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import rig_builder
from export_reader import CAN_VALIDATE, farthest, gltf_errors, load
from export_scenes import bulge, painted, switch
from gltf_player import Player
from rig_builder import humanoid, quadruped, skin_of
from rigger import PARTS, add_bones, animate, constrain, person
from scene_builder import add, configure, empty, floor, key, keys_of, skin_points
from tumble.addon import api
from tumble.addon.bake.clips import baked_clips
from tumble.addon.blender import actions
from tumble.addon.blender.modes import editing_bones
from tumble.addon.export.games import preparation
from tumble.addon.properties.access import pose_bones
from vehicle_builder import car, road, select

BAKE = "Tumble Bake"


def keep_clip(rig, name):
    """Set aside what has just been keyed."""
    action = configure(rig.animation_data.action, name=name, use_fake_user=True)
    rig.animation_data.action = None
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    return action


def walker(**options):
    """Walk goes 2 m over frames 1 to 24, and Wave is on frames -3 to 6.5."""
    rig = person(skin=True, **options)
    animate(rig, PARTS, reach=0.4)
    pelvis = rig.pose.bones["pelvis"]
    step = (rig.matrix_basis @ pelvis.bone.matrix_local).inverted().to_3x3()
    key(pelvis, "location", {1: (0, 0, 0), 24: np.array(step) @ (0.5, -2, 0.1)})
    keep_clip(rig, "Walk")
    key(rig.pose.bones["forearm.L"], "rotation_quaternion", {-3: (1, 0, 0, 0), 6.5: (1, 1, 0, 0)})
    keep_clip(rig, "Wave")
    return rig


def sword(rig, bone="hand.R", name="Sword"):
    obj = add(body="NONE", name=name, scale=np.divide((0.05, 0.6, 0.02), rig.scale))
    return configure(
        obj, parent=rig, parent_type="BONE", parent_bone=bone, rotation_euler=(1, 0, 2)
    )


def meshes_at(names, frame):
    bpy.context.scene.frame_set(math.floor(frame), subframe=frame % 1)
    return {name: skin_points(bpy.data.objects[name]) for name in names}


def as_played(names, frames):
    """By seconds into the clip."""
    return {(frame - frames[0]) / 24: meshes_at(names, frame) for frame in frames}


def as_in_clip(rig, clip, names):
    action = bpy.data.actions[clip]
    first, last = action.frame_range
    actions.assign(rig.animation_data, action, actions.ANY_SLOT)
    seen = as_played(names, [first, (first + last) // 2, last])
    keep_clip(rig, clip)
    return seen


def export(folder, ending=".glb", **options):
    return api.export(bpy.context.scene, folder / f"game{ending}", content="SELECTED", **options)


def assert_same(shown, wanted, within):
    assert shown.keys() == wanted.keys()
    for name, points in wanted.items():
        assert max(farthest(points, shown[name]), farthest(shown[name], points)) < within, name


def check_files(folder, wanted, *, within=1e-4, warnings=0, **options):
    """Export both formats, and compare them with {clip: {seconds: {mesh: points}}}. This ends with
    the FBX file imported, and returns the other."""
    glb, fbx = (export(folder, ending, **options) for ending in (".glb", ".fbx"))
    assert len(glb.warnings) == len(fbx.warnings) == warnings, glb.warnings
    assert not (CAN_VALIDATE and gltf_errors(glb.path))
    file = Player(glb.path)
    assert {*file.clips} == {*glb.clips} == {*fbx.clips} == {*wanted}
    load(fbx.path, first=0)
    for clip, moments in wanted.items():
        assert file.seconds(clip) == pytest.approx(max(moments), abs=1e-6)
        play_take(clip)
        for time, meshes in moments.items():
            file.seek(clip, time)
            assert_same({name: file.points(name) for name in file.meshes}, meshes, within)
            names = [obj.name for obj in bpy.data.objects if obj.type == "MESH"]
            assert_same(meshes_at(names, round(time * 24, 4)), meshes, within)
    return file


def play_take(clip):
    """Blender's importer names each action after its owner and its take."""
    for block in (*bpy.data.objects, *bpy.data.shape_keys):
        own = (each for each in bpy.data.actions if each.name.split("|")[:2] == [block.name, clip])
        if action := next(own, None):
            actions.assign(block.animation_data_create(), action, actions.ANY_SLOT)


def test_a_figure_goes_alone_with_its_props_every_clip_and_its_bake(scene, tmp_path):
    rig, names = walker(scale=0.01, turn=(math.pi / 2, 0, 0), rolled=True), ["Skin", "Sword"]
    add_bones(rig, deform=False, slot=("hand.R", (-85, 145, 0), (-85, 145, 10)))
    sword(rig, "slot")
    rig.pose.bones["slot"].custom_shape = sword(rig, name="Widget")
    sword(rig, name="Proxy").hide_render = True
    floor()
    bpy.ops.object.light_add()
    bpy.context.object.parent = rig
    wanted = {clip: as_in_clip(rig, clip, names) for clip in ("Walk", "Wave")}
    api.bake(scene)
    wanted[BAKE] = as_played(names, [1, 12, 24])
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
    select(skin_of(rig))

    file = check_files(tmp_path, wanted)

    assert file.joints.keys() == deforming
    assert {node["name"] for node in file.nodes} - deforming == {"Rig", *names}
    assert file.parent_of(file.meshes["Sword"]) == "hand.R"
    assert_allclose([node.get("scale", (1, 1, 1)) for node in file.nodes], 1, atol=1e-4)
    assert {*bpy.data.objects["Armature"].data.bones.keys()} == deforming


@pytest.mark.parametrize("has_root", [False, True])
def test_root_motion_takes_the_travel_and_leaves_the_pose(scene, tmp_path, has_root):
    rig = walker(scale=0.01, turn=(math.pi / 2, 0, 0))
    if has_root:
        configure(rig.data.bones["root"], use_deform=False, name="base")
    else:
        with editing_bones(rig):
            rig.data.edit_bones.remove(rig.data.edit_bones["root"])
    rig.location, rig.tumble.ragdoll.enabled = (3, 1, 0), False
    wanted = {clip: as_in_clip(rig, clip, ["Skin"]) for clip in ("Walk", "Wave")}

    file = check_files(tmp_path, wanted, use_root_motion=True)

    (root,) = file.roots()
    assert root == ("base" if has_root else "root")
    for clip, place in (("Walk", (3.5, -1, 0)), ("Wave", (3, 1, 0))):
        file.seek(clip, 1)
        assert_allclose(file.world(file.joints[root])[:3, 3], place, atol=1e-4)
        play_take(clip)
        bpy.context.scene.frame_set(24)
        imported = bpy.data.objects["Armature"]
        assert_allclose(imported.matrix_world @ imported.pose.bones[root].head, place, atol=1e-4)


@pytest.mark.generates_rigify
def test_rigify_has_one_tree_of_deform_bones_even_where_it_stretches(scene, tmp_path):
    rig = rig_builder.rigify_human()
    for bone in rig.data.bones:
        bone.driver_remove("bbone_easein")
        bone.bbone_segments = 1  # No format has Bendy Bones.
    bones = rig.pose.bones
    key(bones["torso"], "location", {1: (0, 0, 0), 10: (0, -0.1, -0.25)})
    key(bones["chest"], "rotation_quaternion", {1: (1, 0, 0, 0), 10: (1, 0.3, 0.1, 0)})
    keep_clip(rig, "Crouch")
    key(bones["foot_ik.L"], "location", {1: (0, 0, 0), 10: (0.2, -0.7, 0)})
    keep_clip(rig, "Lunge")
    wanted = {clip: as_in_clip(rig, clip, ["Skin"]) for clip in ("Crouch", "Lunge")}
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}

    file = check_files(tmp_path, wanted, within=1e-3, use_root_motion=True)

    assert file.roots() == ["root"]
    added = file.joints.keys() - deforming - {"root"}
    assert file.joints.keys() >= deforming
    assert all(name.endswith("_stretch") for name in added)
    assert not any("children" in file.nodes[file.joints[name]] for name in added)
    for bone, parent in (
        ("thigh.L", "spine"),
        ("upper_arm.R", "shoulder.R"),
        ("foot.L", "shin.L.001"),
    ):
        assert file.parent_of(file.joints[f"DEF-{bone}"]) == f"DEF-{parent}"


def test_the_bake_does_not_change_the_other_clips(scene, tmp_path):
    rig = walker()
    target = empty(location=(0.5, -0.4, 1.3), parent=rig)
    constrain(rig.pose.bones["forearm.R"], "IK", target, chain_count=2)
    wanted = {clip: as_in_clip(rig, clip, ["Skin"]) for clip in ("Walk", "Wave")}
    actions.assign(rig.animation_data, bpy.data.actions["Walk"], actions.ANY_SLOT)
    api.bake(scene)
    wanted[BAKE] = as_played(["Skin"], [1, 24])

    file = check_files(tmp_path, wanted)

    assert "Empty" not in {node["name"] for node in file.nodes}


@pytest.mark.parametrize("use_layer", [False, True])
def test_a_clip_that_is_edited_while_baked_is_written_once_with_the_edit(
    scene, tmp_path, use_layer
):
    rig = walker()
    rig.tumble.ragdoll.use_layer = use_layer
    actions.assign(rig.animation_data, bpy.data.actions["Walk"], actions.ANY_SLOT)
    api.bake(scene)
    key(rig, "location", {1: (0, 0, 0), 24: (1, 0, 0)})
    wanted = {BAKE: as_played(["Skin"], [1, 24])}
    file = Player(export(tmp_path).path)
    api.clear_bake(scene)
    wanted["Walk"] = as_played(["Skin"], [1, 24])

    assert file.clips.keys() == {*wanted, "Wave"}
    for clip in wanted:
        file.seek(clip, 23 / 24)
        assert_same({"Skin": file.points("Skin")}, wanted[clip][23 / 24], 1e-4)


def test_a_clip_is_written_as_it_was_baked_under_its_own_name(scene, tmp_path):
    rig = walker()
    constrain(rig.pose.bones["head"], "DAMPED_TRACK", empty(location=(1, -1, 2)))
    wanted = {"Wave": as_in_clip(rig, "Wave", ["Skin"])}
    api.bake_clips(rig, ["Walk"])
    result = baked_clips(rig)[bpy.data.actions["Walk"]]
    actions.assign(rig.animation_data, result, actions.ANY_SLOT)
    wanted["Walk"] = as_played(["Skin"], [1, 12, 24])
    check_files(tmp_path, wanted)


def test_bendy_bones_that_shape_the_skin_are_warned_of(scene, tmp_path):
    rig = humanoid()
    add_bones(rig, deform=False, control=("head", (0, 0, 2), (0, 0, 2.2)))
    rig.data.bones["control"].bbone_segments = 4
    select(rig)
    assert not export(tmp_path).warnings

    rig.data.bones["forearm.L"].bbone_segments = 4
    (warning,) = export(tmp_path).warnings
    assert "Bendy Bones" in warning
    assert "forearm.L" in warning


def test_each_of_two_figures_keeps_its_own_clips(scene, tmp_path):
    rigs = [humanoid(), humanoid(name="Twin"), quadruped(name="Dog")]
    for seed, rig in enumerate(rigs):
        animate(rig, seed=seed)
        rig.animation_data.action.name = f"{rig.name} Idle"
    select(rigs[0])
    assert export(tmp_path).clips == ("Rig Idle",)

    select(*rigs[:2])
    names = [skin_of(rig).name for rig in rigs[:2]]
    rest = {name: np.array([v.co for v in bpy.data.objects[name].data.vertices]) for name in names}
    wanted = {
        f"{rig.name} Idle": {time: rest | own for time, own in as_played([name], [1, 24]).items()}
        for rig, name in zip(rigs, names, strict=False)
    }
    file = Player(export(tmp_path).path)
    assert file.clips.keys() == wanted.keys()
    for clip, moments in wanted.items():
        file.seek(clip, 23 / 24)
        assert_same({name: file.points(name) for name in file.meshes}, moments[23 / 24], 1e-4)


def test_what_carries_a_figure_is_in_the_scene_s_clip_alone(scene, tmp_path):
    rig = humanoid()
    animate(rig)
    rig.animation_data.action.name = "Idle"
    wanted = {"Idle": as_played(["Skin"], [1, 24])}
    rig.parent = empty()
    key(rig.parent, "location", {1: (0, 0, 0), 24: (4, 0, 1)})
    wanted["Scene"] = as_played(["Skin"], [1, 24])
    select(rig.parent)
    check_files(tmp_path, wanted)


@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 2, 2)])
def test_odd_skins_and_props(scene, tmp_path, scale):
    rig = humanoid()
    skin, names = skin_of(rig), ["Skin", "Sword", "Shield", "Hat"]
    skin.vertex_groups["head"].remove(range(len(skin.data.vertices)))
    for weight, name in enumerate(("spine", "chest", "hand.L", "hand.R", "foot.L"), 1):
        skin.vertex_groups[name].add(range(30), weight / 4, "REPLACE")
    rig.data.bones["toe.L"].use_deform = False
    skin.modifiers.new("Solidify", "SOLIDIFY").thickness = 0
    key(sword(rig), "location", {1: (0, 0, 0), 24: (0, 1, 0)})
    sword(rig, "hand.L", "Shield").hide_set(True)
    constrain(add(body="NONE", name="Hat"), "COPY_TRANSFORMS", rig, subtarget="head")
    bpy.data.objects["Hat"].modifiers.new("Bevel", "BEVEL")
    animate(rig, reach=0.5)
    key(rig, "location", {1: (0, 0, 0), 24: (1, 2, 0)})
    rig.animation_data.action.name, rig.scale = "Dance", scale
    wanted = {"Dance": as_played(names, [1, 9, 24])}
    select(bpy.data.objects["Hat"])
    assert check_files(tmp_path, wanted, within=2e-4).roots() == ["root"]


def test_shape_keys_go_through_modifiers_and_follow_each_clip(scene, tmp_path):
    rig = walker()
    rig.tumble.ragdoll.enabled, skin = False, skin_of(rig)
    skin.modifiers.new("Array", "ARRAY").use_relative_offset = False
    skin.modifiers["Array"].use_constant_offset = True
    skin.modifiers.move(1, 0)
    skin.shape_key_add(name="Basis")
    block = skin.shape_key_add(name="Flex")
    block.data[5].co.x += 0.3
    driver = configure(block.driver_add("value").driver, type="SUM")
    path = 'pose.bones["forearm.L"].rotation_quaternion[1]'
    configure(driver.variables.new().targets[0], id=rig, data_path=path)
    wanted = {clip: as_in_clip(rig, clip, ["Skin"]) for clip in ("Walk", "Wave")}
    file = check_files(tmp_path, wanted)
    assert file.tree["meshes"][0]["extras"]["targetNames"] == ["Flex"]


def test_a_prop_plays_the_track_that_is_named_like_the_clip_s(scene, tmp_path):
    rig = walker()
    rig.tumble.ragdoll.enabled, prop = False, sword(rig)
    prop.delta_location.x = 0.1  # Blender's FBX importer would connect a bone at the hand's tail.
    wanted = {"Wave": as_in_clip(rig, "Wave", ["Skin", "Sword"])}
    key(prop, "location", {1: (0, 0, 0), 24: (0, 1, 0)})
    wanted["Walk"] = as_in_clip(rig, "Walk", ["Skin", "Sword"])
    scene.frame_set(1)
    for obj, action in ((rig, bpy.data.actions["Walk"]), (prop, prop.animation_data.action)):
        track = configure(obj.animation_data.nla_tracks.new(), name="Walk", mute=True)
        track.strips.new("Walk", 1, action)
    select(prop)
    check_files(tmp_path, wanted)


def test_a_prop_that_is_hidden_shrinks_and_keeps_its_material(scene, tmp_path):
    rig = walker()
    switch(painted(sword(rig), "Red"), "hide_render", 10, hidden=True)
    select(rig)
    file = Player(export(tmp_path).path)
    assert [each["name"] for each in file.tree["materials"]] == ["Red"]
    for time, is_seen in ((8 / 24, True), (9 / 24, False)):
        file.seek("Walk", time)
        assert (np.ptp(file.points("Sword"), axis=0).max() > 1e-4) == is_seen


def test_the_file_is_in_metres_whatever_the_unit_scale(scene, tmp_path):
    rig = walker()
    rig.tumble.ragdoll.enabled, scene.unit_settings.scale_length = False, 0.5
    wanted = {
        clip: {t: {"Skin": each["Skin"] / 2} for t, each in as_in_clip(rig, clip, ["Skin"]).items()}
        for clip in ("Walk", "Wave")
    }
    check_files(tmp_path, wanted)


def test_what_the_file_cannot_hold_is_named(scene, tmp_path):
    rig = walker()
    bulge(prop := sword(rig))
    prop.modifiers.new("Wave", "WAVE")
    select(rig)
    unbaked, deformed = export(tmp_path).warnings
    assert 'no simulation of "Rig"' in unbaked
    assert '"Sword"' in deformed


def driven_car(scene, **settings):
    road()
    chassis, wheels = car(throttle=1, steering=0.3, **settings)
    scene.frame_end = 60
    api.bake(scene)
    return chassis, wheels, [obj.name for obj in (chassis, *wheels)]


@pytest.mark.parametrize("finalized", [False, True])
@pytest.mark.parametrize("use_armature", [False, True])
def test_a_vehicle_goes_alone_with_its_wheels(scene, tmp_path, use_armature, finalized):
    chassis, wheels, names = driven_car(scene, use_armature=use_armature, use_skid_marks=True)
    played, name, clip = as_played(names, [1, 30, 58.5, 59.25, 60]), chassis.name, BAKE
    if finalized:
        api.finalize(scene)
        clip = chassis.parent.animation_data.action.name if use_armature else "Scene"
    select(wheels[2])

    file = check_files(tmp_path, {clip: played}, within=3e-3, use_root_motion=True)

    assert len(file.joints) == 5 * use_armature
    assert (file.parent_of(file.meshes[names[1]]) == name) != use_armature


@pytest.mark.parametrize("ending", [".usdc", ".abc"])
def test_usd_and_alembic_hold_the_figure_alone_as_the_scene_plays(scene, tmp_path, ending):
    rig = walker()
    floor()
    api.bake(scene)
    select(rig)
    wanted = meshes_at(["Skin"], 20)["Skin"]
    with pytest.raises(api.SceneError, match="Root Motion needs"):
        export(tmp_path, ending, use_root_motion=True)
    report = export(tmp_path, ending)
    assert "one clip" in report.warnings[-1]
    (mesh,) = (obj for obj in load(report.path).objects if obj.type == "MESH")
    assert farthest(wanted, meshes_at([mesh.name], 20)[mesh.name]) < 1e-3


def scene_state(scene):
    kinds = ("objects", "meshes", "armatures", "actions", "shape_keys", "node_groups", "scenes")
    state = [[(each.name, each.users) for each in getattr(bpy.data, kind)] for kind in kinds]
    for obj in scene.objects:
        animation = obj.animation_data
        state += [obj.mode, obj.select_get(), obj.hide_viewport, obj.hide_get(), bool(animation)]
        state += [keys_of(obj), animation.action, animation.use_nla] if animation else []
        for each in (obj, *pose_bones(obj)):
            state += [np.array(each.matrix_basis).tolist(), [c.enabled for c in each.constraints]]
        state.append(getattr(obj.data, "pose_position", None))
    return [*state, scene.frame_current_final, bpy.context.object, bpy.context.scene]


@pytest.mark.parametrize("failing", ["", "sample", "build"])
@pytest.mark.parametrize("ending", [".glb", ".fbx"])
def test_the_scene_is_left_as_it_was(scene, tmp_path, monkeypatch, ending, failing):
    rig = walker()
    bulge(sword(rig))
    constrain(rig.pose.bones["head"], "DAMPED_TRACK", empty())
    key(rig.pose.bones["toe.L"], "location", {1: (0, 0, 0), 9: (0, 0.01, 0)})
    api.bake(scene)
    select(rig)
    scene.frame_set(7, subframe=0.5)
    bpy.ops.object.mode_set(mode="POSE")
    rig.pose.bones["toe.L"].location.x = 0.02  # Not keyed yet.
    before, status = scene_state(scene), api.bake_status(scene)
    if failing:
        real = getattr(preparation, failing)

        def fail(*arguments):
            real(*arguments)
            raise RuntimeError("Out of memory")

        monkeypatch.setattr(preparation, failing, fail)
        with pytest.raises(api.SceneError, match="Out of memory"):
            export(tmp_path, ending)
        assert not list(tmp_path.iterdir())
    else:
        path = str(tmp_path / f"game{ending}")
        assert bpy.ops.tumble.export(filepath=path, content="SELECTED") == {"FINISHED"}
    assert scene_state(scene) == before
    assert api.bake_status(scene) == status


def test_with_no_figure_selected_it_says_so(scene, tmp_path):
    rig, ground = walker(), floor()
    api.bake(scene)
    select(ground)
    with pytest.raises(api.SceneError, match="No figure or vehicle is selected"):
        export(tmp_path)
    select(None)
    with pytest.raises(RuntimeError, match="Nothing is selected"):
        bpy.ops.tumble.export(filepath=str(tmp_path / "a.glb"), content="SELECTED")
    select(rig)
    with pytest.raises(api.SceneError, match="SCENE or SELECTED"):
        api.export(scene, tmp_path / "a.glb", content="FIGURE")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(bool(bpy.app.binary_path), reason="the command needs bpy as a module")
def test_the_command_exports_what_is_selected_in_the_file(scene, tmp_path):
    floor()
    select(walker())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    command = [sys.executable, "-m", "tumble.cli", "bake", "shot.blend", "--content", "selected"]
    refused = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (refused.returncode, "is for an export" in refused.stderr) == (2, True)
    subprocess.run([*command, "--root-motion", "--out", "a.glb"], cwd=tmp_path, check=True)
    file = Player(tmp_path / "a.glb")
    assert ([*file.clips], [*file.meshes], file.roots()) == (
        ["Walk", "Wave", BAKE],
        ["Skin"],
        ["root"],
    )
