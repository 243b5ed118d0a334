"""What old files rely on."""

import bpy
import pytest

import tumble.addon
from stagehand import add, reload
from tumble.addon.bake.job import read_scene
from tumble.addon.properties import versions


def test_enum_items_keep_their_numbers():
    settings = add().tumble

    def numbers(group, name):
        return {item.identifier: item.value for item in group.bl_rna.properties[name].enum_items}

    shapes = dict(AUTO=0, BOX=1, SPHERE=2, CAPSULE=3, CYLINDER=4, CONE=5, HULL=6, MESH=8)  # noqa: C408
    assert numbers(settings.body, "type").items() >= {"NONE": 0, "ACTIVE": 1, "PASSIVE": 2}.items()
    assert numbers(settings.collider, "shape").items() >= shapes.items()
    assert numbers(settings.joint, "type").items() >= {"NONE": 0, "BALL": 1, "HINGE": 2}.items()


def test_the_version_is_saved_with_tumble_data_only(tmp_path):
    add(name="Body")
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.name = "Plain"
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.tumble.collider.friction = 1
    scene = reload(tmp_path)
    for block in (scene, scene.objects["Body"], scene.objects["Cube"]):
        assert block.tumble.get("version") == versions.current_version()
    assert scene.objects["Plain"].tumble.get("version") is None


def test_an_older_file_is_migrated_once(tmp_path, monkeypatch):
    add()
    reload(tmp_path)

    def double_friction(block):
        if isinstance(block, bpy.types.Object):
            block.tumble.collider.friction *= 2

    monkeypatch.setattr(versions, "MIGRATIONS", [*versions.MIGRATIONS, double_friction])
    bpy.ops.wm.revert_mainfile()
    assert reload(tmp_path).objects["Cube"].tumble.collider.friction == 1


def test_a_newer_file_warns_once_and_keeps_its_version(tmp_path, caplog):
    for _ in range(2):
        add().tumble.version = 999
    scene = reload(tmp_path)
    assert caplog.messages == [versions.NEWER_WARNING]
    assert read_scene(scene).warnings == [versions.NEWER_WARNING]
    assert scene.objects["Cube"].tumble.version == 999


def test_unregistering_leaves_nothing_and_loses_nothing():
    obj = add()
    tumble.addon.unregister()
    assert not hasattr(obj, "tumble")
    assert versions.before_save not in bpy.app.handlers.save_pre
    with pytest.raises(AttributeError):
        bpy.ops.tumble.bake()
    tumble.addon.register()
    assert obj.tumble.body.type == "ACTIVE"
