"""Set a joint's limits from the turns that it was seen to make.

Turns are (4, n) quaternions of a part against the one above it, from the rest pose and in the
bone's own axes. Swing and twist are measured as the solver measures them.
"""

import math
from typing import Any

import numpy as np

from ...solver.algebra import rotations
from ...solver.algebra.arrays import Floats, Y
from ..basics.matrices import unit

_STILL = math.radians(1)
_TELLING_BEND = math.radians(15)
"""A smaller bend says too little about a hinge's axis."""
_CLEAN_HINGE = math.radians(5)
_CONE_STEPS = 300


def is_moving(turns: Floats) -> bool:
    return bool(np.abs(turns[:, 0] @ turns).min() < math.cos(_STILL / 2))


def learn_ball(joint: Any, turns: Floats, margin: float, *, replace: bool) -> None:
    axis = _direction(joint.axis)
    if replace or joint.use_cone:
        limbs = rotations.rotate(turns, axis[:, None]).T
        radii = np.full(len(limbs), margin)
        if replace:
            start = _direction(limbs.mean(0))
        else:
            start = _direction(joint.cone_axis)
            limbs, radii = np.vstack([limbs, start]), np.append(radii, joint.cone_angle)
        centre, angle = _cone_around(limbs, radii, start)
        if replace or angle > joint.cone_angle + 1e-5:
            joint.use_cone, joint.cone_axis, joint.cone_angle = True, centre, min(angle, math.pi)
    # Twist counts from the cone's centre, so it comes second.
    centre = _direction(joint.cone_axis) if joint.use_cone else axis
    centred = rotations.relative(rotations.aligning(axis, centre)[:, None], turns)
    _set_range(joint, _twists(centred, axis), margin, replace=replace)


def learn_hinge(joint: Any, turns: Floats, limb: Any, margin: float, *, replace: bool) -> float:
    """`limb` runs along the part. Returns how far the turns carry it off the hinge's plane."""
    axis, along = _direction(joint.axis), _direction(limb)
    turns = turns * np.copysign(1.0, turns[0])
    bends = turns
    if abs(axis @ along) < 0.7 and _strays(turns, _main_axis(turns)) > _CLEAN_HINGE:
        # A forearm also rolls about itself, which says nothing of the elbow's axis.
        bends = rotations.aligning(along[:, None], rotations.rotate(turns, along[:, None]))
    found = _main_axis(bends)
    angles = _twists(bends, found)
    reach = np.abs(angles).max()
    if reach > _TELLING_BEND and _strays(bends, found) < reach / 2:
        agreement = found @ axis
        if abs(agreement) < 0.5:  # The old axis was wrong, so go by the side that it bent to.
            agreement = (joint.lower + joint.upper) * (angles.min() + angles.max())
        joint.axis = axis = found if agreement >= 0 else -found
    _set_range(joint, _twists(turns, axis), margin, replace=replace)
    return _strays(bends, axis)


def _direction(vector: Any) -> Floats:
    return unit(np.array(vector, dtype=float)) if np.any(vector) else np.array(Y, dtype=float)


def _main_axis(turns: Floats) -> Floats:
    return np.linalg.eigh(turns[1:] @ turns[1:].T)[1][:, -1]


def _strays(turns: Floats, axis: Floats) -> float:
    """The furthest that the turns tip an axis."""
    return math.acos(np.clip((axis @ rotations.rotate(turns, axis[:, None])).min(), -1, 1))


def _twists(turns: Floats, axis: Floats) -> Floats:
    turns = turns * np.copysign(1.0, turns[0])
    return 2 * np.arctan2(axis @ turns[1:], turns[0])


def _set_range(joint: Any, angles: Floats, margin: float, *, replace: bool) -> None:
    lower, upper = angles.min() - margin, angles.max() + margin
    if replace:
        joint.use_limit = True
    elif joint.use_limit:
        lower, upper = min(lower, joint.lower), max(upper, joint.upper)
    else:
        return
    joint.lower, joint.upper = lower, upper
    if np.ptp(angles) > 0.9 * math.tau:  # It goes right round.
        joint.use_limit = False


def _cone_around(directions: Floats, radii: Floats, centre: Floats) -> tuple[Floats, float]:
    """Nearly the narrowest cone round (n, 3) cones, by Bădoiu and Clarkson's shrinking steps."""
    best = centre, math.inf
    for step in range(_CONE_STEPS):
        cosines = np.clip(directions @ centre, -1, 1)
        reaches = np.arccos(cosines) + radii
        far = reaches.argmax()
        if reaches[far] < best[1]:
            best = centre, float(reaches[far])
        towards = unit(directions[far] - cosines[far] * centre)
        angle = reaches[far] / (step + 3)
        centre = unit(centre * math.cos(angle) + towards * math.sin(angle))
    return best
