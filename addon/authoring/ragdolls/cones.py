"""A ball joint's elliptical cone, and the smallest one round some directions.

A swing is a point on a map about the cone's centre, as far out as its angle and in its direction.
The solver's cone is an ellipse on that map.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ....solver import BallJoint3
from ....solver.algebra.arrays import Floats, Y
from ...blender.matrices import unit
from ..vector_math import frame_along, perpendicular_to

_RECENTRINGS, _REWEIGHTINGS = 8, 150
_LEAST = 1e-4
"""Radians. It gives a width to swings that lie on one line."""
_COMPASS = np.linspace(0, math.tau, 256, endpoint=False)
_CIRCLE = np.stack([np.cos(_COMPASS), np.sin(_COMPASS)], axis=1)


@dataclass(frozen=True)
class Cone:
    centre: Floats
    side_axis: Floats
    """Both are of unit length, and at right angles."""
    angle: float
    side_angle: float

    @classmethod
    def of_bone(cls, joint: Any) -> Self:
        """As the solver will have it."""
        centre = unit(np.array(joint.cone_axis if any(joint.cone_axis) else Y, dtype=float))
        side_angle, angle = cone_reach(joint)
        return cls(centre, perpendicular_to(np.array(joint.side_axis), centre), angle, side_angle)

    @classmethod
    def of_joint(cls, joint: BallJoint3) -> Self:
        """In its side A's frame. One with no `axis_a` is about Y."""
        centre = np.array(Y if joint.axis_a is None else joint.axis_a)
        side_angle, angle = joint.cone_reach()
        return cls(centre, perpendicular_to(np.array(joint.side_axis), centre), angle, side_angle)

    def store(self, joint: Any) -> None:
        joint.use_cone, joint.use_ellipse = True, self.side_angle != self.angle
        joint.cone_axis, joint.side_axis = self.centre, self.side_axis
        joint.cone_angle, joint.side_angle = self.angle, self.side_angle

    def turned(self, rotation: Floats) -> "Cone":
        return Cone(rotation @ self.centre, rotation @ self.side_axis, self.angle, self.side_angle)

    def holds(self, directions: Floats) -> bool:
        swings = _to_map(directions, frame_along(self.centre, self.side_axis))
        reach = np.array([self.side_angle, self.angle]) + _LEAST
        return bool(np.linalg.norm(swings / reach, axis=1).max() <= 1)

    def reach(self, direction: Floats) -> float:
        """How far it lets a limb swing from its centre towards a direction."""
        share = (perpendicular_to(direction, self.centre) @ self.side_axis) ** 2
        return (share / self.side_angle**2 + (1 - share) / self.angle**2) ** -0.5

    def directions(self) -> Floats:
        """(n, 3): its rim, and enough inside that to tell the inside from the outside."""
        swings = np.concatenate([_CIRCLE, *(_CIRCLE[::8] * ring / 8 for ring in range(8))])
        frame = frame_along(self.centre, self.side_axis)
        return _from_map(swings * (self.side_angle, self.angle), frame)


def cone_reach(joint: Any) -> tuple[float, float]:
    """The side angle and the cone angle that the settings of a bone or an Empty come to."""
    side = joint.side_angle if joint.use_ellipse else None
    return BallJoint3(cone_angle=joint.cone_angle, side_angle=side).cone_reach()


def _from_map(swings: Floats, frame: Floats) -> Floats:
    """The directions that (n, 2) swings towards a frame's X and Z take its Y to."""
    angles = np.linalg.norm(swings, axis=1, keepdims=True)
    return np.cos(angles) * frame[:, 1] + np.sinc(angles / math.pi) * swings @ frame[:, ::2].T


def _to_map(directions: Floats, frame: Floats) -> Floats:
    x, y, z = (directions @ frame).T
    angle, compass = np.arctan2(np.hypot(x, z), y), np.arctan2(z, x)
    return np.stack([angle * np.cos(compass), angle * np.sin(compass)], axis=1)


def with_margin(directions: Floats, margin: float) -> Floats:
    """A ring about each of (n, 3) directions."""
    across = unit(np.cross(directions, np.eye(3)[np.abs(directions).argmin(1)]))
    rings = _CIRCLE[::8] @ np.stack([across, np.cross(directions, across)], axis=1)
    return (math.cos(margin) * directions[:, None] + math.sin(margin) * rings).reshape(-1, 3)


def smallest_cone(directions: Floats, start: Floats) -> Cone:
    """Round (n, 3) directions. The map changes with the centre, which is sought from `start`."""
    centre, found = start, []
    for _ in range(_RECENTRINGS):
        frame = frame_along(centre, np.eye(3)[np.abs(centre).argmin()])
        swings = _to_map(directions, frame)
        # Only the outermost ones count.
        outer = swings[np.unique([(swings @ way).argmax() for way in _CIRCLE])]
        middle, spread = _enclosing_ellipse(outer)
        variances, axes = np.linalg.eigh(spread)
        side, along = np.abs(swings @ axes).T
        ratio = math.sqrt(variances[1] / variances[0])
        angle = min(float(np.hypot(side * ratio, along).max()) + _LEAST / 2, math.pi)
        side_angle = (side / np.sqrt(np.maximum(1 - (along / angle) ** 2, 1e-12))).max()
        side_angle = float(np.clip(side_angle, _LEAST / 2, math.pi))
        found.append(Cone(centre, frame[:, ::2] @ axes[:, 0], angle, side_angle))
        centre = _from_map(middle[None], frame)[0]
    return min(found, key=lambda cone: cone.angle * max(cone.side_angle, _LEAST * 100))


def _enclosing_ellipse(points: Floats) -> tuple[Floats, Floats]:
    """The middle and the (2, 2) shape of the smallest one, by Titterington's reweighting."""
    weights = np.full(len(points), 1 / len(points))
    for _ in range(_REWEIGHTINGS):
        middle = weights @ points
        offsets = points - middle
        spread = (offsets.T * weights) @ offsets + _LEAST**2 * np.eye(2)
        weights *= (offsets @ np.linalg.inv(spread) * offsets).sum(1) + _LEAST
        weights /= weights.sum()
    return middle, spread
