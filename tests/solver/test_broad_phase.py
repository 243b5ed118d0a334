"""The box tree and the broad phase, against testing every pair."""

import numpy as np
import pytest

from brute_force import SEED, SOLIDS, boxes_overlap, random_convex
from tumble.solver import Body3, Collider3, Compound3, Part3, Settings3, Sphere, World3
from tumble.solver.algebra.conversion import vec
from tumble.solver.collision.broad_phase import Colliders
from tumble.solver.shapes.aabb_tree import Box, build, search
from tumble.solver.shapes.shape_to_pieces import pieces_of
from tumble.solver.world.placed_shape import colliders_of


def random_boxes(rng, count, style):
    """Low and high corners. On a lattice, many touch exactly, coincide or are flat."""
    if style == "lattice":
        low = rng.integers(0, 6, (count, 3)).astype(float)
        return low, low + rng.integers(0, 3, (count, 3))
    middle = rng.normal(size=(count, 3)) * (0 if style == "concentric" else 5) + 1e4
    half = 10 ** rng.uniform(-2.5, 1, (count, 3))
    return middle - half, middle + half


def searched(items, queries, motions):
    """Each query with each item that the tree finds for it."""
    room, found = Colliders(), []
    for index, corners in enumerate(zip(*items, strict=True)):
        room.fat_boxes.push(Box(*map(vec, corners)))
        room.tree.order.push(index)
    build(room.tree, room.fat_boxes)
    for query, (low, high, motion) in enumerate(zip(*queries, motions, strict=True)):
        search(room.tree, Box(vec(low), vec(high)), vec(motion), room.found)
        found += [(query, item) for item in room.found.column("item").tolist()]
    return found


def listed(first, second):
    return sorted(zip(first.tolist(), second.tolist(), strict=True))


def boxes_of(colliders):
    return colliders.proxies.column("box")[:3].T, colliders.proxies.column("box")[3:].T


@pytest.mark.parametrize("style", ["scattered", "lattice", "concentric"])
@pytest.mark.parametrize("count", [1, 8, 9, 65, 200])
def test_the_tree_finds_each_overlap_once(count, style):
    rng = np.random.default_rng(SEED)
    items, queries = random_boxes(rng, count, style), random_boxes(rng, 50, style)
    expected = listed(*boxes_overlap(*queries, *items).nonzero())
    assert searched(items, queries, np.zeros((50, 3))) == expected


@pytest.mark.parametrize("style", ["scattered", "lattice"])
def test_the_tree_finds_what_a_moving_box_meets(style):
    rng = np.random.default_rng(SEED)
    (low, high), queries = random_boxes(rng, 100, style), random_boxes(rng, 30, style)
    motion = rng.choice([-8.0, -4, 0, 0, 4, 8], (30, 3))
    expected = []
    for query, (start, end, way) in enumerate(zip(*queries, motion, strict=True)):
        # If they ever meet, then they do at the start or when two of their sides draw level.
        level = np.concatenate([low - end, high - start], 1) / np.tile(np.where(way, way, 1), 2)
        shift = np.clip(np.c_[level, np.zeros(100)], 0, 1)[..., None] * way
        met = ((low - end)[:, None] <= shift) & (shift <= (high - start)[:, None])
        expected += [(query, item) for item in met.all(2).any(1).nonzero()[0]]
    assert searched((low, high), queries, motion) == expected


def test_a_part_lies_within_its_box():
    rng = np.random.default_rng(SEED)
    convexes = [random_convex(rng, kind, thin=True) for kind in (*SOLIDS, "triangle") * 10]
    colliders = colliders_of([pieces_of(each.part)[0] for each in convexes], None)
    for low, high, each in zip(*boxes_of(colliders), convexes, strict=True):
        assert (
            each.support(np.concatenate([-np.eye(3), np.eye(3)])) <= np.r_[-low, high] + 1e-12
        ).all()


@pytest.mark.parametrize("count", [30, 500])
def test_pairs_follow_parts_that_move_come_and_go(count):
    rng, world = np.random.default_rng(SEED), World3((0, 0, 0), settings=Settings3(sleep_time=0))
    colliders, entities = world._registry.state.colliders, []

    def place():
        return rng.uniform(0, 1.5 * count ** (1 / 3), 3)

    def add():
        balls = [Part3(Sphere(rng.uniform(0.05, 0.7)), rng.normal(0, 0.2, 3)) for _ in range(2)]
        shape = Compound3(balls[: rng.integers(1, 3)])
        body = Body3(1.0, velocity=rng.normal(0, 3, 3) * (rng.random() < 0.5))
        entities.append(world.add(Collider3(shape, trigger=True), body, position=place()))

    for _ in range(count):
        add()
    for _ in range(40):
        add()
        flipped, thrown = rng.choice(entities, 2)
        flipped.present, thrown.position = not flipped.present, place()
        world.step(1 / 120)
        body, present = colliders.proxies.column("body"), colliders.proxies.column("present")
        meet = boxes_overlap(*boxes_of(colliders) * 2) & (body[:, None] != body)
        meet &= present[:, None] & present
        pairs = np.sort(np.array([list(pair.proxies) for pair in colliders.pairs]), 1)
        pairs = pairs[pairs[:, 0] >= 0]
        assert len(np.unique(pairs, axis=0)) == len(pairs)
        assert set(listed(*np.triu(meet).nonzero())) <= set(listed(*pairs.T))
