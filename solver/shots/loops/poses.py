"""Poses as (7, ...) arrays: a position, and then a rotation."""

from __future__ import annotations

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats
from ...algebra.vectors import length


def point_of(pose: Floats, point: Floats) -> Floats:
    return pose[:3] + rotations.rotate(pose[3:], point)


def compose(outer: Floats, inner: Floats) -> Floats:
    return np.concatenate([point_of(outer, inner[:3]), rotations.multiply(outer[3:], inner[3:])])


def relative(frame: Floats, pose: Floats) -> Floats:
    """`pose` as seen from `frame`."""
    back = rotations.inverse(frame[3:])
    offset = rotations.rotate(back, pose[:3] - frame[:3])
    return np.concatenate([offset, rotations.multiply(back, pose[3:])])


def way_between(start: Floats, end: Floats) -> Floats:
    """(6, ...): the shift, and the turn in the body's own axes."""
    turn = rotations.to_rotation_vector(rotations.relative(start[3:], end[3:]))
    return np.concatenate([end[:3] - start[:3], turn])


def moved(pose: Floats, way: Floats) -> Floats:
    turn = rotations.multiply(pose[3:], rotations.from_rotation_vector(way[3:]))
    return np.concatenate([pose[:3] + way[:3], turn])


def size_of(way: Floats, reach: Floats) -> Floats:
    """In radians. A shift by a body's reach counts as one."""
    return length(way[:3]) / reach + length(way[3:])
