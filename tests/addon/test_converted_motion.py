"""A converted scene moves as Blender's own rigid bodies moved it."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from builtin_builder import before_and_after, constraint, gaps, ground, limited, rigid
from scene_builder import add, configure, key

LOCKED = {f"{motion}_{axis}": (0, 0) for motion in ("lin", "ang") for axis in "xyz"}
QUARTER = math.pi / 2


class Bench:
    """Bodies side by side, each held to one post."""

    def __init__(self):
        self.post, self.cases = rigid(kind="PASSIVE", at=(0, -9, 0)), {}

    def hold(self, name, kind, arm=(0, 0, 0), *, swap=False, **settings):
        pivot = np.array((0, 5.0 * len(self.cases), 0))
        body = self.cases[name] = rigid(at=pivot + arm, collision_shape="BOX", mass=2)
        sides = (body, self.post) if swap else (self.post, body)
        return constraint(kind, *sides, at=pivot, **settings)

    def drive(self, held, **settings):
        own = held.rigid_body_constraint
        return constraint("MOTOR", own.object1, own.object2, at=held.location, **settings)

    def misses(self, tolerance):
        """The cases that stray by more than this, and by more than 5% of their move."""
        before, after = before_and_after(*self.cases.values())
        moves = dict(zip(self.cases, gaps(before[:1], before), strict=True))
        assert [name for name in moves if moves[name] < 0.1 and "still" not in name] == []
        found = zip(self.cases, gaps(before, after), strict=True)
        return {name: gap for name, gap in found if gap > max(tolerance, 0.05 * moves[name])}


def test_limits_keep_their_axes_and_signs():
    bench, lopsided = Bench(), (-0.2, 0.6)
    bench.hold("still", "FIXED", (1, 0, 0))
    bench.hold("point", "POINT", (1, 0.5, -1))
    for swap in (False, True):
        hinge = limited(ang_z=lopsided)
        bench.hold(f"hinge {swap}", "HINGE", (1, 0, 0), swap=swap, turn=(QUARTER, 0, 0), **hinge)
        bench.hold(f"slider {swap}", "SLIDER", swap=swap, turn=(0, 1, 1), **limited(lin_x=lopsided))
    bench.hold("upside down", "SLIDER", turn=(0, 0.3, 0), **limited(lin_x=(0.2, -0.2)))
    both = limited(lin_x=lopsided, ang_x=lopsided)
    bench.hold("piston", "PISTON", (0, 0.7, 0), turn=(0, 0.4, 0), **both)
    for axis, arm, turn in (
        ("ang_x", (0, 1, 0), (0, 0, 0)),
        ("ang_y", (1, 0, 0), (0, 0, 0)),
        ("ang_z", (1, 0, 0), (QUARTER, 0, 0)),
        ("lin_y", (0, 0, 0), (1, 0, 0)),
    ):
        bench.hold(axis, "GENERIC", arm, turn=turn, **limited(**LOCKED | {axis: lopsided}))
    mirrored = bench.hold("mirrored", "HINGE", (1, 0, 0), turn=(QUARTER, 0, 0), **hinge)
    mirrored.scale.x = -1
    assert bench.misses(0.04) == {}


@pytest.mark.parametrize("unit", [1, 0.1])
def test_motors_springs_and_breaking_keep_their_strength(scene, unit):
    scene.unit_settings.scale_length = unit
    bench = Bench()
    scene.rigidbody_world.time_scale = 0.8
    turns = {"use_motor_ang": True, "motor_ang_target_velocity": 2, "motor_ang_max_impulse": 1}
    slides = {"use_motor_lin": True, "motor_lin_target_velocity": 0.7, "motor_lin_max_impulse": 5}
    hinge = bench.hold("hinge", "HINGE")
    motor = bench.drive(hinge, turn=(0, QUARTER, 0), **turns)
    key(motor.rigid_body_constraint, "motor_ang_target_velocity", {10: 2.0, 24: 0.5})
    slider = bench.hold("slider", "SLIDER", swap=True)
    bench.drive(slider, **slides)
    bench.drive(bench.hold("piston", "PISTON"), **turns, **slides)
    bench.hold("alone", "MOTOR", turn=(0, 0, 1), **turns)
    springs = {"use_spring_x": True, "use_spring_z": True, "spring_damping_z": 3}
    stiffness = {"spring_stiffness_x": 30, "spring_stiffness_z": 90}
    bench.hold("springs", "GENERIC_SPRING", turn=(0, 0.7, 0), **springs, **stiffness)
    bench.hold("old", "GENERIC_SPRING", spring_type="SPRING1", use_spring_z=True, **stiffness)
    twisting = limited(**{axis: ends for axis, ends in LOCKED.items() if axis != "ang_y"})
    twisting |= {"use_spring_ang_y": True, "spring_stiffness_ang_y": 60}
    bench.hold("twist", "GENERIC_SPRING", (1, 0, 0), **twisting)
    weight = 2 * 9.81 * 0.8 / 240
    for name, share in (("breaks", 0.8), ("still whole", 1.25)):
        bench.hold(name, "FIXED", use_breaking=True, breaking_threshold=share * weight)
    bench.hold("off", "FIXED", enabled=False)
    assert bench.misses(0.07) == {}
    assert (hinge.tumble.joint.use_motor, motor.tumble.joint.type) == (True, "NONE")
    assert (slider.tumble.joint.type, slider.tumble.joint.use_motor) == ("SLIDER", True)


def test_bodies_fall_slide_and_rest_as_they_did(scene):
    scene.gravity = (4, 0, -9.81)
    ground(friction=0.6)
    scene.rigidbody_world.effector_weights.gravity = 0.8
    ghost = rigid(at=(0, 3, 0.5))
    ghost.rigid_body.collision_collections = [place == 4 for place in range(20)]
    cases = {
        "slides": rigid(at=(0, 0, 0.5), friction=0.4),
        "ghost": ghost,
        "damped": rigid(at=(0, 6, 9), linear_damping=0.8),
        "asleep": rigid(at=(0, 9, 3), use_deactivation=True, use_start_deactivated=True),
        "awake": rigid(at=(0, 12, 9), use_start_deactivated=True),
        "not dynamic": rigid(at=(0, 15, 3), enabled=False),
        "locked": configure(rigid(at=(0, 18, 9)), lock_location=(True, False, False)),
        "compound": rigid(add(body="NONE", location=(0, 22, 1)), collision_shape="COMPOUND"),
    }
    for side in (-1, 1):  # Thin plates, which let the parent's own mesh sink into the ground.
        plate = add(body="NONE", parent=cases["compound"], location=(side, 0, 0))
        plate.data.transform(Matrix.Diagonal((1, 1, 0.3, 1)))
        rigid(plate, collision_shape="BOX")
    found = gaps(*before_and_after(*cases.values()))
    assert {name: gap for name, gap in zip(cases, found, strict=True) if gap > 0.06} == {}


def test_a_ball_bounces_by_the_product():
    ground(restitution=0.7)
    ball = rigid(at=(0, 0, 1.5), collision_shape="SPHERE", restitution=0.9)
    dead = rigid(at=(3, 0, 1.5), collision_shape="SPHERE")
    # The built-in reaches the product only when a substep happens to end on the impact.
    assert before_and_after(ball, dead)[1][13:, :, 2, 3].max(axis=0) == pytest.approx(
        (0.5 + 0.63**2, 0.5), abs=0.04
    )


def test_a_thrown_body_and_wind_carry_over(scene):
    scene.use_gravity = False
    thrown, blown = rigid(), rigid(at=(0, 5, 0))
    key(thrown, "location", {1: (0, 0, -9), 13: (1, 0, -9)})
    key(thrown.rigid_body, "kinematic", {1: True, 8: False})
    bpy.ops.object.effector_add(type="WIND", location=(0, 5, -2))
    configure(bpy.context.object.field, strength=100, flow=0, use_max_distance=True, distance_max=4)
    scene.rigidbody_world.effector_weights.wind = 0.5
    before, after = before_and_after(thrown, blown)
    assert before[-1, 0, 0, 3] > 1.8
    assert before[-1, 1, 2, 3] > 0.9
    assert gaps(before, after).max() < 0.08


@pytest.mark.parametrize(
    "settings",
    [
        {"mass": 0, "collision_shape": "BOX"},
        {"mass": 0, "collision_shape": "MESH"},
        {"enabled": False, "collision_shape": "MESH"},
        {"kinematic": True, "collision_shape": "MESH"},
    ],
)
def test_what_nothing_could_push_stays_put_and_uncut(settings):
    ring = rigid(add("torus", "NONE"), **settings)
    lid = rigid(add(body="NONE", location=(0, 0, 0.5), scale=(2, 2, 0.2)), collision_shape="BOX")
    bob = rigid(at=(0, 0, -3))
    constraint("POINT", ring, bob, at=(0, 0, -2))
    before, after = before_and_after(ring, lid, bob)
    assert gaps(before, after)[0] == 0
    assert after[-1, 1:, 2, 3] == pytest.approx((0.35, -3), abs=0.005)
    assert ring.tumble.collider.shape == settings["collision_shape"]


def test_a_mesh_that_is_let_go_later_still_falls():
    block = rigid(collision_shape="MESH")
    key(block.rigid_body, "kinematic", {1: True, 10: False})
    before, after = before_and_after(block)
    assert after[-1, 0, 2, 3] == pytest.approx(before[-1, 0, 2, 3], rel=0.15)
    assert after[-1, 0, 2, 3] < -1
