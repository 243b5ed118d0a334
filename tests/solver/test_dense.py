"""The small dense routines, against LAPACK."""

import numpy as np
import pytest

from brute_force import SEED, matrix_of, random_rotation
from tumble.solver.algebra.dense import least_squares, principal_axes


@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
@pytest.mark.parametrize(
    "moments", [(1, 2, 3), (1, 1, 2), (1, 1, 1), (1e-12, 1, 1 + 1e-12), (0, 0, 1), (-1, 0, 1)]
)
def test_principal_axes_rebuild_the_tensor(moments, scale):
    rng = np.random.default_rng(SEED)
    for _ in range(30):
        turn = matrix_of(random_rotation(rng))
        tensor = turn * moments @ turn.T
        found, axes = principal_axes(tensor * scale)
        assert found[0] <= found[1] <= found[2]
        np.testing.assert_allclose(found / scale, moments, rtol=0, atol=1e-14)
        np.testing.assert_allclose(axes * (found / scale) @ axes.T, tensor, rtol=0, atol=1e-14)
        np.testing.assert_allclose(axes.T @ axes, np.eye(3), rtol=0, atol=1e-14)
        assert np.linalg.det(axes) > 0


@pytest.mark.parametrize("moments", [(1, 2, 3), (3, 2, 1), (2, 3, 1), (2, 1, 2), (0, 0, 0)])
def test_a_diagonal_tensor_is_only_reordered(moments):
    found, axes = principal_axes(np.diag(moments))
    assert found.tolist() == sorted(moments)
    np.testing.assert_array_equal(axes * found @ axes.T, np.diag(moments))
    np.testing.assert_array_equal(np.cross(axes[:, 0], axes[:, 1]), axes[:, 2])


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1), (3, 3), (3, 12), (12, 3), (8, 8)])
def test_least_squares_agrees_with_lapack_at_every_rank(shape, scale):
    rng = np.random.default_rng(SEED)
    for rank in range(min(shape) + 1):
        matrix = rng.normal(size=(shape[0], rank)) @ rng.normal(size=(rank, shape[1]))
        wanted = rng.normal(size=(shape[0], 2))
        expected = np.linalg.lstsq(matrix, wanted, rcond=1e-9)[0]
        found = least_squares(matrix * scale, wanted) * scale
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-11 * np.abs(expected).max())


@pytest.mark.parametrize(("weak", "expected"), [(2e-9, 5e8), (5e-10, 0)])
def test_a_direction_a_billion_times_weaker_is_left_out(weak, expected):
    found = least_squares(np.diag([1, weak]), np.ones((2, 1)))
    np.testing.assert_allclose(found, [[1], [expected]])


@pytest.mark.parametrize(("rows", "columns", "sides"), [(0, 3, 2), (3, 0, 2), (3, 2, 0)])
def test_an_empty_problem_has_an_answer_of_the_right_shape(rows, columns, sides):
    found = least_squares(np.ones((rows, columns)), np.ones((rows, sides)))
    assert found.shape == (columns, sides)
    assert not found.any()
