"""Baked wheels stay on their hubs and turn forwards, between frames and in an export."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from scene_builder import configure, curves, empty, reload, world
from tumble.addon import api
from vehicle_builder import RADIUS, car, road
from wheel_watcher import (
    BUILDS,
    FRAMES,
    census,
    check_rolling,
    every_mode,
    far_origins,
    hang,
    racer,
    read_glb,
    reimported,
    rolling,
    state,
    turns,
)


def key_count(obj):
    return max(len(curve.keyframe_points) for curve in curves(obj))


@pytest.mark.parametrize("build", BUILDS)
def test_fast_wheels_roll_steadily_and_clear_gives_all_back(scene, build, tmp_path):
    parts = racer(build)
    names, before, blocks = [part.name for part in parts], state(parts), census()
    places = [world(part) for part in parts]
    api.bake(scene)
    api.bake(scene)
    assert np.allclose([world(part) for part in parts], places, atol=1e-4)
    check_rolling(parts)
    api.clear_bake(reload(tmp_path))
    assert state(bpy.data.objects[name] for name in names) == before
    assert census() == blocks


@pytest.mark.parametrize("speed", [-30.0, math.tau * RADIUS * 24, 110.0])
def test_at_any_speed(scene, speed):
    parts = racer(speed=speed)
    api.bake(scene)
    assert rolling(parts).paces == pytest.approx((speed, speed), rel=0.1)


@pytest.mark.parametrize("build", BUILDS)
def test_slow_wheels_take_a_key_a_frame(scene, build):
    parts = racer(build, speed=2.0)
    api.bake(scene)
    assert {key_count(part) for part in parts} == {FRAMES}
    check_rolling(parts, 2.0)


def test_only_a_mode_that_would_wobble_is_changed(scene):
    parts = racer(every_mode)
    api.bake(scene)
    modes = [part.rotation_mode for part in parts]
    assert (modes[0], modes[1]) == ("XYZ", "QUATERNION")


def test_a_wheel_in_a_borrowed_mode_can_be_given_a_new_start(scene):
    parts = racer(every_mode)
    api.bake(scene)
    wheel = parts[1]
    wheel.matrix_basis @= Matrix.Rotation(0.4, 4, "Z")
    turned = world(wheel)
    assert api.bake(scene).warnings == []
    api.clear_bake(scene)
    assert wheel.rotation_mode == "XYZ"
    assert np.allclose(world(wheel), turned, atol=1e-4)


@pytest.mark.parametrize("build", BUILDS)
def test_an_export_keeps_every_turn(scene, build, tmp_path):
    parts, path = racer(build), tmp_path / "car.glb"
    api.bake(scene)
    api.export(scene, path)
    _, channels = read_glb(path)
    assert max(seconds[-1] for seconds, _ in channels.values()) == pytest.approx((FRAMES - 1) / 24)
    for wheel in parts[1:]:
        seconds, quaternions = channels[wheel.name, "rotation"]
        assert (seconds[0], seconds[-1]) == pytest.approx((0, (FRAMES - 1) / 24))
        assert (np.diff(seconds) > 0).all()
        assert turns(quaternions).max() < math.radians(61)
        assert turns(quaternions).sum() == pytest.approx(50 * (FRAMES - 1) / 24 / RADIUS, rel=0.01)
    # A file has straight lines between keys, and one of those origins is 14 m from its axle.
    check_rolling(reimported(path, parts), off_hub=0.012 if build is far_origins else 0.002)


def test_an_export_of_part_of_the_bake_at_another_rate(scene, tmp_path):
    scene.render.fps = 30
    parts = racer()
    api.bake(scene)
    configure(scene, frame_start=3, frame_end=6)
    api.export(scene, tmp_path / "car.glb")
    seconds, quaternions = read_glb(tmp_path / "car.glb")[1][parts[4].name, "rotation"]
    assert (seconds[0], seconds[-1]) == pytest.approx((0, 3 / 30))
    assert turns(quaternions).sum() == pytest.approx(50 * 0.1 / RADIUS, rel=0.01)


def test_motion_blur_samples_a_fast_wheel_and_its_hubcap_often_enough(scene):
    parts, cap = racer(), empty(location=(0.8, -1.25, RADIUS))
    hang(cap, parts[1])
    api.bake(scene)
    for obj in (parts[1], cap):
        assert 50 / 24 / RADIUS / 2**obj.cycles.motion_steps < math.pi / 2
    parts[0].tumble.vehicle.start_speed = 2
    api.bake(scene)
    assert cap.cycles.motion_steps == 1


@pytest.mark.parametrize("use_armature", [False, True])
def test_a_bake_of_one_frame(scene, use_armature, tmp_path):
    road()
    _, wheels = car(start_speed=50, use_armature=use_armature, use_skid_marks=True)
    scene.frame_end, place = 1, world(wheels[0])
    api.bake(scene)
    api.export(scene, tmp_path / "car.glb")
    assert np.allclose(world(wheels[0]), place, atol=1e-5)
