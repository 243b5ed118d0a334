"""Characters at their defaults walk the scene as they are told."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from cutouts import in_2d, polygon
from scene_builder import add, baked_path, configure, empty, key, play, shot, skin_points, weight
from tumble.addon import api
from vehicle_builder import curve
from walkers import KINDS, dummy, ground, slab, walking

both = pytest.mark.parametrize("kind", KINDS)


def baked(*objects):
    report = api.bake(bpy.context.scene)
    assert report.warnings == []
    return play(*objects)


def ramp(degrees, y):
    """It rises along X from the origin."""
    obj = add("plane", "PASSIVE", make={"size": 1}, location=(0, y, 0), scale=(16, 3, 1))
    return configure(obj, rotation_euler=(0, -math.radians(degrees), 0))


@both
def test_it_climbs_a_low_ledge_and_a_high_one_stops_it(kind):
    ground(48)
    slab((1, -1, 0), (9, 1, 0.25))
    slab((1, 2, 0), (9, 4, 0.35))
    pair = [dummy(kind, (0, y, 0), velocity=(1.5, 0, 0)) for y in (0, 3)]
    climbed, stopped = baked(*pair)[-1, :, :3, 3]
    assert climbed[0] > 1.9
    assert climbed[2] == pytest.approx(0.25, abs=2e-3)
    assert stopped[0] < 1
    assert stopped[2] == pytest.approx(0, abs=0.01)


@both
def test_it_rests_on_30_degrees_cannot_climb_50_and_is_still_in_a_corner(kind):
    ground(145)
    ramp(30, 0), ramp(50, 5), slab((1, 8, 0), (2, 12, 3)), slab((-2, 11, 0), (2, 12, 3))
    idle = dummy(kind, (2, 0, 2 * math.tan(math.pi / 6) + 0.06))
    climber = dummy(kind, (-1, 5, 0), velocity=(1.5, 0, 0))
    cornered = dummy(kind, (0.5, 10.5, 0), velocity=(2, 1, 0))
    places = baked(idle, climber, cornered)[24:, :, :3, 3]
    assert np.ptp(places[:, [0, 2]], axis=0).max() < 1e-3
    assert places[:, 1, 2].max() < 0.35


@both
def test_no_wall_is_passed_and_one_inside_scenery_is_eased_out(kind):
    ground(24)
    add(
        "plane",
        "PASSIVE",
        make={"size": 6},
        location=(12, 0, 0),
        rotation_euler=(0, math.pi / 2, 0),
    )
    slab((0.1, 5, 0), (2, 7, 3))
    pair = dummy(kind, velocity=(50, 0, 0)), dummy(kind, (0, 6, 0))
    api.bake(bpy.context.scene)
    runner, stuck = play(*pair)[..., 0, 3].T
    assert 11.5 < runner.max() < 11.8
    assert -0.4 < stuck[-1] < -0.195


def test_a_floating_one_settles_on_its_feet_at_any_mass_and_speeds_up_in_time():
    ground(30)
    dropped = [dummy("FLOATING", (0, y, 0.4), mass=m) for y, m in ((0, 0.5), (2, 70), (4, 5000))]
    runner = dummy("FLOATING", (0, 6, 0), velocity=(15, 0, 0))
    assert np.abs(baked(*dropped)[-1, :, 2, 3]).max() < 1e-3
    for frame, speed, one_tick in ((4, 7.5, 1.0), (7, 15, 0.01), (20, 15, 0.01)):
        bpy.context.scene.frame_set(frame)
        assert runner["tumble_speed"] == pytest.approx(speed, abs=one_tick)


@both
def test_a_keyed_jump_is_made_once_and_only_within_coyote_time(scene, kind):
    scene.render.fps, scene.frame_end = 60, 110
    slab((-9, -9, -1), (0, 9, 0))
    probe, early, late = (dummy(kind, (-1, y, 0), velocity=(3, 0, 0)) for y in (0, 2, 4))
    jumper = dummy(kind, (-5, 6, 0))
    key(jumper.tumble.character, "jump", {10: 0.8})
    heights = baked(jumper)[:, 0, 2, 3]
    assert heights.max() == pytest.approx(0.8, abs=0.02)
    assert np.abs(heights[[8, -1]]).max() < 1e-3
    while probe["tumble_grounded"]:
        scene.frame_set(scene.frame_current + 1)
    off = scene.frame_current
    key(early.tumble.character, "jump", {off + 7: 1.0})
    key(late.tumble.character, "jump", {off + 10: 1.0})
    rises = np.diff(baked(early, late)[off:, :, 2, 3], axis=0).max(0)
    assert rises[0] > 0.05
    assert rises[1] <= 0


@both
def test_it_follows_a_curve_at_a_keyed_speed_and_faces_where_it_goes(scene, kind):
    ground(72)
    obj = dummy(kind, path=curve([(0, 0), (2, 0), (2, 2)]))
    key(obj.tumble.character, "speed", {12: 0.0, 13: 2.0})
    poses = baked(obj)[:, 0]
    assert np.abs(poses[11, :3, 3]).max() < 1e-3
    assert poses[30, :3, 3] == pytest.approx((1.54, 0, 0), abs=0.05)
    assert -poses[30, :3, 1] == pytest.approx((1, 0, 0), abs=0.01)
    assert poses[-1, :3, 3] == pytest.approx((2, 2, 0), abs=0.01)
    assert -poses[-1, :3, 1] == pytest.approx((0, 1, 0), abs=0.03)
    scene.frame_set(72)
    assert (obj["tumble_distance"], obj["tumble_speed"]) == pytest.approx((4, 0), abs=0.12)


def test_it_walks_to_an_animated_or_a_simulated_target_and_faces_as_told():
    ground(60)
    mark, crate = empty(), weight(5, location=(0, 8, 0.5))
    key(mark, "location", {1: (3, 0, 0), 24: (2, -1, 0)})
    crate.tumble.body.velocity = (4, 0, 0)
    seeker = dummy("KINEMATIC", target=mark, face_travel=False)
    chaser = dummy(
        "FLOATING", (0, 5, 0), target=crate, speed=3, stop_distance=1.5, facing=(-1, 0, 0)
    )
    seeker, chaser, crate = baked(seeker, chaser, crate)[-1]
    assert seeker[:3] == pytest.approx(np.c_[np.eye(3), (2, -1, 0)], abs=1e-3)
    assert crate[0, 3] > 1
    assert math.dist(chaser[:2, 3], crate[:2, 3]) == pytest.approx(1.5, abs=0.02)
    assert -chaser[:3, 1] == pytest.approx((-1, 0, 0), abs=0.01)


@both
def test_it_rides_a_lift_and_pushes_a_prop(kind):
    ground(36)
    key(slab((-1, -1, 0), (1, 1, 0.2)), "location", {6: (0, 0, 0.1), 30: (1, 0, 1.1)})
    crate = weight(10, location=(1.2, 4, 0.5))
    rider, _ = dummy(kind, (0, 0, 0.2)), dummy(kind, (0, 4, 0), velocity=(1, 0, 0))
    rider, crate = baked(rider, crate)[-1, :, :3, 3]
    assert rider == pytest.approx((1, 0, 1.2), abs=0.03)
    assert crate[0] > 2


@pytest.mark.parametrize(("kind", "unit"), [("KINEMATIC", 0.01), ("FLOATING", 1)])
def test_any_origin_scale_turn_and_parent_keeps_its_feet_on_the_ground(scene, kind, unit):
    scene.unit_settings.scale_length, scene.frame_end = unit, 36
    slab(np.array((-9, -9, -1)) / unit, np.array((9, 9, 0)) / unit)
    slab(np.array((1, -9, 0)) / unit, np.array((9, 9, 0.25)) / unit)
    parent = empty(location=(3, 1, 2), rotation_euler=(0.3, 0.2, 1), scale=(2, 2, 2))
    obj = add(body="ACTIVE", location=np.array((4, 2, 1)) / unit, scale=(-0.5, 2, 3), parent=parent)
    obj.rotation_euler = (1.2, 0.4, 0.7)
    bpy.context.view_layer.update()
    shape = Matrix.Diagonal((0.5 / unit, 0.5 / unit, 1.8 / unit, 1)) @ Matrix.Translation(
        (0, 0, 0.5)
    )
    obj.data.transform(obj.matrix_world.inverted() @ shape)
    walking(obj, kind, target=empty(location=(1.8 / unit, 0, 0)))
    api.bake(scene)
    scene.frame_set(36)
    points = skin_points(obj) * unit
    assert points.mean(0) == pytest.approx((1.8, 0, 1.15), abs=0.01)
    assert points[:, 2].min() == pytest.approx(0.25, abs=2e-3)


def test_an_empty_is_of_a_persons_size_and_falls(scene):
    ground(24)
    obj = walking(empty(location=(0, 0, 1)), "KINEMATIC")
    capsule = shot().bodies[0].collider.shape
    assert (capsule.radius, capsule.half_height) == pytest.approx((0.3, 0.59))
    heights = baked_path(obj)[:, 2]
    assert heights[[6, -1]] == pytest.approx((1 - 9.81 / 32, 0), abs=2e-3)


@pytest.mark.parametrize(
    ("kind", "plane"), [("KINEMATIC", "XZ"), ("FLOATING", "XY"), ("FLOATING", "YZ")]
)
def test_a_cut_out_climbs_and_flips_and_is_never_left_edge_on(scene, kind, plane):
    in_2d(plane, 48)
    polygon([1, 9, 9 + 0.25j, 1 + 0.25j]).tumble.body.type = "PASSIVE"
    card = walking(polygon([-0.3, 0.3, 0.3 + 1.8j, -0.3 + 1.8j], depth=0.7), kind)
    right, up, depth = np.eye(3)[{"XZ": [0, 2, 1], "XY": [0, 1, 2], "YZ": [1, 2, 0]}[plane]]
    key(card.tumble.character, "velocity", {30: 2 * right, 31: -right, 32: -right, 33: 0 * right})
    poses = baked(card)[:, 0]
    assert poses[28, :3, :3] == pytest.approx(np.eye(3), abs=0.02)
    assert poses[-1, :3, :3] @ right == pytest.approx(-right, abs=1e-3)
    assert poses[-1, :3, 3] @ np.array([up, depth]).T == pytest.approx((0.25, 0.7), abs=2e-3)


@both
def test_seen_from_above_it_walks_both_ways_and_slides_along_a_wall(scene, kind):
    configure(scene.tumble, dimensions="2D", plane="XY", top_down=True)
    polygon([1 - 9j, 2 - 9j, 2 + 9j, 1 + 9j]).tumble.body.type = "PASSIVE"
    card = walking(polygon([-0.3 - 0.3j, 0.3 - 0.3j, 0.3 + 0.3j, -0.3 + 0.3j]), kind)
    card.tumble.character.velocity = (2, 2, 0)
    end = baked(card)[-1, 0]
    assert end[:3, 3] == pytest.approx((0.69, 1.9, 0), abs=0.06)
    assert end[:3, 0] == pytest.approx((0.707, 0.707, 0), abs=0.01)
