"""The 2D kernel, mass and queries, against support functions and formulas."""

import math
from itertools import combinations_with_replacement

import numpy as np
import pytest

from flatland import pair, put
from tumble.solver import (
    PLANES,
    Box2,
    Box3,
    Capsule2,
    Chain2,
    Circle,
    Collider2,
    Collider3,
    Compound2,
    ConvexHull,
    Edge2,
    Layers,
    Part2,
    PlacedShape2,
    Polygon2,
    Ray2,
    World2,
    World3,
)
from tumble.solver.algebra.vec import ZERO
from tumble.solver.collision.narrow_phase import find_axis, find_clip_points
from tumble.solver.shapes.shape_to_pieces import lifted, pieces_of
from tumble.solver.world.placed_shape import colliders_of

KINDS = ["circle", "capsule", "box", "polygon", "edge"]
WAYS = np.exp(1j * np.linspace(0, math.tau, 720, endpoint=False))


class Convex:
    """A random shape, and the same as corners grown by a radius."""

    def __init__(self, kind, rng, spread=0.8):
        a, b = rng.uniform(0.1, 0.8, 2)
        ring = np.exp(1j * rng.choice([-1, 1]) * np.sort(rng.uniform(0, 6, rng.integers(3, 13))))
        ring = a * ring.real + 1j * b * ring.imag + 0.1
        self.shape, corners, self.radius = {
            "circle": (Circle(a), [0], a),
            "capsule": (Capsule2(a / 2, b), [-1j * b, 1j * b], a / 2),
            "box": (Box2((a, b)), [x + 1j * y for x in (-a, a) for y in (-b, b)], 0),
            "polygon": (Polygon2(np.array(pair(ring)).T), ring, 0),
            "edge": (Edge2((a, b), (-b, 0)), [a + 1j * b, -b], 0),
        }[kind]
        self.at, self.turn = rng.uniform(-spread, spread, 2), rng.uniform(-4, 4)
        self.corners = np.array(corners) * np.exp(1j * self.turn) + self.at @ [1, 1j]

    def reach(self, ways):
        return (self.corners[:, None] * np.conj(ways)).real.max(0) + self.radius


def widest(gap):
    """The greatest value of a function of a direction."""
    ways = WAYS[np.argsort(gap(WAYS))[-8:]]
    for width in (1e-2, 2e-4, 4e-6):
        ways = (ways[:, None] * np.exp(1j * np.linspace(-width, width, 101))).ravel()
        ways = ways[gap(ways).reshape(8, -1).argmax(1) + 101 * np.arange(8)]
    return gap(ways).max()


def separation(a, b, shift=0j):
    return widest(lambda ways: -b.reach(-ways) - a.reach(ways) - (shift * ways.conj()).real)


def distance(convex, point):
    return widest(lambda ways: (point * ways.conj()).real - convex.reach(ways))


@pytest.mark.parametrize(("first", "second"), list(combinations_with_replacement(KINDS, 2))[:-1])
def test_the_kernel_on_random_pairs(first, second):
    rng, overlaps = np.random.default_rng(4), 0
    for a, b in [(Convex(first, rng), Convex(second, rng)) for _ in range(30)]:
        pieces = [pieces_of(lifted(Part2(x.shape, x.at, x.turn)))[0] for x in (a, b)]
        colliders = colliders_of(pieces, PLANES["XY"])
        sides = colliders.work.narrow, colliders.proxies[0].shape, colliders.proxies[1].shape
        axis = find_axis(*sides, math.inf, ZERO)
        true, found, normal = separation(a, b), axis.separation, axis.normal.x + 1j * axis.normal.y
        assert found == pytest.approx(-b.reach(-normal)[0] - a.reach(normal)[0], abs=1e-9)
        if true < 0 or a.radius:
            assert found == pytest.approx(true, abs=1e-6)
        else:  # Between two corners it may tell less than the gap.
            assert 0 < found <= true + 1e-6
        if true < 0:
            overlaps += 1
            find_clip_points(*sides, axis, 1e-4)
            clip_points = colliders.work.narrow.clip_points
            assert true - 1e-6 <= clip_points.column("separation").min() < 0
            for point in [1, 1j] @ clip_points.column("on_a")[:2]:
                assert distance(a, point) <= 1e-6 + (a.radius if first == "capsule" else 0)
    assert overlaps >= 3


@pytest.mark.parametrize("kind", KINDS)
def test_a_placed_shapes_bounds_and_distances(kind):
    rng = np.random.default_rng(5)
    for _ in range(3):
        convex, points = Convex(kind, rng, 0.3), rng.uniform(-1, 1, (12, 2))
        placed = PlacedShape2(convex.shape, convex.at, convex.turn)
        low, high = placed.bounds()
        assert [*-low, *high] == pytest.approx(convex.reach(np.array([-1, -1j, 1, 1j])))
        found, normals = placed.signed_distances(points)
        assert found == pytest.approx(
            [distance(convex, point) for point in points @ [1, 1j]], abs=1e-6
        )
        surface = points - normals * found[:, None]
        assert placed.signed_distance(surface[0])[0] == pytest.approx(0, abs=1e-9)
        assert placed.signed_distances(surface)[0] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_casts_stop_where_the_gap_closes(kind):
    rng = np.random.default_rng(6)
    for other in KINDS * 2:
        world, target, mover = World2(), Convex(kind, rng, 0.2), Convex(other, rng, 0.2)
        entity = world.add(Collider2(target.shape), position=target.at, rotation=target.turn)
        away = 4 * np.exp(1j * rng.uniform(0, 7))
        aim = target.corners.mean() - mover.corners.mean()
        hit = world.shape_cast(mover.shape, mover.at + pair(aim + away), pair(-away), mover.turn)
        assert hit.entity is entity
        assert separation(mover, target, aim + away * (1 - hit.fraction)) == pytest.approx(
            0, abs=1e-4
        )
        assert distance(target, hit.point @ [1, 1j]) == pytest.approx(0, abs=1e-4)
        ray = world.raycast(pair(target.corners.mean() + away), pair(-2 * away))
        assert ray.point @ [1, 1j] == pytest.approx(
            target.corners.mean() + away * (1 - 2 * ray.fraction)
        )
        assert ray.point @ ray.normal == pytest.approx(
            target.reach(ray.normal @ [1, 1j])[0], abs=1e-6
        )
        assert distance(target, ray.point @ [1, 1j]) == pytest.approx(0, abs=1e-6)


def test_a_ray_at_a_box():
    world = World2()
    box = world.add(Collider2(Box2(half=(10, 10))), position=(100, 0))
    hit = world.raycast(Ray2(origin=(0, 0), dir=(200, 0)))
    assert (hit.entity, hit.point, hit.normal) == (
        box,
        pytest.approx((90, 0)),
        pytest.approx((-1, 0)),
    )
    assert hit.fraction == pytest.approx(0.45)
    assert world.raycast((0, 0), (89, 0)) is None
    assert world.raycast((100, 0), (200, 0)) is None


def test_queries_choose_and_order_what_they_meet():
    world = World2()
    near, far, zone = (
        world.add(Collider2(Circle(0.5), **more), position=(x, 0))
        for x, more in ((2, {"layers": Layers(1)}), (4, {"layers": Layers(2)}), (1, {"trigger": 1}))
    )

    def met(hits):
        return [hit.entity for hit in hits]

    assert met(world.raycast_all((0, 0), (9, 0))) == [near, far]
    assert met(world.raycast_all((0, 0), (9, 0), 2, triggers=True)) == [zone, far]
    assert met(world.raycast_all((0, 0), (9, 0), ignore=[near])) == [far]
    many = world.raycast_many([(2, 2), (3, 2), (4, 2)], (0, -3))
    assert many.index.tolist() == [near.index, -1, far.index]
    assert many.point[many.hit] == pytest.approx(np.array([(2, 0.5), (4, 0.5)]))
    overlaps = world.overlap_circle((3.2, 0), 1)
    assert (met(overlaps), [hit.distance for hit in overlaps]) == (
        [far, near],
        pytest.approx([0.7, 0.3]),
    )
    assert met(world.overlap_box((3, 0), (0.1, 1))) == []
    assert met(world.overlap_box((2.9, 0), (0.1, 1), math.pi / 2)) == [near, far]
    nearest = world.nearest((4, 2), 5)
    assert (nearest.entity, nearest.distance, nearest.normal) == (
        far,
        pytest.approx(1.5),
        pytest.approx((0, 1)),
    )
    assert world.nearest((4, 2), 1) is None
    assert world.nearest_many([(2, 0.1), (9, 9)], 1).distance == pytest.approx([-0.4, math.inf])


def test_query_shapes_do_not_pile_up():
    world = World2()
    world.add(Collider2(Chain2([(-9, 0), (0, 0), (9, 0)])))
    for height in range(1, 9):
        spike = Polygon2([(0, -height), (1, 0), (-1, 0)])
        assert world.shape_cast(spike, (3, 10), (0, -10)).fraction == pytest.approx(
            1 - height / 10, 1e-4
        )
    assert len(world.world3._registry.state.colliders.proxies) == 2
    world.add(Collider2(spike), position=(0, 20))
    assert not world.overlap_shape(Polygon2([(0, 0), (1, 0), (0, 1)]), (5, 5))
    assert world.raycast((0, 1), (0, 30)).point == pytest.approx((0, 12), abs=1e-6)


@pytest.mark.parametrize("plane", PLANES.values(), ids=list(PLANES))
def test_queries_in_a_plane_ignore_depth(plane):
    world, deep = World3(plane=plane.name), np.eye(3)[plane.depth]
    world.add(Collider2(Box2((1, 2))).lifted(), position=3 * deep, rotation=plane.rotation)
    above, down = plane.laid(np.array(5j)) - deep, plane.laid(np.array(-10j)) + deep
    assert world.raycast(above, down).fraction == pytest.approx(0.3)
    assert world.nearest(above, 9).distance == pytest.approx(3)
    half = np.array([0.1, 0.2, 0.3])
    for shape in Box3(half), ConvexHull(np.concatenate([np.diag(half), -np.diag(half)])):
        hit = world.shape_cast(shape, above, down)
        assert hit.fraction == pytest.approx((3 - half[plane.up]) / 10, abs=1e-5)
    world.add(Collider3(Box3(half)), position=plane.laid(np.array(4j)))
    assert world.nearest(above, 9).distance == pytest.approx(1 - half[plane.up])


TRIANGLE = [(0, 0), (3, 0), (0, 6)]
STADIUM_MOMENT = 8 * 20 / 12 + math.pi * (0.5 + 4 + 16 / (3 * math.pi))


@pytest.mark.parametrize(
    ("shape", "area", "centre", "moment"),
    [
        (Circle(2), 4 * math.pi, (0, 0), 8 * math.pi),
        (Box2((1, 2)), 8, (0, 0), 8 * 20 / 12),
        (Capsule2(1, 2), 8 + math.pi, (0, 0), STADIUM_MOMENT),
        (Polygon2(TRIANGLE), 9, (1, 2), 9 * 45 / 18),
        (Polygon2(TRIANGLE[::-1]), 9, (1, 2), 9 * 45 / 18),
        (
            Compound2([Part2(Box2((1, 1))), Part2(Box2((1, 1)), (4, 0), 0.7, density=30)]),
            16,
            (3, 0),
            16 * 8 / 12 + 4 * 9 + 12,
        ),
    ],
)
def test_mass_comes_from_area(shape, area, centre, moment):
    entity = put(World2(), shape, (1, 1), None, math.pi / 2, density=10)
    assert (entity.mass, entity.inertia) == pytest.approx((10 * area, 10 * moment))
    assert entity.center_of_mass == pytest.approx((1 - centre[1], 1 + centre[0]))
