"""Fracture, from the button to the bake, and back."""

import math

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from mathutils.geometry import barycentric_transform
from numpy.testing import assert_allclose

import instancers
from scene_builder import add, configure, empty, floor, joint, key, play, reload, shot, world
from tumble.addon import api
from tumble.addon.blender.meshes import points_of, read_evaluated_mesh


def modified(obj, kind, **settings):
    configure(obj.modifiers.new(kind, kind), **settings)
    return obj


def edited(obj, change):
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    change(mesh)
    mesh.to_mesh(obj.data)
    return obj


def coarse(primitive, **properties):
    make = {
        "torus": {"major_segments": 16, "minor_segments": 6},
        "uv_sphere": {"segments": 12, "ring_count": 6},
    }
    return add(primitive, make=make[primitive], **properties)


def hollow_ball(**properties):
    return modified(coarse("uv_sphere", **properties), "SOLIDIFY", thickness=0.03)


def bowl():
    def open_top(mesh):
        bmesh.ops.delete(mesh, geom=[f for f in mesh.faces if f.normal.z > 0.9], context="FACES")

    return edited(add("cylinder", make={"vertices": 16}), open_top)


def text():
    bpy.ops.object.text_add()
    configure(bpy.context.object.data, body="oB", extrude=0.1, resolution_u=3)
    bpy.context.object.tumble.body.type = "ACTIVE"
    return bpy.context.object


def with_second_cube(size, x):
    """The second faces inwards."""

    def change(mesh):
        made = bmesh.ops.create_cube(mesh, size=size)["verts"]
        bmesh.ops.translate(mesh, verts=made, vec=(x, 0, 0))
        bmesh.ops.reverse_faces(mesh, faces=list({f for v in made for f in v.link_faces}))

    return edited(add(), change)


def split(obj):
    return edited(obj, lambda mesh: bmesh.ops.split_edges(mesh, edges=mesh.edges))


def shown(obj):
    mesh = read_evaluated_mesh(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    return type(mesh)(mesh.points.astype(float), mesh.triangles, mesh.loops).transformed(world(obj))


def census():
    kinds = ("objects", "meshes", "collections", "scenes", "node_groups", "actions")
    settings = [(o.tumble.body.type, o.visible_get(), o.hide_render) for o in bpy.data.objects]
    return [getattr(bpy.data, kind).keys() for kind in kinds], settings


SOLIDS = {
    "cube": (add, 1),
    "torus": (lambda: coarse("torus"), None),
    "hollow ball": (hollow_ball, None),
    "cup": (lambda: modified(bowl(), "SOLIDIFY", thickness=0.1), None),
    "text": (text, None),
    "split seams": (lambda: split(coarse("torus")), None),
    "cavity": (lambda: with_second_cube(0.05, 0.2), None),
    "part inside out": (lambda: with_second_cube(0.3, 0.7), 1.027),
    "overlapping": (lambda: modified(add(), "ARRAY", relative_offset_displace=(0.6, 0, 0)), 1.6),
}


@pytest.mark.parametrize("name", SOLIDS)
def test_closed_pieces_add_up_to_the_original(scene, name):
    make, volume = SOLIDS[name]
    scene.unit_settings.scale_length = 0.1
    obj = configure(make(), location=(30, 2, 1), rotation_euler=(1, 2, 3), scale=(-2, 1, 0.5))
    obj.parent = empty(rotation_euler=(0.5, 0, 0), scale=(1, 2, 0.5))
    before, mass = shown(obj), api.mass_of(obj)
    volume = volume or before.volume

    assert bpy.ops.tumble.fracture(pieces=12, seed=1) == {"FINISHED"}

    pieces = bpy.context.selected_objects
    meshes = list(map(shown, pieces))
    assert len(pieces) == 12
    assert all(each.is_closed and each.volume > 0 for each in meshes)
    assert name == "cavity" or all(len(set(each.island_labels)) == 1 for each in meshes)
    assert sum(each.volume for each in meshes) == pytest.approx(volume, rel=1e-3)
    assert sum(map(api.mass_of, pieces)) == pytest.approx(volume, rel=3e-3)
    assert mass == pytest.approx(volume, rel=5e-3)
    points = np.concatenate([each.points for each in meshes])
    assert_allclose(
        [points.min(0), points.max(0)], [before.points.min(0), before.points.max(0)], atol=1e-4
    )


def test_suzanne_is_cut_as_she_is():
    mass = api.mass_of(obj := add("monkey"))
    pieces = api.fracture([obj], 20)
    assert len(pieces) == 20
    assert all(shown(each).is_closed for each in pieces)
    assert sum(map(api.mass_of, pieces)) == pytest.approx(mass, rel=5e-3)


def test_pieces_can_be_cut_again_for_all_their_slivers():
    pieces = api.fracture([obj := modified(add(), "BEVEL")], 12)
    finer = api.fracture(pieces, 4)
    assert len(finer) == 48
    assert sum(shown(each).volume for each in finer) == pytest.approx(shown(obj).volume, rel=1e-3)


def corner_values(mesh, loop):
    colours = mesh.color_attributes["Paint"]
    index = loop if colours.domain == "CORNER" else mesh.loops[loop].vertex_index
    uv, normal = mesh.uv_layers["UVMap"].uv[loop].vector, mesh.corner_normals[loop].vector
    return uv.to_3d(), Vector(colours.data[index].color[:3]), normal


@pytest.mark.parametrize("smooth", [True, False])
def test_the_outside_looks_as_it_did_and_the_inside_has_its_own_look(smooth):
    mesh = (obj := coarse("torus", scale=(1 if smooth else -1, 1, 1))).data
    mesh.polygons.foreach_set("use_smooth", [smooth] * len(mesh.polygons))
    paint = mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    paint.data.foreach_set("color", np.random.default_rng(0).random(4 * len(mesh.vertices)))
    for name in ("Red", "Blue"):
        mesh.materials.append(bpy.data.materials.new(name))
    mesh.polygons.foreach_set("material_index", np.arange(len(mesh.polygons)) % 2)
    whole = shown(obj).transformed(inward := np.linalg.inv(world(obj)))
    tree = BVHTree.FromPolygons(whole.points.tolist(), whole.triangles.tolist())

    areas = np.zeros((2, 2))
    for piece in api.fracture([obj], 8):
        own, cut = piece.data, shown(piece).transformed(inward)
        for face, corners, area in zip(own.loop_triangles, cut.corners, cut.areas, strict=True):
            a, b, c = (own.uv_layers[0].uv[loop].vector for loop in face.loops)
            material = own.materials[face.material_index].name
            areas[int(material == "Red Inside")] += area, abs((b - a).cross(c - a)) / 2
            if material == "Red Inside" or area < 1e-5:
                continue
            source = mesh.loop_triangles[index := tree.find_nearest(corners.mean(0))[2]]
            assert material == mesh.materials[source.material_index].name
            given = list(zip(*(corner_values(mesh, loop) for loop in source.loops), strict=True))
            for loop, at in zip(face.loops, corners, strict=True):
                wanted = [barycentric_transform(at, *whole.corners[index], *each) for each in given]
                wanted[2].normalize()
                assert_allclose(corner_values(own, loop), wanted, atol=5e-3)
        generated = (points_of(own) - own.texspace_location) / own.texspace_size
        assert_allclose(generated, cut.points / mesh.texspace_size, atol=1e-5)
    assert areas[0, 0] == pytest.approx(whole.areas.sum(), rel=1e-3)
    assert areas[1, 1] / areas[1, 0] == pytest.approx(areas[0, 1] / areas[0, 0], rel=0.01)


def test_a_texture_in_object_coordinates_stays_in_place():
    obj = add(location=(1, 2, 3))
    obj.data.materials.append(material := bpy.data.materials.new("Marble"))
    material.use_nodes = True
    tree = material.node_tree
    place, noise = tree.nodes.new("ShaderNodeTexCoord"), tree.nodes.new("ShaderNodeTexNoise")
    tree.links.new(place.outputs["Object"], noise.inputs[0])
    assert_allclose([world(each) for each in api.fracture([obj], 3)], [world(obj)] * 3)


def test_the_seed_chooses_the_cracks_and_the_cursor_makes_them_finer(scene):
    obj = add(location=(5, 0, 0), scale=(4, 0.2, 2))

    def middles(**options):
        bpy.ops.tumble.fracture(pieces=40, **options)
        found = np.array([each.location for each in bpy.context.selected_objects])
        bpy.ops.tumble.unfracture()
        assert bpy.context.selected_objects == [obj]
        return found

    even = middles(seed=3)
    assert np.array_equal(even, middles(seed=3))
    assert not np.allclose(even, middles(seed=4))
    scene.cursor.location = (6.5, -1, 0)
    near = [(abs(each[:, 0] - 6.5) < 0.5).sum() for each in (even, middles(use_cursor=True))]
    assert near[1] > 1.8 * near[0]


def test_it_stands_until_it_is_hit(scene):
    floor()
    cup = configure(bowl(), location=(0, 0, 0.3), scale=(0.3,) * 3)
    pieces = api.fracture([modified(cup, "SOLIDIFY", thickness=0.03)], 25)
    ball = add("uv_sphere", location=(0.3, 0, 3.2), scale=(0.2,) * 3)
    api.set_material([ball], "STEEL")
    report = api.bake(scene)
    assert report.warnings == []
    assert min(each.frame for each in report.cracks) > 16
    places = play(*pieces)[..., :3, 3]
    assert np.abs(places[:16] - places[0]).max() < 1e-3


@pytest.mark.parametrize("count", [3, 25])
def test_thin_curved_shards_do_not_burst_when_they_part(scene, count):
    pieces = api.fracture([hollow_ball()], count)
    scene.use_gravity = False
    for piece in pieces:
        key(piece.tumble.glue, "strength", {3: 100.0, 4: 0.0})
    api.bake(scene)
    assert np.ptp(play(*pieces), axis=0).max() < 1e-4


def test_pieces_move_as_the_original_would_have(scene):
    scene.frame_end, scene.use_gravity = 12, False
    obj = add(scale=(1, 2, 3))
    api.set_material([obj], "GLASS")
    configure(obj.tumble.body, velocity=(1, 2, 3), angular_velocity=(0, 0, 1))
    key(obj.tumble.body, "impulse", {5: (15000, 0, 0)})
    api.bake(scene)
    wanted = play(obj)

    pieces = api.fracture([obj], 6)
    assert {api.material_of(each) for each in pieces} == {"GLASS"}
    api.bake(scene)
    found = play(*pieces)
    assert_allclose(found, wanted @ np.linalg.inv(wanted[0]) @ found[0], atol=5e-3)


def test_a_set_mass_is_shared_out_and_an_animated_original_leads_its_pieces(scene):
    obj = add()
    configure(obj.tumble.body, use_density=False, mass=7)
    key(obj, "location", {1: (0, 0, 0), 13: (6, 0, 0)})
    key(obj.tumble.body, "animated", {1: True, 7: False})
    pieces = api.fracture([obj], 5)
    masses = list(map(api.mass_of, pieces))
    assert_allclose(masses, [7 * shown(each).volume for each in pieces], rtol=1e-3)
    assert api.bake(scene).warnings == []
    places = play(*pieces)[..., :3, 3]
    assert_allclose((places[-1] - places[0])[:, 0], 11.5, atol=0.01)
    assert (places[-1, :, 2] < -1).all()


def test_one_click_brings_the_original_back_after_a_bake_and_a_save(scene, tmp_path):
    scene.frame_end = 3
    obj = modified(add(location=(0, 0, 2)), "BEVEL")
    handle = add(body="PART", parent=obj, location=(0.6, 0, 0), scale=(0.2,) * 3)
    hinge = joint("HINGE", None, obj, (0, 0, 2.5))
    before, place = census(), world(handle)
    pieces = api.fracture([obj], 5)
    assert (obj.hide_render, obj.visible_get(), obj.tumble.body.type) == (True, False, "NONE")
    assert {handle.parent, hinge.tumble.joint.b} <= set(pieces)
    assert_allclose(world(handle), place, atol=1e-6)
    assert len(api.fracture([handle.parent], 3)) == 3
    assert [len(glue.bodies) for glue in shot().glues] == [7]
    api.bake(scene)

    scene = reload(tmp_path)
    scene.frame_set(3)
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.tumble.unfracture()
    api.clear_bake(scene)
    assert census() == before
    obj, handle, hinge = (scene.objects[name] for name in ("Cube", "Cube.001", "Empty"))
    assert handle.parent == hinge.tumble.joint.b == obj
    assert_allclose(world(handle), place, atol=1e-6)
    assert not bpy.ops.tumble.unfracture.poll()


@pytest.mark.parametrize(("is_held", "kind"), [(True, "ACTIVE"), (False, "NONE")])
def test_an_original_that_was_no_body_becomes_one_for_a_joint_on_its_pieces(scene, is_held, kind):
    scene.frame_end = 6
    obj = add(body="NONE", location=(0, 0, 2))
    pieces = api.fracture([obj], 3)
    if is_held:
        api.add_joint(scene, None, pieces[0], "FIXED")
    api.unfracture(pieces)
    assert obj.tumble.body.type == kind
    if is_held:
        assert api.bake(scene).bodies == 1
        scene.frame_set(6)
        assert_allclose(world(obj)[:3, 3], (0, 0, 2), atol=1e-3)


@pytest.mark.parametrize("make", [bowl, lambda: add("plane"), lambda: add("circle")])
def test_an_open_mesh_is_refused_and_nothing_changes(scene, make):
    scene.frame_end = 3
    sound, sheet = add(location=(5, 0, 0)), make()
    api.bake(scene)
    before, path = census(), play(sound)
    with pytest.raises(api.SceneError, match=f'"{sheet.name}" is not closed.*Solidify'):
        api.fracture([sound, sheet])
    assert census() == before
    assert_allclose(play(sound), path)


def test_in_2d_the_cuts_run_straight_through(scene):
    scene.tumble.dimensions = "2D"
    for piece in api.fracture([add()], 6):
        assert piece.dimensions.y == pytest.approx(1)


def test_a_body_weighs_its_mesh_unless_it_is_a_sheet_or_is_told_not_to():
    ring = add("torus")
    assert api.mass_of(ring) == pytest.approx(1000 * shown(ring).volume, rel=1e-4)
    ring.tumble.body.use_mesh_volume = False
    assert api.mass_of(ring) > 1500 * shown(ring).volume
    shell = modified(add("uv_sphere"), "SOLIDIFY", thickness=0.01)
    assert api.mass_of(shell) == pytest.approx(1000 * shown(shell).volume, rel=1e-4)
    assert api.mass_of(add("uv_sphere")) == pytest.approx(1000 * math.pi / 6, rel=1e-4)
    assert api.mass_of(bowl()) == pytest.approx(2000 * math.pi, rel=1e-4)


@pytest.mark.parametrize(("primitive", "shape"), [("ico_sphere", "AUTO"), ("torus", "BOX")])
def test_pieces_weigh_what_the_original_did_whatever_its_shape(scene, primitive, shape):
    scene.unit_settings.scale_length = 0.1
    obj = add(primitive)
    obj.tumble.collider.shape = shape
    mass = api.mass_of(obj)
    assert sum(map(api.mass_of, api.fracture([obj], 5))) == pytest.approx(mass, rel=1e-4)
    assert all(each.tumble.body.use_density for each in api.fracture([add()], 3))


def test_keys_that_show_the_original_show_its_pieces_instead(scene):
    key(obj := add(), "hide_render", {1: True, 5: False})
    scene.frame_set(1)
    pieces = api.fracture([obj], 3)
    for frame in (4, 5):
        scene.frame_set(frame)
        assert [each.hide_render for each in (obj, *pieces)] == [True, *[frame < 5] * 3]
    api.unfracture(pieces)
    scene.frame_set(6)
    assert not obj.hide_render


def test_unfracture_leaves_nothing_of_the_pieces_bake(scene):
    obj = add(parent=empty(scale=(1, 2, 0.7)), rotation_euler=(0.4, 0.3, 0))
    key(obj.tumble.body, "animated", {1: True, 5: False})
    before = census()
    pieces = api.fracture([obj], 3)
    api.bake(scene)
    api.unfracture(pieces)
    assert (census(), api.bake_status(scene)) == (before, "NOT_BAKED")


def test_an_object_that_is_baked_in_pieces_gives_way_to_its_shards(scene):
    obj, other = instancers.bricks(), add(location=(0, 5, 0))
    api.bake(scene)
    fall = play(other)
    pieces = api.fracture([obj], 6)
    assert {each for each in scene.objects if not each.hide_render} == {other, *pieces}
    assert_allclose(play(other), fall)
    api.unfracture(pieces)
    assert (obj.visible_get(), obj.hide_render) == (True, False)
