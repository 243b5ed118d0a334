"""Hull building: whatever the cloud, a closed convex surface that holds it."""

from itertools import product

import numpy as np
import pytest

from brute_force import SEED, SIGNS, hull_triangles, matrix_of, random_rotation, unit
from tumble.solver import ConvexHull, Part3, PhysicsError
from tumble.solver.shapes.hull import MOST_VERTICES
from tumble.solver.shapes.shape_to_pieces import pieces_of

GRID = np.array(list(product(np.linspace(-1, 1, 6), repeat=3)))
LEFT_OUT = 5e-4
"""Of the longest side: points that stick out by 2e-4 of each half side are dropped."""


def rings(count, *radii):
    angles = np.arange(count) * 2 * np.pi / count
    return np.array(
        [(r * np.cos(a), r * np.sin(a), z) for z, r in enumerate(radii) for a in angles]
    )


CLOUDS = {
    "tetrahedron": lambda rng: rng.normal(size=(4, 3)),
    "grid": lambda rng: GRID,
    "duplicates": lambda rng: np.tile(rng.normal(size=(9, 3)), (7, 1)),
    "near duplicates": lambda rng: np.tile(SIGNS, (9, 1)) + rng.normal(0, 1e-6, (72, 3)),
    "single precision": lambda rng: (GRID @ matrix_of(random_rotation(rng))).astype(np.float32),
    "rough grid": lambda rng: GRID + rng.normal(0, 3e-4, GRID.shape),
    "plate": lambda rng: rng.normal(size=(60, 3)) * (1, 1, 1e-5),
    "needle": lambda rng: rng.normal(size=(60, 3)) * (1, 1e-4, 1e-4),
    "low pyramid": lambda rng: np.vstack([GRID * (1, 1, 0), (0.1, 0.2, 1e-4)]),
    "cylinder": lambda rng: rings(48, 1, 1, 1),
    "cone": lambda rng: rings(32, 1, 0.5, 0),
    "ball": lambda rng: unit(rng.normal(size=(150, 3))),
    "large": lambda rng: rng.normal(size=(20_000, 3)),
}


def piece_of(points):
    return pieces_of(Part3(ConvexHull(points)))[0]


def poses(rng, points):
    yield points
    for scale, place in ((0.005, 0), (50, 0), (1, 1e4)):
        yield rng.permutation(points) @ matrix_of(random_rotation(rng)) * scale + place


@pytest.mark.parametrize("name", CLOUDS)
def test_a_hull_is_closed_and_convex_and_holds_its_cloud(name):
    rng = np.random.default_rng(SEED)
    directions = unit(rng.normal(size=(100, 3)))
    for points in poses(rng, CLOUDS[name](rng).astype(float)):
        piece = piece_of(points)
        hull, local, size = piece.geometry, points - piece.offset, np.ptp(points, axis=0).max()
        normals, levels = hull.planes[:3].T, hull.planes[3]
        assert hull.vertices.shape[1] - hull.edges.shape[2] + len(levels) == 2
        assert hull.corner_counts.sum() == 2 * hull.edges.shape[2]
        face = np.arange(len(levels)).repeat(hull.corner_counts)
        below = levels[face] - (normals[face] * hull.corners.T).sum(1)
        assert np.abs(below).max() < 1e-4 * size
        assert (local @ normals.T - levels).max() < LEFT_OUT * size
        lost = (local @ directions.T).max(0) - (directions @ hull.vertices).max(1)
        assert -1e-9 * size < lost.min() <= lost.max() < 4 * LEFT_OUT * size
        assert piece.solid.mass > 0


@pytest.mark.parametrize(
    ("name", "vertices", "faces"),
    [("grid", 8, 6), ("single precision", 8, 6), ("cylinder", 96, 50), ("cone", 33, 33)],
)
def test_a_flat_side_is_one_face(name, vertices, faces):
    rng = np.random.default_rng(SEED)
    for points in poses(rng, CLOUDS[name](rng).astype(float)):
        hull = piece_of(points).geometry
        assert (hull.vertices.shape[1], hull.planes.shape[1]) == (vertices, faces)


def test_the_volume_is_that_of_every_outer_triangle():
    rng = np.random.default_rng(SEED)
    for _ in range(10):
        points = rng.normal(size=(14, 3))
        volume = np.linalg.det(hull_triangles(points)[0]).sum() / 6
        assert piece_of(points).solid.mass == pytest.approx(volume, rel=LEFT_OUT)


def test_a_finely_divided_ball_is_simplified_evenly():
    piece = piece_of(unit(np.random.default_rng(SEED).normal(size=(5000, 3))))
    assert piece.geometry.vertices.shape[1] == MOST_VERTICES
    assert piece.geometry.planes[3].min() > 0.97


@pytest.mark.parametrize(
    ("points", "complaint"),
    [
        ([], "empty"),
        (np.eye(3), "at least 4"),
        (np.ones((9, 3)), "flat"),
        (np.outer(np.arange(9), (1, 2, 3)), "flat"),
        (GRID * (1, 1, 0) @ matrix_of(unit(np.array([1.0, 2, 3, 4]))) + 100, "flat"),
        (np.vstack([SIGNS, (0, np.nan, 0)]), "NaN"),
    ],
)
def test_a_cloud_without_volume_is_refused(points, complaint):
    with pytest.raises(PhysicsError, match=complaint):
        piece_of(points)
