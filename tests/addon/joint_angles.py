"""A joint's angles, as the solver measures them."""

import numpy as np

from tumble.solver.algebra.conversion import quat
from tumble.solver.algebra.vec import ZERO
from tumble.solver.joints.coordinates import joint_pose, value_of
from tumble.solver.joints.rows import Coordinate


def swing_and_twist(frames):
    """From both sides' frames, as (4, 2, n)."""
    poses = [joint_pose(quat(a), quat(b), ZERO) for a, b in frames.T]
    wanted = Coordinate.SWING, Coordinate.TURN_Z
    return np.array([[value_of(pose, each, ZERO) for pose in poses] for each in wanted])
