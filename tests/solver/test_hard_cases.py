"""Spin, energy, sleep, thin things and heavy loads, against what mechanics says."""

import math

import numpy as np
import pytest
from numpy.linalg import norm

from garage import surface
from staging import (
    G,
    X,
    Y,
    Z,
    add_ball,
    add_box,
    energy,
    rotate,
    trace,
    turn,
    weightless,
    with_floor,
)
from tumble.solver import (
    BallJoint3,
    Body2,
    Body3,
    Box2,
    Box3,
    Capsule,
    Chain2,
    CharacterController3,
    Circle,
    Collider2,
    Collider3,
    Compound3,
    Cone,
    Cylinder,
    DistanceJoint3,
    FixedJoint3,
    HingeJoint3,
    MeshShape,
    Part3,
    Polygon2,
    Sphere,
    World2,
    World3,
)
from walkway import grid_mesh


@pytest.mark.parametrize(
    ("shape", "spin", "arm"),
    [
        (Cylinder(0.2, 0.02), 60, 0.1),
        (Box3((0.15, 0.02, 0.15)), 150, 0.15),
        (Cylinder(0.03, 0.004), 600, 0.03),
    ],
)
def test_a_gyroscope_stays_level_and_precesses(shape, spin, arm):
    world = World3()
    disc = world.add(Collider3(shape), Body3(2), position=arm * Y)
    world.add_joint(BallJoint3(None, disc, anchor_b=-arm * Y))
    rate = 2 * G * arm / (disc.inertia[1, 1] * spin)
    disc.angular_velocity, disc.velocity = (0, spin, rate), -arm * rate * X
    x, y, z = trace(world, 3, lambda: disc.position).T
    assert np.abs(z).max() < 0.01 * arm
    assert np.ptp(np.unwrap(np.arctan2(y, x))) == pytest.approx(3 * rate, rel=0.01)


def test_a_small_top_stays_up():
    world, lean = with_floor(), turn(X, math.pi / 2 + 0.15)
    top = world.add(
        Collider3(Compound3([Part3(Cylinder(0.02, 0.003)), Part3(Capsule(0.002, 0.013))])),
        Body3(angular_velocity=150 * rotate(lean, Y)),
        position=0.015 * Z,
        rotation=lean,
    )
    assert trace(world, 8, lambda: rotate(top.rotation, Y)[2], 10).min() > math.cos(0.2)


def test_a_spun_coin_stands_for_seconds_and_then_lies_down():
    world = with_floor()
    coin = world.add(
        Collider3(Cylinder(0.012, 0.001)),
        Body3(angular_velocity=60 * Z),
        position=0.01205 * Z,
        rotation=turn(X, 0.05),
    )
    heights = trace(world, 12, lambda: coin.position[2], 10)
    assert heights[:25].min() > 0.01
    assert coin.asleep


def test_a_leaning_coin_rolls_in_its_circle():
    world, radius, lean, circle = with_floor(friction=0.8), 0.06, 0.2, 0.4
    rate = math.sqrt(4 * G * math.tan(lean) / (6 * circle + radius * math.sin(lean)))
    axis = np.array([math.cos(lean), 0, math.sin(lean)])
    spin = rate * (Z - (circle + radius * math.sin(lean)) / radius * axis)
    coin = world.add(
        Collider3(Cylinder(radius, 0.0003), rotation=turn(Z, math.pi / 2), friction=0.8),
        Body3(velocity=rate * circle * Y, angular_velocity=spin),
        position=(circle, 0, radius * math.cos(lean) + 0.0003 * math.sin(lean)),
        rotation=turn(Y, -lean),
    )
    widths = np.ptp(trace(world, 4, lambda: coin.position[:2]), axis=0)
    assert widths == pytest.approx([2 * circle] * 2, rel=0.05)


def test_a_spinning_puck_slides_farther():
    ends = []
    for spin in (0, 30):
        world = with_floor()
        puck = add_box(world, 0.02 * Z, (0.2, 0.2, 0.02), velocity=2 * X, angular_velocity=spin * Z)
        world.step(2)
        ends.append(puck.position[0])
    assert ends[0] == pytest.approx(2**2 / (2 * 0.5 * G), rel=0.03)
    assert ends[1] > 1.5 * ends[0]


@pytest.mark.parametrize("kind", ["rope", "ball", "hinge"])
@pytest.mark.parametrize(("length", "speed"), [(1, 10), (0.5, 12), (3, 20)])
def test_a_whirled_weight_keeps_its_speed(kind, length, speed):
    world = weightless()
    ball = add_ball(
        world, length * X, 0.05, velocity=speed * Y, angular_velocity=speed / length * Z
    )
    world.add_joint(
        {
            "rope": DistanceJoint3(None, ball, max=length),
            "ball": BallJoint3(None, ball, anchor_b=-length * X),
            "hinge": HingeJoint3(None, ball, anchor_b=-length * X, axis_a=Z),
        }[kind]
    )
    speeds = trace(world, 10, lambda: norm(ball.velocity), 1)
    assert speeds[1] > 0.96 * speed
    assert speeds[-1] == pytest.approx(speeds[1], rel=0.005)


def swinging_sign(**limits):
    world = World3()
    tilt = turn(Y, -0.5)
    sign = add_box(world, rotate(tilt, -0.5 * Z), (0.02, 0.3, 0.3), rotation=tilt)
    world.add_joint(HingeJoint3(None, sign, anchor_b=0.5 * Z, **limits))
    return trace(world, 6, lambda: math.asin(2 * sign.position[0]))


def test_limits_damp_a_swing_only_once_they_are_reached():
    free = swinging_sign()
    assert swinging_sign(min_angle=-2, max_angle=2) == pytest.approx(free, abs=1e-4)
    assert np.abs(swinging_sign(min_angle=-0.9, max_angle=0.9)[-100:]).max() < 0.6 * 0.5


@pytest.mark.parametrize("restitution", [0.5, 0.95, 1])
def test_a_bouncy_ball_takes_spin(restitution):
    world = with_floor()
    ball = add_ball(world, Z, velocity=3 * X, surface={"restitution": restitution})
    world.step(0.6)
    assert ball.velocity[0] == pytest.approx(3 * 5 / 7, rel=0.01)


@pytest.mark.parametrize(("length", "swing"), [(10, 0.1), (10, 0.03), (30, 0.2)])
def test_a_slow_pendulum_does_not_sleep_at_the_top(length, swing):
    world = World3()
    bob = add_ball(world, (swing, 0, -math.sqrt(length**2 - swing**2)), 0.5)
    world.add_joint(DistanceJoint3(None, bob))
    places = trace(world, 30, lambda: bob.position[0], 10)
    assert np.ptp(places[-120:]) == pytest.approx(2 * swing, rel=0.02)


@pytest.mark.parametrize("height", [1, 30])
@pytest.mark.parametrize("past", [-0.001, 0.001])
def test_a_post_does_not_sleep_on_its_edge(height, past):
    world, half = with_floor(100, friction=0.9), np.array([0.1, 0.1, 0.5]) * height
    tilt = turn(Y, math.atan(0.2) + past)
    post = add_box(
        world, rotate(tilt, half * (-1, 0, 1)), half, rotation=tilt, surface={"friction": 0.9}
    )
    world.step(12 * math.sqrt(height))
    assert post.position[2] == pytest.approx(half[0 if past > 0 else 2], rel=1e-3)
    assert post.asleep


@pytest.mark.parametrize(
    "shape", [Capsule(0.002, 0.3), Cylinder(0.004, 0.4), Box3((0.4, 0.01, 0.003))]
)
def test_thin_things_stay_on_a_wavy_mesh(shape):
    world, random, across = World3(), np.random.default_rng(5), np.linspace(-30, 30, 61)
    world.add(
        Collider3(grid_mesh(across, across, lambda x, y: 0.1 * np.sin(2 * x) * np.cos(2 * y)))
    )
    bodies = [
        world.add(
            Collider3(shape),
            Body3(velocity=-10 * Z, angular_velocity=random.normal(0, 8, 3)),
            position=(3 * x - 9, 3 * y - 9, 2),
            rotation=turn(random.normal(size=3), 2),
        )
        for x, y in np.ndindex(7, 7)
    ]
    world.step(2)
    assert min(each.position[2] for each in bodies) > -0.11


@pytest.mark.parametrize("side", [1, 5])
@pytest.mark.parametrize("speed", [0.5, 5])
def test_a_press_pushes_nothing_through_a_plane(side, speed):
    world, ends = World3(), np.array([-9.0, 9])
    world.add(Collider3(grid_mesh(ends, ends, lambda x, y: 0 * x)))
    crates = [add_box(world, (0.501 * x, 0.501 * y, 0.25), 0.25) for x, y in np.ndindex(side, side)]
    press = add_box(world, 1.1 * Z, (6, 6, 0.5), kinematic=True)
    for velocity, seconds in ((-speed, 0.6 / speed), (0, 0.5), (1, 2)):
        press.velocity = velocity * Z
        world.step(seconds)
        assert min(each.position[2] for each in crates) > 0.25 / 2
    assert [each.position[2] for each in crates] == pytest.approx([0.25] * side**2, abs=0.002)


def test_a_heap_bears_a_cube_of_thousands_of_times_the_mass():
    world, random = with_floor(), np.random.default_rng(0)
    for way in (X, -X, Y, -Y):
        world.add(Collider3(Box3(2 - 1.75 * np.abs(way))), position=1.75 * way + 2 * Z)
    for x, y, z in np.ndindex(8, 8, 6):
        place = (np.array([x, y, z]) + 0.5) * 0.36 - (1.44, 1.44, 0)
        add_box(world, place, 0.1, 8, turn(random.normal(size=3), 2))
    world.step(2)
    cube = add_box(world, 3.5 * Z, 1, 62_800)
    start = energy(world)
    rows = trace(
        world, 3, lambda: (max(each.depth for each in world.collisions), energy(world)), 24
    )
    assert rows[:, 0].max() < 0.05 * 0.2
    assert rows[:, 1].max() <= start * (1 + 1e-4)
    assert cube.position[2] > 1.5


@pytest.mark.parametrize("steps_first", [False, True])
def test_a_trigger_reports_a_character_with_no_body_but_not_the_floor(steps_first):
    world, controller = with_floor(), CharacterController3()
    zone = world.add(Collider3(Box3((1, 1, 1)), trigger=True), position=4 * X)
    hero = world.add(Collider3(Box3((0.3, 0.3, 0.8))), position=Z)
    world.step(0.1 * steps_first)
    for velocity, expected in ((4, [(zone, hero)]), (0, [(zone, hero)]), (4, [])):
        controller.move(world, hero, velocity * X, 1)
        world.step(0.1)
        assert [(each.trigger, each.other) for each in world.triggers] == expected


def test_a_cube_that_hangs_by_two_corners_stops_swinging():
    world, diagonal = World3(), 0.25 * math.sqrt(3)
    for side in (-1, 1):
        lean = turn(Y, side * 0.5)
        position = side * (diagonal * X + rotate(lean, 0.5 * X))
        world.add(Collider3(Box3((0.5, 1, 1))), position=position, rotation=lean)
    along_x = turn(np.cross((1, 1, 1), X), math.acos(1 / math.sqrt(3)))
    cube = world.add(
        Collider3(Box3((0.25, 0.25, 0.25)), rotation=along_x),
        Body3(center_of_mass=-0.02 * Z, angular_velocity=X),
    )
    world.step(4)
    assert cube.asleep
    assert norm(cube.position) < 0.01


def test_rounding_does_not_choose_between_equal_contacts():
    ends = []
    for far in (0, 1e3, 1e6):
        world = World3()
        world.add(Collider3(Box3((9, 9, 1))), position=(far, far, -1))
        boxes = [
            add_box(world, (far + column + row / 2, far, 0.52 + 1.02 * row), 0.5)
            for row in range(6)
            for column in range(6 - row)
        ]
        world.step(1.5)
        ends.append([each.position - (far, far, 0) for each in boxes])
    assert np.ptp(ends, axis=0).max() < 1e-3


def test_a_light_tray_of_hundreds_of_stones_comes_to_rest():
    world, random = with_floor(), np.random.default_rng(0)
    sides = [
        Part3(Box3(np.where(way, 0.01, (0.5, 0.5, 0.2))), offset=0.5 * way + 0.2 * Z)
        for way in (X, -X, Y, -Y)
    ]
    tray = Compound3([Part3(Box3((0.5, 0.5, 0.01))), *sides])
    tray = world.add(Collider3(tray), Body3(2), position=0.01 * Z)
    for place in np.ndindex(10, 10, 4):
        position = 0.095 * (np.array(place) - (4.5, 4.5, -0.8))
        add_box(world, position, 0.025, 0.25, turn(random.normal(size=3), 2))
    world.step(4)
    assert tray.asleep


def test_a_wall_of_tiny_bricks_stands():
    world = with_floor()
    bricks = [
        add_box(
            world, 0.01 * np.array((x + z % 2 / 2, 0, 0.35 * z + 0.175)), (0.00495, 0.0025, 0.00175)
        )
        for z in range(24)
        for x in range(8 - z % 2)
    ]
    start = bricks[-1].position
    world.step(1.5)
    assert norm(bricks[-1].position - start) < 3e-4


@pytest.mark.parametrize("speed", [12, 25, 60])
@pytest.mark.parametrize("side", ["a", "b"])
def test_a_fast_whirl_keeps_its_first_speed_on_either_side_of_a_hinge(speed, side):
    world = weightless()
    ball = add_ball(world, 0.5 * X, 0.06, velocity=0.5 * speed * Y, angular_velocity=speed * Z)
    sides = {"a": None, "b": None, side: ball, f"anchor_{side}": -0.5 * X}
    world.add_joint(HingeJoint3(**sides, axis_a=Z, axis_b=Z))
    world.step(10)
    assert ball.angular_velocity[2] == pytest.approx(speed, rel=0.02)


@pytest.mark.parametrize("shape", [Cylinder(0.1, 0.1), Box3((0.1, 0.1, 0.1))])
def test_a_press_that_stays_shut_pushes_nothing_through_a_plane(shape):
    world, ends = World3(), np.array([-9.0, 9])
    world.add(Collider3(grid_mesh(ends, ends, lambda x, y: 0 * x)))
    crate = world.add(Collider3(shape), Body3(), position=0.1 * Z, rotation=turn(X, math.pi / 2))
    press = add_box(world, 0.43 * Z, (2, 2, 0.2), kinematic=True, velocity=-0.5 * Z)
    world.step(0.4)
    press.velocity = 0 * Z
    world.step(3)
    assert crate.position[2] > 0.09


def test_islands_that_retry_do_not_take_each_other_back_for_ever():
    world, random, across = World3(), np.random.default_rng(1), np.linspace(-2, 2, 51)
    bowl = lambda x, y: 0.06 * np.sin(7 * x) * np.cos(5 * y) + 0.25 * (x * x + y * y)  # noqa: E731
    world.add(Collider3(grid_mesh(across, across, bowl)))
    needles = [
        world.add(
            Collider3(Cylinder(0.002, 0.12), restitution=0.4),
            Body3(velocity=-6 * Z),
            position=(0.25 * x - 1.1, 0.3 * y - 0.6, 0.8 + 0.4 * z),
            rotation=turn(random.normal(size=3), 2),
        )
        for x, y, z in np.ndindex(10, 5, 3)
    ]
    world.step(0.5)
    x, y, z = np.transpose([each.position for each in needles])
    assert (z > bowl(x, y) - 0.01)[np.maximum(abs(x), abs(y)) < 1.8].all()


@pytest.mark.parametrize("seed", range(3))
def test_no_tiny_shape_in_a_pile_is_pushed_through_a_line(seed):
    world, random = World2(), np.random.default_rng(seed)
    world.add(Collider2(Chain2([(-0.1, 1), (-0.1, 0), (0.1, 0), (0.1, 1)])))
    for x, y in np.ndindex(9, 12):
        size = random.uniform(0.003, 0.007)
        triangle = Polygon2([(size, -size), (0, size), (-size, -size)])
        shape = (Circle(size), Box2((size, 0.5 * size)), triangle)[random.integers(3)]
        place = (0.021 * (x - 4), 0.05 + 0.021 * y)
        world.add(Collider2(shape), Body2(), position=place, rotation=random.uniform(0, 6))
    world.step(0.6)
    x, y = world.body_states().position.T
    assert y.min() >= 0
    assert np.abs(x).max() < 0.1


@pytest.mark.parametrize("height", [0.0, -0.02])
@pytest.mark.parametrize("shape", [Box3((1, 1, 1)), Sphere(1), Cylinder(1, 1), Cone(1, 1)])
@pytest.mark.parametrize("floor", ["slab", "mesh"])
def test_what_starts_halfway_through_a_floor_comes_out_on_top(floor, shape, height):
    world = World3()
    corners = [(-9, -9, 0), (9, -9, 0), (9, 9, 0), (-9, 9, 0)]
    sheet = MeshShape(corners, [(0, 1, 2), (0, 2, 3)]) if floor == "mesh" else Box3((9, 9, 0.002))
    world.add(Collider3(sheet))
    body = world.add(Collider3(shape), Body3(), position=(0, 0, height))
    world.step(2)
    assert body.position[2] > 0.3


@pytest.mark.parametrize("bumps", [0, 0.02])
@pytest.mark.parametrize("cell", [4, 0.4])
def test_what_starts_slanting_through_a_mesh_is_reported_and_comes_out_on_top(cell, bumps):
    random, marks = np.random.default_rng(0), np.arange(-4, 4.1, cell)
    heights = random.normal(size=(len(marks),) * 2) * bumps
    ground = surface(np.stack([*np.meshgrid(marks, marks), heights], -1))
    for shape in Box3((0.05, 1, 0.05)), Box3((0.5, 1, 0.1)), Cylinder(0.05, 1):
        for slant in 0.8, 1.3:
            (world := World3()).add(ground)
            pose = {"position": (0.31, 0.17, 0.15), "rotation": turn(X, slant)}
            body = world.add(Collider3(shape, rolling_resistance=0.5), Body3(), **pose)
            assert world.near_pairs(0).gap.min(initial=0) < -0.02
            world.step(3)
            assert body.position[2] > 0
            assert world.near_pairs(0).gap.min(initial=0) > -1e-3


def test_a_joint_draws_a_body_through_a_mesh_sooner_than_tear():
    world, corners = World3(), [(-9, -9, 0), (9, -9, 0), (9, 9, 0), (-9, 9, 0)]
    world.add(Collider3(MeshShape(corners, [(0, 1, 2), (0, 2, 3)])))
    # Working the large one out of the floor pulls the small one up against its underside.
    large, small = add_box(world, (4, 0, 0.2), 1, 100), add_ball(world, (4, 0, -0.055), 0.05)
    large.mark_posed()
    world.add_joint(FixedJoint3(large, small, small.position - large.position))
    apart = trace(world, 5, lambda: norm(small.position - large.position))
    assert np.ptp(apart) < 0.1
    assert apart[-1] == pytest.approx(apart[0], abs=1e-3)
