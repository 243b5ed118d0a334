"""The rays with which a floating character finds its ground, and what it cannot walk onto."""

from __future__ import annotations

import numpy as np

from ...algebra.arrays import Floats, Ints
from ...algebra.grouping import pick
from ...algebra.vectors import unit
from ...dynamics.stage import Stage
from .senses import Senses, Surfaces
from .table import Characters

_FOOT = 0.5
"""In radii: the width of its stance, and the reach below which a prop is no footing."""
_STANCE = np.array([[0, 1, -1, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 1, -1]]) * _FOOT
_TOE, _KNEE = -2, -1
"""After the stance, one ray goes down just ahead, and one forward at the height of a step."""


def look(
    characters: Characters, index: Ints, stage: Stage, senses: Senses, way: Floats, duration: float
) -> tuple[Surfaces, Floats]:
    """The ground, measured down from the centre of mass, and the normal of what bars its way.

    The middle ray counts if it finds any ground, and those around it bridge a crack.
    """
    bodies, up, capsules = stage.bodies, senses.up, characters.capsules(stage, index)
    centre, height = bodies.position.take(capsules.body, -1), characters.float_height[index]
    falling = np.maximum(-senses.height(bodies.velocity[:3].take(capsules.body, -1)), 0.0)
    depth = height + characters.cling_distance[index] + falling * duration
    stance = centre[:, None] + (senses.axes @ _STANCE)[..., None] * capsules.radius
    ahead = unit(way) * (_FOOT * capsules.radius) + way * duration
    sole = senses.height(characters.ground_point.take(index, -1) - centre)
    knee = centre + up * (sole + characters.step_height[index] + 1e-3)
    origins = np.concatenate([stance, np.stack([centre + ahead, knee], 1)], 1)
    deltas = (-up * depth)[:, None].repeat(origins.shape[1], 1)
    deltas[:, _KNEE] = ahead
    hits = senses.rays(capsules, origins, deltas, _FOOT)
    ray = np.where(np.isfinite(hits.measure[0]), 0, hits.measure[:_TOE].argmin(0))
    ground = Surfaces(*(pick(each, ray) for each in vars(hits).values()))
    ground.measure *= depth

    # A round bottom would ride up a ledge that it does not clear.
    rise, least = (
        senses.up[:, 0] @ hits.normal.swapaxes(0, 1)[_TOE:],
        np.cos(characters.max_slope[index]),
    )
    bars = np.isfinite(hits.measure[_TOE:]) & ~bodies.movable()[hits.body[_TOE:]]
    bars[0] &= (rise[0] < least - 1e-6) & (hits.measure[_TOE] * depth < ground.measure)
    bars[1] &= rise[1] < np.maximum(least, 0.1)
    normal = np.where(bars[1], hits.normal[:, _KNEE], hits.normal[:, _TOE] * bars[0])
    return ground, unit(senses.level(normal)) * characters.grounded[index]
