"""Bring kinematic characters down onto the ground at the end of a stride."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Floats
from ...algebra.grouping import best_by, marked, min_by
from ...algebra.vectors import clamp
from .feel import Feel
from .striders import UPRIGHT, Bounds, Striders

_DROPS = 6


def settle(feel: Feel, striders: Striders, reach: Floats, within: Floats, fallen: Floats) -> None:
    """Lower each onto ground within `reach`, looking `within` at first.

    One that finds none, or is leaving a brink, comes down no lower than the height `fallen`.
    """
    senses = feel.senses
    free = np.maximum(senses.height(striders.centre) - fallen, 0.0)
    dropped, touches = _drop(feel, striders, reach, within)
    striders.centre -= senses.up * dropped
    _stand(feel, striders, touches)
    if len(index := (striders.grounded & (dropped > free + 1e-6)).nonzero()[0]):
        own = striders.select(index)
        striders.lose_footing(
            index[feel.is_brink(own, senses.level(own.centre - own.ground_point))]
        )
    striders.centre += senses.up * (np.maximum(dropped - free, 0.0) * ~striders.grounded)


def _drop(feel: Feel, striders: Striders, reach: Floats, within: Floats) -> tuple[Floats, Bounds]:
    """How far each can sink, and what it then touches."""
    dropped, index, touches = np.zeros(len(striders)), np.arange(len(striders)), []
    for tries_left in reversed(range(_DROPS)):
        own = striders.select(index)
        own.centre -= feel.senses.up * dropped[index]
        room = np.minimum(within, reach - dropped)[index]
        below = feel.bounds(own, room + own.touch)
        below = below.where(below.rise > UPRIGHT)
        drop = clamp(min_by(below.who, below.measure / below.rise, len(own)), 0.0, room)
        dropped[index] += drop
        below.measure -= drop[below.who] * below.rise
        touching = below.measure < own.touch[below.who]
        # A round edge falls away from its plane, so a long drop onto one is looked at again.
        error = drop[below.who] ** 2 * (1 - below.rise**2) / own.radius[below.who]
        sure = touching & ((error < 0.1 * own.touch[below.who]) | (not tries_left))
        done = marked(below.who[sure], len(own)) | (dropped >= reach - 1e-9)[index]
        below = below.where(touching & done[below.who])
        below.who = index[below.who]
        touches.append(below)
        index, within = index[~done], np.maximum(2 * within, reach / 2)
        if not len(index):
            break
    return dropped, Bounds.joined(touches)


def _stand(feel: Feel, striders: Striders, touches: Bounds) -> None:
    """On the most level floor that it touches, or else on the edge of a ledge."""
    floors = touches.where(touches.is_floor)
    perched = ~marked(floors.who, len(striders)) & (striders.step_height > 0)
    if perched[touches.who].any():
        edges = touches.where(perched[touches.who])
        floors = Bounds.joined([floors, feel.ledges(striders, edges, striders.feet(feel.senses))])
    floors = floors.select(best_by(floors.who, floors.rise - floors.measure * 1e4))
    who = floors.who
    striders.grounded[who], striders.ground[who] = True, floors.body
    striders.ground_point[:, who], striders.ground_normal[:, who] = floors.point, floors.normal
