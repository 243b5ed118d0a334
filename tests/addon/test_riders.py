"""Seat Rider poses a figure on a vehicle, which it rides until a crash throws it."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import cockpits
from control_rigs import ik_person
from rider_builder import CUSHION, GRIP, HUB, PEG, SADDLE, motorcycle, pickup, roadster
from rig_builder import humanoid, quadruped, rigify_human, skin_of
from scene_builder import (
    add,
    configure,
    empty,
    key,
    keys_of,
    play,
    ragdoll,
    reload,
    skin_points,
    world,
)
from tumble.addon import api
from vehicle_builder import bike, box, car, make, mesh, road, select

FIGURES = {
    "mannequin": lambda: ragdoll(extremities=True),
    "imported": lambda: humanoid("mixamo", scale=0.01, turn=(math.pi / 2, 0, 0), rolled=True),
    "mirrored": lambda: configure(ragdoll(extremities=True), scale=(-1, 1, 1)),
    "ik": ik_person,
    "rigify": rigify_human,
}


def seat(chassis, *rigs):
    select(chassis, *rigs)
    assert bpy.ops.tumble.seat_rider() == {"FINISHED"}


def seated(chassis, **settings):
    configure(chassis.tumble.vehicle, **settings)
    seat(chassis, rig := ragdoll(extremities=True))
    return rig


def part(rig, role):
    return rig.pose.bones[getattr(rig.tumble.ragdoll.mapping, role)]


def pair(rig, role):
    """(2, 3): the heads of two parts, the one towards +X first."""
    heads = [world(part(rig, f"{role}_{side}"))[:3, 3] for side in "lr"]
    return np.array(sorted(heads, key=lambda head: -head[0]))


def mirrored(place):
    return np.array([place, place]) * [(1, 1, 1), (-1, 1, 1)]


def passive(obj):
    obj.tumble.body.type = "PASSIVE"


def ramp(start, length, height):
    side = [(start, 0), (start - length, height), (start - length, 0)]
    faces = [(0, 1, 2), (5, 4, 3), (0, 3, 4, 1), (1, 4, 5, 2), (2, 5, 3, 0)]
    passive(mesh([(x, y, z) for x in (4, -4) for y, z in side], faces))


def ride(scene, chassis, rig, frames=72):
    """The report, and the (frames, 3) places of the pelvis, head and hand in the chassis."""
    scene.frame_end = frames
    report = api.bake(scene)
    poses = play(chassis, *(part(rig, role) for role in ("pelvis", "head", "hand_l")))
    return report, *(np.linalg.inv(poses[:, :1]) @ poses[:, 1:])[..., :3, 3].swapaxes(0, 1)


@pytest.mark.parametrize(
    "figure",
    [pytest.param(n, marks=[pytest.mark.generates_rigify] * (n == "rigify")) for n in FIGURES],
)
def test_any_figure_takes_the_saddle_the_grips_and_the_pegs(figure):
    chassis, rig = motorcycle(joined=figure == "mannequin"), FIGURES[figure]()
    report = api.seat_rider(rig, chassis)
    hips = pair(rig, "thigh").mean(axis=0)

    assert (report.seat, report.warnings) == ("DRIVER", [])
    assert hips == pytest.approx((0, 0.22, SADDLE + 0.08), abs=0.1)
    assert np.linalg.norm(pair(rig, "hand") - mirrored(GRIP), axis=1).max() < 0.12
    assert np.linalg.norm(pair(rig, "foot") - mirrored(PEG), axis=1).max() < 0.13
    assert (pair(rig, "shin")[:, 1] < hips[1] - 0.2).all()


@pytest.mark.parametrize("joined", [False, True])
def test_the_driver_takes_the_wheel_and_passengers_the_other_seats(joined):
    chassis, rigs = roadster(joined=joined), [ragdoll(extremities=True) for _ in range(5)]
    seat(chassis, *rigs[:4])
    hips = np.array([pair(rig, "thigh").mean(axis=0) for rig in rigs[:4]])
    places = [(-0.38, 0.2), (0.38, 0.2), (0.32, 1.2), (-0.32, 1.2)]

    assert hips[:, :2] == pytest.approx(np.array(places), abs=0.04)
    assert hips[:, 2] == pytest.approx(CUSHION + 0.08, abs=0.03)
    assert np.linalg.norm(pair(rigs[0], "hand") - HUB - mirrored((0.18, 0, 0)), axis=1).max() < 0.1
    assert pair(rigs[0], "foot")[:, 2] == pytest.approx(0.35 + 0.08, abs=0.03)
    with pytest.raises(api.SceneError, match="no free seat"):
        api.seat_rider(rigs[4], chassis)
    assert rigs[4].parent is None


@pytest.mark.parametrize("build", [cockpits.with_its_column, cockpits.yoke])
def test_the_driver_holds_the_steering_wheel_that_turns(build):
    body, *others = cockpits.cabin(build)
    hands = pair(seated(make(body, *(obj for group in others for obj in group))), "hand")

    assert np.linalg.norm(hands - cockpits.HUB - mirrored((0.18, 0, 0)), axis=1).max() < 0.11


def test_a_figure_that_is_lifted_over_a_seat_takes_that_one():
    chassis, rig = roadster(), ragdoll(location=(-0.3, 1.0, 0.6))

    assert api.seat_rider(rig, chassis).seat == "PASSENGER"
    assert pair(rig, "thigh").mean(axis=0)[:2] == pytest.approx((-0.32, 1.2), abs=0.04)


def test_in_a_cab_with_no_interior_the_driver_is_within_it():
    points = skin_points(skin_of(seated(pickup(joined=True))))

    assert (points.min(axis=0) > (-0.85, -2.2, 0.3)).all()
    assert (points.max(axis=0) < (0.85, 0.2, 1.7)).all()


def test_a_figure_that_is_posed_aboard_stays_as_it_is():
    chassis, rig = roadster(), ragdoll(location=(0.1, 0.5, -0.2), rotation=(0, 0, 1))
    for side in "LR":
        bone = configure(rig.pose.bones[f"thigh.{side}"], rotation_mode="XYZ")
        key(bone, "rotation_euler", {1: (-1.5, 0, 0), 9: (-1.2, 0, 0)})
    before, keys = [world(bone) for bone in rig.pose.bones], keys_of(rig)

    assert api.seat_rider(rig, chassis).seat == "OWN"
    assert np.allclose([world(bone) for bone in rig.pose.bones], before, atol=1e-5)
    assert (keys_of(rig), rig.parent) == (keys, chassis)


def test_a_creature_rides_only_where_it_is_put():
    chassis, rig = pickup(), configure(quadruped(), location=(5, 0, 0))
    with pytest.raises(api.SceneError, match="no humanoid"):
        api.seat_rider(rig, chassis)
    rig.location = (0, 1.2, 0.75)

    assert api.seat_rider(rig, chassis).seat == "OWN"


def test_a_moved_vehicle_takes_its_rider_and_a_skin_that_was_apart_along():
    chassis, rig = motorcycle(), humanoid()
    skin = configure(skin_of(rig), parent=None)
    seat(chassis, skin)
    before = skin_points(skin)
    move = Matrix.Translation((3, 4, 0)) @ Matrix.Rotation(1, 4, "Z")
    chassis.matrix_world = move @ chassis.matrix_world
    bpy.context.view_layer.update()

    assert before[:, 2].min() > 0.2
    assert np.allclose(skin_points(skin), before @ np.array(move)[:3, :3].T + (3, 4, 0), atol=1e-4)
    api.unseat_rider(rig)
    assert skin.parent is None


def test_unseating_gives_everything_back_after_a_bake_and_a_save(scene, tmp_path):
    rig = configure(ragdoll(location=(4, 1, 0)), parent=empty(rotation_euler=(0, 0, 1)))
    key(rig, "location", {1: (4, 1, 0), 9: (5, 1, 0)})
    key(rig.pose.bones["head"], "rotation_quaternion", {1: (1, 0.3, 0, 0), 9: (1, 0, 0, 0)})
    rig.pose.bones["shin.L"].rotation_quaternion = (1, 0.2, 0, 0)
    configure(rig.tumble.ragdoll, follow=0.3, velocity=(1, 2, 3))
    scene.frame_end = 9
    before, keys, name = play(*rig.pose.bones), keys_of(rig), rig.name
    stored = set(rig.tumble.ragdoll.keys())
    assert "set aside" in api.seat_rider(rig, motorcycle()).warnings[0]
    assert api.seat_rider(rig, configure(car()[0], location=(9, 0, 0.67))).seat == "DRIVER"
    api.bake(scene)
    with pytest.raises(api.SceneError, match="Clear the bake"):
        api.unseat_rider(rig)
    reload(tmp_path)
    api.clear_bake(bpy.context.scene)
    select(rig := bpy.data.objects[name])
    assert bpy.ops.tumble.unseat_rider() == {"FINISHED"}

    assert np.allclose(play(*rig.pose.bones), before, atol=1e-6)
    assert (keys_of(rig), set(rig.tumble.ragdoll.keys())) == (keys, stored)
    assert tuple(rig.tumble.ragdoll.velocity) == (1, 2, 3)
    assert not bpy.ops.tumble.unseat_rider.poll()


@pytest.mark.parametrize("vehicle", [motorcycle, roadster])
def test_it_sways_through_hard_driving_and_leaves_the_run_as_it_was(scene, vehicle):
    chassis, scene.frame_end = vehicle(), 72
    road()
    chassis.tumble.vehicle.start_speed = 18
    key(chassis.tumble.vehicle, "steering", {8: 0, 12: 1, 26: 1, 30: -1, 44: -1, 48: 0})
    key(chassis.tumble.vehicle, "brake", {54: 0, 55: 1})
    api.bake(scene)
    alone = play(chassis)
    report, pelvis, head, hand = ride(scene, chassis, seated(chassis))
    sway = head - head[0]

    assert (report.releases, report.warnings) == ([], [])
    assert np.allclose(play(chassis), alone, atol=1e-3)
    assert np.abs(pelvis - pelvis[0]).max() < 0.002
    assert np.abs(hand - hand[0]).max() < 0.02
    assert np.abs(sway[:7]).max() < 0.03, "it starts with the vehicle's speed"
    assert 0.04 < np.ptp(sway[:, 0]) < 0.3
    assert -0.2 < sway[55:, 1].min() < -0.04


@pytest.mark.parametrize("vehicle", [motorcycle, roadster])
def test_two_riders_stay_on_over_bumps_and_a_jump(scene, vehicle):
    chassis = vehicle()
    road()
    for bump in (-3, -6):
        ramp(bump, 0.5, 0.1)
    ramp(-16, 8, 0.9)
    driver, _ = seated(chassis, start_speed=15), seated(chassis)
    report, pelvis, *_ = ride(scene, chassis, driver, 84)

    assert np.ptp(play(chassis)[:, 0, 2, 3]) > 0.9
    assert report.releases == []
    assert np.abs(pelvis - pelvis[0]).max() < 0.002


@pytest.mark.parametrize("vehicle", [motorcycle, roadster, lambda: car()[0], lambda: bike()[0]])
def test_a_crash_throws_it_over_the_wall(scene, vehicle):
    chassis = vehicle()
    road()
    passive(box((30, 0.5, 0.7), (0, -8, 0.35)))
    rig = seated(chassis, start_speed=12)
    report, *_ = ride(scene, chassis, rig)
    path = play(part(rig, "pelvis"))[:, 0, :3, 3]

    assert [each.object for each in report.releases] == [rig.name]
    assert path[-1, 1] < -10
    assert 0.03 < path[-1, 2] < 0.5
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() * 24 < 13


@pytest.mark.parametrize(("speed", "is_released"), [(2, True), (12, False)])
def test_a_tap_does_not_throw_it_and_nor_does_anything_if_it_is_belted(scene, speed, is_released):
    chassis = roadster()
    road()
    passive(box((30, 0.5, 0.7), (0, -3.5, 0.35)))
    rig = seated(chassis, start_speed=speed)
    rig.tumble.ragdoll.release_on_hit = is_released
    report, pelvis, head, _ = ride(scene, chassis, rig, 36)

    assert report.releases == []
    assert np.abs(pelvis - pelvis[0]).max() < 0.002
    assert (head - head[0])[:, 1].min() < -0.03


def test_once_it_is_clear_it_lands_on_the_vehicle(scene):
    chassis = roadster()
    road()
    passive(box((30, 0.5, 5), (0, -8, 2.5)))
    rig = seated(chassis, start_speed=12)
    ride(scene, chassis, rig, 36)

    assert play(part(rig, "pelvis"))[-1, 0, 2, 3] > 0.85


@pytest.mark.parametrize("mishap", ["fall", "beam"])
def test_a_fall_or_a_low_beam_takes_it_off_a_motorcycle(scene, mishap):
    chassis = motorcycle()
    road()
    if mishap == "fall":
        key(chassis.tumble.vehicle, "steering", {1: 0, 10: 0.5})
        key(chassis.tumble.vehicle, "balance", {15: 1, 16: 0})
    else:
        passive(box((30, 0.2, 0.2), (0, -6, 1.45)))
    report, pelvis, *_ = ride(scene, chassis, seated(chassis, start_speed=7))

    assert len(report.releases) == 1
    assert np.linalg.norm(pelvis[-1] - pelvis[0]) > 0.4


def test_it_rides_alike_in_centimetres_and_after_a_pre_roll(scene):
    chassis = motorcycle()
    rig = ragdoll(extremities=True)
    api.remove_vehicle(chassis)
    parts = [obj for obj in scene.objects if obj.type == "MESH" and not obj.parent]
    for obj in (*parts, rig, road()):
        configure(obj, location=obj.location * 100, scale=(100,) * 3)
    configure(scene.unit_settings, scale_length=0.01)
    scene.tumble.output.pre_roll = 0.5
    api.make_vehicle(chassis, parts)
    configure(chassis.tumble.vehicle, start_speed=1500)
    seat(chassis, rig)
    assert np.linalg.norm(pair(rig, "hand") / 100 - mirrored(GRIP), axis=1).max() < 0.12
    report, _, head, _ = ride(scene, chassis, rig, 24)

    assert report.releases == []
    assert np.abs(head - head[0]).max() < 0.05


def test_a_rider_that_is_left_alone_plays_its_bake_and_is_not_thrown_again(scene):
    chassis = motorcycle()
    road()
    passive(box((30, 0.5, 0.7), (0, -8, 0.35)))
    assert ride(scene, chassis, seated(chassis, start_speed=12), 48)[0].releases
    select(add(location=(0, -14, 0.5)))
    scene.tumble.output.use_selected = True

    assert api.bake(scene).releases == []
