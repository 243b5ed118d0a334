"""A vehicle's controls, path and parts reach the shot, and a broken one is named."""

import math

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from scene_builder import configure, key, reload, shot, tracks
from tumble.addon import api
from tumble.addon.bake.scene_check import read_scene
from tumble.solver import PlacedShape3
from vehicle_builder import CAR, RADIUS, add_spline, box, car, curve, make, mesh, model, select

LINE = [(0, 0), (0, -10), (5, -20), (15, -20)]


def warnings():
    return " ".join(read_scene(bpy.context.scene).warnings)


def route():
    return shot().vehicles[0].route


def evenly(points):
    """How many points Blender gives a curve depends on its version and its modifiers."""
    along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    return np.array([np.interp(np.arange(30), along, axis) for axis in points.T]).T


def chassis_body():
    taken = shot()
    return taken.bodies[taken.vehicles[0].chassis]


def test_keyed_and_driven_controls_are_clamped_and_in_metres(scene):
    scene.unit_settings.scale_length = 0.5
    body, _ = car(start_speed=4)
    key(body.tumble.vehicle, "speed", {1: 0, 11: 10})
    key(body.tumble.vehicle, "follow_path", {1: True, 5: False})
    body.driver_add("tumble.vehicle.steering").driver.expression = "(frame - 1) / 4"
    found = tracks()
    assert_allclose(found["speed"][[0, 5, 20]], (0, 2.5, 5))
    assert_allclose(found["steering"][[0, 2, 20]], (0, 0.5, 1), atol=1e-6)
    assert found["follow_path"][3:5].tolist() == [True, False]
    assert shot().vehicles[0].spec.start_speed == 2


@pytest.mark.parametrize("kind", ["POLY", "BEZIER", "NURBS"])
@pytest.mark.parametrize("cyclic", [False, True])
def test_a_path_is_the_centre_line_however_the_curve_is_dressed(kind, cyclic):
    path = curve(LINE, kind, cyclic)
    car(path=path)
    bare, counts = route(), (len(bpy.data.objects), len(bpy.data.curves))
    assert bare.closed == cyclic
    assert bare.points[1][1] < bare.points[0][1] or cyclic
    configure(path.data, bevel_depth=0.5, extrude=1, offset=0.3, resolution_u=2, dimensions="2D")
    path.data.fill_mode = "BOTH"
    path.modifiers.new("Solidify", "SOLIDIFY")
    configure(path, scale=(2, 3, 1), location=(1, 0, 0), hide_viewport=True)
    assert_allclose(evenly(route().points), evenly(bare.points * (2, 3, 1) + (1, 0, 0)), atol=0.01)
    assert (len(bpy.data.objects), len(bpy.data.curves)) == counts


def test_a_circle_is_round_and_runs_its_own_way():
    bpy.ops.curve.primitive_bezier_circle_add(radius=50)
    car(path=bpy.context.object)
    points = route().points
    middles = (points + np.roll(points, 1, axis=0)) / 2
    assert_allclose(np.linalg.norm(middles, axis=1), 50, atol=0.03)
    assert np.cross(points[0], points[1])[2] < 0


def test_a_modifier_bends_the_path():
    path = curve([(0, 0), (10, 0)])
    configure(path.modifiers.new("Array", "ARRAY"), count=3, use_merge_vertices=True)
    car(path=path)
    assert_allclose(route().points[[0, -1], 0], (0, 30))


def test_a_doubtful_path_gets_a_warning():
    path = curve([(0, 0), (1, 0)])
    add_spline(path.data, LINE)
    body, _ = car(path=path, speed=0)
    assert len(route().points) == len(LINE)
    assert "2 splines" in warnings()
    assert "Speed is zero" in warnings()
    body.tumble.vehicle.path = None
    assert warnings() == ""


def test_an_added_path_leads_ahead_at_some_speed():
    body, _ = car(start_at="PATH")
    bpy.ops.tumble.add_path()
    vehicle = shot().vehicles[0]
    assert bpy.context.object == body.tumble.vehicle.path
    assert_allclose(vehicle.route.points[0], 0, atol=1e-5)
    assert vehicle.route.points[-1][1] < -20
    assert vehicle.spec.start_speed == vehicle.speed > 0


def test_parts_add_to_the_collider_only_where_they_stick_out():
    body, wheels = model()
    cab, seat = box((1.4, 1, 1), (0, 0, 1.5)), box((0.4, 0.4, 0.4), (0, 0, 0.7))
    sheet = mesh([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2, 3)], (0, 0, 0.3))
    make(body, *wheels, cab, seat, sheet)
    assert (cab.tumble.body.type, seat.tumble.body.type) == ("PART", "NONE")
    entry = chassis_body()
    assert entry.body.mass == pytest.approx(body.tumble.body.mass)
    assert PlacedShape3(entry.collider.shape, entry.position).bounds()[1][2] == pytest.approx(2)


def test_a_low_hull_is_cut_clear_of_the_road():
    body, _ = car()
    body.data.vertices[0].co.z -= 0.4
    entry = chassis_body()
    lowest = PlacedShape3(entry.collider.shape, entry.position).bounds()[0][2]
    assert lowest == pytest.approx(RADIUS / 2, abs=1e-3)


def test_the_centre_of_mass_is_among_the_wheels_and_takes_the_offset():
    body, wheels = model(size=(1.6, 4, 3))
    body.location += type(body.location)((0.2, 1, 0))
    make(body, *wheels)
    centre = chassis_body().body.center_of_mass + body.location
    assert abs(centre[0]) < 1e-5
    assert abs(centre[1]) < 0.3
    assert CAR[0][0] / centre[2] > body.tumble.vehicle.grip
    body.tumble.vehicle.center_of_mass_offset = (0.1, 0.2, 0.3)
    moved = chassis_body().body.center_of_mass + body.location - centre
    assert_allclose(moved, (0.2, -0.1, 0.3), atol=1e-6)


def test_a_duplicate_is_a_vehicle_of_its_own(tmp_path):
    body, wheels = car()
    select(body, *wheels)
    bpy.ops.object.duplicate()
    reload(tmp_path)
    first, second = ({wheel.body for wheel in each.wheels} for each in shot().vehicles)
    assert len(first | second) == 8


def test_an_override_drives(tmp_path):
    group = bpy.data.collections.new("Car")
    body, wheels = car()
    for obj in (body, *wheels):
        group.objects.link(obj)
    library = str(tmp_path / "library.blend")
    bpy.data.libraries.write(library, {group})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.collections = ["Car"]
    scene = configure(bpy.context.scene, frame_end=3)
    own = wanted.collections[0].override_hierarchy_create(
        scene, bpy.context.view_layer, do_fully_editable=True
    )
    own.objects["Body"].tumble.vehicle.throttle = 0.5
    reload(tmp_path)
    (vehicle,) = shot().vehicles
    assert (len(vehicle.wheels), vehicle.throttle) == (4, 0.5)


def test_a_joint_on_a_part_holds_the_chassis(scene):
    body, wheels = model()
    hook, load = box((0.1, 0.1, 0.1), (0, 1.95, 0.5)), box((1, 1, 1), (0, 3, 0.5))
    make(body, *wheels, hook)
    api.add_joint(scene, hook, load)
    for kind in (hook.tumble.body.type, "NONE"):
        hook.tumble.body.type = kind
        taken = shot()
        assert taken.joints[0].a == taken.vehicles[0].chassis


def delete(obj):
    select(obj)
    bpy.ops.object.delete()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda body, wheel: delete(wheel), '"Body" has 3 of its 4 wheels'),
        (lambda body, wheel: delete(body), '"Thing" is a wheel of "Body"'),
        (lambda body, wheel: configure(wheel.tumble.body, type="NONE"), '"Thing" must be'),
        (lambda body, wheel: configure(body.tumble.body, type="PASSIVE"), '"Body" must be'),
        (lambda body, wheel: configure(wheel, scale=(1, 2, 2)), '"Thing" is 2 times'),
        (lambda body, wheel: configure(wheel, scale=(1, 2, 1)), '"Thing" is not round'),
        (lambda body, wheel: configure(wheel, rotation_euler=(0, 1.5, 0)), '"Thing" does not'),
        (lambda body, wheel: configure(body.tumble.vehicle, grip=math.nan), 'Grip of "Body"'),
        (lambda body, wheel: configure(body.tumble.vehicle, path=curve([(0, 0)])), "no length"),
    ],
)
def test_a_broken_vehicle_is_named(spoil, message):
    body, wheels = car()
    spoil(body, wheels[0])
    with pytest.raises(api.SceneError, match=message):
        shot()


def test_a_vehicle_that_lost_a_wheel_can_be_made_again():
    body, wheels = car()
    delete(wheels[0])
    make(body)
    assert len(shot().vehicles[0].wheels) == 3
