"""Joints of a rig's own making."""

from __future__ import annotations

from collections.abc import Sequence

from ..dynamics.joints import JointDraft, append_joint, change_joint
from ..joints.rows import Row
from ..world.joint import Joint
from ..world.linking import write_rows
from ..world.world3 import World3


def add_hidden_joint(world: World3, a: int, b: int, rows: Sequence[Row]) -> int:
    """It is not enabled, and `world.joints` leaves it out."""
    state, draft = world._registry.state, JointDraft()
    index, draft.settings.collide = append_joint(state, a, b), True
    write_rows(draft.rows, rows)
    change_joint(state, index, draft)
    world._registry.joints.append(None)
    world._joints.append(Joint(world, index, ""))
    return index
