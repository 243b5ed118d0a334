"""How a floating character finds its ground, and what it cannot walk into."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...algebra.arrays import Floats, Ints
from ...algebra.grouping import pick
from ...algebra.vectors import TINY, dot, unit
from ...dynamics.bodies import WORLD
from .seams import seams
from .senses import Capsules, Senses, Surfaces
from .spec import least_rise
from .striders import TOUCH
from .table import Characters

_FOOT = 0.5
"""In radii: the width of its stance, and the reach below which a prop is no footing."""
_STANCE = np.array([[0, 1, -1, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 1, -1]]) * _FOOT
_TOE = -1
"""After the stance, one ray goes down just ahead."""
_CEILING = -0.99


def look_down(
    characters: Characters, index: Ints, capsules: Capsules, senses: Senses, stride: Floats
) -> tuple[Surfaces, Surfaces]:
    """The ground under each and just beyond its stride, measured down from its centre of mass."""
    up, count, height = senses.up, len(index), characters.float_height[index]
    centre = senses.bodies.position.take(capsules.body, -1)
    if senses.from_above:
        plan = Surfaces(
            np.arange(count), np.full(count, WORLD), centre, up.repeat(count, 1), height
        )
        return plan, plan
    depth = height + characters.cling_distance[index] + np.maximum(-senses.height(stride), 0.0)
    stance = centre[:, None] + (senses.axes @ _STANCE)[..., None] * capsules.radius
    ahead = senses.level(stride)
    toe = centre + ahead + unit(ahead) * (_FOOT * capsules.radius)
    origins = np.concatenate([stance, toe[:, None]], 1)
    hits = senses.rays(capsules, origins, (-up * depth)[:, None], _FOOT)
    hits.measure *= depth
    toe_hits = Surfaces(*(each[..., _TOE, :] for each in vars(hits).values()))
    return _footing(
        senses, hits, capsules.radius, least_rise(characters.max_slope[index])
    ), toe_hits


def _footing(senses: Senses, hits: Surfaces, radius: Floats, least: Floats) -> Surfaces:
    """The middle ray's, if that can be stood on. The others bridge a crack, a bevel or a gully."""
    depth, normal = hits.measure[:_TOE], hits.normal[:, :_TOE]
    near = depth < depth.min(0) + 2 * radius
    fit = (near | (np.arange(len(depth)) == 0)[:, None]) & (
        dot(normal, senses.up[..., None]) >= least
    )
    fit &= np.isfinite(depth)
    ray = np.where(np.isfinite(depth[0]), 0, depth.argmin(0))
    ray = np.where(fit.any(0) & ~fit[0], np.where(fit, depth, np.inf).argmin(0), ray)
    ground = Surfaces(*(pick(each, ray) for each in vars(hits).values()))
    if (steep := ~fit.any(0) & near.any(0)).any():
        across = unit((normal * near)[:, 1::2] + (normal * near)[:, 2::2])
        best = pick(across, dot(across, senses.up[..., None]).argmax(0))
        ground.normal = np.where(steep & (senses.height(best) >= least), best, ground.normal)
    return ground


def walls(
    characters: Characters, index: Ints, capsules: Capsules, senses: Senses, within: Floats
) -> Surfaces:
    """The scenery that each capsule would meet and cannot stand on.

    A round bottom would ride up a ledge that it does not clear, so that is a wall too.
    """
    found = senses.around(capsules, within)
    found = found.where(~senses.bodies.movable()[found.body])
    rise, least = senses.height(found.normal), least_rise(characters.max_slope[index])[found.who]
    least = np.maximum(least, 0.1)
    bars = rise < least
    if len(edge := (~bars).nonzero()[0]):
        own = capsules.select(found.who[edge])
        bars[edge] = senses.tops_riser(own, found.select(edge), least[edge])
    bars &= rise > _CEILING
    return found.where(bars & ~seams(found, bars, bars))


def banks(
    characters: Characters, index: Ints, capsules: Capsules, senses: Senses, toe: Surfaces
) -> Surfaces:
    """The slopes at their toes that are too steep to walk, and go on for more than a step."""
    up, sole = senses.up, characters.ground_point.take(index, -1)
    steep = senses.height(toe.normal) < least_rise(characters.max_slope[index])
    steep &= np.isfinite(toe.measure) & (senses.height(toe.point - sole) > TOUCH)
    toe = toe.where(steep & characters.grounded[index] & ~senses.bodies.movable()[toe.body])
    if not len(toe):
        return toe
    own, step = capsules.select(toe.who), characters.step_height[index[toe.who]]
    uphill = up - toe.normal * senses.height(toe.normal)
    short = step + TOUCH - senses.height(toe.point - sole.take(toe.who, -1))
    top = toe.point + uphill * (np.maximum(short, 0.0) / (senses.height(uphill) + TINY))
    outward = unit(senses.level(toe.normal)) * own.radius
    goes_on = np.isfinite(senses.ray(own, top + _FOOT * outward, -outward).measure)
    foot = own.centre - _FOOT * outward + up * senses.height(sole.take(toe.who, -1) - own.centre)
    return replace(toe, measure=dot(foot - toe.point, toe.normal)).where(goes_on)
