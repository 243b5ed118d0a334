"""What the artist does to baked pieces outlasts the next bake and Clear."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import instancers
from export_reader import difference, rendered
from instancers import bricks, pieces, row
from scene_builder import configure, empty, play, world
from tumble.addon import api
from tumble.addon.blender.actions import animated_paths
from tumble.addon.blender.meshes import points_of


def test_a_bake_after_an_edit_is_of_the_edited_source_and_keeps_what_uses_a_piece(scene):
    source = bricks()
    api.bake(scene)
    label, camera = empty(parent=pieces()[0]), empty()
    camera.constraints.new("TRACK_TO").target = pieces()[2]
    assert api.select_source(scene, pieces()[1]) == source
    assert source.visible_get()
    pieces()[2].modifiers.new("Bevel", "BEVEL")
    pieces()[1].scale.z = 4
    source.data.vertices.add(1)
    source.location.y = 5
    assert api.bake_status(scene) == "OUT_OF_DATE"
    assert api.bake(scene).bodies == 4
    assert [each.name for each in pieces()] == [f"Source Piece 00{n}" for n in range(1, 5)]
    assert [world(each)[1, 3] for each in pieces()] == [5] * 4
    assert (label.parent, camera.constraints[0].target) == (pieces()[0], pieces()[2])
    assert [each.scale.z for each in pieces()] == [1, 4, 1, 1]
    assert [len(each.modifiers) for each in pieces()] == [0, 0, 1, 0]
    assert len(bpy.data.meshes) == 2
    source.tumble.body.pieces = "WHOLE"
    assert api.bake(scene).bodies == 1
    assert source.visible_get()
    assert not source.hide_render
    (kept,) = bpy.data.collections
    assert sorted(kept.objects.keys()) == [f"Edited Source Piece 00{n}" for n in (1, 2, 3)]


def own_mesh(piece):
    piece.data = piece.data.copy()
    return piece.data


def paint_object(piece):
    if not piece.material_slots:
        piece.data.materials.append(None)
    configure(piece.material_slots[0], link="OBJECT", material=bpy.data.materials.new("Gold"))


EDITS = {
    "modifier": (lambda o: o.modifiers.new("Bevel", "BEVEL"), lambda o: "Bevel" in o.modifiers),
    "material": (
        lambda o: own_mesh(o).materials.append(bpy.data.materials.new("Gold")),
        lambda o: "Gold" in o.data.materials,
    ),
    "object material": (paint_object, lambda o: o.material_slots[0].material.name == "Gold"),
    "mesh": (
        lambda o: setattr(own_mesh(o).vertices[0].co, "z", 7),
        lambda o: o.data.vertices[0].co.z == 7,
    ),
    "child": (lambda o: empty(parent=o), lambda o: o.children),
    "parent": (lambda o: setattr(o, "parent", empty()), lambda o: o.parent),
    "constraint": (
        lambda o: o.constraints.new("LIMIT_ROTATION"),
        lambda o: o.constraints["Limit Rotation"].enabled,
    ),
    "colour": (lambda o: setattr(o, "color", (1, 0, 0, 1)), lambda o: o.color[1] == 0),
    "property": (lambda o: o.__setitem__("hero", 1), lambda o: o["hero"]),
    "keys": (
        lambda o: o.keyframe_insert("pass_index", frame=2),
        lambda o: "pass_index" in animated_paths(o),
    ),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(
    "kind", [instancers.plain_geometry, instancers.particles, instancers.array]
)
def test_an_edit_to_a_piece_outlasts_bakes_and_clear(scene, kind, edit):
    scene.frame_end, (make, holds) = 3, EDITS[edit]
    source, count = kind()
    api.bake(scene)
    path = play(*pieces())
    make(piece := pieces()[1])
    for source.name in ("Source", "Renamed"):
        assert api.bake(scene).warnings == []
        assert pieces()[1] == piece
        assert holds(piece)
        assert_allclose(play(*pieces()), path, atol=1e-6)
    (warning,) = api.clear_bake(scene)
    assert '"Tumble Edited Pieces": "Renamed Piece 002"' in warning
    assert bpy.data.collections["Tumble Edited Pieces"].objects[:] == [piece]
    assert holds(piece)
    assert not piece.visible_get()
    assert (api.is_baked(scene), api.bake(scene).bodies) == (False, count)


@pytest.mark.parametrize("edit", [name for name in EDITS if name != "mesh"])
def test_an_edit_to_an_emitters_stand_in_outlasts_bakes_and_clear(scene, edit):
    scene.frame_end, (make, holds) = 3, EDITS[edit]
    source, _ = instancers.particles()
    api.bake(scene)
    make(emitter := bpy.data.objects["Source Emitter"])
    emitter.name, shown = "Spout", rendered(2)
    for source.name in ("Source", "Renamed"):
        assert api.bake(scene).warnings == []
        assert [each for each in scene.objects if "Emitter" in each.name] == []
        assert holds(emitter)
        assert difference(shown, rendered(2)) < 1e-6
    (warning,) = api.clear_bake(scene)
    assert '"Tumble Edited Pieces": "Spout"' in warning
    assert holds(emitter)
    assert not emitter.visible_get()


def test_an_emitters_stand_in_follows_its_source_wherever_it_was_not_edited(scene):
    scene.frame_end = 3
    source, _ = instancers.particles()
    api.bake(scene)
    emitter = bpy.data.objects["Source Emitter"]
    paint_object(source)
    source.visible_shadow = False
    api.bake(scene)
    assert ({*rendered(2)}, emitter.visible_shadow) == ({"Red", None}, False)
    source.material_slots[0].link = "DATA"
    api.bake(scene)
    assert {*rendered(2)} == {"Red", "Blue"}
    source.show_instancer_for_render = False
    assert api.bake(scene).warnings == []
    assert "Source Emitter" not in bpy.data.objects


def test_pieces_follow_their_source_wherever_they_were_not_edited(scene):
    scene.frame_end = 3
    source = bricks(row(4, first_frame=[1, 1, 2, 2]))
    api.bake(scene)
    painted, reshaped, named, deleted = pieces()
    EDITS["material"][0](painted)
    EDITS["mesh"][0](reshaped)
    named.name, named.pass_index = "The Piece", 5
    bpy.data.collections["Source Pieces"].objects.unlink(deleted)
    bpy.data.materials["Red"].name = "Crimson"
    bpy.data.node_groups["Nodes"].nodes["Cube"].inputs["Size"].default_value[1] = 1.5
    source.visible_shadow = False
    (warning,) = api.bake(scene).warnings
    assert 'the meshes that you edited stay: "Source Piece 002"' in warning
    assert [np.ptp(points_of(each.data)[:, 1]) == 1.5 for each in pieces()] == [1, 0, 1, 1]
    assert painted.data.materials[-1].name == "Gold"
    assert (named.name, named.pass_index) == ("The Piece", 5)
    assert not any(each.visible_shadow for each in pieces())
    api.clear_bake(scene)
    assert {*bpy.data.collections["Tumble Edited Pieces"].objects} == {painted, reshaped, named}


def test_a_visit_to_edit_mode_is_no_edit_and_one_piece_keeps_a_shared_mesh(scene):
    scene.frame_end = 3
    bricks()
    api.bake(scene)
    bpy.context.view_layer.objects.active = pieces()[0]
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.object.mode_set(mode="OBJECT")
    assert api.clear_bake(scene) == []
    api.bake(scene)
    pieces()[0].data.materials[0] = gold = bpy.data.materials.new("Gold")
    api.bake(scene)
    assert {each.data for each in pieces()} == {pieces()[0].data}
    api.clear_bake(scene)
    (kept,) = bpy.data.collections["Tumble Edited Pieces"].objects
    assert kept.data.materials[0] == gold
