"""Converting leaves nothing of the built-in, and loses nothing of the artist's."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

from builtin_builder import constraint, limited, rigid
from scene_builder import add, curves, key, keys_of, reload, shot, world
from tumble.addon.authoring.builtin.convert import convert_builtin


def values(scene, obj, path, frames):
    result = []
    for frame in frames:
        scene.frame_set(frame)
        result.append(obj.path_resolve(path))
    return result


def test_the_builtin_goes_and_the_view_stays_even_in_a_baked_cache(scene):
    post, door = rigid(kind="PASSIVE"), rigid(at=(2, 0, 0))
    constraint("HINGE", post, door, on=door)
    hidden = rigid(at=(0, 5, 0))
    rail = constraint("SLIDER", post, hidden, at=(0, 5, 0), turn=(0, 1, 0))
    hidden.hide_viewport = rail.hide_viewport = True
    scene.rigidbody_world.point_cache.frame_end = 24
    bpy.ops.ptcache.bake_all()
    scene.frame_set(15)
    selected = set(bpy.context.selected_objects)
    report = convert_builtin(scene)
    assert not any(obj.rigid_body or obj.rigid_body_constraint for obj in bpy.data.objects)
    assert (scene.rigidbody_world, len(bpy.data.collections), len(bpy.data.scenes)) == (None, 0, 1)
    assert (scene.frame_current, set(bpy.context.selected_objects)) == (15, selected)
    assert (hidden.hide_viewport, scene.tumble.gravity_units) == (True, "SCENE")
    hinge, slider = report.joints
    assert (hinge.type, hinge.parent, hinge.tumble.joint.b, slider) == ("EMPTY", door, door, rail)
    assert_allclose(world(hinge), Matrix.Translation((2, 0, 0)), atol=1e-6)
    assert_allclose(shot().bodies[2].position, (0, 5, 0), atol=1e-6)
    assert_allclose(shot().joints[0].axis, (np.cos(1), 0, -np.sin(1)), atol=1e-5)
    assert "baked cache" in report.warnings[0]
    again = convert_builtin(scene)
    assert (again.bodies, again.joints, len(scene.objects)) == ([], [], 5)


def test_hidden_constraints_are_placed_right_in_a_file_just_opened(scene, tmp_path):
    post, door = rigid(kind="PASSIVE"), rigid(at=(2, 0, 0))
    constraint("SLIDER", post, door, at=(1, 2, 3)).hide_viewport = True
    scene.frame_set(5)
    (rail,) = convert_builtin(reload(tmp_path)).joints
    assert_allclose(rail.location, (1, 2, 3))


def test_keys_are_kept_in_shared_actions_and_strips(scene):
    first, second, third = rigid(), rigid(), rigid()
    for obj in (first, third):
        key(obj.rigid_body, "kinematic", {1: True, 9: False})
    second.animation_data_create().action = first.animation_data.action
    if hasattr(second.animation_data, "action_slot"):
        second.animation_data.action_slot = first.animation_data.action_slot
    third.animation_data.nla_tracks.new().strips.new("Throw", 5, third.animation_data.action)
    third.animation_data.action = None
    (keys,) = keys_of(first).values()
    convert_builtin(scene)
    assert keys_of(first) == keys_of(second) == {("tumble.body.animated", 0): keys}
    assert first.animation_data.action == second.animation_data.action
    assert values(scene, third, "tumble.body.animated", (12, 13)) == [True, False]


def test_keys_and_drivers_are_converted_like_their_values(scene):
    post, door = rigid(kind="PASSIVE"), rigid(at=(2, 0, 0))
    key(door.rigid_body, "friction", {1: 0.2, 11: 0.8})
    key(door.rigid_body, "mass", {1: 3.0, 11: 9.0})
    key(scene.rigidbody_world, "time_scale", {1: 1.0, 11: 0.5})
    own = constraint("HINGE", post, door, on=door, **limited(ang_z=(-1, 1))).rigid_body_constraint
    key(own, "enabled", {1: True, 7: False})
    key(own, "disable_collisions", {1: True, 5: False})
    key(own, "limit_ang_z_lower", {1: -1.0, 11: -0.5})
    own.driver_add("limit_ang_z_upper").driver.expression = "frame / 10"
    report = convert_builtin(scene)
    (hinge,) = report.joints
    for obj, path, wanted in (
        (door, "collider.friction", (0.04, 0.25, 0.64)),
        (scene, "time_scale", (1, 0.75, 0.5)),
        (hinge, "joint.enabled", (True, True, False)),
        (hinge, "joint.collide", (False, True, True)),
        (hinge, "joint.upper", (1, 0.75, 0.5)),
        (hinge, "joint.lower", (-0.1, -0.6, -1.1)),
    ):
        assert_allclose(values(scene, obj, f"tumble.{path}", (1, 6, 11)), wanted, atol=1e-5)
    assert (len(hinge.animation_data.drivers), len(door.animation_data.drivers)) == (1, 0)
    assert all(curve.mute or curve.data_path.startswith("tumble") for curve in curves(door))
    assert door.tumble.body.mass == 3
    assert report.warnings == [f'"{door.name}": mass is animated, but keeps its first value']


def test_what_had_no_equal_is_listed_and_saved(scene, tmp_path):
    bricks = [rigid(use_margin=True) for _ in range(7)]
    loose = constraint("HINGE", bricks[0], None)
    loose.name = 'Дверь "1"'
    ring = rigid(add("torus", "NONE"), collision_shape="MESH")
    block = rigid(collision_shape="MESH")
    report = convert_builtin(scene)
    assert (ring.tumble.collider.shape, block.tumble.collider.shape) == ("CONCAVE", "HULL")
    assert (loose.tumble.joint.type, loose.tumble.joint.a) == ("NONE", bricks[0])
    margin, concave, side = report.warnings
    assert "and 2 more: the Collision Margin" in margin
    assert concave.startswith('"Torus": ')
    assert side.startswith('"Дверь "1"": did not join')
    reload(tmp_path)
    assert '"Cube.006": the Collision Margin' in bpy.data.texts["Tumble Conversion"].as_string()


def test_a_body_balances_on_an_origin_inside_it(scene):
    centred, weighted, cornered = rigid(), rigid(), rigid()
    weighted.data.transform(Matrix.Translation((0, 0, 0.3)))
    cornered.data.transform(Matrix.Translation((0.5, 0.5, 0.5)))
    (warning,) = convert_builtin(scene).warnings
    flags = [obj.tumble.body.use_center_of_mass for obj in (centred, weighted, cornered)]
    assert flags == [False, True, False]
    assert warning.startswith(f'"{cornered.name}": balanced')


def test_a_late_cache_holds_bodies_until_it_starts(scene):
    box = rigid()
    scene.rigidbody_world.point_cache.frame_start = 10
    convert_builtin(scene)
    assert values(scene, box, "tumble.body.animated", (1, 9, 10)) == [True, True, False]


def test_another_scene_keeps_its_own_bodies(scene):
    shared = rigid(mass=4)
    other = scene.copy()
    theirs = bpy.data.objects.new("Theirs", shared.data)
    other.collection.objects.link(theirs)
    with bpy.context.temp_override(scene=other, view_layer=other.view_layers[0], object=theirs):
        constraint("POINT", shared, rigid(theirs), on=theirs)
    for frame in range(1, 5):
        other.frame_set(frame)
    report = convert_builtin(scene)
    assert any(other.name in warning for warning in report.warnings)
    for frame in (5, 1, 2, 3):
        other.frame_set(frame)
    assert (shared.rigid_body, shared.tumble.body.mass) == (None, 4)
    assert list(other.rigidbody_world.collection.objects) == [theirs]
    report = convert_builtin(other)
    assert (report.bodies, report.joints[0].tumble.joint.a) == ([theirs], shared)


def test_a_linked_body_is_named_and_left(scene, tmp_path):
    rigid(kind="PASSIVE").name = "Wall"
    path = str(tmp_path / "set.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    bpy.data.objects.remove(bpy.data.objects["Wall"])
    with bpy.data.libraries.load(path, link=True) as (_, loaded):
        loaded.objects = ["Wall"]
    scene.collection.objects.link(wall := loaded.objects[0])
    constraint("POINT", wall, door := rigid())
    report = convert_builtin(scene)
    assert report.warnings[0].startswith('"Wall": is linked')
    joint = report.joints[0].tumble.joint
    assert (report.bodies, joint.a, joint.b, wall.tumble.body.type) == ([door], None, door, "NONE")


def test_an_override_is_converted_only_once(scene, tmp_path):
    constraint("POINT", rigid(), rigid())
    rig = bpy.data.collections.new("Rig")
    for obj in scene.objects:
        rig.objects.link(obj)
    bpy.data.libraries.write(path := str(tmp_path / "rig.blend"), {rig})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(path, link=True) as (_, loaded):
        loaded.collections = ["Rig"]
    scene, layer = bpy.context.scene, bpy.context.view_layer
    loaded.collections[0].override_hierarchy_create(scene, layer, do_fully_editable=True)
    assert len(convert_builtin(scene).joints) == 1
    scene = reload(tmp_path)
    assert (convert_builtin(scene).joints, len(shot().joints)) == ([], 1)


def test_one_undo_brings_the_builtin_back():
    constraint("POINT", rigid(mass=3), rigid())
    bpy.ops.ed.undo_push()
    bpy.ops.tumble.convert_builtin("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    cube = bpy.data.objects["Cube"]
    assert (cube.rigid_body.mass, cube.tumble.body.type) == (pytest.approx(3), "NONE")
    assert bpy.data.objects["Empty"].rigid_body_constraint.object1 == cube
