"""Vehicles in a 2D scene."""

import math

import bpy
import numpy as np
import pytest

import flat_builder
from cutouts import disc, flat_car, in_2d, laid, polygon, seen
from overlay_reader import gap, lines
from scene_builder import configure, play, world
from test_vehicle_panels import drawn
from tumble.addon import api
from tumble.addon.blender.errors import SceneError
from tumble.addon.blender.scene_settings import plane_of
from vehicle_builder import make, model


def drive(body, *wheels, **settings):
    """The chassis's places in the plane, and everything's matrices."""
    configure(body.tumble.vehicle, **settings)
    assert api.bake(bpy.context.scene).warnings == []
    poses = play(body, *wheels)
    assert np.ptp(poses[:, :, plane_of(bpy.context.scene).depth], axis=0).max() < 1e-4
    return np.array([seen(pose[0, :, 3]) for pose in poses]), poses


def car(plane="XZ", frames=49, **kinds):
    in_2d(plane, frames)
    body, wheels = flat_car(**kinds)
    return make(body, *wheels), wheels


def path(*points):
    places = [(complex(each).real, complex(each).imag) for each in points]
    return flat_builder.curve(places, "NONE", depth=5.0)


@pytest.mark.parametrize("plane", ["XZ", "XY", "YZ"])
def test_a_flat_car_pulls_away_and_its_wheels_roll(scene, plane):
    body, wheels = car(plane, 25)
    assert (body.tumble.vehicle.preset, body.tumble.body.mass) == ("CAR", 1200)
    places, _ = drive(body, *wheels, throttle=1, steering=1, start_speed=10)
    assert places[-1].real == pytest.approx(10 + 4.5 / 2, rel=0.03)
    assert abs(places.imag).max() < 0.05
    # Between two frames it turns by as much as it rolls, though that is over a quarter turn.
    spokes, hubs = [], []
    for step in range(9):
        scene.frame_set(24 + step // 8, subframe=step % 8 / 8)
        spokes.append(seen(world(wheels[0])[:3, :3] @ laid(1)))
        hubs.append(seen(world(wheels[0])[:, 3]).real)
    assert np.diff(np.unwrap(np.angle(spokes))) == pytest.approx(-np.diff(hubs) / 0.35, rel=0.08)


def test_it_rests_as_drawn_and_brakes():
    body, _ = car()
    assert abs(drive(body)[0]).max() < 2e-3
    places, _ = drive(body, start_speed=10, brake=1)
    assert places[-1].real == pytest.approx(10**2 / (2 * 8.2), rel=0.05)
    assert abs(places[-1] - places[-3]) < 5e-3


def picture(radius, at, depth):
    offsets = np.linspace(-1, 1, 128)
    image = flat_builder.image(1.0 * (np.hypot(*np.meshgrid(offsets, offsets)) < radius))
    return flat_builder.picture_plane(image, "NONE", (at.real, at.imag), depth)


def ring(radius):
    return [
        (radius * math.cos(turn), radius * math.sin(turn)) for turn in np.arange(32) * math.pi / 16
    ]


def curve(radius, at, depth):
    return flat_builder.curve(ring(radius), "NONE", (at.real, at.imag), depth, closed=True)


def drawing(radius, at, depth):
    return flat_builder.pencil(ring(radius), "NONE", (at.real, at.imag), depth, filled=True)


@pytest.mark.parametrize("kind", [picture, curve, drawing])
def test_wheels_may_be_any_flat_art(kind):
    body, wheels = car(frames=25, make_wheel=kind)
    assert [obj.tumble.wheel.radius for obj in wheels] == pytest.approx([0.35] * 2, abs=0.015)
    assert drive(body, *wheels, throttle=1)[0][-1].real == pytest.approx(2.1, rel=0.12)


def test_hub_caps_turn_and_round_windows_ride():
    ground = in_2d("XY", 25)
    body, wheels = flat_car()
    cap, window = disc(0.15, -1.2 + 0.35j, -2), disc(0.2, 1.1j, -0.1)
    body.scale.x = -1
    make(body, *wheels, cap, window, ground)
    assert (cap.parent, window.parent, ground.parent) == (wheels[0], body, None)
    assert drive(body, throttle=1)[0][-1].real < -1.8


@pytest.mark.parametrize(("plane", "turn", "way"), [("XZ", math.pi / 2, 1), ("YZ", 0, -1)])
def test_a_solid_car_drives_on_all_four_wheels(plane, turn, way):
    in_2d(plane, 25)
    body, wheels = model()
    for obj in wheels:
        obj.parent, obj.location = body, obj.location - body.location
    body.rotation_euler.z = turn
    assert make(body, *wheels).tumble.vehicle.wheel_count == 4
    places, _ = drive(body, *wheels, throttle=1)
    assert places[-1].real == pytest.approx(way * 2.1, rel=0.1)


def test_bodywork_that_reaches_the_road_does_not_drag():
    in_2d(frames=25)
    _, wheels = flat_car()
    body = polygon([-2, 2, 2 + 1j, 0.7j, -2 + 1j])
    assert drive(make(body, *wheels), throttle=1)[0][-1].real == pytest.approx(2.1, rel=0.1)


@pytest.mark.parametrize(("points", "far", "end"), [((0, -6), -6, -6), ((0, 6, 3), 6, 3)])
def test_it_keeps_to_a_path_nose_or_tail_first(points, far, end):
    body, _ = car(frames=110)
    places = drive(body, path=path(*points), speed=4, slow_for_bends=False)[0].real
    assert np.abs(np.diff(places)).max() * 24 == pytest.approx(4, rel=0.08)
    assert places[np.abs(places).argmax()] == pytest.approx(far, abs=1.2)
    assert places[-1] == pytest.approx(end, abs=0.3)


def test_it_jumps_off_a_ramp_and_may_land_on_its_roof():
    body, _ = car(frames=40)
    polygon([3, 11, 11 + 2j], name="Ramp").tumble.body.type = "PASSIVE"
    assert drive(body, start_speed=16)[0].imag.max() > 2.4
    api.clear_bake(bpy.context.scene)
    body.location.z, body.tumble.body.angular_velocity = 3, (0, 4.5, 0)
    assert drive(body, start_speed=0)[1][-1, 0, 2, 2] < -0.9


def test_only_a_side_view_will_do(scene):
    body, wheels = car("XY")
    scene.tumble.top_down = True
    for action in (lambda: api.bake(scene), lambda: api.make_vehicle(body, wheels)):
        with pytest.raises(SceneError, match='"Body" has no road under it in a top-down'):
            action()


def test_a_solid_car_seen_head_on_is_refused(scene):
    body, wheels = model()
    make(body, *wheels)
    in_2d()
    with pytest.raises(SceneError, match='"Body" must be seen from the side'):
        api.bake(scene)


def test_the_overlay_draws_tyres_as_circles():
    _, wheels = car("YZ")
    shown = lines()
    assert np.ptp(shown["awake"][..., 0], axis=1).max() < 1e-5
    assert gap(shown["awake"], world(wheels[0])[:3, 3] + (0, 0, 0.35)) < 3e-3
    assert gap(shown["limits"], world(wheels[0])[:3, 3] + (0, 0, 0.45 * 0.35)) < 1e-4


def test_a_flat_motorcycle_has_a_fork_and_needs_no_rider():
    in_2d("XY", 25)
    wheels = [disc(0.3, x + 0.3j, 0.1) for x in (-0.7, 0.7)]
    body = polygon([-0.8 + 0.5j, 0.2 + 0.4j, 0.4 + 1j, -0.8 + 0.9j])
    fork = polygon([0.68 + 0.3j, 0.72 + 0.3j, 0.42 + 1.1j, 0.38 + 1.1j], depth=0.2)
    make(body, *wheels, fork, preset="MOTORCYCLE")
    assert fork.tumble.mount.wheel == wheels[1]
    assert drive(body, *wheels, fork, throttle=1)[0][-1].real == pytest.approx(2.6, rel=0.1)


def test_it_is_exported_as_it_was_baked(scene, tmp_path):
    body, wheels = car("XY", 13)
    wanted = drive(body, *wheels, start_speed=8)[1][-1, 1]
    api.export(scene, tmp_path / "car.glb")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "car.glb"))
    bpy.context.scene.frame_set(round(bpy.data.actions[0].frame_range[1]))
    assert world(bpy.data.objects["Disc"]) == pytest.approx(wanted, abs=2e-3)


def test_nothing_sideways_is_shown():
    body, wheels = car()
    shown = drawn(wheels[0])
    assert not shown & {"steering", "balance", "steered", "max_steer", "anti_roll", "width"}
    assert {"throttle", "brake", "frequency", "driven"} <= shown
    curve = api.add_path(body)
    assert {round(point.co.y, 6) for point in curve.data.splines[0].bezier_points} == {0}
