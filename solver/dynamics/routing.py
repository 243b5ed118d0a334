"""Hand each island to the solver that suits it."""

from __future__ import annotations

import math

import numpy as np

from ..algebra.arrays import Flags, Floats
from ..algebra.grouping import min_by
from .constraints import NORMALS, ROWS, Constraints, Solution
from .direct import STIFFNESS, solve_direct
from .islands import Islands
from .mobility import Mobility
from .sweeping import solve_sweeping

import os
_FEW_BLOCKS = 250
"""With no more than this in the whole world, the direct solver is also the quicker one."""
_FEW_LOOPS = 60
"""The direct solver's cost follows the number of closed loops in an island's graph."""
_MANY_LOOPS = 500
_BURDENED = 10.0
"""An island this many times its lightest body's mass may bear down on it."""
_CRUSHING = 40.0
"""The same for a single neighbour: too much for sweeps at any usable rate."""
_SWEEP_RATE = float(os.environ.get("RATE",240))
_FASTEST_SWEEP_RATE = 1920.0
_SAG = float(os.environ.get("SAG",0.05))
"""A swept contact sinks by about this much of its force over its mass, times the substep squared."""


def direct_blocks(rows: Constraints, islands: Islands, mobility: Mobility) -> Flags:
    count, label = islands.count, islands.of_block
    if len(rows) <= _FEW_LOOPS:
        return np.ones(len(rows), bool)
    loops = np.bincount(label, islands.inner, count) - np.bincount(islands.of_slot, None, count) + 1
    burdened = islands.mass > _BURDENED * min_by(islands.of_slot, islands.masses, count)
    wanted = burdened | islands.having(~rows.is_contact) | (len(rows) <= _FEW_BLOCKS)
    masses = mobility.mass[rows.slots]
    crushing = islands.having(islands.inner & (masses.max(0) > _CRUSHING * masses.min(0)))
    return ((wanted & (loops <= _FEW_LOOPS)) | (crushing & (loops <= _MANY_LOOPS)))[label]


def solve(
    rows: Constraints, mobility: Mobility, heft: Floats, direct: Flags, duration: float, effort: int
) -> Solution:
    """`heft` is `Islands.heft`, and `direct` marks whole islands."""
    stiffness = STIFFNESS * heft
    if direct.all():
        return solve_direct(rows, mobility, stiffness, duration, effort)
    swept = rows.where(~direct)
    substeps = effort * _substeps(swept, mobility, duration)
    result = solve_sweeping(swept, mobility, stiffness[:, ~direct], duration, substeps)
    if not direct.any():
        return result
    exact = solve_direct(rows.where(direct), mobility, stiffness[:, direct], duration, effort)
    force, impulse = np.zeros((2, ROWS, len(rows)))
    force[:, direct], impulse[:, direct] = exact.force, exact.impulse
    force[:, ~direct], impulse[:, ~direct] = result.force, result.impulse
    result.substep[rows.slots[:, direct]] = duration
    change, travel = result.change + exact.change, result.travel + exact.travel
    return Solution(change, travel, result.substep, force, impulse)


def _substeps(rows: Constraints, mobility: Mobility, duration: float) -> int:
    """Enough that the most loaded contact sinks by no more than its slop."""
    load = rows.force[NORMALS].sum(0) * rows.is_contact * (1 / mobility.mass[rows.slots]).sum(0)
    rate = math.sqrt(_SAG * float((load / rows.slop).max()))
    return math.ceil(duration * min(max(rate, _SWEEP_RATE), _FASTEST_SWEEP_RATE) - 1e-6)
