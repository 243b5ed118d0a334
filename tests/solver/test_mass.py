"""Mass, centre and inertia, against sums over points inside each shape."""

from dataclasses import replace

import numpy as np
import pytest

from brute_force import SEED, SIGNS, SOLIDS, random_convex
from tumble.solver import Body3, Box3, Collider3, Compound3, ConvexHull, Part3, World3

SAMPLES = 20_000
ACCURACY = 0.01
"""Of the sums below, whose error falls roughly as the number of samples to the power -2/3."""


def filling(convex):
    """Evenly spread points inside it, from Roberts' sequence, and the volume of each."""
    spread = (np.arange(SAMPLES)[:, None] / 1.2207440846057596 ** np.arange(1, 4)) % 1
    upright = replace(convex, position=np.zeros(3), rotation=np.array([1.0, 0, 0, 0]))
    low, high = -upright.support(-np.eye(3)), upright.support(np.eye(3))
    points = low + spread * (high - low)
    points = points[upright.distance(points) < 0] @ convex.matrix.T + convex.position
    return points, np.full(len(points), (high - low).prod() / SAMPLES)


def assert_made_of(entity, points, masses):
    centre = masses @ points / masses.sum()
    arms = points - centre
    spread = (arms.T * masses) @ arms
    inertia = np.trace(spread) * np.eye(3) - spread
    assert entity.mass == pytest.approx(masses.sum(), rel=ACCURACY)
    np.testing.assert_allclose(entity.center_of_mass, centre, atol=ACCURACY * arms.max(), rtol=0)
    np.testing.assert_allclose(entity.inertia, inertia, atol=2 * ACCURACY * inertia.max())


@pytest.mark.parametrize(("size", "thin"), [(0.005, False), (1.0, True), (50.0, False)])
@pytest.mark.parametrize("kind", SOLIDS)
def test_each_shape(kind, size, thin):
    rng = np.random.default_rng(SEED)
    convex = random_convex(rng, kind, size, thin=thin).moved(rng.normal(size=3) * size)
    collider = Collider3(convex.shape, convex.position, rotation=convex.rotation)
    points, volumes = filling(convex)
    assert_made_of(World3().add(collider, Body3(density=700)), points, 700 * volumes)


@pytest.mark.parametrize("mass", [None, 3.0])
def test_a_nested_compound_of_mixed_densities(mass):
    rng = np.random.default_rng(SEED)
    convexes = [random_convex(rng, kind).moved(rng.normal(size=3)) for kind in SOLIDS]
    parts = [each.part for each in convexes]
    frame = random_convex(rng, "box").moved(rng.normal(size=3))
    inner = Compound3([replace(parts[0], density=5000), *parts[1:3]])
    shape = Compound3([Part3(inner, frame.position, frame.rotation, density=200), *parts[3:]])
    points, volumes = map(list, zip(*map(filling, convexes), strict=True))
    points[:3] = [each @ frame.matrix.T + frame.position for each in points[:3]]
    densities = (5000, 200, 200, 1000, 1000, 1000)
    masses = np.concatenate([v * density for v, density in zip(volumes, densities, strict=True)])
    masses *= mass / masses.sum() if mass else 1
    assert_made_of(World3().add(Collider3(shape), Body3(mass)), np.concatenate(points), masses)


@pytest.mark.parametrize("offset", [0.0, 1e4])
def test_a_box_is_the_same_as_its_hull_and_as_its_eighths(offset):
    half = np.array([0.1, 0.2, 0.7])
    eighths = Compound3([Part3(Box3(half / 2), corner * half / 2 + offset) for corner in SIGNS])
    mass, squares = 8000 * half.prod(), half**2
    for shape in (ConvexHull(SIGNS * half + offset), eighths):
        entity = World3().add(Collider3(shape), Body3())
        assert entity.mass == pytest.approx(mass, rel=1e-9)
        np.testing.assert_allclose(entity.center_of_mass, offset, atol=1e-9)
        expected = np.diag(mass / 3 * (squares.sum() - squares))
        np.testing.assert_allclose(entity.inertia, expected, atol=1e-8)
