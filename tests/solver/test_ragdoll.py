"""The built-in humanoid."""

import math
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from staging import G, X, Y, Z, add_box, rotate, trace, turn, weightless, with_floor
from tumble.solver import (
    Layers,
    PhysicsError,
    Ragdoll3,
    RagdollBone,
    RagdollSpec,
    World3,
    ragdoll_parts,
)
from tumble.solver.algebra.rotations import multiply

HINGES = ("forearm_l", "forearm_r", "shin_l", "shin_r")


def lowest(part):
    capsule = part.collider.shape
    return (
        part.position[2] - abs(rotate(part.rotation, Y)[2]) * capsule.half_height - capsule.radius
    )


def test_the_default_figure():
    doll = Ragdoll3(World3())
    assert (len(doll.parts), len(doll.joints)) == (11, 10)
    assert sum(part.mass for part in doll.entities) == pytest.approx(70)
    expected = {
        "pelvis": (0, 1.0, 0.30, 0.13, 0.15),
        "spine": (0, 1.34, 0.44, 0.16, 0.35),
        "head": (0, 1.68, 0.24, 0.12, 0.08),
        "upper_arm_l": (0.22, 1.33, 0.30, 0.05, 0.03),
        "forearm_r": (-0.22, 1.04, 0.28, 0.045, 0.02),
        "thigh_l": (0.1, 0.675, 0.45, 0.08, 0.10),
        "shin_r": (-0.1, 0.225, 0.45, 0.06, 0.06),
    }
    for name, row in expected.items():
        part, bone = doll.parts[name], doll.bones[name]
        assert_allclose(
            (*part.position[::2], bone.length, bone.radius, part.mass / 70), row, atol=1e-12
        )
        assert_allclose(rotate(part.rotation, Y), Z, atol=1e-12)


def test_every_field_of_the_spec_counts():
    spec = RagdollSpec(
        position=(1, 2, 3),
        rotation=turn(Z, math.pi / 2),
        height=0.9,
        mass=10,
        friction=0.9,
        damping=2,
        layers=Layers(2, 4),
        thigh=RagdollBone(length=0.5),
        head=RagdollBone(radius=0.05),
    )
    doll = Ragdoll3(World3(), spec)
    shin = doll.parts["shin_l"]
    assert_allclose(shin.position, (1, 2.05, 3.1125))
    assert (shin.mass, shin.friction, shin.angular_damping, shin.layers) == (
        0.6,
        0.9,
        2,
        Layers(2, 4),
    )
    assert (doll.bones["thigh_r"], doll.bones["head"]) == (
        RagdollBone(0.5, 0.04),
        RagdollBone(0.12, 0.05),
    )
    assert max(joint.distance for joint in doll.joints.values()) < 1e-12


@pytest.mark.parametrize("height", [1.8, 0.4])
def test_hands_and_feet_keep_the_height_and_the_mass(height):
    doll = Ragdoll3(World3(), RagdollSpec(height=height, mass=50, extremities=True))
    foot, head = doll.parts["foot_l"], doll.parts["head"]
    width, thickness, length = 2 * np.array(foot.collider.shape.half)
    assert doll.parts.keys() - Ragdoll3(World3()).parts == {"hand_l", "hand_r", "foot_l", "foot_r"}
    assert sum(part.mass for part in doll.entities) == pytest.approx(50)
    assert head.position[2] + doll.bones["head"].radius == pytest.approx(height)
    assert foot.position[2] == pytest.approx(thickness / 2)
    assert (length / height, width / height) == pytest.approx((0.15, 0.055), abs=0.005)
    assert doll.parts["shin_l"].position[1] - foot.position[1] == pytest.approx(length / 4)
    assert max(joint.distance for joint in doll.joints.values()) < 1e-12


@pytest.mark.parametrize(
    ("name", "axis", "degrees"),
    [
        ("thigh_l", -X, 120),
        ("thigh_l", X, 30),
        ("thigh_l", -Y, 45),
        ("thigh_l", Y, 25),
        ("thigh_r", Y, 45),
        ("spine", X, 45),
        ("spine", -X, 20),
        ("upper_arm_l", -X, 175),
        ("upper_arm_r", -X, 175),
        ("upper_arm_r", X, 60),
        ("upper_arm_l", -Y, 180),
        ("foot_l", X, 50),
        ("foot_r", -X, 30),
    ],
)
def test_with_extremities_joints_have_a_persons_ranges(name, axis, degrees):
    def is_pushed_back(angle):
        part = next(p for p in ragdoll_parts(RagdollSpec(extremities=True)) if p.name == name)
        world, rotation = weightless(), turn(axis, math.radians(angle))
        turned = multiply(np.array(rotation), part.rotation)
        fixed = world.add(part.collider, rotation=part.rotation)
        limb = world.add(part.collider, part.body, rotation=turned)
        sides = {"a": fixed, "b": limb, "anchor_a": (0, 0, 0), "anchor_b": (0, 0, 0)}
        world.add_joint(replace(part.joint, **sides, tolerate_start=False))
        world.step(0.2)
        return abs(np.dot(limb.rotation, turned)) < math.cos(0.005)

    assert (is_pushed_back(degrees - 5), is_pushed_back(degrees + 8)) == (False, True)


def test_it_falls_as_fast_as_anything_else():
    world = World3()
    doll = Ragdoll3(world)
    world.step(1)
    assert doll.parts["head"].position[2] == pytest.approx(1.68 - G / 2, abs=1e-6)


def test_knees_bend_backward_and_elbows_forward():
    for push in (Y, -Y):
        world = weightless()
        doll = Ragdoll3(world)
        for name, part in doll.parts.items():
            part.frozen = name not in HINGES
            part.add_impulse(part.mass * push)
        world.step(0.3)
        assert (doll.parts["shin_l"].position[1] > 0.1) == (push[1] > 0)
        assert (doll.parts["forearm_r"].position[1] < -0.1) == (push[1] < 0)
        assert min(doll.joints[name].angle for name in HINGES) > -0.005


@pytest.mark.parametrize("extremities", [False, True])
def test_a_standing_figure_collapses_and_rests(extremities):
    world = with_floor()
    doll = Ragdoll3(world, RagdollSpec(extremities=extremities))
    world.step(0.75)
    assert min(doll.joints[knee].angle for knee in ("shin_l", "shin_r")) > 1
    world.step(5)
    assert max(part.position[2] for part in doll.entities) < 0.5
    assert all(part.asleep for part in doll.entities)


@pytest.mark.parametrize(("height", "heading"), [(1.8, 0.2), (0.3, 2.5)])
def test_it_tumbles_down_stairs_whole_and_rests(height, heading):
    world, scale = with_floor(), height / 1.8
    for step in range(8):
        add_box(
            world,
            np.array([0, -0.28 * step, 0.09 * (8 - step)]) * scale,
            np.array([2, 0.14, 0.09 * (8 - step)]) * scale,
            mass=0,
        )
    lean = turn((math.cos(heading / 9), 0.2, math.sin(heading)), 0.9)
    doll = Ragdoll3(world, RagdollSpec(position=(0, 0, 1.8 * scale), rotation=lean, height=height))

    def measure():
        bends = [doll.joints[name].angle for name in HINGES]
        gap = max(joint.distance for joint in doll.joints.values())
        return gap, min(bends), max(bends), min(map(lowest, doll.entities))

    gaps, least, most, floor = trace(world, 6, measure, rate=12).T
    assert gaps.max() < 1e-3 * scale
    assert least.min() > -math.radians(1)
    assert most.max() < 2.6 + math.radians(1)
    assert floor.min() > -1e-3
    assert all(part.asleep for part in doll.entities)


def test_ragdolls_collide_with_each_other():
    world = weightless()
    still, thrown = Ragdoll3(world), Ragdoll3(world, RagdollSpec(position=(0, 1, 0)))
    for part in thrown.entities:
        part.velocity = -3 * Y
    world.step(0.5)
    assert still.parts["spine"].velocity[1] < -1


def test_pose_places_parts_at_rest_even_beyond_a_limit():
    world = weightless()
    doll = Ragdoll3(world)
    shin = doll.parts["shin_l"]
    shin.velocity = X
    centre = (0.1, -0.225 * math.sin(0.3), 0.45 - 0.225 * math.cos(0.3))
    doll.pose({"shin_l": centre}, {"shin_l": turn(X, math.pi / 2 - 0.3)})
    world.step(1)
    assert doll.joints["shin_l"].angle == pytest.approx(-0.3, abs=1e-6)
    assert_allclose(shin.position, centre, atol=1e-6)
    with pytest.raises(PhysicsError, match="no part 'tail'"):
        doll.pose({"tail": (0, 0, 0)})


def test_despawn_leaves_nothing():
    world = World3()
    doll = Ragdoll3(world)
    world.step(0.1)
    doll.despawn()
    world.step(0.1)
    assert (world.entities, world.joints, doll.entities) == ([], [], [])


@pytest.mark.parametrize(
    "field", [{"height": 0}, {"mass": -1}, {"friction": -1}, {"shin": RagdollBone(math.nan)}]
)
def test_a_bad_spec_adds_nothing(field):
    world = World3()
    with pytest.raises(PhysicsError, match=next(iter(field))):
        Ragdoll3(world, RagdollSpec(**field))
    assert not world.entities
