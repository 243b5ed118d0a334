"""After the bodies have moved, take out the error that straight-line rows left behind.

Only poses change, so no energy of motion is added, and bodies that overlap part without flying.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..algebra.arrays import Flags, Floats
from ..algebra.grouping import max_by
from ..algebra.vectors import TINY, clamp, length
from .bodies import Bodies
from .constraints import Constraints, along_rows
from .direct import STIFFNESS, solve_direct
from .islands import Islands
from .joint_rows import JointRows
from .mobility import Mobility
from .sweeping import PUSH_SPEED

_PASSES = 8
_JOINT_PULL = 10.0
"""In m/s or rad/s: how fast a joint that was already open is closed."""
_LOCK_TOLERANCE, _LIMIT_TOLERANCE, _CONTACT_TOLERANCE = 0.3, 1.0, 0.5
"""In slops."""
_RADIANS_PER_METRE = 5.0
_CONTACT_STIFFNESS = 0.01
"""Of a joint's, so that where both cannot hold it is the contact that gives."""
_LARGEST_TURN = 0.5


def project(
    rows: Constraints,
    joints: JointRows | None,
    included: Flags,
    gap: Floats,
    *,
    bodies: Bodies,
    mobility: Mobility,
    islands: Islands,
    duration: float,
) -> Floats:
    """Correct the `included` blocks. `gap` is the contacts' after the move; the new one is returned."""
    contacts = gap.shape[1]
    live = rows.one_sided
    excuse = np.minimum(rows.gap + PUSH_SPEED * duration, 0.0)
    tolerance = np.where(rows.is_angular, _RADIANS_PER_METRE, 1.0) * rows.slop
    tolerance[:, :contacts] *= _CONTACT_TOLERANCE
    is_lock = np.zeros_like(live)
    if joints is not None:
        is_lock[:, contacts:], start = joints.is_lock, joints.start_error
        pull = _JOINT_PULL * duration
        excuse[:, contacts:] = np.where(joints.is_lock, start - clamp(start, -pull, pull), np.minimum(start + pull, 0.0))
        tolerance[:, contacts:] *= np.where(joints.is_lock, _LOCK_TOLERANCE, _LIMIT_TOLERANCE)
    live = (live | is_lock) & included
    last_worst = np.inf
    for remaining in reversed(range(_PASSES + 1)):
        error = (gap if joints is None else np.concatenate([gap, joints.measure()], 1)) - excuse
        wrong = np.where(is_lock, np.abs(error), -error) * live / tolerance
        worst = wrong.max()
        if worst <= 1 or worst > 0.9 * last_worst or not remaining:
            break
        last_worst = worst if remaining < _PASSES else np.inf
        jacobian = rows.jacobian
        if joints is not None:
            jacobian = np.concatenate([jacobian[..., :contacts], joints.jacobian()], -1)
        chosen = islands.having((wrong > 1).any(0))[islands.of_block] & included
        nothing = np.zeros_like(error)
        problem = replace(
            rows,
            jacobian=jacobian,
            rate=error,
            drift=nothing,
            gap=nothing,
            compliance=nothing,
            lower=np.where(is_lock, -np.inf, 0.0),
            upper=np.where(live, np.inf, 0.0),
            is_contact=np.zeros_like(rows.is_contact),
            force=nothing,
        )
        stiffness = STIFFNESS * islands.heft(rows)
        stiffness[:, :contacts] *= _CONTACT_STIFFNESS
        move = solve_direct(problem.where(chosen), mobility, islands.of_block[chosen], stiffness[:, chosen], 1.0)[0].change
        move[:, :-1] *= _trusted(move[:, :-1], (wrong * tolerance).max(0), islands)
        moved = move.any(0).nonzero()[0]
        bodies.displace(mobility.index[moved], move.take(moved, -1))
        gap = gap + along_rows(jacobian[..., :contacts], move, rows.slots[:, :contacts])
    return gap


def _trusted(move: Floats, error: Floats, islands: Islands) -> Floats:
    """The share of each island's move to take. A wedged body would shoot out for a tiny gain."""
    allowed = 4 * np.bincount(islands.of_block, error, islands.count)[islands.of_slot]
    excess = np.maximum(length(move[:3]) / (allowed + TINY), length(move[3:]) / _LARGEST_TURN)
    return 1 / np.maximum(max_by(islands.of_slot, excess, islands.count), 1.0)[islands.of_slot]
