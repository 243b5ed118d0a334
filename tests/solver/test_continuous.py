"""Nothing passes through anything, and a near miss stays a miss."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from staging import X, Y, Z, add_ball, add_box, trace, turn, weightless
from tumble.solver import (
    Body3,
    Box3,
    Capsule,
    Collider3,
    Cone,
    ConvexHull,
    Cylinder,
    MeshShape,
    PlacedShape3,
    Sphere,
    World3,
)

WALLS = {
    "box": Box3((0.002, 20, 20)),
    "mesh": MeshShape([(0, -20, -20), (0, 20, -20), (0, 20, 20), (0, -20, 20)], [0, 1, 2, 0, 2, 3]),
}
SHOTS = [
    Sphere(0.01),
    Box3((0.01, 0.01, 0.01)),
    Capsule(0.005, 0.01),
    Cylinder(0.01, 0.01),
    Cone(0.01, 0.02),
    ConvexHull(0.01 * np.vstack([np.eye(3), -np.eye(3)])),
]


@pytest.mark.parametrize("restitution", [0.0, 0.7])
@pytest.mark.parametrize("wall", WALLS)
def test_no_bullet_passes_a_thin_wall(wall, restitution):
    world, random = weightless(), np.random.default_rng(2)
    world.add(Collider3(WALLS[wall], restitution=restitution))
    bullets = [
        world.add(
            Collider3(shape),
            Body3(velocity=(random.uniform(100, 900), 0, random.uniform(-50, 50))),
            position=(-random.uniform(1, 3), i - 9, 0),
            rotation=random.normal(size=4),
        )
        for i, shape in enumerate(SHOTS * 3)
    ]
    assert trace(world, 0.05, lambda: [each.position[0] for each in bullets], rate=120).max() < 0


def test_without_continuous_collision_it_does():
    world = weightless()
    world.add(Collider3(WALLS["box"]))
    bullet = add_ball(world, (-1.1, 0, 0), 0.01, velocity=300 * X, ccd=False)
    world.step(0.05)
    assert bullet.position[0] > 10


@pytest.mark.parametrize("heading", [(-1, 0, 0), (0, 1, 0)])
def test_two_bullets_meet(heading):
    world, heading = weightless(), np.array(heading)
    a = add_ball(world, -3.1 * X, 0.02, velocity=200 * X, surface={"friction": 0})
    b = add_ball(world, -3.1 * heading, 0.02, velocity=200 * heading, surface={"friction": 0})
    world.step(0.1)
    assert_allclose([a.velocity, b.velocity], [100 * (X + heading)] * 2, atol=1)


@pytest.mark.parametrize("shape", SHOTS)
def test_a_near_miss_is_not_deflected(shape):
    world = weightless()
    world.add(Collider3(Box3((0.5, 0.5, 0.5))))
    world.add(Collider3(Sphere(0.5)), position=(4, 0, 0))
    bullet = world.add(Collider3(shape), Body3(velocity=300 * X), position=(-3.1, 0, 0.512))
    world.step(0.05)
    assert_allclose(bullet.velocity, 300 * X, atol=1e-6)


def test_what_a_bullet_hits_does_not_pass_the_wall_behind():
    world = weightless()
    world.add(Collider3(WALLS["mesh"]))
    pebble = add_ball(world, (-0.1, 0, 0), 0.01, mass=0.01)
    bullet = add_ball(world, (-1.5, 0, 0), 0.02, mass=1, velocity=300 * X)
    assert trace(world, 0.05, lambda: (pebble.position[0], bullet.position[0]), rate=120).max() < 0


def test_a_fast_ball_stays_in_a_thin_box():
    world = weightless()
    for axis in (*np.eye(3), *-np.eye(3)):
        world.add(Collider3(Box3(np.where(axis, 0.002, 0.6)), friction=0), position=0.5 * axis)
    ball = add_ball(world, (0, 0, 0), 0.02, velocity=(150, 90, 40), surface={"restitution": 1.0})
    assert np.abs(trace(world, 0.3, lambda: ball.position, rate=120)).max() < 0.48


@pytest.mark.parametrize("spin", [40, 300])
def test_a_spinning_blade_hits_a_post(spin):
    world = weightless()
    world.add(Collider3(Capsule(0.005, 0.5)), position=(0, 0.8, 0), rotation=turn(X, np.pi / 2))
    blade = add_box(
        world, (0, 0, 0), (1, 0.005, 0.02), angular_velocity=spin * Z, lock_linear=(True,) * 3
    )
    angles = trace(
        world, 0.1, lambda: 2 * np.arctan2(blade.rotation[3], blade.rotation[0]), rate=120
    )
    assert 1.5 < angles.max() < np.pi / 2
    assert abs(blade.angular_velocity[2]) < 0.01 * spin


def test_a_kinematic_bat_hits_a_sleeping_ball():
    world = weightless()
    world.add(Collider3(Box3((1, 0.01, 0.1))), Body3(kinematic=True, angular_velocity=60 * Z))
    ball = add_ball(world, (0, 0.8, 0), 0.02, start_asleep=True)
    world.step(0.04)
    assert np.linalg.norm(ball.velocity) > 45


ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
PLATES = {
    "plank": Box3((0.6, 0.01, 0.1)),
    "card": Box3((0.05, 0.0005, 0.03)),
    "disc": Cylinder(0.4, 0.002),
    "sign": ConvexHull(
        [(0.6 * np.cos(a), y, 0.3 * np.sin(a)) for a in ANGLES for y in (-0.002, 0.002)]
    ),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("plate", PLATES)
def test_a_thin_plate_that_slaps_down_stays_above_a_mesh(plate, seed):
    world, shape, random = World3(), PLATES[plate], np.random.default_rng(seed)
    world.add(Collider3(WALLS["mesh"]), rotation=turn(Y, np.pi / 2))
    tilt = random.normal(size=4) * 0.15 + turn(X, np.pi / 2)
    body = world.add(Collider3(shape), Body3(), position=(0.1, 0, 1.5), rotation=tilt)
    lowest = trace(
        world, 1.2, lambda: PlacedShape3(shape, body.position, body.rotation).bounds()[0][2], 120
    )
    assert lowest.min() > -2e-3
    assert lowest[-1] == pytest.approx(0, abs=2e-4)
