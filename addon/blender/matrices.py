"""Blender's matrices in bulk. Unlike in the solver, batch axes come first, as `@` wants."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...solver.algebra import rotations
from ...solver.algebra.arrays import Flags, Floats, Ints
from ...solver.algebra.vectors import NEXT, PREVIOUS

TOLERANCE = 1e-4
"""The relative difference below which scales are equal and axes square."""
EXACT_TOLERANCE = 3e-6
"""The same, for a pose that must be kept as it is. It is a few roundings of Blender's numbers."""
HIDDEN_SCALE = 1e-6
"""Every program plays keys of scale, and few those of visibility. Zero would lose the rotation."""


def unit(vectors: Floats) -> Floats:
    return vectors / (np.sqrt(np.add.reduce(vectors * vectors, -1, keepdims=True)) + 1e-300)


def cross(a: Floats, b: Floats) -> Floats:
    """`np.cross` without its overhead."""
    return a.take(NEXT, -1) * b.take(PREVIOUS, -1) - a.take(PREVIOUS, -1) * b.take(NEXT, -1)


def scales(matrices: Floats) -> Floats:
    """The lengths of the three axes."""
    squares = np.square(matrices[..., :3, :3])
    return np.sqrt(squares[..., 0, :] + squares[..., 1, :] + squares[..., 2, :])


def is_mirrored(matrix: Floats) -> bool:
    (a, b, c), (d, e, f), (g, h, i) = matrix[:3, :3].tolist()
    return bool(a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g) < 0)


def signed_scale(matrix: Floats, like: Floats) -> Floats:
    """A matrix's scale, negative on the same axes as `like` if that can be."""
    signs = np.where(like < 0, -1.0, 1.0)
    if (signs.prod() < 0) != is_mirrored(matrix):
        signs[0] *= -1
    return scales(matrix) * signs


def inverse(matrices: Floats) -> Floats:
    """Of (..., 4, 4) transforms. It is finite even for a bone that is scaled to nothing."""
    # By cross products, as LAPACK wakes its threads for each small matrix.
    x, y, z = _axes(matrices)
    rows = _cross(y, z), _cross(z, x), _cross(x, y)
    volume = _dot(rows[0], x)
    linear = _from_axes(matrices, zip(*rows, strict=True), volume + (volume == 0))
    return compose(linear, -(linear @ matrices[..., :3, 3:])[..., 0])


def _axes(matrices: Floats) -> Any:
    """Three components of each. For one matrix they are plain floats, which are far quicker and
    give the same bits."""
    columns = matrices[..., :3, :3].T
    return columns.reshape(3, 3).tolist() if columns.size == 9 else columns


def _from_axes(like: Floats, axes: Iterable[Any], divisor: Any = 1.0) -> Floats:
    """The reverse of `_axes`."""
    return np.ascontiguousarray((np.array([*axes]) / divisor).T).reshape(*like.shape[:-2], 3, 3)


def _dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _cross(a: Any, b: Any) -> Any:
    (ax, ay, az), (bx, by, bz) = a, b
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx


def _unit(a: Any) -> Any:
    square = _dot(a, a)
    size = (math.sqrt if type(square) is float else np.sqrt)(square) + 1e-300
    return a[0] / size, a[1] / size, a[2] / size


def is_close(values: Floats, wanted: Floats, share: float) -> bool:
    return bool((np.abs(values - wanted) <= share * np.abs(wanted)).all())


def has_uniform_scale(matrices: Floats) -> bool:
    """Whether all of these keep shapes as they are, apart from size and mirroring."""
    linear = matrices[..., :3, :3]
    squares = linear.swapaxes(-1, -2) @ linear
    size = squares[..., :1, :1]
    return bool((np.abs(squares - size * np.eye(3)) < TOLERANCE * size).all())


def is_orthogonal(matrices: Floats, within: float = TOLERANCE) -> bool:
    """Whether all of these keep their axes at right angles, as location, rotation and scale do."""
    axes = matrices[..., :3, :3] / (scales(matrices)[..., None, :] + 1e-300)
    x, y, z = (axes * axes.take(NEXT, -1)).swapaxes(0, -2)
    return bool(np.abs(x + y + z).max() < within)


def rotation_of(matrices: Floats) -> Floats:
    """(..., 3, 3). Y keeps its direction, as a bone must, and any mirroring is left in X."""
    _, along, across = _axes(matrices)
    y = _unit(along)
    lean = _dot(across, y)
    z = _unit([each - axis * lean for each, axis in zip(across, y, strict=True)])
    return _from_axes(matrices, (_cross(y, z), y, z))


def rotation_scale_rotation(linear: Floats) -> tuple[Floats, Floats, Floats]:
    """Any (3, 3) as a rotation, after a scale, after a rotation."""
    outer, scale, inner = np.linalg.svd(linear)
    outer_sign, inner_sign = np.sign(np.linalg.det(np.array([outer, inner])))
    return outer * outer_sign, scale * outer_sign * inner_sign, inner * inner_sign


def compose(linear: Floats, translation: Floats) -> Floats:
    batch = linear.shape[:-2]
    if batch != translation.shape[:-1]:
        batch = np.broadcast(linear[..., 0, 0], translation[..., 0]).shape
    result = np.zeros((*batch, 4, 4))
    result[..., :3, :3] = linear
    result[..., :3, 3] = translation
    result[..., 3, 3] = 1
    return result


def last_true_indices(flags: Flags) -> Ints:
    """For each frame, the last one so far whose flag is set, or else the first such."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), flags.argmax()))


def rotations_over_time(matrices: Floats) -> Floats:
    """(frames, 3, 3). A frame scaled to nothing keeps the rotation before it."""
    rotation = rotation_of(matrices)
    if len(matrices) > 1 and not (sound := np.square(rotation[..., 0]).sum(1) > 0.25).all():
        rotation = rotation[last_true_indices(sound)] if sound.any() else rotation * 0 + np.eye(3)
    return rotation


def without_scale(matrices: Floats) -> Floats:
    """(frames, 4, 4) without scale."""
    return compose(rotations_over_time(matrices), matrices[:, :3, 3])


def transform(matrix: Floats, points: Floats) -> Floats:
    """One point, or (..., 3), through one (4, 4)."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def from_quaternions(quaternions: Floats) -> Floats:
    """(..., 4) to (..., 3, 3)."""
    return rotations.to_matrix(quaternions.T).T.swapaxes(-1, -2)


def to_quaternions(matrices: Floats) -> Floats:
    """(..., 4), of either sign, from rotations or rigid matrices."""
    columns = matrices[..., :3, :3].T
    is_one = columns.ndim == 2  # Plain floats are then far quicker, and give the same bits.
    (xx, yx, zx), (xy, yy, zy), (xz, yz, zz) = columns.tolist() if is_one else columns
    wx, wy, wz, x_y, y_z, z_x = zy - yz, xz - zx, yx - xy, xy + yx, yz + zy, zx + xz
    squares = [xx + yy + zz + 1, xx - yy - zz + 1, yy - xx - zz + 1, -xx - yy + zz + 1]
    # Every row is a multiple of the quaternion; the longest is the most exact.
    rows = [
        (squares[0], wx, wy, wz),
        (wx, squares[1], x_y, z_x),
        (wy, x_y, squares[2], y_z),
        (wz, z_x, y_z, squares[3]),
    ]
    if is_one:
        w, x, y, z = row = rows[squares.index(max(squares))]
        return np.array(row) / math.sqrt(w * w + x * x + y * y + z * z)
    w, x, y, z = row = np.take_along_axis(np.array(rows), np.argmax(squares, 0)[None, None], 0)[0]
    return np.ascontiguousarray((row / np.sqrt(w * w + x * x + y * y + z * z)).T)


def without_flips(quaternions: Floats, start: Floats) -> Floats:
    """(frames, ..., 4) with signs chosen to stay near the frame before, and at first `start`."""
    before = np.concatenate([start[None], quaternions[:-1]])
    signs = np.where((before * quaternions).sum(-1, keepdims=True) < 0, -1.0, 1.0)
    return quaternions * np.cumprod(signs, axis=0)
