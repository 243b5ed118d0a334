"""What old files rely on."""

from pathlib import Path

import bpy
import pytest

import tumble.addon
from scene_builder import add, bake_spin, keys_of, ragdoll, reload
from tumble.addon import api
from tumble.addon.bake.scene_check import read_scene
from tumble.addon.properties import migrations


def test_enum_items_keep_their_numbers():
    settings = add().tumble

    def numbers(group, name):
        return {item.identifier: item.value for item in group.bl_rna.properties[name].enum_items}

    shapes = dict(AUTO=0, BOX=1, SPHERE=2, CAPSULE=3, CYLINDER=4, CONE=5, HULL=6, MESH=8)  # noqa: C408
    assert numbers(settings.collider, "shape").items() >= shapes.items()
    for group, name, items in (
        (settings.body, "type", "NONE ACTIVE PASSIVE PART"),
        (settings.joint, "type", "NONE BALL HINGE SLIDER WHEEL DISTANCE SPRING FIXED SIX_DOF"),
        (settings.joint, "motor_mode", "SPEED TARGET"),
        (settings.joint, "axle", "AUTO X Y Z"),
        (settings.joint, "linear_x", "LOCKED LIMITED FREE"),
    ):
        released = {item: number for number, item in enumerate(items.split())}
        assert numbers(group, name).items() >= released.items()


def test_the_version_is_saved_with_tumble_data_only(tmp_path):
    add(name="Body")
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.name = "Plain"
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.tumble.collider.friction = 1
    scene = reload(tmp_path)
    for block in (scene, scene.objects["Body"], scene.objects["Cube"]):
        assert block.tumble.get("version") == migrations.current_version()
    assert scene.objects["Plain"].tumble.get("version") is None


def test_an_older_file_is_migrated_once(tmp_path, monkeypatch):
    add()
    reload(tmp_path)

    def double_friction(block):
        if isinstance(block, bpy.types.Object):
            block.tumble.collider.friction *= 2

    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, double_friction])
    bpy.ops.wm.revert_mainfile()
    assert reload(tmp_path).objects["Cube"].tumble.collider.friction == 1


def test_a_newer_file_warns_once_and_keeps_its_version(tmp_path, caplog):
    for _ in range(2):
        add().tumble.version = 999
    scene = reload(tmp_path)
    assert caplog.messages == [migrations.NEWER_WARNING]
    assert read_scene(scene).warnings == [migrations.NEWER_WARNING]
    assert scene.objects["Cube"].tumble.version == 999


def test_what_only_a_newer_tumble_knows_outlasts_a_bake_and_a_save(tmp_path):
    settings = add().tumble
    settings.version, settings.body["buoyancy"], settings.collider["shape"] = 999, 0.25, 99
    scene = reload(tmp_path)
    assert api.bake(scene).warnings == [migrations.NEWER_WARNING]
    api.clear_bake(scene)
    settings = reload(tmp_path).objects["Cube"].tumble
    assert (settings.version, settings.body["buoyancy"], settings.collider["shape"]) == (
        999,
        0.25,
        99,
    )


def test_unregistering_leaves_nothing_and_loses_nothing():
    obj = add()
    tumble.addon.unregister()
    assert not hasattr(obj, "tumble")
    assert migrations.before_save not in bpy.app.handlers.save_pre
    with pytest.raises(AttributeError):
        bpy.ops.tumble.bake()
    tumble.addon.register()
    assert obj.tumble.body.type == "ACTIVE"


def test_a_bake_from_format_1_and_blender_4_2_still_clears():
    # This file is a record of what was released. Add others beside it, and never remake it.
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parent / "old_files" / "baked_1.blend"))
    scene = bpy.context.scene
    crate, rig = scene.objects["Crate"], scene.objects["Ragdoll"]
    crate.pass_index = 7
    crate.keyframe_insert("pass_index", frame=2)
    api.clear_bake(scene)
    assert (crate.parent.name, crate.constraints[0].enabled) == ("Parent", True)
    assert crate.animation_data.action.name == "CrateAction"
    assert {path: len(keys) for (path, _), keys in keys_of(crate).items()} == {
        "location": 2,
        "tumble.body.animated": 2,
        "pass_index": 1,
    }
    assert rig.animation_data is None
    assert tuple(rig.pose.bones["head"].rotation_quaternion) == pytest.approx((0.8, 0.6, 0, 0))
    taken = read_scene(scene).shot
    assert (len(taken.bodies), len(taken.joints)) == (12, 11)
    assert (taken.bodies[-1].body.mass, taken.joints[-1].max_angle) == (3, 0.5)


def test_a_library_override_keeps_its_settings_and_its_way_back(scene, tmp_path):
    library = bpy.data.collections.new("Props")
    bpy.ops.mesh.primitive_cube_add()
    for obj in (bpy.context.object, ragdoll()):
        library.objects.link(obj)
    scene.collection.children.link(library)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = 10
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.collections = ["Props"]
    (linked,) = wanted.collections
    scene.collection.children.link(linked)
    with pytest.raises(api.SceneError, match=r'"Ragdoll" is linked'):
        api.bake(scene)
    scene.collection.children.unlink(linked)
    linked.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    scene.objects["Cube"].tumble.body.type = "ACTIVE"
    bake_spin(together=True)
    for obj in scene.objects:
        obj.override_library.operations_update()  # As an undo step does.
    scene.frame_set(8)
    scene = reload(tmp_path)
    assert scene.objects["Cube"].tumble.body.type == "ACTIVE"
    api.clear_bake(scene)
    assert not any(scene.objects["Cube"].location)
    assert not any(scene.objects["Ragdoll"].pose.bones["pelvis"].location)
    assert not bpy.data.actions
