"""Make Vehicle tells a tank from a lorry, however its tracks are modelled."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

import overlay_reader
from scene_builder import configure, world
from tank_builder import (
    BELT,
    ROAD_WHEEL,
    SIDE,
    SIDES,
    array_on_curve,
    band,
    hull,
    joined,
    links,
    lorry,
    running_gear,
    tank,
    wheels_for,
)
from tumble.addon import api
from tumble.addon.authoring.object_meshes import object_mesh
from vehicle_builder import box, curve, cylinder


def made(body, *groups, **options):
    bpy.context.view_layer.update()
    return api.make_vehicle(body, [obj for group in groups for obj in group], **options)


def thickness(report):
    radius = np.median([obj.tumble.wheel.radius for obj in report.wheels])
    return report.chassis.tumble.vehicle.track_thickness * radius


def points(obj):
    return object_mesh(obj, bpy.context.evaluated_depsgraph_get()).points


@pytest.mark.parametrize("style", [band, links, array_on_curve, None])
def test_a_tank_is_found_by_its_shape(style):
    body, wheels, belts, others = tank(style)
    report = made(body, wheels, belts, others)
    assert (report.preset, report.warnings, report.chassis) == ("TRACKED", [], body)
    assert set(report.wheels) == set(wheels)
    assert {(obj.tumble.wheel.driven, obj.tumble.wheel.steered) for obj in wheels} == {(1, 0)}
    assert {(obj.parent, obj.tumble.body.type) for obj in belts} <= {(body, "NONE")}
    assert thickness(report) == pytest.approx(BELT if style else 0, abs=0.01)
    assert body.tumble.vehicle.path is None
    assert_allclose(
        [body.tumble.vehicle.forward, body.tumble.vehicle.up], [(0, -1, 0), (0, 0, 1)], atol=1e-5
    )


@pytest.mark.parametrize(("scale", "turn"), [(0.02, 1.6), (9, 3.0)])
def test_its_gun_is_its_front_at_any_size(scale, turn):
    body, wheels, belts, others = tank()
    place = Matrix.Rotation(turn, 4, "Z") @ Matrix.Scale(scale, 4)
    for obj in (body, *wheels, *belts, *others):
        obj.data.transform(place @ Matrix(world(obj)))
        obj.matrix_world = Matrix()
    report = made(body, wheels, belts, others)
    assert (report.preset, len(report.wheels)) == ("TRACKED", len(wheels))
    assert_allclose(body.tumble.vehicle.forward, (math.sin(turn), -math.cos(turn), 0), atol=1e-4)


@pytest.mark.parametrize(
    "axles",
    [
        (-3, 1.5, 2.8),
        (-1.3, 0, 1.3),
        (-3.2, -1.8, 1.8, 3.2),
        (-2.1, -0.7, 0.7, 2.1),
        (-4, -2.6, 1, 2.4, 3.8),
    ],
)
def test_a_lorry_is_no_tank(axles):
    body, wheels = lorry(axles)
    spares = [cylinder(0.55, 0.4, (x, 0.2, 2.0)) for x in (1.4, -1.4)]
    flaps = [box((0.5, 0.02, 0.6), (x, y + 0.62, 0.33)) for x in (1.1, -1.1) for y in axles]
    beams = [box((0.15, 9, 0.4), (x, 0, 0.5)) for x in (0.75, -0.75)]
    report = made(body, wheels, spares, beams, [joined(*flaps)])
    assert (report.preset, set(report.wheels)) == ("CAR", set(wheels))


def test_a_lifted_axle_or_a_shadow_under_it_makes_no_tank():
    body, wheels = lorry((-3, 1.4, 2.7))
    lifted = [cylinder(0.55, 0.4, (x, 4.0, 0.8)) for x in (1.1, -1.1)]
    shadow = configure(box((3, 9, 0.01), (0, 0, -0.95 - 0.5)), parent=body)
    assert made(body, wheels, lifted, [shadow]).preset == "CAR"


@pytest.mark.parametrize(
    ("count", "name", "preset"),
    [(6, "Body", "TRACKED"), (4, "Tank", "TRACKED"), (4, "Tanker", "CAR")],
)
def test_with_road_wheels_alone_their_number_or_a_name_tells(count, name, preset):
    body, wheels = lorry(np.arange(count) * 1.3 - 3)
    assert made(configure(body, name=name), wheels).preset == preset


def test_belts_that_are_slabs_through_the_wheels():
    body, wheels = lorry((-2.1, -0.7, 0.7, 2.1))
    slabs = [box((0.3, 5, 0.8), (x, 0, 0.55)) for x in (1.1, -1.1)]
    report = made(body, wheels, slabs)
    assert (report.preset, thickness(report), report.warnings) == ("TRACKED", 0, [])
    assert {obj.tumble.body.type for obj in slabs} == {"NONE"}


def test_twins_hubs_and_bolts_turn_with_their_wheels_and_a_spare_rides_along():
    gear, (body, *others) = running_gear(), hull()
    twins = [
        cylinder(r, 0.14, (s * SIDE + x, y, z))
        for s in SIDES
        for y, z, r in gear
        for x in (-0.1, 0.1)
    ]
    hubs = [cylinder(r / 2, 0.4, (s * SIDE, y, z)) for s in SIDES for y, z, r in gear]
    bolts = [cylinder(0.08, 0.05, (SIDE + 0.2, -2.85 + y, 0.95)) for y in (-0.2, 0.2)]
    spare = cylinder(ROAD_WHEEL, 0.2, (SIDE, 1, 1.8))
    report = made(body, others, twins, hubs, bolts, [spare, *(band(gear, side) for side in SIDES)])
    assert (len(report.wheels), report.warnings) == (2 * len(gear), [])
    assert {obj.parent for obj in hubs} == set(report.wheels)
    assert spare.parent == body


def test_wheels_and_belts_that_are_mirrored_or_joined_to_the_hull():
    gear, (body, *others) = running_gear(), hull()
    wheels = joined(*wheels_for(gear, [1]))
    wheels.modifiers.new("Mirror", "MIRROR").mirror_object = body
    joined(body, *(band(gear, side) for side in SIDES))
    before = set(bpy.data.objects)
    report = made(body, others, [wheels])
    assert (report.preset, len(report.wheels)) == ("TRACKED", 2 * len(gear))
    assert thickness(report) == pytest.approx(BELT, abs=0.01)
    api.remove_vehicle(body)
    assert set(bpy.data.objects) == before


def test_each_belt_in_one_mesh_with_its_wheels():
    gear, (body, *others) = running_gear(rollers=False), hull()
    sides = [joined(band(gear, side), *wheels_for(gear, [side])) for side in SIDES]
    report = made(body, others, sides)
    assert (report.preset, len(report.wheels)) == ("TRACKED", 16)
    assert {obj for obj in body.children if obj.tumble.body.type == "PART"} <= set(others)


def test_road_wheels_in_an_array_between_an_idler_and_a_sprocket():
    gear, (body, *others) = running_gear(rollers=False), hull()
    rows = wheels_for(gear[:1])
    for row in rows:
        repeat = row.modifiers.new("Array", "ARRAY")
        configure(repeat, count=6, relative_offset_displace=(0, 0.82 / 0.72, 0))
    report = made(body, others, rows, wheels_for(gear[6:]), [band(gear, side) for side in SIDES])
    assert (report.preset, len(report.wheels)) == ("TRACKED", 16)


@pytest.mark.parametrize(
    "gear",
    [
        [
            (-1.3, 0.46, 0.38),
            (1.3, 0.46, 0.38),
            *((y, 0.19, 0.11) for y in (-0.7, -0.25, 0.25, 0.7)),
        ],
        [
            (-1.5, 0.4, 0.32),
            (1.5, 0.4, 0.32),
            (0.7, 1.5, 0.4),
            *((y, 0.2, 0.12) for y in (-0.8, 0, 0.8)),
        ],
        [(-1.5, 0.58, 0.5), (1.5, 0.58, 0.5)],
        [*((y, 0.2, 0.12) for y in np.linspace(-2, 2, 11)), (-2.9, 0.9, 0.35), (2.9, 0.8, 0.35)],
        [
            *((y, 0.48, 0.4) for y in np.linspace(-1.8, 1.8, 8)),
            (-2.6, 0.58, 0.4),
            (2.6, 0.56, 0.38),
        ],
    ],
    ids=["digger", "high drive", "toy", "small bogies", "interleaved"],
)
def test_other_running_gear(gear):
    body, *others = hull()
    report = made(body, others, wheels := wheels_for(gear), [band(gear, side) for side in SIDES])
    assert (report.preset, set(report.wheels), report.warnings) == ("TRACKED", set(wheels), [])
    assert thickness(report) == pytest.approx(BELT, abs=0.01)
    assert_allclose(body.tumble.vehicle.up, (0, 0, 1), atol=1e-4)


def test_a_belt_is_never_the_chassis_and_its_curve_never_the_path():
    body, wheels, (left, left_loop, right, right_loop), others = tank(array_on_curve)
    path = curve([(0, 0), (0, -30)])
    report = made(left, wheels, others, [body, right, left_loop, path])
    assert (report.chassis, body.tumble.vehicle.path) == (body, path)
    assert left_loop.parent == right_loop.parent == body


def test_a_belt_of_instances():
    body, wheels, belts, others = tank()
    shown = []
    for belt in belts:
        (home := bpy.data.collections.new("Links")).objects.link(belt)
        bpy.context.scene.collection.objects.unlink(belt)
        bpy.ops.object.collection_instance_add(collection=home.name)
        shown.append(bpy.context.object)
    assert thickness(made(body, wheels, shown, others)) == pytest.approx(BELT, abs=0.01)


def test_the_preset_can_be_chosen_by_hand():
    body, wheels = lorry((-1.3, 1.3))
    made(body, wheels).chassis.tumble.vehicle.preset = "TRACKED"
    assert {(obj.tumble.wheel.driven, obj.tumble.wheel.steered) for obj in wheels} == {(1, 0)}
    assert body["tumble_track_left"] == 0
    idlers = [cylinder(0.4, 0.4, (x, -2.5, 1)) for x in (1.1, -1.1)]
    assert len(made(body, idlers).wheels) == 6
    body.tumble.vehicle.preset = "CAR"
    assert [obj.tumble.wheel.steered for obj in wheels] == [True, True, False, False]


def test_the_overlay_shows_travel_on_road_wheels_only():
    made(*tank())
    assert overlay_reader.span(overlay_reader.lines()["limits"])[1, 2] < 2 * ROAD_WHEEL


def test_as_a_car_it_has_only_its_road_wheels_and_its_belts_still_do_not_collide():
    body, wheels, belts, others = tank()
    assert len(made(body, wheels, belts, others, preset="TRUCK").wheels) == 12
    assert {obj.tumble.body.type for obj in belts} == {"NONE"}


@pytest.mark.parametrize("way", [1, -1])
def test_an_array_on_a_curve_runs_with_its_own_track(way):
    body, wheels, belts, others = tank(lambda gear, side: array_on_curve(gear, side, way))
    made(body, wheels, belts, others)

    def lower_runs_move():
        before = [points(belt) for belt in belts[::2]]
        body["tumble_track_left"] += 0.05
        body.update_tag()
        moves = [
            (points(belt) - was)[was[:, 2] < was[:, 2].min() + 0.01]
            for belt, was in zip(belts[::2], before, strict=True)
        ]
        return [np.median(each[:, 1]) for each in moves]

    assert_allclose(lower_runs_move(), (0.05, 0), atol=1e-3)
    body.scale *= 3
    assert_allclose(lower_runs_move(), (0.05, 0), atol=1e-3)
    api.flip_forward(body)
    assert_allclose(lower_runs_move(), (0, -0.05), atol=1e-3)
    assert belts[0].animation_data.drivers[0].driver.is_simple_expression
    api.remove_vehicle(body)
    assert (belts[0].modifiers.keys(), belts[0].animation_data) == (["Array", "Curve"], None)
    assert "tumble_track_left" not in body
