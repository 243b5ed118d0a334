"""A file shows what Blender shows: instances, visibility and deformation, on every frame."""

from dataclasses import replace

import bpy
import pytest

import export_scenes as scenes
from export_reader import CAN_VALIDATE, difference, gltf_errors, load, rendered
from scene_builder import add, configure, ragdoll
from tumble.addon import api
from tumble.addon.blender.actions import all_played_fcurves
from tumble.addon.export import mesh_tracks, replacements
from tumble.addon.export.scene import FORMATS
from tumble.addon.export.usd import has_usd_module
from tumble.addon.tools.bake_status.status import bake_status
from wheel_watcher import racer, read_glb, rolling

ENDINGS = (".glb", ".fbx", ".usdc", ".abc")
FRAMES = range(1, scenes.LAST + 1)


def baked(scene, build):
    scene.frame_end = scenes.LAST
    add(name="Crate", location=(0, -9, 1))
    build()
    api.bake(scene)
    for frame in (*FRAMES, 1):  # Blender's own simulations settle on their second playing.
        scene.frame_set(frame)


def state():
    """All that an export touches."""
    kinds = ("objects", "meshes", "shape_keys", "actions", "collections", "node_groups", "curves")
    scene = bpy.context.scene
    return (
        [[(block.name, block.users) for block in getattr(bpy.data, kind)] for kind in kinds],
        (scene.frame_start, scene.frame_end, scene.frame_current_final, bake_status(scene)),
        [
            (
                (obj.parent, obj.parent_type, obj.matrix_parent_inverse.copy()),
                (obj.hide_viewport, obj.hide_render, obj.hide_get(), obj.select_get()),
                [each.show_viewport for each in obj.modifiers],
                [curve.mute for curve in all_played_fcurves(obj)],
            )
            for obj in scene.objects
        ],
    )


@pytest.mark.parametrize("build", scenes.SCENES)
def test_every_format_shows_what_blender_shows(scene, build, tmp_path):
    baked(scene, build)
    ours = [rendered(frame) for frame in FRAMES]
    scene.frame_set(1)
    before = state()
    paths = [tmp_path / f"shot{ending}" for ending in ENDINGS]
    for path in paths:
        assert not api.export(scene, path).warnings
        assert state() == before
    assert max(map(difference, ours, map(rendered, FRAMES))) < 1e-6
    worst = {}
    for path in paths:
        load(path)
        # Alembic has no materials.
        worst[path.suffix] = max(
            difference(seen, rendered(frame), materials=path.suffix != ".abc")
            for frame, seen in zip(FRAMES, ours, strict=True)
        )
    errors = gltf_errors(paths[0]) if CAN_VALIDATE else []
    assert max(worst.values()) < 1e-3, worst
    assert not errors


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_failed_export_leaves_the_scene_as_it_was(scene, ending, tmp_path, monkeypatch):
    def build():
        scenes.children_of_what_is_hidden()
        scenes.hidden_instances_and_skin()
        scenes.collections()
        scenes.shards_in_the_viewport()
        scenes.scenery(name="Shy").hide_set(True)
        scenes.wave()

    def break_off(content, path):
        for obj in content.collection.objects:  # As exporters do, while they read a skin.
            for modifier in obj.modifiers:
                modifier.show_viewport = False
        raise RuntimeError("Error: Out of memory")

    baked(scene, build)
    scene.frame_set(2)
    bpy.data.objects["Whole.001"].select_set(True)
    before = state()
    monkeypatch.setitem(FORMATS, ending, replace(FORMATS[ending], write=break_off))
    with pytest.raises(api.SceneError, match="Out of memory"):
        api.export(scene, tmp_path / f"shot{ending}")
    assert (state(), list(tmp_path.iterdir())) == (before, [])
    monkeypatch.setattr(mesh_tracks, "_read", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        api.export(scene, tmp_path / f"shot{ending}")
    assert state() == before


def test_a_body_of_instances_is_one_mesh_under_its_own_name(scene, tmp_path):
    baked(scene, scenes.node_instances)
    api.export(scene, tmp_path / "shot.glb")
    tree, channels = read_glb(tmp_path / "shot.glb")
    nodes = {node["name"]: node for node in tree["nodes"]}
    assert nodes.keys() == {"Crate", "Bricks", "Flag"}
    assert "mesh" in nodes["Bricks"]
    assert [tree["nodes"][child]["name"] for child in nodes["Bricks"]["children"]] == ["Flag"]
    assert ("Bricks", "rotation") in channels
    assert tree["scenes"][0]["name"] == tree["animations"][0]["name"] == scene.name


@pytest.mark.parametrize("build", [scenes.a_ragdoll_that_appears, scenes.a_ragdoll_with_a_face])
def test_a_figure_keeps_its_skin(scene, build, tmp_path):
    baked(scene, build)
    api.export(scene, tmp_path / "shot.glb")
    tree, _ = read_glb(tmp_path / "shot.glb")
    (node,) = (node for node in tree["nodes"] if node["name"] == "Mannequin")
    assert "skin" in node
    # Its one shape key rises and then falls.
    assert len(tree["meshes"][node["mesh"]].get("weights", ())) <= 2


@pytest.mark.parametrize("ending", ENDINGS[:3])
def test_a_subdivided_figure_has_its_bones_and_all_its_faces(scene, ending, tmp_path):
    def build():
        ragdoll()
        bpy.data.objects["Mannequin"].modifiers.new("Subdivision", "SUBSURF")

    baked(scene, build)
    ours = rendered(scenes.LAST)
    load(api.export(scene, tmp_path / f"shot{ending}").path)
    assert any(each.type == "ARMATURE" for obj in bpy.data.objects for each in obj.modifiers)
    assert difference(ours, rendered(scenes.LAST)) < 1e-3


def test_nothing_is_half_shown_between_frames(scene, tmp_path):
    baked(scene, scenes.shards)
    for obj in scene.objects:  # The USD importer calls an object after its mesh.
        obj.data.name = obj.name
    for ending in (".glb", ".usda"):
        api.export(scene, tmp_path / f"shot{ending}")
    at_rest = {
        node["name"]: node.get("scale") for node in read_glb(tmp_path / "shot.glb")[0]["nodes"]
    }
    assert at_rest["Whole"] + at_rest["Shard"] == pytest.approx([1] * 3 + [0] * 3, abs=1e-4)
    has_module = has_usd_module()
    assert ('4: "invisible"' in (tmp_path / "shot.usda").read_text()) == has_module
    for ending in (".glb", ".usda")[: 1 + has_module]:
        load(tmp_path / f"shot{ending}").frame_set(3, subframe=0.9)
        sizes = [bpy.data.objects[name].matrix_world.median_scale for name in ("Whole", "Shard")]
        assert sizes == pytest.approx([1, 0], abs=1e-4)


def test_a_fast_wheel_that_vanishes_still_turns_forwards(scene, tmp_path):
    parts = racer()
    for wheel in parts[1:]:
        scenes.switch(wheel, "hide_render", scene.frame_end, hidden=True)
    names = [part.name for part in parts]
    api.bake(scene)
    paths = [tmp_path / f"car{ending}" for ending in (".glb", ".fbx")]
    assert not any(api.export(scene, path).warnings for path in paths)
    for path in paths:
        load(path)
        found = rolling([bpy.data.objects[name] for name in names], samples=8)
        assert found.paces == pytest.approx((50, 50), rel=0.1)


def test_what_is_too_large_is_named_with_a_format_that_holds_it(scene, tmp_path, monkeypatch):
    def build():
        scenes.subdivided_shape_keys()
        scenes.moving_instances()

    baked(scene, build)
    ours = [rendered(frame) for frame in FRAMES]
    for module in (mesh_tracks, replacements):
        monkeypatch.setattr(module, "MOST_POINTS", 400)
    for ending in (".glb", ".fbx"):
        (warning,) = api.export(scene, tmp_path / f"shot{ending}").warnings
        assert '"Sheet", "Sheet.001"' in warning
        assert "Alembic" in warning
    assert not (CAN_VALIDATE and gltf_errors(tmp_path / "shot.glb"))
    assert not api.export(scene, tmp_path / "shot.abc").warnings
    load(tmp_path / "shot.abc")
    for frame, seen in zip(FRAMES, ours, strict=True):
        assert difference(seen, rendered(frame), materials=False) < 1e-3


def test_linked_objects_are_shown_and_left_alone(scene, tmp_path):
    scenes.shards()
    scenes.wave()
    for obj in scene.objects:
        obj.tumble.body.type = "NONE"
    bpy.data.libraries.write(str(tmp_path / "set.blend"), set(scene.objects))
    bpy.data.batch_remove(list(scene.objects))

    def build():
        with bpy.data.libraries.load(str(tmp_path / "set.blend"), link=True) as (source, target):
            target.objects = source.objects
        for obj in target.objects:
            scene.collection.objects.link(obj)
        bpy.data.objects["Whole"].override_create(remap_local_usages=True)

    baked(scene, build)
    ours, before = [rendered(frame) for frame in FRAMES], state()
    paths = [api.export(scene, tmp_path / f"shot{ending}").path for ending in ENDINGS]
    assert state() == before
    for path in paths:
        load(path)
        for frame, seen in zip(FRAMES, ours, strict=True):
            assert difference(seen, rendered(frame), materials=False) < 1e-3, path


def test_another_scene_is_exported_without_going_there(scene, tmp_path):
    baked(scene, scenes.hidden_instances_and_skin)
    ours = rendered(5)
    other = bpy.context.window.scene = bpy.data.scenes.new("Other")
    paths = [api.export(scene, tmp_path / f"shot{ending}").path for ending in ENDINGS]
    assert bpy.context.window.scene == other
    for path in paths:
        load(path)
        assert difference(ours, rendered(5), materials=False) < 1e-3, path


@pytest.mark.parametrize(
    ("build", "frames"),
    [
        (scenes.hook_and_cloth, range(4, 8)),
        (scenes.cloth_that_vanishes, range(4, 8)),
        (scenes.a_simulation_zone, range(4, 8)),
        (scenes.hidden_instances_and_skin, range(3, 8)),
        (scenes.changing_faces, range(3, 8)),
        (scenes.a_collection_that_plays, range(5, 6)),
    ],
)
def test_a_part_of_the_shot(scene, build, frames, tmp_path):
    configure(scene.tumble, use_frame_range=True, frame_start=frames[0], frame_end=frames[-1])
    baked(scene, build)
    ours = {frame: rendered(frame) for frame in FRAMES}
    paths = [tmp_path / f"shot{ending}" for ending in ENDINGS]
    for path in paths:
        api.export(scene, path)
        assert difference(ours[scenes.LAST], rendered(scenes.LAST)) < 1e-6
    for path in paths:
        load(path, first=frames[0])
        for frame in frames:
            assert difference(ours[frame], rendered(frame), materials=False) < 1e-3, path
