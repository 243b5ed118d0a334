"""Files of released formats open whole. They are records: add others, and never remake one.

features_1.blend was baked and saved by Blender 4.2. features_1.json is what it held then, and
features_1.npz is that release's recording of the first three frames of its scene Solid.
"""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest

from tumble.addon import api
from tumble.addon.bake.scene_check import read_scene
from tumble.solver import load_recording

FOLDER = Path(__file__).with_name("old_files")
SAVED = json.loads((FOLDER / "features_1.json").read_text(encoding="utf-8"))


@pytest.fixture(autouse=True)
def old_file(scene, caplog):
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "features_1.blend"))
    assert caplog.messages == []


def poses_on(scene, frame):
    """The top three rows of each object's and bone's world matrix."""
    bpy.context.window.scene = scene
    scene.frame_set(frame)
    objects = [obj.evaluated_get(bpy.context.evaluated_depsgraph_get()) for obj in scene.objects]
    found = {obj.name: obj.matrix_world for obj in objects}
    for rig in (obj for obj in objects if obj.pose):
        found |= {f"{rig.name}/{b.name}": rig.matrix_world @ b.matrix for b in rig.pose.bones}
    return {name: np.array(matrix)[:3].ravel() for name, matrix in found.items()}


def assert_poses(scene, frame, saved):
    poses = poses_on(scene, frame)
    assert poses.keys() == saved.keys()
    assert [name for name in saved if np.abs(poses[name] - saved[name]).max() > 1e-3] == []


def test_every_setting_is_as_it_was_saved():
    for kind, blocks in SAVED["settings"].items():
        for name, settings in blocks.items():
            for path, saved in settings.items():
                value = getattr(bpy.data, kind)[name].path_resolve(path)
                value = value.name if isinstance(value, bpy.types.ID) else value
                value = list(value) if isinstance(saved, list) else value
                assert value == pytest.approx(saved), (name, path)


@pytest.mark.parametrize("name", SAVED["scenes"])
def test_a_bake_plays_reports_clears_and_can_be_made_again(name):
    scene, saved = bpy.data.scenes[name], SAVED["scenes"][name]
    assert_poses(scene, scene.frame_end, saved["baked"])
    assert len(api.baked_events(scene)) == saved["events"]
    for joint, length in saved["joints"].items():
        assert api.read_joint(scene, scene.objects[joint]).length == pytest.approx(length, abs=1e-4)

    api.clear_bake(scene)

    assert_poses(scene, scene.frame_end, saved["cleared"])
    assert not scene.timeline_markers
    shot = read_scene(scene).shot
    assert {part: len(getattr(shot, part)) for part in saved["shot"]} == saved["shot"]
    scene.frame_end = 2
    scene.tumble.output.pre_roll = 0
    assert api.bake(scene).frames == 2


def test_an_old_recording_is_baked_unless_the_bodies_or_frames_have_changed():
    scene = bpy.context.window.scene = bpy.data.scenes["Solid"]
    path = FOLDER / "features_1.npz"
    with pytest.raises(api.SceneError, match="the frame range has changed"):
        api.bake_recording(scene, path)
    scene.frame_end = scene.frame_start + 2
    assert "another version of Tumble" in "".join(api.bake_recording(scene, path).warnings)
    saved = load_recording(path)
    wanted = saved.positions[-1, saved.names.index("Box")] / scene.unit_settings.scale_length
    assert poses_on(scene, scene.frame_end)["Box"][3::4] == pytest.approx(wanted, abs=1e-3)
    scene.objects["Ground"].location.z -= 0.01
    with pytest.raises(api.SceneError, match='"Ground" has moved'):
        api.bake_recording(scene, path)


def test_a_saved_ragdoll_goes_on_baking_to_its_bones():
    ragdolls = [obj.tumble.ragdoll for obj in bpy.data.objects if obj.tumble.ragdoll.enabled]
    assert {each.bake_to for each in ragdolls} == {"BONES"}


def test_a_saved_driver_plans_its_speed_only_if_it_did():
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "vehicles_3.blend"))
    scene, cars = bpy.context.scene, [bpy.data.objects[name] for name in ("Reckless", "Careful")]
    assert [obj.tumble.vehicle.slow_for_bends for obj in cars] == [False, True]
    assert poses_on(scene, 12)["Reckless"][7] == pytest.approx(-5.49, abs=0.01)
    assert {each.object for each in api.bake(scene).driving.slowdowns} == {"Careful"}


def test_a_saved_body_goes_on_weighing_as_much_as_its_hull():
    bodies = [obj.tumble.body for obj in bpy.data.objects if obj.tumble.body.type != "NONE"]
    assert {each.use_mesh_volume for each in bodies} == {False}
