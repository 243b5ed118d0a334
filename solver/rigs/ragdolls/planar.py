"""A limb in a 2D world, where any joint is a hinge about the depth."""

from __future__ import annotations

import math
from dataclasses import fields

import numpy as np

from ...algebra import rotations
from ...algebra.arrays import Floats
from ...algebra.planes import Plane, inner, wedge
from ...algebra.trigonometry import arctan2
from ...algebra.vectors import cross, dot, total, unit
from ...joints.ball import BallJoint3
from ...joints.hinge import HingeJoint3
from ...joints.joint import Joint3

Range = tuple[float | None, float | None]

_FACING = 0.5
"""The cosine to the depth from which a hinge turns in the plane."""
_IN_PROFILE = 0.999
_END_ON = 0.9
"""The same for a limb that is seen from its end, so that it can only twist."""
_AXIS_WEIGHTS = np.array([0.02, 1.0, 0.02])
"""A limb runs along its Y. The other axes decide only where that is seen end-on."""


def planar_turn(before: Floats, after: Floats, plane: Plane) -> Floats:
    """How far a limb seems to have turned about the depth axis, from matrices (..., 3, 3)."""
    old, new = (plane.seen(np.moveaxis(each, -2, 0)) for each in (before, after))
    sine, cosine = (total(each(old, new) * _AXIS_WEIGHTS) for each in (wedge, inner))
    return plane.hand * arctan2(sine, cosine)


def leg_lean(left: Floats, plane: Plane) -> Floats:
    """Where a leg's weight should be, in radii from its bone. `left` is the axis of its knee.

    Unless it is seen in profile, a figure has its feet apart and cannot fall out of the plane, so
    it would stand on its straight legs. This starts its knees bending.
    """
    right, up = np.eye(3)[[plane.right, plane.up]]
    way = -1.0 if dot(cross(left, up), right) < -_FACING else 1.0
    return right * way * (abs(left[plane.depth]) < _IN_PROFILE)


def hinge_range(axis: Floats, limits: Range, normal: Floats) -> Range:
    """About `normal`. One that bends out of the plane, as a knee seen from the front does, goes
    as far either way."""
    (lower, upper), facing = limits, dot(axis, normal)
    if facing > _FACING:
        return limits
    if facing < -_FACING:
        return None if upper is None else -upper, None if lower is None else -lower
    if lower is None or upper is None:
        return None, None
    return min(lower, -upper), max(upper, -lower)


def ball_range(
    limb: Floats, centre: Floats, cone: float | None, twist: Range, normal: Floats
) -> Range:
    """About `normal`: an arc as wide as the cone, even if the plane only grazes that, since a limb
    has no other way to go. Directions are those at rest."""
    if abs(dot(limb, normal)) > _END_ON:
        return hinge_range(limb, twist, normal)
    if cone is None or cone >= math.pi:
        return None, None
    shared = dot(limb, normal) * dot(centre, normal)
    middle = math.atan2(dot(cross(limb, centre), normal), dot(limb, centre) - shared)
    return middle - cone, middle + cone


def planar_hinge(
    joint: BallJoint3 | HingeJoint3, a: Floats, b: Floats, plane: Plane
) -> HingeJoint3:
    """`a` and `b` are its sides' rotations at the start. It must have a `rest_rotation`."""
    depth, rest = np.eye(3)[plane.depth], np.array(joint.rest_rotation, float)
    resting = rotations.multiply(a, rest)
    bend = planar_turn(rotations.to_matrix(resting), rotations.to_matrix(b), plane)
    unbent = rotations.turned(b, -bend * depth)
    on_a, on_b = (each[:, 2] for each in map(rotations.to_matrix, joint.frames(rest)))
    centre, axis = unit(rotations.rotate(a, on_a)), unit(rotations.rotate(unbent, on_b))
    if isinstance(joint, HingeJoint3):
        depth = depth * np.copysign(1.0, dot(centre, depth))  # Its angles keep their sign.
        lower, upper = hinge_range(centre, (joint.min_angle, joint.max_angle), depth)
    else:
        even = joint.twist_angle
        twist = (joint.min_twist, joint.max_twist) if even is None else (-even, even)
        side, cone = joint.cone_reach()
        if side != cone:  # Its reach in the plane.
            across = rotations.to_matrix(rotations.multiply(a, joint.frames(rest)[0]))[:, 0]
            share = dot(unit(cross(depth, centre)), across) ** 2
            cone /= math.sqrt(1 + share * ((cone / side) ** 2 - 1))
        lower, upper = ball_range(axis, centre, cone, twist, depth)
    common = {each.name: getattr(joint, each.name) for each in fields(Joint3)}
    common["rest_rotation"] = rotations.relative(a, unbent)
    return HingeJoint3(
        **common,
        axis_a=rotations.rotate(rotations.inverse(a), depth),
        axis_b=rotations.rotate(rotations.inverse(b), depth),
        min_angle=lower,
        max_angle=upper,
        bearing_friction=joint.bearing_friction,
    )
