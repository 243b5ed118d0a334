"""Which shape an object gets, and where."""

import math

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix, Quaternion, Vector
from numpy.testing import assert_allclose

from scene_builder import add, key, play, shot, shot_body, sole_shape
from tumble.addon import api
from tumble.addon.bake.scene_check import read_scene
from tumble.solver import Box3, Capsule, Cone, ConvexHull, Cylinder, MeshShape, Sphere

TURNS = {
    (0, 0, 1): Matrix.Identity(4),
    (1, 0, 0): Matrix.Rotation(math.pi / 2, 4, "Y"),
    (0, -1, 0): Matrix.Rotation(math.pi / 2, 4, "X"),
}


def axis_of(collider):
    return np.array(Quaternion(collider.rotation) @ Vector((0, 1, 0)))


def add_capsule(body):
    obj = add("uv_sphere", body, make={"radius": 1, "ring_count": 15})
    for vertex in obj.data.vertices:
        vertex.co.z += math.copysign(1, vertex.co.z)
    return obj


def edit(obj, change):
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    change(mesh)
    mesh.to_mesh(obj.data)
    mesh.free()


@pytest.mark.parametrize("body", ["ACTIVE", "PASSIVE"])
@pytest.mark.parametrize("axis", TURNS)
def test_auto_recognises_primitives_on_any_axis_and_origin(body, axis):
    add()
    cases = [
        (add("cube", body), Box3),
        (add("ico_sphere", body), Sphere),
        (add("uv_sphere", body), Sphere),
        (add("cylinder", body), Cylinder),
        (add("cylinder", body, make={"vertices": 17, "depth": 0.2}), Cylinder),
        (add("cone", body), Cone),
        (add_capsule(body), Capsule),
    ]
    for obj, _ in cases:
        obj.data.transform(Matrix.Translation((1, 2, 3)) @ TURNS[axis])
    colliders = {item.name: item.collider for item in shot().bodies}
    for obj, kind in cases:
        collider = colliders[obj.name]
        assert isinstance(collider.shape, kind), obj.name
        assert_allclose(collider.offset, (1, 2, 3), atol=1e-5)
        if kind in (Cylinder, Capsule, Cone):
            along = axis_of(collider) @ axis
            assert (along if kind is Cone else abs(along)) == pytest.approx(1)
            assert collider.shape.radius == pytest.approx(1, abs=0.006)


def test_auto_leaves_other_shapes_to_hulls_and_meshes():
    cup, room = add("cube", "PASSIVE"), add("cube", "PASSIVE")
    edit(cup, lambda mesh: mesh.faces.remove(list(mesh.faces)[-1]))
    room.data.flip_normals()
    hulls = [
        add("monkey"),
        add("uv_sphere", scale=(1, 1, 1.1)),
        add("cylinder", make={"vertices": 8}),
        add("cone", make={"radius2": 0.4}),
    ]
    for obj in hulls:
        assert isinstance(sole_shape(shot_body(obj)), ConvexHull), obj.name
    for obj in (cup, room, add("torus", "PASSIVE"), add("plane", "PASSIVE")):
        assert isinstance(shot_body(obj).collider.shape, MeshShape), obj.name


def test_a_mirrored_passive_cube_is_still_solid():
    add()
    assert isinstance(shot_body(add("cube", "PASSIVE", scale=(1, -2, 1))).collider.shape, Box3)


def test_chosen_primitives_fit_the_scaled_bounds():
    obj = add(scale=(4, 1, -1))

    def fitted(kind):
        obj.tumble.collider.shape = kind
        return shot_body(obj).collider

    assert_allclose(fitted("BOX").shape.half, (2, 0.5, 0.5))
    assert fitted("SPHERE").shape == Sphere(2)
    assert fitted("CAPSULE").shape == Capsule(0.5, 1.5)
    assert_allclose(abs(axis_of(fitted("CAPSULE"))), (1, 0, 0), atol=1e-6)
    obj.scale = (4, 1, 4)
    assert fitted("CYLINDER").shape == Cylinder(2, 0.5)
    assert_allclose(abs(axis_of(fitted("CYLINDER"))), (0, 1, 0), atol=1e-6)


def test_a_chosen_cone_points_to_the_narrow_end():
    obj = add("cone", make={"vertices": 8, "radius1": 0.2, "radius2": 1, "depth": 3})
    obj.tumble.collider.shape = "CONE"
    assert_allclose(axis_of(shot_body(obj).collider), (0, 0, -1), atol=1e-6)


def test_flat_meshes_get_thickness_and_floors_keep_their_surface():
    sheet, slanted, ground = add("plane"), add("plane"), add("plane", "PASSIVE")
    slanted.data.transform(Matrix.Rotation(0.6, 4, "X"))
    ground.tumble.collider.shape = "BOX"
    assert_allclose(shot_body(sheet).collider.shape.half, (0.5, 0.5, 0.002))
    points = shot_body(slanted).collider.shape.points
    assert np.ptp(points @ (0, -math.sin(0.6), math.cos(0.6))) == pytest.approx(0.004, abs=1e-6)
    collider = shot_body(ground).collider
    assert collider.offset[2] + collider.shape.half[2] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("primitive", ["cube", "uv_sphere", "cylinder"])
def test_a_new_object_in_a_new_plane_comes_out_on_top(scene, primitive):
    scene.frame_end = 48
    add("plane", "PASSIVE", make={"size": 2})
    obj = add(primitive, make={"size": 2} if primitive == "cube" else {"radius": 1})
    api.bake(scene)
    heights = play(obj)[:, 0, 2, 3]
    assert (heights[0], heights[-1], heights.max()) == pytest.approx((0, 1, 1), abs=0.01)


@pytest.mark.parametrize("primitive", ["monkey", "cone", "cube"])
@pytest.mark.parametrize(
    ("floor", "dimensions"), [("plane", "3D"), ("grid", "3D"), ("plane", "2D")]
)
def test_any_new_object_comes_out_on_top_of_any_new_floor(scene, primitive, floor, dimensions):
    scene.frame_end, scene.tumble.dimensions = 60, dimensions
    add(floor, "PASSIVE", make={"size": 20})
    obj = add(primitive)
    api.bake(scene)
    assert play(obj)[-1, 0, 2, 3] > 0.1


def test_equal_geometry_shares_one_shape():
    first = add("monkey")
    add("monkey", rotation_euler=(1, 2, 3))
    add("monkey", scale=(2, 2, 2)).data = first.data
    a, b, c = (body.collider.shape for body in shot().bodies)
    assert a is b
    assert c is not a


@pytest.mark.parametrize("hiding", ["visible", "disabled", "excluded", "keyed"])
def test_modifiers_and_motion_count_even_on_hidden_objects(scene, hiding):
    add()
    obj = add("cube", "PASSIVE")
    obj.tumble.collider.shape = "BOX"
    if hiding == "excluded":
        collection = bpy.data.collections.new("Out")
        scene.collection.children.link(collection)
        collection.objects.link(obj)
        scene.collection.objects.unlink(obj)
        bpy.context.view_layer.layer_collection.children["Out"].exclude = True
    if hiding == "keyed":
        key(obj, "hide_viewport", {1: True, 10: False, 15: True})
    obj.hide_viewport = hiding in ("disabled", "keyed")
    obj.modifiers.new("Array", "ARRAY").count = 3
    key(obj, "location", {1: (0, 0, 0), 24: (23, 0, 0)})
    body = shot_body(obj)
    assert_allclose(body.collider.shape.half, (1.5, 0.5, 0.5))
    assert_allclose(body.motion.positions[:, 0], range(24), atol=1e-5)
    assert len(bpy.data.objects) == 2


def test_text_is_a_body_and_an_active_mesh_shape_warns(scene):
    bpy.ops.object.text_add()
    (text,) = api.set_body_type([bpy.context.object], "ACTIVE")
    text.tumble.collider.shape = "MESH"
    builder = read_scene(scene)
    assert isinstance(builder.shot.bodies[0].collider.shape, ConvexHull)
    assert len(builder.warnings) == 1
    assert '"Text"' in builder.warnings[0]
