"""In 2D an object collides as its outline."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import flat_builder as flat
from flat_builder import CUP, UPRIGHT, kinds_of, shapes_of
from scene_builder import (
    add,
    baked_path,
    configure,
    empty,
    floor,
    key,
    play,
    shot,
    shot_body,
    skin_points,
)
from tumble.addon import api
from tumble.addon.blender import matrices
from tumble.addon.overlay.colliders import collider_lines
from tumble.addon.properties.colliders import SHAPES

SHEET = 100.0
"""The kg that a square metre of something flat weighs, at the default density."""
BOW_TIE = [(0, 0), (2, 1), (2, 0), (0, 1.5)]


@pytest.fixture(autouse=True)
def front(scene):
    flat.flatten()


def drawn(obj):
    """The ends of its collider's lines, in the world."""
    body = shot_body(obj)
    turn = matrices.from_quaternions(np.array(body.rotation))
    return collider_lines(body.collider).reshape(-1, 3) @ turn.T + body.position


def span(points):
    return np.array([points.min(0), points.max(0)])[:, [0, 2]]


@pytest.mark.parametrize("name", ["XZ", "XY", "YZ"])
def test_bodies_meet_at_any_depth_and_keep_it(name):
    plane = flat.flatten(name)
    flat.ground()
    flat.box(1, 1, at=(0, 0.5), depth=-3)
    path = baked_path(flat.disc(0.25, at=(0, 2), depth=7))
    assert path[-1, plane.up] == pytest.approx(1.25, abs=0.005)
    assert path[:, plane.depth] == pytest.approx(7)


def test_nothing_falls_on_a_table_top(scene):
    flat.flatten("XY")
    scene.tumble.top_down = True
    puck = flat.disc(0.2)
    configure(puck.tumble.body, velocity=(1, 0, 5), linear_damping=0)
    assert baked_path(puck)[-1] == pytest.approx((23 / 24, 0, 0), abs=1e-3)


@pytest.mark.parametrize(
    ("primitive", "rotation", "kind"),
    [
        ("cube", (0, 0.4, 0), "Box2"),
        ("cube", (0, 0, 0.4), "Box2"),
        ("plane", UPRIGHT, "Box2"),
        ("uv_sphere", (0.3, 0.2, 0.1), "Circle"),
        ("ico_sphere", (0, 0, 0), "Circle"),
        ("cylinder", UPRIGHT, "Circle"),
        ("cylinder", (0, 0, 0), "Box2"),
        ("cone", (0, 0, 0), "Polygon2"),
        ("circle", UPRIGHT, "Circle"),
    ],
)
def test_simple_outlines_are_recognised(primitive, rotation, kind):
    obj = add(primitive, rotation_euler=rotation)
    assert kinds_of(obj) == [kind]
    assert span(drawn(obj)) == pytest.approx(span(skin_points(obj)), abs=0.05)


def test_a_stadium_is_a_capsule():
    arc = 0.2 * np.exp(1j * np.linspace(-math.pi / 2, math.pi / 2, 12)) + 0.5
    corners = np.append(arc, -arc) * np.exp(0.4j)
    (shape,) = shapes_of(flat.face(np.column_stack([corners.real, corners.imag])))
    assert (shape.radius, shape.half_height) == pytest.approx((0.2, 0.5), abs=0.004)


def test_what_is_thick_keeps_its_mass_and_what_is_flat_weighs_by_area():
    assert api.mass_of(add(scale=(1, 3, 2))) == pytest.approx(6000)
    bare = empty()
    bare.tumble.body.type, bare.tumble.collider.use_size = "ACTIVE", True
    assert api.mass_of(bare) == pytest.approx(1000)
    assert api.mass_of(flat.face(CUP)) == pytest.approx(0.72 * SHEET, rel=1e-4)
    assert api.mass_of(flat.curve(CUP, closed=True)) == pytest.approx(0.72 * SHEET, rel=1e-4)


@pytest.mark.parametrize("body", ["ACTIVE", "PASSIVE"])
@pytest.mark.parametrize("maker", ["face", "thick", "curve", "pencil"])
def test_a_cup_holds_a_ball(maker, body):
    flat.ground()
    if maker in ("face", "thick"):
        cup = flat.face(CUP, body)
        if maker == "thick":
            cup.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.5
    else:
        cup = getattr(flat, maker)(CUP, body, filled=True)
    assert baked_path(flat.disc(0.1, at=(0, 1.2)))[-1, 2] == pytest.approx(0.3, abs=0.005)
    assert kinds_of(cup) == (["Polygon2"] * 3 if body == "ACTIVE" else ["Chain2"])


def test_a_torus_keeps_its_hole():
    flat.ground()
    ring = add("torus", rotation_euler=UPRIGHT, location=(0, 0, 1.25))
    assert baked_path(flat.disc(0.1, at=(0, 1)))[-1, 2] == pytest.approx(0.6, abs=0.02)
    assert len(shapes_of(ring)) <= 18


@pytest.mark.parametrize("letters", ["B", "i%", "g8&@"])
def test_the_pieces_of_text_cover_its_area(letters):
    obj = flat.text(letters)
    area = sum(each.area for each in obj.to_mesh().polygons)
    assert api.mass_of(obj) == pytest.approx(area * SHEET, rel=0.02)


@pytest.mark.parametrize(
    ("primitive", "body", "kinds"),
    [
        ("bezier_circle", "ACTIVE", {"Circle"}),
        ("nurbs_circle", "PASSIVE", {"Chain2"}),
        ("bezier_curve", "ACTIVE", {"Capsule2"}),
        ("nurbs_path", "ACTIVE", {"Capsule2"}),
    ],
)
def test_extruding_a_curve_leaves_its_outline(primitive, body, kinds):
    flat.disc(0.1, at=(9, 9))
    getattr(bpy.ops.curve, f"primitive_{primitive}_add")(rotation=UPRIGHT)
    obj = bpy.context.object
    obj.tumble.body.type = body
    plain = kinds_of(obj)
    obj.data.extrude = 0.3
    assert kinds_of(obj) == plain
    assert set(plain) == kinds


@pytest.mark.parametrize("shape", [item[0] for item in SHAPES])
@pytest.mark.parametrize("thick", [False, True])
def test_every_shape_rests_on_a_floor_of_its_kind(shape, thick):
    below = floor()
    below.tumble.collider.shape = shape if shape in ("BOX", "HULL", "MESH", "CONCAVE") else "AUTO"
    obj = add("cube" if thick else "plane", rotation_euler=UPRIGHT, location=(0, 2, 0.6))
    obj.tumble.collider.shape = shape
    bpy.context.scene.frame_end = 10
    assert baked_path(obj)[-1] == pytest.approx((0, 2, 0.5), abs=0.005)


def test_an_outline_follows_any_transform():
    parent = empty(scale=(1, 2, -1.5), rotation_euler=(0.2, 0.5, 0.3))
    obj = add("monkey", parent=parent, rotation_euler=(0.4, 0.1, 0.9), scale=(-1, 0.7, 2))
    obj.data.transform(Matrix.Translation((3, 1, 2)))
    points = drawn(obj)
    assert span(points) == pytest.approx(span(skin_points(obj)), abs=0.03)
    assert points[:, 1] == pytest.approx(
        np.mean([f(skin_points(obj)[:, 1]) for f in (min, max)]), abs=1e-4
    )


def test_size_offset_and_parts_count():
    obj = flat.face(CUP)
    configure(obj.tumble.collider, use_size=True, size=(4, 1, 1), offset=(0, 1, 0))
    part = flat.disc(0.5, "PART", parent=obj, location=(5, 0, 2), rotation_euler=(0, 0, 0))
    assert kinds_of(obj) == ["Polygon2"] * 3 + ["Circle"]
    assert span(drawn(obj)) == pytest.approx(np.array([(-2, -0.5), (5.5, 2)]), abs=1e-3)
    assert api.mass_of(part) == pytest.approx(math.pi / 4 * SHEET, rel=1e-3)


def test_copies_at_any_angle_share_their_pieces():
    first = flat.face(CUP)
    second = flat.placed(first.data, at=(5, 0), rotation_euler=(math.pi / 2, 1.0, 0))
    bodies = shot().bodies
    assert bodies[0].collider.shape is bodies[1].collider.shape
    assert span(drawn(second)) == pytest.approx(span(skin_points(second)), abs=1e-4)


def test_an_open_curve_is_a_chain_on_which_nothing_snags():
    line = flat.curve([(-2, 2), *((x / 2 - 1, 0) for x in range(20))], "PASSIVE")
    slider = flat.box(0.4, 0.4, at=(0, 0.2))
    slider.tumble.collider.friction = 0
    configure(slider.tumble.body, velocity=(4, 0, 0), linear_damping=0)
    path = baked_path(slider)
    assert kinds_of(line) == ["Chain2"]
    assert path[-1] == pytest.approx((4 * 23 / 24, 0, 0.2), abs=0.005)


def test_an_active_open_curve_falls_as_a_wire():
    flat.ground()
    wire = flat.curve([(-1, 1), (-0.5, 0), (0.5, 0), (1, 1)], at=(0, 1))
    assert baked_path(wire)[-1, 2] == pytest.approx(0.02, abs=0.005)


@pytest.mark.parametrize("container", ["ring", "room", "walls"])
def test_what_is_hollow_holds_things(container):
    if container == "ring":
        flat.curve([(-1, -1), (1, -1), (1, 1), (-1, 1)], "PASSIVE", closed=True)
    elif container == "room":
        add("cube", "PASSIVE", scale=(2, 2, 2)).data.flip_normals()
    else:
        flat.box(2, 2, "PASSIVE").tumble.collider.shape = "MESH"
    assert baked_path(flat.disc(0.1))[-1, 2] == pytest.approx(-0.9, abs=0.005)


def test_a_ramp_seen_edge_on_is_one_line():
    ramp = add("grid", "PASSIVE", rotation_mode="ZYX", rotation_euler=(0, 0.3, 0.5))
    flat.disc(0.1, at=(0, 3))
    (chain,) = shapes_of(ramp)
    assert len(chain.points) == 2
    assert span(drawn(ramp)) == pytest.approx(span(skin_points(ramp)), abs=1e-4)


def test_a_pencil_stroke_collides_at_its_width_where_its_layer_is():
    line = flat.pencil([(-2, 1), (-1, 0), (0, 0), (1, 0), (2, 1)], "PASSIVE", radius=0.05)
    layer = line.data.layers[0]
    setattr(layer, "translation" if hasattr(layer, "translation") else "location", (0, -1, 0))
    assert baked_path(flat.disc(0.1))[-1, 2] == pytest.approx(-0.85, abs=0.005)


@pytest.mark.parametrize("holder", ["plane", "empty"])
def test_a_picture_is_cut_out_by_its_alpha(holder):
    y, x = np.mgrid[-1:1:128j, -1:1:128j]
    radii = np.hypot(x - 0.25, y)

    def shown(alpha):
        if holder == "plane":
            return flat.picture_plane(flat.image(alpha))
        obj = flat.placed(None, empty_display_type="IMAGE", empty_display_size=2)
        return configure(obj, data=flat.image(alpha))

    ball = shown(radii < 0.7)
    assert kinds_of(ball) == ["Circle"]
    assert span(drawn(ball)) == pytest.approx(np.array([(-0.45, -0.7), (0.95, 0.7)]), abs=0.02)
    ring = shown((radii < 0.7) & (radii > 0.4))
    assert api.mass_of(ring) == pytest.approx(math.pi * 0.33 * SHEET, rel=0.04)
    assert shapes_of(shown(radii < 9))[0].half == pytest.approx((1, 1))
    assert shapes_of(shown(np.abs(y) < 0.5))[0].half == pytest.approx((1, 0.5))
    with pytest.raises(api.SceneError, match="wholly transparent"):
        shapes_of(shown(radii < 0))


@pytest.mark.parametrize("body", ["ACTIVE", "PASSIVE"])
@pytest.mark.parametrize(
    ("build", "fault"),
    [
        (lambda body: flat.face(BOW_TIE, body), "crosses itself"),
        (lambda body: flat.curve(BOW_TIE, body, filled=True), "crosses itself"),
        (lambda body: flat.curve(BOW_TIE, body, closed=True), "crosses itself"),
        (lambda body: flat.face([(0, 0), (1, 1), (2, 2)], body), "has no area"),
        (lambda body: flat.curve([(0, 0), (1, 1), (2, 2)], body, closed=True), "has no area"),
        (lambda body: flat.curve([(0, 0), (1, 1), (2, 2)], body, filled=True), "has no area"),
        (lambda body: flat.text("A", body, rotation_euler=(0, 0, 0)), "has no area"),
    ],
)
def test_a_faulty_outline_is_named(scene, build, fault, body):
    flat.disc(0.1, at=(9, 9))
    build(body).name = "Odd"
    with pytest.raises(api.SceneError, match=f'"Odd" {fault}'):
        api.bake(scene)


def test_what_an_outline_cannot_follow_is_named(scene):
    flat.disc(0.1, at=(9, 9))
    key(flat.box(1, 1, "PASSIVE", name="Grower"), "scale", {1: (0, 0, 0), 9: (2, 2, 2)})
    key(add("cube", "PASSIVE", name="Door"), "rotation_euler", {1: (0, 0, 0), 9: (0, 0, 1)})
    warnings = " ".join(api.bake(scene).warnings)
    assert '"Grower" changes shape or scale' in warnings
    assert '"Door" is animated to turn out of the plane' in warnings


def test_a_body_that_is_tilted_stays_so():
    flat.ground()
    poses = play(obj := add(rotation_euler=(0.3, 0.4, 0.5), location=(0, 1, 1.2)))
    api.bake(bpy.context.scene)
    baked = play(obj)
    assert baked[:, 0, 1] == pytest.approx(poses[:, 0, 1], abs=1e-4)
    bpy.context.scene.frame_set(24)
    assert skin_points(obj)[:, 2].min() == pytest.approx(0, abs=0.01)
