"""Joints that give way."""

import pytest

from staging import (
    G,
    X,
    add_ball,
    add_box,
    add_chain,
    trace,
    weightless,
)
from tumble.solver import (
    FixedJoint3,
    World3,
)


@pytest.mark.parametrize("share", [0.95, 1.05])
@pytest.mark.parametrize(
    ("setting", "load"),
    [("break_force", 10 * G), ("break_torque", 20 * G), ("break_impulse", 10 * G / 60)],
)
def test_a_joint_breaks_at_its_load(setting, load, share):
    world = World3()
    weight = add_ball(world, 2 * X, mass=10)
    joint = world.add_joint(
        FixedJoint3(None, weight, anchor_a=(0, 0, 0), anchor_b=-2 * X, **{setting: load * share})
    )
    world.step(0.5)
    assert joint.broken == (share < 1)
    assert [event.joint for event in world.breaks] == [joint] * joint.broken
    assert (weight.position[2] < -0.9) == joint.broken


def test_a_weak_joint_does_not_stop_what_breaks_it():
    world = weightless()
    plate = add_box(world, (0, 0, 0), (0.02, 0.5, 0.5), mass=1)
    joint = world.add_joint(FixedJoint3(None, plate, break_impulse=5))
    ball = add_ball(world, -X, mass=99, velocity=10 * X)
    world.step(0.3)
    assert joint.broken
    assert ball.velocity[0] == pytest.approx(9.9, abs=0.11)


def test_only_the_weakest_link_of_a_chain_breaks():
    world = World3(gravity=(G, 0, 0))
    _, joints = add_chain(world, 6, load=100)
    for i, joint in enumerate(joints):
        joint.break_force = 500 if i == 3 else 700
    world.step(0.2)
    assert [joint.broken for joint in joints] == [i == 3 for i in range(7)]


def test_bodies_collide_from_the_tick_in_which_their_joint_breaks():
    world = weightless()
    front, back = add_box(world, (0, 0, 0), 0.1), add_box(world, 0.2 * X, 0.1, mass=0)
    world.add_joint(FixedJoint3(front, back, 0.1 * X, -0.1 * X, break_force=10))
    add_ball(world, -0.5 * X, mass=50, velocity=10 * X)
    assert trace(world, 0.1, lambda: front.position[0], rate=120).max() < 1e-3
    assert world.joints[0].broken
