"""Whole bakes of vehicles that were made in one click."""

import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

from scene_builder import baked_path, configure, joint, key, play, world
from tumble.addon import api
from vehicle_builder import BIKE, CAR, RADIUS, box, car, curve, cylinder, make, model, road


@pytest.fixture(autouse=True)
def _road(scene):
    road()


def speeds(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1) * 24


@pytest.mark.parametrize("scale", [0.05, 1, 8])
def test_it_rests_as_modelled_at_any_size_and_then_pulls_straight(scene, scale):
    body, wheels = model(sides=8, phase=0.5)
    body.location.z -= RADIUS + 0.02
    parts, turn = [body, *wheels], Matrix.Rotation(1, 4, "Z")
    for obj in parts:
        obj.location.z -= RADIUS * (1 - np.cos(np.pi / 8))
        obj.matrix_world = turn @ Matrix.Scale(scale, 4) @ Matrix(world(obj))
    before = np.array([world(obj) for obj in parts])
    key(make(*parts).tumble.vehicle, "throttle", {8: 0, 9: 1})
    assert api.bake(scene).warnings == []
    poses = play(*parts)
    assert_allclose(poses[:8], np.broadcast_to(before, (8, 5, 4, 4)), atol=2e-3 * scale)
    aside, ahead, _ = (poses[-1, 0, :3, 3] - before[0, :3, 3]) @ np.array(turn)[:3, :3]
    assert -ahead > 0.5
    assert abs(aside) < 0.005


def test_a_tall_narrow_car_slides_before_it_tips(scene):
    scene.frame_end = 48
    body, wheels = model([(x * 0.7, y * 0.6) for x, y in CAR], size=(1.4, 2.8, 1.5))
    vehicle = configure(make(body, *wheels).tumble.vehicle, start_speed=15, steering=1)
    api.bake(scene)
    assert play(body)[:, 0, 2, 2].min() > 0.95
    vehicle.center_of_mass_offset.z = 0.7
    api.bake(scene)
    assert play(body)[:, 0, 2, 2].min() < 0.3


def test_the_driver_follows_the_path_and_then_hands_over(scene):
    scene.frame_end = 60
    angles = np.linspace(0, np.pi, 60)
    path = curve(15 * np.array([1 - np.cos(angles), -np.sin(angles)]).T)
    body, _ = car(path=path, speed=7, start_at="PATH")
    key(body.tumble.vehicle, "follow_path", {1: True, 36: False})
    key(body.tumble.vehicle, "steering", {35: 0, 36: -0.3})
    places = baked_path(body)
    off = np.abs(np.linalg.norm(places[:, :2] - (15, 0), axis=1) - 15)
    assert off[:35].max() < 0.3 < 1 < off[-1]
    assert_allclose(speeds(places)[:34], 7, rtol=0.05)


def test_an_animated_chassis_is_let_go_at_its_speed(scene):
    body, wheels = car()
    key(body, "location", {1: body.location.copy(), 13: (0, -5, body.location.z)})
    key(body.tumble.body, "animated", {1: True, 12: False})
    api.bake(scene)
    places = play(body, wheels[0])[:, :, :3, 3]
    assert_allclose(speeds(places[:, 0]), 10, rtol=0.05)
    assert np.ptp(places[:, 1] - places[:, 0], axis=0).max() < 0.02


def test_a_motorcycle_on_its_stand_rides_off_and_leans(scene):
    scene.frame_end = 48
    body, wheels = model(BIKE, width=0.12, size=(0.4, 1, 0.6))
    stand = box((0.03, 0.03, 0.4), (0.25, 0, 0.19))
    vehicle = make(body, *wheels, stand).tumble.vehicle
    configure(vehicle, start_speed=10, steering=0.2)
    api.bake(scene)
    last = play(body)[-1, 0]
    assert vehicle.preset == "MOTORCYCLE"
    assert last[0, 3] > 1
    assert 0.6 < last[2, 2] < 0.99


def test_a_trailer_follows_on_a_joint(scene):
    scene.frame_end = 36
    body, _ = car(throttle=1)
    cart, drawbar = box((1.4, 2, 0.5), (0, 4.2, 0.65)), box((0.1, 1.2, 0.1), (0, 2.7, 0.45))
    make(cart, drawbar, *(cylinder(0.3, 0.2, (x, 4.3, 0.3)) for x in (-0.8, 0.8)))
    joint("BALL", body, cart, (0, 2.1, 0.45))
    assert api.bake(scene).warnings == []
    places = play(body, cart)[:, :, :3, 3]
    assert places[-1, 1, 1] < places[0, 1, 1] - 2
    assert np.ptp(places[:, 1] - places[:, 0], axis=0).max() < 0.08


@pytest.mark.parametrize(
    ("side", "way", "speed", "warns"),
    [(0, 1, 5, True), (0, -1, 5, False), (9, 1, 5, False), (0, 1, -5, False)],
)
def test_standing_backwards_on_the_path_is_pointed_out(scene, side, way, speed, warns):
    scene.frame_end = 2
    car(path=curve([(side, -20 * way), (side, 20 * way)]), speed=speed)
    assert ["faces against" in each for each in api.bake(scene).warnings] == [True] * warns


def test_a_road_roller_turns_without_leaning(scene):
    body, drums = model([(0, -1.2), (0, 1.2)], width=1.8)
    configure(make(body, *drums).tumble.vehicle, start_speed=6, steering=0.3)
    api.bake(scene)
    poses = play(body)[:, 0]
    assert poses[-1, 1, 0] > 0.15
    assert poses[:, 2, 2].min() > np.cos(np.radians(5))
