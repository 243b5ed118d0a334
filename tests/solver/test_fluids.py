"""Bodies in water, against Archimedes."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ragdoll_shots import figure_shot
from staging import G, X, Y, Z, rotate, turn
from tumble.solver import (
    Body2,
    Body3,
    Box2,
    Box3,
    Capsule,
    Circle,
    Collider2,
    Collider3,
    Compound3,
    Cone,
    ConvexHull,
    Cylinder,
    DistanceJoint3,
    MeshShape,
    Part3,
    PhysicsError,
    Polygon2,
    ShotBody,
    Sphere,
    World2,
    World3,
    simulate,
)

POOL = Collider3(Box3((50, 50, 10)), -10 * Z, fluid_density=1000)
CORNERS = np.random.default_rng(1).normal(size=(30, 3)) * (0.3, 0.2, 0.1)
SHAPES = {
    "ball": Sphere(0.3),
    "plank": Box3((0.6, 0.3, 0.05)),
    "cube": Box3((0.5, 0.5, 0.5)),
    "log": Cylinder(0.2, 1),
    "disc": Cylinder(0.5, 0.05),
    "capsule": Capsule(0.1, 0.3),
    "cone": Cone(0.3, 0.4),
    "rock": ConvexHull(CORNERS),
    "dumbbell": Compound3([Part3(Sphere(0.2), 0.5 * X), Part3(Box3((0.1, 0.2, 0.2)), -0.5 * X)]),
    "crumb": Box3((0.01, 0.008, 0.003)),
    "ship": Box3((20, 4, 2)),
}


def pool(**changes):
    world = World3()
    return world, world.add(Collider3(**vars(POOL) | changes))


def share_under(shape, body):
    """By counting random points that are inside it."""
    (dry := World3()).add(Collider3(shape))
    reach = np.max(
        [abs(each.offset) + abs(each.matrix) @ each.half for each in body.definition.pieces], 0
    )
    points = np.random.default_rng(0).uniform(-reach, reach, (60_000, 3))
    points = points[dry.nearest_many(points, 1e-9).hit]
    return np.mean(
        points @ [rotate(body.rotation, axis)[2] for axis in (X, Y, Z)] < -body.position[2]
    )


@pytest.mark.parametrize("density", [100, 500, 900])
@pytest.mark.parametrize("name", SHAPES)
def test_it_comes_to_rest_with_its_densitys_share_under_water(name, density):
    world, _ = pool()
    start = {"position": 0.5 * Z, "rotation": turn((1, 2, 0.5), 0.7)}
    body = world.add(Collider3(SHAPES[name]), Body3(density=density), **start)
    world.step(90)
    assert share_under(SHAPES[name], body) == pytest.approx(density / 1000, abs=0.012)
    assert body.asleep


def test_a_plank_floats_flat_and_carries_a_load_by_sinking_deeper():
    world, _ = pool()
    raft = world.add(Collider3(Box3((1, 1, 0.1))), Body3(density=30), rotation=turn(X, 0.8))
    world.step(10)
    assert raft.position[2] == pytest.approx(0.1 - 0.2 * 0.03, abs=1e-4)
    world.add(Collider3(Box3((0.2, 0.2, 0.05))), Body3(400), position=raft.position + 0.15 * Z)
    world.step(20)
    assert raft.position[2] == pytest.approx(0.1 - 0.2 * 0.03 - 0.4 / 4, abs=1e-3)


def test_a_moored_balloon_pulls_with_what_it_displaces_and_a_stone_sinks_steadily():
    world, _ = pool()
    balloon = world.add(Collider3(Sphere(0.2)), Body3(density=5), position=-4 * Z)
    rope = world.add_joint(DistanceJoint3(None, balloon, -6 * Z, max=2))
    stone = world.add(Collider3(Sphere(0.05)), Body3(density=2500), position=X - Z)
    world.step(4)
    assert rope.force == pytest.approx(995 * G * 4 / 3 * math.pi * 0.2**3, rel=1e-3)
    assert 1 < -stone.velocity[2] < 2.2


def test_a_current_takes_it_along_and_rising_water_lifts_it():
    world, water = pool()
    box = world.add(Collider3(Box3((0.3, 0.3, 0.1))), Body3(density=500))
    world.step(5)
    assert box.asleep
    water.surface_velocity = 0.5 * Y
    world.step(5)
    assert_allclose(box.velocity, 0.5 * Y, atol=1e-3)
    water.surface_velocity = 0 * Y
    world.step(10)
    water.position = Z
    world.step(15)
    assert box.position[2] == pytest.approx(1, abs=2e-3)


def test_what_is_beside_the_water_falls_freely():
    world, _ = pool(shape=Cylinder(1, 10), rotation=turn(X, math.pi / 2))
    ball = world.add(Collider3(Sphere(0.1)), Body3(density=100), position=0.9 * (X + Y))
    world.step(1)
    assert ball.velocity[2] == pytest.approx(-G)


@pytest.mark.parametrize(("fluid", "floats"), [(1300, True), (500, False)])
def test_a_ragdoll_floats_or_sinks_by_its_density(fluid, floats):
    shot, _ = figure_shot(seconds=20)
    shot.bodies[-1] = ShotBody("water", Collider3(**vars(POOL) | {"fluid_density": fluid}))
    heights = simulate(shot).positions[-1, :-1, 2]
    assert (-0.2 < heights.max() < 0.2) if floats else heights.max() < -10


@pytest.mark.parametrize(
    ("shape", "height"),
    [
        (Box2((1, 0.2)), 0.1),
        (Circle(1), 0.404),
        (Polygon2([(-1, -0.2), (1, -0.2), (1, 0.2), (-1, 0.2)]), 0.1),
    ],
)
def test_in_2d_it_floats_by_its_area(shape, height):
    world = World2()
    world.add(Collider2(Box2((9, 9)), (0, -9), fluid_density=1000))
    body = world.add(Collider2(shape), Body2(density=250), position=(0, 1), rotation=0.3)
    world.step(30)
    assert body.position[1] == pytest.approx(height, abs=0.003)


def test_a_surface_with_no_inside_holds_no_fluid():
    with pytest.raises(PhysicsError, match="a fluid needs a shape with an inside"):
        pool(shape=MeshShape([X, Y, Z], [(0, 1, 2)]))


@pytest.mark.parametrize("is_trigger", [False, True])
def test_it_releases_what_waits_only_if_it_is_a_trigger_too(is_trigger):
    world, _ = pool(trigger=is_trigger)
    cork = world.add(Collider3(Sphere(0.1)), Body3(density=200, wait_for_trigger=True), position=-Z)
    world.step(2)
    assert (cork.position[2] > -0.5) == is_trigger


def test_a_mesh_that_it_displaces_gives_the_waterline_and_not_its_collider():
    world, _ = pool()
    corners = [(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]
    sides = [(k, (k + 1) % 4) for k in range(4)]
    gem = MeshShape(corners, [(a, b, 4) for a, b in sides] + [(b, a, 5) for a, b in sides])
    # The tip that is half of a pyramid's height has an eighth of its volume.
    body = Body3(1000 * 2 / 3 / 8, displaces=gem, lock_rotation=True)
    buoy = world.add(Collider3(Box3((1, 1, 1))), body, position=Z)
    world.step(15)
    assert buoy.position[2] == pytest.approx(0.5, abs=0.005)
    with pytest.raises(PhysicsError, match="facing out"):
        world.add(None, Body3(1, displaces=MeshShape(corners, np.fliplr(gem.indices))))


def test_light_cargo_in_a_hull_stays_dry_and_weighs_it_down():
    world, _ = pool()
    hull = ConvexHull([(x, y, z) for x in (-2, 2) for y in (-1, 1) for z in (0, 1)])
    floor = Collider3(Box3((2, 1, 0.02)), 0.02 * Z)
    boat = world.add(floor, Body3(4000, displaces=hull, lock_rotation=True))
    crate = world.add(Collider3(Box3((0.5, 0.5, 0.4))), Body3(80), position=0.44 * Z)
    world.step(15)
    assert boat.position[2] == pytest.approx(-4080 / 8000, abs=0.002)
    assert crate.position[2] - boat.position[2] == pytest.approx(0.44, abs=0.002)
