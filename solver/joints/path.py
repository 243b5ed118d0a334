"""The path joint: a bead on a wire, a coaster on its rail."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..algebra import checks, rotations
from ..algebra.arrays import Floats, Z
from ..algebra.errors import PhysicsError
from ..algebra.vectors import dot, length, unit
from . import rows
from .joint import Joint3, Start
from .rows import Coordinate, Row

_SAMPLES = 4096
_SHARP, _CORNER = 0.85, 1 / 128
"""The cosine of a turn that is a corner, and the share of its length over which that is rounded."""


@dataclass(frozen=True, kw_only=True, eq=False)
class PathJoint3(Joint3):
    """B's anchor slides along a curve that is fixed in A. Travel counts from the curve's start."""

    CAN_GRAB = False

    points: ArrayLike = ()
    """(n, 3), in A's frame."""
    closed: bool = False
    """An open one stops it at both ends."""
    align: bool = True
    """B turns with the curve, from how it stands at first. Otherwise it turns freely."""
    motor_speed: float = 0.0
    """In m/s. With a target it is the top speed, and zero sets none."""
    max_motor_force: float = 0.0
    """In N; zero is no motor."""
    motor_target: float | None = None
    """A travel to go to and hold."""

    def rows(self, start: Start) -> list[Row]:
        travel, whole = Coordinate.OFFSET_Z, self.corners()[1][-1]
        return [
            *rows.locks(*rows.OFFSETS[:2], *(rows.TILTS if self.align else ())),
            *([] if self.closed else rows.limits(travel, 0.0, whole)),
            *rows.motor(travel, self.motor_speed, self.max_motor_force, self.motor_target),
            *rows.friction(self.friction, travel),
        ]

    def corners(self) -> tuple[Floats, Floats]:
        """(3, n) points, of which none repeats the one before, and the way along to each."""
        points = checks.coordinates(self.points, "the path's points", (-1, 3)).T
        points = np.append(points, points[:, :1], 1) if self.closed else points
        steps = length(np.diff(points))
        if not steps.any():
            raise PhysicsError("the path has no length")
        is_new = steps > 1e-9 * steps.max()
        return points[:, np.append(True, is_new)], np.append(0.0, steps[is_new].cumsum())

    def samples(self) -> Floats:
        """(n, 7): evenly spaced places, and frames with Z along it that twist as little as can be.

        The last of a closed one repeats the first.
        """
        points, along = self.corners()
        spans = np.diff(along)
        chords = np.diff(points) / spans
        is_sharp = dot(chords, np.roll(chords, 1, 1)) < _SHARP
        is_sharp[0] &= bool(self.closed)
        rounding = np.minimum(_CORNER * along[-1], spans / 3)
        after, before = (
            (along[:-1] + rounding)[is_sharp],
            (along[1:] - rounding)[np.roll(is_sharp, -1)],
        )
        knots = np.sort(np.concatenate([along, after, before]))
        points = np.array([np.interp(knots, along, each) for each in points])
        marks = np.linspace(0, along[-1], max(_SAMPLES, 4 * len(knots)) + 1)
        places, tangents = _spline(points, knots, marks, closed=self.closed)
        return np.vstack([places, _frames(tangents, closed=self.closed)]).T


def _spline(points: Floats, knots: Floats, marks: Floats, *, closed: bool) -> tuple[Floats, Floats]:
    """Places and directions on the cubic Hermite curve through the points."""
    spans = np.diff(knots)
    mode: str = "wrap" if closed else "edge"
    chords = np.pad(np.diff(points) / spans, ((0, 0), (1, 1)), mode)  # type: ignore[call-overload]
    widths = np.pad(spans, 1, mode)  # type: ignore[call-overload]
    slopes = unit(chords[:, :-1] * widths[:-1] + chords[:, 1:] * widths[1:])  # A straight stays so.
    leg = np.minimum(np.searchsorted(knots, marks, "right") - 1, len(spans) - 1)
    share, chord = (marks - knots[leg]) / spans[leg], chords[:, leg + 1]
    start, end, rest = slopes[:, leg] - chord, slopes[:, leg + 1] - chord, 1 - share
    places = points[:, leg] + spans[leg] * share * (chord + rest * (start * rest - end * share))
    return places, unit(chord + start * rest * (1 - 3 * share) - end * share * (2 - 3 * share))


def _frames(tangents: Floats, *, closed: bool) -> Floats:
    """Each is the one before, turned the shortest way. A closed curve shares out what is left."""
    frames, reach = rotations.aligning(np.column_stack([Z, tangents[:, :-1]]), tangents), 1
    while reach < frames.shape[1]:
        frames[:, reach:] = rotations.multiply(frames[:, reach:], frames[:, :-reach])
        reach *= 2
    if not closed:
        return frames
    left = rotations.relative(frames[:, -1], frames[:, 0])
    twist = math.remainder(2 * math.atan2(left[3], left[0]), math.tau)
    return rotations.turned(frames, tangents * np.linspace(0, twist, frames.shape[1]))
