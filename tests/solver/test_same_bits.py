"""Set-up maths gives bits that depend on neither the batch nor what came before."""

import math

import numpy as np
import pytest

from brute_force import SEED, unit
from tumble.solver import Capsule, Part3
from tumble.solver.algebra import checks, rotations, vectors
from tumble.solver.algebra.trigonometry import arctan2, sin_cos
from tumble.solver.shapes import shape_to_pieces


def test_sines_and_cosines_are_those_of_the_library():
    angles = np.random.default_rng(SEED).uniform(-1, 1, (4, 500)) * [[1e-9], [2], [50], [1e5]]
    sines, cosines = sin_cos(angles)
    np.testing.assert_allclose(sines, np.sin(angles), rtol=0, atol=1e-15)
    np.testing.assert_allclose(cosines, np.cos(angles), rtol=0, atol=1e-15)
    np.testing.assert_array_equal(sines[0], angles[0])
    assert math.hypot(*sin_cos(np.float64(1e100))) == pytest.approx(1)


def test_angles_are_those_of_the_library():
    rng = np.random.default_rng(SEED)
    y, x = rng.normal(size=(2, 2000)) * 10.0 ** rng.integers(-3, 3, (2, 2000))
    y[:9], x[:9] = np.repeat([-1, 0, 1], 3), np.tile([-1, 0, 1], 3)
    np.testing.assert_allclose(arctan2(y, x), np.arctan2(y, x), rtol=1e-15)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (rotations.relative, [(4,), (4,)]),
        (rotations.to_matrix, [(4,)]),
        (rotations.rotate, [(4,), (3,)]),
        (rotations.turned, [(4,), (3,)]),
        (rotations.turn_between, [(4,), (4,)]),
        (rotations.aligning, [(3,), (3,)]),
        (vectors.apply, [(3, 3), (3,)]),
        (vectors.product, [(3, 3), (3, 3)]),
    ],
)
def test_one_item_comes_out_as_it_does_in_a_batch(function, shapes):
    rng = np.random.default_rng(SEED)
    batches = [unit(rng.normal(size=(20, *shape))) for shape in shapes]
    together = function(*[each.T for each in batches]).T
    for expected, *items in zip(together, *batches, strict=True):
        assert function(*[each.T for each in items]).T.tobytes() == expected.tobytes()


def test_a_remembered_piece_does_not_depend_on_the_sign_of_a_zero():
    def bits(zero):
        shape_to_pieces._round.cache_clear()
        part = Part3(Capsule(1, zero), (zero, 1, zero), (1, zero, -1, zero), friction=zero)
        return repr(shape_to_pieces.pieces_of(part))

    assert bits(0.0) == bits(-0.0)


def test_a_huge_direction_does_not_overflow():
    np.testing.assert_allclose(checks.direction((3e300, 0, 4e300), "axis"), (0.6, 0, 0.8))
