"""Measure joints: the value of every coordinate, and the direction in which it grows."""

from __future__ import annotations

import math

import numpy as np

from ..algebra import rotations
from ..algebra.arrays import Floats
from ..algebra.vectors import TINY, apply_transposed, length
from .rows import Coordinate

_AXES = np.eye(3)[:, :, None]


def _direction_table() -> Floats:
    """d(2 v)/dt = ω · (w e + v x e) for each axis e, which is linear in the quaternion (w, v)."""
    table = np.zeros((3, 3, 4))
    for axis, (second, third) in enumerate(((1, 2), (2, 0), (0, 1))):
        table[axis, axis, 0] = table[second, axis, 1 + third] = 1
        table[third, axis, 1 + second] = -1
    return table.reshape(9, 4)


_TILT_DIRECTIONS = _direction_table()


class Coordinates:
    """Of m joints, from their frames (4, 2, m) and anchors (3, 2, m) in world space.

    `turns` (3, m) are the twists as last measured, from which whole turns are carried on.
    """

    def __init__(self, frames: Floats, anchors: Floats, turns: Floats) -> None:
        matrices = rotations.to_matrix(frames)
        self.matrix = matrices[:, :, 0]
        relative = rotations.relative(frames[:, 0], frames[:, 1])
        self._relative = relative = relative * np.copysign(1.0, relative[0])
        self._axis_b = apply_transposed(self.matrix, matrices[:, 2, 1])
        self._sine = np.hypot(*self._axis_b[:2])
        twist = 2 * np.arctan2(relative[1:], relative[0])
        self.values = values = np.zeros((len(Coordinate), frames.shape[-1]))
        values[:3] = apply_transposed(self.matrix, anchors[:, 1] - anchors[:, 0])
        values[Coordinate.DISTANCE] = length(values[:3])
        values[Coordinate.LEAN_X : Coordinate.SWING] = self._axis_b[:2]
        values[Coordinate.SWING] = np.arctan2(self._sine, self._axis_b[2])
        values[Coordinate.TILT_X : Coordinate.TURN_X] = 2 * relative[1:]
        self.turns = twist + math.tau * np.rint((turns - twist) / math.tau)
        values[Coordinate.TURN_X : Coordinate.SPIN_X] = self.turns
        values[Coordinate.SPIN_X :] = rotations.to_rotation_vector(relative)

    def directions(self) -> Floats:
        """(3, coordinate, m), in frame A: of B's velocity for lengths, of its spin for angles."""
        values, (x, y, z) = self.values, self._axis_b
        scalar, vector = self._relative[0], self._relative[1:]
        result = np.zeros((3, *values.shape))
        result[:, :3] = result[:, Coordinate.SPIN_X :] = _AXES
        result[:, Coordinate.DISTANCE] = values[:3] / (values[Coordinate.DISTANCE] + TINY)
        result[1:, Coordinate.LEAN_X] = z, -y
        result[::2, Coordinate.LEAN_Y] = -z, x
        result[:2, Coordinate.SWING] = np.array([-y, x]) / (self._sine + TINY)
        tilts = (_TILT_DIRECTIONS @ self._relative).reshape(3, 3, -1)
        result[:, Coordinate.TILT_X : Coordinate.TURN_X] = tilts
        # A twist has no meaning when the axes point opposite ways; the floor keeps that finite.
        share = np.maximum(scalar * scalar + vector * vector, 1e-4)
        turns = (scalar * tilts + vector[:, None] * vector) / share
        result[:, Coordinate.TURN_X : Coordinate.SPIN_X] = turns
        return result
