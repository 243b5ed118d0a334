"""Whole bakes of tanks, and the travel of their tracks."""

import math

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from scene_builder import configure, play, world
from tank_builder import SIDE, array_on_curve, band, joined, tank
from tumble.addon import api
from tumble.addon.authoring.object_meshes import object_mesh
from tumble.addon.blender.actions import animated_paths
from vehicle_builder import box, curve, make, road


@pytest.fixture(autouse=True)
def _road(scene):
    road()


def made(style=band, **settings):
    body, wheels, belts, others = tank(style)
    configure(make(body, *wheels, *belts, *others).tumble.vehicle, **settings)
    return body, wheels, belts


def travel(body, frame):
    bpy.context.scene.frame_set(frame)
    return np.array([body["tumble_track_left"], body["tumble_track_right"]])


@pytest.mark.parametrize("idlers", [0.95, 0.45])
def test_it_rests_on_its_belts_as_modelled(scene, idlers):
    body, wheels, _ = made()
    for obj in (obj for obj in wheels if abs(obj.location.y) > 2.5):
        obj.location.z = idlers
    before = [world(obj) for obj in (body, *wheels)]
    assert api.bake(scene).warnings == []
    assert_allclose(play(body, *wheels)[-1], before, atol=2e-3)


def test_it_turns_on_the_spot_with_its_tracks_running_opposite_ways(scene):
    scene.frame_end = 72
    body, *_ = made(steering=1)
    assert api.bake(scene).warnings == []
    last = play(body)[-1, 0]
    turn, (left, right) = math.atan2(last[1, 0], last[0, 0]), travel(body, 72)
    assert turn > 1
    assert math.hypot(*last[:2, 3]) < 0.3
    assert -left == pytest.approx(right, rel=0.05)
    assert right > turn * SIDE


@pytest.mark.parametrize("is_one_mesh", [False, True])
def test_it_climbs_a_step(scene, is_one_mesh):
    scene.frame_end = 144
    body, wheels, belts, others = tank()
    if is_one_mesh:
        body, belts = joined(body, *belts), []
    make(body, *wheels, *belts, *others).tumble.vehicle.throttle = 0.3
    box((20, 100, 0.7), (0, -54, 0.35)).tumble.body.type = "PASSIVE"
    api.bake(scene)
    poses = play(body)[:, 0]
    assert poses[-1, 1, 3] < -8
    assert poses[-1, 2, 3] - poses[0, 2, 3] == pytest.approx(0.7, abs=0.05)


def test_it_follows_a_path(scene):
    scene.frame_end, angles = 96, np.linspace(0, np.pi, 60)
    path = curve([(0, 0), *12 * np.array([1 - np.cos(angles), -0.5 - np.sin(angles)]).T])
    made(path=path, drift_angle=0.5)  # Left from another preset. It is not told to go faster.
    report = api.bake(scene)
    assert (report.warnings, report.driving.strays[0].distance < 0.3) == ([], True)


@pytest.mark.parametrize("use_armature", [False, True])
def test_the_lower_run_stays_put_on_the_road_and_needs_no_add_on(scene, use_armature):
    body, _, (belt, *_) = made(
        array_on_curve, start_speed=1.5, throttle=0.1, use_armature=use_armature
    )

    def slip():
        shown = []
        for frame in (12, 18):
            scene.frame_set(frame)
            shown.append(object_mesh(belt, bpy.context.evaluated_depsgraph_get()).points)
        low = (shown[0][:, 2] < 0.03) & (np.abs(shown[0][:, 1] - world(body)[1, 3]) < 1)
        return np.abs(shown[1] - shown[0])[low, 1].max()

    api.bake(scene)
    assert_allclose(travel(body, 24), -world(body)[1, 3], rtol=0.03)
    assert slip() < 0.02
    assert api.bake_status(scene) == "BAKED"
    api.clear_bake(scene)
    assert (travel(body, 24).tolist(), animated_paths(body)) == ([0, 0], set())
    api.bake(scene)
    api.finalize(scene)
    assert slip() < 0.02
