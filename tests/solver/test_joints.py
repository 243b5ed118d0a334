"""Each joint against closed forms."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from staging import (
    G,
    X,
    Y,
    Z,
    add_ball,
    add_box,
    energy,
    period,
    rotate,
    trace,
    weightless,
)
from tumble.solver import (
    BallJoint3,
    Body3,
    Box3,
    Collider3,
    DistanceJoint3,
    DofMode,
    HingeJoint3,
    JointDesc,
    JointType,
    PrismaticJoint3,
    SixDofJoint3,
    Sphere,
    SpringJoint3,
    WheelJoint3,
    World3,
)

LOCKED, LIMITED, FREE = DofMode


def pendulum(kind, angle, **settings):
    world, at = World3(), np.array([math.sin(angle), 0, -math.cos(angle)])
    bob = add_ball(world, at, radius=0.02)
    anchor = (0, 0, 0) if kind is DistanceJoint3 else -at
    return world, bob, world.add_joint(kind(None, bob, anchor_b=anchor, **settings))


@pytest.mark.parametrize("angle", [0.1, 1.5])
def test_a_pendulum_keeps_its_period_and_its_height(angle):
    world, bobs, at = World3(), [], np.array([math.sin(angle), 0, -math.cos(angle)])
    kinds = [
        (BallJoint3, {}),
        (HingeJoint3, {}),
        (DistanceJoint3, {}),
        (DistanceJoint3, {"max": 1}),
    ]
    for place, (kind, settings) in enumerate(kinds):
        bobs.append(add_ball(world, at + place * Y, radius=0.02))
        anchor = (0, 0, 0) if kind is DistanceJoint3 else -at
        world.add_joint(kind(None, bobs[-1], place * Y, anchor, **settings))
    paths = trace(world, 4.9, lambda: [bob.position - place * Y for place, bob in enumerate(bobs)])
    mean, other = 1.0, math.cos(angle / 2)
    for _ in range(5):  # The arithmetic-geometric mean gives the period at any amplitude.
        mean, other = (mean + other) / 2, math.sqrt(mean * other)
    for path in paths.swapaxes(0, 1):
        assert period(path[:, 0]) == pytest.approx(math.tau / math.sqrt(G) / mean, rel=0.003)
        assert 1 + path[-150:, 2].max() == pytest.approx(1 - math.cos(angle), rel=0.015)
        assert np.abs(np.linalg.norm(path, axis=1) - 1).max() < 1e-4


def test_a_hinge_turns_right_handed_and_stops_at_its_limits():
    for spin, limit in ((9, 0.7), (-9, -0.2)):
        world = weightless()
        door = add_box(
            world, (0.5, 0, 0), (0.5, 0.02, 1), velocity=0.5 * spin * Y, angular_velocity=spin * Z
        )
        hinge = world.add_joint(
            HingeJoint3(None, door, anchor_b=-0.5 * X, axis_a=Z, min_angle=-0.2, max_angle=0.7)
        )
        angles = trace(world, 0.5, lambda hinge=hinge: hinge.angle)
        assert angles[np.abs(angles).argmax()] == pytest.approx(limit, abs=1e-3)
        assert math.atan2(door.position[1], door.position[0]) == pytest.approx(angles[-1], abs=1e-4)


def test_hinge_limits_may_span_several_turns():
    world = weightless()
    wheel = add_ball(world, (0, 0, 0), angular_velocity=20 * Y)
    hinge = world.add_joint(HingeJoint3(None, wheel, min_angle=0, max_angle=10))
    world.step(0.6)
    assert hinge.total_angle == pytest.approx(10, abs=0.02)
    assert hinge.angle == pytest.approx(10 - 4 * math.pi, abs=0.02)


def test_a_ball_joint_keeps_to_its_cone_and_twist():
    world = World3()
    limb = add_box(world, 0.5 * Y, (0.1, 0.5, 0.1), angular_velocity=(3, 20, 6))
    joint = world.add_joint(
        BallJoint3(None, limb, anchor_b=-0.5 * Y, cone_angle=0.6, min_twist=-0.1, max_twist=0.3)
    )
    swing, twist, axis = trace(world, 1.5, lambda: (*joint.angles, rotate(limb.rotation, Y)[1])).T
    assert swing.max() == pytest.approx(0.6, abs=0.005)
    assert_allclose(np.cos(swing), axis, atol=1e-9)
    assert twist.max() == pytest.approx(0.3, abs=0.005)
    assert twist.min() > -0.105


@pytest.mark.parametrize(("cone", "side"), [(1.2, 0.3), (0.3, 1.0)])
def test_a_limb_slides_round_an_elliptical_cone(cone, side):
    world, across = weightless(), np.array([0.6, 0, 0.8])
    limb = add_ball(world, (0, 0, 0))
    limits = {"cone_angle": cone, "side_angle": side, "side_axis": across + 0.5 * Y}
    world.add_joint(BallJoint3(None, limb, bearing_friction=0, **limits))
    limb.angular_velocity = (1.0, 0, 0.1)
    axes = trace(world, 4, lambda: rotate(limb.rotation, Y))
    flat = axes @ np.array([across, np.cross(across, Y)]).T
    swing = flat * (np.arccos(axes[:, 1]) / (np.linalg.norm(flat, axis=1) + 1e-30))[:, None]
    reach = np.linalg.norm(swing / (side, cone), axis=1)
    assert reach.max() == pytest.approx(1, abs=0.01)
    assert np.abs(swing).max() > 0.8 * max(cone, side)  # It slid along the wall to the far tip.


def test_a_pose_outside_a_limit_is_eased_in_or_tolerated():
    for tolerate, end in ((False, 0.5), (True, 0.0)):
        world = weightless()
        flap = add_box(world, (0, 0, 0))
        hinge = world.add_joint(
            HingeJoint3(None, flap, min_angle=0.5, max_angle=1, tolerate_start=tolerate)
        )
        world.step(0.3)
        assert hinge.angle == pytest.approx(end, abs=0.005)
        assert energy(world) < 1e-9


def test_a_motor_accelerates_with_its_torque_and_then_holds_its_speed():
    world = weightless()
    wheel = add_ball(world, (0, 0, 0), radius=1, mass=5)
    hinge = world.add_joint(HingeJoint3(None, wheel, motor_speed=3, max_motor_torque=4))
    world.step(1)
    assert wheel.angular_velocity[1] == pytest.approx(2, rel=1e-3)
    world.step(1)
    assert wheel.angular_velocity[1] == pytest.approx(3, rel=1e-4)
    hinge.motor_speed = -1
    world.step(2.5)
    assert wheel.angular_velocity[1] == pytest.approx(-1, rel=1e-4)


@pytest.mark.parametrize("share", [0.9, 1.1])
def test_a_motor_lifts_only_what_its_force_can(share):
    world = World3()
    lift = add_box(world, (0, 0, 0), mass=100)
    world.add_joint(
        PrismaticJoint3(None, lift, axis=Z, motor_speed=0.5, max_motor_force=share * 100 * G)
    )
    world.step(1)
    assert lift.velocity[2] == pytest.approx(min((share - 1) * G, 0.5), rel=1e-3)


@pytest.mark.parametrize("torque", [20, 1e4, math.inf])
def test_a_servo_reaches_its_target_under_load_without_overshoot(torque):
    world = World3()
    arm = add_box(world, 0.5 * X, (0.5, 0.05, 0.05))
    hinge = world.add_joint(
        HingeJoint3(None, arm, anchor_b=-0.5 * X, motor_target=1.0, max_motor_torque=torque)
    )
    angles = trace(world, 1, lambda: hinge.angle)
    assert angles[-1] == pytest.approx(1, abs=1e-3)
    assert angles.max() < 1.02


def test_a_slow_servo_keeps_to_its_speed_and_stays_awake():
    world = weightless()
    ram = add_box(world, (0, 0, 0))
    slider = world.add_joint(
        PrismaticJoint3(None, ram, motor_target=1, motor_speed=0.002, max_motor_force=100)
    )
    world.step(2)
    assert slider.translation == pytest.approx(0.004, rel=0.01)


def test_joint_friction_stops_a_wheel_on_time():
    world = weightless()
    wheel = add_ball(world, (0, 0, 0), radius=1, mass=5, angular_velocity=3 * Y)
    hinge = world.add_joint(HingeJoint3(None, wheel, friction=4))
    world.step(2)
    assert hinge.total_angle == pytest.approx(3**2 / (2 * 2), rel=0.01)


def test_bearing_friction_follows_the_load_and_limits_that_are_not_reached_bring_none():
    for settings, friction in (
        ({}, 0),
        ({"max_angle": 99}, 0),
        ({"bearing_friction": 0.05}, 0.05),
    ):
        world = World3()
        wheel = add_ball(world, (0, 0, 0), radius=1, mass=5, angular_velocity=9 * Y)
        world.add_joint(HingeJoint3(None, wheel, **settings))
        world.step(1)
        assert 9 - wheel.angular_velocity[1] == pytest.approx(
            friction * 5 * G / 2, rel=0.01, abs=1e-9
        )


def test_a_slider_runs_down_its_axis_to_its_limit():
    world, axis = World3(), np.array([0.8, 0, -0.6])
    cart = add_box(world, (0, 0, 0), angular_velocity=(1, 2, 3))
    slider = world.add_joint(PrismaticJoint3(None, cart, axis=axis, min=0, max=2))
    world.step(0.5)
    assert_allclose(cart.velocity, 0.6 * G * 0.5 * axis, atol=1e-3)
    world.step(1)
    assert slider.translation == pytest.approx(2, abs=1e-4)
    assert_allclose(cart.rotation, (1, 0, 0, 0), atol=1e-4)


@pytest.mark.parametrize("ratio", [0.0, 0.1])
@pytest.mark.parametrize("hertz", [1, 6])
@pytest.mark.parametrize("kind", ["spring", "slider", "wheel", "six"])
def test_a_springs_frequency_and_damping(kind, hertz, ratio):
    world, rate, mass = weightless(), math.tau * hertz, 3
    bob = add_ball(world, (0, 0, 0.1), mass=mass)
    stiffness, damping = mass * rate**2, 2 * mass * ratio * rate
    joint = {
        "spring": SpringJoint3(None, bob, -Z, rest_length=1, stiffness=stiffness, damping=damping),
        "slider": PrismaticJoint3(None, bob, axis=Z, stiffness=stiffness, damping=damping),
        "wheel": WheelJoint3(None, bob, frequency=hertz, damping_ratio=ratio),
        "six": SixDofJoint3(
            None, bob, dof=[FREE] * 3, stiffness=[stiffness] * 3, damping=[damping] * 3
        ),
    }[kind]
    world.add_joint(joint)
    heights = trace(world, 2.3 / hertz, lambda: bob.position[2], rate=120)
    assert period(heights, 120) == pytest.approx(1 / hertz / math.sqrt(1 - ratio**2), rel=0.015)
    peak = heights[round(1.7 * 120 / hertz) :].max()
    assert peak == pytest.approx(0.1 * math.exp(-2 * math.tau * ratio), rel=0.04)


def test_a_spring_sags_by_weight_over_stiffness():
    world = World3()
    bob = add_ball(world, -Z, mass=2)
    spring = world.add_joint(SpringJoint3(None, bob, stiffness=100, damping=25))
    world.step(2)
    assert spring.distance == pytest.approx(1 + 2 * G / 100, abs=1e-3)
    assert spring.force == pytest.approx(2 * G, rel=0.01)


def test_a_rope_is_slack_until_it_is_taut():
    world = World3()
    bob = add_ball(world, -0.5 * Z)
    rope = world.add_joint(DistanceJoint3(None, bob, max=2))
    world.step(0.5)
    assert rope.distance == pytest.approx(0.5 + G / 8)
    assert trace(world, 0.5, lambda: rope.distance).max() == pytest.approx(2, abs=1e-4)


def test_six_degrees_are_each_locked_limited_or_free():
    world = weightless()
    body = add_ball(world, (0, 0, 0), velocity=(1, 1, 1), angular_velocity=(1, 1, 1))
    joint = world.add_joint(
        SixDofJoint3(
            None,
            body,
            dof=[FREE, LIMITED, LOCKED, LOCKED, LIMITED],
            lower=[0, -1, 0, 0, -1],
            upper=[0, 0.25, 0, 0, 0.5],
        )
    )
    world.step(1)
    assert_allclose(joint.coordinates, (1, 0.25, 0, 0, 0.5, 0), atol=2e-3)


def test_a_joint_can_be_switched_off_and_on():
    world, bob, joint = pendulum(BallJoint3, 0)
    world.step(1)
    assert bob.asleep
    joint.enabled = False
    world.step(0.3)
    assert joint.distance == pytest.approx(G * 0.3**2 / 2, abs=1e-5)
    joint.enabled = True
    world.step(0.2)
    assert joint.distance < 1e-4


def test_joined_bodies_collide_only_if_asked():
    for collide, travel in ((False, 0), (True, 1)):
        world = World3()
        base, box = add_box(world, (0, 0, 0), mass=0), add_box(world, (0, 0, 2))
        slider = world.add_joint(PrismaticJoint3(base, box, axis=Z, min=0, collide=collide))
        world.step(1)
        assert slider.translation == pytest.approx(travel, abs=1e-3)


@pytest.mark.parametrize(
    ("description", "reading", "expected"),
    [
        ({"type": JointType.HINGE, "axis": Z, "lower": -0.1, "upper": math.sin(0.2)}, "angle", 0.4),
        ({"type": JointType.SLIDER, "axis": X, "lower": 0, "upper": 0.3}, "translation", 0.3),
        (
            {"type": JointType.CONE_TWIST, "axis": Z, "swing_cos": 1, "twist_sin": math.sin(0.1)},
            "angle",
            0.2,
        ),
        ({"type": JointType.DISTANCE, "length": 0.5, "anchor_a": -0.5 * X}, "distance", 0.5),
        (
            {
                "type": JointType.SIX_DOF,
                "dof": [LOCKED] * 5 + [LIMITED],
                "dof_upper": [0] * 5 + [math.sin(0.3)],
            },
            "angle",
            0.6,
        ),
        ({"type": JointType.FIXED}, "angle", 0),
        ({"type": JointType.BALL, "axis": Z}, "angle", 1),
        ({"type": JointType.WHEEL, "axis": X, "axle": Z, "upper": 0.2}, "translation", 0.2),
        ({"type": JointType.SPRING, "length": 0, "stiffness": 1}, "distance", math.sin(1)),
    ],
)
def test_a_description_uses_sines_of_half_angles(description, reading, expected):
    world = weightless()
    body = add_ball(world, (0, 0, 0), velocity=X, angular_velocity=Z)
    joint = world.add_joint(JointDesc(body_b=body, **description))
    world.step(1)
    assert getattr(joint, reading) == pytest.approx(expected, abs=3e-3)


def test_a_descriptions_cone_is_a_cosine():
    world = weightless()
    body = add_ball(world, (0, 0, 0), angular_velocity=X)
    joint = world.add_joint(
        JointDesc(JointType.CONE_TWIST, None, body, axis=Z, swing_cos=math.cos(0.5))
    )
    world.step(1)
    assert joint.angles[0] == pytest.approx(0.5, abs=3e-3)


@pytest.mark.parametrize("plane", ["XZ", None])
@pytest.mark.parametrize("tilt", [4e-8, 1e-6, 1e-4])
def test_an_axis_a_trace_off_the_free_one_does_not_drag(plane, tilt):
    world = World3(plane=plane)
    flat = Body3(lock_linear=(False, True, False), lock_angular=(True, False, True))
    arm = world.add(Collider3(Box3((1, 0.05, 0.1))), flat, position=(1, 0, 0))
    motor = {"motor_speed": 1, "max_motor_torque": 23000}
    axes = {"axis_a": (0, 1, 0), "axis_b": (0, 1, tilt)}
    hinge = world.add_joint(HingeJoint3(None, arm, (0, 0, 0), (-1, 0, 0), **axes, **motor))
    world.step(0.25)
    assert hinge.angle == pytest.approx(0.25, rel=0.01)
    assert hinge.force < 2 * 9.81 * arm.mass


def test_a_rod_whose_ends_are_apart_only_by_rounding_is_a_pivot():
    world = World3()
    bob = world.add(Collider3(Sphere(0.1)), Body3(1), position=(0.1 + 0.2, 0, 0))
    world.add_joint(DistanceJoint3(None, bob, (0, 0, 0), (-0.3, 0, 0)))
    for _ in range(20):
        world.step(0.1)
        assert np.linalg.norm(bob.velocity) < 1.01 * math.sqrt(2 * G * 0.3)


@pytest.mark.parametrize("stiffness", [1e5, 1e8])
def test_a_spring_too_stiff_for_any_step_holds_a_light_body_on_a_long_lever(stiffness):
    world = World3()
    chip = world.add(Collider3(Box3((0.1, 0.05, 0.005))), Body3(0.006, velocity=(1, 2, 3)))
    world.add_joint(SpringJoint3(None, chip, (1, 0, 0.5), (1, 0, 0.5), stiffness=stiffness))
    start = energy(world)
    for _ in range(40):
        world.step(0.05)
        assert energy(world) < start + 0.006
        assert np.linalg.norm(chip.position - (1, 0, 0.5)) == pytest.approx(1.118, abs=0.01)
