"""The 2D world's bodies, events and joints, against physics worked out by hand."""

import math
from dataclasses import fields

import numpy as np
import pytest

import tumble.solver as solver
from flatland import G, floored, put, put_box, put_disc, watch
from tumble.solver import (
    Body2,
    Box2,
    Circle,
    Collider2,
    Compound2,
    DistanceJoint2,
    FixedJoint2,
    Layers,
    Part2,
    PhysicsError,
    Polygon2,
    PrismaticJoint2,
    RevoluteJoint2,
    Settings2,
    SpringJoint2,
    WheelJoint2,
    World2,
    World3,
    kinematic2,
)
from tumble.solver.world.rig_interface import RigInterface

FOR_RIGS = "axes", "definition", "mark_posed", "set_family"


def weightless():
    return World2(gravity=(0, 0))


@pytest.mark.parametrize(
    ("flat", "solid", "only_3d"),
    [
        (World2, World3, {"entity", *filter(lambda name: name[0] != "_", vars(RigInterface))}),
        (solver.Entity2, solver.Entity, {"gyroscopic", "lock_angular", *FOR_RIGS}),
        (solver.PlanarJoint, solver.Joint, {"angles", "coordinates", "bodies", "rows_with"}),
    ],
)
def test_it_reads_as_the_3d_world_does(flat, solid, only_3d):
    names = {name.replace("sphere", "circle") for name in dir(solid) if name[0] != "_"}
    assert names - set(dir(flat)) == only_3d


def test_each_record_has_the_fields_and_defaults_of_its_3d_form():
    joints = DistanceJoint2, SpringJoint2, FixedJoint2, RevoluteJoint2, PrismaticJoint2, WheelJoint2
    only_3d = {"gyroscopic", "lock_angular", "axis_a", "axis_b", "axle", "displaces"}
    for flat in [Body2(), Settings2(), Collider2(Circle(1)), *(kind() for kind in joints)]:
        assert type(flat).of(flat.lifted()) == flat
        for field in fields(flat.lifted()):
            if field.name not in {"shape", "rotation", "angular_velocity", *only_3d}:
                own = getattr(flat, field.name)
                assert isinstance(own, tuple) or own == field.default


def test_a_throw():
    world = World2()
    disc = put_disc(world, (1, 2), rotation=3.0, velocity=(3, 4), angular_velocity=2)
    world.step(0.5)
    assert disc.position == pytest.approx((2.5, 4 - G / 8), abs=2e-3)
    assert (disc.rotation, disc.angular_velocity) == pytest.approx((4 - math.tau, 2), abs=1e-3)
    assert world.time == pytest.approx(0.5)


def test_pushes_turn_anticlockwise():
    world = weightless()
    box = put_box(world, mass=2, inertia=0.5)
    box.add_impulse((0, 4), point=(0.25, 0))
    assert (*box.velocity, box.angular_velocity) == pytest.approx((0, 2, 2))
    box.add_angular_impulse(-1)
    box.add_force((6, 0))
    box.add_torque(1)
    world.step(0.25)
    assert (*box.velocity, box.angular_velocity) == pytest.approx((0.75, 2, 0.5))
    box.move_to((5, 6), 1.0)
    assert (*box.position, box.rotation, box.body.inertia) == pytest.approx((5, 6, 1, 0.5))


def test_settings_change_during_a_run():
    world = World2(settings=Settings2((2, -4)))
    light, railed, damped, held = (put_disc(world, (x, 0), velocity=(1, 0)) for x in (0, 3, 6, 9))
    light.gravity_scale, railed.lock_linear, held.frozen = 0.5, (False, True), True
    damped.gravity_scale, damped.linear_damping = 0, 2
    world.step(0.5)
    assert (*light.velocity, *railed.velocity) == pytest.approx((1.5, -1, 2, 0))
    assert (damped.velocity[0], *held.position) == pytest.approx((math.exp(-1), 9, 0), rel=1e-2)
    assert railed.body.lock_linear == railed.lock_linear == (False, True)
    with pytest.raises(AttributeError):
        light.asleep = True


def test_events_layers_and_sleep():
    world = floored()
    floor, zone = (
        world.entities[0],
        world.add(Collider2(Circle(0.2), trigger=True), position=(0, 1)),
    )
    disc = put_disc(world, (0, 1.1), mass=2, velocity=(0, -3))
    ghost = put_disc(world, (3, 0.2), surface={"layers": Layers(1, 0)})
    world.step(0.3)
    (event,), (blow,) = world.triggers, world.collisions
    assert (event.trigger, event.other, blow.a, blow.b, blow.began) == (zone, disc, floor, disc, 1)
    assert (*blow.point, *blow.normal) == pytest.approx((0, 0, 0, 1), abs=1e-3)
    assert blow.impulse == pytest.approx(2 * math.sqrt(9 + 2 * G), rel=0.03)
    assert ghost.position[1] < -0.1
    world.remove(ghost)
    world.step(1)
    assert (disc.asleep, ghost.removed, world.entities) == (True, True, [floor, zone, disc])
    lines = world.debug_lines()
    assert np.abs(lines.segments[lines.index == floor.index] - (0, -0.5)) == pytest.approx(
        np.broadcast_to((60, 0.5), (4, 2, 2))
    )


def test_a_kinematic_body_carries():
    world = World2()
    deck = world.add(Collider2(Box2((3, 0.1))), kinematic2())
    box, deck.velocity = put_box(world, (0, 0.35)), (1, 0.5)
    world.step(0.5)
    assert (*deck.position, *box.velocity) == pytest.approx((0.5, 0.25, 1, 0.5), abs=1e-3)


def test_a_saved_state_goes_on_the_same_in_any_2d_world():
    world, other = floored(), World2()
    box = put_box(world, (0, 0.4), rotation=0.5)
    world.add_joint(SpringJoint2(None, box, (1, 1)))
    state = world.save_state()
    world.step(0.3)
    end, late = box.position, put_disc(world)
    for each in world, other:
        each.restore_state(state)
        each.step(0.3)
        assert each.joints[0].b is each.entities[1]
        assert each.entities[1].position.tolist() == end.tolist()
    assert (world.entities[1], late.removed) == (box, True)


def test_a_rod_swings_with_a_pendulums_period_and_a_rope_goes_slack():
    world = World2()
    bob, weight = put_disc(world, (math.sin(0.1), -math.cos(0.1))), put_disc(world, (5, -1))
    rod = world.add_joint(DistanceJoint2(None, bob))
    rope = world.add_joint(DistanceJoint2(None, weight, (5, 0), max=2))
    world.step(math.pi / math.sqrt(G))
    assert (bob.position[0], rod.distance) == pytest.approx((-math.sin(0.1), 1), abs=2e-3)
    assert (*weight.position, rope.force) == pytest.approx((5, -2, G), abs=2e-3)


def test_springs_rest_at_their_load():
    world = World2()
    hung, railed = put_disc(world, (0, -1), mass=2), put_disc(world, (5, 0), mass=2)
    world.add_joint(SpringJoint2(None, hung, stiffness=400, damping=50))
    slider = PrismaticJoint2(None, railed, (5, 0), axis=(3, 4), stiffness=400, damping=50)
    rail = world.add_joint(slider)
    world.step(1)
    assert (hung.position[1], rail.translation) == pytest.approx(
        (-1 - G / 200, -0.8 * G / 200), abs=2e-4
    )


def test_a_weld_bears_its_load_and_breaks_beyond_it():
    world = World2()
    beam = put_box(world, (1, 0), (1, 0.1), mass=3, rotation=0)
    weld = world.add_joint(FixedJoint2(None, beam, anchor_b=(-1, 0)))
    world.step(0.2)
    assert (weld.force, weld.torque) == pytest.approx((3 * G, 3 * G), rel=1e-2)
    assert (*beam.position, beam.rotation) == pytest.approx((1, 0, 0), abs=1e-4)
    weld.break_torque = 2 * G
    world.step(0.3)
    assert ([event.joint for event in world.breaks], weld.broken) == ([weld], True)
    assert beam.position[1] < -0.3


def test_a_revolute_joints_motor_limits_and_target():
    world = weightless()
    arm = put_box(world, rotation=2.0, inertia=0.5)
    pin = world.add_joint(RevoluteJoint2(None, arm, motor_speed=9, max_motor_torque=1))
    world.step(0.5)
    assert (arm.angular_velocity, pin.angle, arm.rotation) == pytest.approx(
        (1, 0.25, 2.25), abs=0.01
    )
    pin.set(min_angle=-0.5, max_angle=0.5, max_motor_torque=100)
    world.step(0.3)
    assert pin.angle == pytest.approx(0.5, abs=1e-3)
    pin.motor_speed = -9
    world.step(0.3)
    assert (pin.angle, pin.motor_speed) == pytest.approx((-0.5, -9), abs=1e-3)
    pin.set(motor_target=0.2, rest_rotation=1.5)
    world.step(0.4)
    assert (arm.rotation, pin.rest_rotation) == pytest.approx((1.7, 1.5), abs=1e-3)


def test_a_sliders_axis_turns_with_its_body():
    world = weightless()
    base, block = world.add(None, rotation=math.pi / 2), put_box(world)
    rail = world.add_joint(PrismaticJoint2(base, block, motor_speed=2, max_motor_force=1e4, max=1))
    world.step(0.25)
    assert (*block.position, block.rotation) == pytest.approx((0, 0.5, 0), abs=0.01)
    world.step(0.5)
    assert (rail.translation, rail.axis, rail.a) == (pytest.approx(1, abs=1e-3), (1, 0), base)
    world.remove(block)
    assert rail.removed


def test_wheels_sag_by_their_frequency_and_roll_the_chassis():
    world = floored()
    chassis = put_box(world, (0, 0.6), (1, 0.1), mass=50)
    axles = [
        world.add_joint(
            WheelJoint2(chassis, put_disc(world, (x, 0.3), 0.3, mass=5), (x, -0.3), frequency=3)
        )
        for x in (-0.8, 0.8)
    ]
    for axle in axles:
        axle.set(motor_speed=-4, max_motor_torque=100)
    world.step(1.2)
    assert [axle.translation for axle in axles] == pytest.approx(
        [G / (3 * math.tau) ** 2] * 2, rel=0.02
    )
    assert chassis.velocity == pytest.approx((1.2, 0), abs=0.01)


@pytest.mark.parametrize(("strength", "holds"), [(1e7, True), (1e2, False)])
def test_glue_holds_a_beam_out_from_a_wall(strength, holds):
    world = World2()
    blocks = [put_box(world, (0.5 * i, 0), mass=20 * bool(i)) for i in range(4)]
    bonding = world.glue(blocks, strength)
    drop = -watch(world, 0.5, lambda: blocks[-1].position[1])[-1]
    assert bonding.areas == pytest.approx([0.25] * 3)
    assert bonding.broken.any() != holds
    assert drop < 1e-3 if holds else drop > 0.5
    assert world.entities == blocks


BALL = Collider2(Circle(1))
SPHERE = solver.Sphere(1)


@pytest.mark.parametrize(
    ("collider", "more", "message"),
    [
        (solver.Collider3(SPHERE), {}, "must be a Collider2, not Collider3"),
        (BALL, {"body": solver.Body3()}, "must be a Body2, not Body3"),
        (Collider2(SPHERE), {}, "Sphere is not a 2D shape"),
        (Collider2(Compound2([Part2(SPHERE)])), {}, "part 0: Sphere is not a 2D shape"),
        (BALL, {"position": (0, 0, 0)}, r"position must have shape \(2,\)"),
        (BALL, {"rotation": (1, 0, 0, 0)}, "rotation must be a number"),
        (BALL, {"body": Body2(velocity=(math.nan, 0))}, "velocity must be finite"),
        (BALL, {"body": Body2(inertia=0)}, "inertia must be above zero"),
        (Collider2(Polygon2([(0, 0), (1, 1), (1, 0), (0, 1)])), {}, "crosses itself"),
        (Collider2(Polygon2([(0, 0), (1, 1), (2, 2)])), {}, "no area"),
    ],
)
def test_a_bad_body_is_named_and_changes_nothing(collider, more, message):
    world = World2()
    with pytest.raises(PhysicsError, match=f'Body "Odd": .*{message}'):
        world.add(collider, name="Odd", **more)
    assert world.entities == []


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: World2(settings=solver.Settings3()), "Settings2, not Settings3"),
        (lambda: World2((0, 0, -9)), "gravity must have shape"),
        (lambda: World2().add_joint(solver.HingeJoint3()), "HingeJoint3 is not a 2D joint"),
        (lambda: World2().raycast(solver.Ray3((0, 0, 0), (1, 0, 0))), "Ray2, not Ray3"),
        (lambda: World2().overlap_shape(SPHERE, (0, 0)), "Sphere is not a 2D shape"),
        (lambda: World2().restore_state(World3().save_state()), "another dimension"),
        (lambda: World2().remove(put(World2(), Circle(1))), "not in this world"),
        (lambda: solver.PlacedShape2(SPHERE), "Sphere is not a 2D shape"),
        (lambda: World3(settings=Settings2()), "Settings3, not Settings2"),
        (lambda: World3().add(BALL), "Collider3, not Collider2"),
        (lambda: World3().add(solver.Collider3(Circle(1))), "needs a 2D world"),
        (lambda: World3().add_joint(FixedJoint2()), "FixedJoint2 is not a 3D joint"),
        (lambda: World3().raycast(solver.Ray2((0, 0), (1, 0))), "Ray3, not Ray2"),
        (lambda: World3().overlap_shape(Circle(1), (0, 0, 0)), "needs a 2D world"),
        (lambda: solver.PlacedShape3(Circle(1)), "needs a 2D world"),
    ],
)
def test_the_dimensions_do_not_mix(mistake, message):
    with pytest.raises(PhysicsError, match=message):
        mistake()


def test_a_bad_change_to_a_joint_is_named_and_changes_nothing():
    world = World2()
    pin = world.add_joint(RevoluteJoint2(None, put_disc(world), name="Pin"))
    for settings in {"axis_a": (0, 1)}, {"anchor_a": (1, 2, 3)}, {"min_angle": 1, "max_angle": 0}:
        with pytest.raises(
            PhysicsError, match=r'^Joint "Pin": (axis_a.*RevoluteJoint2|anc|the low)'
        ):
            pin.set(**settings)
    assert pin.record == RevoluteJoint2(None, world.entities[0], name="Pin")


def test_all_states_at_once_are_each_entitys_own():
    world = World2()
    world.add(Collider2(Box2((9, 1))), position=(0, -1))
    world.add(Collider2(Box2((0.5, 0.4))), Body2(angular_velocity=-2), position=(1, 9))
    world.step(0.3)

    for name, rows in vars(world.body_states()).items():
        assert np.array_equal(rows, [getattr(each, name) for each in world.entities]), name


def test_a_drag_lifts_a_body_to_its_target_and_lets_it_fall():
    world = World2()
    drag = world.drag(ball := world.add(Collider2(Circle(0.2)), Body2(3)))
    for _ in range(120):
        drag.target = (1, 2)
        world.step(1 / 60)
    assert ball.position == pytest.approx((1, 2), abs=1e-3)
    assert drag.point == pytest.approx(drag.target, abs=1e-3)
    drag.release()
    world.step(0.5)
    assert ball.velocity[1] == pytest.approx(-0.5 * 9.81, rel=0.01)
