"""Changing a world, its events, its errors and its repeatability."""

import hashlib
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from staging import G, X, Z, add_ball, add_box, weightless, with_floor
from tumble.solver import (
    BallJoint3,
    Body3,
    Box3,
    Capsule,
    Collider3,
    Compound3,
    ConvexHull,
    Cylinder,
    FixedJoint3,
    HingeJoint3,
    JointDesc,
    JointType,
    Layers,
    MeshShape,
    Part3,
    PhysicsError,
    Ragdoll3,
    RagdollSpec,
    Settings3,
    SixDofJoint3,
    Sphere,
    WheelJoint3,
    World3,
)


def test_the_designs_example():
    world = World3(gravity=(0, 0, -9.81))
    world.add(Collider3(Box3(half=(10, 10, 0.5))), position=(0, 0, -0.5))
    ball = world.add(Collider3(Sphere(radius=0.5)), Body3(mass=2), position=(0, 0, 3))
    world.step(2)
    hit = world.raycast(origin=(0, 0, 9), delta=(0, 0, -10))
    assert hit.entity is ball
    assert_allclose([*hit.point, *hit.normal, hit.fraction], (0, 0, 1, 0, 0, 1, 0.8), atol=1e-3)


def test_removing_a_support_wakes_what_it_held():
    world = with_floor()
    lower, upper = add_box(world, (0, 0, 0.5)), add_box(world, (0, 0, 1.5))
    hook = add_box(world, (5, 0, 3), mass=0)
    hanging = add_box(world, (5, 0, 1.9))
    joint = world.add_joint(BallJoint3(hook, hanging, anchor_b=1.1 * Z))
    world.step(1)
    assert upper.asleep
    assert hanging.asleep
    world.remove(lower)
    world.remove(hook)
    world.step(1.5)
    assert_allclose([upper.position[2], hanging.position[2]], 0.5, atol=1e-3)
    assert joint.removed
    with pytest.raises(PhysicsError, match="Body 1 has been removed"):
        _ = lower.position


def test_bodies_can_be_added_throughout_a_run():
    world, boxes = with_floor(), []
    for level in range(12):
        boxes.append(
            world.add(
                Collider3(ConvexHull(0.1 * np.indices((2, 2, 2)).reshape(3, 8).T)),
                Body3(),
                position=(0, 0, 0.1 * level + 0.01),
            )
        )
        world.step(0.15)
    assert_allclose([box.position[2] for box in boxes], 0.1 * np.arange(12), atol=1e-3)


def test_moving_scenery_by_hand_wakes_and_meets_things():
    world = World3()
    shelf, box = add_box(world, (0, 0, 0), mass=0), add_box(world, (0, 0, 1))
    world.step(1)
    shelf.position = (0, 0, -2)
    world.step(1.5)
    assert box.position[2] == pytest.approx(-1, abs=1e-3)


@pytest.mark.parametrize(
    ("layers", "collides"),
    [(Layers(), True), (Layers(2, 1), True), (Layers(4, 1), False), (Layers(2, 2), False)],
)
def test_each_layer_must_be_in_the_others_mask(layers, collides):
    world = with_floor(layers=Layers(layer=1, mask=2))
    ball = add_ball(world, (0, 0, 0.2), surface={"layers": layers})
    world.step(0.6)
    assert (ball.position[2] > 0) == collides


def test_a_pair_can_be_told_not_to_collide():
    world = with_floor()
    ball = add_ball(world, (0, 0, 0.1))
    world.step(1)
    world.ignore_collisions(ball, world.entities[0])
    world.step(0.5)
    assert ball.position[2] == pytest.approx(0.1 - G / 8, abs=1e-3)


@pytest.mark.parametrize("restitution", [0.0, 0.5])
@pytest.mark.parametrize("height", [1.0, 1.013, 1.027])
def test_an_impact_reports_its_place_and_its_whole_impulse(height, restitution):
    world = with_floor()
    ball = add_ball(world, (1, 2, height + 0.1), mass=3, surface={"restitution": restitution})
    while not world.collisions:
        world.step(1 / 60)
    (hit,) = world.collisions
    assert (hit.a.name, hit.b, hit.began) == ("floor", ball, True)
    assert_allclose([hit.point, hit.normal], [(1, 2, 0), Z], atol=1e-3)
    assert hit.depth < 1e-3
    assert hit.impulse == pytest.approx(3 * (1 + restitution) * math.sqrt(2 * G * height), rel=0.03)


def test_a_lasting_contact_is_reported_on_every_step_with_its_depth():
    world = with_floor()
    add_box(world, (0, 0, 0.4))
    world.step(1 / 120)
    assert world.collisions[0].depth == pytest.approx(0.1, abs=0.01)
    world.step(1 / 120)
    assert [hit.began for hit in world.collisions] == [False]


def test_a_trigger_reports_and_does_not_push():
    world = weightless()
    zone = world.add(Collider3(Box3((0.01, 1, 1)), trigger=True))
    bullet = add_ball(world, (-3.3, 0, 0), 0.01, velocity=300 * X)
    sleeper = add_ball(world, (0, 0.5, 0), start_asleep=True)
    add_ball(world, (0, 2, 0), start_asleep=True)
    world.step(1 / 24)
    assert {(event.trigger, event.other) for event in world.triggers} == {
        (zone, bullet),
        (zone, sleeper),
    }
    assert_allclose(bullet.velocity, 300 * X)
    assert not world.collisions
    world.remove(bullet)
    world.step(1)
    assert [event.other for event in world.triggers] == [sleeper]
    assert sleeper.asleep


def test_two_triggers_each_report_the_other():
    world = weightless()
    a, b = (add_ball(world, (x, 0, 0), surface={"trigger": True}) for x in (0, 0.1))
    world.step(0.1)
    assert {(event.trigger, event.other) for event in world.triggers} == {(a, b), (b, a)}


def busy_world():
    world, random = with_floor(), np.random.default_rng(3)
    Ragdoll3(world, RagdollSpec(position=(0, 0, 0.3)))
    shapes = [
        Box3((0.2, 0.1, 0.15)),
        Cylinder(0.1, 0.2),
        ConvexHull(random.normal(size=(12, 3)) / 8),
    ]
    for i in range(9):
        at = (i % 3 * 0.5 - 0.5, 0.5, 0.3 + i // 3 * 0.6)
        world.add(
            Collider3(shapes[i % 3], restitution=0.3),
            Body3(),
            position=at,
            rotation=random.normal(size=4),
        )
    return world


def fingerprint(world, seconds):
    for _ in range(round(seconds * 24)):
        world.step(1 / 24)
    state = [(*each.position, *each.rotation, *each.velocity) for each in world.entities]
    return hashlib.sha256(np.array(state).tobytes()).hexdigest()


@pytest.mark.parametrize("threads", ["1", "2"])
def test_another_process_gives_the_same_bits(threads):
    script = "import test_world as t; print(t.fingerprint(t.busy_world(), 0.5))"
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"OPENBLAS_NUM_THREADS": threads},
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.strip() == fingerprint(busy_world(), 0.5)


def test_a_restored_world_goes_on_identically():
    world = busy_world()
    fingerprint(world, 0.5)
    state, kept = world.save_state(), world.entities[-1]
    expected = fingerprint(world, 0.5)
    late = add_ball(world, (0, 0, 5))
    world.remove(kept)
    world.restore_state(state)
    assert late.removed
    assert not kept.removed
    assert fingerprint(world, 0.5) == expected
    other = World3()
    other.restore_state(state)
    assert fingerprint(other, 0.5) == expected


TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


@pytest.mark.parametrize(
    ("collider", "body", "place", "message"),
    [
        (Sphere(1), Body3(), {"position": (0, math.nan, 0)}, "position must be finite"),
        (Sphere(1), Body3(), {"position": (0, 0)}, "position must have shape"),
        (Sphere(1), Body3(), {"rotation": (0, 0, 0, 0)}, "rotation must not be zero"),
        (Sphere(1), Body3(-1), {}, "mass must be at least 0"),
        (Sphere(1), Body3(math.inf), {}, "mass must be finite"),
        (Sphere(1), Body3(velocity=(math.inf, 0, 0)), {}, "velocity must be finite"),
        (Sphere(1), Body3(inertia=(1, 1, -1)), {}, "inertia must be"),
        (Sphere(-1), None, {}, "radius must be above zero"),
        (Capsule(1, math.nan), None, {}, "half_height must be finite"),
        (Box3((1, 0, 1)), None, {}, "half size must be above zero"),
        (ConvexHull([]), None, {}, "points are empty"),
        (ConvexHull([*TRIANGLE, (1, 1, 0)]), None, {}, "hull is flat"),
        (MeshShape(TRIANGLE, [0, 1, 3]), None, {}, "uses index 3"),
        (MeshShape(TRIANGLE, [0, 1, 2]), Body3(), {}, "mesh cannot be dynamic"),
        (Compound3([]), None, {}, "no parts"),
        (Compound3([Part3(Sphere(1)), Part3(Sphere(0))]), None, {}, "part 1: radius"),
        ("cube", None, {}, "not a 3D shape"),
    ],
)
def test_a_bad_body_is_named_and_leaves_the_world_usable(collider, body, place, message):
    world = with_floor()
    with pytest.raises(PhysicsError, match=f'Body "Crate": .*{message}'):
        world.add(Collider3(collider), body, name="Crate", **place)
    ball = add_ball(world, (0, 0, 0.2))
    world.step(0.3)
    assert world.entities[1:] == [ball]
    assert ball.position[2] == pytest.approx(0.1, abs=1e-3)


@pytest.mark.parametrize(
    ("joint", "message"),
    [
        (BallJoint3(0, 0, name="Pin"), 'both sides are Body "Crate"'),
        (BallJoint3(name="Pin"), "both sides are the world"),
        (BallJoint3(0, 7, name="Pin"), "there is no body 7"),
        (BallJoint3(0, -1, name="Pin"), "there is no body -1"),
        (BallJoint3(0, None, (math.nan, 0, 0), name="Pin"), "anchor_a must be finite"),
        (HingeJoint3(0, axis_a=(0, 0, 0), name="Pin"), "axis_a must not be zero"),
        (HingeJoint3(0, min_angle=1, max_angle=0, name="Pin"), "lower limit 1 is above"),
        (WheelJoint3(0, axis=X, name="Pin"), "must not lie along the axle"),
        (FixedJoint3(0, break_force=-1, name="Pin"), "break_force must be at least 0"),
        (SixDofJoint3(0, dof=[5], name="Pin"), "not a DofMode"),
        (JointDesc(JointType.HINGE, 0, upper=2, name="Pin"), "upper must be at most 1"),
    ],
)
def test_a_bad_joint_is_named_and_leaves_the_world_usable(joint, message):
    world = World3()
    crate = world.add(Collider3(Sphere(1)), Body3(), name="Crate")
    with pytest.raises(PhysicsError, match=f'Joint "Pin": .*{message}'):
        world.add_joint(joint)
    world.step(1)
    assert not world.joints
    assert crate.position[2] == pytest.approx(-G / 2)


def test_a_bad_change_is_refused_and_changes_nothing():
    world = World3()
    ball = add_ball(world, (0, 0, 0))
    hinge = world.add_joint(HingeJoint3(None, ball, max_angle=1))
    stranger = add_ball(World3(), (0, 0, 0))
    for change in (
        lambda: setattr(ball, "velocity", (math.nan, 0, 0)),
        lambda: setattr(ball, "friction", -1),
        lambda: ball.add_force((math.inf, 0, 0)),
        lambda: setattr(hinge, "min_angle", 2),
        lambda: setattr(hinge, "motor_sped", 2),
        lambda: setattr(world, "gravity", (0, math.nan, 0)),
        lambda: setattr(world, "settings", Settings3(substeps=0)),
        lambda: world.add_joint(BallJoint3(ball, stranger)),
        lambda: world.step(math.nan),
    ):
        with pytest.raises(PhysicsError):
            change()
    world.step(0.1)
    assert (ball.friction, hinge.min_angle) == (0.5, None)
    assert_array_equal(world.gravity, (0, 0, -G))
    assert_allclose(ball.position, 0, atol=1e-5)


def test_all_states_at_once_are_each_entitys_own():
    world = World3()
    world.add(Collider3(Box3((9, 9, 1))), position=(0, 0, -1))
    world.add(Collider3(Sphere(0.5)), Body3(start_asleep=True), position=(4, 0, 0.5))
    spinning = Body3(center_of_mass=(0.1, 0.2, 0), angular_velocity=(1, 2, 3))
    world.add(Collider3(Box3((0.5, 0.4, 0.3))), spinning, position=(0, 0, 9))
    world.step(0.3)

    states = world.body_states()

    assert states.asleep.tolist() == [False, True, False]
    for name, rows in vars(states).items():
        assert np.array_equal(rows, [getattr(each, name) for each in world.entities]), name
