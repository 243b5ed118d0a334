"""Kinematic characters in the course of one move, and the surfaces as they feel them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...algebra.arrays import Flags, Floats, Ints
from ...algebra.grouping import best_by
from ...algebra.vectors import dot, length, unit
from .senses import Capsules, Senses, Surfaces

TOUCH = 1e-3
"""The gap, beyond the skin, within which a surface is touched."""
_EASING_SPEED = 1.0
"""In m/s: how fast one that is deep in something comes out."""
_LEDGE_DEPTHS = np.array([[0.02], [0.25]])
"""In radii behind a ledge's edge: where its top is felt for."""


@dataclass
class Striders(Capsules):
    skin: Floats
    step_height: Floats
    least_rise: Floats
    """The cosine of the steepest slope."""
    push_force: Floats
    mass: Floats
    carry: Floats
    """(3, n): how far the ground will take it after this move."""
    grounded: Flags
    ground: Ints
    ground_point: Floats
    ground_normal: Floats

    def feet(self, senses: Senses) -> Floats:
        """The height of the level ground that it would stand on."""
        return senses.height(self.centre) - (self.stem + self.radius + self.skin)

    def adopt(self, index: Ints, others: Striders) -> None:
        for name in ("centre", "grounded", "ground", "ground_point", "ground_normal"):
            getattr(self, name)[..., index] = getattr(others, name)


@dataclass
class Bounds(Surfaces):
    """No convex thing is entered by a way for which `normal · way >= -measure`."""

    rise: Floats
    """The normal's upward part."""
    is_floor: Flags
    loose: Flags


class Feel:
    """`ahead` is the time by which the world has yet to catch up with the characters."""

    def __init__(self, senses: Senses, duration: float, ahead: float) -> None:
        self.senses, self.duration, self._ahead = senses, duration, ahead

    def bounds(self, striders: Striders, within: Floats) -> Bounds:
        senses, bodies = self.senses, self.senses.bodies
        found = senses.around(striders, within + striders.skin + length(striders.carry))
        who, skin, closing = found.who, striders.skin[found.who], senses.closing_speeds(found)
        easing = skin + (_EASING_SPEED + np.abs(closing)) * self.duration
        gap = np.maximum(found.measure - skin, -easing)
        # Two characters may both come on, so each takes half of the room.
        carried = dot(found.normal, striders.carry.take(who, -1)) - closing * self._ahead
        gap = np.where(bodies.walking[found.body], gap / (1 + bool(self._ahead)), gap + carried)
        rise, loose = senses.height(found.normal), bodies.movable()[found.body]
        is_floor = _with_seams(found, rise, rise >= striders.least_rise[who] - 1e-6, len(striders))
        is_floor &= rise > 0.02
        gap = np.where(loose & ~is_floor, np.maximum(gap, 0.0), gap)  # A prop does not shove it.
        return Bounds(who, found.body, found.point, found.normal, gap, rise, is_floor, loose)

    def ledges(self, striders: Striders, walls: Bounds, base: Floats) -> Bounds:
        """The tops that can be stood on, of those walls that end within a step above `base`."""
        senses, bodies, who = self.senses, self.senses.bodies, walls.who
        top, edge = (base + striders.step_height)[who] + TOUCH, senses.height(walls.point)
        light = walls.loose & (bodies.mass[bodies.host[walls.body]] < striders.mass[who])
        index = ((edge <= top) & ~light & ~bodies.walking[walls.body]).nonzero()[0]
        if not len(index):
            return walls.select(index)
        walls, top, edge = walls.select(index), top[index], edge[index]
        own = striders.select(walls.who)
        inward = -unit(senses.level(walls.normal)) * own.radius
        above = walls.point + senses.up * (top - edge)
        down = -senses.up * (top - edge + 0.02 * own.radius)
        hits = senses.rays(own, above[:, None] + inward[:, None] * _LEDGE_DEPTHS, down[:, None])
        fit = np.isfinite(hits.measure) & (
            dot(hits.normal, senses.up[..., None]) >= own.least_rise - 1e-6
        )
        ray, index = fit.argmax(0), fit.any(0).nonzero()[0]
        tops, normal = walls.select(index), hits.normal[:, ray[index], index]
        higher = senses.height(hits.point[:, ray[index], index]) - edge[index]
        point = tops.point + senses.up * np.maximum(higher, 0.0)
        return replace(tops, point=point, normal=normal, rise=senses.height(normal))


def _with_seams(found: Surfaces, rise: Floats, walkable: Flags, count: int) -> Flags:
    """The edge of a triangle farther on in the same floor is no wall, though its normal leans."""
    floors = walkable.nonzero()[0]
    if len(floors) in (0, len(walkable)):
        return walkable
    nearest = np.full(count, -1)
    floors = floors[best_by(found.who[floors], -found.measure[floors])]
    nearest[found.who[floors]] = floors
    floor = nearest[found.who]
    above = dot(found.point - found.point.take(floor, -1), found.normal.take(floor, -1))
    farther = found.measure > found.measure[floor]
    return walkable | ((floor >= 0) & (np.abs(above) < 0.1 * TOUCH) & farther & (rise > 0.5))
