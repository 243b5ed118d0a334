"""What an exported file says of its name, its textures and its time."""

import re
import subprocess
import sys
import zipfile

import bpy
import numpy as np
import pytest

from export_reader import load
from scene_builder import add, configure, curves, key, keys_of
from tumble.addon import api
from tumble.addon.export.scene import FORMATS
from tumble.addon.export.usd import has_usd_module
from wheel_watcher import read_glb


def paint(path, red):
    image = bpy.data.images.new("Paint", 2, 2)
    image.pixels = (red, 0, 0, 1) * 4
    path.parent.mkdir(exist_ok=True)
    configure(image, filepath_raw=str(path), file_format="PNG").save()
    bpy.data.images.remove(image)
    return path.read_bytes()


def crate(scene, texture):
    material = configure(bpy.data.materials.new("Wood"), use_nodes=True)
    nodes = material.node_tree.nodes
    node = configure(nodes.new("ShaderNodeTexImage"), image=bpy.data.images.load(str(texture)))
    material.node_tree.links.new(node.outputs[0], nodes["Principled BSDF"].inputs["Base Color"])
    add(name="Crate").data.materials.append(material)
    scene.frame_end = 3
    api.bake(scene)


def texture_of(path):
    (asset,) = re.findall(r"@(.*\.png)@", path.read_text())
    return (path.parent / asset).read_bytes()


def test_a_second_usd_export_has_the_new_texture(scene, tmp_path):
    source, path = tmp_path / "art/wood.png", tmp_path / "shot.usda"
    paint(source, 0)
    crate(scene, source)
    for red in (0, 0.5, 1):
        painted = paint(source, red)
        api.export(scene, path)
        assert texture_of(path) == painted
    assert [each.name for each in (tmp_path / "textures").iterdir()] == ["wood.png"]


def test_a_usd_export_replaces_no_texture_but_its_own(scene, tmp_path):
    source, path = tmp_path / "art/wood.png", tmp_path / "shot.usda"
    theirs = paint(tmp_path / "textures/wood.png", 0.2)
    paint(source, 0)
    crate(scene, source)
    for red in (0.5, 1):
        painted = paint(source, red)
        if has_usd_module():
            api.export(scene, path)
            assert texture_of(path) == painted
            assert len(list((tmp_path / "textures").iterdir())) == 2
        else:
            with pytest.raises(api.SceneError, match=r"wood\.png"):
                api.export(scene, path)
        assert (tmp_path / "textures/wood.png").read_bytes() == theirs


def test_a_texture_that_is_already_in_place_stays(scene, tmp_path):
    painted = paint(tmp_path / "textures/wood.png", 1)
    crate(scene, tmp_path / "textures/wood.png")
    api.export(scene, tmp_path / "shot.usda")
    assert texture_of(tmp_path / "shot.usda") == painted
    assert len(list((tmp_path / "textures").iterdir())) == 1


def check_names(path):
    assert not re.search(rb"tumble-\w{8}|Tumble \d", path.read_bytes()), path.name
    if path.suffix == ".usdz":
        names = zipfile.ZipFile(path).namelist()
        assert names[0] == "shot.usdc"
        assert [name.rpartition("/")[2] for name in names[1:]] == ["wood.png"]


def test_no_file_holds_a_temporary_name(scene, tmp_path):
    paint(tmp_path / "art/wood.png", 1)
    add(hide_render=True, location=(3, 0, 0))
    crate(scene, tmp_path / "art/wood.png")
    for ending in FORMATS:
        check_names(api.export(scene, tmp_path / f"shot{ending}").path)


@pytest.mark.skipif(bool(bpy.app.binary_path), reason="the command needs bpy as a module")
@pytest.mark.parametrize("name", ["shot.fbx", "shot.usdz"])
def test_nor_does_one_from_the_command(scene, name, tmp_path):
    paint(tmp_path / "art/wood.png", 1)
    crate(scene, tmp_path / "art/wood.png")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    command = [sys.executable, "-m", "tumble.cli", "bake", "shot.blend", "--out", name]
    subprocess.run(command, cwd=tmp_path, check=True)
    check_names(tmp_path / name)


def test_a_clip_starts_at_zero_and_a_cache_on_its_own_frame(scene, tmp_path):
    configure(scene, frame_end=1013, frame_start=1001)
    add(name="Crate").data.name = "Crate"
    api.bake(scene)
    paths = [api.export(scene, tmp_path / f"shot{ending}").path for ending in FORMATS]
    seconds, _ = read_glb(tmp_path / "shot.glb")[1]["Crate", "translation"]
    assert seconds == pytest.approx(np.arange(13) / 24)
    assert "startTimeCode = 1001" in (tmp_path / "shot.usda").read_text()
    for path in paths:
        is_clip = path.suffix in (".glb", ".gltf", ".fbx")
        loaded = load(path, first=0)
        crate = bpy.data.objects["Crate"]
        if is_clip:
            assert curves(crate)[0].range()[:] == pytest.approx((0, 12), abs=1e-3)
        loaded.frame_set(12 if is_clip else 1013)
        assert crate.matrix_world[2][3] == pytest.approx(-9.81 / 2 * 0.5**2, rel=0.02), path.name


def test_a_flat_mesh_that_a_shape_key_bends_stays_flat_in_fbx(scene, tmp_path):
    scene.frame_end = 3
    sheet = add("grid", "PASSIVE", name="Sheet")
    sheet.shape_key_add()
    sheet.shape_key_add().data[60].co.z = 1
    add(location=(0, 0, 5))
    api.bake(scene)
    path = api.export(scene, tmp_path / "shot.fbx").path

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(path))

    assert not any(face.use_smooth for face in bpy.data.objects["Sheet"].data.polygons)


def test_a_child_that_an_export_hangs_from_a_stand_in_keeps_its_bake(scene, tmp_path):
    scene.frame_end = 6
    truck = add(body="PASSIVE")
    key(truck, "location", {1: (0, 0, 0), 6: (9, 0, 0)})
    key(truck, "hide_render", {1: False, 4: True})
    cargo = add(location=(0, 3, 1), parent=truck)
    api.bake(scene)
    before = keys_of(cargo)

    api.export(scene, tmp_path / "shot.glb")

    bpy.context.view_layer.update()
    assert (cargo.parent, keys_of(cargo), api.bake_status(scene)) == (truck, before, "BAKED")
