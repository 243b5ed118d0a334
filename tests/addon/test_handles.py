"""A dragged handle takes the real collider, limit or velocity to the mouse."""

import math

import bpy
import numpy as np
import pytest

import vehicle_builder
from overlay_reader import gap, handles, lines, pull, span
from scene_builder import add, configure, floor, joint, ragdoll, shot, shot_body
from tumble.addon import api
from tumble.solver import Capsule


def assert_all_follow(obj, label, change):
    """Each handle ends under the mouse, and a cancel brings it back."""
    count = len(handles(obj, label))
    for index in range(count):
        handle = handles(obj, label)[index]
        goal = handle.place(handle.value + change)
        edit = pull(obj, handle, goal)
        assert handles(obj, label)[index].point == pytest.approx(goal, abs=1e-4)
        edit.cancel()
        assert handles(obj, label)[index].point == pytest.approx(handle.point, abs=1e-5)
    return count


def test_one_side_of_a_box_moves_and_the_other_stays():
    obj = add(location=(1, 0, 0), scale=(2, 1, 1))
    pull(obj, handles(obj, "Collider Size X")[1], (4, 0, 0))
    collider = shot_body(obj).collider

    assert span(lines()["awake"])[:, 0] == pytest.approx((0, 4), abs=1e-5)
    assert (*collider.shape.half, *collider.offset) == pytest.approx(
        (2, 0.5, 0.5, 1, 0, 0), abs=1e-5
    )


@pytest.mark.parametrize("shape", ["BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE", "HULL"])
def test_sizes_follow_on_a_turned_mirrored_and_stretched_object(scene, shape):
    scene.unit_settings.scale_length = 0.5
    obj = add("cone", location=(1, 2, 3), rotation_euler=(1, 0, 2), scale=(-0.5, 0.5, 2))
    configure(obj.tumble.collider, shape=shape, offset=(0.1, 0.2, 0), rotation=(0.3, 0.1, 0.6))

    assert assert_all_follow(obj, "Collider", 0.3) == 6
    assert not obj.tumble.collider.use_size
    assert not obj.tumble.collider.is_property_set("size")


def test_a_capsule_does_not_turn_when_it_is_made_wide():
    obj = add(scale=(1, 3, 1))
    obj.tumble.collider.shape = "CAPSULE"
    pull(obj, handles(obj, "Collider Width")[1], (9, 0, 0))

    assert isinstance(shot_body(obj).collider.shape, Capsule)
    assert span(lines()["awake"])[1] == pytest.approx((1.5, 1.5, 1.5), abs=0.01)


def test_a_floor_is_thickened_downwards():
    ground = floor()
    (handle,) = handles(ground, "Collider Size Z")
    pull(ground, handle, (0, 0, -1))

    assert span(lines()["static"])[:, 2] == pytest.approx((-1, 0), abs=1e-5)


def test_a_side_cannot_pass_the_other():
    obj = add()
    pull(obj, handles(obj, "Collider Size Z")[1], (0, 0, -5))

    assert span(lines()["awake"])[:, 2] == pytest.approx((-0.5, -0.499), abs=1e-5)


def test_a_tyre_is_sized_by_its_radius_and_width():
    _, (wheel, *_) = vehicle_builder.car()
    assert assert_all_follow(wheel, "Wheel", 0.05) == 6

    handle = handles(wheel, "Wheel Radius")[0]
    pull(wheel, handle, handle.place(0.5))
    assert shot_body(wheel).collider.shape.radius == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("kind", "count"), [("HINGE", 2), ("BALL", 6), ("SLIDER", 2), ("WHEEL", 2), ("SIX_DOF", 4)]
)
def test_limits_have_handles_on_their_drawing(scene, kind, count):
    scene.unit_settings.scale_length = 2
    sides = add(location=(-2, 0, 0), scale=(1, 2, 3)), add("cylinder", location=(2, 1, 0))
    pin = joint(kind, *sides, (0, 0, 1), (0.4, 0.2, 1), use_limit=True, use_cone=True)
    configure(pin.tumble.joint, linear_y="LIMITED", angular_x="LIMITED")

    assert all(gap(lines()["limits"], each.point) < 1e-4 for each in handles(pin))
    assert assert_all_follow(pin, "", 0.3) == count


def test_an_ellipse_has_handles_for_both_its_angles():
    pin = joint("BALL", None, add(), (0, 0, 1), (0.4, 0.2, 1), use_cone=True, use_ellipse=True)

    assert all(gap(lines()["limits"], each.point) < 1e-4 for each in handles(pin))
    assert [assert_all_follow(pin, label, 0.3) for label in ("Side", "Cone")] == [2, 2]


def test_a_hinges_limit_reaches_the_solver_and_stops_at_the_other():
    pin = joint("HINGE", None, add(location=(1, 0, 0)), use_limit=True)
    pull(pin, handles(pin, "Upper")[0], (0, 3, 0), view=(0, 0, -1))
    assert shot().joints[0].max_angle == pytest.approx(math.pi / 2, abs=1e-4)

    pull(pin, handles(pin, "Lower")[0], (-1, 2, 0), view=(0, 0, -1))
    assert pin.tumble.joint.lower == pin.tumble.joint.upper


def test_a_bone_has_handles_in_pose_mode_and_edits_are_mirrored():
    rig = ragdoll()
    assert [each.label for each in handles(rig)] == ["Starting Velocity"]

    left = next(bone for bone in rig.pose.bones if "thigh" in bone.name.lower())
    rig.data.bones.active = left.bone
    bpy.ops.object.mode_set(mode="POSE")
    assert assert_all_follow(rig, "", 0.05) == 12

    rig.tumble.ragdoll.use_mirror = True
    handle = handles(rig, "Radius")[0]
    pull(rig, handle, handle.place(0.123))
    assert (
        sum(bone.tumble.collider.radius == pytest.approx(0.123, 1e-4) for bone in rig.pose.bones)
        == 2
    )


def test_the_velocity_moves_across_the_view_or_along_an_axis(scene):
    obj = add(location=(1, 0, 0))
    obj.tumble.body.velocity = (0, 3, 0)
    pull(obj, handles(obj, "Starting")[0], (2, 50, 2), view=(0, 1, 0))
    assert shot_body(obj).body.velocity == pytest.approx((4, 3, 8))

    pull(obj, handles(obj, "Starting")[0], (7, 0, 1), view=(0, 1, 0), axis=2)
    assert obj.tumble.body.velocity[:] == pytest.approx((4, 3, 4))

    api.bake(scene)
    scene.frame_set(5)
    assert handles(obj, "Starting") == []


def test_a_vehicles_handle_is_at_its_arrows_tip():
    chassis, _ = vehicle_builder.car(start_speed=8)
    (handle,) = handles(chassis, "Starting")

    assert handle.point == pytest.approx(lines()["velocities"][0, 1], abs=1e-5)


def test_snapping_suits_the_unit():
    obj = add(location=(1, 0, 0))
    pin = joint("HINGE", None, obj, use_limit=True)

    assert handles(obj, "Collider")[0].snap(1.27) == pytest.approx(1.3)
    assert handles(obj, "Starting")[0].snap(np.array([0.2, 2.7, -1.1])) == pytest.approx((0, 3, -1))
    assert handles(pin, "Upper")[0].snap(math.radians(33)) == pytest.approx(math.radians(35))


def test_handles_can_be_switched_off(scene):
    obj = add()
    scene.tumble.overlay.use_size_gizmos = False
    assert len(handles(obj)) == 1

    scene.tumble.overlay.use_velocity_gizmo = False
    assert handles(obj) == []
