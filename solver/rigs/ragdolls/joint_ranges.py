"""How far a body's joints turn, for the mannequin and for fitted rigs."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats, Vector, X, Y, Z
from ...algebra.vectors import cross, dot
from ...joints.ball import BallJoint3
from ...joints.hinge import HingeJoint3

FULL_BEND = 2.6
"""Of a knee or an elbow."""
_DOWN = (0, -1, 0)


class _Range(NamedTuple):
    """An elliptical cone, in degrees from neutral: upright, with the arms hanging."""

    centre: tuple[float, float]
    """The outward and the forward component of the swing to it."""
    cone: float
    side: float
    twist: tuple[float, float]
    roll: float = 0.0
    """The turn of its side axis from outward to forward."""


# The smallest cones that allow the swings of the clinical tables for adults, which the manual
# lists. An arm that is raised forward also twists about its cone's centre, so it has more that way.
_RANGES = {
    "back": _Range((0, 20), 50, 38, (-35, 35)),
    "neck": _Range((0, -5), 55, 40.2, (-70, 70)),
    "shoulder": _Range((68.1, 49.8), 119.4, 81.2, (-90, 110), -10.5),
    "wrist": _Range((0, 0), 25, 75, (-75, 75)),  # The thumb is forward.
    "hip": _Range((11.7, 44), 75.9, 43.8, (-40, 40), -4.2),
    "ankle": _Range((-4.7, -9.6), 40.6, 25.7, (-17, 17), 3.1),
    # An animal's, from how it stands.
    "leg": _Range((0, 0), 80, 45, (-35, 35)),
    "paw": _Range((0, 0), 45, 20, (-17, 17)),
}
# The mannequin's back has one joint, which would crease if it took the whole bend.
_MANNEQUIN = {
    "spine": ("back", 2 / 3),
    "head": ("neck", 1.0),
    "upper_arm": ("shoulder", 1.0),
    "hand": ("wrist", 1.0),
    "thigh": ("hip", 1.0),
    "foot": ("ankle", 1.0),
}


def anatomical_ball(
    name: str,
    outward: Floats | Vector,
    neutral: Floats | Vector,
    forward: Floats | Vector,
    share: float,
) -> BallJoint3:
    """With a `share` of a range, for a limb along `neutral`. The axes are orthonormal."""
    outward, neutral, forward = np.array([outward, neutral, forward], float)
    centre, cone, side, twist, roll = (np.radians(each) for each in _RANGES[name])
    way = share * (centre[0] * outward + centre[1] * forward)
    swing = rotations.from_rotation_vector(cross(neutral, way))
    side_axis = math.cos(roll) * outward + math.sin(roll) * forward
    lower, upper = sorted(twist * math.copysign(share, dot(cross(outward, neutral), forward)))
    return BallJoint3(
        axis_a=tuple(rotations.rotate(swing, neutral).tolist()),
        axis_b=tuple(neutral.tolist()),
        cone_angle=float(share * cone),
        side_angle=float(share * side),
        side_axis=tuple(rotations.rotate(swing, side_axis).tolist()),
        min_twist=float(lower),
        max_twist=float(upper),
    )


def joint_for(kind: str, side: float, *, anatomical: bool) -> BallJoint3 | HingeJoint3:
    """The joint that holds a mannequin's part on, without its anchors.

    X is the figure's left, Y is up and Z is forward. `side` is 1 on the left, or -1.
    """
    if kind in ("shin", "forearm"):
        # A right-handed turn about the figure's left swings a hanging limb backward.
        axis = X if kind == "shin" else (-1, 0, 0)
        return HingeJoint3(axis_a=axis, axis_b=axis, min_angle=0.0, max_angle=FULL_BEND)
    if not anatomical:
        return _round(kind, side)
    name, share = _MANNEQUIN[kind]
    return anatomical_ball(name, (side, 0, 0), Y if kind in ("spine", "head") else _DOWN, Z, share)


def _round(kind: str, side: float) -> BallJoint3:
    if kind == "upper_arm":
        centre = (side * math.sqrt(0.5), -math.sqrt(0.5), 0.0)
        return BallJoint3(axis_a=centre, axis_b=_DOWN, cone_angle=1.5, twist_angle=0.8)
    if kind == "thigh":
        centre = (0.0, -math.cos(math.pi / 6), math.sin(math.pi / 6))
        return BallJoint3(axis_a=centre, axis_b=_DOWN, cone_angle=1.05, twist_angle=0.5)
    cone, twist = (0.4, 0.4) if kind == "spine" else (0.7, 1.0)
    return BallJoint3(cone_angle=cone, twist_angle=twist)
