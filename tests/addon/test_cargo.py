"""A crate that is dropped in a bed lands on its floor, and rides along."""

import bpy
import numpy as np
import pytest

from rider_builder import BED, pickup
from scene_builder import configure, joint, key, play, shot_body
from tumble.addon import api
from tumble.solver import Compound3
from vehicle_builder import box, car, make, model, road, select


def crate(size, place):
    obj = box((size,) * 3, place, "Crate")
    configure(obj.tumble.body, type="ACTIVE", use_density=False, mass=30)
    return obj


def ride(scene, chassis, load):
    """Where the load ends, with the vehicle put back; and how far that has gone."""
    scene.frame_end = 72
    road()
    api.bake(scene)
    poses = play(chassis, load)
    place = poses[0, 0] @ np.linalg.inv(poses[-1, 0]) @ poses[-1, 1, :, 3]
    return place[:3], np.linalg.norm(poses[-1, 0, :3, 3] - poses[0, 0, :3, 3])


@pytest.mark.parametrize("joined", [False, True])
@pytest.mark.parametrize("place", [(0, 1.2), (0.4, 0.53)], ids=["between arches", "in a corner"])
def test_a_dropped_crate_lands_in_the_bed_and_rides_along(scene, joined, place):
    chassis = pickup(joined=joined)
    key(chassis.tumble.vehicle, "throttle", {20: 0, 24: 0.7})
    end, gone = ride(scene, chassis, crate(0.6, (*place, 2)))

    assert end == pytest.approx((*place, BED + 0.3), abs=0.02)
    assert gone > 4


def test_without_the_setting_as_in_an_older_file_the_hull_fills_the_bed(scene):
    chassis = pickup(joined=True)
    chassis.tumble.vehicle.property_unset("use_cargo")
    api.make_vehicle(chassis)

    assert ride(scene, chassis, crate(0.6, (0, 1.2, 2)))[0][2] > BED + 0.8


def test_the_tailgate_holds_a_load_in(scene):
    chassis, load = pickup(joined=True), crate(0.6, (0, 1.2, BED + 0.3))
    load.tumble.collider.friction, chassis.tumble.vehicle.throttle = 0, 0.7

    assert ride(scene, chassis, load)[0] == pytest.approx((0, 1.8, BED + 0.3), abs=0.02)


def test_a_turned_and_mirrored_pickup_has_its_bed_too(scene):
    chassis = pickup(joined=True)
    chassis.rotation_euler.z, chassis.scale.x = np.pi / 2, -1
    end, _ = ride(scene, chassis, crate(0.6, (-1.2, 0, 2)))

    assert end == pytest.approx((-1.2, 0, BED + 0.3), abs=0.02)


def test_a_floor_and_a_tailgate_that_lie_within_the_rest_are_made_solid(scene):
    cab, wheels = model(size=(1.6, 1.5, 1.2))
    cab.location.y = -1.2
    sides = [box((0.1, 2.5, 0.8), (x, 0.8, 0.72)) for x in (0.75, -0.75)]
    select(cab, *sides)
    bpy.ops.object.join()
    floor, tailgate = box((1.4, 2.4, 0.1), (0, 0.75, 0.55)), box((1.4, 0.1, 0.5), (0, 2, 0.8))
    chassis = make(cab, floor, tailgate, *wheels)

    assert {floor.tumble.body.type, tailgate.tumble.body.type} == {"PART"}
    assert ride(scene, chassis, crate(0.6, (0, 1, 2)))[0] == pytest.approx((0, 1, 0.9), abs=0.02)


@pytest.mark.parametrize("has_bed", [True, False])
def test_a_load_starts_at_the_vehicle_s_speed(scene, has_bed):
    chassis, top = (pickup(joined=True), BED) if has_bed else (car()[0], 1.02)
    chassis.tumble.vehicle.start_speed = 10
    beside, hung = crate(0.5, (2, 0, 0.25)), crate(0.2, (0, -1.8, 2.2))
    joint("BALL", None, hung, (0, -1.8, 3))
    assert not np.any([shot_body(obj).body.velocity for obj in (beside, hung)])

    end, gone = ride(scene, chassis, crate(0.6, (0, 1.2, top + 0.3)))
    assert end == pytest.approx((0, 1.2, top + 0.3), abs=0.02)
    assert gone > 25


def test_a_car_with_no_bed_and_a_shape_chosen_by_hand_stay_whole():
    chosen = pickup(joined=True)
    chosen.tumble.collider.shape = "HULL"

    for chassis in (chosen, car()[0]):
        assert not isinstance(shot_body(chassis).collider.shape, Compound3)
