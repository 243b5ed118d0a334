"""Gears, racks, pulleys, paths and conveyors."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from staging import G, X, Y, Z, rotate, trace, turn
from tumble.solver import (
    Body2,
    Body3,
    Box2,
    Box3,
    Character3,
    Circle,
    Collider2,
    Collider3,
    Cylinder,
    GearJoint2,
    GearJoint3,
    HingeJoint3,
    KinematicWalk,
    PathJoint2,
    PathJoint3,
    PhysicsError,
    PrismaticJoint3,
    PulleyJoint3,
    RackJoint3,
    RevoluteJoint2,
    Settings3,
    Shot,
    ShotBody,
    Sphere,
    Track,
    World2,
    World3,
    load_shot,
    save_shot,
    simulate,
)

WEIGHTLESS = Settings3((0, 0, 0))
UNTURNED = (1, 0, 0, 0)


def wheel(world, at, rotation=UNTURNED, mass=2.0, frame=None, **hinge):
    """A disc of radius 0.1 on a hinge about its own Y."""
    body = world.add(Collider3(Cylinder(0.1, 0.01)), Body3(mass), position=at, rotation=rotation)
    return body, world.add_joint(HingeJoint3(frame, body, at, bearing_friction=0, **hinge))


def ring(radius, count=96):
    """Upright, from its lowest point."""
    angles = np.linspace(0, math.tau, count, endpoint=False)[:, None]
    return radius * (np.sin(angles) * X - np.cos(angles) * Z)


@pytest.mark.parametrize(
    ("at", "rotation", "ratio", "speed"),
    [
        (0.3 * X, UNTURNED, 0.5, 30),
        (0.3 * X, UNTURNED, -7 / 3, 600),
        (0.1 * Y, UNTURNED, 12, 30),
        (0.3 * X + 0.3 * Y, turn(Z, math.pi / 2), 1.5, 30),
        (0.4 * Y, turn(Z, math.pi / 2), 2, 30),
    ],
    ids=["spur", "belt", "one axle", "bevel", "worm"],
)
def test_gears_are_exact_over_a_hundred_turns(at, rotation, ratio, speed):
    world = World3()
    a, _ = wheel(world, 0 * X, motor_speed=speed, max_motor_torque=50)
    b, _ = wheel(world, at, rotation, mass=9, friction=0.5)
    world.add_joint(GearJoint3(a, b, ratio=ratio))
    angles = np.zeros(2)
    while angles[0] < 100 * math.tau:
        world.step(1 / 120)
        for number, (body, start) in enumerate([(a, UNTURNED), (b, rotation)]):
            mark = rotate(body.rotation, Z)
            angle = math.atan2(mark @ rotate(start, X), mark[2])
            expected = angles[number] + body.angular_velocity @ rotate(start, Y) / 120
            angles[number] = expected + math.remainder(angle - expected, math.tau)
    assert angles[1] == pytest.approx(-ratio * angles[0], abs=2e-3)


def test_a_gear_passes_torque_on_by_its_ratio():
    world = World3(settings=WEIGHTLESS)
    (a, _), (b, _) = wheel(world, 0 * X), wheel(world, 0.3 * X, mass=5)
    world.add_joint(GearJoint3(a, b, ratio=3))
    a.add_torque(0.2 * Y)
    world.step(1)
    inertia = 0.5 * 0.1**2 * (2 + 5 * 3**2)
    assert a.angular_velocity[1] == pytest.approx(0.2 / inertia, rel=1e-3)
    assert b.angular_velocity[1] == pytest.approx(-0.6 / inertia, rel=1e-3)


def test_gears_on_a_tumbling_frame_mesh_against_that_and_keep_its_momentum():
    world = World3(settings=WEIGHTLESS)
    frame = world.add(Collider3(Box3((0.3, 0.02, 0.1))), Body3(5, angular_velocity=(1, 2, 0.5)))
    a, first = wheel(world, -0.2 * X, frame=frame, motor_speed=10, max_motor_torque=1)
    b, second = wheel(world, 0.2 * X, frame=frame)
    world.add_joint(GearJoint3(a, b, ratio=2))

    def momentum():
        return sum(
            each.inertia @ each.angular_velocity
            + each.mass * np.cross(each.center_of_mass, each.velocity)
            for each in (frame, a, b)
        )

    before = momentum()
    world.step(5)
    assert first.total_angle > 45
    assert second.total_angle == pytest.approx(-2 * first.total_angle, abs=2e-3)
    assert_allclose(momentum(), before, atol=0.02 * np.linalg.norm(before))


def test_a_gears_ratio_can_be_keyed_and_it_can_be_a_clutch(tmp_path):
    disc, frames = Collider3(Cylinder(0.1, 0.01)), np.arange(73)
    bodies = [ShotBody(name, disc, Body3(1), position=x * X) for name, x in (("a", 0), ("b", 0.3))]
    joints = [
        HingeJoint3(None, 0, motor_speed=2, max_motor_torque=100),
        HingeJoint3(None, 1, 0.3 * X, bearing_friction=0),
        GearJoint3(0, 1),
    ]
    tracks = [
        Track("joint", 2, "enabled", frames >= 24),
        Track("joint", 2, "ratio", 1.0 + (frames >= 48)),
    ]
    save_shot(Shot(bodies, joints, frame_count=73, tracks=tracks), tmp_path / "gears.tumble")
    turns = simulate(load_shot(tmp_path / "gears.tumble")).rotations[:, 1]
    speeds = 24 * np.diff(np.unwrap(2 * np.arctan2(turns[:, 2], turns[:, 0])))
    assert_allclose(speeds[:23], 0, atol=1e-6)
    assert_allclose(speeds[25:47], -2, rtol=1e-3)
    assert_allclose(speeds[49:], -4, rtol=1e-3)


@pytest.mark.parametrize("axis", [X, Y], ids=["rack", "screw"])
def test_a_rack_travels_exactly_with_its_pinion(axis):
    world = World3()
    pinion, hinge = wheel(world, 0 * X, motor_speed=25, max_motor_torque=100)
    rack = world.add(Collider3(Box3((0.5, 0.02, 0.02))), Body3(3), position=-0.15 * Z)
    slider = world.add_joint(PrismaticJoint3(None, rack, -0.15 * Z, axis=axis, friction=20))
    world.add_joint(RackJoint3(pinion, rack, axis=axis, ratio=-0.1))
    world.step(26)
    assert hinge.total_angle > 100 * math.tau
    assert slider.translation == pytest.approx(-0.1 * hinge.total_angle, abs=1e-4)


def atwood(heavy, light, **pulley):
    world = World3()
    a, b = (
        world.add(Collider3(Sphere(0.1)), Body3(mass), position=x * X - 20 * Z)
        for mass, x in ((heavy, 0), (light, 10))
    )
    return world, a, b, world.add_joint(PulleyJoint3(a, b, over_b=10 * X, **pulley))


@pytest.mark.parametrize("ratio", [1, 2])
def test_a_pulley_is_atwoods_machine(ratio):
    world, a, b, rope = atwood(5, 1, ratio=ratio)
    world.step(1)
    fall = G * (5 - ratio) / (5 + ratio**2)
    assert (a.velocity[2], b.velocity[2]) == pytest.approx((-fall, ratio * fall), rel=1e-3)
    assert b.position[2] + 20 == pytest.approx(-ratio * (a.position[2] + 20), abs=1e-4)
    assert rope.force == pytest.approx(G + ratio * fall, rel=1e-3)


def test_a_pulleys_rope_goes_slack_and_does_not_push():
    world, a, b, _ = atwood(1, 1, slack=2)
    world.step(0.3)
    assert (a.velocity[2], b.velocity[2]) == pytest.approx((-0.3 * G, -0.3 * G))
    world.step(1)
    assert a.position[2] + b.position[2] == pytest.approx(-42, abs=1e-3)


def test_a_weight_that_swings_from_a_pulley_keeps_its_energy():
    world, a, b, _ = atwood(1, 1)
    a.position, b.position = -2 * Z, 10 * X - 20 * Z
    a.velocity = 3 * X
    energy = trace(
        world, 8, lambda: sum(G * e.position[2] + e.velocity @ e.velocity / 2 for e in (a, b))
    )
    assert np.ptp(energy) < 0.03 * 4.5


@pytest.mark.parametrize("align", [False, True])
def test_a_bead_goes_round_a_hoop_with_its_energy(align):
    world = World3()
    bead = world.add(Collider3(Box3((0.3, 0.1, 0.1))), Body3(1, velocity=12 * X), position=-2 * Z)
    bead.angular_velocity = -6 * Y * align
    joint = world.add_joint(PathJoint3(None, bead, points=ring(2), closed=True, align=align))

    def seen():
        spin = bead.angular_velocity @ bead.inertia @ bead.angular_velocity
        energy = G * bead.position[2] + 0.5 * (bead.velocity @ bead.velocity + spin)
        return energy, np.linalg.norm(bead.position), rotate(bead.rotation, Z) @ bead.position

    energy, radius, facing = trace(world, 20, seen, 30).T
    assert joint.translation > 14 * math.tau * 2
    assert np.ptp(energy) < 0.02 * 72
    assert_allclose(radius, 2, atol=1e-3)
    assert np.allclose(facing, -2, atol=1e-3) == align


def test_a_motor_takes_a_car_a_hundred_laps_of_a_twisted_rail_and_it_ends_as_it_began():
    angles = np.linspace(0, math.tau, 200, endpoint=False)[:, None]
    rail = np.cos(angles) * X + 0.7 * np.sin(angles) * Y + 0.3 * np.sin(2 * angles + 1) * Z
    whole = np.linalg.norm(rail - np.roll(rail, 1, 0), axis=1).sum()
    world = World3()
    car = world.add(Collider3(Box3((0.1, 0.1, 0.1))), Body3(2), position=rail[0])
    motor = {"motor_speed": 10, "max_motor_force": 300, "motor_target": 100 * whole}
    joint = world.add_joint(PathJoint3(None, car, points=rail, closed=True, **motor))
    world.step(65)
    assert joint.translation == pytest.approx(100 * whole, abs=1e-3)
    assert_allclose(car.position, rail[0], atol=1e-3)
    assert abs(car.rotation[0]) == pytest.approx(1, abs=1e-5)
    assert car.asleep


def test_an_open_path_with_a_corner_stops_it_at_its_end():
    world = World2()
    bead = world.add(Collider2(Circle(0.1)), Body2(1), position=(0, 4))
    world.add_joint(PathJoint2(None, bead, points=[(0, 5), (0, 2), (3, 0), (3, 0)]))
    world.step(4)
    assert_allclose(bead.position, (3, 0), atol=1e-3)


def test_gears_mesh_in_2d():
    world = World2()
    a, b = (world.add(Collider2(Box2((0.1, 0.1))), Body2(1), position=(x, 0)) for x in (0, 1))
    first = world.add_joint(RevoluteJoint2(None, a, motor_speed=5, max_motor_torque=10))
    second = world.add_joint(RevoluteJoint2(None, b, (1, 0)))
    world.add_joint(GearJoint2(a, b, ratio=0.25))
    world.step(4)
    assert second.total_angle == pytest.approx(-0.25 * first.total_angle, abs=1e-3)
    assert first.total_angle > 19


@pytest.mark.parametrize(
    ("joint", "message"),
    [
        (PathJoint3(points=[(0, 0, 0)]), "the path has no length"),
        (PathJoint3(), "the path"),
        (GearJoint3(ratio=math.nan), "ratio"),
        (PulleyJoint3(ratio=0), "ratio"),
        (RackJoint3(axis=(0, 0, 0)), "axis"),
    ],
)
def test_a_machine_that_makes_no_sense_is_refused(joint, message):
    world = World3()
    body = world.add(Collider3(Sphere(1)), Body3(1))
    with pytest.raises(PhysicsError, match=message):
        world.add_joint(type(joint)(**vars(joint) | {"b": body}))
    assert not world.joints


def belt(world, velocity, rotation=UNTURNED):
    surface = Collider3(Box3((50, 2, 0.1)), -0.1 * Z, surface_velocity=velocity)
    return world.add(surface, rotation=rotation)


@pytest.mark.parametrize("speed", [0.002, 2.0])
def test_a_conveyor_takes_a_box_up_to_its_speed_by_friction(speed):
    world, heading = World3(), turn(Z, 1.0)
    conveyor = belt(world, speed * X, heading)
    box = world.add(Collider3(Box3((0.2, 0.2, 0.2))), Body3(3), position=0.2 * Z)
    world.step(0.2)
    assert np.linalg.norm(box.velocity) == pytest.approx(min(0.1 * G, speed), rel=0.01)
    world.step(3)
    assert_allclose(box.velocity, rotate(heading, speed * X), atol=0.01 * speed)
    conveyor.surface_velocity = (0, 0, 0)
    world.step(2)
    assert box.asleep


def test_a_keyed_conveyor_wakes_what_lies_on_it():
    bodies = [
        ShotBody("belt", Collider3(Box3((50, 2, 0.1)))),
        ShotBody("box", Collider3(Box3((0.2, 0.2, 0.2))), Body3(3), position=0.3 * Z),
    ]
    running = np.outer(np.arange(97) >= 48, X)
    shot = Shot(bodies, frame_count=97, tracks=[Track("body", 0, "surface_velocity", running)])
    along = simulate(shot).positions[:, 1, 0]
    assert along[47] == pytest.approx(0, abs=1e-6)
    assert along[96] - along[72] == pytest.approx(1, rel=1e-3)


def test_a_conveyor_carries_a_character():
    belt(world := World3(), X)
    body = world.add(Collider3(Sphere(0.3)), Body3(kinematic=True), position=0.32 * Z)
    walker = Character3(world, body, KinematicWalk())
    world.step(2)
    assert walker.entity.position[0] == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("heavy", [2, 1000])
def test_a_weight_that_is_drawn_right_up_to_its_pulley_lets_the_other_fall_no_farther(heavy):
    world, a, b, _ = atwood(heavy, 1)
    b.velocity = 0.3 * Y
    heights = trace(world, 12, lambda: (a.position[2], b.position[2]))
    assert heights[:, 0].min() == pytest.approx(-40, abs=0.1)


def test_very_fast_gears_are_in_mesh_on_frames_that_fall_within_a_tick():
    disc = Collider3(Cylinder(0.1, 0.01))
    bodies = [ShotBody(name, disc, Body3(1), position=x * X) for name, x in (("a", 0), ("b", 0.3))]
    joints = [
        HingeJoint3(None, 0, motor_speed=900, max_motor_torque=100),
        HingeJoint3(None, 1, 0.3 * X),
        GearJoint3(0, 1, ratio=2),
    ]
    turns = simulate(Shot(bodies, joints, frame_count=50, frame_rate=25.3)).rotations
    angles = 2 * np.arctan2(turns[..., 2], turns[..., 0])
    assert_allclose(np.cos(2 * angles[:, 0] + angles[:, 1]), 1, atol=1e-4)


def test_in_2d_a_path_is_taken_as_it_is_seen():
    def ends(depths):
        world = World3(plane="XZ")
        bead = world.add(Collider3(Box3((0.1, 0.1, 0.1))), Body3())
        points = np.column_stack([(0, 1, 2, 3), depths, (0, -1, -2, -3)])
        world.add_joint(PathJoint3(None, bead, points=points, align=False))
        world.step(0.5)
        return bead.position

    slid = G / 2 * 0.5**2 / 2
    assert_allclose(ends((0, 0, 0, 0)), (slid, 0, -slid), atol=0.02)
    assert_allclose(ends((1, -1, 2, 0)), ends((0, 0, 0, 0)), atol=1e-9)
