"""Every pair of shapes, against a search over the directions that could separate them."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations_with_replacement

import numpy as np
import pytest

from brute_force import (
    AIM,
    KINDS,
    SEED,
    SIGNS,
    SOLIDS,
    STYLES,
    Convex,
    allowance,
    at_gap,
    gap_along,
    random_convex,
    separation,
    square_rotation,
    unit,
)
from tumble.solver import Body3, Collider3, Compound3, MeshShape, World3
from tumble.solver.algebra.conversion import array_of, vec
from tumble.solver.algebra.tolerances import slop_of
from tumble.solver.algebra.vec import ZERO
from tumble.solver.collision.manifolds import add_manifolds, ever_overlap
from tumble.solver.shapes.shape_to_pieces import pieces_of
from tumble.solver.world.placed_shape import colliders_of
from tumble.solver.world.proximity import near_pairs

PAIRS = [pair for pair in combinations_with_replacement(KINDS, 2) if pair[0] != "triangle"]
GAPS = (-0.02, -1e-3, 0.0, 1e-3, 0.05)
"""In sizes."""
every_pair = pytest.mark.parametrize("kinds", PAIRS, ids="-".join)


@dataclass(frozen=True)
class Case:
    a: Convex
    b: Convex
    separation: float

    @property
    def size(self):
        return max(self.a.size, self.b.size)

    @property
    def curved(self):
        return self.a.curved_radius + self.b.curved_radius

    @property
    def slop(self):
        return slop_of(self.size)

    @property
    def tolerance(self):
        """A clipped point within a fifth of a slop of the deepest may stand for it."""
        return allowance(self.a, self.b, self.separation) + 0.2 * self.slop


def far_and_scaled(case, scale, origin):
    def scaled(each):
        points = None if each.points is None else each.points * scale
        position = each.position * scale + origin
        return replace(each, half=each.half * scale, points=points, position=position)

    return Case(scaled(case.a), scaled(case.b), case.separation * scale)


@cache
def cases_of(kinds):
    """Deep, shallow, touching and apart; then the same at 5 mm, at 100 m and 10 km away."""
    rng = np.random.default_rng([SEED, *map(KINDS.index, kinds)])
    cases = []
    for style in STYLES * 2:
        a, b = (random_convex(rng, kind, **style) for kind in kinds)
        square = "square" in style
        way = rng.integers(-2, 3, 3) / 2 if square else unit(rng.normal(size=3))
        deep = b.moved(way * rng.choice([0.0, 0.25]))
        cases.append(Case(a, deep, separation(a, deep)[0]))
        b = b.moved(way * (1.5 if square else rng.uniform(0.3, 1.5)))
        found, normal = separation(a, b)
        for gap in GAPS:
            # Along the best normal, the separation follows the move unless it sinks in further.
            moved = b.moved(normal * (gap - found))
            cases.append(Case(a, moved, gap if gap >= min(found, 0) else separation(a, moved)[0]))
    settings = ((0.005, 0.0), (50.0, 0.0), (1.0, np.array([6e3, -8e3, 1e3])))
    return (
        cases
        + [far_and_scaled(case, *settings[i // 6 % 3]) for i, case in enumerate(cases)]
        + [far_and_scaled(case, *settings[(i // 6 + 1) % 3]) for i, case in enumerate(cases)]
    )


def approaching(case, margin, motion=(0, 0, 0)):
    """The collider that is set up for a case, and its two shapes."""
    colliders = colliders_of([pieces_of(each.part)[0] for each in (case.a, case.b)], None)
    (a, b), approach = colliders.proxies, colliders.work.approach
    approach.margin = approach.resting_margin = margin
    approach.motion_a, approach.normal, approach.slop = vec(motion), ZERO, min(a.slop, b.slop)
    return colliders.work, a.shape, b.shape


def manifold_of(case, margin=2e-3, motion=(0, 0, 0)):
    """Its normal, its gaps, and its points on A and on B; or None."""
    work, a, b = approaching(case, margin, motion)
    add_manifolds(work, a, b)
    if not len(work.manifolds):
        return None
    (manifold,) = work.manifolds
    points = [manifold.points[index] for index in range(manifold.count)]
    return (
        array_of(manifold.normal),
        np.array([point.gap for point in points]),
        np.array([array_of(point.on_a) for point in points]),
        np.array([array_of(point.on_b) for point in points]),
    )


@cache
def manifolds_of(kinds):
    return [(case, manifold_of(case, 2e-3 * case.size)) for case in cases_of(kinds)]


@every_pair
def test_the_manifold_holds_the_depth_and_the_normal(kinds):
    for case, manifold in manifolds_of(kinds):
        if case.separation <= 0:
            assert manifold is not None, case
            normal, gaps, _, _ = manifold
            assert np.linalg.norm(normal) == pytest.approx(1)
            assert gap_along(case.a, case.b, normal) > case.separation - case.tolerance, case
            assert gaps.min() == pytest.approx(case.separation, abs=case.tolerance), case


@every_pair
def test_no_contact_is_invented(kinds):
    for case, manifold in manifolds_of(kinds):
        if manifold is not None:
            normal, gaps, _, _ = manifold
            # Between solids that are apart, the gap is along a separating axis, not the shortest.
            assert gaps.min() > gap_along(case.a, case.b, normal) - case.tolerance, case
            assert gaps.min() > min(case.separation, 0) - case.tolerance, case


@every_pair
def test_contact_points_lie_on_both_surfaces(kinds):
    for case, manifold in manifolds_of(kinds):
        if manifold is None or case.separation < -0.021 * case.size:
            continue
        normal, gaps, on_a, on_b = manifold
        np.testing.assert_allclose(on_b - on_a, gaps[:, None] * normal, atol=1e-9 * case.size)
        tolerance = case.tolerance + 0.03 * case.curved + max(case.separation, 0)
        tolerance += 2 * case.slop * ("capsule" in kinds)  # Its core is clipped a slop wide.
        from_a, from_b = case.a.distance(on_a), case.b.distance(on_b)
        assert abs(from_a[gaps.argmin()]) < tolerance, case
        assert abs(from_b[gaps.argmin()]) < tolerance, case
        # Where a tilted capsule leaves a face, its point is a radius from the core, so inside.
        sunk = max(-case.separation, 0) + 2e-3 * case.size if "capsule" in kinds else 0.0
        assert np.abs([from_a, from_b]).max() < tolerance + sunk, case


@every_pair
def test_triggers_sense_overlaps_and_nothing_else(kinds):
    for case in cases_of(kinds):
        if abs(case.separation) > case.tolerance:
            assert ever_overlap(*approaching(case, 2e-3 * case.size)) == (case.separation < 0), case


@every_pair
def test_a_pair_about_to_meet_has_a_contact_that_stops_it_in_time(kinds):
    rng = np.random.default_rng(SEED)
    cases, motions = [], []
    for case in cases_of(kinds)[2:48:6]:
        if case.separation < -5e-4:
            normal = separation(case.a, case.b)[1]
            motions.append(normal + 0.7 * unit(np.cross(normal, rng.normal(size=3))))
            cases.append(replace(case, a=case.a.moved(-0.5 * motions[-1])))
    for case, motion in zip(cases, motions, strict=True):
        normal, gaps, _, _ = manifold_of(case, motion=motion)
        stop = gaps.min() / (normal @ motion)
        left = separation(case.a.moved(stop * motion), case.b)[0]
        assert abs(left) < 2 * case.slop + case.tolerance, case


@pytest.mark.parametrize("kind", SOLIDS)
def test_hulls_of_many_faces(kind):
    rng, cases = np.random.default_rng([SEED, KINDS.index(kind)]), []
    for count in (20, 60, 120):
        a, b = (random_convex(rng, each) for each in (kind, "hull"))
        b = replace(b, points=unit(rng.normal(size=(count, 3))) * b.half)
        if kind == "hull":
            a = replace(a, points=b.points, half=b.half)
        b = at_gap(a, b.moved(unit(rng.normal(size=3))), -0.01)
        cases.append(Case(a, b, separation(a, b)[0]))
    for case in cases:
        normal, gaps, _, _ = manifold_of(case)
        along = gap_along(case.a, case.b, normal)
        assert along > case.separation - case.tolerance, case
        assert gaps.min() == pytest.approx(along, abs=case.tolerance), case


@pytest.mark.parametrize("other", ["hull", "triangle"])
def test_crossed_blades_touch(other):
    edge = np.array([[-1.0, 0, 0], [1, 0, 0]])
    back = np.array([[0, 0.01, -1], [0, -0.01, -1]])
    upright = np.array([1.0, 0, 0, 0])
    a = Convex("hull", np.ones(3), np.concatenate([edge, back]), np.zeros(3), upright)
    points = np.concatenate([edge, back if other == "hull" else [[0, 0, -1]]])
    over_and_across = unit(np.array([0.0, 1, 1, 0]))
    b = Convex(other, np.ones(3), points, np.array([0.2, 0.1, -1e-3]), over_and_across)
    normal, gaps, on_a, _ = manifold_of(Case(a, b, -1e-3))
    np.testing.assert_allclose(normal, [0, 0, 1], atol=1e-9)
    np.testing.assert_allclose(on_a[0], [0.2, 0, 0], atol=1e-9)
    assert gaps.min() == pytest.approx(-1e-3)


@pytest.mark.parametrize("kind", ["cylinder", "cone"])
def test_a_spike_is_felt_all_round_the_rim_of_a_cap(kind):
    upright = np.array([1.0, 0, 0, 0])
    a = Convex(kind, np.ones(3), None, np.zeros(3), upright)
    spike = np.array([[0.0, 0, 0], [0.1, -1, 0], [-0.1, -1, 0.1], [-0.1, -1, -0.1]])
    cases = [
        Case(a, Convex("hull", np.ones(3), spike, np.array([x, -0.999, z]), upright), -1e-3)
        for x, z in 0.995 * np.array([np.cos(np.arange(40)), np.sin(np.arange(40))]).T
    ]
    np.testing.assert_allclose([manifold_of(case)[1].min() for case in cases], -1e-3, atol=1e-5)


def test_a_capsule_sunk_level_with_a_face_touches_over_that_face():
    rng = np.random.default_rng(SEED)
    upright = np.array([1.0, 0, 0, 0])
    for end in (-2.5, 2.5):
        box = Convex("box", np.ones(3), None, np.zeros(3), square_rotation(rng))
        rod = Convex("capsule", np.array([0.01, 2, 0.01]), None, np.array([0, end, 0.98]), upright)
        _, gaps, _, on_b = manifold_of(Case(rod, box, -0.03))
        np.testing.assert_allclose(gaps, -0.03)
        np.testing.assert_allclose(box.distance(on_b), 0, atol=1e-3)


def contacts_in_world(fixed, moving):
    """The depth of each manifold, and its normal from the fixed shape to the moving one."""
    world = World3((0, 0, 0))
    world.add(Collider3(fixed))
    world.add(Collider3(moving), Body3(1.0))
    found = near_pairs(world._registry.state, np.ones(2, bool), 2e-3)
    return -found.gap, (found.normal * np.where(found.bodies[0] == 0, 1, -1)).T


@pytest.mark.parametrize("kind", SOLIDS)
def test_a_compound_touches_with_its_nearest_part(kind):
    rng = np.random.default_rng([SEED, KINDS.index(kind)])
    parts = [random_convex(rng, each, 0.5).moved(rng.normal(size=3)) for each in SOLIDS]
    compound = Compound3([each.part for each in parts])
    way, other = unit(rng.normal(size=3)), random_convex(rng, kind)
    leader = max(parts, key=lambda each: each.position @ way + each.support(way))
    other = other.moved(leader.position + 30 * way)
    gap, normal = min((separation(each, other) for each in parts), key=lambda found: found[0])
    apart = Compound3([other.moved(normal * (0.01 - gap)).part])
    assert (contacts_in_world(compound, apart)[0] < 0).all()
    other = other.moved(normal * (-0.01 - gap))
    gap, nearest = min(((separation(each, other)[0], each) for each in parts), key=lambda x: x[0])
    alone, tolerance = Compound3([other.part]), Case(nearest, other, gap).tolerance
    for pair, sign in (((compound, alone), 1), ((alone, compound), -1)):
        depths, normals = contacts_in_world(*pair)
        assert depths.max() == pytest.approx(-gap, abs=tolerance)
        assert gap_along(nearest, other, sign * normals[depths.argmax()]) > gap - tolerance


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("kind", SOLIDS)
def test_a_tiled_floor_is_one_plane_from_either_side(kind, side):
    rng = np.random.default_rng([SEED, KINDS.index(kind)])
    square = SIGNS[::2] * (0.25, 0.25, 0)
    tiles = [square + np.array([x, y, 0]) / 2 for x in range(-5, 6) for y in range(-5, 6)]
    indices = 4 * np.arange(len(tiles))[:, None] + [0, 1, 2, 1, 3, 2]
    floor, up = MeshShape(np.concatenate(tiles), indices.ravel()), np.array([0, 0, side])
    for style in STYLES:
        body = random_convex(rng, kind, **style)
        body = body.moved(up * (body.support(-up) - 1e-3) + (*rng.integers(-2, 3, 2) / 4, 0))
        depths, normals = contacts_in_world(floor, Compound3([body.part]))
        assert np.abs(normals[depths > 0] - up).max() < AIM, body
        assert depths.max() == pytest.approx(1e-3, abs=allowance(body, body, -1e-3)), body
