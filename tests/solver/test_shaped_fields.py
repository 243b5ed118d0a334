"""Fields that pull to a mesh."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from staging import X, Y, Z, rotate, turn
from tumble.solver import (
    Body3,
    Collider3,
    ForceField,
    PhysicsError,
    Settings3,
    Shot,
    ShotBody,
    Sphere,
    simulate,
)

SQUARE = np.array([-X - Y, X - Y, X + Y, Y - X])
HALVES = [(0, 1, 2), (0, 2, 3)]


def swarm(places, frames, **field):
    ball = Collider3(Sphere(0.02), collides=False)
    bodies = [ShotBody(str(k), ball, Body3(0.1), position=at) for k, at in enumerate(places)]
    fields = [ForceField("force", -5, per_kilogram=True, **field)]
    return simulate(Shot(bodies, frame_count=frames, settings=Settings3((0, 0, 0)), fields=fields))


def test_things_gather_on_the_nearest_point_of_a_surface_and_rest_there():
    local = np.array([(0.3, 0.2, 2), (-0.5, 0.9, -1), (3, 0.1, 1), (2, -3, 0.5)])
    tilt, middle = turn((1, 1, 0), 0.9), np.array([4, 5, 6])
    places = [middle + rotate(tilt, each) for each in local]
    field = {"vertices": SQUARE, "triangles": HALVES, "position": middle, "rotation": tilt}
    ends = swarm(places, 240, shape="surface", flow=5, **field).positions[-1]
    nearest = [middle + rotate(tilt, each) for each in np.clip(local, -1, 1) * (1, 1, 0)]
    assert_allclose(ends[:2], nearest[:2], atol=1e-3)
    assert_allclose(ends[2:], nearest[2:], atol=0.2)  # These slide on a little from the edge.
    assert_allclose((ends - middle) @ rotate(tilt, Z), 0, atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_each_is_pulled_to_the_nearest_of_many_points(seed):
    random = np.random.default_rng(seed)
    points, places = random.normal(size=(500, 3)), 3 * random.normal(size=(40, 3))
    ways = points - places[:, None]
    ways = ways[np.arange(40), np.linalg.norm(ways, axis=2).argmin(1)]
    moved = swarm(places, 2, shape="points", vertices=points).positions[1] - places
    cosines = (moved * ways).sum(1) / np.linalg.norm(moved, axis=1) / np.linalg.norm(ways, axis=1)
    assert_allclose(cosines, 1, atol=1e-6)


@pytest.mark.parametrize(
    "mesh", [{}, {"vertices": SQUARE}, {"vertices": SQUARE, "triangles": [(0, 1, 9)]}]
)
def test_a_surface_with_no_proper_mesh_is_refused(mesh):
    with pytest.raises(PhysicsError, match='Field "Field"'):
        swarm([Z], 2, shape="surface", **mesh)
