"""The accuracy targets in their 2D forms, at the default settings."""

import math

import numpy as np
import pytest

from flatland import G, floored, pair, put, put_box, put_disc, watch
from tumble.solver import (
    PLANES,
    Body2,
    Body3,
    Box2,
    Capsule2,
    Chain2,
    Circle,
    Collider2,
    Collider3,
    Edge2,
    RevoluteJoint2,
    Settings3,
    Shot,
    ShotBody,
    TileMap,
    World2,
    simulate,
    tiles,
)

MM = 1e-3
SLICK = {"friction": 0.0}


def test_a_chain_holds_a_heavy_ball():
    world, link = World2(), Collider2(Capsule2(0.04, 0.085), rotation=math.pi / 2)
    bodies = [world.add(link, Body2(1), position=(0.25 * i + 0.125, 0)) for i in range(30)]
    ball = put_disc(world, (8, 0), 0.5, mass=1000)
    joints = [
        world.add_joint(
            RevoluteJoint2(a, b, (0.125 * bool(a), 0), (-0.5 if b is ball else -0.125, 0))
        )
        for a, b in zip([None, *bodies], [*bodies, ball], strict=True)
    ]
    seen = watch(world, 3.5, lambda: [*ball.position, *(j.distance for j in joints)], rate=8)
    assert seen[:, 2:].max() < 1 * MM
    assert seen[:, 2:].sum(1).max() < 1e-3 * 8
    assert -0.4 < seen[16:, 1].max() < 0.05  # The height to which it swings back.
    assert np.hypot(*seen[:, :2].T).max() < 8.008


def test_heavy_on_light():
    world = floored()
    put_box(world, (0, 0.5), 0.5)
    heavy = put_box(world, (0, 1.5), 0.5, mass=1000)
    assert watch(world, 1, lambda: heavy.position[1]).min() > 1.5 - 2 * MM


@pytest.mark.parametrize(("widths", "sink"), [([1] * 20, 4), (range(20, 0, -1), 3)])
def test_a_tower_and_a_pyramid_stand(widths, sink):
    world = floored()
    for row, width in enumerate(widths):
        for i in range(width):
            top = put_box(world, (0.51 * (i - (width - 1) / 2), 0.25 + 0.5 * row), mass=60)
    world.step(2)
    assert abs(top.position[0]) < 2 * MM
    assert abs(top.position[1] - 9.75) < sink * MM
    assert top.asleep


@pytest.mark.parametrize(
    "wall",
    [
        Box2((0.005, 30)),
        Edge2((0, -30), (0, 30)),
        Chain2([(0.2 * (y % 2), y) for y in range(-30, 30)]),
        TileMap(["#"] * 600, 0.1, origin=(0, -300)),
    ],
    ids=["box", "edge", "folded", "tiles"],
)
def test_no_bullet_passes(wall):
    world, shapes = World2(), [Circle(0.02), Box2((0.02, 0.02)), Capsule2(0.01, 0.02)]
    world.add(Collider2(wall))
    bullets = [
        put(world, shapes[i % 3], (-3 - 0.217 * i, i / 2 - 5), 0.26, i, velocity=(300, 0))
        for i in range(20)
    ]
    world.step(0.05)
    for bullet in bullets:
        assert world.raycast(bullet.position, (50, 0), ignore=bullets) is not None


def test_a_bounce_keeps_the_square_of_its_restitution():
    world = floored()
    ball = put_disc(world, (0, 2.1), surface={"restitution": 0.8})
    world.step(1)
    assert watch(world, 0.3, lambda: ball.position[1], 60).max() - 0.1 == pytest.approx(
        1.28, abs=0.025
    )


@pytest.mark.parametrize("friction", [0.5, 0.2])
def test_a_slope_holds_or_lets_slide(friction):
    world, angle = World2(), math.radians(20)
    down = np.exp(-1j * angle)
    world.add(Collider2(Edge2(pair(-9 * down), pair(9 * down)), friction=friction))
    box = put_box(world, pair(0.25j * down), rotation=-angle, surface={"friction": friction})
    world.step(2)
    expected = max(2 * G * (math.sin(angle) - friction * math.cos(angle)), 0)
    assert (box.position @ [1, 1j] / down).real == pytest.approx(expected, rel=5e-3, abs=0.1 * MM)


GROUNDS = {
    "chain": [Chain2([(x / 2, 0) for x in range(-4, 40)])],
    "reversed": [Chain2([(x / 2, 0) for x in range(40, -4, -1)])],
    "tiles": [TileMap(["#F7" * 14], 0.5, origin=(-4, -1))],
}


@pytest.mark.parametrize("ground", [*GROUNDS, "boxes"])
def test_nothing_snags_on_seams(ground):
    world = World2()
    if ground == "boxes":
        for x in range(-4, 40):
            world.add(Collider2(Box2((0.25, 0.25)), **SLICK), position=(x / 2, -0.25))
    else:
        world.add(Collider2(GROUNDS[ground][0], **SLICK))
    shapes = [(Box2((0.25, 0.25)), 0), (Circle(0.25), 0), (Capsule2(0.25, 0.3), math.pi / 2)]
    sliders = [
        put(world, shape, (0.07 + 2 * i, 0.25), 60, turn, velocity=(5, 0))
        for i, (shape, turn) in enumerate(shapes)
    ]
    heights = watch(world, 1, lambda: [each.position[1] - 0.25 for each in sliders])
    assert -1 * MM < heights.min() <= heights.max() < 0.5 * MM
    assert [each.velocity[0] for each in sliders] == pytest.approx([5] * 3, abs=0.05)


def test_a_slope_of_tiles_is_one_line():
    world = World2()
    world.add(
        Collider2(TileMap(["#" * i + "\\" + "." * (11 - i) for i in range(12)], 0.25), **SLICK)
    )
    down = np.exp(-0.25j * math.pi)
    box = put_box(world, pair(3j + (0.3 + 0.1j) * down), 0.1, rotation=-math.pi / 4)
    world.step(0.8)
    assert box.velocity @ [1, 1j] == pytest.approx(0.8 * G * down.real * down, rel=5e-3)


@pytest.mark.parametrize("way", [1, -1])
def test_a_bowl_of_many_folds_keeps_a_sliders_energy(way):
    world, rim = World2(), 2 * np.exp(-1j * np.linspace(0, math.pi, 91))[::way]
    world.add(Collider2(Chain2(np.array(pair(rim)).T), **SLICK))
    disc = put_disc(world, pair(1.899 * np.exp(-2.5j)))
    drop = 1.9 + disc.position[1]
    world.step(1.2)
    left = (1.9 + disc.position[1] + disc.velocity @ disc.velocity / (2 * G)) / drop
    # Each of some 50 folds, and each tick, takes the speed that lies across the new direction.
    tick_turn = math.sqrt(2 * G * drop) * world.tick_length / 1.9
    assert disc.position[0] > 1
    assert math.cos(math.pi / 90) ** 100 * math.cos(tick_turn) ** (2.4 / world.tick_length) < left
    assert left < 1


def test_a_box_flies_off_a_chains_cliff_and_stops_at_its_wall():
    world = World2()
    world.add(Collider2(Chain2([(-5, 0), (0, 0), (0, -1), (6, -1), (6, 3)]), **SLICK))
    flier = put_box(world, (-1, 0.25), velocity=(4, 0), lock_rotation=True)
    world.step(1)
    assert (flier.position[1], flier.velocity[0]) == pytest.approx((-0.75, 4), abs=1 * MM)
    world.step(1)
    assert flier.position == pytest.approx((5.75, -0.75), abs=1 * MM)


def test_a_shot_is_the_same_in_every_plane():
    paths = []
    for plane in PLANES.values():
        lying, deep = {"rotation": plane.rotation}, np.eye(3)[plane.depth]
        bodies = [
            ShotBody("Level", Collider3(TileMap(["#\\....", "######"], 0.5)), **lying),
            ShotBody(
                "Disc",
                Collider3(Circle(0.1)),
                Body3(1),
                position=plane.laid(np.array(0.7 + 1.1j)) + 2 * deep,
                **lying,
            ),
        ]
        settings = Settings3(plane.laid(np.array(-1j * G)))
        shot = Shot(bodies, frame_count=18, plane=plane.name, settings=settings)
        positions = simulate(shot).positions[:, -1]
        assert positions[:, plane.depth] == pytest.approx(2)
        paths.append(plane.seen(positions.T))
    assert paths[0][-1].imag == pytest.approx(0.6, abs=1 * MM)
    assert paths[0][-1].real > 1.2
    assert np.array(paths[1:]) == pytest.approx(np.array([paths[0]] * 2), abs=1e-5)


def test_fast_shapes_stay_in_the_caves_of_a_random_map():
    rng, world = np.random.default_rng(1), World2()
    cells = rng.integers(1, 6, (8, 8)) * (rng.random((8, 8)) < 0.4)
    level = TileMap(np.pad(cells, 1, constant_values=1), origin=(-1, -1))
    world.add(Collider2(level, restitution=0.5))
    shapes = [Circle(0.05), Box2((0.3, 0.1)), Capsule2(0.08, 0.25)]
    bodies = [
        put(world, shapes[i % 3], (x + 0.5, y + 0.5), velocity=rng.normal(0, 30, 2))
        for i, (y, x) in enumerate(np.argwhere(cells[::-1] == 0))
    ]
    for position in watch(world, 0.25, lambda: [each.position for each in bodies]).reshape(-1, 2):
        assert not tiles.inside(level, position)
        assert np.abs(position - 4).max() < 4


def test_at_a_scale_of_pixels_an_overlap_parts_and_a_slow_disc_stops():
    world = World2(gravity=(0, -900))
    world.add(Collider2(Box2((500, 20))), position=(0, -20))
    crate = world.add(Collider2(Box2((20, 20))), Body2(1), position=(-100, 10))
    rolling = Body2(1, velocity=(2, 0), angular_velocity=-0.1)
    disc = world.add(Collider2(Circle(20)), rolling, position=(0, 20))
    world.step(2)
    assert crate.position[1] == pytest.approx(20, abs=0.01)
    assert disc.asleep
