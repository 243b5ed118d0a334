"""What a floating character cannot walk into or up."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...algebra.arrays import Floats, Ints
from ...algebra.vectors import TINY, dot, length, unit
from .seams import seams
from .senses import Capsules, Senses, Surfaces
from .sensors import FOOT
from .sliding import slide
from .spec import least_rise
from .striders import UPRIGHT
from .table import Characters

_CEILING = -0.99


def barriers(
    characters: Characters,
    index: Ints,
    capsules: Capsules,
    senses: Senses,
    toe: Surfaces,
    stride: Floats,
) -> Surfaces:
    """All within the length of each one's `stride`."""
    walls = _walls(characters, index, capsules, senses, stride + capsules.touch)
    return Surfaces.joined([walls, _banks(characters, index, capsules, senses, toe)])


def barred(
    senses: Senses, walls: Surfaces, desired: Floats, moving: Floats, under: Floats, duration: float
) -> tuple[Floats, Floats]:
    """The desired velocity along the walls, and the change that keeps it from riding up them.

    Pressed against a wall, it would be held by friction.
    """
    if not len(walls):
        return desired, np.zeros_like(desired)
    outward = senses.level(walls.normal)
    sine = length(outward)
    closing = dot(senses.velocities(walls) - under.take(walls.who, -1), outward)
    need = np.minimum(closing - np.maximum(walls.measure, 0.0) / duration, 0.0) / sine
    outward /= sine
    leans = np.abs(senses.height(walls.normal)) > UPRIGHT
    kept = slide(moving, walls.who[leans], outward[:, leans], need[leans])
    return slide(desired, walls.who, outward, need), kept - moving


def _walls(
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
    return found.where(bars & ~seams(found, capsules, bars, bars))


def _banks(
    characters: Characters, index: Ints, capsules: Capsules, senses: Senses, toe: Surfaces
) -> Surfaces:
    """The slopes at their toes that are too steep to walk, and go on for more than a step."""
    up, sole = senses.up, characters.ground_point.take(index, -1)
    steep = senses.height(toe.normal) < least_rise(characters.max_slope[index])
    steep &= np.isfinite(toe.measure) & (senses.height(toe.point - sole) > capsules.touch)
    toe = toe.where(steep & characters.grounded[index] & ~senses.bodies.movable()[toe.body])
    if not len(toe):
        return toe
    own, step = capsules.select(toe.who), characters.step_height[index[toe.who]]
    uphill = up - toe.normal * senses.height(toe.normal)
    short = step + own.touch - senses.height(toe.point - sole.take(toe.who, -1))
    top = toe.point + uphill * (np.maximum(short, 0.0) / (senses.height(uphill) + TINY))
    outward = unit(senses.level(toe.normal)) * own.radius
    goes_on = np.isfinite(senses.ray(own, top + FOOT * outward, -outward).measure)
    foot = own.centre - FOOT * outward + up * senses.height(sole.take(toe.who, -1) - own.centre)
    return replace(toe, measure=dot(foot - toe.point, toe.normal)).where(goes_on)
