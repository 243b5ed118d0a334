"""Vectors, rotations, grouping, graphs and the sparse solve, against plain loops and matrices."""

import numpy as np
import pytest

from brute_force import SEED, matrix_of, norm, to_segments, unit
from tumble.solver.algebra import cholesky, grouping, rotations, vectors
from tumble.solver.algebra.conversion import vec
from tumble.solver.algebra.graphs import components
from tumble.solver.algebra.vec import Spatial, nearest_on_segments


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
    cases = zip(a - b, along_a, along_b, strict=True)
    on_a, on_b = np.transpose([nearest_on_segments(*map(vec, case)) for case in cases])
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


def test_spans():
    index, owner = grouping.spans(np.array([5, 9, 2]), np.array([2, 0, 3]))
    assert (index.tolist(), owner.tolist()) == ([5, 6, 2, 3, 4], [0, 0, 2, 2, 2])


NODES = 40
GRAPHS = ["chain", "ring", "star", "grid", "sparse", "dense", "islands", "pair", "grounded"]


def graph(rng, name):
    """Edges in a shuffled numbering. `NODES` itself stands for the outside."""
    every = np.arange(NODES)
    edges = {
        "chain": [every, every + 1],
        "ring": [every, np.roll(every, 1)],
        "star": [every[1:], every[1:] // 9],
        "grid": [np.r_[every[1:], every[10:]], np.r_[every[:-1], every[:-10]]],
        "sparse": rng.integers(0, NODES + 1, (2, 45)),
        "dense": rng.integers(0, NODES + 1, (2, 100)),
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


def spatial(numbers):
    return Spatial(vec(numbers[:3]), vec(numbers[3:]))


@pytest.mark.parametrize("stiffness", [1.0, 1e9])
@pytest.mark.parametrize("name", GRAPHS)
def test_the_sparse_solve_agrees_with_a_dense_one(rng, name, stiffness):
    pairs, size = graph(rng, name).T.tolist(), 6 * NODES
    system, matrix, known = cholesky.Cholesky(), np.eye(size + 6), rng.normal(size=(NODES, 6))
    cholesky.begin(system, NODES)
    for pair in pairs:
        if NODES not in pair:
            cholesky.connect(system, *pair)
    cholesky.arrange(system)
    cholesky.reset(system, 0, count := cholesky.component_count(system))
    places = [system.nodes[node].place for node in range(NODES)] + [-1]
    for pair in pairs:
        row, index = rng.normal(size=(2, 6)), np.add.outer(np.multiply(pair, 6), range(6)).ravel()
        matrix[np.ix_(index, index)] += stiffness * np.outer(row, row)
        for left, right in np.ndindex(2, 2):
            if 0 <= (place := places[pair[left]]) <= (column := places[pair[right]]):
                square = system.squares[cholesky.entry_at(system, place, column)]
                cholesky.add_outer(square, spatial(row[left]), spatial(stiffness * row[right]))
    for place, load in zip(places, known, strict=False):
        system.vector[place] = spatial(load)
    cholesky.factor(system, 0, count)
    cholesky.substitute(system, 0, count)
    found = system.vector.array[places[:-1]]
    expected = np.linalg.solve(matrix[:size, :size], known.ravel()).reshape(-1, 6)
    # Both solves lose digits in proportion to the condition number.
    tolerance = 1e-12 * stiffness * np.abs(expected).max()
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)
