"""Instances and loose parts as bodies."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import export_reader
import instancers
import overlay_reader
import rope_builder
from export_reader import difference, rendered
from export_scenes import Nodes, shelved
from instancers import bricks, contents, dynamic, pieces, row
from panel_recorder import draw_panels
from scene_builder import add, configure, empty, floor, joint, key, play, shot, world
from tumble.addon import api
from tumble.addon.bake import pipeline
from tumble.addon.blender import instances
from tumble.addon.blender.meshes import points_of
from tumble.addon.properties import migrations
from tumble.solver import Compound3


@pytest.mark.parametrize("kind", instancers.KINDS)
def test_pieces_start_as_they_were_shown_fall_and_are_cleared(scene, kind):
    scene.frame_end = 6
    source, count = kind()
    scene.frame_set(2)  # Particles are turned otherwise until they have been played.
    shown, before = rendered(1), contents()
    for _ in range(2):
        report = api.bake(scene)
        assert (report.bodies, report.warnings) == (count, [])
        assert difference(shown, rendered(1)) < 1e-4
        assert api.bake_status(scene) == "BAKED"
    heights = play(*pieces(source.name))[:, :, 2, 3]
    assert heights.shape == (6, count)
    assert_allclose(np.diff(heights, 2, axis=0), -9.81 / 24**2, atol=2e-3)
    assert api.clear_bake(scene) == []
    assert contents() == before
    assert difference(shown, rendered(1)) < 1e-6


@pytest.mark.parametrize("kind", [instancers.skewed, instancers.of_a_collection, instancers.text])
def test_pieces_collide_as_they_look(scene, kind):
    scene.frame_end = 90
    source, _ = kind()
    floor()
    api.bake(scene)
    scene.frame_set(90)
    for piece in pieces(source.name):
        lowest = min((piece.matrix_world @ each.co).z for each in piece.data.vertices)
        assert lowest == pytest.approx(0, abs=3e-3)


@pytest.mark.parametrize(
    "kind",
    [
        instancers.nested,
        instancers.array,
        instancers.on_vertices,
        instancers.on_faces,
        instancers.skewed,
    ],
)
def test_equal_pieces_share_a_shape_and_a_mesh(scene, kind):
    kind()
    assert len({id(each.collider.shape) for each in dynamic()}) == 1
    api.bake(scene)
    assert len({each.data for each in pieces()}) == 1


def test_a_loose_part_keeps_its_uvs_and_normals_and_what_is_inside_it(scene):
    head = add("monkey", name="Source")
    head.data.shade_smooth()
    head.data.normals_split_custom_set([(0, 0.6, 0.8)] * len(head.data.loops))
    configure(head.modifiers.new("Array", "ARRAY"), count=3, offset_u=0.25)
    head.tumble.body.pieces = "LOOSE_PARTS"
    assert api.bake(scene).bodies == 3
    own = np.array([each.uv for each in head.data.uv_layers[0].data])
    for number, piece in enumerate(pieces()):
        assert not piece.data.validate()
        uvs = [each.uv for each in piece.data.uv_layers.active.data]
        assert_allclose(uvs, own + np.array([0.25 * number, 0]), atol=1e-6)
        assert_allclose(piece.data.corner_normals[7].vector, (0, 0.6, 0.8), atol=0.01)


def test_parts_that_a_modifier_rounded_differently_share_a_mesh(scene):
    source, _ = instancers.array()
    source.modifiers["Array"].offset_u = 1e-7  # As a Bevel leaves them.
    api.bake(scene)
    assert len({each.data for each in pieces()}) == 1


@pytest.mark.parametrize("coordinates", ["Object", "Generated", None])
def test_a_texture_stays_where_it_was_on_loose_parts(scene, coordinates):
    source = configure(instancers.array()[0], scale=(1, 2, 0.5), rotation_euler=(1, 0, 0))
    tree = configure(source.active_material, use_nodes=True).node_tree
    noise = tree.nodes.new("ShaderNodeTexNoise")
    if coordinates:
        tree.links.new(tree.nodes.new("ShaderNodeTexCoord").outputs[coordinates], noise.inputs[0])

    def looked_up(obj):
        mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        if coordinates == "Object":
            return points_of(mesh)
        return (points_of(mesh) - obj.data.texspace_location) / obj.data.texspace_size

    shown, before = rendered(1), looked_up(source)
    api.bake(scene)
    assert difference(shown, rendered(1)) < 1e-5
    assert_allclose(np.concatenate([looked_up(each) for each in pieces()]), before, atol=1e-5)


@pytest.mark.parametrize("kind", [instancers.text, instancers.beside_realized])
def test_a_mesh_that_a_script_holds_of_the_source_is_not_freed(scene, kind):
    source, _ = kind()
    depsgraph = bpy.context.evaluated_depsgraph_get()
    held = source.evaluated_get(depsgraph).to_mesh()
    before = points_of(held)
    instances.InstanceReader().read(depsgraph, [source])
    if source.type != "MESH":
        assert_allclose(points_of(held), before)
    assert api.bake(scene).bodies == len(pieces(source.name))


def test_the_panels_show_which_piece_is_held(scene):
    bricks()
    api.bake(scene)
    top, held = world(last := pieces()[2])[:3, 3], api.add_joint(scene, None, pieces()[0], "FIXED")
    rope = api.make_rope(scene, rope_builder.line([top, top + np.array([0, 0, 1])]), tie_to=[last])
    for obj, panel, names in ((held, "joint", ["bone_b"]), (rope, "rope", ["bone_a"])):
        rope_builder.select(obj)
        shown = draw_panels(f"TUMBLE_PT_{panel}").shown
        assert [name for name in shown if name.startswith("bone_")] == names


def test_joints_hold_baked_pieces_in_later_bakes(scene):
    source = configure(
        bricks(row(4), Rotation=(0.3, 0, 0)), rotation_euler=(0, 0, 1), scale=(0.5, 1, 1)
    )
    api.bake(scene)
    first, _, third, last = pieces()
    api.add_joint(scene, None, first, "FIXED")
    rod = api.add_joint(scene, first, third, "DISTANCE")
    top = world(last)[:3, 3]
    api.make_rope(scene, rope_builder.line([top + np.array([0, 0, 1]), top]), tie_to=[last])
    assert {each.tumble.body.type for each in pieces()} == {"NONE"}
    api.clear_bake(scene)
    assert api.bake(scene).warnings == []
    places = play(*pieces())[..., :3, 3]
    assert_allclose(places[:, [0, 3]], places[:1, [0, 3]].repeat(24, axis=0), atol=5e-3)
    assert_allclose(np.linalg.norm(places[:, 2] - places[:, 0], axis=1), 3, atol=1e-3)
    assert (places[-1, 1:3, 2] < 0).all()
    assert api.read_joint(scene, rod, 24).length == pytest.approx(3, abs=1e-3)
    scene.tumble.overlay.scope = "ALL"
    assert len(overlay_reader.lines()["joints"])
    source.data = row(2, "NONE").data
    with pytest.raises(api.SceneError, match=r'Piece 00. of "Source", which has no such piece'):
        api.bake(scene)


def test_an_active_child_of_a_plain_instancer_says_how_to_part_its_copies(scene):
    source, _ = instancers.on_vertices()
    source.tumble.body.type = "NONE"
    (warning,) = api.bake(scene).warnings
    assert 'make "Source" active' in warning


def test_each_letter_is_one_piece_flat_or_bevelled(scene):
    source, count = instancers.text("iñ=jö\nill?", extrude=0)
    assert len(dynamic()) == count
    configure(source.data, bevel_depth=0.01, extrude=0.1, shear=0.3, align_x="CENTER")
    assert len(dynamic()) == count


def test_what_stays_one_body(scene):
    crate = empty(instance_type="COLLECTION", instance_collection=instancers.kit())
    crate.tumble.body.type = "ACTIVE"
    bricks().tumble.body.pieces = "WHOLE"
    add(body="PART", parent=bricks())
    joint("BALL", None, held := bricks()).name = "Held"
    assert len(dynamic()) == 4
    crate.tumble.body.pieces = "INSTANCES"
    assert len(dynamic()) == 5
    held.tumble.body.pieces = "INSTANCES"
    with pytest.raises(api.SceneError, match='cannot be in pieces, as "Held" holds it'):
        shot()


def test_an_old_file_keeps_its_instances_whole(scene):
    source, plain = bricks(), add()
    for obj in (source, plain):
        obj.tumble.version = 3
    migrations.after_load()
    assert (source.tumble.body.pieces, plain.tumble.body.pieces) == ("WHOLE", "AUTO")
    assert len(dynamic()) == 2


@pytest.mark.parametrize("shape", ["AUTO", "HULL"])
@pytest.mark.parametrize("kind", [bricks, instancers.on_vertices])
def test_passive_instances_stop_what_hits_them_and_let_the_rest_through(scene, kind, shape):
    kind(source := row(body="PASSIVE"))
    source.tumble.collider.shape, source.location = shape, (0, 1, 0)
    balls = [add(location=(x, 1, 2.4), scale=(0.2, 0.2, 0.2)) for x in (3, 4.5)]
    balls[0].tumble.body.lock_rotation = True
    balls[0].tumble.body.lock_linear = (True, True, False)
    assert api.bake(scene).bodies == 2
    hit, missed = play(*balls)[-1, :, 2, 3]
    assert (hit, missed < 0) == (pytest.approx(2.35, abs=0.01), True)
    assert not source.hide_render


def test_glue_holds_the_pieces_together_and_fields_reach_them(scene):
    source, _ = instancers.array()
    add(body="PASSIVE", location=(1.5, 0, 1), scale=(1.8, 4, 1))
    api.glue([source])
    source.tumble.glue.strength = 1000
    assert api.bake(scene).warnings == []
    assert_allclose(play(*pieces())[-1, :, 2, 3], 2, atol=0.01)
    api.unglue([source])
    api.bake(scene)
    assert play(*pieces())[-1, 0, 2, 3] < 1
    bpy.ops.object.effector_add(type="WIND")
    source.tumble.fields.weight = 0.25
    assert shot().fields[0].body_weights.tolist().count(0.25) == 4


def test_concave_pieces_are_cut_once_for_each_mesh(scene, monkeypatch):
    pytest.importorskip("coacd")
    source, _ = instancers.text("LTL")
    source.tumble.collider.shape = "CONCAVE"
    api.cut_concave(scene)
    assert len(source.tumble.concave.pieces.splitlines()) == 2
    monkeypatch.setattr("tumble.addon.capture.concave.pieces.CutRequest._cut", None)
    assert all(isinstance(each.collider.shape, Compound3) for each in dynamic())


@pytest.mark.parametrize("kind", [instancers.nested, instancers.on_vertices, instancers.hair])
def test_a_hidden_source_bakes_and_stays_hidden(scene, kind):
    scene.frame_end = 2
    source, count = kind()
    scene.collection.children.link(shelf := bpy.data.collections.new("Hidden"))
    for obj in (source, *source.children):
        scene.collection.objects.unlink(obj)
        shelf.objects.link(obj)
    source.hide_set(True)
    source.hide_viewport = shelf.hide_viewport = True
    before = contents()
    assert api.bake(scene).bodies == count
    assert not pieces()[0].visible_get()
    api.clear_bake(scene)
    assert contents() == before


def test_a_source_in_an_excluded_collection_bakes(scene):
    source, _ = instancers.on_vertices()
    scene.collection.children.link(shelved(source, *source.children))
    bpy.context.view_layer.layer_collection.children["Shelf"].exclude = True
    before = contents()
    assert api.bake(scene).bodies == 3
    assert rendered(1) == {}
    api.clear_bake(scene)
    assert contents() == before


def test_a_saved_bake_opens_up_to_date_and_clears(scene, tmp_path):
    instancers.particles()
    bpy.data.collections["Shelf"].use_fake_user = True
    before = contents()
    api.bake(scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    assert api.bake_status(bpy.context.scene) == "BAKED"
    api.clear_bake(bpy.context.scene)
    assert contents() == before


def test_keys_that_hide_the_source_hide_its_pieces(scene):
    key(source := bricks(), "hide_render", {1: False, 5: True})
    for _ in range(2):
        api.bake(scene)
        assert (len(rendered(4)["Red"]), rendered(5)) == (36, {})
    api.clear_bake(scene)
    assert (len(rendered(4)["Red"]), rendered(5), source.hide_render) == (36, {}, True)


def test_keys_that_hide_an_emitter_hide_its_own_faces_too(scene):
    scene.frame_end = 6
    source = configure(instancers.particles()[0], scale=(1, 2, 3), rotation_euler=(1, 0, 0))
    key(source, "hide_render", {1: False, 3: True, 5: False})
    shown = {"Blue": rendered(2)["Blue"]}
    for _ in range(2):
        assert api.bake(scene).warnings == []
        assert rendered(3) == {}
        assert difference(shown, {"Blue": rendered(5)["Blue"]}) < 1e-5
    scene.frame_set(3)
    assert api.clear_bake(scene) == []


def test_a_shader_still_finds_its_instancer_attribute(scene):
    bricks(row(tint=[(1, 0, 0), (0, 1, 0), (0, 0, 1)]))
    tree = bpy.data.node_groups.new("Tint", "ShaderNodeTree")
    node = tree.nodes.new("ShaderNodeAttribute")
    configure(node, attribute_type="INSTANCER", attribute_name="tint")
    api.bake(scene)
    assert [list(each["tint"]) for each in pieces()] == np.eye(3).tolist()


def test_too_many_pieces_are_refused_and_a_failed_bake_changes_nothing(scene, monkeypatch):
    bricks()
    api.bake(scene)
    nodes = Nodes(heap := configure(row(), name="Heap"))
    grid = nodes("MeshGrid", Vertices_X=1000, Vertices_Y=1000)
    nodes.show(nodes("InstanceOnPoints", Points=grid, Instance=nodes("MeshCube")))
    before = contents()
    with pytest.raises(
        api.SceneError, match=f'"Heap" has more .* {instances.MOST_PIECES:,} pieces'
    ):
        api.bake(scene)
    assert contents() == before
    bpy.data.objects.remove(heap)
    bpy.data.node_groups["Nodes"].nodes["Instance on Points"].inputs["Scale"].default_value[0] = 2
    bpy.data.node_groups["Nodes"].nodes["Cube"].inputs["Size"].default_value[1] = 1
    bpy.data.objects["Source"].data.vertices.add(1)
    before, shown = contents(), rendered(9)
    monkeypatch.setattr(pipeline, "raise_motion_steps", None)
    with pytest.raises(TypeError):
        api.bake(scene)
    assert contents() == before
    assert difference(shown, rendered(9)) == 0


def test_selected_only_leaves_pieces_playing_and_in_the_way(scene):
    scene.frame_end = 40
    source = bricks(row(first_frame=[1, 3, 1]))
    floor()
    api.bake(scene)
    before, box = play(*pieces()), add(location=(3, 0, 4), scale=(0.2, 0.2, 0.2))
    box.tumble.collider.restitution = 0
    scene.tumble.output.use_selected = True
    assert api.bake(scene).bodies == 1
    assert_allclose(play(*pieces()), before)
    assert play(box)[-1, 0, 2, 3] == pytest.approx(0.6, abs=0.02)
    assert source.hide_render
    box.select_set(False)
    pieces()[0].select_set(True)
    assert api.bake(scene).bodies == 3


def test_the_report_names_the_baked_objects(scene):
    scene.frame_end = 40
    bricks()
    add(body="PASSIVE")
    report = api.bake(scene)
    assert [each.object for each in report.fallen] == [each.name for each in pieces()[1:]]
    assert {report.impacts[0].a, report.impacts[0].b} == {"Cube", pieces()[0].name}


def test_the_overlay_draws_each_piece_and_live_moves_those(scene):
    source = bricks()
    source.tumble.collider.shape, scene.tumble.overlay.scope = "BOX", "ALL"
    start = overlay_reader.lines()["awake"]
    assert len(start) == 3 * 12
    before = contents()
    api.start_live(scene)
    try:
        api.wait_for_live(scene)
        scene.frame_set(13)
        moved = overlay_reader.lines()["awake"]
    finally:
        api.stop_live()
    assert_allclose(moved - start, np.broadcast_to((0, 0, -9.81 / 8), start.shape), atol=0.03)
    assert contents() == before


def test_settle_says_why_not_and_takes_differ(scene):
    source = bricks(Rotation=(0.5, 0.5, 0))
    floor()
    with pytest.raises(api.SceneError, match="Pre-roll"):
        api.settle(scene, [source])
    api.bake(scene)
    first = play(*pieces())[-1]
    scene.tumble.takes.number = 2
    api.bake(scene)
    assert np.abs(play(*pieces())[-1] - first).max() > 1e-3


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".usdc", ".abc"])
def test_pieces_export_as_they_play(scene, tmp_path, suffix):
    scene.frame_end = 8
    instancers.of_a_collection(row(first_frame=[1, 1, 5]))
    instancers.on_faces()[0].location.y = 9
    api.bake(scene)
    shown = [rendered(frame) for frame in (2, 8)]
    api.export(scene, str(path := tmp_path / f"pieces{suffix}"))
    export_reader.load(path)
    for ours, frame in zip(shown, (2, 8), strict=True):
        assert difference(ours, rendered(frame), materials=suffix != ".abc") < 2e-3
