"""Gears, racks, pulleys, paths and conveyors, from the button to the baked keys."""

import itertools
import math

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import overlay_reader
from scene_builder import add, baked_path, configure, empty, joint, key, play, weight, world
from tumble.addon import api

G = 9.81
UPRIGHT, FLIPPED = (-math.pi / 2, 0, 0), (math.pi / 2, 0, 0)
"""They turn Z to +Y and to -Y."""


@pytest.fixture(autouse=True)
def one_second(scene):
    scene.frame_end = 25


def disc(at=(0, 0, 0), radius=0.5, turn=UPRIGHT, body="ACTIVE"):
    make = {"radius": radius, "depth": radius / 5}
    return add("cylinder", body, make=make, location=at, rotation_euler=turn)


def cog(teeth, at, module=0.05):
    obj = disc(at)
    angles = np.arange(4 * teeth) * math.tau / (4 * teeth)
    radii = module * (teeth / 2 + np.tile([1, 1, -1.25, -1.25], teeth))
    obj.data = bpy.data.meshes.new("Cog")
    outline = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), 0 * radii])
    obj.data.from_pydata(outline.tolist(), [], [range(4 * teeth)])
    obj.modifiers.new("Thick", "SOLIDIFY").thickness = 0.1
    return obj


def hinge(obj, turn=UPRIGHT, speed=None, frame=None):
    motor = {} if speed is None else {"use_motor": True, "motor_speed": speed}
    return joint("HINGE", frame, obj, obj.location, turn, **motor)


def turned(scene, objects, axes=(0, 1, 0), looks=4):
    """(times, objects): about axes of the world, as Blender plays them between frames too."""
    poses = []
    for time in np.arange(looks * (scene.frame_end - 1) + 1) / looks + 1:
        scene.frame_set(int(time), subframe=time % 1)
        poses.append([obj.matrix_world.to_quaternion() for obj in objects])
    steps = np.array(
        [
            [(b @ a.inverted())[:] for a, b in zip(*pair, strict=True)]
            for pair in itertools.pairwise(poses)
        ]
    )
    scene.frame_set(1)
    return (2 * np.arctan((steps[..., 1:] * axes).sum(axis=2) / steps[..., 0])).cumsum(axis=0)


@pytest.mark.parametrize(
    ("speed", "ratio", "second"), [(160, 0.5, UPRIGHT), (40, 4, FLIPPED), (-200, -0.3, FLIPPED)]
)
def test_gears_are_exact_over_a_hundred_turns_and_never_play_backwards(scene, speed, ratio, second):
    scene.frame_end = 100
    a, b = disc(), disc((0.9, 0, 0))
    first, other = hinge(a, speed=speed), hinge(b, second)
    joint("GEAR", a, b, (7, 7, 7), ratio=ratio)
    assert api.bake(scene).warnings == []
    angles = turned(scene, [a, b])
    assert np.abs(angles[-1]).max() > 100 * math.tau
    assert_allclose(np.diff(angles[12:], axis=0) * 96 / speed, [[1, -ratio]] * 383, rtol=0.03)
    assert_allclose(np.diff(angles[[11, -1]], axis=0) @ (ratio, 1), 0, atol=2e-3)
    read = [api.read_joint(scene, each, 100).angle for each in (first, other)]
    assert_allclose(read, angles[-1] * (1, 1 if second == UPRIGHT else -1), atol=0.01)


@pytest.mark.parametrize(("top_speed", "targets"), [(0, {1: 0.0, 25: -100.0}), (120, {1: -90.0})])
def test_a_wheel_that_races_to_its_target_turns_the_right_way(scene, top_speed, targets):
    wheel = disc()
    axle = configure(hinge(wheel, speed=top_speed).tumble.joint, motor_mode="TARGET")
    key(axle, "motor_target", targets)
    api.bake(scene)
    speeds = np.diff(turned(scene, [wheel])[40:64, 0]) * 96
    assert_allclose(speeds, -(top_speed or 100), rtol=0.03)


def test_a_weak_motor_and_a_coasting_wheel_keep_their_direction(scene):
    scene.frame_end = 97
    wheel = weight(6)
    axle = hinge(wheel, speed=250).tumble.joint
    configure(axle, use_motor_strength=True, motor_strength=100)
    key(axle, "use_motor", {1: True, 73: False})
    api.bake(scene)
    speeds = np.diff(turned(scene, [wheel], looks=8)[7::8, 0]) * 24
    assert_allclose(speeds, np.minimum(100 * (np.arange(95) + 1.5) / 24, 250), atol=1)


@pytest.mark.parametrize(("start", "gain"), [(100, 0), (-200, 60), (0, 150)])
def test_a_wheel_with_no_motor_never_plays_backwards(scene, start, gain):
    wheel = weight(6)
    axle = hinge(wheel)
    configure(wheel.tumble.body, angular_velocity=(0, start, 0), torque=(0, gain, 0))
    api.bake(scene)
    angles = turned(scene, [wheel], looks=8)[7::8, 0]
    assert_allclose(np.diff(angles) * 24, start + gain * (np.arange(23) + 1.5) / 24, atol=1)
    assert api.read_joint(scene, axle, 25).angle == pytest.approx(angles[-1], abs=0.01)


def test_free_gears_and_a_thrown_disc_keep_their_direction(scene):
    wheels, speeds = [disc(), disc((0.9, 0, 0)), disc((5, 0, 0))], (120, -180, 90)
    for wheel, speed in zip(wheels, speeds, strict=True):
        wheel.tumble.body.angular_velocity = (0, speed, 0)
    hinge(wheels[0]), hinge(wheels[1], FLIPPED)
    joint("GEAR", *wheels[:2], ratio=1.5)
    api.bake(scene)
    assert_allclose(np.diff(turned(scene, wheels), axis=0) * 96, [speeds] * 95, rtol=0.03)
    assert_allclose(play(wheels[2])[-1, 0, :3, 3], (5, 0, -G / 2), atol=0.05)


def test_a_fast_wheel_that_a_blow_slows_is_not_taken_for_a_faster_one(scene):
    wheel = weight(6)
    hinge(wheel)
    wheel.tumble.body.angular_velocity = (0, 100, 0)
    key(wheel.tumble.body, "torque", {10: (0, 0, 0), 11: (0, -90 * 24, 0), 12: (0, 0, 0)})
    api.bake(scene)
    speeds = np.diff(turned(scene, [wheel])[:, 0]) * 96
    assert_allclose(speeds[:30], 100, rtol=0.03)
    assert_allclose(speeds[50:], 10, atol=1)


@pytest.mark.parametrize("flip", [1, -1])
def test_bevel_gears_roll_on_each_other_whichever_way_their_hinges_point(scene, flip):
    a, b = disc((0, 0, -0.5), turn=(0, 0, 0)), disc((0.5, 0, 0), turn=(0, math.pi / 2, 0))
    hinge(a, (0, 0, 0), 2)
    joint("HINGE", b, None, (-3, 0, 0), (0, flip * math.pi / 2, 0))
    joint("GEAR", a, b)
    api.bake(scene)
    # Where they touch, at +X of one and -Z of the other, both rims then run along +Y.
    assert_allclose(turned(scene, [a, b], [(0, 0, 1), (1, 0, 0)])[-1], (2, 2), atol=0.02)


def test_an_animated_gear_drives_one_that_is_welded_to_a_shaft_at_a_keyed_ratio(scene):
    a, b, shaft = disc(body="PASSIVE"), disc((1, 0, 0)), disc((1, 1, 0), 0.1)
    key(a, "rotation_euler", {1: UPRIGHT, 25: (UPRIGHT[0], 3, 0)})
    hinge(shaft)
    joint("FIXED", shaft, b, (1, 0.5, 0))
    key(joint("GEAR", a, b).tumble.joint, "ratio", {12: 1.0, 13: 2.0})
    assert api.bake(scene).warnings == []
    speeds = np.diff(turned(scene, [b], looks=1)[:, 0]) * 24
    assert_allclose(speeds[[5, 20]], (-3, -6), rtol=0.01)


@pytest.mark.parametrize("is_flat", [False, True])
def test_join_bodies_counts_teeth_or_goes_by_size(scene, is_flat):
    scene.tumble.dimensions = "2D" if is_flat else "3D"
    train = [cog(12, (0, 0, 0)), cog(25, (0.925, 0, 0)), cog(60, (3.05, 0, 0))]
    axles = [hinge(train[0], speed=5), hinge(train[1], FLIPPED)]
    gears = api.chain_bodies(scene, train, "GEAR")
    assert_allclose([each.tumble.joint.ratio for each in gears], (12 / 25, 25 / 60), rtol=1e-6)
    with pytest.raises(api.SceneError, match=f'"{train[2].name}" moves.* no hinge'):
        api.bake(scene)
    axles.append(hinge(train[2]))
    assert api.bake(scene).warnings == []
    angles = turned(scene, train)[-1]
    assert_allclose(angles / angles[0], (1, -12 / 25, 12 / 60), rtol=1e-3)
    smooth = disc((0, 0, 9), 0.3), disc((1.5, 0, 9), 1.2)
    assert api.add_joint(scene, *smooth, "GEAR").tumble.joint.ratio == pytest.approx(0.25, 0.01)
    with pytest.raises(api.SceneError, match="two bodies"):
        api.add_joint(scene, None, smooth[0], "GEAR")


@pytest.mark.parametrize(("side", "aim", "unit"), [(1, 1, 1), (1, -1, 0.1), (-1, 1, 1)])
def test_a_rack_goes_with_the_rim_that_touches_it(scene, side, aim, unit):
    scene.unit_settings.scale_length = unit
    pinion, rack = disc(), add(location=(1, 0, 0.55 * side), scale=(4, 0.1, 0.1))
    hinge(pinion, speed=2)
    api.add_joint(scene, pinion, rack, "RACK")
    with pytest.raises(api.SceneError, match="has no slider"):
        api.bake(scene)
    joint("SLIDER", None, rack, rotation=(0, aim * math.pi / 2, 0))
    assert baked_path(rack)[-1, 0] == pytest.approx(1 + side, abs=0.01)


def test_a_pinion_climbs_along_a_fixed_rack(scene):
    cart, pinion = add(location=(0, 1, 0)), disc()
    rack = add(body="PASSIVE", location=(1, 0, -0.55), scale=(4, 0.1, 0.1))
    joint("SLIDER", None, cart, rotation=(0, math.pi / 2, 0))
    hinge(pinion, speed=2, frame=cart)
    api.add_joint(scene, pinion, rack, "RACK")
    assert baked_path(cart)[-1, 0] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("dimensions", ["3D", "2D"])
def test_a_pulley_is_atwoods_machine_and_is_drawn_over_its_points(scene, dimensions):
    scene.tumble.dimensions = dimensions
    heavy, light = weight(3), weight(2, location=(3, 0, 0))
    rope = api.add_joint(scene, heavy, light, "PULLEY")
    assert api.bake(scene).warnings == []
    assert_allclose(play(heavy, light)[-1, :, :3, 3], [(0, 0, -G / 10), (3, 0, G / 10)], atol=0.01)
    rope.tumble.joint.over_b = empty(location=(4, 0, 9))
    assert baked_path(light)[-1, 0] > 3.2
    drawn = np.reshape(overlay_reader.lines()["joints"], (-1, 3))
    for point in (0, 0, rope.location.z), (4, 0, 9):
        assert np.linalg.norm(drawn - point, axis=1).min() < 1e-4


def hoop(**properties):
    bpy.ops.curve.primitive_bezier_circle_add(radius=2)
    return configure(bpy.context.object, **properties)


@pytest.mark.parametrize(("dimensions", "unit"), [("3D", 1), ("3D", 0.1), ("2D", 1)])
def test_a_car_goes_round_its_rail_to_a_target_counted_from_its_start(scene, dimensions, unit):
    scene.tumble.dimensions, scene.unit_settings.scale_length = dimensions, unit
    rail, car = hoop(rotation_euler=UPRIGHT), add(body="NONE", location=(0, 0.3, 2.5))
    runner = api.add_joint(scene, car, rail, "PATH").tumble.joint
    assert (rail.tumble.body.type, car.tumble.body.type) == ("NONE", "ACTIVE")
    configure(runner, use_motor=True, motor_mode="TARGET", motor_speed=9, motor_target=math.tau)
    assert api.bake(scene).warnings == []
    poses = play(car)[:, 0]
    assert_allclose(np.linalg.norm(poses[:, [0, 2], 3], axis=1), 2.5, atol=0.01)
    assert_allclose(poses[-1, :3, 2:], [(0, 0), (0, 0.3), (-1, -2.5)], atol=0.02)


@pytest.mark.parametrize("is_simulated", [True, False])
def test_a_path_goes_along_with_what_its_curve_hangs_under(scene, is_simulated):
    table = disc(turn=(0, 0, 0), body="ACTIVE" if is_simulated else "NONE")
    if is_simulated:
        joint("SLIDER", None, table, use_motor=True)
    else:
        key(table, "location", {1: (0, 0, 0), 25: (0, 0, 1)})
    rail, beads = hoop(parent=table), [weight(1, location=(x, 0, 0)) for x in (-2, 2)]
    for obj in scene.objects:
        obj.select_set(obj in (rail, *beads))
    bpy.ops.tumble.add_joint(type="PATH")
    assert api.bake(scene).warnings == []
    assert_allclose(play(*beads)[-1, :, :3, 3], [(-2, 0, 1), (2, 0, 1)], atol=0.01)


def test_a_machine_that_lacks_something_says_what(scene):
    site = joint("PATH", None, add())
    for kind, message in (("PATH", "has no Path"), ("GEAR", "two bodies"), ("PULLEY", "two bod")):
        site.tumble.joint.type = kind
        with pytest.raises(api.SceneError, match=message):
            api.bake(scene)


@pytest.mark.parametrize(
    ("scale", "unit", "dimensions"),
    [((9, 9, 1), 1, "3D"), ((-9, 5, 1), 0.1, "3D"), ((9, -5, -1), 1, "3D"), ((-9, 1, 1), 1, "2D")],
)
def test_a_conveyor_runs_along_its_own_axes_at_its_keyed_speed(scene, scale, unit, dimensions):
    scene.tumble.dimensions, scene.unit_settings.scale_length = dimensions, unit
    scene.frame_end, heading = 49, (0, 0, 1 if dimensions == "3D" else 0)
    belt = add(body="PASSIVE", location=(0, 0, -0.5), scale=scale, rotation_euler=heading)
    key(belt.tumble.collider, "surface_velocity", {24: (0, 0, 0), 25: (1, 0, 0)})
    path = baked_path(add(location=(0, 0, 0.25), scale=(0.5, 0.5, 0.5)))
    assert_allclose(path[23], path[0], atol=1e-3)
    assert_allclose((path[48] - path[36]) * 2, world(belt)[:3, 0] / 9, atol=0.01)


def test_a_belt_that_is_a_part_runs_and_its_frame_does_not(scene):
    frame = add(body="PASSIVE", location=(0, 0, -1))
    belt = add(body="PART", parent=frame, location=(3, 0, 0), scale=(3, 3, 1))
    belt.rotation_euler.z, belt.tumble.collider.surface_velocity = math.pi / 2, (1, 0, 0)
    boxes = add(), add(location=(3, 0, 0))
    assert api.bake(scene).warnings == []
    assert_allclose(play(*boxes)[-1, :, :2, 3], [(0, 0), (3, 1 - 1 / G)], atol=0.01)
