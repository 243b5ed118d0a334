"""`tumble bake`, called in this process. test_process.py has what needs a process of its own."""

import json
import os
import re
import stat
from pathlib import Path

import bpy
import pytest

import falling_cube
from falling_cube import RESTING_HEIGHT


def test_default_output_is_a_baked_copy_beside_the_input(tumble, shot):
    original = shot.read_bytes()
    baked = shot.with_name("shot_baked.blend")

    status, out, err = tumble("bake", shot)

    assert (status, err) == (0, "")
    assert re.fullmatch(rf"Baked .+ over 24 frames in [\d.]+ s: {re.escape(str(baked))}\n", out)
    assert shot.read_bytes() == original
    assert set(shot.parent.iterdir()) == {shot, baked}
    heights = falling_cube.heights(baked)
    assert (heights[0], heights[-1]) == pytest.approx((1, RESTING_HEIGHT), abs=0.005)


def test_input_is_replaced_when_out_names_it(tumble, shot):
    shot.chmod(0o640)
    mode = shot.stat().st_mode

    assert tumble("bake", shot, "--out", shot)[0] == 0

    assert list(shot.parent.iterdir()) == [shot]
    assert shot.stat().st_mode == mode
    assert falling_cube.heights(shot)[-1] == pytest.approx(RESTING_HEIGHT, abs=0.005)


@pytest.mark.parametrize("name", ["clip.glb", "CLIP.GLB"])
def test_glb_has_one_clip(tumble, shot, name):
    status, _, err = tumble("bake", shot, "--out", name)

    assert (status, err) == (0, "")
    assert {path.name for path in shot.parent.iterdir()} == {shot.name, name}
    assert falling_cube.clips(Path(name)) == [{"Cube"}]
    assert b".tumble-" not in Path(name).read_bytes()


@pytest.mark.parametrize(("name", "start"), [("a.fbx", b"Kaydara FBX"), ("a.gltf", b"{")])
def test_the_ending_picks_the_format(tumble, shot, name, start):
    assert tumble("bake", shot, "--out", name)[0] == 0
    assert {path.name for path in shot.parent.iterdir()} == {shot.name, name}
    assert Path(name).read_bytes().startswith(start)


def test_the_command_knows_every_format():
    from tumble.addon.export import events, scene
    from tumble.cli.bake_command import ENDINGS, EVENT_ENDINGS

    assert set(ENDINGS) == {".blend", *scene.FORMATS}
    assert EVENT_ENDINGS == events.ENDINGS


def test_events_report_and_finalize(tumble, shot):
    status, out, _ = tumble(
        "bake", shot, "--out=done.blend", "--events=hits.json", "--finalize", "--report"
    )

    assert status == 0
    assert out.splitlines()[1].startswith("Worst overlap: ")
    hit = json.loads(Path("hits.json").read_text())["events"][0]
    assert hit["time"] == pytest.approx((2 * (1 - RESTING_HEIGHT) / 9.81) ** 0.5, abs=0.01)
    assert falling_cube.heights(shot.with_name("done.blend"))[-1] == pytest.approx(
        RESTING_HEIGHT, abs=0.005
    )
    assert bpy.data.objects["Cube"].tumble.body.type == "NONE"


def test_file_names_are_only_text(tumble, shot):
    source, target = "-it's $(a) [shot] 100%.blend", "--né; *#1 {x}.blend"
    shot.rename(source)

    status, out, _ = tumble("bake", f"--out={target}", "--", source)

    assert status == 0
    assert out.endswith(f": {target}\n")
    assert {path.name for path in Path().iterdir()} == {source, target}


@pytest.mark.parametrize("compress", [False, True])
def test_compression_follows_the_input(tumble, cube_scene, tmp_path, compress):
    tumble("bake", falling_cube.save(tmp_path / "shot.blend", compress))

    assert Path("shot_baked.blend").read_bytes().startswith(b"BLENDER") != compress


def test_relative_textures_are_found_from_another_folder(tumble, cube_scene, tmp_path):
    for folder in ("scene", "far/away"):
        (tmp_path / folder).mkdir(parents=True)
    texture = tmp_path / "scene" / "wood.png"
    bpy.data.images.new("Drawn", 2, 2).save(filepath=str(texture))
    image = bpy.data.images.load(str(texture))
    image.name, image.filepath_raw, image.use_fake_user = "Wood", "//wood.png", True
    source = falling_cube.save(tmp_path / "scene" / "shot.blend")

    assert tumble("bake", source, "--out", "far/away/baked.blend")[0] == 0

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "far/away/baked.blend"))
    image = bpy.data.images["Wood"]
    assert image.filepath.replace("\\", "/") == "//../../scene/wood.png"
    assert tuple(image.size) == (2, 2)


def test_scripts_in_the_file_do_not_run(tumble, cube_scene, tmp_path):
    script = bpy.data.texts.new("on_load.py")
    script.write("open('ran', 'w').close()")
    script.use_module = True
    source = falling_cube.save(tmp_path / "shot.blend")
    # The control: when trusted, this file does run its script.
    bpy.ops.wm.open_mainfile(filepath=str(source), use_scripts=True)
    Path("ran").unlink()

    status, _, err = tumble("bake", source)

    assert status == 0
    assert not Path("ran").exists()
    assert re.fullmatch(r"tumble: warning: scripts .* not run.*on_load\.py.*\n", err)


def test_a_missing_linked_file_is_a_warning(tumble, cube_scene, tmp_path):
    library = tmp_path / "props.blend"
    bpy.data.libraries.write(str(library), {bpy.data.objects.new("Prop", None)})
    with bpy.data.libraries.load(str(library), link=True) as (_, linked):
        linked.objects = ["Prop"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    source = falling_cube.save(tmp_path / "shot.blend")
    library.unlink()

    status, _, err = tumble("bake", source)

    assert status == 0
    assert re.fullmatch(r"tumble: warning: the linked file .*props\.blend is missing\n", err)


@pytest.mark.parametrize("arguments", [["--help"], ["bake", "--help"]])
def test_help(tumble, arguments):
    status, out, err = tumble(*arguments)

    assert (status, err) == (0, "")
    assert out.startswith("usage: tumble")
    assert "exit status" in out


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "COMMAND"),
        (["boil"], "boil"),
        (["bake"], "FILE.blend"),
        (["bake", "shot.blend", "--out", "shot.mp4"], "must end in .blend, .glb, "),
        (["bake", "shot.blend", "--out", ""], "must end in .blend, .glb, "),
        (["bake", "shot.blend", "--ou", "shot.glb"], "--ou"),
    ],
)
def test_wrong_arguments(refused, arguments, complaint):
    assert complaint in refused(*arguments, status=2)


def test_missing_input(refused, tmp_path):
    assert "two\\nlines.blend" in refused("bake", tmp_path / "two\nlines.blend")


def test_folder_as_input(refused, tmp_path):
    assert "cannot read" in refused("bake", tmp_path)


@pytest.mark.parametrize("content", [b"", b"v 0 0 0\n"])
def test_foreign_input(refused, tmp_path, content):
    (tmp_path / "shot.blend").write_bytes(content)

    assert "is not a .blend file" in refused("bake", tmp_path / "shot.blend")


def test_truncated_input(refused, shot):
    shot.write_bytes(shot.read_bytes()[:20_000])

    assert "damaged" in refused("bake", shot)


def test_scene_with_nothing_to_bake(refused, cube_scene, tmp_path):
    bpy.data.objects["Cube"].tumble.body.type = "NONE"

    assert "shot.blend: " in refused("bake", falling_cube.save(tmp_path / "shot.blend"))


@pytest.mark.parametrize("target", ["nowhere/a.glb", "folder.glb", "shot.blend/a.glb"])
def test_unwritable_output(refused, shot, target):
    Path("folder.glb").mkdir()

    assert f"cannot write {Path(target)}" in refused("bake", shot, "--out", target)


def test_read_only_output(refused, shot):
    shot.chmod(stat.S_IREAD)
    if os.access(shot, os.W_OK):
        pytest.skip("root may write any file")

    assert "cannot write" in refused("bake", shot, "--out", shot)


def test_input_that_links_to_the_default_output(refused, shot):
    shot.symlink_to(shot.rename("shot_baked.blend"))

    assert "--out" in refused("bake", shot)
