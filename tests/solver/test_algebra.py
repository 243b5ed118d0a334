"""Vectors, rotations, grouping, graphs and the sparse solve, against plain loops and matrices."""

import numpy as np
import pytest

from brute_force import SEED, matrix_of, norm, to_segments, unit
from tumble.solver.algebra import grouping, rotations, vectors
from tumble.solver.algebra.elimination import Factors, compact_pattern
from tumble.solver.algebra.graphs import colour_edges, components


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


def matrices(quaternions):
    return np.array([matrix_of(each) for each in quaternions.T])


def test_quaternions_act_as_their_matrices(rng):
    a, b = unit(rng.normal(size=(2, 50, 4))).swapaxes(1, 2)
    first, second, points = matrices(a), matrices(b), rng.normal(size=(3, 50))
    for found, expected in (
        (rotations.to_matrix(a).transpose(2, 0, 1), first),
        (matrices(rotations.multiply(a, b)), first @ second),
        (matrices(rotations.relative(a, b)), first.swapaxes(1, 2) @ second),
        (matrices(rotations.turned(a, rotations.turn_between(a, b))), second),
        (rotations.rotate(a, points), np.einsum("nij,jn->in", first, points)),
    ):
        np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("angle", [0, 1e-12, 1e-6, 1, np.pi - 1e-9])
def test_rotation_vectors_come_back_from_either_sign(rng, angle):
    turn = unit(rng.normal(size=(20, 3))).T * angle
    for sign in (1, -1):
        back = rotations.to_rotation_vector(sign * rotations.from_rotation_vector(turn))
        np.testing.assert_allclose(back, turn, rtol=1e-12)


def test_frames_and_alignments_hold_at_the_poles(rng):
    normals = np.concatenate([np.eye(3), -np.eye(3), unit(rng.normal(size=(50, 3)))]).T
    first, second = vectors.tangents(normals)
    np.testing.assert_allclose(np.cross(first.T, second.T), normals.T, atol=1e-12)
    np.testing.assert_allclose(norm(np.array([first.T, second.T])), 1)
    for target in (normals, -normals, np.roll(normals, 1, 1), unit((1e-4 * first - normals).T).T):
        turned = rotations.rotate(rotations.aligning(normals, target), normals)
        np.testing.assert_allclose(turned, target, atol=1e-9)


@pytest.mark.parametrize("style", ["skew", "parallel", "nearly parallel", "point", "points"])
def test_nearest_places_on_segments(rng, style):
    a, along_a, b, along_b = rng.normal(size=(4, 40, 3))
    if "parallel" in style:
        along_b = along_a * rng.normal(size=(40, 1)) + 1e-7 * along_b * (style != "parallel")
    along_a, along_b = along_a * ("point" not in style), along_b * (style != "points")
    on_a, on_b = vectors.closest_on_segments(a.T, along_a.T, b.T, along_b.T)
    assert ((on_a >= 0) & (on_a <= 1) & (on_b >= 0) & (on_b <= 1)).all()
    found = norm(a + along_a * on_a[:, None] - b - along_b * on_b[:, None])
    for i, distance in enumerate(found):
        samples = a[i] + np.linspace(0, 1, 2001)[:, None] * along_a[i]
        assert distance < to_segments(samples, b[[i]], (b + along_b)[[i]]).min() + 1e-6


@pytest.mark.parametrize("count", [0, 1, 200])
def test_grouping_agrees_with_loops(rng, count):
    labels, values = rng.integers(0, 30, count), rng.integers(-5, 5, count).astype(float)
    groups = [values[labels == label] for label in range(32)]
    assert grouping.sum_by(labels, values[None], 32)[0].tolist() == [sum(g) for g in groups]
    assert grouping.max_by(labels, values, 32, -9).tolist() == [max(g, default=-9) for g in groups]
    assert grouping.min_by(labels, values, 32, 9).tolist() == [min(g, default=9) for g in groups]
    assert grouping.ranks(labels).tolist() == [sum(labels[:i] == labels[i]) for i in range(count)]
    members = [(labels == label).nonzero()[0].tolist() for label in np.unique(labels)]
    assert [each.tolist() for each in grouping.split_by(labels)] == members
    assert grouping.lookup(np.sort(labels), np.arange(32))[1].tolist() == [
        bool(len(g)) for g in groups
    ]


def test_runs_and_spans():
    runs = grouping.Runs(np.array([7, 7, 7, 2, 7, 7]))
    assert runs.argmax(np.array([1, 3, 3, -np.inf, 0, 0])).tolist() == [1, 3, 4]
    index, owner = grouping.spans(np.array([5, 9, 2]), np.array([2, 0, 3]))
    assert (index.tolist(), owner.tolist()) == ([5, 6, 2, 3, 4], [0, 0, 2, 2, 2])


NODES = 120
GRAPHS = ["chain", "ring", "star", "grid", "sparse", "dense", "islands", "pair", "grounded"]


def graph(rng, name):
    """Edges in a shuffled numbering. `NODES` itself stands for the outside."""
    every = np.arange(NODES)
    edges = {
        "chain": [every, every + 1],
        "ring": [every, np.roll(every, 1)],
        "star": [every[1:], every[1:] // 25],
        "grid": [np.r_[every[1:], every[10:]], np.r_[every[:-1], every[:-10]]],
        "sparse": rng.integers(0, NODES + 1, (2, 130)),
        "dense": rng.integers(0, NODES + 1, (2, 700)),
        "islands": [every, np.where(rng.random(NODES) < 0.15, NODES, every + 1)],
        "pair": [[0, 1, 0], [1, 0, 1]],
        "grounded": [every, np.full(NODES, NODES)],
    }[name]
    edges = np.append(rng.permutation(NODES), NODES)[np.array(edges)]
    return edges[:, edges[0] != edges[1]]


@pytest.mark.parametrize("name", GRAPHS)
def test_components_agree_with_flooding(rng, name):
    edges, expected = graph(rng, name), np.arange(NODES + 1)
    for a, b in edges.T:
        low, high = sorted(expected[[a, b]])
        expected[expected == high] = low
    np.testing.assert_array_equal(components(edges, NODES + 1), expected)


@pytest.mark.parametrize("name", GRAPHS[:-1])
def test_no_node_has_two_edges_of_one_colour(rng, name):
    edges = graph(rng, name)
    edges = edges[:, (edges < NODES).all(0)]
    colours = colour_edges(edges, NODES)
    assert len(np.unique(edges * 64 + colours)) == edges.size
    assert 0 <= colours.min() <= colours.max() < 2 * np.bincount(edges.ravel()).max() - 1


@pytest.mark.parametrize(("stiffness", "reused"), [(1.0, False), (1e9, False), (1e3, True)])
@pytest.mark.parametrize("width", [3, 6])
@pytest.mark.parametrize("name", GRAPHS)
def test_elimination_agrees_with_a_dense_solve(rng, name, width, stiffness, reused):
    pairs = graph(rng, name)
    rows = rng.normal(size=(pairs.shape[1], 3, 2 * width))
    blocks, loads = stiffness * rows.swapaxes(1, 2) @ rows, rng.normal(size=rows[:, 0].shape)
    matrix, known = np.eye((NODES + 1) * width), np.zeros((NODES + 1) * width)
    for pair, block, load in zip(pairs.T, blocks, loads, strict=True):
        index = (pair[:, None] * width + np.arange(width)).ravel()
        matrix[np.ix_(index, index)] += block
        known[index] += load
    expected = np.linalg.solve(matrix[:-width, :-width], known[:-width]).reshape(-1, width)
    pattern, nodes = compact_pattern(pairs, NODES, width)
    found = Factors(pattern, blocks, reused=reused).solve(loads)
    assert not found[-1].any()
    # Both solves lose digits in proportion to the condition number.
    tolerance = 1e-12 * stiffness * np.abs(expected).max()
    np.testing.assert_allclose(found[:-1], expected[nodes], rtol=0, atol=tolerance)
