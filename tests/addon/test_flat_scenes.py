"""Joints, tile maps and the other tools in a 2D scene."""

import math
import os

import bpy
import numpy as np
import pytest

import flat_builder as flat
from export_reader import import_gltf
from flat_builder import CUP, kinds_of
from scene_builder import baked_path, configure, joint, key, play, reload, world
from tumble.addon import api
from tumble.addon.overlay.draw_cache import DrawCache
from tumble.addon.overlay.gizmos import handles_of

LEVEL = "#....#\n#\\...#\n##\\..#\n######\n"
TURNS = [(0, 0, 0), (0, math.pi / 2, 0), (math.pi / 2, 0, 0), (0.4, 0.5, 0.3)]


@pytest.fixture(autouse=True)
def front(scene):
    flat.flatten()


def angle_of(obj, plane):
    x = world(obj)[:3, 0]
    return math.atan2(x[plane.up], x[plane.right])


@pytest.mark.parametrize("name", ["XZ", "XY", "YZ"])
@pytest.mark.parametrize("turn", TURNS)
def test_a_motor_turns_anticlockwise_to_its_limit(scene, name, turn):
    plane = flat.flatten(name)
    arm = flat.box(2, 0.2, at=(1, 0), depth=3)
    pin = joint("HINGE", None, arm, rotation=turn, use_motor=True, motor_speed=2)
    configure(pin.tumble.joint, use_limit=True, lower=-0.1, upper=0.7)
    api.bake(scene)
    scene.frame_set(24)
    assert angle_of(arm, plane) == pytest.approx(0.7, abs=0.01)
    reading = api.read_joint(scene, pin)
    assert (reading.angle, reading.length) == pytest.approx((0.7, 0), abs=0.01)


def test_a_hinge_that_is_aimed_away_turns_as_it_does_in_3d(scene):
    arm = flat.box(2, 0.2, at=(1, 0))
    joint("HINGE", None, arm, rotation=(-math.pi / 2, 0, 0), use_motor=True, motor_speed=1)
    assert baked_path(arm)[-1, 2] == pytest.approx(-math.sin(23 / 24), abs=0.02)


@pytest.mark.parametrize("turn", TURNS[:3])
def test_a_ball_swings_in_the_plane_within_its_cone(scene, turn):
    arm = flat.box(2, 0.2, at=(1, 0))
    joint("BALL", None, arm, rotation=turn, use_cone=True, cone_angle=0.5)
    assert baked_path(arm)[-1] == pytest.approx((math.cos(0.5), 0, -math.sin(0.5)), abs=0.01)


def test_a_rod_ignores_depth(scene):
    bob = flat.disc(0.1, at=(1, 0), depth=4)
    rod = joint("DISTANCE", None, bob)
    path = baked_path(bob)
    assert np.hypot(path[:, 0], path[:, 2]) == pytest.approx(1, abs=0.003)
    assert path[:, 2].min() < -0.95
    assert api.read_joint(scene, rod, 12).length == pytest.approx(1, abs=0.003)


@pytest.mark.parametrize(("turn", "end"), [((0, 0, 0), (0, 0, 0.5)), (flat.UPRIGHT, (0.5, 0, 0))])
def test_a_slider_stays_in_the_plane(turn, end):
    ram = flat.box(1, 1)
    pin = joint("SLIDER", None, ram, rotation=turn, use_motor=True, motor_speed=1)
    configure(pin.tumble.joint, use_limit=True, lower=0, upper=0.5)
    assert baked_path(ram)[-1] == pytest.approx(end, abs=0.005)


@pytest.mark.parametrize("name", ["XZ", "XY"])
def test_wheel_joints_drive_a_cart(scene, name):
    plane, scene.frame_end = flat.flatten(name), 48
    flat.ground()
    cart = flat.box(2, 0.3, at=(0, 0.7))
    for x in (-0.7, 0.7):
        wheel = flat.disc(0.3, at=(x, 0.3), depth=x)
        scene.view_layers[0].update()
        axle = api.add_joint(scene, cart, wheel, "WHEEL").tumble.joint
        configure(axle, use_motor=True, motor_speed=-3)
    path = baked_path(cart)
    assert (path[-1] - path[-25])[plane.right] == pytest.approx(0.9, abs=0.02)
    assert path[-1, plane.up] == pytest.approx(0.7 - 9.81 / (2 * math.tau) ** 2, abs=0.005)


def test_a_mover_carries_a_body_into_a_trigger_at_another_depth(scene):
    lift = flat.face(CUP, "PASSIVE")
    key(lift, "location", {1: (0, 0, 0), 24: (0, 2, 1)})
    crate = flat.box(0.4, 0.4, at=(0, 0.4), name="Crate")
    flat.face(np.array(CUP) * 9, "PASSIVE", (0, 1.2), 5).tumble.collider.trigger = True
    report = api.bake(scene)
    assert play(crate)[-1, 0, :3, 3] == pytest.approx((0, 0, 1.4), abs=0.01)
    (entry,) = (each for each in report.entries if "Crate" in each)
    assert entry.frame == pytest.approx(15.5, abs=0.5)


def test_glue_holds_across_depth(scene):
    for obj in (flat.box(1, 1, "PASSIVE"), shelf := flat.box(1, 0.5, at=(1, 0), depth=2)):
        obj.tumble.glue.enabled = True
    assert baked_path(shelf)[-1] == pytest.approx((1, 2, 0), abs=0.002)


@pytest.mark.parametrize("kind", ["blast", "field"])
def test_a_push_reaches_any_depth(scene, kind):
    scene.use_gravity = False
    near, far = flat.disc(0.2, at=(1, 0)), flat.disc(0.2, at=(-1, 0), depth=30)
    if kind == "blast":
        api.add_blast(scene)
    else:
        bpy.ops.object.effector_add(type="FORCE")
        configure(bpy.context.object.field, strength=100, falloff_power=1)
    api.bake(scene)
    ends = play(near, far)[-1, :, 0, 3]
    assert ends[0] > 1.5
    assert ends[1] == pytest.approx(-ends[0], rel=0.01)


@pytest.mark.parametrize("name", ["XZ", "XY"])
def test_settle_drops_into_a_hollow_at_another_depth(scene, name):
    plane = flat.flatten(name)
    flat.face(CUP, "NONE", depth=9)
    flat.box(20, 20, "NONE", depth=12)
    crate = flat.box(0.4, 0.4, "NONE", (0, 2), -1)
    scene.view_layers[0].update()
    api.settle(scene, [crate])
    assert crate.location[plane.up] == pytest.approx(0.4, abs=0.005)
    assert crate.location[plane.depth] == pytest.approx(-1)


def test_the_overlay_draws_the_outline_at_its_depth_with_handles_in_the_plane(scene):
    ball, cache = flat.disc(0.5, depth=3), DrawCache()
    cache.refresh(scene, bpy.context.evaluated_depsgraph_get())
    (wireframe,) = cache.wireframes_of(ball)
    lines = next(each.lines for each in wireframe.line_sets if each.layer == "colliders")
    assert np.abs(lines).max(axis=(0, 1)) == pytest.approx((0.5, 0.5, 0), abs=1e-4)
    sizes = [each for _, each in handles_of(scene, cache, ball) if each.unit == "LENGTH"]
    points = np.array([each.point for each in sizes])
    assert points == pytest.approx(
        np.array([(-0.5, 3, 0), (0.5, 3, 0), (0, 3, -0.5), (0, 3, 0.5)]), abs=1e-4
    )


def test_a_bake_is_out_of_date_once_its_drawing_or_plane_changes(scene):
    line, scene.frame_end = flat.pencil([(-1, 0), (1, 0)], "PASSIVE"), 3
    flat.disc(0.1, at=(0, 1))
    api.bake(scene)
    assert api.bake_status(scene) == "BAKED"
    frame = line.data.layers[0].frames[0]
    point = getattr(frame, "drawing", frame).strokes[0].points[0]
    setattr(point, "co" if hasattr(point, "co") else "position", (-1, 1, 0))
    assert api.bake_status(scene) == "OUT_OF_DATE"
    api.bake(scene)
    scene.tumble.dimensions = "3D"
    assert api.bake_status(scene) == "OUT_OF_DATE"


def test_a_picture_that_is_edited_elsewhere_counts_once_it_is_reloaded(scene, tmp_path):
    def paint(*column):
        picture = flat.image(np.array(column, float)[:, None])
        configure(picture, filepath_raw=str(tmp_path / "art.png"), file_format="PNG").save()

    paint(1, 0, 0, 0)
    picture, scene.frame_end = bpy.data.images.load(str(tmp_path / "art.png")), 2
    sprite = flat.picture_plane(picture)
    api.bake(scene)
    paint(1, 1, 1, 0)
    os.utime(tmp_path / "art.png", (1, 1))
    assert api.bake_status(scene) == "BAKED"
    picture.reload()
    assert api.bake_status(scene) == "OUT_OF_DATE"
    assert flat.shapes_of(sprite)[0].half == pytest.approx((1, 0.75))


def test_the_cone_of_a_ball_is_an_arc_in_the_plane(scene):
    pin = joint("BALL", None, flat.box(2, 0.2, at=(1, 0)), use_cone=True, cone_angle=0.5)
    cache = DrawCache()
    cache.refresh(scene, bpy.context.evaluated_depsgraph_get())
    line_sets = [each for wireframe in cache.wireframes_of(pin) for each in wireframe.line_sets]
    (arc,) = (each.lines for each in line_sets if each.layer == "limits")
    assert arc[..., 1] == pytest.approx(0, abs=1e-6)
    ends = np.array([each.point for _, each in handles_of(scene, cache, pin)])
    assert np.arctan2(ends[:, 2], ends[:, 0]) == pytest.approx((0.5, -0.5))
    assert np.abs(ends).max(0) == pytest.approx(
        np.abs(arc[..., 2]).max() * np.array([1 / math.tan(0.5), 0, 1]), abs=1e-6
    )


@pytest.mark.parametrize("name", ["XZ", "XY"])
def test_a_glb_plays_the_bake_and_names_what_it_cannot_show(scene, tmp_path, name):
    plane, scene.frame_end = flat.flatten(name), 12
    flat.ground()
    letter = flat.text("L", at=(0, 0.5), depth=2, name="Letter", scale=(-1, 1, 1))
    cup = flat.face(CUP, at=(3, 0.3), depth=-1, name="Cup")
    cup.tumble.body.angular_velocity[plane.depth] = 3
    drawing = flat.pencil([(-1, 0), (1, 0)], at=(-4, 0.4), name="Drawing")
    api.bake(scene)
    baked = play(letter, cup, drawing)
    assert baked[-1, 0, [plane.up, plane.depth], 3] == pytest.approx((0, 2), abs=0.002)
    (warning,) = api.export(scene, tmp_path / "flat.glb").warnings
    assert '"Drawing"' in warning
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 12
    import_gltf(tmp_path / "flat.glb")
    imported = [bpy.data.objects[each] for each in ("Letter", "Cup", "Drawing")]
    assert play(*imported) == pytest.approx(baked, abs=1e-3)
    assert [obj.type for obj in imported] == ["MESH", "MESH", "EMPTY"]


def test_a_tile_map_that_is_seen_edge_on_is_named(scene):
    api.add_tile_map(scene)
    flat.flatten("XY")
    flat.disc(0.1, at=(0, 1))
    with pytest.raises(api.SceneError, match='"Tile Map" has no area'):
        api.bake(scene)


def test_live_shows_what_the_bake_does(scene):
    flat.ground()
    letter, scene.frame_end = flat.text("A", at=(0, 0.3), depth=2), 12
    api.start_live(scene)
    try:
        api.wait_for_live(scene)
        scene.frame_set(12)
        shown = world(letter)[:3, 3]
    finally:
        api.stop_live()
    assert shown == pytest.approx((0, 2, 0), abs=0.002)
    assert baked_path(letter)[-1] == pytest.approx(shown, abs=1e-5)


def test_the_overlay_follows_the_size_of_an_image_empty(scene):
    sprite, cache = flat.placed(None, empty_display_type="IMAGE"), DrawCache()
    sprite.data = flat.image(np.ones((2, 4)))
    for size in (1, 3):
        sprite.empty_display_size = size
        cache.refresh(scene, bpy.context.evaluated_depsgraph_get())
        lines = cache.wireframes_of(sprite)[0].line_sets[0].lines
        assert np.ptp(lines, axis=(0, 1)) == pytest.approx((size, size / 2, 0), abs=1e-4)


def text_block(content):
    made = bpy.data.texts.new("Level")
    made.write(content)
    return made


@pytest.mark.parametrize("name", ["XZ", "YZ"])
def test_a_ball_rolls_down_a_tile_map(scene, name):
    plane, scene.frame_end = flat.flatten(name), 48
    bpy.ops.tumble.add_tile_map(text=text_block(LEVEL).name, size=0.5)
    level = bpy.context.object
    assert sum(face.area for face in level.data.polygons) == pytest.approx(14 * 0.25)
    path = baked_path(flat.disc(0.1, at=(0.7, 1.7)))
    assert path[-1, plane.up] == pytest.approx(0.6, abs=0.005)
    assert path[:, plane.right].max() == pytest.approx(2.4, abs=0.02)
    assert kinds_of(level) == ["Chain2"]


@pytest.mark.parametrize("by_alpha", [True, False])
def test_a_tile_map_is_read_from_an_image(scene, by_alpha):
    solid = np.array([[1, 1, 1], [1, 0, 0]], float)
    image = flat.image(solid)
    if not by_alpha:
        image.pixels = np.dstack([1 - solid] * 3 + [np.ones((2, 3))]).ravel().tolist()
    level = api.add_tile_map(scene, image)
    centres = sorted(face.center[:2] for face in level.data.polygons)
    assert centres == [(0.5, 0.5), (0.5, 1.5), (1.5, 0.5), (2.5, 0.5)]
    level.tumble.tiles.invert = True
    api.rebuild_tile_map(level)
    assert len(level.data.polygons) == 2


def test_a_saved_tile_map_is_rebuilt_and_a_ragged_one_is_named(scene, tmp_path):
    bpy.ops.tumble.add_tile_map()
    bpy.context.object.data.materials.append(bpy.data.materials.new("Stone"))
    level = reload(tmp_path).objects["Tile Map"]
    level.tumble.tiles.text.from_string("#.#\n###")
    bpy.ops.tumble.rebuild_tile_map()
    level.tumble.tiles.text.from_string("###\n##\n###")
    with pytest.raises(api.SceneError, match=r'"Tile Map".*ragged: row 2'):
        api.rebuild_tile_map(level)
    assert (len(level.data.polygons), level.data.materials[0].name) == (5, "Stone")
    with pytest.raises(api.SceneError, match=r'"Level".*ragged'):
        api.add_tile_map(bpy.context.scene, text_block("#\n##"))
    assert len(bpy.data.objects) == 1
