"""Levenberg-Marquardt on some controls, with the rig's response measured by nudging them."""

import numpy as np
from mathutils import Quaternion, Vector

from .....solver.algebra.arrays import Floats
from .....solver.algebra.checks import FARTHEST
from .probing import Control
from .rig import Rig, Value, Values

_MOST_ROUNDS = 8
_NUDGE = 0.004
"""In radians, and as a share of the figure's size. IK would miss a much smaller one."""
_DAMPINGS = (1e-2, 1e-1, 1.0)
"""As shares of the figure's size: a radian must gain about this much."""


def refine(rig: Rig, controls: list[Control], index: int, start: Values) -> tuple[Values, Floats]:
    """With the rig on that sample. Also returns the bones' poses.

    Errors of under half the tolerance are left, and larger ones are taken out by degrees, so that
    the curves do not jump.
    """
    channels = [
        (each.name, axis) for each in controls for axis in np.flatnonzero(each.slides + each.turns)
    ]
    moved = rig.downstream(*(each.name for each in controls))
    watched = np.array([name in moved for name in rig.seen])

    def stepped(values: Values, steps: Floats) -> Values:
        values = dict(values)
        for (name, axis), step in zip(channels, steps, strict=True):
            if step:
                (location, rotation, scale), (slide, turn) = (
                    values[name],
                    np.eye(6)[axis].reshape(2, 3) * step,
                )
                values[name] = Value(
                    location + Vector(slide * rig.size), rotation @ Quaternion(turn), scale
                )
        return values

    def response(values: Values, offsets: Floats) -> Floats:
        columns = np.zeros((len(channels), *offsets.shape))
        for group in rig.independent_groups(each.name for each in controls):
            for axis in range(6):
                chosen = np.array([name in group and own == axis for name, own in channels])
                if chosen.any():
                    nudged = rig.offsets(rig.evaluate(stepped(values, chosen * _NUDGE)), index)
                    for column in np.flatnonzero(chosen):
                        own = [name in group[channels[column][0]] for name in rig.seen]
                        columns[column, own] = (nudged - offsets)[own] / _NUDGE
        return columns.reshape(len(channels), -1)

    values, poses = start, rig.evaluate(start)
    share = min(2 * rig.errors(poses, index)[watched].max(initial=0) / rig.tolerance - 1, 1)
    if not (channels and share > 0 and np.abs(poses).max() < FARTHEST / rig.metres):
        return values, poses
    left = (1 - share) * rig.offsets(poses, index)
    for _ in range(_MOST_ROUNDS):
        offsets = rig.offsets(poses, index)
        rows, cost = response(values, offsets), np.square(offsets - left)[watched].sum()
        for damping in _DAMPINGS:
            matrix = rows @ rows.T + np.eye(len(rows)) * (damping * rig.size) ** 2
            tried = stepped(values, np.linalg.solve(matrix, rows @ (left - offsets).ravel()))
            shown = rig.evaluate(tried)
            if (
                new := np.square(remaining := (rig.offsets(shown, index) - left)[watched]).sum()
            ) < cost:
                values, poses = tried, shown
                break
        if new > 0.9 * cost or np.abs(remaining).max() < rig.tolerance / 20:
            break
    return values, poses
