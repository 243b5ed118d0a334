"""The box tree and the broad phase, against testing every pair."""

import numpy as np
import pytest

from brute_force import SEED, SOLIDS, boxes_overlap, random_convex
from tumble.solver import Part3, Sphere
from tumble.solver.collision.broad_phase import BroadPhase
from tumble.solver.collision.library import Library
from tumble.solver.collision.parts import Parts
from tumble.solver.shapes.pieces import pieces_of
from tumble.solver.shapes.tree import Tree, boxes_from, overlapping
from tumble.solver.world.placed_shape import parts_of


def random_boxes(rng, count, style):
    """Low and high corners. On a lattice, many touch exactly, coincide or are flat."""
    if style == "lattice":
        low = rng.integers(0, 6, (count, 3)).astype(float)
        return low, low + rng.integers(0, 3, (count, 3))
    middle = rng.normal(size=(count, 3)) * (0 if style == "concentric" else 5) + 1e4
    half = 10 ** rng.uniform(-2.5, 1, (count, 3))
    return middle - half, middle + half


def packed(low, high):
    return boxes_from(low.T, high.T)


def listed(first, second):
    return sorted(zip(first.tolist(), second.tolist(), strict=True))


@pytest.mark.parametrize("style", ["scattered", "lattice", "concentric"])
@pytest.mark.parametrize("count", [1, 8, 9, 65, 700])
def test_the_tree_finds_each_overlap_once(count, style):
    rng = np.random.default_rng(SEED)
    items, queries = random_boxes(rng, count, style), random_boxes(rng, 50, style)
    expected = listed(*boxes_overlap(*queries, *items).nonzero())
    assert listed(*Tree.build(packed(*items)).search(packed(*queries))) == expected
    assert listed(*overlapping(packed(*queries), packed(*items))) == expected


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
    found = Tree.build(packed(low, high)).search(packed(*queries), motion=motion.T)
    assert listed(*found) == expected


def test_trees_in_a_forest_keep_their_own_items():
    rng = np.random.default_rng(SEED)
    groups = [random_boxes(rng, count, "lattice") for count in (70, 1, 20)]
    queries, firsts = random_boxes(rng, 20, "lattice"), np.array([0, 70, 71])
    forest, roots = Tree.forest([Tree.build(packed(*each)) for each in groups], firsts)
    for group, root, first in zip(groups, roots, firsts, strict=True):
        query, item = forest.search(packed(*queries), np.full(20, root))
        assert listed(query, item - first) == listed(*boxes_overlap(*queries, *group).nonzero())


def test_a_part_lies_within_its_box():
    rng = np.random.default_rng(SEED)
    convexes = [random_convex(rng, kind, thin=True) for kind in (*SOLIDS, "triangle") * 10]
    parts = parts_of(Library(), [pieces_of(each.part)[0] for each in convexes])
    for box, each in zip(parts.box.T, convexes, strict=False):
        assert (each.support(np.concatenate([-np.eye(3), np.eye(3)])) <= 1e-12 - box).all()


@pytest.mark.parametrize("count", [30, 500])
def test_the_broad_phase_follows_parts_that_move_come_and_go(count):
    rng = np.random.default_rng(SEED)
    parts, broad_phase, total = Parts(), BroadPhase(), count + 40
    positions = rng.uniform(0, 1.5 * count ** (1 / 3), (3, total))
    matrices, velocity = np.eye(3)[..., None].repeat(total, -1), rng.normal(0, 0.05, (3, total))

    def add(body):
        ball = Part3(Sphere(rng.uniform(0.05, 0.7)), rng.normal(0, 0.2, 3))
        parts.add(pieces_of(ball)[0], body, 0, np.zeros(3))

    for index in range(count):
        add(index * 3 // 4)
    for tick in range(40):
        add(count + tick)
        if tick % 10 == 0:
            awake = rng.random(total) < (0.1, 1.0, 0.02, 0.5)[tick // 10]
        flipped, thrown = rng.integers(parts.count, size=2), rng.integers(count)
        parts.present[flipped] = ~parts.present[flipped]
        positions += velocity * awake
        positions[:, thrown] = positions[:, rng.integers(count)]
        broad_phase.forget(np.append(flipped, (parts.body == thrown).nonzero()[0]))
        parts.follow(np.arange(parts.count), positions, matrices)

        moving = awake[parts.body] & parts.present
        boxes = parts.box - moving * rng.uniform(0, 0.1, (6, parts.capacity))
        found = np.sort(broad_phase.near(parts, boxes, moving), 0)
        meet = boxes_overlap(*(boxes[:3].T, -boxes[3:].T) * 2)
        meet &= (parts.body[:, None] != parts.body) & (moving[:, None] | moving)
        meet &= parts.present[:, None] & parts.present
        assert listed(*found) == listed(*np.triu(meet).nonzero())
