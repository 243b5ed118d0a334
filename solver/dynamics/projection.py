"""After the bodies have moved, take out the error that straight-line rows left behind.

Only poses change, so no energy of motion is added, and bodies that overlap part without flying.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..algebra.arrays import Flags, Floats, Ints
from ..algebra.graphs import components
from ..algebra.grouping import marked, max_by
from ..algebra.vectors import TINY, clamp, length
from .bodies import Bodies
from .colours import PUSH_SPEED
from .constraints import Constraints
from .direct import solve_direct
from .islands import Islands
from .plan import Plan
from .row_law import RADIANS_PER_METRE

_PASSES = 8
_JOINT_PULL = 10.0
"""In m/s or rad/s: how fast a joint that was already open is closed."""
_LOCK_TOLERANCE, _LIMIT_TOLERANCE, _CONTACT_TOLERANCE = 0.5, 1.0, 0.5
"""In slops."""
_SWEPT_GIVE, _SWEPT_ANGULAR_GIVE = 5e-4, 0.012
"""A swept limit is a spring. Undoing its ordinary give every tick would keep a heap trembling."""
_CONTACT_STIFFNESS = 0.1
"""Of a joint's, so that where both cannot hold it is the contact that gives."""
_LARGEST_TURN = 0.5


def project(plan: Plan, rows: Constraints, bodies: Bodies, gap: Floats | None) -> Floats:
    """Correct the joints, and the directly solved contacts if their present `gap` is given.

    Returns the contacts' gaps afterwards.
    """
    joints, islands, contacts = plan.joints, plan.islands, plan.contact_count
    included = ~rows.is_contact if gap is None else ~rows.is_contact | plan.direct
    gap = rows.gap[:, :contacts] if gap is None else gap
    if not included.any():
        return gap
    is_lock, excuse, tolerance = _allowances(plan, rows)
    live = (rows.one_sided | is_lock) & included
    last_worst, group = np.inf, None
    for remaining in reversed(range(_PASSES + 1)):
        measured: Floats = gap if joints is None else np.concatenate([gap, joints.measure()], 1)
        error = measured - excuse
        wrong = np.where(is_lock, np.abs(error), -error) * live
        worst = (wrong / tolerance).max()
        if worst <= 1 or worst > 0.9 * last_worst or not remaining:
            break
        last_worst = worst if remaining < _PASSES else np.inf
        jacobian = rows.jacobian
        if joints is not None:
            jacobian = np.concatenate([jacobian[..., :contacts], joints.jacobian()], -1)
        group = _groups(rows, included, islands) if group is None else group
        label = group[rows.slots.min(0)]
        chosen = marked(label[(wrong > tolerance).any(0)], len(group))[label] & included
        problem = replace(rows, jacobian=jacobian, rate=error)
        move = _least_move(problem, live, is_lock, chosen, label[chosen], plan)
        move[:, :-1] *= _trusted(move[:, :-1], np.bincount(label, wrong.max(0), len(group)), group)
        moved = move.any(0).nonzero()[0]
        bodies.displace(plan.mobility.index[moved], move.take(moved, -1))
        opened = bodies.space.along_rows(jacobian[..., :contacts], move, rows.slots[:, :contacts])
        gap = gap + opened
    return gap


def _groups(rows: Constraints, included: Flags, islands: Islands) -> Ints:
    """For each slot. The figures in a swept heap are one island, but are corrected one by one."""
    if included.all():
        return islands.of_slot
    return components(rows.slots[:, included & islands.inner], islands.count)


def _allowances(plan: Plan, rows: Constraints) -> tuple[Flags, Floats, Floats]:
    """Per row: whether it is a lock, the error that may stay for now, and how closely to aim.

    An error that is new in this tick goes at once; one that was there before is eased out.
    """
    of_joints, joints = np.s_[:, plan.contact_count :], plan.joints
    excuse = np.minimum(rows.gap + PUSH_SPEED * plan.mobility.metre * plan.duration, 0.0)
    tolerance = np.full(excuse.shape, _CONTACT_TOLERANCE)
    is_lock = np.zeros(excuse.shape, bool)
    if joints is not None:
        start, pull = joints.start_error, _JOINT_PULL * plan.duration
        give = np.where(joints.is_angular, _SWEPT_ANGULAR_GIVE, _SWEPT_GIVE)
        beyond = np.minimum(start + pull, -give * ~plan.direct[plan.contact_count :])
        is_lock[of_joints] = joints.is_lock
        excuse[of_joints] = np.where(joints.is_lock, start - clamp(start, -pull, pull), beyond)
        tolerance[of_joints] = np.where(joints.is_lock, _LOCK_TOLERANCE, _LIMIT_TOLERANCE)
    return is_lock, excuse, tolerance * np.where(rows.is_angular, RADIANS_PER_METRE, 1) * rows.slop


def _least_move(
    rows: Constraints, live: Flags, is_lock: Flags, chosen: Flags, label: Ints, plan: Plan
) -> Floats:
    """The velocity solver, over one second and without friction, finds displacements as well."""
    nothing = np.zeros_like(rows.rate)
    stiffness = plan.islands.stiffness(rows) * np.where(rows.is_contact, _CONTACT_STIFFNESS, 1)
    problem = replace(
        rows,
        is_contact=np.zeros_like(rows.is_contact),
        drift=nothing,
        gap=nothing,
        compliance=nothing,
        lower=np.where(is_lock, -np.inf, 0.0),
        upper=np.where(live, np.inf, 0.0),
        force=nothing,
    ).where(chosen)
    solved = solve_direct(problem, plan.projection_mobility, label, stiffness[:, chosen], 1.0)
    return solved[0].change


def _trusted(move: Floats, error: Floats, group: Ints) -> Floats:
    """The share of each group's move to take. A wedged body would shoot out for a tiny gain."""
    excess = np.maximum(
        length(move[:3]) / (4 * error[group] + TINY), length(move[3:]) / _LARGEST_TURN
    )
    return 1 / np.maximum(max_by(group, excess, len(group)), 1.0)[group]
