"""The iterative solver, for piles and heaps: Erin Catto's soft step (Box2D v3).

A tick is cut into substeps, each with a sweep that pushes overlaps apart and one that takes that
push back out of the velocities. Joints' locks and springs are solved directly after
every sweep.
"""

from __future__ import annotations

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.grouping import ranks
from .colours import ColouredBlocks
from .constraints import Constraints, Solution
from .locks import Locks
from .mobility import Mobility

_NEAR_LIMIT = 0.1
"""In metres or radians. A limit farther off than this is left to the projection."""


def solve_sweeping(
    rows: Constraints, mobility: Mobility, stiffness: Floats, duration: float, substeps: int
) -> Solution:
    substep = duration / substeps
    is_lock = rows.lower == -np.inf
    points = mobility.space.normals.stop
    swept, (row, block, to_row, to_block) = _swept_blocks(rows, is_lock, points, duration)
    sweeps = ColouredBlocks(swept, mobility, substep, substeps)
    locks = Locks(rows, is_lock, mobility, stiffness, duration, substeps) if is_lock.any() else None
    real = slice(mobility.count + 1)
    scaled, travel = sweeps.velocity, np.zeros_like(sweeps.velocity)
    warm = sweeps.warm_start()
    if locks is not None:
        warm[real] += locks.warm_start()
    for step in range(1, substeps + 1):
        before = scaled.copy()
        scaled += warm
        sweeps.push_apart(step * substep)
        if locks is not None:
            scaled[real] += locks.correction(scaled[real], step * substep)
        travel += scaled
        sweeps.relax(step * substep)
        if locks is not None:
            scaled[real] += locks.correction(scaled[real], step * substep)
            locks.total += locks.impulse
        # All that changed in this substep is what the present impulses do in one.
        warm = scaled - before
    results = np.zeros((2, *rows.rate.shape))
    found = sweeps.results()
    contacts = int(rows.is_contact.sum())
    results[..., :contacts] = found[..., :contacts]
    results[:, row, block] = found[:, to_row, to_block]
    if locks is not None:
        results[..., locks.blocks] += np.array([locks.impulse.T, locks.total.T])
    return Solution(
        mobility.unscaled(scaled[real].T),
        mobility.unscaled(travel[real].T) * substep,
        np.full(mobility.count + 1, substep),
        results[0] / substep,
        results[1],
    )


def _swept_blocks(
    rows: Constraints, is_lock: Flags, points: int, duration: float
) -> tuple[Constraints, tuple[Ints, Ints, Ints, Ints]]:
    """The contacts, then the joints' other rows, laid out like a contact's normals.

    Also returns where each such row came from and where it went.
    """
    in_reach = rows.gap < _NEAR_LIMIT + duration * np.abs(rows.rate)
    wanted = (rows.upper > rows.lower) & ~is_lock & ~rows.is_contact & in_reach
    block, row = wanted.T.nonzero()
    to_row = ranks(block) % points
    to_block = (to_row == 0).cumsum() - 1
    contacts = rows.where(rows.is_contact)
    packed = rows.select(block[to_row == 0])
    for name in ("jacobian", "rate", "drift", "gap", "compliance", "lower", "upper", "force"):
        array = getattr(packed, name)
        array[:] = 0.0
        array[..., to_row, to_block] = getattr(rows, name)[..., row, block]
    return Constraints.joined([contacts, packed]), (row, block, to_row, to_block + len(contacts))
