"""Blender's force fields, and blasts, in a bake."""

import re

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

from scene_builder import add, configure, floor, key, play, ragdoll, shot, weight
from tumble.addon import api
from tumble.addon.authoring.force_fields import add_blast, fire_on, match_builtin_fields
from tumble.solver import simulate

ALONG_X = (0, np.pi / 2, 0)


def field(kind="WIND", location=(0, 0, 0), rotation=ALONG_X, **settings):
    bpy.ops.object.effector_add(type=kind, location=location, rotation=rotation)
    configure(bpy.context.object.field, **{"flow": 0.0, **settings})
    return bpy.context.object


def travel(*objects):
    api.bake(bpy.context.scene)
    path = play(*objects)[:, :, :3, 3]
    return path - path[0]


@pytest.fixture
def space(scene):
    """Half a second without gravity."""
    return configure(scene, use_gravity=False, frame_end=13)


BUILTIN_CASES = {
    "wind": ("WIND", {"flow": 1, "falloff_power": 2, "z_direction": "NEGATIVE"}),
    "shell": (
        "FORCE",
        {"falloff_power": 1, "use_min_distance": True, "distance_min": 2}
        | {"use_max_distance": True, "distance_max": 4},
    ),
    "tube": ("FORCE", {"shape": "LINE", "falloff_type": "TUBE", "radial_falloff": 1}),
    "cone": (
        "FORCE",
        {"shape": "PLANE", "falloff_type": "CONE", "radial_falloff": 0.5}
        | {"use_radial_min": True, "radial_min": 50},
    ),
    "gravitation": ("FORCE", {"use_gravity_falloff": True}),
    "vortex": ("VORTEX", {"strength": 5, "falloff_power": 0.5}),
    "point vortex": ("VORTEX", {"shape": "POINT"}),
    "harmonic": ("HARMONIC", {"rest_length": 1, "harmonic_damping": 0.2}),
    "drag": ("DRAG", {"linear_drag": 0.2, "quadratic_drag": 5}),
}


@pytest.mark.parametrize("case", BUILTIN_CASES)
def test_matched_fields_move_bodies_as_the_builtin_does(space, case):
    kind, settings = BUILTIN_CASES[case]
    space.unit_settings.scale_length = 0.1
    field(kind, (0.3, -0.2, 0.1), (0.4, 0.3, 0), **{"strength": 30, **settings})
    if kind == "DRAG":
        field(strength=100)
    places = np.random.default_rng(1).uniform(-4, 4, (8, 3))
    boxes = [weight(2, body="NONE", location=place, scale=(0.05,) * 3) for place in places]
    for box in boxes:
        with bpy.context.temp_override(object=box):
            bpy.ops.rigidbody.object_add()
        configure(box.rigid_body, mass=2, linear_damping=0)
    expected = play(*boxes)[-1, :, :3, 3] - places
    match_builtin_fields(space)
    bpy.ops.rigidbody.world_remove()
    for box in boxes:
        box.tumble.body.type = "ACTIVE"
    assert np.abs(expected).max() > 0.005
    assert_allclose(travel(*boxes)[-1], expected, atol=0.02 * np.abs(expected).max())


@pytest.mark.parametrize(("fps", "metres"), [(24, 1.0), (60, 0.01)])
def test_strength_is_newtons_at_any_frame_rate_and_unit_scale(space, fps, metres):
    space.render.fps, space.frame_end = fps, 1 + fps // 2
    space.unit_settings.scale_length = metres
    boxes = [weight(2, location=(0, y / metres, 0), scale=(0.1 / metres,) * 3) for y in (1, 3, 9)]
    wind = field(strength=32, falloff_type="TUBE", radial_falloff=1, use_radial_max=True)
    wind.field.radial_max, wind.hide_viewport = 5 / metres, True
    assert_allclose(travel(*boxes)[-1, :, 0] * metres, (1, 0.5, 0), atol=1e-3)


def test_keys_weights_and_the_collection_say_what_is_felt(space):
    plain, late = weight(1), weight(1, location=(0, 3, 0))
    key(late.tumble.fields, "weight", {6: 0.0, 8: 1.0})
    wind, _ = field(), field("FORCE", strength=1000)
    key(wind.field, "strength", {1: 0.0, 13: 24.0})
    chosen = bpy.data.collections.new("Felt")
    chosen.objects.link(wind)
    configure(space.tumble.fields, collection=chosen, scale=4.0, wind=0.5)
    path = travel(plain, late)
    assert_allclose(path[-1, 0], (96 * 0.5**3 / 6, 0, 0), atol=2e-3)
    assert not path[:6, 1].any()
    assert 0.5 < path[-1, 1, 0] < 1.1


def test_a_keyed_switch_and_a_keyed_inflow_are_played(space):
    box, wind = weight(1), field(strength=8)
    key(wind.field, "apply_to_location", {1: False, 7: True})
    assert travel(box)[-1, 0, 0] == pytest.approx(4 * (6.5 / 24) ** 2, abs=0.005)
    key(field("VORTEX").field, "inflow", {1: 0.0, 13: 3.0})
    assert shot().fields[-1].flow[-1] == 3


def test_a_field_rides_on_its_body_and_spares_it(space):
    carrier, target = weight(1, location=(-5, 0, 0)), weight(1, location=(0, 2, 0))
    carrier.tumble.body.velocity = (20, 0, 0)
    fan = field(rotation=(0, 0, 0), shape="POINT", strength=40, use_max_distance=True)
    fan.parent, fan.field.distance_max = carrier, 8**0.5
    path = travel(carrier, target)
    assert_allclose(path[-1, 0], (10, 0, 0), atol=1e-4)
    assert not path[:4, 1].any()
    assert 6 < (path[-1, 1, 2] - path[-2, 1, 2]) * 24 < 8.1  # 40 m/s² for just under 0.2 s.


def test_a_ragdoll_feels_a_field_once(space):
    ragdoll(mass=80)
    field(strength=640)
    path = simulate(shot()).positions
    assert_allclose(path[-1] - path[0], [(1, 0, 0)] * path.shape[1], atol=2e-3)


def test_turbulence_pushes_each_place_its_own_way(space):
    places = np.random.default_rng(2).uniform(-9, 9, (20, 3))
    boxes = [weight(1, location=place, scale=(0.1,) * 3) for place in places]
    field("TURBULENCE", strength=1)
    pushes = travel(*boxes)[-1] * 8
    assert 0.12 < pushes.std(axis=0).mean() < 0.25


def test_a_weak_field_says_what_strength_would_do(scene):
    scene.frame_end = 13
    floor()
    box, wind = add(location=(0, 0, 0.5)), field()
    field("MAGNET").name = "Magnet"
    unknown, weak = api.bake(scene).warnings
    assert unknown.startswith('"Magnet" is a kind')
    assert f'"{wind.name}" is far too weak' in weak
    wind.field.strength = float(re.search(r"Strength of (\d+)", weak)[1])
    assert travel(box)[-1, 0, 0] == pytest.approx((10 - 4.905) / 8, abs=0.02)
    wind.field.strength, scene.tumble.fields.ignore_mass = 10, True
    assert travel(box)[-1, 0, 0] == pytest.approx((10 - 4.905) / 8, abs=0.02)


@pytest.mark.parametrize("metres", [1.0, 0.01])
def test_a_new_blast_throws_what_is_near_on_its_frame(scene, metres):
    scene.frame_end, scene.unit_settings.scale_length = 14, metres
    floor().scale = (1 / metres,) * 3
    places = np.array([(2, 0, 0.5), (0, 4, 0.5), (-9, 0, 0.5)]) / metres
    boxes = [add(location=place, scale=(1 / metres,) * 3) for place in places]
    boxes[0].tumble.body.start_asleep = True
    scene.frame_set(6)
    bpy.ops.tumble.add_blast()
    path = travel(*boxes) * metres
    assert np.abs(path[:6]).max() < 1e-3
    assert path[-1, 0, 0] > 1.2
    assert path[-1, 0, 2] > 0.5
    assert 0.3 < path[-1, 1, 1] < path[-1, 0, 0]
    assert np.abs(path[:, 2]).max() < 1e-3
    scene.frame_set(14)
    assert boxes[0].matrix_world.to_quaternion().angle > 0.5


def test_a_blast_fires_on_each_key_that_is_on(space):
    add()
    blast = add_blast(space, frame=4)
    fire_on(blast, 9)
    key(blast.tumble.blast, "fire", {6: False})
    assert [each.frame for each in shot().blasts] == [3, 8]
    space.frame_end = 3
    assert "never fires" in api.bake(space).warnings[0]


def attractor(obj, shape="SURFACE"):
    bpy.context.view_layer.objects.active = obj
    bpy.ops.object.forcefield_toggle()
    configure(obj.field, type="FORCE", shape=shape, strength=-10, flow=6)
    configure(bpy.context.scene, use_gravity=False, frame_end=145).tumble.fields.ignore_mass = True
    return obj


def gathered(*places):
    bodies = [add(location=place, scale=(0.1, 0.1, 0.1)) for place in places]
    assert api.bake(bpy.context.scene).warnings == []
    return play(*bodies)[-1, :, :3, 3]


@pytest.mark.parametrize(("dimensions", "unit"), [("3D", 1), ("3D", 2), ("2D", 1)])
def test_things_gather_on_a_hidden_mirrored_mesh_with_its_modifiers(scene, dimensions, unit):
    scene.tumble.dimensions, scene.unit_settings.scale_length = dimensions, unit
    logo = attractor(add("plane", "NONE", location=(0, 0, 1), scale=(-2, 2, 1)))
    logo.modifiers.new("Row", "ARRAY").relative_offset_displace = (2, 0, 0)
    logo.hide_viewport = True
    assert_allclose(gathered((0.5, 0, 3), (-4.5, 0, 0)), [(0.5, 0, 1), (-4.5, 0, 1)], atol=0.01)
    status = api.bake_status(scene)
    logo.data.vertices[0].co.z = 1
    logo.data.update()
    assert api.bake_status(scene) != status


def test_things_gather_on_a_bare_curve_on_a_text_and_on_every_point(scene):
    bpy.ops.curve.primitive_bezier_circle_add(radius=2)
    ring = attractor(bpy.context.object)
    ends = gathered((1, 0.3, 1), (-3, 2, -1))
    assert_allclose(np.linalg.norm(ends[:, :2], axis=1), 2, atol=0.01)
    assert_allclose(ends[:, 2], 0, atol=0.01)
    ring.field.type = "NONE"
    bpy.ops.object.text_add(location=(0, 0, 3))
    text = attractor(bpy.context.object)
    assert_allclose(gathered((0.3, 0.3, 5))[0, 2], 3, atol=0.01)
    text.field.type = "NONE"
    attractor(add(body="NONE", location=(0, 9, 0)), "POINTS")
    assert_allclose(gathered((0.2, 9.3, 2))[0], (0.5, 9.5, 0.5), atol=0.01)


@pytest.mark.parametrize("is_carried", [False, True])
def test_a_shape_that_turns_takes_them_along(scene, is_carried):
    arm = attractor(add("plane", "NONE"), "POINTS")
    arm.data.transform(Matrix.Translation((2.5, 0.5, 0)))
    turning = add(location=(0, 0, 0), scale=(0.5, 0.5, 0.5)) if is_carried else arm
    if is_carried:
        configure(arm, parent=turning, scale=(2, 2, 2))
        turning.tumble.body.animated = True
    key(turning, "rotation_euler", {1: (0, 0, 0), 90: (0, -np.pi / 2, 0)})
    assert_allclose(gathered((2, 0, 0))[0], (0, 0, 2), atol=0.01)
    key(arm, "scale", {1: (2, 2, 2), 9: (3, 3, 3)})
    assert "keeps the shape of the first frame" in api.bake(scene).warnings[0]
