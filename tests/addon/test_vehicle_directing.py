"""A vehicle does what a director asks on its path, or the report and the overlay say why not."""

import math

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import overlay_reader
from panel_recorder import draw_panels
from scene_builder import baked_path, configure, key, play
from tumble.addon import api
from tumble.addon.bake.report import report_lines
from vehicle_builder import bike, car, curve, road, select

STRAIGHT = [(0, 0), (0, -200)]


@pytest.fixture(autouse=True)
def _road(scene):
    road()


def arc(radius, turn, start=0.0):
    """To the left, from (0, -start) along -Y."""
    angles = np.linspace(0, turn, 100, endpoint=False)
    return radius * np.array([1 - np.cos(angles), -np.sin(angles)]).T - (0, start)


def hairpin():
    return curve([(0, 0), *arc(8, math.pi, 30), (16, 40)])


def test_a_new_path_brings_a_speed_unless_one_was_given(scene):
    scene.unit_settings.scale_length = 0.5
    cases = ({}, {"start_speed": 3}, {"speed": 0})
    vehicles = [car(**case, path=curve(STRAIGHT))[0].tumble.vehicle for case in cases]
    assert [each.speed for each in vehicles] == pytest.approx([16 * math.sqrt(0.8), 3, 0])
    assert configure(vehicles[0], path=None).speed == 0


def test_a_motorcycle_keeps_to_a_slalom(scene):
    scene.frame_end, ahead = 144, np.linspace(0, 100, 400)
    aside = 2 * (1 - np.cos(np.maximum(ahead - 10, 0) * math.tau / 24))
    body, _ = bike(path=curve(np.array([aside, -ahead]).T), speed=10, start_at="PATH")
    (stray,) = api.bake(scene).driving.strays
    places = play(body)[:, 0, :2, 3]
    gaps = np.hypot(places[:, :1] - aside, places[:, 1:] + ahead).min(axis=1)
    assert stray.distance < 0.3
    assert gaps.max() < 0.45  # Its body leans into each bend.


def test_the_report_says_where_it_slowed_or_else_how_wide_it_ran(scene):
    scene.frame_end = 96
    body, _ = car(path=hairpin(), speed=16, start_at="PATH")
    report = api.bake(scene)
    (slowed,), (stray,) = report.driving.slowdowns, report.driving.strays
    assert (slowed.reason, slowed.wanted, report.warnings) == ("a bend", 16, [])
    assert slowed.speed == pytest.approx(
        math.sqrt(body.tumble.vehicle.cornering * 1.1 * 9.81 * 8), 0.1
    )
    assert stray.distance < 0.3
    assert any(line.startswith('Slowed: "Body" to 7.') for line in report_lines(report, 1))
    assert {"STRAY", "SLOW"} <= {row.kind for row in scene.tumble.output.report.rows}
    assert draw_panels("TUMBLE_PT_bake")

    body.tumble.vehicle.slow_for_bends = False
    driving = api.bake(scene).driving
    place = play(body)[driving.strays[0].frame - 1, 0, :2, 3]
    assert driving.slowdowns == []
    assert 3 < driving.strays[0].distance == pytest.approx(math.dist(place, (8, -30)) - 8, abs=1)


def test_each_of_two_close_bends_is_named(scene):
    scene.frame_end = 240
    half = np.array([(0, 0), *arc(6, math.pi / 2, 10)])
    path = curve([*half, *(half * (-1, 1) + (40, 0))[::-1], (40, 400)])
    car(path=path, speed=30)
    assert len(api.bake(scene).driving.slowdowns) == len(overlay_reader.path_labels()) == 2


def test_joining_the_path_is_no_stray(scene):
    scene.frame_end = 96
    car(path=curve([(5, 0), (5, -99)]))
    assert api.bake(scene).driving.strays[0].distance < 0.3


@pytest.mark.parametrize(("unit", "subframes", "first"), [(1, 0, 1), (0.5, 1, 101)])
def test_it_meets_its_marks_and_waits_between_two(scene, unit, subframes, first):
    configure(scene, frame_end=first + 200, frame_start=first, frame_current=first + 72)
    scene.unit_settings.scale_length, scene.tumble.output.subframes = unit, subframes
    body, _ = car(path=curve(STRAIGHT))
    scene.cursor.location = (3, -9, 1)
    select(body)
    assert bpy.ops.tumble.add_mark() == {"FINISHED"}
    assert api.add_mark(body, (0, -9, 0), first + 100) == pytest.approx(9 / 200)
    api.add_mark(body, (0, -30, 0), first + 200)
    assert api.bake(scene).warnings == []
    assert_allclose(play(body)[[72, 100, 200], 0, 1, 3], (-9, -9, -30), atol=0.5)


def test_a_mark_that_is_out_of_reach_gives_the_speed_that_it_takes(scene):
    scene.frame_end = 49
    body, _ = car(path=curve(STRAIGHT))
    api.add_mark(body, (0, -80, 0), 49)
    report = api.bake(scene)
    (missed,), end = report.driving.missed_marks, play(body)[-1, 0, 1, 3]
    assert missed == (49, "Body", pytest.approx(80 + end, abs=0.1), pytest.approx(40, abs=0.1))
    assert ["40.0 m/s" in each for each in report.warnings] == [True]


def test_a_mark_on_a_cyclic_path_is_the_next_time_round(scene):
    body, _ = car(path=curve(arc(10, math.tau), cyclic=True))
    marks = {50: (20, 0, 0), 100: (10, -10, 0), 120: (10, -10, 0), 150: (10, 10, 0)}
    shares = [api.add_mark(body, point, frame) for frame, point in marks.items()]
    assert shares == pytest.approx([0.5, 1.25, 1.25, 1.75], abs=1e-3)
    labels = {label.text: label.point for label in overlay_reader.path_labels()}
    assert_allclose(labels.pop("Frame 100, 120"), (10, -10, 0), atol=0.02)
    assert set(labels) == {"Frame 50", "Frame 150"}


@pytest.mark.parametrize("start", [0.3, 0.7, 0.9])
def test_a_mark_is_met_from_anywhere_on_a_lap(scene, start):
    scene.frame_end, points = 200, arc(8, math.tau)
    body, _ = car(path=curve(np.roll(points, round(100 * start), axis=0), cyclic=True))
    api.add_mark(body, (*points[40], 0), 200)
    assert math.dist(baked_path(body)[-1, :2], points[40]) < 0.5


@pytest.mark.parametrize("cyclic", [True, False])
@pytest.mark.parametrize("aside", [0.2, -0.2])
def test_a_mark_where_a_path_crosses_itself_is_the_next_time_by(scene, aside, cyclic):
    scene.frame_end, lobe = 300, arc(8, math.tau)
    eight = np.concatenate([lobe, lobe * (-1, 1)]) + np.array([aside, 0])
    body, _ = car(path=curve(eight, cyclic=cyclic))
    marks = {110: eight[50], 200: eight[100], 300: eight[150]}
    shares = [api.add_mark(body, (*point, 0), frame) for frame, point in marks.items()]
    assert shares == pytest.approx([0.25, 0.5, 0.75], abs=0.01)
    assert_allclose(baked_path(body)[[109, 199, 299], :2], list(marks.values()), atol=0.5)


def test_a_mark_just_past_the_join_of_a_lap_is_not_put_on_the_join(scene):
    body, _ = car(path=curve(points := arc(8, math.tau), cyclic=True))
    api.add_mark(body, (*points[50], 0), 50)
    assert api.add_mark(body, (*points[1], 0), 99) == pytest.approx(1.01)


def test_marks_that_cannot_be_are_refused_by_name(scene):
    body, _ = car()
    with pytest.raises(api.SceneError, match="no path"):
        api.add_mark(body, frame=9)
    body.tumble.vehicle.path = curve(STRAIGHT)
    with pytest.raises(api.SceneError, match="after the first frame"):
        api.add_mark(body)
    with pytest.raises(api.SceneError, match="three numbers"):
        api.add_mark(body, (0, math.nan, 0), 9)
    key(body.tumble.vehicle, "path_position", {10: 0.2, 20: 0.1})
    with pytest.raises(api.SceneError, match="on frame 20 lies behind that on frame 10"):
        api.bake(scene)


def test_a_mark_that_is_added_while_baked_outlasts_the_bake(scene):
    body, _ = car(path=curve(STRAIGHT))
    api.bake(scene)
    api.add_mark(body, (0, -1, 0), 24)
    assert baked_path(body)[-1, 1] == pytest.approx(-1, abs=0.3)
    api.clear_bake(scene)
    assert [label.text for label in overlay_reader.path_labels()] == ["Frame 24"]


@pytest.mark.parametrize("side", [1, -1])
def test_it_holds_a_drift_round_a_circle_and_marks_the_road(scene, side):
    scene.frame_end = 120
    path = curve(arc(15, math.tau) * (side, 1), cyclic=True)
    body, _ = car(path=path, speed=10, start_at="PATH", use_skid_marks=True)
    body.tumble.vehicle.drift_angle = side * math.radians(30)
    assert api.bake(scene).warnings == []
    poses = play(body)[48:, 0]
    places, noses = poses[:, :2, 3] @ (1, 1j) - 15 * side, -poses[:, :2, 1] @ (1, 1j)
    assert_allclose(np.degrees(np.angle(noses / (1j * side * places))), 30 * side, atol=5)
    assert_allclose(np.abs(places), 15, atol=1)
    marks = [obj for obj in scene.objects if "Skid" in obj.name]
    assert sum(mark.data.splines[0].calc_length() for mark in marks) > 60


def test_a_drift_that_is_not_reached_is_reported(scene):
    car(path=curve(STRAIGHT), speed=0.5, drift_angle=math.radians(-40))
    report = api.bake(scene)
    assert [round(math.degrees(each.wanted)) for each in report.driving.missed_drifts] == [-40]
    assert ["of its -40°" in each for each in report.warnings] == [True]


@pytest.mark.parametrize(("control", "is_upright"), [(0, False), (1, True)])
def test_level_in_air_lands_it_on_its_wheels(scene, control, is_upright):
    scene.frame_end = 60
    body, _ = car(air_control=control)
    configure(body.tumble.body, velocity=(0, -8, 2), angular_velocity=(0, 2.2, 0))
    body.location.z += 7
    api.bake(scene)
    assert (play(body)[-1, 0, 2, 2] > 0.98) == is_upright


def test_air_drag_is_a_share_of_the_weight_at_100_km_an_hour(scene):
    body, _ = car(start_speed=100 / 3.6, rolling_drag=0, air_drag=0.05)
    speeds = -np.diff(baked_path(body)[:, 1]) * 24
    assert (speeds[2] - speeds[-1]) * 24 / 20 == pytest.approx(0.05 * 9.81, rel=0.12)


def test_the_overlay_colours_the_path_by_the_plan_until_the_path_is_moved(scene):
    path = hairpin()
    path.data.bevel_depth = 0.1
    car(path=path, speed=16)
    assert [each for each in overlay_reader.paths() if each.lines] == []
    api.check(scene)
    lines = overlay_reader.paths()[0].lines

    def colour_at(*point):
        return min(lines, key=lambda colour: overlay_reader.gap(lines[colour], (*point, 0)))

    assert (np.argmax(colour_at(0, 0)), np.argmax(colour_at(8, -38))) == (1, 0)
    (label,) = overlay_reader.path_labels()
    assert 6 < float(label.text.removesuffix(" m/s")) < 9
    path.data.bevel_depth = 0
    assert overlay_reader.path_labels()
    path.location.x += 5
    assert overlay_reader.path_labels() == []
