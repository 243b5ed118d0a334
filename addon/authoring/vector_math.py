"""A little geometry on single directions and on (n, 3) points."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...solver.algebra.arrays import Floats
from ..blender.matrices import unit


@dataclass(frozen=True)
class MirrorPlane:
    normal: Floats
    offset: float

    @classmethod
    def between(cls, one: Floats, other: Floats) -> Self:
        normal = unit(one - other)
        return cls(normal, float(normal @ (one + other) / 2))

    def side(self, points: Floats) -> Floats:
        """The distance, which is positive along the normal."""
        return points @ self.normal - self.offset

    def mirror(self, points: Floats) -> Floats:
        return points - 2 * self.side(points)[..., None] * self.normal

    @property
    def reflection(self) -> Floats:
        """(3, 3), for directions."""
        return np.eye(3) - 2 * np.outer(self.normal, self.normal)


def length(vector: Floats) -> float:
    return float(np.linalg.norm(vector))


def angle_between(a: Floats, b: Floats) -> float:
    return math.atan2(length(np.cross(a, b)), a @ b)


def perpendicular_to(vector: Floats, axis: Floats) -> Floats:
    """The direction nearest to `vector` that is at right angles to a unit axis."""
    rest: Floats = vector - axis * (vector @ axis)
    if length(rest) <= 1e-6 * length(vector):
        rest = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
    return unit(rest)


def frame_along(axis: Floats, across: Floats) -> Floats:
    """A rotation with Y along an axis, and X as near as may be to another direction."""
    y = unit(axis)
    x = perpendicular_to(across, y)
    return np.stack([x, y, np.cross(x, y)], axis=1)


def rotate_between(vector: Floats, start: Floats, end: Floats) -> Floats:
    """Turn a vector by the least turn that takes one unit direction to another."""
    halfway = unit(start + end)
    mirrored = vector - 2 * halfway * (vector @ halfway)
    return mirrored - 2 * end * (mirrored @ end)


def distance_to_segment(points: Floats, start: Floats, end: Floats) -> Floats:
    """The arguments broadcast."""
    span = end - start
    share = ((points - start) * span).sum(-1) / ((span * span).sum(-1) + 1e-300)
    return np.linalg.norm(points - start - np.clip(share, 0, 1)[..., None] * span, axis=-1)


def principal_axes(points: Floats) -> tuple[Floats, Floats]:
    """As rows, the thinnest first, and the width along each."""
    offsets = points - points.mean(axis=0)
    axes = np.linalg.eigh(offsets.T @ offsets)[1].T
    return axes, np.ptp(axes @ offsets.T, axis=1)


def drawn_out(points: Floats, steps: Floats) -> Floats:
    """The points, doubled to either side by each of some steps."""
    for step in steps:
        points = np.concatenate([points + step, points - step])
    return points


def spread_directions(count: int) -> Floats:
    """(count, 3), evenly over the sphere."""
    steps = np.arange(count) + 0.5
    height, turn = 1 - 2 * steps / count, steps * math.pi * (3 - math.sqrt(5))
    width = np.sqrt(1 - height**2)
    return np.stack([width * np.cos(turn), height, width * np.sin(turn)], axis=1)
