"""Glue from the button to the bake."""

import bpy
import numpy as np
import pytest

from scene_builder import add, configure, key, play, reload, shot
from tumble.addon import api
from tumble.addon.properties import migrations


def select(objects):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)


def balcony(y=0):
    """Two cubes of a tonne that stand out from a passive one."""
    return [
        add(body=kind, location=(x, y, 0)) for x, kind in enumerate(("PASSIVE", "NONE", "NONE"))
    ]


def test_glue_holds_without_empties_until_it_is_keyed_to_nothing(scene, tmp_path):
    scene.frame_end = 13
    select(pieces := balcony())
    assert bpy.ops.tumble.glue() == {"FINISHED"}
    assert [obj.tumble.body.type for obj in scene.objects] == ["PASSIVE", "ACTIVE", "ACTIVE"]
    key(pieces[2].tumble.glue, "strength", {6: 100.0, 7: 0.0})
    scene = reload(tmp_path)
    report = api.bake(scene)
    assert [(each.frame, each.a, each.b) for each in report.cracks] == [(8, "Cube.001", "Cube.002")]
    heights = play(*scene.objects)[:, :, 2, 3]
    np.testing.assert_array_equal(heights[:7], 0)
    np.testing.assert_allclose(heights[-1], (0, 0, -9.81 / 32), atol=0.01)


def test_groups_that_touch_stay_apart_until_they_are_glued_together(scene):
    first, second = balcony(), balcony(1)
    api.glue(first)
    api.glue(second, 50)
    assert [glue.strength.tolist() for glue in shot().glues] == [
        [[np.inf, 1e5, 1e5]],
        [[np.inf, 5e4, 5e4]],
    ]
    api.glue([first[2], second[2]])
    assert len({obj.tumble.glue.group for obj in first + second}) == 1
    api.glue(first, 100)
    assert [len(glue.bodies) for glue in shot().glues] == [6]
    select([second[2]])
    bpy.ops.tumble.select_glued()
    bpy.ops.tumble.unglue()
    assert shot().glues == []
    assert not bpy.ops.tumble.unglue.poll()


def test_a_piece_out_of_reach_is_named_and_a_wider_gap_holds_it(scene):
    scene.frame_end, scene.unit_settings.scale_length = 4, 0.1
    pieces = api.glue(balcony())
    pieces[2].location.x += 0.2
    (warning,) = api.bake(scene).warnings
    assert '"Cube.002" is glued, but touches nothing' in warning
    configure(pieces[2].tumble.glue, use_gap=True, gap=0.21)
    assert api.bake(scene).warnings == []
    assert play(pieces[2])[-1, 0, 2, 3] == 0
    with pytest.raises(api.SceneError, match="two or more"):
        api.glue(pieces[:1])


@pytest.mark.parametrize(
    ("size", "seam"), [((0.215, 0.1, 0.065), 0.01), ((0.2, 0.006, 0.2), 0.002)]
)
def test_bricks_and_shards_hold_across_their_seams_on_a_plain_floor(scene, size, seam):
    scene.frame_end = 5
    floor = add("plane", "NONE", scale=(5, 5, 5))
    places = [(0, 0, size[2] / 2 + row * (size[2] + seam)) for row in range(3)]
    pieces = [add(body="NONE", location=place, scale=size) for place in places]
    api.glue([*pieces, floor])
    assert [obj.tumble.body.type for obj in (floor, *pieces)] == ["PASSIVE", *3 * ["ACTIVE"]]
    assert api.bake(scene).warnings == []
    np.testing.assert_allclose(play(*pieces)[-1, :, :3, 3], places, atol=1e-5)


def arm(material=None, y=0):
    """Eight metres, 0.2 m square, from a wall."""
    pieces = [
        add(body="ACTIVE" if x else "PASSIVE", location=(x, y, 0), scale=(1, 0.2, 0.2))
        for x in range(9)
    ]
    if material:
        api.set_material(pieces, material)
    return api.glue(pieces)


@pytest.mark.parametrize("way", ["assigned", "keyed", "ticked", "given", "operator", "one piece"])
def test_glue_holds_its_own_weight_unless_its_strength_is_set(scene, way):
    scene.frame_end, pieces = 24, arm()
    assert api.bake(scene).cracks == []
    if way == "given":
        api.glue(pieces, 100)
    elif way == "operator":
        select(pieces)
        bpy.ops.tumble.glue(strength=100)
    for obj in pieces[1:2] if way == "one piece" else pieces:
        if way == "keyed":
            obj.keyframe_insert("tumble.glue.strength", frame=1)
        elif way == "ticked":
            obj.tumble.glue.use_strength = True
        elif way in ("assigned", "one piece"):
            obj.tumble.glue.strength = 100
    assert api.bake(scene).cracks
    assert play(pieces[-1])[-1, 0, 2, 3] < -1


def test_one_piece_is_let_go_and_the_rest_stand_until_their_factor_is_keyed_down(scene):
    scene.frame_end, pieces = 72, arm("CONCRETE")
    key(pieces[-1].tumble.glue, "strength", {11: 1000.0, 12: 0.0})
    key(pieces[1].tumble.glue, "factor", {40: 1.0, 41: 0.1})
    api.bake(scene)
    heights = play(*pieces[-2:])[:, :, 2, 3]
    assert not heights[:12].any()
    assert not heights[:40, 0].any()
    assert heights[39, 1] < -5
    assert heights[-1, 0] < -1


def test_steel_sags_where_concrete_snaps_and_slippery_steel_is_still_steel(scene):
    scene.frame_end, steel, concrete = 96, arm("STEEL"), arm("CONCRETE", 5)
    for obj in (*steel, *concrete):
        obj.tumble.collider.friction = 0.01
        key(obj.tumble.glue, "factor", {11: 1.0, 12: 0.4})
    api.bake(scene)
    bent, fallen = play(steel[-1], concrete[-1])[-1, :, 2, 3]
    assert fallen < -20
    assert -8 < bent < -1


def test_a_copy_keeps_glue_by_material_after_a_strength_was_tried(scene):
    first, second, *_ = arm()[1:]
    configure(first.tumble.glue, strength=5, use_strength=False)
    api.copy_settings(first, [second])
    assert (second.tumble.glue.strength, second.tumble.glue.use_strength) == (5, False)


def test_a_file_of_format_3_keeps_its_glues_strength(scene):
    for obj in arm("STEEL"):
        obj.tumble.version = 3
    for obj in scene.objects:
        migrations.upgrade(obj)
    (glue,) = shot().glues
    assert (glue.strength.min(), glue.ductility, bool(glue.holds_weight)) == (1e5, 0, False)
