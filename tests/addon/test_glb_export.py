"""A GLB must play the bake, as one clip, in a Blender that has no Tumble."""

import json
import struct

import bpy
import numpy as np
import pytest

import tumble.addon
from export_reader import import_gltf
from scene_builder import add, bake_spin, configure, empty, key, ragdoll, skin_points
from tumble.addon import api


def clips(path):
    data = path.read_bytes()
    (size,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[20 : 20 + size])["animations"]


def surfaces(names, frames):
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        yield [skin_points(bpy.data.objects[name]) for name in names]


def worst_difference_after_import(path, names):
    """The furthest that any vertex of these objects strays, on any frame."""
    scene = bpy.context.scene
    frames, rate = range(scene.frame_start, scene.frame_end + 1), scene.render.fps
    baked = list(surfaces(names, frames))
    tumble.addon.unregister()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = rate
    import_gltf(path, frames[0])
    imported = list(surfaces(names, frames))
    worst = 0.0
    for column in range(len(names)):
        ours, theirs = (np.array([frame[column] for frame in run]) for run in (baked, imported))
        # The exporter splits and reorders vertices, so pair them up on the first frame.
        ours = ours[:, :: 1 + ours.shape[1] // 100]
        twins = np.linalg.norm(ours[0, :, None] - theirs[0], axis=-1).argmin(axis=1)
        worst = max(worst, np.linalg.norm(ours - theirs[:, twins], axis=-1).max())
    return worst


@pytest.mark.parametrize("start", [1, 101])
def test_bodies_obstacles_and_skin_match_as_one_clip(scene, tmp_path, start):
    configure(scene, frame_end=start + 15, frame_start=start)
    scene.render.fps = 30
    top = add(name="Top", location=(2, 0, 0), scale=(2, 2, 2))
    add("cone", name="Child", parent=top, location=(0, 2, 0), rotation_mode="ZXY", scale=(1, -2, 1))
    add(name="Stretched", parent=empty(scale=(1, 2, 3)))
    mover = empty()
    key(mover, "location", {start: (0, 0, 0), start + 15: (0, 3, 0)})
    add(body="PASSIVE", name="Pusher").constraints.new("COPY_LOCATION").target = mover
    configure(ragdoll(location=(0, 1, 2), rotation=(0.3, 0, 1)), scale=(1.5, 1.5, 1.5))
    bake_spin()
    path = tmp_path / "shot.glb"
    assert bpy.ops.tumble.export(filepath=str(path)) == {"FINISHED"}
    assert len(clips(path)) == 1
    names = ["Top", "Child", "Stretched", "Pusher", "Mannequin"]
    assert worst_difference_after_import(path, names) < 1e-3


def test_the_stairs_sample_matches(stairs, tmp_path):
    api.bake(stairs)
    api.export(stairs, tmp_path / "stairs.glb")
    assert len(clips(tmp_path / "stairs.glb")) == 1
    assert worst_difference_after_import(tmp_path / "stairs.glb", ["Mannequin"]) < 1e-3


def test_export_leaves_frame_selection_and_mode_alone(scene, tmp_path):
    add()
    rig = ragdoll()
    bake_spin()
    bpy.ops.object.mode_set(mode="POSE")
    scene.frame_set(5, subframe=0.5)
    api.export(scene, tmp_path / "shot.glb")
    assert (scene.frame_current_final, rig.mode) == (5.5, "POSE")
    assert bpy.context.selected_objects == [rig]


def test_export_says_what_is_wrong(scene, tmp_path):
    add()
    with pytest.raises(api.SceneError, match="Bake it first"):
        api.export(scene, tmp_path / "shot.glb")
    bake_spin()
    with pytest.raises(api.SceneError, match=r"End the name with \.glb"):
        api.export(scene, tmp_path / "shot.txt")
    with pytest.raises(api.SceneError, match="no such folder"):
        api.export(scene, tmp_path / "missing" / "shot.glb")
    assert not list(tmp_path.iterdir())
    (tmp_path / "folder.glb").mkdir()
    with pytest.raises(api.SceneError, match=r"folder\.glb.*[Dd]irectory"):
        api.export(scene, tmp_path / "folder.glb")


def test_an_export_with_no_file_name_asks_for_one(scene):
    with pytest.raises(api.SceneError, match="without a file name"):
        api.export(scene, "")
