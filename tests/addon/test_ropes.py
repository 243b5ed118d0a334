"""Make Rope, from a curve to what the bake plays, and back."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import tumble.addon
from panel_recorder import draw_panels
from rope_builder import height, knots, line, pulley, ring, rope_along, select, skin_of
from scene_builder import (
    add,
    configure,
    empty,
    floor,
    key,
    ragdoll,
    reload,
    skin_points,
    weight,
    world,
)
from tumble.addon import api
from tumble.addon.authoring.ropes.ends import tie_of
from tumble.addon.authoring.vector_math import distance_to_segment
from vehicle_builder import add_spline

LEVEL = [(0, 0, 3), (2, 0, 3)]


def baked(scene, frames):
    scene.frame_end = frames
    assert api.bake(scene).warnings == []
    scene.frame_set(frames)


def off_axis(rope):
    """How far each vertex of the skin is from the bones."""
    line, points = knots(rope), skin_points(skin_of(rope))
    return distance_to_segment(points[:, None], line[:-1], line[1:]).min(axis=1)


def contents():
    kinds = (
        bpy.data.objects,
        bpy.data.meshes,
        bpy.data.curves,
        bpy.data.armatures,
        bpy.data.scenes,
    )
    states = [(o.hide_get(), o.hide_render, o.tumble.body.type) for o in bpy.context.scene.objects]
    return [sorted(kind.keys()) for kind in kinds], states


@pytest.mark.parametrize("unit", [1, 0.01])
def test_it_swings_from_its_first_end_with_a_thousand_times_its_mass(scene, unit):
    scene.unit_settings.scale_length = unit
    load = add(make={"size": 0.3 / unit}, location=(2 / unit, 0, 3 / unit))
    rope = rope_along(np.divide(LEVEL, unit), load, links=20)
    configure(load.tumble.body, use_density=False, mass=1000 * rope.tumble.ragdoll.mass)
    assert len(rope.pose.bones) == 20
    assert rope.tumble.rope.thickness * unit == pytest.approx(0.02)
    baked(scene, 21)
    first, *_, last = knots(rope) * unit
    assert_allclose(first, LEVEL[0], atol=1e-3)
    assert_allclose(last, world(load)[:3, 3] * unit, atol=3e-3)
    assert last[2] == pytest.approx(1, abs=0.01)


def test_weights_that_are_selected_hang_over_a_pulley(scene):
    rope, _, light, heavy = pulley(10, 15)
    assert [tie_of(rope, end).tumble.joint.a for end in ("FIRST", "LAST")] == [light, heavy]
    baked(scene, 25)
    fall = 9.81 * 5 / (25 + 0.5 + rope.tumble.ragdoll.mass) / 2
    assert_allclose([height(light) - 1.5, 1.5 - height(heavy)], fall, rtol=0.06)
    from_axle = np.linalg.norm((skin_points(skin_of(rope)) - (0, 0, 3))[:, ::2], axis=1)
    assert from_axle.min() == pytest.approx(0.2, abs=2e-3)


def test_a_coil_rests_on_the_floor_and_keeps_its_girth_without_tumble(scene, tmp_path):
    floor()
    rope = rope_along([(0, 0, 0.05), (0.05, 0.03, 1.5), (0, 0.1, 3)])
    bpy.ops.tumble.untie_rope(end="FIRST")
    baked(scene, 96)
    last = skin_points(skin_of(rope))
    assert last[:, 2].min() == pytest.approx(0, abs=1e-3)
    assert np.ptp(last, axis=0).max() < 1
    # A corkscrew would make the edges along it longer, and pinch it.
    edges = np.array([edge.vertices for edge in skin_of(rope).data.edges]).T
    scene.frame_set(1)
    first = skin_points(skin_of(rope))
    before, after = (np.linalg.norm(at[edges[0]] - at[edges[1]], axis=1) for at in (first, last))
    assert (after / before).min() > 0.65
    assert (after / before).max() < 1.35
    tumble.addon.unregister()
    reload(tmp_path).frame_set(85)
    assert_allclose(skin_points(bpy.data.objects["Rope Skin"]), last, atol=1e-3)


def test_a_curve_drawn_on_a_plane_lies_on_it(scene):
    floor()
    bpy.ops.curve.primitive_bezier_curve_add()
    bpy.ops.tumble.make_rope()
    baked(scene, 24)
    assert_allclose(knots(bpy.context.object)[3:, 2], 0.01, atol=3e-3)


def test_an_end_inside_a_beam_hangs_still(scene):
    add(body="PASSIVE", location=(0, 0, 3))
    rope = rope_along([(0, 0, 3), (0, 0, 1)])
    start = knots(rope)
    baked(scene, 24)
    assert_allclose(knots(rope), start, atol=1e-3)


def test_the_skin_has_the_curves_bevel_material_and_place(scene):
    curve = line([(0, 0, 0), (1, 0, 0), (2, 0.2, 0)], bevel_depth=0.02, bevel_resolution=1)
    configure(curve, scale=(2, 2, 2), location=(1, 2, 3), rotation_euler=(0.3, 0.4, 0.5))
    curve.data.materials.append(hemp := bpy.data.materials.new("Hemp"))
    rope = api.make_rope(scene, curve, 20)
    skin = skin_of(rope)
    assert rope.tumble.rope.thickness == pytest.approx(0.08)
    assert skin.data.materials[:] == [hemp]
    assert skin.data.uv_layers
    assert len(skin.data.vertices) == 6 * 61
    assert_allclose(
        knots(rope)[-1], curve.matrix_world @ curve.data.splines[0].points[2].co.xyz, atol=1e-5
    )
    assert_allclose(off_axis(rope), 0.04, rtol=0.1)
    rope.tumble.rope.thickness = 0.03
    assert_allclose(off_axis(rope), 0.015, rtol=0.25)
    assert skin.data.materials[:] == [hemp]


def test_a_ribbon_stands_as_the_curve_showed_it(scene):
    points = skin_points(skin_of(api.make_rope(scene, line(LEVEL, extrude=0.05))))
    assert_allclose(np.ptp(points, axis=0), (2, 0, 0.1), atol=1e-5)


def test_a_chains_links_bear_on_each_other_turned_by_quarters(scene):
    link = ring(scale=(2, 2, 2), rotation_euler=(1, 2, 3))
    rope = rope_along([(0, 0, 3), (10 * 0.176, 0, 3)], link=link.name)
    assert len(rope.pose.bones) == 10
    baked(scene, 12)
    links = skin_points(skin_of(rope)).reshape(10, -1, 3)
    scene.frame_set(1)
    starts = skin_points(skin_of(rope)).reshape(10, -1, 3)
    assert_allclose(
        np.ptp(starts, axis=1), [(0.24, 0.14, 0.032), (0.24, 0.032, 0.14)] * 5, rtol=0.02
    )
    spans = [np.linalg.norm(at - at[:, :1], axis=2) for at in (links, starts)]
    assert_allclose(*spans, atol=1e-5)
    assert links[-1, :, 2].max() < 2.5


def test_beads_lie_end_to_end(scene):
    rope = api.make_rope(scene, line(LEVEL), link=add("uv_sphere", "NONE", scale=(0.1, 0.1, 0.1)))
    assert len(rope.pose.bones) == 20


def test_a_closed_curve_makes_a_loop(scene):
    bpy.ops.curve.primitive_bezier_circle_add(radius=0.4, location=(0, 0, 3))
    bpy.ops.tumble.make_rope()
    baked(scene, 24)
    line = knots(bpy.context.object)
    assert_allclose(line[0], line[-1], atol=3e-3)
    assert line[:, 2].min() < 2.3


def test_its_ends_follow_a_moving_parent_and_a_bone(scene):
    hook, figure = empty(location=(0, 0, 1)), ragdoll(location=(2, 0, 0))
    figure.tumble.ragdoll.enabled = False
    key(hook, "location", {1: (0, 0, 1), 24: (0.5, 0, 1.5)})
    key(figure, "location", {1: (2, 0, 0), 24: (1.8, 0.5, 0)})
    scene.frame_set(1)
    head = world(figure.pose.bones["head"])[:3, 3]
    curve = configure(line([(0, 0, 0), (1, 0, -0.5), head - (0, 0, 1)]), parent=hook)
    rope = api.make_rope(scene, curve, tie_to=[(figure, "head")])
    baked(scene, 24)
    ends = [world(hook)[:3, 3], world(figure.pose.bones["head"])[:3, 3]]
    assert_allclose(knots(rope)[[0, -1]], ends, atol=3e-3)


def test_a_ragdoll_hangs_from_it(scene):
    figure = ragdoll()
    hand = world(figure.pose.bones["head"])[:3, 3] + (0, 0, 0.1)
    rope = rope_along([(0, 0, 4), hand], figure.children[0])
    baked(scene, 36)
    assert_allclose(knots(rope)[-1, 2], hand[2], atol=0.01)
    assert world(figure.pose.bones["head"])[2, 3] > hand[2] - 0.2


def test_it_works_in_2d(scene):
    configure(scene.tumble, dimensions="2D", plane="XZ")
    rope, _, light, heavy = pulley(10, 15)
    baked(scene, 25)
    assert_allclose([height(light) - 1.5, 1.5 - height(heavy)], 0.92, rtol=0.08)
    assert_allclose(knots(rope)[:, 1], 0, atol=1e-4)


def test_rebuild_keeps_its_ends_mass_and_thickness(scene):
    load = weight(5, location=(2.5, 0, 3))
    rope = rope_along(LEVEL, load, links=8)
    rope.tumble.ragdoll.mass, rope.tumble.rope.thickness, rope.tumble.rope.links = 3, 0.05, 12
    rope.tumble.rope.curve.data.splines[0].points[0].co.z = 4
    bpy.ops.tumble.rebuild_rope()
    assert len(rope.pose.bones) == 12
    assert_allclose((rope.tumble.ragdoll.mass, rope.tumble.rope.thickness), (3, 0.05), rtol=1e-5)
    baked(scene, 12)
    assert_allclose(knots(rope)[0], (0, 0, 4), atol=1e-3)
    assert_allclose(knots(rope)[-1], (world(load) @ (-0.5, 0, 0, 1))[:3], atol=3e-3)
    assert not bpy.ops.tumble.rebuild_rope.poll()


@pytest.mark.parametrize("is_baked", [False, True])
def test_remove_gives_everything_back(scene, tmp_path, is_baked):
    load, link = add(body="NONE", location=(2.5, 0, 3)), ring()
    curve = line(LEVEL, bevel_depth=0.01)
    curve.tumble.body.type = "PASSIVE"
    before = contents()
    select(curve, load)
    bpy.ops.tumble.make_rope(link=link.name)
    assert curve.hide_render
    assert curve.hide_get()
    assert load.tumble.body.type == "ACTIVE"
    if is_baked:
        baked(scene, 5)
    scene = reload(tmp_path)
    select(bpy.data.objects["Chain Skin"])
    bpy.ops.tumble.remove_rope()
    api.clear_bake(scene)
    assert contents() == before
    assert not bpy.data.actions
    assert bpy.context.object.name == "Line"


def test_what_cannot_be_a_rope_changes_nothing(scene):
    cube, curve, dot, bare = add(), line(LEVEL), line([(0, 0, 0)]), line(LEVEL)
    before = contents()
    for arguments, options, reason in (
        ((cube,), {}, "not a curve"),
        ((dot,), {}, "no length"),
        ((curve, 1), {}, "from 2 to 500"),
        ((curve, 10**6), {}, "from 2 to 500"),
        ((curve,), {"link": bare}, "no faces"),
        ((curve,), {"link": cube, "tie_to": [(cube, "arm")]}, "no bone"),
    ):
        with pytest.raises(api.SceneError, match=reason):
            api.make_rope(scene, *arguments, **options)
        assert contents() == before


def test_the_panel_ties_and_frees_each_end():
    figure = ragdoll(location=(2, 0, 1.2))
    select(line(LEVEL))
    assert draw_panels("TUMBLE_PT_make_rope").shown == ["tumble.make_rope"]
    rope = rope_along(LEVEL)
    select(skin_of(rope), figure)
    shown = draw_panels("TUMBLE_PT_rope", "TUMBLE_PT_ragdoll").shown
    assert {"thickness", "mass", "tumble.tie_rope", "tumble.untie_rope"} < set(shown)
    assert "strength" not in shown
    bpy.ops.tumble.tie_rope(end="LAST")
    assert tie_of(rope, "LAST").tumble.joint.a == figure
    shown = draw_panels("TUMBLE_PT_rope").shown
    assert "bone_a" in shown
    assert "tumble.tie_rope" not in shown


def test_heavy_weights_side_by_side_hang_from_a_thin_bar(scene):
    rope, bar, *weights = pulley(300, 300, radius=0.03)
    bar.tumble.body.type = "PASSIVE"
    assert [tie_of(rope, end).tumble.joint.a for end in ("FIRST", "LAST")] == weights
    for each in weights:
        each.scale = (0.3, 0.3, 0.3)
    scene.frame_end = 48
    api.bake(scene)
    scene.frame_set(48)
    assert_allclose([height(each) for each in weights], 1.5, atol=0.01)


@pytest.mark.parametrize("is_mesh", [False, True])
def test_an_end_goes_with_an_animated_empty_or_hook(scene, is_mesh):
    hook = add(body="NONE", make={"size": 0.1}) if is_mesh else empty()
    key(hook, "location", {1: (1, 0, 3), 24: (0.5, 0.5, 3)})
    scene.frame_set(1)
    rope = rope_along([(0, 0, 3), (1, 0, 3)], hook)
    api.bake(scene)
    scene.frame_set(24)
    assert_allclose(knots(rope)[[0, -1]], [(0, 0, 3), (0.5, 0.5, 3)], atol=2e-3)
    hook.animation_data_clear()
    assert api.bake_status(scene) == "OUT_OF_DATE"
    api.remove_rope(scene, rope)
    assert hook.tumble.body.type == "NONE"


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("has_beam", [False, True])
def test_a_crate_hangs_whichever_way_the_curve_was_drawn(scene, way, has_beam):
    crate, beam = (add(body="NONE", make={"size": 0.2}, location=(0, 0, z)) for z in (1.9, 3.1))
    rope_along([(0, 0, 3), (0, 0, 2)][::way], crate, *[beam] * has_beam)
    api.bake(scene)
    scene.frame_set(24)
    assert crate.tumble.body.type == "ACTIVE"
    assert_allclose([height(crate), height(beam)], (1.9, 3.1), atol=5e-3)


def test_a_line_between_posts_leaves_them_standing(scene):
    posts = [add(body="NONE", scale=(0.1, 0.1, 3), location=(x, 0, 1.5)) for x in (-1, 1)]
    rope_along([(-1, 0, 2.8), (0, 0, 2.5), (1, 0, 2.8)], *posts)
    assert [each.tumble.body.type for each in posts] == ["PASSIVE"] * 2


def test_a_curve_shows_again_only_with_the_last_of_its_ropes(scene):
    curve = line([(0, 0, 3), (1, 0, 3)])
    for rope, is_last in [(api.make_rope(scene, curve), each) for each in (False, True)]:
        api.remove_rope(scene, rope)
        assert (curve.visible_get(), curve.hide_render) == (is_last, not is_last)


def test_a_curve_of_several_splines_is_refused_and_stays_shown(scene):
    add_spline((curve := line(LEVEL)).data, [(0, 1), (1, 1)])
    with pytest.raises(api.SceneError, match='"Line" has 2 splines'):
        api.make_rope(scene, curve)
    assert scene.objects[:] == [curve]
    assert curve.visible_get()


def test_an_object_that_is_too_far_to_be_tied_is_named(scene, capfd):
    near, far = add(name="Near", location=LEVEL[-1]), add(name="Far", location=(0, 9, 0))
    rope_along(LEVEL, near, far)
    assert 'Not tied to "Far": ' in "".join(capfd.readouterr())
