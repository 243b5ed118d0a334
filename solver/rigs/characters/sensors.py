"""How a floating character finds its ground."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Floats, Ints
from ...algebra.grouping import pick
from ...algebra.vectors import dot, unit
from ...dynamics.bodies import WORLD
from .senses import Capsules, Senses, Surfaces
from .spec import least_rise
from .table import Characters

FOOT = 0.5
"""In radii: the width of its stance, and the reach below which a prop is no footing."""
_STANCE = np.array([[0, 1, -1, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 1, -1]]) * FOOT
_TOE = -1
"""After the stance, one ray goes down just ahead."""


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
    toe = centre + ahead + unit(ahead) * (FOOT * capsules.radius)
    origins = np.concatenate([stance, toe[:, None]], 1)
    hits = senses.rays(capsules, origins, (-up * depth)[:, None], FOOT)
    hits.measure *= depth
    least = least_rise(characters.max_slope[index])
    ground = _footing(senses, hits, capsules.radius, least)
    tip = Surfaces(*(each[..., _TOE, :] for each in vars(hits).values()))
    # It rises as its toe reaches a step. The spring lags, and would let it run into the next one.
    step = dot(tip.point - ground.point, ground.normal)
    climbs = np.isfinite(tip.measure) & (senses.height(tip.normal) >= least)
    climbs &= (step > 0) & (step <= characters.step_height[index] + capsules.touch)
    ground.measure -= step * (climbs & ~senses.bodies.movable()[tip.body])
    return ground, tip


def _footing(senses: Senses, hits: Surfaces, radius: Floats, least: Floats) -> Surfaces:
    """The middle ray's, if that can be stood on. The others bridge a crack, a bevel or a gully."""
    depth, normal = hits.measure[:_TOE], hits.normal[:, :_TOE]
    near = depth < depth.min(0) + 2 * radius
    fit = np.isfinite(depth) & (dot(normal, senses.up[..., None]) >= least)
    fit[1:] &= near[1:]
    ray = np.where(np.isfinite(depth[0]), 0, depth.argmin(0))
    ray = np.where(fit.any(0) & ~fit[0], np.where(fit, depth, np.inf).argmin(0), ray)
    ground = Surfaces(*(pick(each, ray) for each in vars(hits).values()))
    if (steep := ~fit.any(0) & near.any(0)).any():
        across = unit((normal * near)[:, 1::2] + (normal * near)[:, 2::2])
        best = pick(across, dot(across, senses.up[..., None]).argmax(0))
        ground.normal = np.where(steep & (senses.height(best) >= least), best, ground.normal)
    return ground
