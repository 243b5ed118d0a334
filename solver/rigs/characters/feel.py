"""Turn what is around kinematic characters into floors, walls and ledges."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...algebra.arrays import Flags, Floats, Ints
from ...algebra.grouping import best_by, marked
from ...algebra.vectors import dot, length, unit
from .seams import seams
from .senses import Senses, Surfaces
from .striders import UPRIGHT, Bounds, Striders

_EASING_SPEED = 1.0
"""In m/s: how fast one that is deep in something comes out."""
_LEDGE_DEPTHS = np.array([[0.02], [0.25]])
"""In radii behind a ledge's edge: where its top is felt for."""
_BRINK = 0.25
"""In radii beyond an edge: where the ground below is felt for."""
_SAME_SIDE = 0.5
"""The cosine between two normals, above which they make no gully."""


class Feel:
    """`ahead` is the time by which the world has yet to catch up with the characters."""

    def __init__(self, senses: Senses, duration: float, ahead: float) -> None:
        self.senses, self.duration, self._ahead = senses, duration, ahead

    def bounds(self, striders: Striders, within: Floats) -> Bounds:
        senses, bodies = self.senses, self.senses.bodies
        found = senses.around(striders, within + striders.skin + length(striders.carry))
        self._unearth(striders, found)
        who, skin, closing = found.who, striders.skin[found.who], senses.closing_speeds(found)
        easing = skin + (_EASING_SPEED + np.abs(closing)) * self.duration
        gap = np.maximum(found.measure - skin, -easing)
        # Two characters may both come on, so each takes half of the room.
        carried = dot(found.normal, striders.carry.take(who, -1)) - closing * self._ahead
        gap = np.where(bodies.walking[found.body], gap / (1 + bool(self._ahead)), gap + carried)
        rise, loose = senses.height(found.normal), bodies.movable()[found.body]
        is_floor = rise >= np.maximum(striders.least_rise[who], UPRIGHT)
        is_floor |= seams(found, striders, ~is_floor & (rise > 0.5), is_floor)
        gap = np.where(loose & ~is_floor, np.maximum(gap, 0.0), gap)  # A prop does not shove it.
        bounds = Bounds(who, found.body, found.point, found.normal, gap, rise, is_floor, loose)
        return self._with_gullies(
            striders, bounds.where(~seams(found, striders, ~is_floor, ~is_floor))
        )

    def _unearth(self, striders: Striders, found: Surfaces) -> None:
        """A floor through its middle lifts it, though the nearest way out of a sheet is aside."""
        pierced = found.measure <= (striders.touch - striders.radius)[found.who]
        if not pierced.any():
            return
        senses, who = self.senses, found.who
        stem = senses.up * striders.stem
        floors = senses.ray(striders, striders.centre + stem, -2 * stem)
        floor = floors.select(who)
        lifted = marked(who[pierced], len(striders)) & np.isfinite(floors.measure)
        lifted &= senses.height(floors.normal) >= striders.least_rise
        index = (lifted[who] & (found.body == floor.body) & (found.measure < 0)).nonzero()[0]
        found.point[:, index], found.normal[:, index] = (
            floor.point[:, index],
            floor.normal[:, index],
        )
        found.measure[index] = -striders.radius[who[index]]

    def _with_gullies(self, striders: Striders, bounds: Bounds) -> Bounds:
        """Two steep sides that face each other bear it as one floor along their crease."""
        sides = bounds.where(~bounds.is_floor & (bounds.rise > -UPRIGHT))
        if len(sides) < 2 or sides.rise.max() <= UPRIGHT:
            return bounds
        closeness = np.where(sides.rise > UPRIGHT, -sides.measure, -np.inf)
        first = sides.select(_best_beside(sides.who, closeness, len(striders))[sides.who])
        cosine = dot(first.normal, sides.normal)
        # These shares of the two normals make the most level one between them.
        shares = np.array([first.rise - cosine * sides.rise, sides.rise - cosine * first.rise])
        normal = shares[0] * first.normal + shares[1] * sides.normal
        rise = self.senses.height(unit(normal))
        bears = (shares > UPRIGHT**2).all(0) & (cosine < _SAME_SIDE) & (first.rise > UPRIGHT)
        bears &= rise >= striders.least_rise[sides.who]
        if not bears.any():
            return bounds
        gap = dot(shares, np.array([first.measure, sides.measure])) / np.maximum(
            length(normal), 1e-9
        )
        floors = replace(first, normal=unit(normal), measure=gap, rise=rise, is_floor=bears)
        return Bounds.joined([bounds, floors.where(bears)])

    def too_tall(self, striders: Striders, bounds: Bounds, entered: Flags) -> Flags:
        """The edges over a step's height, which a wide round bottom would take for slopes."""
        who, taller = bounds.who, np.zeros(len(bounds), bool)
        over_ground = bounds.point - striders.ground_point.take(who, -1)
        height = np.minimum(
            dot(over_ground, striders.ground_normal.take(who, -1)), self.senses.height(over_ground)
        )
        most = np.maximum(striders.step_height, striders.skin)[who] + striders.touch[who]
        if len(index := (entered & bounds.is_floor & (height > most)).nonzero()[0]):
            own = striders.select(who[index])
            taller[index] = self.senses.tops_riser(own, bounds.select(index), own.least_rise)
        return taller

    def is_brink(self, striders: Striders, outward: Floats) -> Flags:
        """Whether, just that way from what each stands on, the ground is over a step lower."""
        beyond, up = _BRINK * striders.radius, self.senses.up
        slope = beyond * striders.gradient() + striders.touch
        start = striders.ground_point + unit(outward) * beyond + up * slope
        down = -up * (slope + np.maximum(striders.step_height + striders.touch, slope))
        return np.isinf(self.senses.ray(striders, start, down).measure)

    def ledges(self, striders: Striders, walls: Bounds, base: Floats) -> Bounds:
        """The tops that can be stood on, of those walls that end within a step above `base`."""
        senses, bodies, who = self.senses, self.senses.bodies, walls.who
        top, edge = (
            (base + striders.step_height)[who] + striders.touch[who],
            senses.height(walls.point),
        )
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
        fit = np.isfinite(hits.measure) & (dot(hits.normal, senses.up[..., None]) >= own.least_rise)
        ray, index = fit.argmax(0), fit.any(0).nonzero()[0]
        tops, normal = walls.select(index), hits.normal[:, ray[index], index]
        higher = senses.height(hits.point[:, ray[index], index]) - edge[index]
        point = tops.point + senses.up * np.maximum(higher, 0.0)
        return replace(tops, point=point, normal=normal, rise=senses.height(normal))


def _best_beside(who: Ints, scores: Floats, count: int) -> Ints:
    """For each character, its entry with the highest score, or -1."""
    result, best = np.full(count, -1), best_by(who, scores)
    result[who[best]] = best
    return result
