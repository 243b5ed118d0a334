"""Joints that give way."""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Ints
from ..algebra.grouping import max_by
from .plan import Plan
from .stage import Stage

_CAREFUL_ATTEMPTS = 6


def break_overloaded(stage: Stage, plan: Plan, attempt: int) -> Ints:
    """Break the worst joints of each island, and return them. That may well spare the others."""
    rows, joints = plan.joints, stage.joints
    if rows is None or not np.isfinite(limits := joints.breaks_at[:, rows.index]).any():
        return np.zeros(0, int)
    strain = rows.strain(plan.joint_force, plan.duration)
    overload = (strain / limits).max(0)
    breaking = overload > 1
    if attempt < _CAREFUL_ATTEMPTS:
        island = plan.islands.of_slot[plan.mobility.slot[joints.bodies[:, rows.index]].min(0)]
        share = 0.95 if attempt < 2 else 0.5
        breaking &= overload >= share * max_by(island, overload, plan.islands.count)[island]
    broken = rows.index[breaking]
    if len(broken):
        joints.enabled[broken], joints.broken[broken] = False, True
        joints.strain[:, broken], joints.load[:, broken] = strain[:, breaking], 0.0
        stage.pairs_changed()
    return broken
