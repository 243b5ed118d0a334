"""Joints of a rig's own making."""

from __future__ import annotations

from collections.abc import Sequence

from ..dynamics.joints import JointUpdate, append_joint, change_joint
from ..joints.rows import Row
from ..world.joint import Joint
from ..world.joint_tables import write_rows
from ..world.world3 import World3


def add_hidden_joint(world: World3, a: int, b: int, rows: Sequence[Row]) -> int:
    """It is not enabled, and `world.joints` leaves it out."""
    state, update = world._registry.state, JointUpdate()
    index, update.settings.collide = append_joint(state, a, b), True
    write_rows(update.rows, rows)
    change_joint(state, index, update)
    world._registry.joints.append(None)
    world._joints.append(Joint(world, index, ""))
    return index
