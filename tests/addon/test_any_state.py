"""How a scene is being looked at, and where its objects came from, make no difference."""

import bmesh
import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from scene_builder import add, configure, empty, floor, key, keys_of, play, shot_body, world
from tumble.addon import api

FALL = 9.81 / 2


def state(scene):
    return (
        (scene.frame_current, scene.frame_subframe, bpy.context.object),
        [
            (obj.mode, obj.select_get(), obj.hide_viewport, obj.visible_get())
            for obj in scene.objects
        ],
    )


def test_visibility_selection_and_frame_neither_matter_nor_change(scene):
    scene.frame_end = 8
    ramp = configure(floor(), rotation_euler=(0.3, 0, 0))
    key(ramp, "location", {1: (0, 0, 0), 12: (0, 0, 0.2)})
    bodies = [add(location=(2 * x, 0, 0.8), parent=empty(scale=(1, 1, 1 + x))) for x in range(3)]
    key(bodies[2], "delta_location", {1: (0, 0, 0), 12: (0, 5, 0)})
    add("grid", "NONE").modifiers.new("Wave", "WAVE")
    api.bake(scene)
    plain = play(*bodies)
    api.clear_bake(scene)
    out = bpy.data.collections.new("Out")
    scene.collection.children.link(out)
    out.objects.link(bodies[2])
    scene.collection.objects.unlink(bodies[2])
    scene.frame_set(7, subframe=0.5)
    layer = bpy.context.view_layer.layer_collection.children["Out"]
    layer.exclude = ramp.hide_viewport = bodies[0].hide_viewport = True
    bodies[1].hide_set(True)
    before = state(scene)
    for _ in range(2):
        api.bake(scene)
        assert state(scene) == before
    layer.exclude = bodies[0].hide_viewport = False
    assert_allclose(play(*bodies), plain, atol=1e-6)


@pytest.mark.parametrize("mode", ["EDIT", "SCULPT", "WEIGHT_PAINT"])
def test_a_mode_hides_no_modifier_and_loses_no_edit(scene, mode):
    obj = add()
    configure(obj.modifiers.new("Array", "ARRAY"), count=3, show_in_editmode=False)
    bpy.ops.object.mode_set(mode=mode)
    mesh = bmesh.from_edit_mesh(obj.data).verts if mode == "EDIT" else obj.data.vertices
    for vertex in mesh:
        vertex.co.z *= 2
    obj.data.update_tag()
    before = state(scene)
    assert_allclose(shot_body(obj).collider.shape.half, (1.5, 0.5, 1))
    api.bake(scene)
    assert state(scene) == before
    bpy.ops.object.mode_set(mode="OBJECT")
    assert {abs(vertex.co.z) for vertex in obj.data.vertices} == {1}


def test_edits_that_are_still_open_count(scene):
    obj = add()
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.transform.resize(value=(1, 1, 4))
    assert_allclose(shot_body(obj).collider.shape.half, (0.5, 0.5, 2))
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    key(rig.pose.bones[0], "location", {1: (0, 0, 0), 24: (23, 0, 0)})
    bat = add(body="PASSIVE", parent=rig, parent_type="BONE", parent_bone="Bone")
    bpy.context.view_layer.objects.active = rig
    for mode in ("POSE", "EDIT"):
        bpy.ops.object.mode_set(mode=mode)
        assert_allclose(shot_body(bat).motion.positions[:, 0], range(24), atol=1e-5)
        assert (rig.mode, bat.select_get()) == (mode, True)


def test_unrelated_modifiers_are_not_played_but_related_ones_are(scene):
    scene.frame_end = 8
    add(location=(0, 0, 5))
    related, unrelated = (add("grid", "NONE") for _ in range(2))
    for sea in (related, unrelated):
        sea.modifiers.new("Wave", "WAVE")
    buoy = add(body="PASSIVE", parent=related, parent_type="VERTEX")
    heights, updates = play(buoy)[:, 0, 2, 3], []

    def note(_scene, depsgraph):
        updates.extend(each.id.original for each in depsgraph.updates if each.is_updated_geometry)

    bpy.app.handlers.frame_change_post.append(note)
    try:
        api.bake(scene)
        api.bake(scene)
    finally:
        bpy.app.handlers.frame_change_post.remove(note)
    assert updates.count(unrelated) <= 2
    assert np.ptp(heights) > 0.1
    assert_allclose(shot_body(buoy).motion.positions[:, 2], heights, atol=1e-6)


def test_names_duplicates_and_a_second_scene(scene):
    scene.frame_end = 25
    names = ['say "hi"', "back\\slash\\", "箱 صندوق 📦", "a'].b[0]"]
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    rig.data.bones[0].name = 'b"\\]'
    key(rig.pose.bones[0], "scale", {1: (1, 2, 1), 25: (1, 3, 1)})
    bodies = [add(name=name, location=(5 * x, 0, 0)) for x, name in enumerate(names)]
    configure(bodies[0], parent=rig, parent_type="BONE", parent_bone='b"\\]')
    bodies[0].rotation_euler.x = 1
    limit = configure(bodies[1].constraints.new("LIMIT_LOCATION"), name='c"\\', use_min_z=True)
    key(limit, "enabled", {1: True, 9: True})
    api.bake(scene)
    twin = bodies[0].copy()
    other = configure(bpy.data.scenes.new('the "other"'), frame_end=25, gravity=(0, 0, -2))
    other.collection.objects.link(twin)
    first = keys_of(bodies[2])
    api.bake(other)
    assert keys_of(bodies[2]) == first
    heights = play(*bodies)[..., 2, 3]
    assert_allclose(heights[0] - heights[-1], FALL, rtol=0.01)
    other.frame_set(25)
    assert heights[0, 0] - twin.matrix_world[2][3] == pytest.approx(1, rel=0.01)
    api.clear_bake(other)
    assert (list(other.objects), twin.parent, twin.parent_bone) == ([twin], rig, 'b"\\]')


@pytest.mark.parametrize("link", [False, True])
def test_appended_and_overridden_bodies_bake_and_clear(scene, tmp_path, link):
    kit = bpy.data.collections.new("Kit")
    skewed = add(name="Skewed", parent=empty(scale=(1, 1, 2)), rotation_euler=(1, 0, 0))
    for obj in (add(name="Plain", location=(5, 0, 0)), skewed, skewed.parent):
        kit.objects.link(obj)
    bpy.data.libraries.write(str(tmp_path / "kit.blend"), {kit})
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = configure(bpy.context.scene, frame_end=25)
    with bpy.data.libraries.load(str(tmp_path / "kit.blend"), link=link) as (_, loaded):
        loaded.collections = ["Kit"]
    (kit,) = loaded.collections
    if link:
        kit.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    else:
        scene.collection.children.link(kit)
    names = ("Plain", "Skewed")
    authored = play(*(scene.objects[name] for name in names))[0]
    api.bake(scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    scene = bpy.context.scene
    bodies = [scene.objects[name] for name in names]
    played = play(*bodies)
    assert_allclose(played[0], authored, atol=1e-5)
    assert_allclose(played[-1, :, 2, 3], -FALL, rtol=0.01)
    api.clear_bake(scene)
    scene.frame_set(25)
    assert_allclose([world(obj) for obj in bodies], authored, atol=1e-6)
    assert len(scene.objects) == 3
