"""How far a humanoid's joints turn. X is the figure's left, Y is up and Z is forward."""

from __future__ import annotations

import math
from typing import NamedTuple

from ...algebra.arrays import X
from ...joints.ball import BallJoint3
from ...joints.hinge import HingeJoint3

_FULL_BEND = 2.6
_DOWN = (0, -1, 0)


class _Range(NamedTuple):
    """In degrees, on the left side."""

    forward: float
    outward: float
    """The cone's centre is turned outward from the resting limb, and then forward."""
    cone: float
    side: float
    twist: tuple[float, float]


# A hip swings 120° forward, 20° back, 45° out and 25° in. An arm that is raised forward also twists
# about its cone's centre, so a shoulder has more twist that way.
_ANATOMICAL = {
    "spine": _Range(12.5, 0, 32.5, 27, (-30, 30)),
    "head": _Range(0, 0, 50, 35, (-65, 65)),
    "upper_arm": _Range(68, 63, 102, 102, (-125, 65)),
    "hand": _Range(0, 0, 30, 70, (-75, 75)),
    "thigh": _Range(50, 13, 73, 48, (-40, 40)),
    "foot": _Range(-7.5, 0, 37.5, 22, (-17, 17)),
}


def joint_for(kind: str, side: float, *, anatomical: bool) -> BallJoint3 | HingeJoint3:
    """The joint that holds a part on, without its anchors. `side` is 1 on the left, or -1."""
    if kind in ("shin", "forearm"):
        # A right-handed turn about the figure's left swings a hanging limb backward.
        axis = X if kind == "shin" else (-1, 0, 0)
        return HingeJoint3(axis_a=axis, axis_b=axis, min_angle=0.0, max_angle=_FULL_BEND)
    return _elliptical(kind, side) if anatomical else _round(kind, side)


def _round(kind: str, side: float) -> BallJoint3:
    if kind == "upper_arm":
        centre = (side * math.sqrt(0.5), -math.sqrt(0.5), 0.0)
        return BallJoint3(axis_a=centre, axis_b=_DOWN, cone_angle=1.5, twist_angle=0.8)
    if kind == "thigh":
        centre = (0.0, -math.cos(math.pi / 6), math.sin(math.pi / 6))
        return BallJoint3(axis_a=centre, axis_b=_DOWN, cone_angle=1.05, twist_angle=0.5)
    cone, twist = (0.4, 0.4) if kind == "spine" else (0.7, 1.0)
    return BallJoint3(cone_angle=cone, twist_angle=twist)


def _elliptical(kind: str, side: float) -> BallJoint3:
    *angles, twists = _ANATOMICAL[kind]
    forward, outward, cone, across = map(math.radians, angles)
    lower, upper = sorted(side * math.radians(twist) for twist in twists)
    up, level = 1 if kind in ("spine", "head") else -1, math.cos(outward)
    return BallJoint3(
        axis_a=(
            side * math.sin(outward),
            up * level * math.cos(forward),
            level * math.sin(forward),
        ),
        axis_b=(0, up, 0),
        cone_angle=cone,
        side_angle=None if across == cone else across,
        min_twist=lower,
        max_twist=upper,
    )
