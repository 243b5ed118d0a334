"""Make an ordinary object of a piece: keys for its pose, and shape keys for its points."""

from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....solver.algebra.arrays import Floats
from ...basics import actions, matrices
from .pieces import Piece

_SHAPE_ERROR = 2e-5
"""As a share of the mesh's size."""
_LINEAR = 1


def keyed_object(piece: Piece, name: str, first: int) -> Object:
    """`first` is the frame that the piece's indices count from."""
    obj: Any = bpy.data.objects.new(name, piece.data)
    frames, poses, shapes = first + np.array(piece.indices), np.array(piece.poses), piece.shapes
    is_skewed = obj.type == "MESH" and not matrices.is_square(poses)
    if is_skewed:  # No file can hold a skew, so the points take it.
        shapes = [matrices.transform(*pair) for pair in zip(poses, shapes, strict=True)]
    else:
        _key_poses(obj, frames, poses)
    if is_skewed or piece.deforms:
        obj.data = piece.data.copy()
        obj.data.vertices.foreach_set("co", np.ravel(shapes[0]))
        if is_skewed and matrices.is_mirrored(poses[0]):
            obj.data.flip_normals()
        _key_shapes(obj, frames, shapes)
    return obj


def _key_poses(obj: Object, frames: Floats, poses: Floats) -> None:
    obj.rotation_mode = "QUATERNION"
    parts = zip(*(Matrix(pose).decompose() for pose in poses.tolist()), strict=True)
    places, turns, scales = map(np.array, parts)
    turns = matrices.without_flips(turns, turns[0])
    for name, values in (("location", places), ("rotation_quaternion", turns), ("scale", scales)):
        setattr(obj, name, values[0])
        if np.ptp(values, axis=0).max() > 1e-6:
            _key(obj, name, frames, values)


def _key_shapes(obj: Object, frames: Floats, shapes: list[Floats]) -> None:
    weights = _blends(shapes)
    if len(weights) > 1:
        obj.shape_key_add(name="Basis")
    for index in sorted(weights)[1:]:
        block: Any = obj.shape_key_add(name=f"Frame {frames[index]}", from_mix=False)
        block.data.foreach_set("co", np.ravel(shapes[index]))
        is_near = np.convolve(weights[index], np.ones(3))[1:-1] > 0
        _key(block, "value", frames[is_near], weights[index][is_near, None])


def _blends(shapes: list[Floats]) -> dict[int, Floats]:
    """The few shapes that make all of them, by index, each with its weight on every frame.

    Douglas and Peucker's method: a shape is kept unless it is a blend of the two kept around it.
    """
    tolerance = _SHAPE_ERROR * max(np.ptp(shape, axis=0).max() for shape in shapes)
    kept, shares = {0, len(shapes) - 1}, np.zeros(len(shapes))
    spans = [(0, len(shapes) - 1)]
    while spans:
        start, end = spans.pop()
        step = shapes[end] - shapes[start].astype(float)
        length, errors = np.square(step).sum() or 1.0, {}
        for index in range(start + 1, end):
            offset = shapes[index] - shapes[start]
            shares[index] = np.clip((offset * step).sum() / length, 0, 1)
            errors[index] = np.abs(offset - shares[index] * step).max()
        if errors and errors[worst := max(errors, key=errors.__getitem__)] > tolerance:
            kept.add(worst)
            spans += [(start, worst), (worst, end)]
    weights = {index: (np.arange(len(shapes)) == index).astype(float) for index in kept}
    for start, end in pairwise(sorted(kept)):
        between = slice(start + 1, end)
        weights[start][between], weights[end][between] = 1 - shares[between], shares[between]
    return weights


def _key(owner: Any, name: str, frames: Floats, values: Floats) -> None:
    """Linear keys from (frames, width) values."""
    owner.keyframe_insert(name)  # This makes the action and the curves, in any version.
    path = owner.path_from_id(name)
    for curve in actions.played_curves(owner.id_data.animation_data):
        if curve.data_path == path:
            points: Any = curve.keyframe_points
            points.add(len(frames) - 1)
            points.foreach_set(
                "co", np.column_stack([frames, values[:, curve.array_index]]).ravel()
            )
            points.foreach_set("interpolation", [_LINEAR] * len(frames))
            curve.update()
