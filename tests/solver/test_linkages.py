"""Many joints together: chains, loops, nets and a car."""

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
    add_chain,
    energy,
    momentum,
    trace,
    turn,
    use_soft_step,
    weightless,
    with_floor,
)
from tumble.solver import (
    BallJoint3,
    Body3,
    Collider3,
    Cylinder,
    FixedJoint3,
    HingeJoint3,
    WheelJoint3,
    World3,
)


def test_a_welded_beam_holds_its_load_level():
    world, last = World3(), None
    for i in range(10):
        box = add_box(world, (i + 0.5, 0, 0), (0.5, 0.1, 0.1), mass=100 if i == 9 else 1)
        joint = world.add_joint(FixedJoint3(last, box, 0.5 * X * (i > 0), -0.5 * X))
        last, root = box, joint if i == 0 else world.joints[0]
    assert np.abs(trace(world, 0.4, lambda: last.position[2])).max() < 1e-3
    assert root.torque == pytest.approx(G * (950 + 40.5), rel=0.01)


@pytest.mark.parametrize("mass", [500, 5000])
def test_a_car_sits_on_its_springs_and_drives_straight(mass):
    world, wheels = with_floor(friction=1), []
    chassis = add_box(world, (0, 0, 0.6), (0.7, 2, 0.2), mass)
    for hub in [(x, y, -0.25) for x in (-0.9, 0.9) for y in (-1.3, 1.3)]:
        tyre = Collider3(Cylinder(0.35, 0.1), rotation=turn(Z, math.pi / 2), friction=1)
        wheel = world.add(tyre, Body3(20), position=chassis.position + hub)
        wheels.append(
            world.add_joint(
                WheelJoint3(
                    chassis, wheel, hub, frequency=2, motor_speed=20, max_motor_torque=mass / 2
                )
            )
        )
    world.step(2.5)
    assert_allclose([wheel.translation for wheel in wheels], G / (2 * math.tau) ** 2, rtol=0.02)
    assert_allclose(chassis.velocity, (0, -7, 0), atol=0.02)


def test_a_chain_holds_a_thousand_times_a_links_weight():
    world = World3()
    bodies, joints = add_chain(world, 12, load=1000)
    gaps, energies = trace(
        world, 1.9, lambda: (max(j.distance for j in joints), energy(world)), 20
    ).T
    assert gaps.max() < 2e-4
    full_swing = 1000 * G * 3.125
    assert energies.max() < 0.015 * full_swing
    assert energies[-1] > -0.02 * full_swing
    assert bodies[-1].position[0] < -2.9


def test_a_slack_chain_snapping_taut_holds():
    world = World3()
    bodies, joints = add_chain(world, 12, load=1000)
    bodies[-1].velocity = (-3, 0.5, 2)
    gaps, energies = trace(
        world, 1.5, lambda: (max(j.distance for j in joints), energy(world)), 20
    ).T
    assert gaps.max() < 1e-3
    assert energies.max() < energies[0] + 0.02 * 1000 * G * 3.125


def test_a_chain_of_two_hundred_links():
    world = World3()
    _, joints = add_chain(world, 200, length=0.05, load=20)
    assert trace(world, 1.6, lambda: max(j.distance for j in joints), 5).max() < 1e-3


def test_a_driven_four_bar_loop_stays_closed():
    world = World3()
    pins = np.array([(0, 0, 0), (0, 0, 0.3), (1, 0, 0.8), (1.1, 0, 0)])
    bars = [add_ball(world, (pins[i] + pins[i + 1]) / 2, 0.05) for i in range(3)]
    sides = [None, *bars, None]
    joints = [
        world.add_joint(
            HingeJoint3(a, b, *(pin if side is None else pin - side.position for side in (a, b)))
        )
        for pin, a, b in zip(pins, sides, sides[1:], strict=False)
    ]
    joints[0].set(motor_speed=6, max_motor_torque=1e3)
    assert trace(world, 2, lambda: max(joint.distance for joint in joints)).max() < 1e-4
    assert joints[0].total_angle == pytest.approx(12, rel=0.005)


def test_a_tumbling_hinged_pair_keeps_momentum_and_energy():
    world = weightless()
    a = add_box(world, -0.5 * X, (0.45, 0.1, 0.05), angular_velocity=(2, 0, 3), velocity=-1.5 * Y)
    b = add_box(
        world, 0.5 * X, (0.45, 0.1, 0.05), angular_velocity=(2, 4, 3), velocity=(0, 1.5, -2)
    )
    world.add_joint(HingeJoint3(a, b, 0.5 * X, -0.5 * X))
    before, kinetic = momentum(world), energy(world)
    world.step(3)
    assert_allclose(momentum(world), before, atol=0.02 * np.linalg.norm(before))
    assert 0.95 * kinetic < energy(world) < 1.01 * kinetic


def net_of(world, size, join):
    """Level, and pinned to the world at two corners."""
    knots = {
        (i, j): add_ball(world, (0.2 * i, 0.2 * j, 0), 0.04)
        for i in range(size)
        for j in range(size)
    }
    for corner in (knots[0, 0], knots[0, size - 1]):
        world.add_joint(BallJoint3(None, corner, corner.position))
    return [
        world.add_joint(join(knot, knots[neighbour], 0.1 * way))
        for (i, j), knot in knots.items()
        for way, neighbour in ((X, (i + 1, j)), (Y, (i, j + 1)))
        if neighbour in knots
    ]


@pytest.mark.parametrize("swept", [False, True])
def test_a_net_of_many_loops_holds_in_either_solver(swept, monkeypatch):
    if swept:
        use_soft_step(monkeypatch)
    world = World3()
    joints = net_of(world, 9, lambda a, b, half: BallJoint3(a, b, half, -half, bearing_friction=0))
    gaps, energies = trace(
        world, 0.8, lambda: (max(j.distance for j in joints), energy(world)), 10
    ).T
    assert gaps.max() < 1e-3
    assert world.entities[-1].position[2] < -1
    assert energies.max() < 0.001 * 81 * G


def test_a_whipping_chain_gains_no_energy():
    world = World3()
    add_chain(world, 20, length=0.1)
    energies = trace(world, 1.5, lambda: energy(world))
    full_swing = 20 * G
    assert (energies - np.minimum.accumulate(energies)).max() < 0.01 * full_swing
