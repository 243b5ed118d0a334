"""Every format must play the bake, as one clip, in a Blender that has no Tumble."""

import math
from dataclasses import replace

import addon_utils
import bpy
import numpy as np
import pytest

from export_reader import CAN_VALIDATE, gltf_errors, load
from scene_builder import add, bake_spin, configure, curves, play, ragdoll, skin_points
from tumble.addon import api
from tumble.addon.export.scene import FORMATS
from tumble.addon.operators.export import match_ending
from vehicle_builder import RADIUS, car, road
from wheel_watcher import FRAMES, census, every_mode, racer, read_glb, rolling


def named(objects):
    """The USD and Alembic importers may call an object after its mesh."""
    for index, obj in enumerate(objects):
        obj.name = obj.data.name = f"Thing{index}"
    return [obj.name for obj in objects]


def motions(names, frames):
    """How each object or (armature, bone) has moved since the first frame, and where it is."""
    objects = bpy.data.objects
    configure(bpy.context.scene, frame_end=frames[-1], frame_start=frames[0])
    poses = play(
        *(objects[n] if isinstance(n, str) else objects[n[0]].pose.bones[n[1]] for n in names)
    )
    return (poses @ np.linalg.inv(poses[0]))[..., :3, :3], poses[..., :3, 3]


def differences(ours, theirs):
    """The worst distance, and the worst angle in degrees."""
    chords = np.linalg.norm(ours[0] - theirs[0], axis=(-1, -2)) / math.sqrt(2)
    return np.linalg.norm(ours[1] - theirs[1], axis=-1).max(), math.degrees(chords.max())


def crowd(scene):
    """Thirty bodies, a ragdoll and a car: the names of the objects, and of the bones."""
    scene.frame_end = 14
    road(200)
    things = []
    for index in range(30):
        place = (4 + index % 6 * 1.5, index // 6 * 1.5, 0.9 + index % 3 * 0.2)
        mode = ("XYZ", "QUATERNION", "ZXY", "AXIS_ANGLE")[index % 4]
        thing = add(location=place, rotation_mode=mode, scale=(1, 0.6, 0.8))
        configure(thing.tumble.body, angular_velocity=(index % 5, 9 - index, 2), velocity=(1, 0, 0))
        things.append(thing)
    rig = configure(ragdoll(), location=(-5, 0, 0.4), rotation_euler=(0.9, 0.2, 0))
    body, wheels = car(start_speed=25, steering=0.1)
    api.bake(scene)
    names = named([*things, body, *wheels])
    return names, [(rig.name, bone.name) for bone in rig.pose.bones]


def skin(frames):
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        yield skin_points(bpy.data.objects["Mannequin"])


def test_thirty_bodies_a_ragdoll_and_a_car_match_in_every_format(scene, tmp_path):
    names, bones = crowd(scene)
    frames = range(1, scene.frame_end + 1)
    objects, limbs = motions(names, frames), motions(bones, frames)
    points = np.array(list(skin(frames)))[:, ::40]
    assert np.ptp(objects[1], axis=0).max(axis=1).min() > 0.1
    paths = [tmp_path / f"shot{ending}" for ending in (".glb", ".fbx", ".usdc", ".abc")]
    for path in paths:
        assert bpy.ops.tumble.export(filepath=str(path)) == {"FINISHED"}
    assert set(tmp_path.iterdir()) == set(paths)
    read_glb(paths[0])  # It takes exactly one clip.
    assert paths[1].read_bytes().count(b"\x00\x01AnimStack") == 1
    for path in paths:
        load(path)
        found = [differences(objects, motions(names, frames))]
        if path.suffix in (".glb", ".fbx"):
            found.append(differences(limbs, motions(bones, frames)))
            theirs = np.array(list(skin(frames)))
            twins = np.linalg.norm(points[0, :, None] - theirs[0], axis=-1).argmin(axis=1)
            found.append((np.linalg.norm(points - theirs[:, twins], axis=-1).max(), 0))
        assert (np.max(found, axis=0) < (1e-3, 0.1)).all(), (path.name, found)


@pytest.mark.skipif(
    not CAN_VALIDATE, reason="needs Node.js, and gltf-validator where .ci/run installs it"
)
def test_the_khronos_validator_finds_no_error(scene, tmp_path):
    crowd(scene)
    api.export(scene, tmp_path / "shot.glb")
    scene.unit_settings.scale_length, scene.render.fps_base = 0.01, 1.001
    api.export(scene, tmp_path / "shot.gltf")
    assert gltf_errors(*tmp_path.iterdir()) == []


def test_fast_wheels_turn_forwards_between_frames(scene, tmp_path):
    names = named(racer(every_mode))
    api.bake(scene)
    ours = motions(names, range(1, FRAMES + 1))
    paths = [tmp_path / f"car{ending}" for ending in (".gltf", ".fbx", ".usdz", ".abc")]
    # Blender 4.2 as a module lacks USD's Python module, and then the export must say so.
    kept = [path for path in paths if not api.export(scene, path).warnings]
    assert len(kept) == 4 or (len(kept) == 3 and bpy.app.version < (4, 4, 0))
    for path in kept:
        load(path)
        assert np.less(differences(ours, motions(names, range(1, FRAMES + 1))), (1e-3, 0.1)).all()
        found = rolling([bpy.data.objects[name] for name in names], samples=8)
        assert found.paces == pytest.approx((50, 50), rel=0.1), path.name
        assert found.off_hub < 0.01 * RADIUS, path.name


def test_own_range_centimetres_a_fractional_rate_and_a_disabled_body(scene, tmp_path):
    scene.unit_settings.scale_length = 0.01
    configure(scene.render, fps=30, fps_base=1.001)
    configure(scene.tumble, use_frame_range=True, frame_end=40, frame_start=31)
    cube = add(name="Crate", location=(100, 200, 300), scale=(50, 50, 50))
    cube.data.name = "Crate"
    bake_spin()
    frames = range(31, 41)
    turns, places = motions(["Crate"], frames)
    configure(scene, frame_start=1, frame_end=24)
    cube.hide_viewport = True
    for ending in (".glb", ".fbx", ".usda", ".abc"):
        assert api.export(scene, tmp_path / f"shot{ending}").frames == frames
    assert (scene.frame_start, scene.frame_end, cube.hide_viewport) == (1, 24, True)

    seconds, _ = read_glb(tmp_path / "shot.glb")[1]["Crate", "rotation"]
    assert seconds == pytest.approx(np.arange(10) * 1.001 / 30)
    header = (tmp_path / "shot.usda").read_text()
    assert float(header.split("metersPerUnit =")[1].split()[0]) == pytest.approx(0.01)
    # Blender's glTF importer turns the Base upside down, and Alembic has no units.
    for ending, base, size in (
        (".glb", 1 / 1.001, 0.01),
        (".fbx", 1.001, 0.01),
        (".abc", 1.001, 1),
    ):
        load(tmp_path / f"shot{ending}", 30, base, first=31)
        if ending == ".fbx":  # This importer ignores the Base.
            for curve in curves(bpy.data.objects["Crate"]):
                for point in curve.keyframe_points:
                    point.co.x = 31 + (point.co.x - 31) / base
        distance, angle = differences((turns, places * size), motions(["Crate"], frames))
        assert distance < 0.01 * size, ending
        assert angle < 0.1, ending


def test_no_format_leaves_a_trace(scene, tmp_path):
    cube, other = add(), add(location=(3, 0, 0))
    configure(scene.tumble, use_frame_range=True, frame_start=-2, frame_end=3)
    bake_spin()
    cube.select_set(True)
    bpy.ops.object.mode_set(mode="EDIT")
    scene.frame_set(2, subframe=0.5)
    before = census()
    for ending in FORMATS:
        assert api.export(scene, tmp_path / f'a "shot" é{ending.upper()}').frames == range(4)
        assert (scene.frame_current_final, cube.mode, other.mode) == (2.5, "EDIT", "EDIT")
        assert (set(bpy.context.selected_objects), bpy.context.object) == ({cube, other}, other)
        assert census() == before
    assert len(list(tmp_path.iterdir())) == len(FORMATS)


def test_a_failure_leaves_the_old_file_whole(scene, tmp_path, monkeypatch):
    def break_off(content, path):
        path.write_text("half")
        raise RuntimeError("Error: No space left on device")

    add()
    bake_spin()
    path = tmp_path / "shot.fbx"
    path.write_text("old")
    monkeypatch.setitem(FORMATS, ".fbx", replace(FORMATS[".fbx"], write=break_off))
    with pytest.raises(api.SceneError, match=r'shot\.fbx": No space left'):
        api.export(scene, path)
    addon_utils.disable("io_scene_fbx")
    try:
        with pytest.raises(api.SceneError, match="FBX add-on is off"):
            api.export(scene, path)
    finally:
        addon_utils.enable("io_scene_fbx")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_usd_file_that_runs_out_of_room_is_not_taken_for_whole(scene, tmp_path):
    resource = pytest.importorskip("resource")
    add("uv_sphere")
    bake_spin()
    path, limits = tmp_path / "shot.usdc", resource.getrlimit(resource.RLIMIT_FSIZE)
    path.write_text("old")
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(api.SceneError, match="Could not write"):
            api.export(scene, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_the_browser_keeps_the_ending_and_the_format_alike():
    assert match_ending("//shot.glb", "FBX", FORMATS, chosen=True) == ("//shot.fbx", "FBX")
    assert match_ending("//shot.ABC", "FBX", FORMATS, chosen=False) == ("//shot.ABC", "ABC")
    assert match_ending("//shot.v2", "USDZ", FORMATS, chosen=False) == ("//shot.v2.usdz", "USDZ")
    assert match_ending("//shots/", "GLB", FORMATS, chosen=True) == ("//shots/", "GLB")
