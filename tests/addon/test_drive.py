"""Driving from the keyboard leaves a few keys, and baking those gives the very same run."""

from itertools import islice

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from scene_builder import configure, curves, key, keys_of, shot, world
from tank_builder import tank
from tumble.addon import api
from tumble.addon.blender import actions
from tumble.addon.tools.drive.interactive import drive_in_real_time
from tumble.addon.tools.live.current_recording import current_recording
from tumble.addon.tools.real_time import steps_due
from tumble.solver import simulate
from vehicle_builder import bike, box, car, curve, make, road, select

LAP = ["UP"] * 22 + ["UP LEFT"] * 13 + ["RIGHT SPACE"] * 3 + [""] * 2 + ["DOWN LEFT"] * 9
CONTROLS = ("throttle", "brake", "handbrake", "steering", "follow_path")


@pytest.fixture
def body(scene):
    scene.frame_end = 80
    road()
    box((0.5, 0.5, 0.5), (0.3, -3.2, 0.25), "Crate").tumble.body.type = "ACTIVE"
    return car()[0]


def played(body, names=CONTROLS):
    """(frames, controls)"""
    scene, rows = bpy.context.scene, []
    now = scene.frame_current
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        rows.append([getattr(body.tumble.vehicle, name) for name in names])
    scene.frame_set(now)
    return np.array(rows)


def curve_of(body, name):
    return actions.active_curves(body)[f"tumble.vehicle.{name}", 0]


def assert_bakes_the_same(report):
    scene, driven = bpy.context.scene, report.recording
    api.bake(scene)
    baked, count = current_recording(scene).recording, driven.frame_count
    assert count > report.frames[-1] - scene.frame_start
    assert np.ptp(driven.positions, axis=0).max() > 0.05
    assert_array_equal(baked.positions[:count], driven.positions)
    assert_array_equal(baked.rotations[:count], driven.rotations)


def speeds(report, name="Body"):
    """Along -Y, in m/s."""
    recording = report.recording
    return -np.diff(recording.positions[:, recording.names.index(name), 1]) * recording.frame_rate


def test_a_drive_meets_the_scene_and_leaves_a_few_linear_keys(scene, body):
    report = api.drive(body, LAP)
    assert report.frames == range(1, 51)
    assert report.keys == sum(len(each.keyframe_points) for each in curves(body)) < 32
    assert {point[2] for keys in keys_of(body).values() for point in keys} == {"LINEAR"}
    assert np.abs(np.diff(played(body, ["throttle", "steering"])[:50], axis=0)).max() <= 0.25
    assert not api.is_baked(scene)
    assert_bakes_the_same(report)
    scene.frame_set(50)
    assert bpy.data.objects["Crate"].location.y < -3.6
    assert body.location.x > 0.3


@pytest.mark.parametrize(
    "timing",
    [
        {"fps": 25},
        {"fps": 30, "fps_base": 1.001},
        {"fps": 7},
        {"fps": 144},
        {"time_scale": 0.07},
        {"time_scale": {1: 1, 20: 1, 26: 0, 30: 0, 40: 1.7}},
        {"fps": 25, "subframes": 2},
        {"fps": 50, "substeps": 3, "pre_roll": 0.3, "number": 4},
    ],
)
def test_it_bakes_the_same_at_any_rate(scene, body, timing):
    own = scene.tumble
    for name, value in timing.items():
        owner = next(
            each for each in (scene.render, own, own.output, own.takes) if hasattr(each, name)
        )
        key(owner, name, value) if isinstance(value, dict) else setattr(owner, name, value)
    body.tumble.vehicle.start_speed = 6
    assert_bakes_the_same(api.drive(body, LAP, frame=8))


@pytest.mark.parametrize("interpolation", ["BEZIER", "LINEAR", "CONSTANT", "BOUNCE"])
@pytest.mark.parametrize("baked", [False, True])
def test_the_artists_keys_play_on_outside_the_drive(scene, body, interpolation, baked):
    vehicle = configure(body.tumble.vehicle, brake=0.02)
    key(vehicle, "throttle", {-5: 0.1, 4: 0.3, 9: 0.5, 23: 0.9, 40: 0.2, 70: 0.6, 78: 0.7, 99: 1})
    key(vehicle, "steering", {1: -0.1, 80: 0.3})
    key(body, "color", {1: (1, 0, 0, 1), 9: (0, 1, 0, 1)})
    for each in curves(body):
        for point in each.keyframe_points:
            point.interpolation = interpolation
        each.update()
    before, colours = played(body), keys_of(body)["color", 0]
    if baked:
        api.bake(scene)
    scene.frame_set(14)
    report = api.drive(body, LAP)
    assert (report.frames, scene.frame_current) == (range(14, 64), 14)
    assert api.bake_status(scene) == ("OUT_OF_DATE" if baked else "NOT_BAKED")
    assert_bakes_the_same(report)
    api.clear_bake(scene)
    outside = np.r_[:14, 63:80]
    assert_allclose(played(body)[outside], before[outside], atol=2e-5)
    frames = [point.co.x for point in curve_of(body, "throttle").keyframe_points]
    own = [-5, 4, 9, 70, 78, 99]
    if interpolation == "BOUNCE":
        assert {*own} <= {*frames}
    else:
        assert [frame for frame in frames if not 14 <= frame <= 64] == own
    assert keys_of(body)["color", 0] == colours


def test_keys_in_the_nla_play_on_as_well(body):
    key(body.tumble.vehicle, "throttle", {1: 0.2, 9: 0.7, 70: 0.7, 78: 0})
    animation = body.animation_data
    animation.nla_tracks.new().strips.new("Go", 1, animation.action)
    animation.action = None
    before, report = played(body), api.drive(body, LAP, frame=14)
    assert_allclose(played(body)[np.r_[:14, 63:80]], before[np.r_[:14, 63:80]], atol=2e-5)
    assert_bakes_the_same(report)


def test_a_second_drive_takes_over_from_the_first_and_leaves_that_as_it_was(body):
    first = api.drive(body, LAP).recording
    report = api.drive(body, ["UP RIGHT"] * 200, frame=27)
    assert report.frames == range(27, 81)
    assert_array_equal(report.recording.positions[:27], first.positions[:27])
    assert_bakes_the_same(report)


@pytest.mark.parametrize("frame", [1, 20])
def test_a_path_is_left_for_as_long_as_the_drive_lasts(body, frame):
    path = curve([(0, 0), (0, -200)])
    configure(body.tumble.vehicle, path=path, speed=6, start_at="PATH")
    report = api.drive(body, ["LEFT"] * 24, frame=frame)
    follows = played(body, ["follow_path"])[:, 0]
    assert (np.flatnonzero(~follows) + 1).tolist() == list(report.frames)
    assert report.recording.positions[-1, report.recording.names.index("Body"), 0] > 1
    assert_bakes_the_same(report)


def test_down_brakes_and_then_reverses_and_up_brakes_that(scene):
    scene.frame_end = 130
    road()
    body, _ = car(start_speed=8)
    report = api.drive(body, ["DOWN"] * 72 + ["UP"] * 48)
    speed, (throttle, brake) = speeds(report), played(body, ["throttle", "brake"])[1:121].T
    assert (speed[np.flatnonzero(throttle[:72])] < 0.6).all()
    assert (brake[12], throttle[70], brake[70]) == (1, -1, 0)
    assert speed[70] < -4
    assert (brake[80], throttle[119], brake[119]) == (1, 1, 0)
    assert speed[119] > 2


def test_it_reverses_on_a_moving_deck(scene):
    scene.frame_end = 48
    key(road(), "location", {1: (0, 0, -0.5), 49: (0, -12, -0.5)})
    body, _ = car(start_speed=6)
    assert speeds(api.drive(body, ["DOWN"] * 47))[-1] < 4


@pytest.mark.parametrize("preset", ["CAR", "SPORTS_CAR", "TRUCK", "BUGGY", "MOTORCYCLE"])
@pytest.mark.parametrize("speed", [12, 25])
def test_a_held_key_turns_it_hard_at_speed_without_a_spin(scene, preset, speed):
    scene.frame_end = 100
    road()
    body, _ = (bike if preset == "MOTORCYCLE" else car)(preset=preset, start_speed=speed)
    report = api.drive(body, ["LEFT"] * 40 + ["RIGHT"] * 40 + [""] * 19)
    recording, index = report.recording, report.recording.names.index("Body")
    w, _, _, z = recording.rotations[:, index].T
    heading = np.unwrap(2 * np.arctan2(z, w))
    travel = np.diff(recording.positions[:, index, :2], axis=0)
    course = np.unwrap(np.arctan2(travel[:, 0], -travel[:, 1]))
    assert np.abs(course - heading[1:]).max() < np.radians(15)
    pull = np.diff(course) * np.linalg.norm(travel[1:], axis=1) * 24**2
    assert pull[30:38].mean() > 4
    assert pull[70:78].mean() < -4
    assert len(curve_of(body, "steering").keyframe_points) < 16


def test_at_a_crawl_it_has_full_lock(body):
    api.drive(body, ["RIGHT"] * 12)
    assert played(body, ["steering"])[12, 0] == -1
    assert [each.data_path for each in curves(body)] == ["tumble.vehicle.steering"]


def test_a_tank_has_all_its_steering_at_speed(scene):
    scene.frame_end = 60
    road()
    hull, wheels, belts, others = tank()
    make(hull, *wheels, *belts, *others)
    hull.tumble.vehicle.start_speed = 10
    report = api.drive(hull, LAP)
    assert played(hull, ["steering"]).max() == 1
    assert_bakes_the_same(report)


def test_it_takes_over_from_a_driver_who_drifts_towards_a_mark(body):
    path = curve([(0, 0), (0, -15), (15, -30)], "BEZIER")
    configure(body.tumble.vehicle, path=path, speed=8, start_at="PATH", drift_angle=0.3)
    api.add_mark(body, (7, -23, 0), 75)
    assert_bakes_the_same(api.drive(body, LAP[10:], frame=20))


def test_a_twin_that_shares_the_action_is_not_driven(scene, body):
    key(body.tumble.vehicle, "throttle", {1: 0, 80: 0.1})
    twin = body.copy()
    before = keys_of(twin)
    api.drive(body, LAP)
    assert keys_of(twin) == before != keys_of(body)


def test_a_2d_vehicle_gets_no_steering(scene):
    configure(scene.tumble, dimensions="2D", plane="YZ")
    scene.frame_end = 60
    road()
    body, _ = car()
    report = api.drive(body, LAP)
    assert not played(body, ["steering"]).any()
    assert_bakes_the_same(report)


def test_what_cannot_be_driven_is_refused_with_nothing_changed(scene, body):
    def refused(words, *arguments, **options):
        with pytest.raises(api.SceneError, match=words):
            api.drive(*arguments, **options)

    refused("not a vehicle", bpy.data.objects["Crate"], LAP)
    refused("earlier", body, LAP, frame=80)
    refused("earlier", body, LAP, frame=1.5)
    refused("FASTER", body, ["UP", "FASTER"])
    refused("Give a list", body, "UP")
    assert api.drive(body, []).keys == 0
    assert body.animation_data is None
    assert not bpy.data.actions
    with pytest.raises(RuntimeError, match=r"api\.drive"):
        bpy.ops.tumble.drive()
    scene.tumble.use_loop = True
    refused("Loop", body, LAP)
    scene.tumble.use_loop, scene.tumble.output.use_selected = False, True
    select(bpy.data.objects["Crate"])
    refused("Selected Only", body, LAP)
    scene.tumble.output.use_selected = False
    key(body.tumble.vehicle, "brake", {1: 0})
    curve_of(body, "brake").modifiers.new("NOISE")
    refused("Brake keys", body, LAP)
    body.driver_add("tumble.vehicle.throttle")
    refused("Throttle .* has a driver", body, LAP)


@pytest.mark.parametrize("baked", [False, True])
def test_in_real_time_it_waits_for_a_key_shows_the_run_and_can_be_dropped(scene, body, baked):
    if baked:
        body.tumble.vehicle.use_armature = True
        api.bake(scene)
    scene.frame_set(5)
    held, screen = set(), bpy.data.screens["Layout"]
    view = next(area for area in screen.areas if area.type == "VIEW_3D").spaces.active.region_3d

    def state():
        keys = body.animation_data and keys_of(body)
        seen = view.view_location[:], view.view_distance, current_recording(scene)
        return scene.frame_current, world(body).tolist(), keys, seen, api.bake_status(scene)

    before, steps = state(), drive_in_real_time(body, screen, held.copy, lambda: False)
    next(each for each in steps if "set off" in each.text)
    assert all("set off" in each.text for each in islice(steps, 5))
    held.add("UP")
    next(each for each in steps if scene.frame_current > 17)
    recording = current_recording(scene).recording
    shown = body.evaluated_get(bpy.context.view_layer.depsgraph).matrix_world.translation
    assert_allclose(shown, recording.positions[-1, recording.names.index("Body")], atol=1e-5)
    assert view.view_location.y == pytest.approx(shown.y, abs=0.02)
    assert shown.y < -0.2
    steps.close()
    assert state() == before
    assert not np.ptp(simulate(shot()).positions, axis=0).max() > 0.01


def test_frames_keep_up_with_the_clock_but_never_leap():
    times = iter([0, 0.01, 0.05, 0.13, 9, 9.001])
    assert list(islice(steps_due(24, lambda: next(times)), 6)) == [1, 0, 1, 2, 4, 0]
