"""Friction, rolling, bounces and stacks against closed forms."""

import math
from dataclasses import replace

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
    momentum,
    rotate,
    trace,
    turn,
    use_soft_step,
    weightless,
    with_floor,
    with_slope,
)
from tumble.solver import (
    Body3,
    Box3,
    Capsule,
    Collider3,
    Compound3,
    Cone,
    ConvexHull,
    Cylinder,
    FixedJoint3,
    HingeJoint3,
    MeshShape,
    Part3,
    Settings3,
    Sphere,
    World3,
)

OCTAHEDRON = ConvexHull(0.3 * np.vstack([np.eye(3), -np.eye(3)]))
TABLE = Compound3(
    [Part3(Box3((0.3, 0.3, 0.03)), (0, 0, 0.15))]
    + [Part3(Box3((0.03, 0.03, 0.15)), (x, y, 0)) for x in (-0.25, 0.25) for y in (-0.25, 0.25)]
)
SHAPES = {
    "sphere": Sphere(0.25),
    "box": Box3((0.3, 0.2, 0.1)),
    "capsule": Capsule(0.1, 0.2),
    "cylinder": Cylinder(0.2, 0.15),
    "cone": Cone(0.2, 0.25),
    "hull": OCTAHEDRON,
    "compound": TABLE,
}


def sheet(cells=24, size=0.5, height=lambda x, y: 0 * x):
    x, y = np.meshgrid(*[(np.arange(cells + 1) - cells / 2) * size] * 2)
    corner = (np.arange(cells) + (cells + 1) * np.arange(cells)[:, None]).reshape(-1, 1)
    triangles = corner + np.array([0, 1, cells + 2, 0, cells + 2, cells + 1])
    return MeshShape(
        np.column_stack([x.ravel(), y.ravel(), height(x, y).ravel()]), triangles.ravel()
    )


@pytest.mark.parametrize("friction", [0.2, 0.5, 0.9])
def test_a_box_slips_just_past_the_friction_angle(friction):
    for excess in (-0.01, 0.01):
        angle = math.atan(friction) + excess
        world, tilt, downhill, normal = with_slope(angle, friction=friction)
        box = add_box(
            world, 0.1 * normal, (0.5, 0.5, 0.1), rotation=tilt, surface={"friction": friction}
        )
        speeds = trace(world, 1, lambda box=box, downhill=downhill: box.velocity @ downhill, rate=4)
        expected = max(G * (math.sin(angle) - friction * math.cos(angle)), 0)
        assert np.diff(speeds[1:]) * 4 == pytest.approx(expected, rel=0.002, abs=1e-6)


def test_a_pair_takes_the_geometric_mean_of_friction():
    world = with_floor(friction=0.8)
    box = add_box(
        world, (0, 0, 0.1), (0.5, 0.5, 0.1), velocity=(3, 4, 0), surface={"friction": 0.2}
    )
    world.step(2)
    assert_allclose(box.position[:2], np.array([0.6, 0.8]) * 25 / (2 * 0.4 * G), rtol=0.01)


@pytest.mark.parametrize(("shape", "share"), [(Sphere(0.2), 5 / 7), (Cylinder(0.2, 0.1), 2 / 3)])
def test_rolling_down_a_slope(shape, share):
    world, _, downhill, normal = with_slope(0.3)
    roller = world.add(Collider3(shape), Body3(), position=0.2 * normal)
    heights = trace(world, 2, lambda: roller.position @ normal)
    assert roller.velocity @ downhill == pytest.approx(2 * share * G * math.sin(0.3), rel=0.002)
    assert roller.angular_velocity[1] * 0.2 == pytest.approx(roller.velocity @ downhill, rel=0.002)
    assert np.ptp(heights) < 1e-5


@pytest.mark.parametrize("ground", ["box", "mesh", "tiles"])
@pytest.mark.parametrize(
    "shape", [Sphere(0.2), Cylinder(0.2, 0.1), Capsule(0.2, 0.1), Box3((0.2,) * 3)]
)
def test_seams_in_a_level_floor_are_not_felt(shape, ground):
    world = with_floor() if ground == "box" else World3()
    if ground == "mesh":
        world.add(Collider3(sheet()))
    for x in range(-6, 7) if ground == "tiles" else ():
        world.add(Collider3(Box3((0.25, 2, 0.5))), position=(x / 2, 0, -0.5))
    rolls = not isinstance(shape, Box3)
    body = Body3(velocity=3 * X, angular_velocity=15 * Y * rolls)
    mover = world.add(Collider3(shape, friction=0.5 * rolls), body, position=(-2, 0.13, 0.2))
    path = trace(world, 1, lambda: mover.position)
    assert np.abs(path[:, 1:] - (0.13, 0.2)).max() < 1e-4
    assert mover.velocity[0] == pytest.approx(3, rel=1e-3)


def test_rolling_resistance_is_the_slope_that_a_ball_holds():
    for slope, moves in ((0.045, False), (0.06, True)):
        world, _, downhill, normal = with_slope(math.atan(slope))
        ball = add_ball(world, 0.1 * normal, surface={"rolling_resistance": 0.05})
        world.step(1)
        expected = moves * 5 / 7 * G * (slope - 0.05) * math.cos(math.atan(slope))
        assert ball.velocity @ downhill == pytest.approx(expected, rel=0.02, abs=1e-5)


@pytest.mark.parametrize("restitution", [0.3, 0.8, 1.0])
@pytest.mark.parametrize("shape", [Sphere(0.1), Box3((0.1, 0.1, 0.1))])
def test_a_bounce_returns_the_square_of_restitution(shape, restitution):
    world = with_floor()
    body = world.add(Collider3(shape, restitution=restitution), Body3(), position=(0, 0, 2.1))
    heights = trace(world, 1.4, lambda: body.position[2] - 0.1, rate=120)
    assert heights[80:].max() == pytest.approx(2 * restitution**2, rel=0.005)
    assert heights.min() > -1e-3


def test_a_bouncy_ball_comes_to_rest():
    world = with_floor()
    ball = add_ball(world, (0, 0, 0.6), surface={"restitution": 0.6})
    world.step(3)
    assert ball.asleep
    assert ball.position[2] == pytest.approx(0.1, abs=2e-4)


def test_a_ball_bounces_off_a_light_board_on_the_floor():
    world = with_floor()
    add_box(world, (0, 0, 0.01), (0.5, 0.5, 0.01), mass=0.1)
    ball = add_ball(world, (0, 0, 1.12), mass=5, surface={"restitution": 0.8})
    heights = trace(world, 1, lambda: ball.position[2] - 0.12)
    assert heights[30:].max() == pytest.approx(0.64, rel=0.02)


@pytest.mark.parametrize("restitution", [0.0, 0.5, 1.0])
def test_a_head_on_collision(restitution):
    world, surface = weightless(), {"restitution": restitution}
    light = add_ball(world, (-1, 0, 0), mass=1, velocity=4 * X, surface=surface)
    heavy = add_ball(world, (0, 0, 0), mass=3, surface=surface)
    world.step(1)
    assert light.velocity[0] == pytest.approx(1 - 3 * restitution, abs=0.005)
    assert heavy.velocity[0] == pytest.approx(1 + restitution, abs=0.005)


@pytest.mark.parametrize("name", SHAPES)
def test_a_glancing_collision_keeps_momentum(name):
    world = weightless()
    world.add(
        Collider3(SHAPES[name], restitution=0.4),
        Body3(2, velocity=3 * X),
        position=(-1, 0.1, 0.15),
        rotation=turn((1, 2, 3), 1),
    )
    target = add_box(world, (0, 0, 0), 0.2, mass=3)
    before, kinetic = momentum(world), energy(world)
    world.step(0.6)
    assert np.linalg.norm(target.velocity) > 0.3
    assert_allclose(momentum(world)[:3], before[:3], atol=1e-9)
    assert_allclose(momentum(world)[3:], before[3:], atol=0.02)
    assert energy(world) < kinetic


@pytest.mark.parametrize("gap", [0.0, 0.002])
@pytest.mark.parametrize("thrown", [1, 2])
def test_newtons_cradle(thrown, gap):
    world, surface = weightless(), {"restitution": 1.0, "friction": 0.0}
    balls = [
        add_ball(
            world,
            (i * (0.2 + gap) - (i < thrown), 0, 0),
            velocity=2 * X * (i < thrown),
            surface=surface,
        )
        for i in range(5)
    ]
    world.step(1)
    speeds = [ball.velocity[0] for ball in balls]
    assert_allclose(speeds, [0] * (5 - thrown) + [2] * thrown, atol=0.02)


@pytest.mark.parametrize("restitution", [0.0, 1.0])
@pytest.mark.parametrize("name", SHAPES)
def test_a_dropped_shape_never_gains_energy(name, restitution):
    world = with_floor()
    body = world.add(
        Collider3(SHAPES[name], restitution=restitution),
        Body3(angular_velocity=(2, -1, 3)),
        position=(0, 0, 1),
        rotation=turn((1, 2, 3), 1),
    )
    energies, heights = trace(world, 1.5, lambda: (energy(world), body.position[2])).T
    assert energies.max() < energies[0] * 1.002
    assert heights.min() > 0.09


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_rests_on_either_side_of_a_mesh(name, side):
    world = World3()
    world.add(Collider3(sheet(), rolling_resistance=0.1), rotation=turn(X, math.pi * (side < 0)))
    body = world.add(
        Collider3(SHAPES[name]), Body3(), position=(0.1, 0.2, 0.5), rotation=turn((1, 2, 3), 1)
    )
    world.step(4)
    assert body.asleep
    gap = world.shape_cast(SHAPES[name], body.position + Z, -2 * Z, body.rotation, ignore=[body])
    assert gap.fraction == pytest.approx(0.5, abs=2.5e-4)


@pytest.mark.parametrize("ratio", [1e3, 1e5])
def test_a_heavy_crate_dropped_on_a_light_one(ratio):
    world = with_floor()
    light = add_box(world, (0, 0, 0.5))
    heavy = add_box(world, (0.1, 0.1, 2.5), mass=ratio)
    heights = trace(world, 1.5, lambda: heavy.position[2])
    assert heights.min() > 1.499
    assert_allclose(light.position, (0, 0, 0.5), atol=1e-3)
    assert heavy.asleep


def test_a_tower_stands_without_sleeping():
    world = with_floor()
    world.settings = Settings3(sleep_time=0)
    tower = [add_box(world, (0.02 * (i % 3), 0, 0.25 + 0.5 * i), 0.25) for i in range(25)]
    world.step(2)
    assert_allclose(tower[-1].position, (0, 0, 12.25), atol=1e-3)


@pytest.mark.parametrize(("iterations", "sag"), [(1, 3e-3), (3, 1e-3)])
def test_a_pyramid_stands_and_sleeps(iterations, sag):
    world = with_floor()
    world.settings = Settings3(iterations=iterations)
    for row in range(15):
        for i in range(15 - row):
            top = add_box(world, ((i + row / 2) * 0.51, 0, 0.25 + row * 0.5), 0.25, 62.5)
    start = top.position
    world.step(2)
    assert_allclose(top.position, start, atol=sag)
    assert top.asleep


def test_a_mixed_pile_settles_inside_its_pit():
    world, random = with_floor(), np.random.default_rng(1)
    for axis in (X, -X, Y, -Y):
        world.add(Collider3(Box3(np.where(axis, 0.5, 6))), position=2.5 * axis)
    shapes = [SHAPES["box"], OCTAHEDRON, Box3((0.2, 0.2, 0.2))]
    cells = np.stack(np.meshgrid(range(5), range(5), range(7)), -1).reshape(-1, 3)
    bodies = [
        world.add(
            Collider3(shapes[i % 3]),
            Body3(),
            position=cell * 0.76 - (1.52, 1.52, -0.5),
            rotation=random.normal(size=4),
        )
        for i, cell in enumerate(cells)
    ]
    world.step(6)
    positions = np.array([body.position for body in bodies])
    assert np.abs(positions[:, :2]).max() < 2
    assert positions[:, 2].min() > 0.097
    assert all(body.asleep for body in bodies)
    for body in bodies[::5]:
        hits = world.overlap_shape(body.collider.shape, body.position, body.rotation, ignore=[body])
        assert all(hit.distance < 3e-3 for hit in hits)


def test_a_dynamic_tray_carries_two_hundred_objects():
    world = with_floor(friction=0)
    tray = add_box(world, (0, 0, 0.05), (2.2, 1.2, 0.05), mass=2)
    load = [
        add_box(world, (0.2 * i - 1.9, 0.2 * j - 0.9, 0.15), 0.05, mass=0.5)
        for i in range(20)
        for j in range(10)
    ]
    starts = np.array([box.position - tray.position for box in load])
    tray.add_force(102 * X)
    world.step(1)
    assert tray.velocity[0] == pytest.approx(1, rel=0.01)
    assert_allclose([box.position - tray.position for box in load], starts, atol=1e-3)


@pytest.mark.parametrize("name", SHAPES)
def test_bodies_that_start_overlapped_part_gently(name):
    world, shape = weightless(), SHAPES[name]
    a = world.add(Collider3(shape), Body3())
    b = world.add(Collider3(Box3((0.2, 0.2, 0.2))), Body3(), position=(0.1, 0.05, 0.25))
    path = trace(world, 1.5, lambda: b.position - a.position)
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() * 60 < 2
    assert energy(world) < 1e-6
    assert all(
        hit.distance < 1e-3
        for hit in world.overlap_shape(shape, a.position, a.rotation, ignore=[a])
    )


@pytest.mark.parametrize("far", [0, 1e4])
@pytest.mark.parametrize("size", [0.005, 0.1, 100])
def test_any_size_at_any_distance(size, far):
    origin = np.array([far, -far, far])
    world = with_floor(half=50 * size, at=origin)
    lower = add_box(world, origin + size * Z, size / 2, None, turn(X, 0.1))
    upper = add_box(world, origin + size * (0.1 * X + 2.5 * Z), size / 2, None)
    ball = add_ball(world, origin + size * (3 * X + Z), size / 2, None)
    world.step(0.7 + 1.5 * math.sqrt(size))
    heights = [each.position[2] - far for each in (lower, upper, ball)]
    assert_allclose(heights, np.array([0.5, 1.5, 0.5]) * size, atol=min(0.005 * size, 1e-3))
    assert upper.asleep
    assert abs(rotate(upper.rotation, Z)).max() > 0.9999


def test_a_slab_dropped_on_a_heap_of_light_crates_does_not_crush_them():
    world, random = with_floor(), np.random.default_rng(0)
    for axis in (X, -X, Y, -Y):
        world.add(Collider3(Box3(np.where(axis, 0.5, 6))), position=1.2 * axis)
    for cell in np.ndindex(3, 3, 4):
        add_box(world, 0.45 * np.add(cell, (-1, -1, 0.5)), 0.125, rotation=random.normal(size=4))
    slab = add_box(world, (0, 0, 3), (0.65, 0.65, 0.2), mass=2000)
    world.step(1.5)
    assert (
        trace(world, 0.2, lambda: max((hit.depth for hit in world.collisions), default=0))[1:].max()
        < 2e-3
    )
    assert slab.position[2] > 0.69


def test_a_hanging_cradle_keeps_clicking_at_the_default_friction():
    world, balls = World3(), []
    for i in range(5):
        pivot, string = (
            np.array([0.1 * i, 0, 0.5]),
            np.array([-0.3, 0, -0.4]) if i == 0 else -0.5 * Z,
        )
        balls.append(add_ball(world, pivot + string, 0.05, surface={"restitution": 1.0}))
        world.add_joint(HingeJoint3(None, balls[-1], pivot, -string))
    swings = trace(world, 2.7, lambda: [ball.position[0] - 0.1 * i for i, ball in enumerate(balls)])
    assert_allclose(np.abs(swings[80:]).max(0), (0.3, 0, 0, 0, 0.3), atol=0.004)


def test_a_slanting_bounce_sets_a_ball_rolling():
    world = with_floor()
    ball = add_ball(world, (0, 0, 1), velocity=3 * X, surface={"restitution": 0.7})
    world.step(0.6)
    assert ball.velocity[0] == pytest.approx(3 * 5 / 7, rel=0.005)
    assert ball.angular_velocity[1] * 0.1 == pytest.approx(3 * 5 / 7, rel=0.015)


def test_leaning_columns_of_crossed_cubes_stop_rocking(monkeypatch):
    use_soft_step(monkeypatch)
    world, random, cubes = with_floor(), np.random.default_rng(0), []
    for column, row in np.ndindex(8, 10):
        place = (2 * column - 7, 0, 0.26 + 0.52 * row) + random.normal(0, 0.045, 3) * (1, 1, 0)
        cubes.append(add_box(world, place, 0.25, rotation=turn(Z, random.uniform(0, 3))))
    world.step(3)
    assert all(cube.asleep for cube in cubes)


def test_a_pyramid_that_may_not_sleep_does_not_begin_to_sway():
    world = with_floor()
    world.settings = replace(world.settings, sleep_time=0)
    for row in range(20):
        for place in range(20 - row):
            top = add_box(world, (0.51 * (place - (19 - row) / 2), 0, 0.25 + 0.5 * row), 0.25)
    seen = trace(world, 5, lambda: top.position)
    assert np.abs(seen - (0, 0, 9.75)).max() < 2e-3


def test_a_crush_too_hard_to_solve_in_time_makes_no_energy():
    world, random = with_floor(), np.random.default_rng(1)
    world._registry.state.worker.island.newton.steps = 3  # What a pile of many hundreds comes to.
    for place in np.ndindex(3, 3, 3):
        add_box(world, np.add(place, (-1, -1, 0.5)) * 0.4, 0.125, rotation=random.normal(size=4))
    world.step(0.6)
    add_box(world, (0, 0, 1.1), (1, 1, 0.3), 5000.0, velocity=(0, 0, -9))
    energies = trace(world, 0.2, lambda: energy(world), rate=240)
    assert np.diff(energies).max() < 1e-3 * energies[0]


def test_working_one_body_out_of_the_ground_does_not_press_another_into_it():
    world = with_floor()
    # It turns about its middle, which is underground, and would come out best by lying level.
    stuck = Body3(1, lock_linear=(True, True, True))
    tilt = turn(Y, -0.5)
    beam = world.add(Collider3(Box3((1, 0.02, 0.02))), stuck, position=-0.2 * Z, rotation=tilt)
    ball = add_ball(world, beam.position + rotate(tilt, 0.8 * X), 0.05)
    world.add_joint(FixedJoint3(beam, ball, 0.8 * X))
    heights = trace(world, 1, lambda: ball.position[2])
    assert heights.min() > 0.045
