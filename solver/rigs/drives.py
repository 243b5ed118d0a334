"""Joints of a rig's own making, and those among them that pull a body towards a moving pose."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..algebra.arrays import IDENTITY, Flags, Floats, Ints
from ..joints.rows import Coordinate, Role, Row
from ..world.joint import Joint
from ..world.world3 import World3


def add_hidden_joint(world: World3, pair: Sequence[int], rows: Sequence[Row]) -> tuple[int, int]:
    """Returns its index and its one block. It is not enabled, and `world.joints` leaves it out."""
    joints, blocks = world._registry.stage.joints, world._registry.stage.joint_blocks
    index = joints.append()
    world._registry.joints.append(None)
    world._joints.append(Joint(world, index, ""))
    joints.bodies[:, index], joints.collide[index] = pair, True
    joints.frames[..., index] = np.array(IDENTITY)[:, None]
    blocks.write(index, rows, 0.0)
    return index, blocks.count - 1


class Drives:
    """Each has a row on every one of the coordinates."""

    def __init__(self, world: World3, pairs: Ints, coordinates: Sequence[Coordinate]) -> None:
        self._stage = stage = world._registry.stage
        joints, blocks = stage.joints, stage.joint_blocks
        first_joint, first_block = joints.count, blocks.count
        for pair in pairs.T:
            add_hidden_joint(world, pair, [Row(each, Role.DRIVE) for each in coordinates])
        self._joints = slice(first_joint, joints.count)
        self._rows = np.s_[: len(coordinates), first_block : blocks.count]

    def aim(self, rotation: Floats, position: Floats | float = 0.0) -> None:
        """Where B's centre of mass should be, and how B should be turned, as seen from A."""
        joints = self._stage.joints
        joints.frames[:, 0, self._joints], joints.anchors[:, 0, self._joints] = rotation, position

    def pull(self, working: Flags, speed: Floats, stiffness: Floats, damping: Floats) -> None:
        """Arrays are (row, n), along the axes of the pose aimed at."""
        blocks = self._stage.joint_blocks
        self._stage.joints.enabled[self._joints] = working
        blocks.force[self._rows] *= working
        blocks.mean_force[self._rows] *= working
        _, speeds, _, stiffnesses, dampings, *_ = blocks.numbers
        speeds[self._rows], stiffnesses[self._rows] = speed, stiffness
        dampings[self._rows] = damping
