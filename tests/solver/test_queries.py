"""Rays, casts, overlaps and distances, against closed forms and searches."""

from dataclasses import replace

import numpy as np
import pytest

from brute_force import (
    KINDS,
    SEED,
    SOLIDS,
    STYLES,
    allowance,
    at_gap,
    first_touch,
    gap_along,
    norm,
    random_convex,
    random_rotation,
    separation,
    to_triangles,
    unit,
)
from either_world import each_space
from tumble.solver import (
    Body3,
    Box3,
    Collider3,
    Compound3,
    Layers,
    MeshShape,
    PhysicsError,
    PlacedShape3,
    Ray3,
    Sphere,
    World3,
)
from tumble.solver.algebra.tolerances import slop_of

SETTINGS = ((1.0, 0.0), (0.005, 0.0), (50.0, 0.0), (1.0, np.array([6e3, -8e3, 1e3])))
"""Sizes and places."""


def world_of(*convexes):
    world = World3((0, 0, 0))
    for each in convexes:
        world.add(Collider3(each.shape), position=each.position, rotation=each.rotation)
    return world


def targets(rng, kind):
    for size, place in SETTINGS:
        for style in STYLES:
            yield random_convex(rng, kind, size, **style).moved(place)


def points_about(rng, target, count):
    """Near its surface however thin it is, around it, and on its axes and planes of symmetry."""
    close = rng.uniform(-1.3, 1.3, (count, 3)) * np.where(target.half, target.half, target.size)
    if target.kind == "triangle":
        close = (1.3 * rng.dirichlet(np.ones(3), count) - 0.1) @ target.points
    lattice = rng.integers(-3, 4, (count, 3)) / 2 * target.half
    local = np.concatenate([close, lattice, rng.normal(size=(count, 3)) * 2 * target.size])
    return local @ target.matrix.T + target.position


def precision(target):
    """Rays stop 1e-6 slops short, or 1e-13 of their distance from the origin."""
    return 1e-7 * target.size + 1e-8


def assert_on_surface(target, point, normal, tolerance):
    """The plane through `point` must also have the whole shape behind it."""
    assert np.abs(target.distance(point)).max(initial=0) < tolerance, target
    np.testing.assert_allclose(norm(normal), 1)
    behind = target.support(normal) - ((point - target.position) * normal).sum(-1)
    assert np.max(behind, initial=0) < tolerance, target


@pytest.mark.parametrize("kind", KINDS)
def test_signed_distance_and_nearest(kind):
    rng = np.random.default_rng([SEED, KINDS.index(kind)])
    for target in targets(rng, kind):
        points = points_about(rng, target, 40)
        expected, tolerance = target.distance(points), precision(target)
        placed = PlacedShape3(target.shape, target.position, target.rotation)
        distances, normals = placed.signed_distances(points)
        np.testing.assert_allclose(distances, expected, atol=tolerance, rtol=0)
        assert_on_surface(target, points - normals * distances[:, None], normals, tolerance)
        assert placed.signed_distance(points[0])[0] == pytest.approx(distances[0])

        radius = 0.77 * target.size
        found = world_of(target).nearest_many(points, radius)
        assert (found.hit == (expected < radius))[abs(expected - radius) > tolerance].all()
        np.testing.assert_allclose(found.distance[found.hit], expected[found.hit], atol=tolerance)
        assert_on_surface(target, found.point[found.hit], found.normal[found.hit], tolerance)


@pytest.mark.parametrize("kind", KINDS)
def test_bounds_are_tight(kind):
    for target in targets(np.random.default_rng(SEED), kind):
        low, high = PlacedShape3(target.shape, target.position, target.rotation).bounds()
        expected = -target.support(-np.eye(3)), target.support(np.eye(3))
        np.testing.assert_allclose([low, high] - target.position, expected, atol=1e-7 * target.size)


@pytest.mark.parametrize("kind", KINDS)
def test_rays(kind):
    rng = np.random.default_rng([SEED, KINDS.index(kind)])
    hits = 0
    for target in targets(rng, kind):
        through, tolerance = points_about(rng, target, 6)[:12], precision(target)
        ways = unit(rng.normal(size=(12, 3)))
        ways[::2] = target.matrix.T[rng.integers(3, size=6)]
        origins = through - ways * target.size * rng.choice([0.5, 3, 100], (12, 1))
        deltas = (through - origins) * rng.uniform(0.8, 2, (12, 1))
        found = world_of(target).raycast_many(origins, deltas)
        assert_on_surface(target, found.point[found.hit], found.normal[found.hit], 2 * tolerance)
        for origin, delta, hit, fraction in zip(
            origins, deltas, found.hit, found.fraction, strict=True
        ):
            least, _ = first_touch(target.distance, origin, delta)
            start = target.distance(origin)[0]
            if start < -tolerance or least > 2 * tolerance:
                assert not hit, (target, origin, delta)
            elif start > tolerance and pierces(target, least, origin, delta):
                assert hit, (target, origin, delta)
            if hit:
                hits += 1
                assert abs(target.distance(origin + fraction * delta)[0]) < 2 * tolerance
        assert ((found.normal * deltas).sum(1)[found.hit] < 0).all()
    assert hits > 5


def pierces(target, least, origin, delta):
    """Whether a ray does more than graze."""
    if target.kind != "triangle":
        return least < -precision(target)
    corners = target.points @ target.matrix.T + target.position
    return np.isfinite(ray_on_triangles(origin, delta, corners[None], 1e-6))


def ray_on_triangles(origin, delta, corners, inset=0.0):
    """The first fraction, by solving for each triangle's own coordinates."""
    sides = corners[:, 1:] - corners[:, :1]
    system = np.concatenate([sides, np.broadcast_to(-delta, (len(sides), 1, 3))], 1)
    crossing = np.abs(np.linalg.det(unit(system))) > 1e-7
    known = (origin - corners[crossing, 0])[..., None]
    u, v, time = np.linalg.solve(system[crossing].swapaxes(1, 2), known)[..., 0].T
    inside = (np.minimum(u, v) >= inset) & (u + v <= 1 - inset) & (time >= 0) & (time <= 1)
    return time[inside].min(initial=np.inf)


def hills(rng, side=12):
    x, y = np.mgrid[:side, :side].reshape(2, -1)
    vertices = np.array([x, y, rng.uniform(-0.5, 0.5, side**2)]).T
    cells = ((x < side - 1) & (y < side - 1)).nonzero()[0]
    indices = (cells[:, None] + [0, side, 1, 1, side, side + 1]).reshape(-1, 3)
    return vertices, indices


def test_rays_and_distances_on_both_sides_of_a_mesh():
    rng = np.random.default_rng(SEED)
    vertices, indices = hills(rng)
    world = World3()
    world.add(Collider3(MeshShape(vertices, indices)))
    points, deltas = rng.uniform((-1, -1, -2), (12, 12, 2), (200, 3)), rng.normal(0, 5, (200, 3))
    expected = [
        ray_on_triangles(*ray, vertices[indices]) for ray in zip(points, deltas, strict=True)
    ]
    np.testing.assert_allclose(world.raycast_many(points, deltas).fraction, expected, atol=1e-6)
    gaps = world.nearest_many(points, np.inf).distance
    np.testing.assert_allclose(gaps, to_triangles(points, vertices[indices]), atol=1e-9)


@pytest.mark.parametrize("side", [1, -1])
def test_no_ray_slips_through_a_seam(side):
    vertices, indices = hills(np.random.default_rng(SEED))
    world = World3()
    world.add(Collider3(MeshShape(vertices, indices)))
    seams = np.concatenate([vertices, vertices[indices[:, 1:]].mean(1)])
    found = world.raycast_many(seams + np.array([0, 0, 2 * side]), (0, 0, -4 * side))
    np.testing.assert_allclose(found.fraction, 0.5, atol=1e-6)
    assert (found.normal[:, 2] * side > 0).all()


def pairs_with(rng, kind):
    """Each kind that `kind` can meet, with each style, size and place in turn."""
    for other in SOLIDS if kind == "triangle" else KINDS:
        for style in STYLES:
            size, place = SETTINGS[rng.integers(len(SETTINGS))]
            probe, target = (random_convex(rng, each, size, **style) for each in (kind, other))
            way = rng.integers(-2, 3, 3) / 2 if "square" in style else rng.normal(size=3) / 2
            yield probe.moved(place + way * size), target.moved(place), size


@pytest.mark.parametrize("kind", KINDS)
def test_overlaps(kind):
    rng = np.random.default_rng([SEED, KINDS.index(kind)])
    for start, target, size in pairs_with(rng, kind):
        world, curved = world_of(target), start.curved_radius + target.curved_radius
        apart = at_gap(target, start, 2 * allowance(target, start, 0))
        assert not world.overlap_shape(apart.shape, apart.position, apart.rotation)
        probe = at_gap(target, start, -0.005 * size)
        depth = -separation(target, probe)[0]
        tolerance = allowance(target, probe, -depth)
        if depth > tolerance:
            (hit,) = world.overlap_shape(probe.shape, probe.position, probe.rotation)
            assert hit.distance == pytest.approx(depth, abs=tolerance), (probe, target)
            assert gap_along(target, probe, hit.normal) > -depth - tolerance, (probe, target)
            slack = tolerance + 0.2 * slop_of(size) + 0.03 * curved
            assert abs(target.distance(hit.point)[0]) < slack, (probe, target)
            assert probe.distance(hit.point)[0] < depth + slack, (probe, target)


@pytest.mark.parametrize("kind", KINDS)
def test_shape_casts(kind):
    rng = np.random.default_rng([SEED, KINDS.index(kind)])
    for probe, target, size in pairs_with(rng, kind):
        world, curved = world_of(target), probe.curved_radius + target.curved_radius
        tolerance = allowance(target, probe, 0) + 0.02 * slop_of(size)
        gap, normal = separation(target, probe)
        touching = probe.moved(-gap * normal)
        aside = unit(np.cross(normal, rng.normal(size=3))) * 3 * size

        def cast(start, delta, probe=probe, world=world):
            return world.shape_cast(probe.shape, start, delta, probe.rotation)

        delta = aside * rng.choice([0, 0.5]) - 3 * size * normal
        hit = cast(touching.position - 0.4 * delta, delta)
        if hit is None:  # Two sharp tips may only graze.
            for further in (1e-3, 1e-2, 0.1):
                assert separation(target, touching.moved(further * delta))[0] > -tolerance
        else:
            assert hit.fraction == pytest.approx(0.4, abs=tolerance / size), (probe, target)
            assert abs(gap_along(target, touching, hit.normal)) < 2 * tolerance, (probe, target)
            slack = 3 * tolerance + 0.03 * curved
            assert abs(target.distance(hit.point)[0]) < slack, (probe, target)
            assert abs(touching.distance(hit.point)[0]) < slack, (probe, target)

        clear = touching.position + (tolerance + slop_of(size)) * normal
        assert cast(clear - delta, delta) is None, (probe, target)
        assert cast(clear - aside, 2 * aside) is None, (probe, target)
        assert cast(clear, -delta) is None, (probe, target)


def test_a_cast_from_rest_slides_along_a_floor_but_not_into_it():
    world = World3()
    world.add(Collider3(Box3((5, 5, 1))), position=(0, 0, -1))
    for shape in (Sphere(0.5), Box3((0.5, 0.5, 0.5))):
        assert world.shape_cast(shape, (0, 0, 0.5), (2, 1, 0)) is None
        assert world.shape_cast(shape, (0, 0, 0.5), (0, 0, 1)) is None
        assert world.shape_cast(shape, (0, 0, 0.5), (1, 0, -1)).fraction == 0
        assert world.shape_cast(shape, (0, 0, 0.3), (0, 0, 1)).fraction == 0


def test_a_crowd_and_a_compound_answer_as_their_parts_do():
    rng = np.random.default_rng(SEED)
    crowd = [random_convex(rng, kind, 0.7).moved(rng.normal(size=3) * 2) for kind in SOLIDS * 4]
    world, whole = world_of(*crowd), Compound3([each.part for each in crowd])
    joined = World3()
    joined.add(Collider3(whole))
    points = rng.normal(size=(100, 3)) * 3
    gaps = np.array([each.distance(points) for each in crowd])
    found = world.nearest_many(points, np.inf)
    np.testing.assert_array_equal(found.index, gaps.argmin(0))
    for distances in (found.distance, PlacedShape3(whole).signed_distances(points)[0]):
        np.testing.assert_allclose(distances, gaps.min(0), atol=1e-4)
    for point, gap in zip(points[:10], gaps.T, strict=False):
        hits = world.overlap_sphere(point, 1.5)
        assert [hit.entity.index for hit in hits] == [i for i in gap.argsort() if gap[i] < 1.5]
    for each in crowd[:4]:
        way = unit(rng.normal(size=3))
        origin, delta = each.position - 20 * way, 40 * way
        touches = [first_touch(other.distance, origin, delta) for other in crowd]
        expected = sorted((time, i) for i, (least, time) in enumerate(touches) if least < 0)
        hits = world.raycast_all(Ray3(origin, delta))
        assert [hit.entity.index for hit in hits] == [i for _, i in expected]
        fractions = [hit.fraction for hit in hits]
        np.testing.assert_allclose(fractions, [time for time, _ in expected], atol=1e-5)
        on_compound = [hit.fraction for hit in joined.raycast_all(origin, delta)]
        assert on_compound == pytest.approx(fractions[:1])


def test_a_compound_is_cast_as_one():
    rng = np.random.default_rng(SEED)
    parts = [random_convex(rng, kind).moved(rng.normal(size=3)) for kind in SOLIDS]
    world = World3()
    world.add(Collider3(Box3((50, 50, 1))), position=(0, 0, -1))
    reach = max(each.support(np.array([0, 0, -1])) - each.position[2] for each in parts)
    hit = world.shape_cast(Compound3([each.part for each in parts]), (0, 0, 10), (0, 0, -20))
    assert hit.fraction == pytest.approx((10 - reach) / 20, abs=1e-5)


def found_by_each_query(world, **options):
    """The index of what each kind of query finds first along +X, or -1."""
    start, delta = (0, 0, 0), (20, 0, 0)
    firsts = [
        world.raycast(start, delta, **options),
        world.shape_cast(Sphere(0.1), start, delta, **options),
        world.nearest(start, 20, **options),
        *(
            hits[0] if hits else None
            for hits in (
                world.raycast_all(start, delta, **options),
                world.overlap_sphere(start, 20, **options),
                world.overlap_box(start, (20, 50, 50), **options),
            )
        ),
    ]
    return {hit.entity.index if hit else -1 for hit in firsts} | {
        world.raycast_many(start, delta, **options).index[0],
        world.nearest_many([start], 20, **options).index[0],
    }


def test_masks_ignore_and_triggers():
    world, ball = World3(), Collider3(Sphere(0.5))
    world.add(replace(ball, trigger=True), position=(2, 0, 0))
    first = world.add(replace(ball, layers=Layers(1, 0)), position=(4, 0, 0))
    second = world.add(replace(ball, layers=Layers(1 << 31)), position=(6, 0, 0))
    assert found_by_each_query(world) == {1}
    assert found_by_each_query(world, triggers=True) == {0}
    assert found_by_each_query(world, mask=1 << 31) == {2}
    assert found_by_each_query(world, ignore=[first]) == {2}
    assert found_by_each_query(world, ignore=[first, second]) == {-1}
    assert found_by_each_query(world, mask=2) == {-1}


def test_queries_follow_the_world():
    world, ball = World3((0, 0, 0)), Collider3(Sphere(0.5))
    assert found_by_each_query(world) == {-1}
    far = world.add(ball, position=(9, 0, 0))
    assert found_by_each_query(world) == {0}
    mover = world.add(ball, Body3(1.0, velocity=(0, 60, 0)), position=(3, -60, 0))
    before = world.save_state()
    assert found_by_each_query(world) == {0}
    world.step(1.0)
    assert found_by_each_query(world) == {1}
    assert world.raycast((0, 0, 0), (10, 0, 0)).fraction == pytest.approx(0.25)
    far.move_to((1, 0, 0), random_rotation(np.random.default_rng(SEED)))
    assert found_by_each_query(world) == {0}
    far.present = False
    assert found_by_each_query(world) == {1}
    world.remove(mover)
    assert found_by_each_query(world) == {-1}
    world.restore_state(before)
    assert world.raycast((0, 0, 0), (10, 0, 0)).fraction == pytest.approx(0.85)
    assert world.nearest((3, -59, 0), 1).entity is mover


@pytest.mark.parametrize("filled", [False, True])
def test_empty_input_gives_empty_answers(filled):
    world = World3()
    if filled:
        world.add(Collider3(Sphere(1)), position=(5, 0, 0))
    for nothing in (np.zeros((0, 3)), []):
        assert world.raycast_many(nothing, nothing).point.shape == (0, 3)
        assert world.raycast_many(nothing, (1, 0, 0)).point.shape == (0, 3)
        assert world.nearest_many(nothing, 1).normal.shape == (0, 3)
        assert PlacedShape3(Sphere(1)).signed_distances(nothing)[1].shape == (0, 3)
    assert world.raycast((0, 0, 0), (0, 0, 0)) is None
    assert world.shape_cast(Sphere(1), (0, 0, 0), (0, 0, 0)) is None
    assert world.nearest((0, 0, 0), 0) is None


@pytest.mark.parametrize(
    ("query", "named"),
    [
        (lambda world: world.raycast((0, 0, np.nan), (1, 0, 0)), "origin"),
        (lambda world: world.raycast((0, 0, 0)), "delta"),
        (lambda world: world.raycast_many(np.ones((2, 3)), np.ones((3, 3))), "2 origins"),
        (lambda world: world.raycast_many([(0, 0, 0), (0, 0)], (1, 0, 0)), "origins"),
        (lambda world: world.nearest((0, 0, 0), -1), "radius"),
        (lambda world: world.overlap_sphere((0, 0, 0), 1, mask=-1), "mask"),
        (lambda world: world.overlap_box((0, 0, 0), (1, 0, 1)), "half size"),
    ],
)
def test_a_bad_query_is_named(query, named):
    with pytest.raises(PhysicsError, match=named):
        query(World3())


def row_of_balls(space):
    """Of radius 1 at x = 3, 6 and 9, on the layers 1, 2 and 4."""
    world = space.weightless()
    for i in range(3):
        ball = space.Collider(space.Ball(1), layers=Layers(1 << i))
        world.add(ball, position=space.at(3 + 3 * i, 0))
    return world, space.Ray(space.at(0, 0), space.at(10, 0))


@each_space
def test_a_mask_may_follow_a_ray(space):
    world, ray = row_of_balls(space)
    for hit in world.raycast(ray, 6), world.raycast(ray, mask=6), world.raycast(ray, None, 6):
        assert hit.fraction == pytest.approx(0.5)


@each_space
def test_what_is_ignored_may_be_an_index_or_already_removed(space):
    world, ray = row_of_balls(space)
    world.remove(first := world.entities[0])
    assert world.raycast(ray, ignore=iter([first, 1])).fraction == pytest.approx(0.8)


@each_space
def test_hits_are_added_to_a_callers_list(space):
    (world, ray), out = row_of_balls(space), []
    assert world.raycast_all_into(out, ray, 5) is out
    assert world.overlap_shape_into(out, space.Ball(2), space.at(7, 0), ignore=[0]) is out
    assert [hit.entity.index for hit in out] == [0, 2, 1, 2]
    assert [hit.distance for hit in out] == pytest.approx([0.2, 0.8, 2, 1])
