"""A joint's angles, as the solver measures them."""

import numpy as np

from tumble.solver.algebra import rotations
from tumble.solver.algebra.conversion import quat
from tumble.solver.algebra.vec import ZERO
from tumble.solver.joints.coordinates import joint_pose, swing_scale, value_of
from tumble.solver.joints.rows import Coordinate


def swing_and_twist(frames):
    """From both sides' frames, as (4, 2, n)."""
    poses = [joint_pose(quat(a), quat(b), ZERO) for a, b in frames.T]
    wanted = Coordinate.SWING, Coordinate.TURN_Z
    return np.array([[value_of(pose, each, ZERO) for pose in poses] for each in wanted])


def share_of_cone(joint, frames):
    """How much of a ball's cone each pose uses: 1 on its rim."""
    side, angle = joint.cone_reach()
    poses = [joint_pose(quat(a), quat(b), ZERO) for a, b in frames.T]
    scales = [swing_scale(pose, (angle / side) ** 2 - 1) for pose in poses]
    return swing_and_twist(frames)[0] * scales / angle


def frames_after(taken, bone, turns):
    """A part's joint in a shot, and its frames after (4, n) turns from rest in the world."""
    joint = next(each for each in taken.joints if each.name.endswith(f"/{bone.name}"))
    resting, rest = np.array(taken.bodies[joint.b].rotation), np.array(joint.rest_rotation)
    frame_a, frame_b = joint.frames(rest)
    above = rotations.multiply(resting, rotations.relative(rest, frame_a))[:, None]
    below = rotations.multiply(turns, rotations.multiply(resting, frame_b)[:, None])
    return joint, np.stack(np.broadcast_arrays(above, below), axis=1)
